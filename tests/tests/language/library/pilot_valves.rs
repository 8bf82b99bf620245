//! The valves that make a pilot pressure.

use flatmech_tests::{assert_close, assert_near};

use super::{BAR, Sim, assert_flows, assert_refused, oiled, read};

/// Two dead-end lines between a pilot supply and a tank at 2 bar.
fn lines(part: &str, rest: &str) -> Sim {
    oiled(&format!(
        "source p = 42 bar; source t = 2 bar; volume a {{ size: 0.1 L }}; volume b {{ size: 0.1 L, guess: 2 bar }}; input u = 0;
         part it = {part}; output pa = a.pressure - t.pressure; output pb = b.pressure - t.pressure; {rest}"
    ))
}

fn settled(sim: &mut Sim, input: f64) -> [f64; 2] {
    sim.set_input("u", input).and_then(|()| sim.advance(0.4)).unwrap();
    ["pa", "pb"].map(|name| read(sim, name) / BAR)
}

#[test]
fn a_pilot_valve_fills_and_drains_by_its_miss() {
    let fields = "setting: 20 bar, droop: 8 bar, rated_flow: 12 [L/min], rated_drop: 25 bar";
    assert_flows("pilot_valve", fields, "flow", [42.0, 17.0, 1.0], [6.0, -6.0, 0.0]);
    let (drawn, offered) = super::flows("pilot_valve", fields, [42.0, 26.0, 1.0], "it.flow");
    assert_close(drawn[1], 7.5, 0.01);
    assert_close(drawn[2], -7.5, 0.01);
    assert_near(offered, -7.5 * super::LITRES_A_MINUTE, 1e-4);
}

#[test]
fn a_joystick_gives_its_curve_on_one_side_and_vents_the_other() {
    let mut sim =
        lines("joystick(p, t, a, b) { lever: u, start_pressure: 6 bar, end_pressure: 28 bar }", "start at_rest;");
    for (lever, expected) in
        [(0.09, [0.0, 0.0]), (0.12, [6.0, 0.0]), (0.56, [17.0, 0.0]), (-3.0, [0.0, 28.0]), (0.0, [0.0, 0.0])]
    {
        let found = settled(&mut sim, lever);
        (0..2).for_each(|side| assert_close(found[side], expected[side], 1e-3));
    }
}

const SOLENOID: &str =
    "proportional_pilot_valve(p, a, t) { command: u, max_pressure: 32 bar, dead_band: 0.2, hysteresis: 0.05";

#[test]
fn a_proportional_stage_has_its_dead_band_and_its_hysteresis() {
    let mut sim = lines(&format!("{SOLENOID} }}"), "start at_rest;");
    for (command, expected) in
        [(0.19, 0.0), (0.6, 16.0), (2.0, 32.0), (0.96, 32.0), (0.6, 18.0), (0.64, 18.0), (0.7, 20.0), (0.0, 0.0)]
    {
        assert_close(settled(&mut sim, command)[0], expected, 1e-3);
    }
}

#[test]
fn its_pressure_follows_a_step_with_its_lag() {
    let mut sim = lines(&format!("{SOLENOID}, lag: 80 ms }}"), "");
    sim.set_input("u", 1.0).and_then(|()| sim.advance(0.16)).unwrap();
    assert_near(read(&sim, "pa"), 40.0 * BAR * (0.8 - (-2.0_f64).exp()), 2e-3);
}

#[test]
fn a_stage_that_could_not_let_go_is_refused() {
    let part = "proportional_pilot_valve(s, s, s) { command: 0, max_pressure: 30 bar, dead_band: 0 }";
    assert_refused(&format!("source s = 1 bar; part it = {part};"), "would never let go");
}
