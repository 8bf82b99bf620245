//! The symbols of the valves that mobile machines have: pilot-operated spools, their pilot valves, regeneration and flushing.

use super::{Subject, seat, spring_loaded_square};
use crate::geometry::Side;
use crate::glyph::{Glyph, arrow, circle, dashed, filled, path, spring, text};

/// The springs and the pilots on the ends of a spool's boxes, which run from `left` to `right` between y = 20 and 60.
fn spool_ends(left: i32, right: i32) -> String {
    let pilots = filled(&format!("M{left} 50l-8 -5v10zM{right} 50l8 -5v10z"));
    // The two long lines say that it may stop part way.
    path(&format!("M{left} 16H{right}M{left} 64H{right}")) + &pilots + &spring([left, 31], -1) + &spring([right, 31], 1)
}

/// Its boxes are empty, since each edge is a part of its own.
pub fn spool(subject: &Subject<'_>) -> Glyph {
    let boxes = path("M40 20h60v40h-60zM60 20v40M80 20v40") + &spool_ends(40, 100);
    let strokes = dashed("M0 50h32M140 50h-32") + &subject.moving(&boxes, [20, 0], 0.0);
    subject.pinned([140, 70], strokes, 0, &[([0, 50], Side::Left), ([140, 50], Side::Right)])
}

pub fn open_center(subject: &Subject<'_>) -> Glyph {
    const BOX: i32 = 60;
    let shut = |x: i32| path(&format!("M{x} 60v-9m-4 0h8M{x} 20v9m-4 0h8"));
    // In each box the bypass is on the right. The first pilot slides the left box under the ports.
    let mut boxes = path("M80 20h180v40h-180zM140 20v40M200 20v40") + &spool_ends(80, 260);
    boxes += &[130, 150, 170, 250].map(shut).concat();
    let ways = [([90, 60], [90, 20]), ([110, 20], [110, 60]), ([210, 60], [230, 20]), ([210, 20], [230, 60])];
    boxes.extend(ways.into_iter().chain([([190, 60], [190, 20])]).map(|(from, to)| arrow(from, to)));

    let mut strokes = dashed("M0 50h72M340 50h-72") + &subject.moving(&boxes, [BOX, 0], 0.0);
    strokes += &path("M150 0v20M170 0v20M190 0v20M170 60v40M190 60v40");
    strokes += &seat([150, 80], [60, 100], str::to_owned);
    for (at, name) in [([140, 98], "P"), ([167, 98], "T"), ([147, 11], "A"), ([167, 11], "B")] {
        strokes += &text(at, "port end", name);
    }
    let places = [
        ([150, 100], Side::Down),
        ([170, 100], Side::Down),
        ([150, 0], Side::Up),
        ([170, 0], Side::Up),
        ([190, 100], Side::Down),
        ([190, 0], Side::Up),
        ([0, 50], Side::Left),
        ([340, 50], Side::Right),
    ];
    subject.pinned([340, 100], strokes, 6, &places)
}

/// A reducing valve that passes oil either way. A solenoid may take the place of its spring.
pub fn pilot_valve(subject: &Subject<'_>) -> Glyph {
    let square = match subject.is("pilot_valve") {
        true => spring_loaded_square(),
        false => path("M30 0v15M30 45v15M15 15h30v30h-30zM45 21h12v14h-12M48 35l6 -14") + &arrow([46, 38], [60, 16]),
    };
    let way = arrow([30, 30], [30, 15]) + &arrow([30, 30], [30, 45]);
    let strokes = square + &subject.moving(&way, [-8, 0], 0.0) + &dashed("M30 7H7V30h8M45 40H60");
    subject.in_line([60, 60], 30, strokes, Some(([60, 40], Side::Right)))
}

pub fn joystick(subject: &Subject<'_>) -> Glyph {
    let mut strokes =
        path("M20 0v30M80 0v30M6 30h28v28h-28zM66 30h28v28h-28zM20 58v8h60v-8M40 66v14M34 50h32M60 50v14m0 4v12");
    for x in [20, 80] {
        strokes += &(arrow([x, 44], [x, 30]) + &arrow([x, 44], [x, 58]));
    }
    strokes += &(path("M34 38h32M50 38V14") + &circle([50, 10], 4, "blank") + &circle([40, 66], 2, "filled"));
    strokes += &(text([17, 11], "port end", "a") + &text([83, 11], "port", "b"));
    let places = [([40, 80], Side::Down), ([60, 80], Side::Down), ([20, 0], Side::Up), ([80, 0], Side::Up)];
    subject.pinned([100, 80], strokes, 4, &places)
}

/// A check valve to the piston side, and a throttle in the way back, which the piston side's pressure opens.
pub fn regeneration(subject: &Subject<'_>) -> Glyph {
    let across = seat([20, 22], [0, 40], str::to_owned) + &path("M20 40h50") + &circle([70, 40], 2, "filled");
    let back = path("M70 0v90M62 59l5 6l-5 6M78 59l-5 6l5 6") + &arrow([60, 76], [81, 54]);
    let strokes = across + &back + &dashed("M20 8H4V65H58") + &text([23, 11], "port", "piston");
    subject.pinned([90, 90], strokes, 3, &[([70, 0], Side::Up), ([20, 0], Side::Up), ([70, 90], Side::Down)])
}

/// A shuttle that the higher side shifts, above its relief valve.
pub fn flushing(subject: &Subject<'_>) -> Glyph {
    let mut strokes = path("M25 20h90v24h-90zM55 20v24M85 20v24M60 0v26m-3 0h6M80 0v26m-3 0h6M70 50v-12m-3 0h6");
    strokes += &(arrow([50, 20], [40, 44]) + &arrow([90, 20], [100, 44]) + &dashed("M60 10H14V30h11M80 10h46V30h-11"));
    let relief = spring_loaded_square() + &arrow([22, 15], [22, 45]) + &dashed("M30 7H7V30h8");
    strokes += &format!(r#"<g transform="translate(40 50)">{relief}</g>"#);
    subject.pinned([140, 110], strokes, 3, &[([60, 0], Side::Up), ([80, 0], Side::Up), ([70, 110], Side::Down)])
}
