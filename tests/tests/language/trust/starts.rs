//! A model starts where its author meant, or says why not.

use std::f64::consts::{FRAC_PI_2, PI};

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, start};

use super::{BAR, G, OIL, read, warned};

const GRAVITY: &str = "gravity [0, -9.81] [m/s^2];";

#[test]
fn a_pendulum_comes_to_rest_hanging_from_any_guess() {
    for guess in [-170, -20, 10, 80, 90, 135] {
        let sim = start(&format!(
            "{GRAVITY} body b = beam {{ mass: 10 kg, length: 1 m }}; joint j = revolute(ground, b) {{ guess: {guess} deg }};
             start at_rest; output a = j.position;"
        ));
        assert_close((read(&sim, "a") + FRAC_PI_2).cos(), 1.0, 1e-9);
        assert_eq!(warned(&sim), []);
    }
}

#[test]
fn a_boom_with_no_oil_to_hold_it_rests_on_its_pistons_stop() {
    let sim = start(&format!(
        "{GRAVITY} {OIL} source tank = 0 barg;
         body boom = beam {{ mass: 4 t, length: 4.3 m }}; joint luff = revolute(ground, boom);
         axis line = distance(ground.at([0.5, -0.9] m), boom.at([1.7, -0.15] m));
         part ram = cylinder(line, tank, tank) {{ bore: 125 mm, rod: 75 mm, stroke: 1.15 m, retracted: 1.35 m }};
         start at_rest; output angle = luff.position;"
    ));
    // The law of cosines, in the triangle of the hinge and the cylinder's eyes.
    let (base, arm) = (0.5_f64.hypot(0.9), 1.7_f64.hypot(0.15));
    let opening = ((base * base + arm * arm - 1.35 * 1.35) / (2.0 * base * arm)).acos();
    assert_close(read(&sim, "angle"), opening - 0.9_f64.atan2(0.5) + 0.15_f64.atan2(1.7), 3e-3);
}

#[test]
fn a_scissor_lift_with_no_guesses_starts_unfolded() {
    let sim = start(
        "for i in 0..3 {
             body up[i] = beam { mass: 40 kg, length: 2 m }; body back[i] = beam { mass: 40 kg, length: 2 m };
             if i == 0 {
                 joint hinge[i] = revolute(ground, up[i]) { start: 10 deg };
             } else {
                 joint hinge[i] = revolute(back[i - 1], up[i]);
                 cut right[i] = revolute(up[i - 1].tip, back[i].tip);
             }
             joint mid[i] = revolute(up[i].at([1, 0] m), back[i].at([1, 0] m));
         }
         body shoe = rigid { mass: 2 kg }; joint track = prismatic(ground, shoe); cut foot = revolute(shoe, back[0].tip);
         output height = up[2].tip.position.y;",
    );
    assert_near(read(&sim, "height"), 3.0 * 2.0 * 10_f64.to_radians().sin(), 1e-6);
    assert_eq!(warned(&sim), []);
}

#[test]
fn a_load_that_cannot_be_held_names_the_volume_the_pressure_and_the_valve() {
    let text = format!(
        "gravity [-9.81, 0] [m/s^2]; {OIL} source tank = 0 bar; volume held {{ size: 0.1 L }};
         body load = rigid {{ mass: 17 t }}; joint rail = prismatic(ground, load) {{ start: 0.3 m }};
         part shock = relief_valve(held, tank) {{ cracking_pressure: 300 bar, rated_flow: 60 [L/min] }};
         part ram = cylinder(rail, held, tank) {{ bore: 80 mm, rod: 45 mm, stroke: 1 m, retracted: 0 m }};
         start at_rest;"
    );
    let said = Model::parse(&text).unwrap().start(&[]).unwrap_err().to_string();
    let number = said.split(" bar").next().and_then(|words| words.rsplit(' ').next()).unwrap();
    assert!(said.contains("`held`") && said.contains("`shock`"), "{said}");
    assert_close(number.parse().unwrap(), 17e3 * G / (PI * 0.04 * 0.04) / BAR, 1.0);
}

#[test]
fn a_sprung_chain_of_200_links_sags_by_the_sum_of_its_turns() {
    let sim = start(&format!(
        "{GRAVITY}
         for i in 0..200 {{
             body b[i] = beam {{ mass: 1 kg, length: 0.1 m }};
             joint j[i] = revolute(if i == 0 {{ ground }} else {{ b[i - 1].tip }}, b[i]);
             part s = spring(j[i]) {{ stiffness: 1e9 [N*m/rad] }};
         }}
         start at_rest; output y = b[199].tip.position.y;"
    ));
    // With n links beyond it, a joint bears n kg at half of their length.
    let sag: f64 = (1..=200).map(f64::from).map(|n| n * G * 0.05 * n / 1e9 * 0.1 * n).sum();
    assert_near(read(&sim, "y"), -sag, 1e-4);
}
