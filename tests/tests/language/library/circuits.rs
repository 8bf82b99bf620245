//! Whole circuits that are hard to step, on the default solver and on a damped one.

use std::f64::consts::PI;

use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near, start};

use super::{BAR, LITRES_A_MINUTE, OIL, oiled, range, read};

const SOLVERS: [&str; 2] = ["", "solver { integrator: generalized_alpha };"];
const AERATED: &str = r#"fluid { laws: "ideal", density: 860 [kg/m^3], bulk_modulus: 1500 MPa, air: 0.2% };"#;
const AREA: f64 = PI / 4.0 * 0.08 * 0.08;
const ANNULUS: f64 = PI / 4.0 * (0.08 * 0.08 - 0.04 * 0.04);

#[test]
fn a_millilitre_beside_a_hundred_litres_at_350_bar_converges() {
    for solver in SOLVERS {
        for (small, large) in [(1.0, 350.0), (350.0, 1.0)] {
            for area in [0.1, 10.0, 300.0] {
                let mut sim = oiled(&format!(
                    "volume small {{ size: 1 mL, start: {small} bar }}; volume large {{ size: 100 L, start: {large} bar }};
                     part neck = throttle(large, small) {{ area: {area} [mm^2] }};
                     {solver} output p = small.pressure;"
                ));
                sim.advance(0.2).unwrap();
                let (least, most) = range(&mut sim, "p", 0.01);
                let level = (small + 1e5 * large) / (1.0 + 1e5) * BAR;
                // The tolerance allows 10 Pa at 1 bar.
                assert_close(least, level, 10.0);
                assert_close(most, level, 10.0);
            }
        }
    }
}

#[test]
fn a_piston_driven_into_its_stop_settles_at_the_relief_pressure_and_no_oil_is_lost() {
    for solver in SOLVERS {
        for (mass, line) in [(500.0, 0.5e-3), (5.0, 0.5e-3), (20e3, 0.02e-3)] {
            let mut sim = oiled(&format!(
                "source tank = 1 bar; volume a {{ size: {line} [m^3], start: 1 bar }}; volume b {{ size: {line} [m^3], start: 1 bar }};
                 body load = rigid {{ mass: {mass} kg }}; joint slide = prismatic(ground, load);
                 part supply = pump(tank, a) {{ displacement: 40 [mL/rev], speed: 1500 rpm }};
                 part relief = relief_valve(a, tank) {{ cracking_pressure: 200 bar, rated_flow: 60 [L/min], rated_drop: 210 bar }};
                 part ram = cylinder(slide, a, b) {{ bore: 80 mm, rod: 40 mm, stroke: 0.3 m, start: 0.1 m }};
                 part outlet = orifice(b, tank) {{ rated_flow: 60 [L/min], rated_drop: 40 bar }};
                 let denser = |side| exp((side.pressure - 1 bar) / 1500 MPa);
                 state kept = 0 L; der kept = (supply.flow - relief.flow) * denser(a);
                 state returned = 0 L; der returned = outlet.flow * denser(b);
                 {solver} output p = a.pressure; output travel = ram.travel; output oil_in = kept; output oil_out = returned;"
            ));
            sim.advance(3.0).unwrap();
            let (least, most) = range(&mut sim, "p", 0.01);
            let travel = read(&sim, "travel");
            let taken = (line + AREA * travel) * (210.0 * BAR / 1.5e9).exp() - (line + AREA * 0.1);
            assert_close(least, 211.0 * BAR, 1.0);
            assert_close(most, 211.0 * BAR, 1.0);
            assert_close(travel, 0.3 + (211.0 - 0.75) * BAR / 1e11, 1e-8);
            assert_near(read(&sim, "oil_in"), taken, 1e-5);
            assert_near(read(&sim, "oil_out"), ANNULUS * (travel - 0.1), 1e-5);
        }
    }
}

#[test]
fn air_softens_oil_by_boyles_law() {
    let mut sim = start(&format!(
        "{AERATED} source tank = 1 bar; volume vessel {{ size: 1 L, start: 0.5 bar }};
         flow tank -> vessel = 10 [mL/s]; output p = vessel.pressure;"
    ));
    assert_close(read(&sim, "p"), 0.5 * BAR, 1e-6);
    for _ in 0..10 {
        sim.advance(0.1).unwrap();
        let p = read(&sim, "p");
        assert_near((p - 0.5 * BAR) / 1.5e9 + 0.002 * 101_325.0 * (2.0 / BAR - 1.0 / p), 0.01 * sim.time(), 1e-9);
    }
}

#[test]
fn an_overrunning_load_cavitates_above_vacuum_and_the_void_takes_back_its_oil() {
    for solver in SOLVERS {
        let mut sim = start(&format!(
            "{AERATED} gravity [10, 0] [m/s^2];
             source supply = 100 bar; source tank = 1 bar; volume a {{ size: 0.2 L, start: 10 bar }}; volume b {{ size: 0.2 L }};
             body load = rigid {{ mass: 3 t }}; joint slide = prismatic(ground, load) {{ start: 0 m }};
             part ram = cylinder(slide, a, b) {{ bore: 80 mm, rod: 40 mm, stroke: 0.8 m, start: 0.1 m }};
             input lever = 0;
             part inlet = orifice(supply, a) {{ rated_flow: 20 [L/min], rated_drop: 100 bar, opening: lever }};
             part outlet = orifice(b, tank) {{ rated_flow: 120 [L/min], rated_drop: 80 bar, opening: lever }};
             state fed = 0 L; der fed = inlet.flow;
             start at_rest; {solver} output p = a.pressure; output travel = ram.travel; output oil = fed;"
        ));
        sim.set_input("lever", 1.0).unwrap();
        let (least, _) = range(&mut sim, "p", 5.0);
        assert!(least > 0.0 && least < 500.0, "{least} Pa");
        assert!(read(&sim, "travel") > 0.8 && read(&sim, "p") < 0.1 * BAR, "the load outran the oil");
        assert!(range(&mut sim, "p", 7.0).0 > 0.0);
        assert_close(read(&sim, "p"), 100.0 * BAR, 100.0);
        let held = |travel: f64, p: f64| (0.2e-3 + AREA * travel) * (1.0 + p / 1.5e9 - 0.002 * 101_325.0 / p);
        let expected = held(read(&sim, "travel"), 100.0 * BAR) - held(0.1, 10.0 * BAR);
        assert_near(read(&sim, "oil"), expected, 1e-5);
    }
}

