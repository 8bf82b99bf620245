//! A rope over sheaves, with and without mass.

use std::f64::consts::{PI, TAU};

use flatmech::Metered;
use flatmech::generic::Model;
use flatmech_tests::{Strict, assert_close, assert_near, start};

use super::{Sim, range, read};

const WEIGHT: f64 = 1e4;

/// A drum of 0.2 m whose turning is this function of time, in a gravity of 10.
fn rigged(turn: &str, rest: &str) -> Sim {
    start(&format!(
        "gravity [0, -10] [m/s^2]; part drum = shaft {{ inertia: 1 [kg*m^2] }}; drive drum.axis = {turn}; {rest}"
    ))
}

/// A tonne in four falls, whose lead line comes over one fixed sheave.
fn block(turn: &str, fields: &str) -> Sim {
    rigged(
        turn,
        &format!(
            "body hook = rigid {{ mass: 1 t }}; joint rise = prismatic(ground, hook) {{ axis: [0, 1] }}; let head = ground.at([0, 10] m);
             part it = rope(drum.axis, ground.at([-5, 0] m), head, hook, head, hook, head) {{
                 radius: 0.2 m, rope_stiffness: 8 MN, damping_time: 20 ms, {fields}
             }};
             start at_rest; output height = rise.position; output speed = rise.speed; for i in 0..5 {{ output pull[i] = it.tensions[i]; }}"
        ),
    )
}

#[test]
fn at_rest_four_falls_share_the_load_and_the_whole_rope_stretches() {
    let sim = block("0 rad", "efficiency: 0.96");
    (0..5).for_each(|span| assert_near(read(&sim, &format!("pull_{span}")), WEIGHT / 4.0, 1e-8));
    assert_near(read(&sim, "height"), -WEIGHT / 4.0 / 8e6 * (40.0 + 125_f64.sqrt()) / 4.0, 1e-8);
}

#[test]
fn each_sheave_passes_on_its_share_in_hoisting_and_in_lowering() {
    for (way, share) in [(1.0, 0.96_f64), (-1.0, 1.0 / 0.96)] {
        let mut sim = block(&format!("{way} * 2 [rad/s] * time * (1 - exp(-time / 0.1 s))"), "efficiency: 0.96");
        sim.advance(3.0).unwrap();
        let first_fall = WEIGHT * (1.0 - share) / (1.0 - share.powi(4));
        (0..5)
            .for_each(|span| assert_near(read(&sim, &format!("pull_{span}")), first_fall * share.powi(span - 1), 1e-5));
        assert_near(read(&sim, "speed"), way * 0.1, 1e-3);
    }
}

#[test]
fn the_sheaves_friction_is_the_work_that_does_not_lift() {
    let mut metered = Metered::new(block("10 rad * (1 - cos(pi * time / 4 s))", "efficiency: 0.96"));
    metered.advance(4.0).unwrap();
    let [supplied, _, stored, lost] = metered.balance().totals();
    assert_near(stored / supplied, 0.96 * (1.0 - 0.96_f64.powi(4)) / (4.0 * 0.04), 1e-3);
    assert_near(stored + lost, supplied, 1e-4);
}

#[test]
fn a_boom_feels_the_lead_line_and_luffing_takes_up_rope() {
    // A weightless boom of 10 m. Its drum is 3 m behind its foot, and the rope passes two sheaves on it.
    let mut sim = rigged(
        "0 rad",
        "body boom = beam { mass: 0 kg, length: 10 m }; joint luff = revolute(ground, boom); drive luff = 30 deg + 30 deg * smoothstep(0 s, 2 s, time);
         body load = rigid { mass: 1 t }; joint place = planar(ground, load) { start: { turn: 0 deg }, guess: { x: 8.66 m, y: -5 m } };
         drive place.turn = 0 rad; drive place.x = 10 m * cos(luff.position);
         part it = rope(drum.axis, ground.at([-3, 0] m), boom.at([8, 0] m), boom.tip, load) { radius: 0.2 m, rope_stiffness: 800 MN };
         start at_rest; output moment = luff.drive_force; output hanging = it.span[2].position;",
    );
    let lead = |degrees: f64| (73.0 + 48.0 * degrees.to_radians().cos()).sqrt();
    let moment =
        |degrees: f64| WEIGHT * (10.0 * degrees.to_radians().cos() - 24.0 * degrees.to_radians().sin() / lead(degrees));
    assert_near(read(&sim, "moment"), moment(30.0), 1e-8);
    let hanging = read(&sim, "hanging");
    sim.advance(2.5).unwrap();
    assert_near(read(&sim, "moment"), moment(60.0), 1e-5);
    assert_near(read(&sim, "hanging") - hanging, lead(30.0) - lead(60.0), 1e-6);
}

#[test]
fn a_slack_rope_lets_its_load_fall_freely_and_then_catches_it() {
    let mut sim = rigged(
        "0 rad",
        "body load = rigid { mass: 100 kg }; joint rise = prismatic(ground, load) { axis: [0, 1] };
         part it = rope(drum.axis, ground.at([-4, 6] m), ground.at([0, 6] m), load) {
             radius: 0.2 m, rope_stiffness: 105 kN, damping_time: 0 s, length: 10.5 m };
         output height = rise.position; output tension = it.tension;",
    );
    assert_eq!(range(&mut sim, "tension", 0.3), (0.0, 0.0));
    assert_near(read(&sim, "height"), -0.45, 1e-9);
    // A spring of 10 kN/m takes the energy of the fall.
    assert_near(range(&mut sim, "tension", 0.5).1, 1000.0 * (1.0 + 11_f64.sqrt()), 1e-4);
}

