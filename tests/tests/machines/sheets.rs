//! Data sheets: against a maker's, against statics by hand, and against simulated lifts.

use std::f64::consts::PI;

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech::study::{Sheet, Study};
use flatmech_tests::{assert_close, assert_near};

const G: f64 = 9.81;

fn hoe(name: &str) -> Sheet {
    let mut study = Study::new(Model::parse(include_str!("../../data/hoe.mech")).unwrap());
    study.set_param("bucket_mass", 0.0).unwrap();
    study.sheet(name).unwrap()
}

fn greatest(sheet: &Sheet, title: &str) -> f64 {
    sheet.column(title).unwrap().iter().copied().fold(f64::MIN, f64::max)
}

/// The Hitachi ZX120's, in kg: from 4.5 m down and from 1.5 m out, over the front and over the side. A hydraulic limit is negative.
const PUBLISHED: [[i32; 8]; 6] = [
    [0, 0, 0, 0, -3350, -3350, 3040, 2110],
    [0, 0, -5460, -5460, -4070, 3200, 2980, 2050],
    [0, 0, -7890, 5380, 4470, 2980, 2880, 1960],
    [0, 0, -6730, 5070, 4280, 2810, 2790, 1880],
    [-4630, -4630, 8440, 5030, 4200, 2740, 2760, 1850],
    [-8540, -8540, -7340, 5120, 4240, 2780, 0, 0],
];

#[test]
fn an_excavators_sheet_agrees_with_its_makers() {
    let chart = hoe("lifting.chart");
    assert_eq!(chart.shape, [6, 4, 2]);
    for (row, &published) in PUBLISHED.as_flattened().iter().enumerate() {
        let (load, limit) = (chart.column("load").unwrap()[row], &chart.limits.as_ref().unwrap()[row]);
        if published == 0 {
            assert!(load.is_nan() && limit == Sheet::OUT_OF_REACH, "{load} in row {row}");
        } else {
            assert_near(load, f64::from(published.abs()), 0.06);
            assert_eq!(limit == "tipping", published > 0, "{limit} in row {row}");
        }
    }
    assert_near(greatest(&hoe("digging.bucket"), "bucket_force"), 86e3, 0.03);
    assert_near(greatest(&hoe("digging.arm"), "arm_force"), 63e3, 0.03);
}

/// The boom's and the arm's angles that put the bucket's pin at a place.
fn angles(radius: f64, height: f64) -> [f64; 2] {
    let (x, y, boom, arm) = (radius - 0.14, height - 1.424, 4.6_f64, 2.519_f64);
    let elbow = -((x * x + y * y - boom * boom - arm * arm) / (2.0 * boom * arm)).acos();
    [y.atan2(x) - (arm * elbow.sin()).atan2(boom + arm * elbow.cos()), elbow]
}

/// By moments about the two pins and the tipping line: the rated loads of the boom, the arm and tipping.
fn by_hand(radius: f64, height: f64, tipping_line: f64) -> [f64; 3] {
    let [boom, elbow] = angles(radius, height);
    let on = |from: [f64; 2], angle: f64, [x, y]: [f64; 2]| {
        [from[0] + x * angle.cos() - y * angle.sin(), from[1] + x * angle.sin() + y * angle.cos()]
    };
    let foot = [0.14, 1.424];
    let nose = on(foot, boom, [4.6, 0.0]);
    let (on_boom, on_arm) = (|point| on(foot, boom, point), |point| on(nose, boom + elbow, point));
    let weights = [(600.0, on_arm([0.947, 0.174])[0]), (1330.0, on_boom([2.305, 0.11])[0]), (6041.0, -0.961)];
    let moment = |count: usize, about: f64| weights[..count].iter().map(|(mass, x)| mass * (x - about)).sum::<f64>();
    let lifted = |pin: [f64; 2], [base, eye]: [[f64; 2]; 2], [push, pull]: [f64; 2], carried: usize| {
        let (along, reach) = ([eye[0] - base[0], eye[1] - base[1]], radius - pin[0]);
        let lever = ((eye[0] - pin[0]) * along[1] - (eye[1] - pin[1]) * along[0]) / along[0].hypot(along[1]);
        let force = 34.3e6 * PI / 4.0 * if lever * reach > 0.0 { push } else { -pull };
        0.87 * (force * lever / G - moment(carried, pin[0])) / reach
    };
    let areas = |count: f64, bore: f64, rod: f64| [count * bore * bore, count * (bore * bore - rod * rod)];
    // The undercarriage does not slew.
    let lower = 3629.0 * (tipping_line + if tipping_line > 1.2 { 0.064 } else { 0.0 });
    [
        lifted(foot, [[0.5561, 1.033], on_boom([1.7051, 0.999])], areas(2.0, 0.105, 0.07), 2),
        lifted(nose, [on_boom([2.6515, 1.0725]), on_arm([-0.604, 0.2796])], areas(1.0, 0.115, 0.08), 1),
        0.75 * (lower - moment(3, tipping_line)) / (radius - tipping_line),
    ]
}

