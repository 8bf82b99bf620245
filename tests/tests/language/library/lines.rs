use std::f64::consts::PI;

use flatmech_tests::{assert_close, assert_near};

use super::{BAR, LITRES_A_MINUTE, assert_flow, oiled, read};

#[test]
fn a_throttle_follows_bernoulli() {
    let flow = 0.6 * 10e-6 * (2.0 * 50.0 * BAR / 860.0).sqrt() / LITRES_A_MINUTE;
    for (pressures, share) in [([60.0, 10.0], 1.0), ([10.0, 60.0], -1.0), ([60.0, 60.0], 0.0)] {
        assert_flow("throttle", "area: 10 [mm^2], discharge: 0.6", pressures, share * flow);
    }
}

#[test]
fn an_orifice_passes_its_rated_flow_and_is_laminar_below_two_bar() {
    for (drop, flow) in [(8.0, 40.0), (32.0, 80.0), (-8.0, -40.0), (0.0, 0.0), (1.0, 10.0)] {
        assert_flow("orifice", "rated_flow: 40 [L/min], rated_drop: 8 bar", [50.0 + drop, 50.0], flow);
    }
}

#[test]
fn a_leak_follows_the_drop_and_the_viscosity() {
    let rating = "rated_flow: 2 [L/min], rated_drop: 100 bar";
    for (drop, flow) in [(100.0, 2.0), (-50.0, -1.0), (0.0, 0.0)] {
        assert_flow("leakage", rating, [60.0 + drop, 60.0], flow);
        assert_flow("leakage", &format!("{rating}, rated_viscosity: 20 cSt"), [60.0 + drop, 60.0], flow / 2.0);
    }
}

#[test]
fn a_hose_follows_poiseuille_and_then_blasius() {
    let (diameter, length, area) = (0.012, 5.0, PI / 4.0 * 0.012 * 0.012);
    for reynolds in [0.0, 500.0, 2000.0, 4000.0, 12_000.0_f64] {
        let speed = reynolds * 40e-6 / diameter;
        let drop = match reynolds < 3000.0 {
            true => 32.0 * 860.0 * 40e-6 * length * speed / (diameter * diameter),
            false => 0.3164 / reynolds.powf(0.25) * length / diameter * 860.0 * speed * speed / 2.0,
        };
        let (high, flow) = (10.0 + drop / BAR, speed * area / LITRES_A_MINUTE);
        assert_flow("hose", "diameter: 12 mm, length: 5 m", [high, 10.0], flow);
        assert_flow("hose", "diameter: 12 mm, length: 5 m", [10.0, high], -flow);
    }
}

#[test]
fn a_hose_stores_oil_in_its_bore_and_its_walls() {
    let mut sim = oiled(
        "source tank = 1 bar; volume a { start: 1 bar }; volume b { start: 1 bar };
         part line = hose(a, b) { diameter: 20 mm, length: 4 m, wall_modulus: 500 MPa };
         flow tank -> a = 10 [mL/s];
         output mean = (a.pressure + b.pressure) / 2;",
    );
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "mean") - BAR, 10e-6 / (PI * 1e-4 * 4.0 * (1.0 / 1500e6 + 1.0 / 500e6)), 1e-5);
}

#[test]
fn an_accumulator_follows_the_gas_law_as_it_fills_and_empties() {
    let mut sim = oiled(
        "input feed = 0 [L/s]; source tank = 1 bar; volume line { size: 0.1 L, start: 20 bar };
         part store = accumulator(line) { size: 4 L, precharge: 100 bar, exponent: 1.4 };
         flow tank -> line = feed; solver { integrator: generalized_alpha };
         output pressure = line.pressure; output oil = store.oil; output flow = store.flow;",
    );
    let mut feed = |flow: f64, duration: f64| {
        sim.set_input("feed", flow).unwrap();
        sim.advance(duration).unwrap();
        sim.set_input("feed", 0.0).unwrap();
        sim.advance(0.2).unwrap();
        assert_close(read(&sim, "flow"), 0.0, 1e-7);
        (read(&sim, "pressure"), read(&sim, "oil"))
    };
    assert_near(feed(0.0, 0.1).0, 20.0 * BAR, 1e-9);
    let (pressure, oil) = feed(1e-3, 1.5);
    assert_close(oil, 1.5e-3, 2e-6);
    assert_near(pressure, 100.0 * BAR * (4e-3 / (4e-3 - oil)).powf(1.4), 1e-5);
    // All the oil comes back, so the line ends where it began.
    assert_near(feed(-1e-3, 1.5).0, 20.0 * BAR, 0.01);
}

#[test]
fn an_accumulator_starts_charged_to_its_port() {
    let sim = oiled(
        "source line = 200 bar; part store = accumulator(line) { size: 4 L, precharge: 50 bar, exponent: 1 };
         output oil = store.oil; output flow = store.flow;",
    );
    assert_near(read(&sim, "oil"), 3e-3, 1e-8);
    assert_close(read(&sim, "flow"), 0.0, 1e-12);
}

#[test]
fn a_hose_holds_up_its_oil_and_loses_only_the_rest_of_its_drop() {
    let head = 860.0 * 10.0 * 12.0;
    for segments in [0, 3] {
        let hose = format!(
            "gravity [0, 0, -10] [m/s^2]; start at_rest; source foot = 5 bar; part it = hose(foot, top) {{
                                diameter: 6 mm, length: 20 m, rise: 12 m, segments: {segments} }};"
        );
        assert_near(read(&oiled(&format!("{hose} volume top; output p = top.pressure;")), "p"), 5e5 - head, 1e-9);
        // With equal pressures it runs down, by Hagen and Poiseuille's law.
        let sim = oiled(&format!("{hose} source top = 5 bar; output q = it.flow; output heat = it.loss;"));
        let flow = head * std::f64::consts::PI * 0.006_f64.powi(4) / (128.0 * 860.0 * 40e-6 * 20.0);
        assert_near(read(&sim, "q"), -flow, 1e-6);
        assert_near(read(&sim, "heat"), flow * head, 1e-6);
    }
    let part = "source s = 1 bar; part it = hose(s, s) { diameter: 6 mm, length: 2 m";
    super::assert_refused(&format!("{part}, rise: 1 m }};"), "needs the model's `gravity`");
    super::assert_refused(&format!("gravity [0, -10] [m/s^2]; {part}, rise: 3 m }};"), "shorter than its `rise`");
}