#[test]
fn a_starved_pump_draws_only_the_oil_that_reaches_it() {
    let mut sim = start(&format!(
        "{AERATED} source tank = 1 bar; volume suction {{ size: 0.1 L }};
         part strainer = orifice(tank, suction) {{ rated_flow: 30 [L/min], rated_drop: 1 bar }};
         part supply = pump(suction, tank) {{ displacement: 40 [mL/rev], speed: 1500 rpm }};
         output p = suction.pressure; output flow = supply.flow;"
    ));
    assert!(range(&mut sim, "p", 2.0).0 > 0.0);
    assert_near(read(&sim, "flow"), 30.0 * LITRES_A_MINUTE * (1.0 - read(&sim, "p") / BAR).sqrt(), 1e-6);
}

#[test]
fn a_counterbalance_valve_holds_a_load_and_lowers_it_under_control() {
    for solver in SOLVERS {
        for mass in [2e3, 7e3] {
            let mut sim = oiled(&format!(
                "gravity [-10, 0] [m/s^2]; input feed = 0 [L/min];
                 source tank = 1 bar; volume held {{ size: 0.1 L }}; volume b {{ size: 1 L, start: 1 bar }};
                 body load = rigid {{ mass: {mass} kg }}; joint slide = prismatic(ground, load) {{ start: 0 m }};
                 part ram = cylinder(slide, held, b) {{ bore: 80 mm, rod: 40 mm, stroke: 1 m, start: 0.9 m }};
                 part seal = damper(slide) {{ damping: 5e4 [N*s/m] }};
                 part holder = counterbalance_valve(tank, held, b) {{
                     cracking_pressure: 200 bar, pilot_ratio: 3, rated_flow: 20 [L/min], rated_drop: 20 bar,
                 }};
                 flow tank -> b = feed;
                 start at_rest; {solver}
                 output x = slide.position; output speed = slide.speed; output p = held.pressure; output pilot = b.pressure;"
            ));
            // The line to the tank is wide open, so only the valve holds the load.
            sim.advance(5.0).unwrap();
            assert_close(read(&sim, "x"), 0.0, 1e-9);
            assert_near(read(&sim, "p"), (10.0 * mass + BAR * ANNULUS) / AREA, 1e-9);

            sim.set_input("feed", 20.0 * LITRES_A_MINUTE).unwrap();
            assert!(range(&mut sim, "pilot", 3.0).0 >= BAR);
            let (fastest, slowest) = range(&mut sim, "speed", 1.0);
            assert_near(fastest, -20.0 * LITRES_A_MINUTE / ANNULUS, 0.005);
            assert_near(slowest, fastest, 0.001);

            sim.set_input("feed", 0.0).unwrap();
            sim.advance(2.0).unwrap();
            let (lowest, highest) = range(&mut sim, "x", 2.0);
            assert_close(lowest, highest, 1e-5);
        }
    }
}

#[test]
fn a_circuit_with_no_rest_is_refused_by_name() {
    let refusal =
        |text: &str| Model::parse(&format!("{text} start at_rest;")).unwrap().start(&[]).unwrap_err().to_string();
    let dead_end = "source tank = 1 bar; volume line { size: 1 L };
                    part supply = pump(tank, line) { displacement: 40 [mL/rev], speed: 1500 rpm };";
    assert!(refusal(&format!("{OIL} {dead_end}")).contains("the pressure in `line` keeps changing"));
    let hanging = "gravity [10, 0] [m/s^2]; source tank = 1 bar; volume a { size: 1 L };
                   body load = rigid { mass: 1 t }; joint slide = prismatic(ground, load) { start: 0 m };
                   part ram = cylinder(slide, a, tank) { bore: 80 mm, rod: 40 mm, stroke: 1 m, start: 0.5 m };";
    assert!(refusal(&format!("{OIL} {hanging}")).contains("below vacuum in `a`"));
    assert!(refusal(&format!("{AERATED} {hanging}")).contains("the joint `slide` is out of balance"));
}

#[test]
fn a_load_with_nothing_to_hold_it_starts_on_the_end_stop() {
    let sim = oiled(
        "gravity [-10, 0] [m/s^2]; source tank = 0 bar;
         body load = rigid { mass: 1 t }; joint slide = prismatic(ground, load) { guess: 0.5 m };
         part ram = cylinder(slide, tank, tank) { bore: 80 mm, rod: 40 mm, stroke: 1 m, retracted: 0 m };
         start at_rest; output travel = ram.travel;",
    );
    assert_close(read(&sim, "travel"), -1e4 / (AREA * 1e11), 1e-9);
    assert!(sim.unmet_expectations().is_empty());
}
