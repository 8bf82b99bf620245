//! Each warning arises where it should, once, with its first time and its worst value.

use flatmech::WarningKind;
use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near};

use super::{BAR, OIL, run, warned};

#[test]
fn ideal_oil_below_vacuum() {
    // Drawing 1 mL/s from 1 L lowers the pressure by 15 bar a second.
    let sim = run(
        "fluid { laws: \"ideal\", bulk_modulus: 1500 MPa }; source tank = 1 bar; volume line { size: 1 L, start: 3 bar };
         part draw = pump(line, tank) { displacement: 1 [mL/rev], speed: 60 rpm };",
        1.0,
    );
    assert_eq!(warned(&sim), [(WarningKind::Vacuum, "line".into())]);
    let warning = sim.warnings().next().unwrap();
    assert!((0.2..0.3).contains(&warning.time), "{warning}");
    assert_close(warning.worst, -12.0 * BAR, 0.1 * BAR);
    assert!(warning.to_string().contains("cavitates"), "{warning}");
}

#[test]
fn a_piston_far_through_its_stop() {
    let pushed = |force: &str| {
        let text = format!(
            "{OIL} source tank = 1 bar; body car = rigid {{ mass: 50 kg }}; joint rail = prismatic(ground, car) {{ start: 0 m }};
             part ram = cylinder(rail, tank, tank) {{ bore: 40 mm, rod: 20 mm, stroke: 0.2 m, start: 0.2 m }};
             force rail = {force} * smoothstep(0 s, 0.5 s, time);"
        );
        warned(&run(&text, 0.6))
    };
    assert_eq!(pushed("20 kN"), []);
    assert_eq!(pushed("2 MN"), [(WarningKind::Watch, "ram".into())]);
}

#[test]
fn a_watch_of_the_models_own() {
    let sim = run("state level = 0 m; der level = 1 [m/s]; watch level < 0.2505 m, \"the tank overflows\";", 1.0);
    let [warning] = &sim.warnings().collect::<Vec<_>>()[..] else { panic!("one warning") };
    assert_close(warning.time, 0.251, 1e-9);
    assert_near(warning.worst, 1.0, 1e-9);
    assert!(warning.to_string().contains("`level`: the tank overflows"), "{warning}");
}

#[test]
fn an_energy_balance_that_does_not_close() {
    let whirling = "body a = beam { mass: 1 kg, length: 1 m }; body b = beam { mass: 1 kg, length: 1 m };
                    joint first = revolute(ground, a) { speed: 30 [rad/s] }; joint second = revolute(a.tip, b) { start: 2 rad };";
    assert_eq!(warned(&run(&format!("{whirling} solver {{ step: 20 ms }};"), 2.0)), []);
    let fixed = run(&format!("{whirling} solver {{ step: 20 ms, tolerance: off }};"), 2.0);
    assert_eq!(warned(&fixed), [(WarningKind::Energy, "energy".into())]);
}

#[test]
fn three_hinges_near_gimbal_lock() {
    let rings = "body outer = rigid { mass: 0 kg }; body inner = rigid { mass: 0 kg };
                 body ball = rigid { mass: 1 kg, inertia: 0.1 [kg*m^2] };
                 joint yaw = revolute(ground, outer) { axis: [0, 0, 1], speed: 0.001 [rad/s] };
                 joint pitch = revolute(outer, inner) { axis: [0, 1, 0], speed: 2 [rad/s] };
                 joint roll = revolute(inner, ball) { axis: [1, 0, 0] };";
    assert_eq!(warned(&run(rings, 0.6)), []);
    assert!(warned(&run(rings, 1.0)).contains(&(WarningKind::GimbalLock, "pitch".into())));
}

#[test]
fn a_step_as_long_as_the_run() {
    let text = "state x = 0; der x = 1 / 1 s; solver { step: 1 s }; cycle { duration: 1 s };";
    assert_eq!(warned(&run(text, 1.0)), [(WarningKind::LongStep, "step".into())]);
}

#[test]
fn a_decimal_comma() {
    let model =
        Model::parse("gravity [0, -9,81] [m/s^2]; body b = rigid { mass: 1 kg }; joint j = prismatic(ground, b);");
    let said = model.unwrap().text_warnings().concat();
    assert!(said.contains("9.81"), "{said}");
}

#[test]
fn an_input_too_fast_for_a_step_that_may_not_be_split() {
    let fed = |period: &str| {
        let text = format!(
            "input wave = 0; cycle {{ duration: 1 s, wave: sin(time / {period}) }};
             state sum = 0 s; der sum = wave; solver {{ max_iterations: 3 }};"
        );
        warned(&run(&text, 0.1))
    };
    assert_eq!(fed("10 s"), []);
    assert!(fed("2 ms").contains(&(WarningKind::FastInput, "wave".into())));
}

#[test]
fn links_that_the_given_start_folds_flat() {
    // With the crank's tip on the far pivot, the other two links can only lie on each other.
    let started = |crank: &str| {
        let text = format!(
            "for i in 0..3 {{ body bar[i] = beam {{ mass: 1 kg, length: 1 m }}; }}
             joint crank = revolute(ground, bar[0]) {{ start: {crank} }};
             joint shoulder = revolute(bar[0].tip, bar[1]); joint elbow = revolute(bar[1].tip, bar[2]);
             cut pivot = revolute(bar[2].tip, ground.at([1, 0] m));"
        );
        warned(&run(&text, 0.0))
    };
    assert_eq!(started("70 deg"), []);
    assert_eq!(started("0 deg"), [(WarningKind::Folded, "elbow".into())]);
}

#[test]
fn a_balance_that_a_push_would_upset() {
    let sprung = |stiffness: &str| {
        let text = format!(
            "body cart = rigid {{ mass: 1 kg }}; joint rail = prismatic(ground, cart) {{ guess: 0 m }};
             force rail = {stiffness} * rail.position; start at_rest;"
        );
        warned(&run(&text, 0.0))
    };
    assert_eq!(sprung("-10 [N/m]"), []);
    assert_eq!(sprung("10 [N/m]"), [(WarningKind::UnstableStart, "rail".into())]);
}
