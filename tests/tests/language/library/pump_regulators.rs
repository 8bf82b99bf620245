//! Flow control by a pilot pressure, a shared power limit, and a swash plate that goes over centre.

use flatmech_tests::{assert_close, assert_near};

use super::{BAR, LITRES_A_MINUTE, assert_refused, oiled, read};

/// A pump of 100 L/min.
const PUMP: &str = "displacement: 50 [mL/rev], speed: 2000 rpm";

/// Its steady flow in L/min, between two pressures in bar.
fn delivery([inlet, outlet]: [f64; 2], fields: &str) -> f64 {
    let text = format!(
        "source a = {inlet} bar; source b = {outlet} bar; part it = variable_pump(a, b) {{ {PUMP}, {fields} }};"
    );
    read(&oiled(&format!("{text} output q = it.flow;")), "q") / LITRES_A_MINUTE
}

#[test]
fn a_pilot_pressure_takes_the_flow_down_or_up_along_a_line() {
    for (pilot, falling, rising) in [(2.0, 100.0, 20.0), (15.0, 80.0, 40.0), (50.0, 20.0, 100.0)] {
        for (control, expected) in [("negative_control", falling), ("positive_control", rising)] {
            let fields = format!("{control}: {pilot} bar, control_start: 10 bar, control_end: 30 bar, min_swash: 0.2");
            assert_close(delivery([1.0, 50.0], &fields), expected, 1e-9);
        }
    }
}

#[test]
fn under_negative_control_the_pump_gives_what_is_drawn_and_what_the_jet_needs() {
    let sim = oiled(&format!(
        "source t = 0 bar; volume p {{ size: 1 L, guess: 20 bar }}; flow p -> t = 40 [L/min];
         part it = variable_pump(t, p) {{ {PUMP}, negative_control: p.pressure, control_start: 8 bar, control_end: 28 bar }};
         part jet = orifice(p, t) {{ rated_flow: 20 [L/min], rated_drop: 16 bar }}; start at_rest; output signal = p.pressure;"
    ));
    // 100 - 5 (p - 8) = 40 + 5 sqrt(p)
    assert_near(read(&sim, "signal"), 16.0 * BAR, 1e-8);
}

#[test]
fn two_pumps_share_one_power_however_their_pressures_differ() {
    for [first, second] in [[300.0, 300.0], [320.0, 40.0], [100.0, 350.0], [60.0, 50.0]] {
        let sim = oiled(&format!(
            "source t = 0 bar; source p0 = {first} bar; source p1 = {second} bar; let max_power = 40 kW; let mechanical_efficiency = 0.9;
             part large = variable_pump(t, p0) {{
                 {PUMP}, max_power, mechanical_efficiency, partner_pressure: p1.pressure, partner_displacement: 25 [mL/rev],
             }};
             part small = variable_pump(t, p1) {{
                 displacement: 25 [mL/rev], speed: 2000 rpm, max_power, mechanical_efficiency,
                 partner_pressure: p0.pressure, partner_displacement: 50 [mL/rev],
             }};
             output power = large.power + small.power;"
        ));
        let unlimited = (100.0 * first + 50.0 * second) * LITRES_A_MINUTE * BAR / 0.9;
        assert_near(read(&sim, "power"), unlimited.min(40e3), 1e-9);
    }
}

#[test]
fn over_centre_the_pump_delivers_backward_within_the_same_limits() {
    let backward = |pressures, fields: &str| delivery(pressures, &format!("over_center: true, {fields}"));
    assert_close(delivery([20.0, 20.0], "command: -0.6"), 0.0, 1e-9);
    assert_close(backward([200.0, 20.0], "command: -0.6"), -60.0, 1e-9);
    assert_close(backward([200.0, 20.0], "command: -1, min_swash: -0.5"), -50.0, 1e-9);
    assert_close(backward([200.0, 20.0], "command: -1, max_pressure: 203 bar"), -30.0, 1e-9);
    assert_close(backward([200.0, 20.0], "command: -1, max_power: 12 kW"), -40.0, 1e-9);
    // Past its largest pressure, it takes oil back.
    assert_close(backward([20.0, 205.0], "command: 1, max_pressure: 203 bar"), -20.0, 1e-9);
}

#[test]
fn a_regulator_that_lacks_a_field_is_refused() {
    for (fields, complaint) in [
        ("negative_control: 9 bar", "both `control_start` and `control_end`"),
        ("positive_control: 9 bar, control_start: 9 bar, control_end: 5 bar", "must be above `control_start`"),
        ("partner_pressure: 9 bar", "needs the `max_power`"),
        ("min_swash: -1", "needs `over_center: true`"),
    ] {
        assert_refused(&format!("source s = 1 bar; part it = variable_pump(s, s) {{ {PUMP}, {fields} }};"), complaint);
    }
}
