use std::f64::consts::TAU;

use flatmech_tests::{assert_close, assert_near};

use super::{BAR, LITRES_A_MINUTE, assert_flow, assert_refused, flows, oiled, read};

const LOSSES: &str = "volumetric_efficiency: 0.95, rated_drop: 200 bar, mechanical_efficiency: 0.9, case_share: 0";
/// Of 40 mL/rev at 200 bar.
const IDEAL_TORQUE: f64 = 40e-6 / TAU * 200.0 * BAR;

#[test]
fn a_pump_gives_its_rated_flow_and_takes_its_torque() {
    // Pumping, at no drop, driven as a motor, and pumping backward.
    let points = [
        (1500, [1.0, 201.0], 57.0, 1.0 / 0.9),
        (1500, [1.0, 1.0], 60.0, 0.0),
        (1500, [201.0, 1.0], 63.0, -0.9),
        (-1500, [201.0, 1.0], -57.0, -1.0 / 0.9),
    ];
    for (speed, pressures, flow, torque) in points {
        let fields = format!("displacement: 40 [mL/rev], speed: {speed} rpm, {LOSSES}");
        assert_flow("pump", &fields, pressures, flow);
        assert_close(flows("pump", &fields, pressures, "it.torque").1, torque * IDEAL_TORQUE, 1e-4);
    }
}

#[test]
fn a_pump_leaks_less_in_thicker_oil() {
    let fields =
        format!("displacement: 40 [mL/rev], speed: 750 rpm, rated_speed: 1500 rpm, rated_viscosity: 20 cSt, {LOSSES}");
    assert_flow("pump", &fields, [1.0, 201.0], 30.0 - 1.5);
}

/// The pressure in bar, flow in L/min and power of a pump that feeds a load through an orifice.
fn settle(controls: &str, load: f64, start: &str) -> [f64; 3] {
    let mut sim = oiled(&format!(
        "source tank = 0 bar; source load = {load} bar; volume line {{ size: 5 L }};
         part supply = variable_pump(tank, line) {{ displacement: 100 [mL/rev], speed: 1500 rpm, {controls} }};
         part edge = orifice(line, load) {{ rated_flow: 75 [L/min], rated_drop: 15 bar }};
         {start} output pressure = line.pressure; output flow = supply.flow; output power = supply.power;"
    ));
    sim.advance(if start.is_empty() { 2.0 } else { 0.01 }).unwrap();
    [read(&sim, "pressure") / BAR, read(&sim, "flow") / LITRES_A_MINUTE, read(&sim, "power")]
}

#[test]
fn a_variable_pump_obeys_the_least_of_its_controls() {
    let all = "max_pressure: 300 bar, max_power: 60 kW";
    let cases = [
        (all.to_owned(), 50.0, [110.0, 150.0, 27_500.0]),
        (format!("command: 0.5, {all}"), 50.0, [65.0, 75.0, 8125.0]),
        (all.to_owned(), 280.0, [295.0, 75.0, 36_875.0]),
        (format!("load_pressure: load.pressure, margin: 20 bar, {all}"), 100.0, [115.0, 75.0, 14_375.0]),
        ("max_power: 30 kW, mechanical_efficiency: 0.9".to_owned(), 201.0, [216.0, 75.0, 30_000.0]),
    ];
    for (controls, load, expected) in cases {
        for start in ["", "start at_rest;"] {
            let found = settle(&controls, load, start);
            found.into_iter().zip(expected).for_each(|(found, expected)| assert_near(found, expected, 1e-5));
        }
    }
}

#[test]
fn a_variable_pump_sweeps_its_share_at_any_drop_and_never_less_than_nothing() {
    let fields =
        |command| format!("displacement: 40 [mL/rev], speed: 1500 rpm, max_power: 90 kW, command: {command}, {LOSSES}");
    for (command, pressures, flow) in [(0.5, [1.0, 1.0], 30.0), (2.0, [201.0, 1.0], 63.0), (-1.0, [1.0, 201.0], -3.0)] {
        assert_flow("variable_pump", &fields(command), pressures, flow);
    }
}

#[test]
fn a_pump_slows_the_shaft_that_turns_it() {
    let mut sim = oiled(
        "source tank = 1 bar; source line = 201 bar;
         body flywheel = rigid { mass: 1 kg, inertia: 2 [kg*m^2] };
         joint shaft = revolute(ground, flywheel) { speed: 150 [rad/s] };
         part feed = variable_pump(tank, line) { displacement: 40 [mL/rev], speed: shaft.speed, mechanical_efficiency: 0.9 };
         force shaft = -feed.torque; output speed = shaft.speed;",
    );
    sim.advance(1.0).unwrap();
    assert_close(read(&sim, "speed"), 150.0 - IDEAL_TORQUE / 0.9 / 2.0, 1e-6);
}

#[test]
fn a_motor_meets_its_data_sheet_either_way() {
    for sign in [1.0, -1.0, 0.0] {
        let sim = oiled(&format!(
            "source a = 201 bar + {sign} * 100 bar; source b = 201 bar - {sign} * 100 bar;
             body rotor = rigid {{ mass: 1 kg, inertia: 2 [kg*m^2] }};
             joint shaft = revolute(ground, rotor) {{ speed: {sign} * 1500 rpm }};
             part drive = motor(shaft, a, b) {{ displacement: 40 [mL/rev], rated_speed: 1500 rpm, {LOSSES} }};
             output flow = drive.flow; output torque = drive.torque; output acceleration = shaft.acceleration;"
        ));
        assert_close(read(&sim, "flow") / LITRES_A_MINUTE, sign * 60.0 / 0.95, 1e-9);
        assert_close(read(&sim, "torque"), sign * 0.9 * IDEAL_TORQUE, 1e-9);
        assert_close(read(&sim, "acceleration"), sign * 0.45 * IDEAL_TORQUE, 1e-6);
    }
}

#[test]
fn a_pump_drives_a_motor_by_the_ratio_of_their_displacements() {
    let mut sim = oiled(
        "source tank = 1 bar; volume line { size: 1 L };
         part supply = pump(tank, line) { displacement: 20 [mL/rev], speed: 1200 rpm };
         body rotor = rigid { mass: 1 kg, inertia: 0.1 [kg*m^2] };
         joint shaft = revolute(ground, rotor);
         part drive = motor(shaft, line, tank) { displacement: 80 [mL/rev] };
         part load = damper(shaft) { damping: 5 [N*m*s] };
         output speed = shaft.speed; output given = supply.power; output taken = drive.power;",
    );
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "speed"), 5.0 * TAU, 1e-6);
    assert_near(read(&sim, "given"), 5.0 * (5.0 * TAU).powi(2), 1e-6);
    assert_near(read(&sim, "taken"), read(&sim, "given"), 1e-6);
}

#[test]
fn a_displacement_and_an_efficiency_must_be_complete() {
    let pump = |fields: &str| format!("source s = 1 bar; part it = pump(s, s) {{ speed: 1500 rpm, {fields} }};");
    assert_refused(&pump("displacement: 75 mL"), "[mL/rev]");
    assert_refused(&pump("displacement: 75 [mL/rev], volumetric_efficiency: 0.9"), "needs the `rated_drop`");
}
