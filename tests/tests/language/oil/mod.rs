//! Real oil, its heat and its energy, against closed forms.

mod angles;
mod balance;
mod cavitation;
mod heat;
mod laws;
mod lines;
mod nitrogen;
mod parts;
mod pumps;
mod tables;
mod units;

use flatmech::generic::Model;
use flatmech_tests::{read, start};

const BAR: f64 = 1e5;
const ATMOSPHERE: f64 = 101_325.0;
const LITRES_A_MINUTE: f64 = 1e-3 / 60.0;
const ZERO_CELSIUS: f64 = 273.15;
const REAL: &str = "fluid { density: 860 [kg/m^3], bulk_modulus: 1.5 GPa };";
const IDEAL: &str = r#"fluid { laws: "ideal", density: 860 [kg/m^3], bulk_modulus: 1.5 GPa };"#;

/// An expression at the start of a model.
#[track_caller]
fn value(model: &str, expression: &str) -> f64 {
    read(&start(&format!("{model} output asked = {expression};")), "asked")
}

/// A member of a part on real oil after a third of a second, with its ports held at these gauge pressures in bar.
#[track_caller]
fn steady(kind: &str, fields: &str, pressures: &[f64], member: &str) -> f64 {
    let sources = pressures.iter().enumerate().map(|(i, pressure)| format!("source s{i} = {pressure} barg;"));
    let ports: Vec<String> = (0..pressures.len()).map(|i| format!("s{i}")).collect();
    let part = format!("part it = {kind}({}) {{ {fields} }}; output y = it.{member};", ports.join(", "));
    let mut sim = start(&format!("{REAL} {} {part}", sources.collect::<String>()));
    sim.advance(0.33).unwrap();
    read(&sim, "y")
}

#[track_caller]
fn assert_refused(text: &str, complaint: &str) {
    let error = Model::parse(text).expect_err("the model is wrong").to_string();
    assert!(error.contains(complaint), "{error}");
}