#[test]
fn each_cell_of_its_chart_is_that_of_statics_by_hand() {
    let chart = hoe("lifting.chart");
    let reached = Vec::from_iter((0..chart.rows()).filter(|&row| chart.is_reached(row)));
    assert_eq!(reached.len(), 36);
    for row in reached {
        let [height, radius, slew, load] = [0, 1, 2, 3].map(|column| chart.columns[column][row]);
        let loads = by_hand(radius, height, if slew == 0.0 { 1.44 } else { 1.065 }).into_iter();
        let (expected, limit) = loads.zip(["boom", "arm", "tipping"]).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        assert_near(load, expected, 1e-6);
        assert_eq!(chart.limits.as_ref().unwrap()[row], limit);
    }
}

#[test]
fn its_envelope_has_the_reach_the_depth_and_the_height_of_its_linkage() {
    let envelope = hoe("envelope");
    assert!(envelope.rows() == 10_000 && (0..10_000).all(|row| envelope.is_reached(row)));
    let deepest = envelope.extremes().into_iter().find(|it| envelope.titles[it.column] == "teeth.y").unwrap();
    assert_close(greatest(&envelope, "teeth.x"), 8.27, 0.015);
    assert_close(greatest(&envelope, "teeth.y"), 8.54, 0.015);
    // With the boom fully down, the arm and the bucket hang straight below its nose.
    let depth = 1.424 - 4.6 * 44_f64.to_radians().sin() - 2.519 - 1.23;
    assert_close(envelope.columns[deepest.column][deepest.least], depth, 0.005);
    assert_eq!(envelope.columns[0][deepest.least], envelope.columns[0][0]);
}

/// A shipped model with other values and more statements.
fn variant(name: &str, values: &str, statements: &str) -> Model {
    Model::parse(&format!("include \"flatmech:{name}\" {{ {values} }}; {statements}")).unwrap().compiled().unwrap()
}

/// The values of the row at a place of the grid, where this limit must govern.
fn cell(sheet: &Sheet, place: &[f64], limit: &str) -> impl Fn(&str) -> f64 + use<> {
    let is_at =
        |row: &usize| place.iter().zip(&sheet.columns).all(|(value, column)| (column[*row] - value).abs() < 1e-9);
    let (row, sheet) = ((0..sheet.rows()).find(is_at).unwrap(), sheet.clone());
    assert_eq!(sheet.limits.as_ref().unwrap()[row], limit);
    move |title| sheet.column(title).unwrap()[row]
}

/// How far an output moves in some seconds, with a load a little under a limit, and with one as much over it.
fn lifts(model: &Model, (param, limit): (&str, f64), margin: f64, output: &str, seconds: f64) -> [f64; 2] {
    let start = model.start(&[(param, (1.0 - margin) * limit)]).unwrap();
    [1.0 - margin, 1.0 + margin].map(|share| {
        let mut sim: Simulation<Model> = start.clone();
        sim.set_param(param, share * limit).unwrap();
        sim.advance(seconds).unwrap();
        (sim.output(output).unwrap() - start.output(output).unwrap()).abs()
    })
}

#[test]
fn the_crawler_holds_just_under_its_chart_and_tips_or_sinks_just_over_it() {
    // With the levers at rest it is the shock valves that give, 373 bar above the tank.
    let chart = Study::new(variant("crawler_sheet", "lifting.pressure: 376 bar", "")).sheet("lifting.chart").unwrap();
    for (place, limit, share, output) in
        [([1.5, 6.0, PI / 2.0], "tipping", 0.75, "roll"), ([3.0, 3.0, 0.0], "boom", 0.87, "boom_angle")]
    {
        let ([boom, arm], load) = (angles(place[1], place[0]), cell(&chart, &place, limit)("load") / share);
        let pose = format!("boom_start: {boom} rad, arm_start: {arm} rad, slew_start: {} rad", place[2]);
        let [under, over] = lifts(&variant("crawler_sheet", &pose, ""), ("lifting.load", load), 0.03, output, 2.0);
        assert!(under < 1e-3 && over > 0.03, "{limit}: {under} and {over}");
    }
}

