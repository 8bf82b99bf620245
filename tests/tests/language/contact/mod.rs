//! Tyres, contact and the ground, against closed forms.

mod boxes;
mod capsules;
mod ground;
mod kerbs;
mod solids;
mod tracks;
mod tyres;

use flatmech::generic::Model;
use flatmech::{Simulation, Solver};

const G: f64 = 9.81;

type Sim = Simulation<Model>;

/// Starts a model under gravity, with y up.
#[track_caller]
fn start(text: &str) -> Sim {
    flatmech_tests::start(&format!("gravity [0, -9.81] [m/s^2]; {text}"))
}

#[track_caller]
fn read<S: Solver>(sim: &Simulation<S>, output: &str) -> f64 {
    sim.output(output).unwrap()
}

#[track_caller]
fn vector(sim: &Sim, output: &str) -> [f64; 3] {
    ["x", "y", "z"].map(|part| read(sim, &format!("{output}.{part}")))
}
