//! A run with default settings is right, or says that it may not be.

mod error_control;
mod random_machines;
mod starts;
mod warnings;

use flatmech::generic::Model;
use flatmech::{Simulation, WarningKind};
use flatmech_tests::{Strict, start};

const BAR: f64 = 1e5;
const G: f64 = 9.81;
const OIL: &str = "fluid { density: 860 [kg/m^3], bulk_modulus: 1500 MPa };";

type Sim = Simulation<Model>;

#[track_caller]
fn read(sim: &Sim, output: &str) -> f64 {
    sim.output(output).unwrap()
}

/// Follows a model's cycle for some seconds.
#[track_caller]
fn run(text: &str, duration: f64) -> Sim {
    let mut sim = start(text);
    sim.advance_cycle(duration).unwrap();
    sim
}

/// The least and the most that an output reaches in some more seconds of the cycle.
#[track_caller]
fn range(sim: &mut Sim, output: &str, duration: f64) -> (f64, f64) {
    (0..(duration / sim.settings().step).round() as usize).fold((f64::MAX, f64::MIN), |(least, most), _| {
        sim.step_cycle().unwrap();
        (least.strict_min(read(sim, output)), most.strict_max(read(sim, output)))
    })
}

fn warned(sim: &Sim) -> Vec<(WarningKind, String)> {
    sim.warnings().map(|warning| (warning.kind, warning.variable().to_owned())).collect()
}