#[test]
fn the_telehandler_stands_just_under_its_chart_and_tips_just_over_it() {
    let chart = Study::new(variant("telehandler_sheet", "", "")).sheet("chart").unwrap();
    let cell = cell(&chart, &[2.5, 3.5], "tipping");
    let pose = format!(
        "replace joint luff = revolute(pivot, outer) {{ start: {} rad }};
         replace joint slide = prismatic(outer.at([0.6, 0] m), inner) {{ start: {} m }};
         replace joint tilt = revolute(inner.tip, carriage) {{ start: {} rad }};",
        cell("luff"),
        cell("slide"),
        cell("tilt")
    );
    let model = variant("telehandler_sheet", "", &pose);
    let [under, over] = lifts(&model, ("payload", cell("payload") / 0.75), 0.03, "pitch", 2.0);
    assert!(under < 1e-3 && over > 0.03, "{under} and {over}");
}

#[test]
fn the_crane_stands_just_under_its_chart_and_tips_just_over_it() {
    // The radius is that under load, so this is the chart for the whole of the tipping load.
    let grid =
        "lifting.radii: [8, 20] m, lifting.extensions: [4.75] m, lifting.slews: [0] deg, lifting.tipping_share: 100%";
    let chart = Study::new(variant("crane_sheet", grid, "")).sheet("lifting.chart").unwrap();
    // Four falls, on a drum of 0.22 m that a motor of 800 mL turns with 257 bar.
    assert_near(cell(&chart, &[8.0], "winch")("load"), 4.0 * 257e5 * 800e-6 / (2.0 * PI) / 0.22 / G, 0.002);

    let cell = cell(&chart, &[20.0], "tipping");
    let (anchor, eye) = ([1.7_f64, -1.15], [5.2_f64, -0.45]);
    let ([a, b], length) = ([anchor, eye].map(|[x, y]| x.hypot(y)), cell("luffing"));
    let angle =
        ((a * a + b * b - length * length) / (2.0 * a * b)).acos() + anchor[1].atan2(anchor[0]) - eye[1].atan2(eye[0]);
    let pose = format!("boom_start: {angle} rad, telescope_start: 4.5 m, load_start: 4 m");
    let [under, over] = lifts(&variant("crane_sheet", &pose, ""), ("load_mass", cell("load")), 0.03, "tilt", 3.0);
    assert!(under < 1e-3 && over > 0.02, "{under} and {over}");
}

#[test]
fn a_loaders_tipping_load_and_breakout_force_follow_from_its_levers() {
    let statements = "use \"flatmech:sheets\";
        part stance = footing(rear_frame) { tyres: [front[0].tyre, front[1].tyre, rear[0].tyre, rear[1].tyre] };
        let edge = bucket.at([1.75, -0.3] m);
        let heap = bucket.at([0.8, 0.2] m);
        part loading = loader_capacity(lift_line, tilt_line, edge, heap) { footing: stance, pressure: max_pressure };
        param carried = 40 deg;
        study levers {
            over lift_line { points: 21 };
            solve tilt_line for loading.floor_angle == carried;
            output held = rear_frame.machine_mass * (front[0].wheel.position.x - rear_frame.machine_center.x);
            output reach = heap.position.x - front[0].wheel.position.x;
        }
        param floor = 0 deg;
        study rolling {
            over floor = [-0.01, 0.01] deg;
            solve lift_line, tilt_line for loading.floor_angle == floor && bucket.position.y == pin_height;
            output point = edge.at([-0.1, 0] m).position.y;
            output potential = energy.potential;
        }
        let pin_height = 0.32 m;";
    let study = Study::new(variant("mine_loader", "", statements));
    let [tipping, levers, breakout, rolling] =
        ["loading.tipping", "levers", "loading.breakout", "rolling"].map(|name| study.sheet(name).unwrap());
    let reached = Vec::from_iter((0..21).filter(|&row| tipping.is_reached(row)));
    assert!(reached.len() > 10);
    for row in reached {
        let [held, reach] = ["held", "reach"].map(|title| levers.column(title).unwrap()[row]);
        assert_near(tipping.column("load").unwrap()[row], held / reach, 1e-3);
    }
    // By virtual work, as the bucket rolls back about its pin. The tank has 3 bar.
    let change = |title: &str| rolling.column(title).map(|it| it[1] - it[0]).unwrap();
    let push = PI / 4.0 * (260e5 * 0.16 * 0.16 - 3e5 * (0.16 * 0.16 - 0.09 * 0.09) - 101_325.0 * 0.09 * 0.09);
    let expected = (push * change("tilt_line") - change("potential")) / change("point");
    assert_near(breakout.column("breakout_force").unwrap()[0], expected, 1e-3);
}
