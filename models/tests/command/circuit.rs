//! The circuit diagram, read back from its SVG.

use std::collections::{BTreeMap, BTreeSet};

use flatmech::generic::Model;
use flatmech_diagram::Diagram;

use crate::{Folder, assert_holds};

const EVERY_SYMBOL: &str = include_str!("every_symbol.mech");
const MOBILE_SYMBOLS: &str = include_str!("mobile_symbols.mech");
const SCREEN: i32 = 1600;

type Point = [i32; 2];

/// Each volume's line, as the pitches of the grid that it runs along.
fn lines(sheet: &str) -> BTreeMap<usize, BTreeSet<[Point; 2]>> {
    let groups = sheet.split(r#"<g class="line" data-volume=""#).skip(1).map(|rest| rest.split("</g>").next().unwrap());
    let mut lines: BTreeMap<usize, BTreeSet<_>> = BTreeMap::new();
    for group in groups {
        let volume = group.split('"').next().unwrap().parse().unwrap();
        // A line into a tank belongs to its symbol, and is written otherwise.
        for path in
            group.split(r#" d="M"#).skip(1).map(|rest| rest.split('"').next().unwrap()).filter(|it| it.contains('L'))
        {
            let point =
                |text: &str| Point::try_from(Vec::from_iter(text.split(' ').map(|it| it.parse().unwrap()))).unwrap();
            for run in Vec::from_iter(path.split('L').map(point)).windows(2) {
                let (mut at, end) = (run[0].min(run[1]), run[0].max(run[1]));
                assert!(at[0] == end[0] || at[1] == end[1], "a slanted line: {path}");
                while at != end {
                    let next = [0, 1].map(|k| at[k] + 10 * (end[k] - at[k]).signum());
                    lines.entry(volume).or_default().insert([std::mem::replace(&mut at, next), next]);
                }
            }
        }
    }
    lines
}

/// The volume of each line's name, and the ends of that name's middle line, with its pressure.
fn labels(sheet: &str) -> impl Iterator<Item = (usize, [Point; 2])> {
    sheet.split(r#"<text class="volume "#).skip(1).map(|rest| {
        let pieces = Vec::from_iter(rest.split('"').take(7));
        let [x, y]: Point = [2, 4].map(|k| pieces[k].parse().unwrap());
        let width = 5 * (pieces[5].find('<').unwrap() as i32 + 7);
        let [left, right] = if pieces[0] == "end" { [x - width, x - 5] } else { [x + 5, x + width] };
        (pieces[6].parse().unwrap(), [[left, y - 4], [right, y - 4]])
    })
}

/// Every line is one tree, meets another only where both run straight across, and has its name along no other.
#[track_caller]
fn assert_readable(model: &Model) {
    assert_readable_in(model, SCREEN);
}

#[track_caller]
fn assert_readable_in(model: &Model, width: i32) {
    let Ok(diagram) = Diagram::of(model.checked()) else { return };
    for sheet in &diagram.sheets {
        assert!(sheet.clashes == 0 && sheet.size[0] <= width, "{}: {:?}", model.name(), sheet.size);
        let mut visitors: BTreeMap<Point, BTreeMap<usize, Vec<Point>>> = BTreeMap::new();
        for (volume, pitches) in lines(&sheet.content) {
            let points = BTreeSet::from_iter(pitches.iter().flatten());
            assert_eq!(points.len(), pitches.len() + 1, "{}: the line of volume {volume}", model.name());
            for [from, to] in pitches.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
                visitors.entry(from).or_default().entry(volume).or_default().push(to);
            }
        }
        for (volume, ends) in labels(&sheet.content) {
            let is_near = |[x, y]: Point| (ends[0][0]..=ends[1][0]).contains(&x) && (y - ends[0][1]).abs() <= 10;
            let near = visitors.iter().filter(|visited| is_near(*visited.0)).flat_map(|visited| visited.1.keys());
            assert!(near.into_iter().all(|&it| it == volume), "{}: the name at {ends:?}", model.name());
        }
        for (point, lines) in visitors.iter().filter(|(_, lines)| lines.len() > 1) {
            let ways = lines
                .values()
                .map(|ends| (0..2).find(|&k| ends.len() == 2 && ends.iter().all(|end| end[k] == point[k])));
            assert_eq!(BTreeSet::from_iter(ways), [Some(0), Some(1)].into(), "{} at {point:?}", model.name());
        }
    }
}

