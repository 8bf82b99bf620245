use flatmech::generic::Model;
use flatmech_tests::{assert_close, assert_near};

use super::{BAR, REAL, ZERO_CELSIUS, assert_refused, steady, value};

#[test]
fn degrees_are_temperatures_and_kelvins_are_differences() {
    assert_close(value("", "-40 degF"), ZERO_CELSIUS - 40.0, 1e-12);
    assert_close(value("", "212 degF - 20 degC"), 80.0, 1e-12);
    assert_close(value("", "2 [W/degF] * (30 degC - 20 degC)"), 36.0, 1e-12);
    assert_close(value("param warm = 20 degC;", "(warm + 5 K) / 1 K"), ZERO_CELSIUS + 25.0, 1e-12);
    assert_refused("output t = 20 degC + 5 degC;", "adds two temperatures");
    assert_refused("param rise = 5 degC; output heat = 2 [kW/K] * rise;", "multiplies a temperature");
    assert_refused("output rating = 10 kW / 40 degC;", "divides by a temperature");
    let cooler = "part it = cooler(a, a) { rating: 0.2 [kW/K], rated_flow: 60 [L/min], band: 5 degC };";
    assert_refused(&format!("fluid {{ grade: \"VG 46\" }}; source a = 1 bar; {cooler}"), "`band` is a difference");
}

#[test]
fn a_gauge_pressure_as_a_difference_adds_no_atmosphere_or_is_flagged() {
    let fields = "cracking_pressure: 0.5 barg, rated_flow: 10 [L/min], rated_drop: 3 barg";
    assert_near(steady("check_valve", fields, &[1.2, 0.0], "opening"), 0.7 / 2.5, 1e-12);
    assert_near(
        value(
            &format!("{REAL} source a = 1 bar; part it = accumulator(a) {{ size: 1 L, precharge: 9 barg }};"),
            "it.gas_pressure",
        ),
        10.01325 * BAR,
        1e-12,
    );

    let text = "param setting = 200 barg; source a = 1 bar; part it = relief_valve(a, a) { cracking_pressure: setting, rated_flow: 1 lpm };";
    let said = Model::parse(text).unwrap().start(&[]).unwrap().unmet_expectations();
    assert!(said.len() == 1 && said[0].message.contains("`barg`"), "{said:?}");
}
