//! Trimming and frequency responses from the command line.

use crate::{Folder, assert_holds};

/// From `push` to `x` it is 8 / (s (s + 1) (s + 2)).
const SERVO: &str = "input push = 0 N; state pull = 0 N; der pull = (4 * push - pull) / 0.5 s;
    body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
    force rail = pull - 1 [N*s/m] * rail.speed; output x = rail.position;";

#[test]
fn a_bode_plot_comes_as_margins_as_a_table_and_as_a_page() {
    let folder = Folder::with(&[("m.mech", SERVO)]);
    let said =
        folder.run("linearize m.mech --bode push:x --frequencies 0.01Hz..10Hz --out b.csv --report b.html --strict");
    // By Routh's criterion it oscillates at a gain of 6, with √2 rad/s.
    assert_holds(&said, &["gain margin   0.750000", "at 0.225079 Hz", "pull 100%"]);
    let table = folder.read("b.csv");
    assert!(table.lines().count() > 100);
    for row in table.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>())
    {
        let turn = std::f64::consts::TAU * row[0];
        assert!((row[1] * turn * turn.hypot(1.0) * turn.hypot(2.0) / 8.0 - 1.0).abs() < 1e-9);
        assert!((row[3] + 90.0 + (turn.atan() + (turn / 2.0).atan()).to_degrees()).abs() < 1e-6);
    }
    assert_holds(&folder.read("b.html"), &["Bode plot", "gain margin"]);
    folder.refuses("linearize m.mech --bode push:y", "no output `y`");
}

#[test]
fn a_trim_finds_the_speed_for_an_input_and_the_input_for_a_speed() {
    let folder = Folder::with(&[("m.mech", SERVO), ("free.mech", &SERVO.replace("1 [N*s/m]", "0 [N*s/m]"))]);
    assert_holds(&folder.run("linearize m.mech --trim --input push=0.5N"), &["rail.speed = 2.00000 m/s"]);
    assert_holds(&folder.run("linearize m.mech --target rail.speed=6m/s"), &["push = 1.50000 N"]);
    folder.refuses("linearize free.mech --trim --input push=1N", "no steady state");
}