#[test]
fn no_line_of_any_shipped_circuit_runs_over_a_symbol_or_into_another() {
    assert_readable(&Model::parse(EVERY_SYMBOL).unwrap());
    assert_readable(&Model::parse(MOBILE_SYMBOLS).unwrap());
    let (names, files) = (flatmech_model_texts::NAMES, flatmech_model_texts::FILES);
    // The crawler's eight sections do not fit one screen, and its page scrolls.
    let width = |name: &str| if name.starts_with("crawler") { 2400 } else { SCREEN };
    names.iter().for_each(|name| assert_readable_in(&Model::among(name, files).unwrap(), width(name)));
}

#[test]
fn the_excavators_picture_names_its_pump_its_cylinders_and_their_ports() {
    let folder = Folder::with(&[]);
    folder.run("check excavator --diagram --out e.svg");
    let picture = folder.read("e.svg");
    let whole = picture.split(r#"<g id="sheet-0""#).nth(1).unwrap();
    assert_holds(whole, &[">pump<", ">barrel[1]<", ">piston_side<", ">P<", ">boom_valve<", "href=\"#sheet-"]);
    assert!(!picture.contains("boom_shape"));
    // The load-sensing line is dashed all the way, and the supply nowhere.
    let dashes = |name: &str| {
        let line = whole.split(&format!("<title>{name}</title>")).nth(1).unwrap().split("</g>").next().unwrap();
        [line.matches("<path class=\"pilot\"").count(), line.matches("<path").count()]
    };
    // Four valves, and the pump with its relief or its bleed.
    assert_eq!([dashes("sensed"), dashes("supply")], [[5, 5], [0, 5]]);
    folder.refuses("check excavator --diagram --out e.png", "write it to `e.svg`");
}

#[test]
fn a_pilot_is_dashed_however_the_models_own_valve_reads_it() {
    let edge = "part edge = orifice(a, b) { rated_flow: 1 lpm, rated_drop: 1 bar, opening: share };";
    let (flow, lag) =
        ("flow a -> b = share * 1 lpm;", "state share = 0; der share = (x.pressure / 1 MPa - share) / 1 s;");
    let at_once = "let share = x.pressure / 1 MPa;";
    for body in [[at_once, edge, ""], [lag, edge, ""], [at_once, flow, ""], [lag, flow, "volume inner { size: 1 L };"]]
    {
        for pilot in ["source signal = 20 bar;", "volume signal { size: 1 L }; flow supply -> signal = 0 lpm;"] {
            let text = format!(
                "fluid {{ density: 850 [kg/m^3], bulk_modulus: 1 GPa }}; source supply = 50 bar; source tank = 1 bar;
                 component own(a: volume, b: volume, x: volume) {{ {} }} {pilot} part valve = own(supply, tank, signal);",
                body.concat()
            );
            let model = Model::parse(&text).unwrap();
            assert_readable(&model);
            let sheet = &Diagram::of(model.checked()).unwrap().sheets[0].content;
            assert!(sheet.contains(r#"<title>signal</title><path class="pilot""#), "{text}");
        }
    }
}

#[test]
fn the_readings_are_the_pressures_and_the_travels() {
    let model = Model::parse(
        "fluid { density: 850 [kg/m^3], bulk_modulus: 1 GPa };
         source supply = 50 bar; source tank = 1 bar; volume a { start: 7 bar };
         body load = rigid { mass: 1 t }; joint rail = prismatic(ground, load); drive rail = 0 m;
         part valve = directional_valve(supply, tank, a, tank) { command: -0.5, lag: 0.1 s, rated_flow: 0 lpm, rated_drop: 1 bar };
         part ram = cylinder(rail, a, tank) { bore: 50 mm, rod: 20 mm, stroke: 2 m, start: 0.5 m };",
    )
    .unwrap();
    let mut sim = model.start(&[]).unwrap();
    sim.advance(0.1).unwrap();
    let mut readings = flatmech::view::Circuit::new(&model, &sim).unwrap().readings(&sim);
    readings[..3].sort_by(f32::total_cmp);
    let expected = [1e5, 7e5, 50e5, -0.5 * (1.0 - (-1.0_f32).exp()), 0.25];
    assert_eq!(readings.len(), expected.len());
    assert!(readings.iter().zip(expected).all(|(found, it)| (found / it - 1.0).abs() < 1e-3), "{readings:?}");
}