fn hanging(end: [f64; 2], fields: &str, rest: &str) -> Sim {
    rigged(
        "0 rad",
        &format!(
            "part it = rope(drum.axis, ground, ground.at({end:?} m)) {{ radius: 0.2 m, mass_per_length: 2 [kg/m], {fields} }};
             output sag = it.sag[0]; output tension = it.tension; output torque = drum.axis.drive_force; {rest}"
        ),
    )
}

#[test]
fn a_hanging_rope_nears_the_catenary_with_the_square_of_its_segments() {
    // The curve y = 12 cosh(x / 12), between two values of x.
    for [from, to] in [[-10.0_f64, 10.0], [-4.0, 16.0]] {
        let (height, arc) = (|x: f64| 12.0 * (x / 12.0).cosh(), |x: f64| 12.0 * (x / 12.0).sinh());
        let (rise, middle) = (height(to) - height(from), 12.0 * ((arc(from) + arc(to)) / 24.0).asinh());
        let sag = ((middle - from) * rise - (height(middle) - height(from)) * 20.0) / rise.hypot(20.0);
        for segments in [8, 16] {
            let share = 1.0 / f64::from(segments * segments);
            let fields = format!("rope_stiffness: 80 MN, length: {} m, segments: {segments}", arc(to) - arc(from));
            let sim = hanging([20.0, rise], &fields, "start at_rest;");
            assert_near(read(&sim, "sag"), sag, share);
            assert_near(read(&sim, "tension"), 20.0 * height(from), share);
            assert_near(read(&sim, "torque"), 0.2 * 20.0 * height(from), share);
        }
    }
}

#[test]
fn a_taut_rope_swings_at_a_strings_frequency() {
    // It is stretched to 20 kN, and let go from the straight line.
    let mut sim =
        hanging([20.0, 0.0], "rope_stiffness: 200 kN, length: 20 m / 1.1, segments: 2, air_drag: 0 [1/s]", "");
    // One particle: the chain's frequency is the string's times sin(pi / 2n) / (pi / 2n).
    let period = TAU / (PI / 20.0 * (2e4_f64 / 2.0).sqrt() * (PI / 4.0).sin() / (PI / 4.0));
    let (mut deepest, mut when) = (0.0_f64, 0.0);
    while sim.time() < 0.75 * period {
        sim.step().unwrap();
        if read(&sim, "sag") > deepest {
            when = sim.time();
        }
        deepest = deepest.strict_max(read(&sim, "sag"));
    }
    assert_close(when, period / 2.0, 1e-3);
    assert_near(deepest, 2.0 * 20.0 * 400.0 / (8.0 * 2e4), 2e-3);
}

#[test]
fn a_drum_lifts_the_ropes_weight_too() {
    let mut metered = Metered::new(rigged(
        "25 rad * (1 - cos(pi * time / 2 s))",
        "body load = rigid { mass: 100 kg }; joint rise = prismatic(ground, load) { axis: [0, 1], guess: -30 m };
         part it = rope(drum.axis, ground, load) { radius: 0.2 m, rope_stiffness: 80 MN, mass_per_length: 2 [kg/m], segments: 2, air_drag: 0 [1/s] };",
    ));
    metered.advance(2.0).unwrap();
    // The load rises by 10 m, and the rope that hangs goes from 30 m to 20 m.
    let [supplied, useful, stored, _] = metered.balance().totals();
    let work = 1000.0 * 10.0 + 20.0 * (900.0 - 400.0) / 2.0;
    assert_near(stored, work, 1e-3);
    assert_near(supplied - useful, work, 2e-3);
}

#[test]
fn a_load_hangs_stably_from_a_rope_of_very_short_segments() {
    let sim = rigged(
        "0 rad",
        "body load = rigid { mass: 50 kg }; joint place = free(ground, load) { guess: { y: -0.6 m } };
         part it = rope(drum.axis, ground, load) { radius: 0.05 m, rope_stiffness: 1 MN, mass_per_length: 0.2 [kg/m] };
         start at_rest; output tension = it.tension;",
    );
    assert_near(read(&sim, "tension"), 10.0 * (50.0 + 0.2 * 0.6), 1e-5);
    assert_eq!(sim.warnings().count(), 0);
}

#[test]
fn an_impossible_rope_is_refused() {
    for (path, fields, complaint) in [
        ("ground", "length: 1 m", "at least two frames"),
        ("ground, ground, far", "", "at the same place"),
        ("ground, far", "efficiency: 98", "at most 1"),
        ("ground, far", "segments: 4", "need a `mass_per_length`"),
        ("ground, far", "mass_per_length: 0 [kg/m]", "must be positive"),
        ("ground, drum.axis", "", "expected a frame"),
    ] {
        let part = format!("part it = rope(drum.axis, {path}) {{ radius: 0.2 m, rope_stiffness: 8 MN, {fields} }};");
        let model = Model::parse(&format!(
            "part drum = shaft {{ inertia: 1 [kg*m^2] }}; let far = ground.at([9, 0] m); {part}"
        ));
        let error = model.map_or_else(|error| error.to_string(), |model| model.start(&[]).unwrap_err().to_string());
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_path_may_name_frames_that_a_later_block_declares() {
    let text = "part it = rope(drum.axis, ground, post[1]) { radius: 0.2 m, rope_stiffness: 8 MN };
        part drum = shaft { inertia: 1 [kg*m^2] }; for i in 0..2 { let post[i] = ground.at([3, 4] * i * 1 m); }
        output out = it.paid_out;";
    assert_eq!(flatmech_tests::start(text).output("out").unwrap(), 5.0);
}
