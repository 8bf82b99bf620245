//! A model starts where its author meant, or says why not.

use std::f64::consts::{FRAC_PI_2, PI};

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, start};

use super::{BAR, G, OIL, Sim, read, warned};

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

#[test]
fn a_load_that_friction_holds_starts_at_rest_and_a_heavier_one_does_not() {
    let bristles = "coulomb: 1 kN, stiction: 1.3 kN, stribeck_speed: 10 [mm/s], bristle_stiffness: 1e7 [N/m], bristle_damping: 3e4 [N*s/m]";
    let film = "film_speed: 0.7 [m/s], rise_time: 0.25 s, fall_time: 1.5 s, dwell_time: 40 s";
    for friction in [
        format!("lugre(rail) {{ {bristles} }}"),
        format!("modified_lugre(rail) {{ {bristles}, {film} }}"),
        "efficiency(rail) { load: 13 kN, efficiency: 0.9 }".to_owned(),
        "brake(rail) { capacity: 1.3 kN }".to_owned(),
    ] {
        let model = Model::parse(&format!(
            "param mass = 120 kg; gravity [-10, 0] [m/s^2]; body slide = rigid {{ mass }}; joint rail = prismatic(ground, slide) {{ start: 0 m }};
             part seals = {friction}; start at_rest; output x = rail.position;"
        ));
        let mut sim = model.as_ref().unwrap().start(&[]).unwrap();
        sim.advance(2.0).unwrap();
        assert_close(read(&sim, "x"), 0.0, 1e-9);
        assert_eq!(model.unwrap().start(&[("mass", 140.0)]).unwrap_err().kind(), flatmech::ErrorKind::NoBalance);
    }
}

/// A ram of 80 mm holds 4 t.
fn loaded_ram(volumes: &str, parts: &str) -> Result<Sim, flatmech::Error> {
    let text = format!(
        "gravity [-9.81, 0] [m/s^2]; {OIL} source sump = 0 barg; {volumes} {parts}
         body load = rigid {{ mass: 4 t }}; joint rail = prismatic(ground, load) {{ start: 0 m }};
         part ram = cylinder(rail, held, rod_side) {{ bore: 80 mm, rod: 40 mm, stroke: 1 m, start: 0.5 m }};
         start at_rest; output x = rail.position; output p = held.pressure - 1 atm;"
    );
    Model::parse(&text).unwrap().start(&[])
}

const RAM_AREA: f64 = PI * 0.04 * 0.04;

#[test]
fn a_load_that_sinks_through_a_slight_leak_starts_at_rest() {
    let (volumes, pressure) =
        ("volume held { size: 0.5 L }; volume line { size: 1 L }; volume rod_side { size: 1 L };", 4e3 * G / RAM_AREA);
    let leaks = |flow: f64| {
        format!(
            "part jet = throttle(held, line) {{ area: 50 [mm^2] }}; part way_back = throttle(rod_side, sump) {{ area: 50 [mm^2] }};
             part seep = leakage(line, sump) {{ rated_flow: {flow} [m^3/s], rated_drop: {pressure} Pa }};"
        )
    };
    for flow in [1e-9, 1e-6] {
        let mut sim = loaded_ram(volumes, &leaks(flow)).unwrap();
        assert_near(read(&sim, "p"), pressure, 1e-6);
        sim.advance(5.0).unwrap();
        assert_near(read(&sim, "x"), -5.0 * flow / RAM_AREA, 0.01);
    }
    let said = loaded_ram(volumes, &leaks(1e-3)).err().unwrap().to_string();
    assert!(said.contains("`held`") && said.contains("oil leaves"), "{said}");
}

#[test]
fn a_start_that_prevents_the_rest_is_named_with_its_remedy() {
    for (volumes, parts, pinned) in [
        ("volume held { size: 1 L, start: 20 bar }; source rod_side = 0 barg;", "", "`held`"),
        (
            "volume held { size: 1 L }; volume rod_side { size: 1 L, start: 30 bar };",
            "part jet = throttle(rod_side, sump) { area: 50 [mm^2] };",
            "`rod_side`",
        ),
    ] {
        let said = loaded_ram(volumes, parts).err().unwrap().to_string();
        assert!(said.contains(pinned) && said.contains("`guess:`"), "{said}");
        loaded_ram(&volumes.replace("start:", "guess:"), parts).unwrap();
    }
}
