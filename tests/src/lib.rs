//! What the tests and benchmarks share.

mod accuracy;
mod checks;
pub mod kalman_paper;
mod random_machine;
mod reference;
mod shared;
mod timing;

pub use accuracy::Trace;
pub use checks::{Strict, assert_close, assert_near};
pub use random_machine::random_machine;
pub use reference::Reference;
pub use shared::shared;
pub use timing::{Race, StepTimes, cycle_steps, figure};

use flatmech::generic::Model;
use flatmech::{Simulation, Solver};

/// A case of a batch that only sets parameters.
pub struct Plain<M: flatmech::Model>(pub M::Params);

impl<M: flatmech::Model> flatmech::batch::Case<M> for Plain<M> {
    fn params(&self) -> M::Params {
        self.0
    }
}

/// Starts a model's text on the generic solver.
///
/// # Panics
/// If it has errors, or cannot start.
#[track_caller]
#[must_use]
pub fn start(text: &str) -> Simulation<Model> {
    Model::parse(text).expect("the model is sound").start(&[]).expect("the model starts")
}

/// One output, by its name.
///
/// # Panics
/// If there is none of that name.
#[track_caller]
#[must_use]
pub fn read<S: Solver>(sim: &Simulation<S>, output: &str) -> f64 {
    sim.output(output).expect("the model has this output")
}

/// The least and the most that an output reaches in some more seconds of the cycle.
///
/// # Panics
/// If a step fails.
#[track_caller]
pub fn range<S: Solver>(sim: &mut Simulation<S>, output: &str, duration: f64) -> (f64, f64) {
    (0..(duration / sim.settings().step).round() as usize).fold((f64::MAX, f64::MIN), |(least, most), _| {
        sim.step_cycle().expect("the step succeeds");
        (least.strict_min(read(sim, output)), most.strict_max(read(sim, output)))
    })
}

/// Turns error control off, which gives the papers' fixed step.
///
/// # Panics
/// If the simulation's other settings are not valid.
#[must_use]
pub fn fixed_step<S: Solver>(mut sim: Simulation<S>) -> Simulation<S> {
    let mut settings = sim.settings();
    settings.tolerance = None;
    sim.set_settings(settings).expect("the settings are valid");
    sim
}

/// The Rust in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../../docs/studies.md")]
    struct Studies;
    #[doc = include_str!("../../docs/soil.md")]
    struct Soil;
}

/// The Rust in the manual as it was released.
#[cfg(doctest)]
mod released {
    #[doc = include_str!("../released/programs.md")]
    struct Programs;
}

/// Every value of a simulation's state.
#[must_use]
pub fn state_of<S: Solver>(sim: &Simulation<S>) -> Vec<f64> {
    let mut values = vec![0.0; sim.state_count()];
    sim.state_values(&mut values);
    values
}
