//! One symbol as it will stand on a sheet: its strokes, its pins, and the room that it takes.

use crate::geometry::{PITCH, Point, Rect, Side, plus, text_width};

/// Where a line meets a symbol.
#[derive(Clone, Debug)]
pub struct Pin {
    pub volume: usize,
    pub at: Point,
    /// The way in which its line leaves.
    pub side: Side,
    /// Whether it only senses, pilots or drains.
    pub is_pilot: bool,
}

#[derive(Clone, Debug)]
pub struct Glyph {
    /// SVG, with the origin at the top left of the body.
    pub strokes: String,
    pub pins: Vec<Pin>,
    /// What no line may cross, the body first.
    pub solids: Vec<Rect>,
}

pub fn path(data: &str) -> String {
    format!(r#"<path d="{data}"/>"#)
}

pub fn dashed(data: &str) -> String {
    format!(r#"<path class="pilot" d="{data}"/>"#)
}

pub fn filled(data: &str) -> String {
    format!(r#"<path class="filled" d="{data}"/>"#)
}

pub fn circle([x, y]: Point, radius: i32, class: &str) -> String {
    format!(r#"<circle class="{class}" cx="{x}" cy="{y}" r="{radius}"/>"#)
}

/// Names hold only letters, digits, `_`, `.` and brackets, so none needs escaping.
pub fn text([x, y]: Point, class: &str, words: &str) -> String {
    format!(r#"<text class="{class}" x="{x}" y="{y}">{words}</text>"#)
}

pub fn arrow(from: Point, to: Point) -> String {
    let [dx, dy] = [0, 1].map(|k| f64::from(to[k] - from[k]));
    let ([x, y], [ux, uy]) = (to.map(f64::from), [dx, dy].map(|part| part / dx.hypot(dy)));
    let barb = |side: f64| format!("{:.1} {:.1}", x - 7.0 * ux + side * uy, y - 7.0 * uy - side * ux);
    path(&format!("M{} {}L{x} {y}", from[0], from[1])) + &filled(&format!("M{x} {y}L{}L{}z", barb(2.2), barb(-2.2)))
}

/// A spring that runs to the right, or with a negative `way` to the left.
pub fn spring([x, y]: Point, way: i32) -> String {
    let (half, whole) = (2 * way, 3 * way);
    path(&format!("M{x} {y}l{half} -5l{whole} 10l{whole} -10l{whole} 10l{whole} -10l{half} 5"))
}

impl Glyph {
    pub fn new(size: Point, strokes: String) -> Self {
        Self { strokes, pins: Vec::new(), solids: vec![Rect { low: [0, 0], high: size }] }
    }

    pub fn size(&self) -> Point {
        self.solids[0].high
    }

    pub fn bounds(&self) -> Rect {
        self.solids.iter().copied().fold(self.solids[0], Rect::joined)
    }

    /// Upside down. It must not hold any text yet.
    pub fn flip(&mut self) {
        let height = self.size()[1];
        self.strokes = format!(r#"<g transform="matrix(1 0 0 -1 0 {height})">{}</g>"#, self.strokes);
        for pin in &mut self.pins {
            pin.at[1] = height - pin.at[1];
            pin.side = if pin.side.is_level() { pin.side } else { pin.side.opposite() };
        }
    }

    /// Writes a name where it begins at a point of the grid.
    pub fn name(&mut self, at: Point, name: &str) {
        self.strokes += &text(plus(at, [-3, 4]), "name", name);
        self.solids.push(Rect { low: at, high: plus(at, [text_width(name) - PITCH, 0]) });
    }

    /// As on any circuit diagram, a tank is drawn wherever a line leads to it.
    pub fn end_in_tank(&mut self, pin: &Pin, name: &str) {
        let [x, y] = pin.at;
        let (route, end) = match pin.side {
            Side::Down => ("v18", [x, y + 20]),
            Side::Up => ("v-20h20v8", [x + 20, y - 10]),
            Side::Left => ("h-10v18", [x - 10, y + 20]),
            Side::Right => ("h10v18", [x + 10, y + 20]),
        };
        let line = if pin.is_pilot { dashed } else { path }(&format!("M{x} {y}{route}"));
        let basin = path(&format!("M{} {}v8h12v-8", end[0] - 6, end[1] - 7));
        self.strokes +=
            &format!(r#"<g class="line" data-volume="{}"><title>{name}</title>{line}</g>{basin}"#, pin.volume);
        let beyond = pin.side.from(pin.at, if pin.side == Side::Up { 2 } else { 1 });
        self.solids.push(Rect::at(beyond).joined(Rect::at(end)).joined(Rect::at(plus(end, [PITCH, 0]))));
    }
}
