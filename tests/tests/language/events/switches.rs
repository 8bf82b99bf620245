//! Comparisons that make an equation jump, and what else a step must not pass over.

use std::f64::consts::{PI, TAU};

use flatmech::generic::Model;
use flatmech::study::{Cases, Study, Values};
use flatmech_tests::{assert_close, assert_near, read, start};

use super::{last, run};

const ROTOR: &str =
    "part rotor = shaft { inertia: 1 [kg*m^2], start_speed: 3000 rpm }; let angle = rotor.axis.position;
                     state sum = 0 s; output mean = sum / 0.2 s; cycle { duration: 0.2 s };";

#[test]
fn a_window_that_opens_and_shuts_within_a_step_passes_its_share() {
    let turn = "(angle - 360 deg * floor(angle / 360 deg))";
    for (open, share) in [
        ("cos(angle - 27 deg) > cos(4 deg)", 8.0 / 360.0),
        ("cos(angle - 100 deg) > cos(0.25 deg)", 0.5 / 360.0),
        (&format!("{turn} > 200 deg && {turn} < 201 deg"), 1.0 / 360.0),
        ("abs(angle - 50 rad) < 0.01 rad", 0.02 / (10.0 * TAU)),
    ] {
        for step in [1e-3, 0.02] {
            assert_near(
                last(&run(&format!("{ROTOR} der sum = if {open} {{ 1 }} else {{ 0 }};"), step), "mean"),
                share,
                1e-3,
            );
        }
    }
}

#[test]
fn a_ripple_and_a_narrow_peak_in_a_table_are_not_stepped_over() {
    assert_near(last(&run(&format!("{ROTOR} der sum = 1 + cos(20 * angle);"), 1e-3), "mean"), 1.0, 5e-3);
    let peak = "let f = table { 30.1 rad => 0, 30.11 rad => 1, 30.12 rad => 0 }; der sum = f(angle);";
    for step in [1e-3, 0.05] {
        assert_near(last(&run(&format!("{ROTOR} {peak}"), step), "mean"), 0.01 / (10.0 * TAU), 0.02);
    }
}

#[test]
fn a_jump_in_time_is_exact_wherever_it_falls_in_a_step() {
    for (from, to) in [(0.1, 0.1001), (0.1, 0.101), (0.10031, 0.10032), (0.0995, 0.15)] {
        let text = format!(
            "state x = 0; der x = if time > {from} s && time < {to} s {{ 1e4 Hz }} else {{ 0 }};
             input u = 0; state z = 0; der z = u / 1 s; output y = x; cycle {{ duration: 0.2 s, u: time / 1 s }};"
        );
        assert_near(last(&run(&text, 1e-3), "y"), 1e4 * (to - from), 1e-7);
    }
}

#[test]
fn a_kink_in_a_drive_moves_only_what_is_tied_to_it() {
    for solver in ["", "method: double_step", "method: lagrange_multipliers, integrator: rk4"] {
        let table = run(
            &format!(
                "body cart = rigid {{ mass: 10 kg }}; joint x = prismatic(ground, cart);
                 let path = table {{ 0.1003 s => 0 m, 0.2003 s => 0.1 m }}; drive x = path(time);
                 body slider = rigid {{ mass: 1 kg }}; joint y = prismatic(cart, slider);
                 output v = slider.velocity.x; output w = cart.velocity.x; cycle {{ duration: 0.15 s }}; solver {{ {solver} }};"
            ),
            1e-3,
        );
        assert_close(last(&table, "v"), 0.0, 1e-6);
        assert_close(last(&table, "w"), 1.0, 1e-6);
    }
}

#[test]
fn solids_do_not_pass_through_each_other() {
    for shape in ["sphere(ball) { diameter: 4 mm }", "box(ball) { size: [4, 4, 4] mm }"] {
        let text = format!(
            "body ball = rigid {{ mass: 10 g }}; joint j = prismatic(ground, ball) {{ start: -0.105 m, speed: 10 [m/s] }};
             solid skin = {shape}; solid wall = box(ground) {{ size: [0.002, 1, 1] m }};
             part c = contact(skin, wall) {{ stiffness: 1e8 [N/m], damping_speed: 1e6 [m/s] }};
             output v = j.speed; cycle {{ duration: 0.05 s }};"
        );
        for step in [1e-3, 0.025] {
            assert_near(last(&run(&text, step), "v"), -10.0, 0.01);
        }
    }
}

#[test]
fn a_pump_that_runs_only_below_a_pressure_holds_it_at_a_bounded_cost() {
    for (size, bleed) in [(2.0, 5.0), (0.02, 0.1), (0.02, 14.0)] {
        let mut sim = start(&format!(
            r#"fluid {{ density: 860 [kg/m^3], bulk_modulus: 1.5 GPa, laws: "ideal" }};
               source sump = 0 bar; volume line {{ size: {size} L, start: 120 bar }};
               let feed = if line.pressure < 150 bar {{ 15 lpm }} else {{ 0 }};
               flow sump -> line = feed - {bleed} lpm; output p = line.pressure; output q = feed;"#
        ));
        sim.advance(2.0).unwrap();
        assert_near(read(&sim, "p"), 150e5, 1e-3);
        assert_near(read(&sim, "q"), bleed / 6e4, 0.02);
        assert!(sim.statistics().mean_iterations() < 3.0 && sim.warnings().count() == 0, "{:?}", sim.statistics());
    }
}

