//! A run with default settings is right, or says that it may not be.

mod error_control;
mod random_machines;
mod starts;
mod warnings;

use flatmech::generic::Model;
use flatmech::{Simulation, WarningKind};
use flatmech_tests::{range, read, start};

const BAR: f64 = 1e5;
const G: f64 = 9.81;
const OIL: &str = "fluid { density: 860 [kg/m^3], bulk_modulus: 1500 MPa };";

type Sim = Simulation<Model>;

/// Follows a model's cycle for some seconds.
#[track_caller]
fn run(text: &str, duration: f64) -> Sim {
    let mut sim = start(text);
    sim.advance_cycle(duration).unwrap();
    sim
}

fn warned(sim: &Sim) -> Vec<(WarningKind, String)> {
    sim.warnings().map(|warning| (warning.kind, warning.variable().to_owned())).collect()
}
