//! The part library against closed forms and data-sheet points, and the language that assembles parts.

mod actuators;
mod assemblies;
mod circuits;
mod controls;
mod directional_valves;
mod driveline;
mod electric;
mod engines;
mod hinge_stops;
mod lines;
mod lints;
mod mechanics;
mod mobile_circuits;
mod passivity;
mod pilot_valves;
mod pressure_valves;
mod pump_regulators;
mod pumps;
mod ranges;
mod ropes;
mod spools;
mod sticking;
mod stress;

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech_tests::{assert_close, range, read};

const BAR: f64 = 1e5;
const LITRES_A_MINUTE: f64 = 1e-3 / 60.0;
/// Ideal oil, on which a part follows its closed form exactly.
const OIL: &str = r#"fluid { laws: "ideal", density: 860 [kg/m^3], bulk_modulus: 1500 MPa, viscosity: 40 cSt };"#;

type Sim = Simulation<Model>;

/// Starts a model that is filled with [`OIL`].
#[track_caller]
fn oiled(text: &str) -> Sim {
    flatmech_tests::start(&format!("{OIL} {text}"))
}

/// The steady flow into each port of a part, in L/min, with the ports held at these pressures, in bar.
/// It is measured as the pressure that the oil builds in vessels so large that they barely feel it.
#[track_caller]
fn flows<const N: usize>(kind: &str, fields: &str, pressures: [f64; N], offered: &str) -> ([f64; N], f64) {
    let ports = pressures.iter().enumerate().map(|(i, pressure)| {
        format!("volume v{i} {{ size: 1e6 [m^3], start: {pressure} bar }}; output p{i} = v{i}.pressure;")
    });
    let names: Vec<String> = (0..N).map(|i| format!("v{i}")).collect();
    let mut sim = oiled(&format!(
        "{} part it = {kind}({}) {{ {fields} }}; output offered = {offered};",
        ports.collect::<String>(),
        names.join(", ")
    ));
    sim.advance(0.3).unwrap();
    let before: [f64; N] = std::array::from_fn(|i| read(&sim, &format!("p{i}")));
    sim.advance(0.1).unwrap();
    let drawn = |i: usize| (before[i] - read(&sim, &format!("p{i}"))) * (1e6 / 1.5e9) / 0.1 / LITRES_A_MINUTE;
    (std::array::from_fn(drawn), read(&sim, "offered"))
}

/// Checks what a part draws from each port, and that it offers the first of those as `offered`.
#[track_caller]
fn assert_flows<const N: usize>(kind: &str, fields: &str, offered: &str, pressures: [f64; N], expected: [f64; N]) {
    let (found, offered) = flows(kind, fields, pressures, &format!("it.{offered}"));
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.01);
    assert!(close, "at {pressures:?} bar `{kind}` draws {found:?} L/min, not {expected:?}");
    assert_close(offered / LITRES_A_MINUTE, expected[0], 0.01);
}

/// The flow through a part from its first port to its second.
#[track_caller]
fn assert_flow<const N: usize>(kind: &str, fields: &str, pressures: [f64; N], expected: f64) {
    let drawn = std::array::from_fn(|i| [expected, -expected, 0.0][i]);
    assert_flows(kind, fields, "flow", pressures, drawn);
}

#[track_caller]
fn assert_refused(text: &str, complaint: &str) {
    let error = Model::parse(&format!("{OIL} {text}")).expect_err("the model is wrong").to_string();
    assert!(error.contains(complaint), "{error}");
}
