//! Bodies that have no inertia about an axis on which they are free to spin.

use std::f64::consts::FRAC_PI_2;

use flatmech::ErrorKind;
use flatmech::generic::Model;
use flatmech_tests::{assert_close, start};

const G: f64 = 9.81;

/// A plate of 30 kg hangs 1 m down on three rods, and is let go 1 mm aside. `rod` joins `top` to `low`.
fn swinging_plate(rod: &str, solver: &str) -> String {
    format!(
        "gravity [0, 0, -9.81] [m/s^2]; solver {{ {solver} }};
         body plate = rigid {{ mass: 30 kg, inertia: 2 [kg*m^2] }};
         joint j = free(ground, plate) {{ start: {{ x: 1 mm, y: 0 m, turn: [0, 0, 0] deg }}, guess: {{ z: -1 m }} }};
         for i in 0..3 {{
             let at = [cos(i * 120 deg), sin(i * 120 deg), 0] * 0.5 m;
             let top = ground.at(at); let down = top.turned([0, 1, 0], 90 deg); let low = plate.at(at);
             {rod}
         }}
         output x = plate.position.x;"
    )
}

/// The plate passes the middle after a quarter of its period. Each rod has these moments of mass about its top.
fn assert_swings(text: &str, first_moment: f64, second_moment: f64) {
    let frequency = (G * (30.0 + 3.0 * first_moment) / (30.0 + 3.0 * second_moment)).sqrt();
    let mut sim = start(text);
    sim.advance(FRAC_PI_2 / frequency).unwrap();
    assert_close(sim.output("x").unwrap(), 0.0, 2e-7);
    sim.advance(FRAC_PI_2 / frequency).unwrap();
    assert_close(sim.output("x").unwrap(), -1e-3, 2e-7);
}

#[test]
fn a_plate_swings_on_thin_rods_with_every_method() {
    let rod =
        "body rod = beam { mass: 4 kg, length: 1 m }; joint a = spherical(down, rod); cut b = spherical(rod.tip, low);";
    for solver in
        ["", "method: double_step", "method: iterated_penalty", "method: lagrange_multipliers, integrator: rk4"]
    {
        assert_swings(&swinging_plate(rod, solver), 2.0, 4.0 / 3.0);
    }
}

#[test]
fn a_tie_rod_may_have_any_axis_and_any_mass_along_it() {
    let skew = "let along = [2, 3, -6] m / 7; let turned = top.turned([3, -2, 0], -acos(6 / 7));";
    for (rod, moments) in [
        (
            "body rod = rigid { mass: 0 kg }; joint a = spherical(top, rod); cut b = spherical(rod.at([0, 0, -1] m), low);",
            [0.0, 0.0],
        ),
        (
            "body rod = rigid { mass: 4 kg, center: along / 2 };
             joint a = spherical(turned, rod); cut b = spherical(rod.at(along), low);",
            [2.0, 1.0],
        ),
        (
            "body rod = beam { mass: 4 kg, length: 1 m }; joint loose = free(down, rod);
             cut a = spherical(top, rod); cut b = spherical(rod.tip, low);",
            [2.0, 4.0 / 3.0],
        ),
        (
            "body barrel = beam { mass: 2 kg, length: 0.5 m }; body rod = beam { mass: 2 kg, length: 0.5 m };
             joint a = spherical(down, barrel); joint ram = prismatic(barrel, rod); drive ram = 0.5 m;
             cut b = spherical(rod.tip, low);",
            [2.0, 4.0 / 3.0],
        ),
    ] {
        println!("{rod}");
        assert_swings(&swinging_plate(&format!("{skew} {rod}"), ""), moments[0], moments[1]);
    }
}

#[test]
fn a_point_mass_keeps_its_cone_however_its_rod_spins() {
    let (angle, length) = (0.6_f64, 1.5);
    let spin = (G / (length * angle.cos())).sqrt();
    let mut sim = start(&format!(
        "gravity [0, 0, -9.81] [m/s^2]; param length = 1.5 m;
         body rod = rigid {{ mass: 0 kg }}; body bob = rigid {{ mass: 3 kg }};
         joint j = spherical(ground, rod) {{ start: [0, 0.6, 0] rad, speed: [-sin(0.6), 0, 5] * {spin} [rad/s] }};
         joint weld = fixed(rod.at([0, 0, -1] * length), bob);
         output at = bob.position; output torque = j.reaction.torque;"
    ));
    assert_close(sim.energy().kinetic, 1.5 * (spin * length * angle.sin()).powi(2), 1e-9);
    sim.advance(1.0).unwrap();
    assert_close(sim.output("at.z").unwrap(), -length * angle.cos(), 1e-4);
    assert_close(sim.output("at.x").unwrap(), -length * angle.sin() * spin.cos(), 2e-4);
}

#[test]
fn a_chain_of_thin_rods_keeps_its_energy_and_a_free_point_mass_falls() {
    let mut sim = start(
        "gravity [0, 0, -9.81] [m/s^2];
         for i in 0..3 {
             body rod[i] = beam { mass: 1 kg, length: 1 m };
             joint j = spherical(if i == 0 { ground } else { rod[i - 1].tip }, rod[i]) { start: [0, 0, 40] deg };
         }
         body stone = rigid { mass: 1 kg }; joint flight = free(ground, stone); output z = stone.position.z;",
    );
    sim.advance(0.7).unwrap();
    assert_close(sim.output("z").unwrap(), -G * 0.49 / 2.0, 1e-9);
    assert_close(sim.energy().drift, 0.0, 1e-3);
}

#[test]
fn a_spin_without_inertia_is_refused_if_something_drives_it() {
    for load in ["torque rod = [1, 0, 0] Nm;", "force rod.at([1, 0.1, 0] m) = [0, 0, 1] N;"] {
        let text = format!("body rod = beam {{ mass: 1 kg, length: 1 m }}; joint j = spherical(ground, rod); {load}");
        assert_eq!(Model::parse(&text).unwrap().start(&[]).unwrap_err().kind(), ErrorKind::NoInertia);
    }
}