#[test]
fn coulomb_friction_stops_a_block_holds_it_and_lets_it_go() {
    let mut sim = start(
        "input push = 4 N; body block = rigid { mass: 2 kg }; joint j = prismatic(ground, block) { speed: 3 [m/s] };
         force j = push - 10 N * sign(j.speed); output x = j.position; output v = j.speed;",
    );
    sim.advance(3.0).unwrap();
    assert_close(read(&sim, "x"), 9.0 / 6.0, 1e-4);
    sim.set_input("push", -16.0).and(sim.advance(1.0)).unwrap();
    assert_close(read(&sim, "v"), -3.0, 1e-4);
    assert!(sim.statistics().mean_iterations() < 3.0 && sim.warnings().count() == 0, "{:?}", sim.statistics());
}

#[test]
fn a_branch_need_have_no_value_past_its_crossing() {
    // By Torricelli's law, the level x falls as (1 - t / 2)², and the vessel is empty after 2 s.
    let text = "state x = 1; der x = (if x > 0 { -sqrt(x) } else { 0 }) / 1 s; output y = x; cycle { duration: 3 s };";
    let table = run(text, 1e-3);
    assert_close(table.column("y").unwrap()[1000], 0.25, 1e-6);
    assert_close(last(&table, "y"), 0.0, 1e-6);
}

#[test]
fn a_parameter_that_moves_a_crossing_has_its_sensitivity() {
    // x reaches the level at t = level, and then rises three times as fast.
    let text = "param level = 0.5; state x = 0; der x = if x < level { 1 Hz } else { 3 Hz }; output y = x;";
    let mut run = Model::parse(text).unwrap().sensitivities(&[], &["level"]).unwrap();
    run.advance(1.0).unwrap();
    assert_close(run.slope("y", "level").unwrap(), -2.0, 1e-4);
}

#[test]
fn a_peak_within_a_step_reaches_the_statistics_and_the_watches() {
    // A blow leaves a critically damped mass at v t exp(-w t), which peaks after 20 µs.
    let text = r#"param w = 5e4 [1/s]; body m = rigid { mass: 1 kg }; joint j = prismatic(ground, m) { start: 0 m, speed: 5 [m/s] };
                  force j = -1 kg * w * (w * j.position + 2 * j.speed); output x = j.position;
                  watch j.position < 30 um, "it strikes"; cycle { duration: 10 ms };"#;
    let study = Study::new(Model::parse(text).unwrap());
    let cases = Cases::grid(&study, &[("w", Values::List(vec![5e4]))]).unwrap();
    let case = study.sweep(&cases, &["max:x", "mean:x"], None).unwrap().next().unwrap();
    assert_near(case.statistics[0].unwrap(), 5.0 / 5e4 / 1_f64.exp(), 0.01);
    assert_near(case.statistics[1].unwrap(), 5.0 / 25e8 / 0.01, 0.01);
    assert!(case.warnings.iter().any(|warning| warning.to_string().contains("it strikes")));
}

#[test]
fn a_small_vibration_is_as_accurate_as_a_large_one() {
    for force in [1.0, 1e3] {
        let text = format!(
            "let w = 2 * pi * 150 Hz; body block = rigid {{ mass: 50 kg }}; joint j = prismatic(ground, block) {{ start: 0 m }};
             force j = {force} N * sin(w * time) - 50 kg * w * (w * j.position + 0.04 * j.speed);
             output x = j.position; cycle {{ duration: 0.4 s }};"
        );
        // At resonance, the displacement lags the force by a quarter of a period.
        assert_near(last(&run(&text, 1e-3), "x"), -force / (0.04 * 50.0 * (300.0 * PI).powi(2)), 0.01);
    }
}

#[test]
fn a_ram_sinks_by_what_leaks_in_steps_of_any_length() {
    let text = r#"fluid { density: 860 [kg/m^3], bulk_modulus: 1.5 GPa, laws: "ideal" }; gravity [-9.81, 0] [m/s^2];
                  source sump = 0 bar; volume held { size: 0.5 L, start: 77 bar };
                  body load = rigid { mass: 4 t }; joint j = prismatic(ground, load) { start: 0 m };
                  part ram = single_acting_cylinder(j, held) { bore: 80 mm, stroke: 1 m, start: 0.9 m };
                  part seals = damper(j) { damping: 20 [kN*s/m] };
                  flow held -> sump = 0.78 [mL/min]; output x = j.position; cycle { duration: 48 h };"#;
    for step in [30.0, 600.0] {
        assert_near(last(&run(text, step), "x"), -0.78e-6 * 48.0 * 60.0 / (PI * 0.04 * 0.04), 2e-3);
    }
}
