//! Dry friction holds whatever is within its limit, even when it is shaken, and slides past that.

use std::f64::consts::TAU;

use flatmech_tests::{assert_close, assert_near, read, start};

/// How far `x` moves in the last four of six seconds, when all that gives has given.
fn drift(text: &str) -> f64 {
    let mut sim = start(text);
    sim.advance(2.0).unwrap();
    let before = read(&sim, "x");
    sim.advance(4.0).unwrap();
    read(&sim, "x") - before
}

const DRUM: &str = "part drum = shaft { inertia: 1 [kg*m^2] }; output x = drum.axis.position;";
const SHAKE: &str = "sin(2 * pi * 10 Hz * time)";

/// A drum with this drive stands under any load between two, and moves as the excess says past either.
#[track_caller]
fn assert_holds_between(drive: &str, least: f64, most: f64) {
    let moved = |load: f64, shake: f64| {
        drift(&format!("{DRUM} {drive} force drum.axis = ({} + {shake} * {SHAKE}) * 1 Nm;", -load))
    };
    let (span, middle) = (most - least, 0.5 * (most + least));
    for load in [middle - 0.35 * span, middle + 0.35 * span] {
        assert_close(moved(load, 0.05 * span), 0.0, 1e-4);
    }
    // From 2 s to 6 s, a steady acceleration of 1 rad/s² moves it by 16 rad.
    assert_near(moved(least - 0.1 * span, 0.0), 1.6 * span, 0.05);
    assert_near(moved(most + 0.1 * span, 0.0), -1.6 * span, 0.05);
}

#[test]
fn a_stalled_motor_neither_lifts_its_load_nor_is_driven_back() {
    let ideal = 100e5 * 100e-6 / TAU;
    for efficiency in ["mechanical_efficiency: 0.85", "mechanical_map: |speed, drop| 0.85"] {
        let motor = format!(
            "source a = 101 bar; source b = 1 bar; part it = motor(drum.axis, a, b) {{ displacement: 100 [mL/rev], {efficiency} }};"
        );
        assert_holds_between(&motor, 0.85 * ideal, ideal / 0.85);
    }
}

#[test]
fn so_do_a_brake_an_efficiency_a_gearbox_and_a_stopped_engine() {
    assert_holds_between("part it = brake(drum.axis) { capacity: 20 Nm };", -20.0, 20.0);
    for shape in ["", "shape: table { 0 rpm => 0, 0.05 rpm => 1 }"] {
        assert_holds_between(
            &format!("part it = efficiency(drum.axis) {{ load: 200 Nm, efficiency: 0.9, {shape} }};"),
            -20.0,
            20.0,
        );
    }
    let engine = "part it = diesel_engine(drum.axis) { rated_power: 50 kW, rated_speed: 2000 rpm, running: false, drag_map: |speed| 20 Nm };";
    assert_holds_between(engine, -20.0, 20.0);
    let slipping = "part crank = shaft { inertia: 1 [kg*m^2] }; drive crank.axis = 3000 rpm * time;
                    part it = gearbox(crank.axis, drum.axis) { gear: 1, ratios: table { 1 => 2 }, capacity: 50 Nm, efficiency: 0.8 };";
    assert_holds_between(slipping, 80.0, 125.0);
}

#[test]
fn a_shaken_box_stays_on_its_slope() {
    let moved = drift(&format!(
        "gravity [sin(20 deg), 0, -cos(20 deg)] * 9.81 [m/s^2]; terrain {{ normal: [0, 0, 1] }};
         body crate = cuboid {{ mass: 100 kg, size: [1, 1, 0.4] m }}; joint flight = free(ground, crate) {{ start: {{ z: 0.2 m }} }};
         solid hull = box(crate) {{ size: [1, 1, 0.4] m }}; part it = contact(hull, ground) {{ friction: 0.6 }};
         force crate = [100, 100, 0] N * {SHAKE}; output x = crate.position.x;"
    ));
    assert_close(moved, 0.0, 1e-6);
}

#[test]
fn a_box_stays_where_it_is_on_a_turntable() {
    let moved = drift(
        "gravity [0, 0, -9.81] [m/s^2]; body disc = rigid { mass: 1 t, inertia: 9 [kg*m^2] }; joint spin = revolute(ground, disc);
         drive spin = 2 [rad/s] * time; solid top = box(disc.at([0, 0, -0.5] m)) { size: [4, 4, 1] m };
         body crate = cuboid { mass: 10 kg, size: [0.4, 0.4, 0.1] m }; solid hull = box(crate) { size: [0.4, 0.4, 0.1] m };
         joint flight = free(disc, crate) { start: { x: 0.8 m, z: 0.05 m } }; part it = contact(hull, top);
         output x = flight.y.position;",
    );
    assert_close(moved, 0.0, 5e-6);
}

fn cart(grade: f64, tyre: &str, brakes: &str, shake: f64) -> String {
    format!(
        "gravity [{grade}, -1] * 9.81 [m/s^2]; terrain {{ normal: [0, 1] }}; output x = chassis.position.x;
         body chassis = cuboid {{ mass: 1 t, size: [2, 0.4, 1] m }}; joint travel = planar(ground, chassis) {{ start: {{ x: 0 m }}, guess: {{ y: 0.38 m }} }};
         for i in 0..2 {{
             body wheel = rigid {{ mass: 20 kg, inertia: 2 [kg*m^2] }}; joint axle = revolute(chassis.at([2 * i - 1, 0] m), wheel) {{ start: 0 deg }};
             part rubber = tyre(wheel) {{ radius: 0.4 m, width: 0.2 m, stiffness: 300 [kN/m], {tyre} }}; {brakes}
         }}
         force chassis = [{shake}, 0] N * sin(2 * pi * 2 Hz * time); start at_rest;"
    )
}

#[test]
fn a_braked_cart_stays_on_its_slope_when_it_is_shaken() {
    assert_close(drift(&cart(0.3, "", "part pads = brake(axle) { capacity: 3 kNm };", 800.0)), 0.0, 1e-5);
}

#[test]
fn rolling_resistance_holds_a_cart_on_a_gentler_slope() {
    assert_close(drift(&cart(0.02, "rolling_resistance: 0.03", "", 0.0)), 0.0, 1e-6);
}
