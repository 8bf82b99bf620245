use std::f64::consts::PI;

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, range, read, start};

use super::{ATMOSPHERE, BAR, LITRES_A_MINUTE, REAL};

/// A plunger is drawn 50 mm out of 0.5 L of sealed oil, and pushed back to 1 mm past its start.
fn pulled_plunger(oil: &str, walls: &str) -> String {
    format!(
        "{oil} volume sealed {{ size: 0.5 L - pi / 4 * (40 mm)^2 * 0.1 m, start: 1 atm, {walls} }};
         body plunger = rigid {{ mass: 5 kg }}; joint rail = prismatic(ground, plunger);
         drive rail = 50 mm * smoothstep(0 s, 1 s, time) - 51 mm * smoothstep(1 s, 2 s, time);
         part ram = single_acting_cylinder(rail, sealed) {{ bore: 40 mm, stroke: 0.3 m, start: 0.1 m, {walls} }};
         output p = sealed.pressure;"
    )
}

#[test]
fn a_void_forms_at_the_vapour_pressure_and_takes_back_just_its_oil() {
    let squeezed = (0.5e-3_f64 / (0.5e-3 - PI / 4.0 * 0.04 * 0.04 * 1e-3)).ln();
    let watery = REAL.replace("};", ", vapour_pressure: 0.07 bar };");
    for (oil, walls, least, modulus) in [(REAL, "", 1.0, 1.5e9), (&watery, "wall_modulus: 750 MPa", 7e3, 0.5e9)] {
        let mut sim = start(&pulled_plunger(oil, walls));
        assert_near(range(&mut sim, "p", 1.0).0, least, 1e-9);
        sim.advance(1.5).unwrap();
        assert_near(read(&sim, "p") - ATMOSPHERE, modulus * squeezed, 5e-3);
        assert_eq!(sim.warnings().count(), 0);
    }
}

#[test]
fn a_load_that_outruns_its_oil_keeps_the_rod_side_above_vacuum() {
    let mut sim = start(&format!(
        "{REAL} gravity [-9.81, 0] [m/s^2]; body car = rigid {{ mass: 3000 kg }}; joint rail = prismatic(ground, car) {{ start: 0 m }};
         source pump = 30 bar; source tank = 0 barg; volume below {{ size: 0.1 L }}; volume above {{ size: 0.1 L, start: 2 bar }};
         part valve = directional_valve(pump, tank, below, above) {{ command: -1, rated_flow: 40 lpm, rated_drop: 35 bar, p_to_b: |s| 0.2 * s }};
         part ram = cylinder(rail, below, above) {{ bore: 63 mm, rod: 36 mm, stroke: 1 m, start: 0.8 m }};
         start at_rest; output p = above.pressure;"
    ));
    assert_near(range(&mut sim, "p", 1.0).0, 1.0, 1e-9);
}

#[test]
fn a_starved_pump_delivers_what_reaches_it() {
    let mut sim = start(&format!(
        "{REAL} source tank = 0 barg; volume suction {{ size: 0.5 L }};
         part strainer = orifice(tank, suction) {{ rated_flow: 20 lpm, rated_drop: 1 atm }};
         part feed = pump(suction, tank) {{ displacement: 40 [mL/rev], speed: 1500 rpm }}; output q = feed.flow;"
    ));
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "q"), 20.0 * LITRES_A_MINUTE, 1e-3);
    assert_eq!(sim.warnings().count(), 0);
}

#[test]
fn a_flow_that_empties_a_volume_warns() {
    let mut sim =
        start(&format!("{REAL} source tank = 0 barg; volume can {{ size: 1 L }}; flow can -> tank = 1 [L/s];"));
    sim.advance(0.99).unwrap();
    assert_eq!(sim.warnings().count(), 0);
    sim.advance(0.02).unwrap();
    assert!(sim.warnings().any(|warning| warning.variable() == "can"));
}

#[test]
fn a_tank_at_zero_is_doubted_unless_the_atmosphere_is_at_zero_too() {
    for (oil, doubts) in [(REAL.to_owned(), 1), (REAL.replace("};", ", ambient: 0 bar };"), 0)] {
        let text = format!("{oil} source tank = 0 bar; volume line {{ size: 1 L, guess: 50 bar }};
                            part jet = orifice(line, tank) {{ rated_flow: 9 lpm, rated_drop: 9 bar }}; start at_rest; output p = line.pressure;");
        let sim = Model::parse(&text).unwrap().start(&[]).unwrap();
        assert_eq!(sim.unmet_expectations().iter().filter(|it| it.message.contains("`0 barg`")).count(), doubts);
        assert_close(read(&sim, "p"), 0.0, 1e-4 * BAR);
    }
}
