//! Whole turns are not taken for radians, wherever the value comes from.

use std::f64::consts::TAU;

use flatmech::generic::Model;
use flatmech_tests::assert_near;

use super::{LITRES_A_MINUTE, REAL, assert_refused, value};

const AXLE: &str =
    "body wheel = rigid { mass: 9 kg, inertia: 2 [kg*m^2] }; joint axle = revolute(ground, wheel) { speed: 60 rpm };
                    source s = 9 bar; volume v { size: 1 L };";

fn pump(values: &str, displacement: &str, speed: &str) -> String {
    format!("{REAL} {AXLE} {values} part it = pump(s, s) {{ displacement: {displacement}, speed: {speed} }};")
}

fn servo(values: &str, frequency: &str) -> String {
    format!(
        "{REAL} {AXLE} {values} part it = servo_valve(s, s, s, s) {{ command: 1, rated_flow: 9 lpm, frequency: {frequency} }};"
    )
}

#[test]
fn a_missing_angle_is_followed_through_names_expressions_and_tables() {
    for (values, displacement) in [
        ("param size = 28 cc;", "size"),
        ("input size = 0.028 L;", "size"),
        ("param size = 14 cc; input u = 0;", "2 * size * clamp(u, 0.1, 1)"),
        ("param size = 28 cc;", "if time > 1 s { size } else { size / 2 + 1 cc }"),
        ("", "table { 0 s => 28 cc, 1 s => 9 cc }(time)"),
        ("", "42 lpm / 25 Hz"),
        ("component maker { param size: cc; } part m = maker { size: 28 cc };", "m.size"),
    ] {
        assert_refused(
            &pump(values, displacement, "1500 rpm"),
            "`displacement` needs an angle in its unit, such as `[mL/rev]`",
        );
    }
    for (values, speed) in
        [("param n = 25 Hz;", "n"), ("param n = 1500 [1/min];", "-n"), ("", "1500 / 60 s"), ("", "42 lpm / 28 cc")]
    {
        assert_refused(&pump(values, "28 [mL/rev]", speed), "`speed` needs an angle in its unit, such as `rpm`");
    }
    let hinge = |start: &str| format!("param a = 30; body b = beam {{ mass: 1 kg, length: 1 m }}; joint j = {start};");
    assert_refused(&hinge("revolute(ground, b) { start: a }"), "`deg` or `rad`");
    assert_refused(&hinge("spherical(ground, b) { start: [10 deg, a, 0] }"), "`deg` or `rad`");
    assert_refused(&hinge("revolute(ground, b); drive j = 25 Hz * time"), "multiply by `1 rev`");
    assert_refused(&format!("{REAL} {AXLE} force axle = 28 cc * v.pressure;"), "divide by `1 rev`");
}

#[test]
fn radians_are_not_taken_for_cycles() {
    for (values, frequency) in [("", "100 [rad/s]"), ("param w = 100 [rad/s];", "w / 2"), ("", "axle.speed")] {
        assert_refused(&servo(values, frequency), "in `Hz`, and this counts radians; divide it by `1 rev`");
    }
    assert_refused(&format!("{REAL} {AXLE} flow s -> v = 28 cc * axle.speed;"), "`[mL/rev]`");
    for slip in ["axle.speed > 25 Hz", "axle.speed - 25 Hz", "table { 0 Hz => 1, 9 Hz => 2 }(axle.speed)"] {
        assert_refused(&format!("{REAL} {AXLE} output y = {slip};"), "one counts radians and the other whole turns");
    }
    assert!(flatmech::units::parse("f", "Hz", "100 rad/s").unwrap_err().to_string().contains("`Hz`"));
}

#[test]
fn formulas_that_gain_or_lose_radians_pass() {
    for (displacement, speed) in [
        ("28 cc / 1 rev", "25 Hz * 1 rev"),
        ("28 cc / (2 * pi)", "2 * pi * 25 Hz"),
        ("42 lpm / 1500 rpm", "42 lpm / 28 [mL/rev]"),
        ("28 [mL/rev]", "25 * axle.speed"),
        ("100 [mm^2] * 44.5634 mm", "15.70796 [m/s] / 0.1 m"),
        ("44.5634 [N*m] / 100 bar", "sqrt(24674 [N/m] / 1 kg)"),
    ] {
        assert_near(value(&pump("", displacement, speed), "it.flow"), 42.0 * LITRES_A_MINUTE, 1e-5);
    }
    for frequency in ["100 [rad/s] / 1 rev", "100 [rad/s] / (2 * pi)", "1 / 62.83185 ms"] {
        assert_near(value(&servo("", frequency), "it.frequency"), 100.0 / TAU, 1e-6);
    }
    let laws = "let w = 9 [rad/s]; body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
        force rail = 9 [N*s/m] * (0.3 m * axle.speed - rail.speed);
        force axle = -2 [N*m*s] * axle.speed - 5 [N*m] * axle.position + 1 kg * axle.speed^2 * 0.1 m * 0.2 m + 9 [mL/rev] * v.pressure;
        flow s -> v = 9 [mL/rev] * axle.speed + 1 mL * w * cos(w * time) + 9 lpm * (1 deg - axle.position) + 1 [cm^2] * 0.1 m * axle.speed;
        state a = 0 deg; state b = 0 rpm; der a = b; der b = w^2 * (axle.position - a) - 1.4 * w * b;
        state held = 0 L; der held = w * (1 L - held); state rolled = 0.3 m * axle.position; der rolled = 1 [m/s];
        body arm = beam { mass: 1 kg, length: 1 m }; joint pin = revolute(ground, arm); drive pin = 0.5 * sin(10 Hz * time + 30 deg) + time / 9 s;";
    Model::parse(&format!("{REAL} {AXLE} {laws}")).unwrap();
}

#[test]
fn a_moment_is_in_newton_metres_and_a_force_in_newtons() {
    let parts = "part coil = spring(axle) { stiffness: 9 [N*m/rad] }; part drag = damper(axle) { damping: 9 [N*m*s] };
                 part box = gear(axle, rail) { ratio: 1 rad / 0.1 m }; body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);";
    for (expression, unit) in [
        ("10 kN * 3 m", "N*m"),
        ("9 [kN*m]", "N*m"),
        ("cross([1, 0] m, [0, 1] N).z", "N*m"),
        ("coil.force", "N*m"),
        ("drag.force", "N*m"),
        ("2 [kg*m^2] * axle.acceleration", "N*m"),
        ("9 kW / axle.speed", "N*m"),
        ("9 Nm / 0.3 m", "N"),
        ("axle.force / 0.3 m", "N"),
        ("9 Nm * box.ratio", "N"),
        ("0.3 m * axle.speed", "m/s"),
        ("9 [N*m] * axle.speed", "W"),
        ("9 Nm / 9 [mL/rev]", "Pa"),
        ("9 kWh", "J"),
        ("coil.energy", "J"),
        ("9 Nm * axle.position", "J"),
        ("2 [kg*m^2] * axle.speed^2 / 2", "J"),
        ("energy.kinetic + 1 kg * 9.81 [m/s^2] * 1 m", "J"),
        ("coil.stiffness", "N*m/rad"),
    ] {
        let model = Model::parse(&format!("{REAL} {AXLE} {parts} output y = {expression};")).unwrap();
        assert_eq!(&*model.checked().description.outputs[0].unit, unit, "{expression}");
    }
}
