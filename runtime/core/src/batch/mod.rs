//! Many cases of one model, in SIMD lanes and across threads.
//!
//! ```
//! use flatmech::batch::{Batch, Case};
//!
//! flatmech::mechanism! {
//!     #[batch] // also generate code for SIMD lanes
//!     mod cart {
//!         param mass = 1 kg;
//!         input push = 0 N;
//!         body car = rigid { mass };
//!         joint rail = prismatic(ground, car);
//!         force rail = push;
//!         output speed = rail.speed;
//!     }
//! }
//!
//! struct Cruise {
//!     mass: f64,
//! }
//!
//! impl Case<cart::Model> for Cruise {
//!     fn params(&self) -> cart::Params {
//!         cart::Params { mass: self.mass }
//!     }
//!
//!     fn update(&mut self, _time: f64, outputs: &cart::Outputs, inputs: &mut cart::Inputs) {
//!         inputs.push = 50.0 * (2.0 - outputs.speed);
//!     }
//! }
//!
//! # fn main() {
//! let mut cases: Vec<Cruise> = (1..=20).map(|mass| Cruise { mass: mass.into() }).collect();
//! for last in Batch::new(5.0).run(&mut cases) {
//!     assert!((last.unwrap().speed - 2.0).abs() < 1e-3);
//! }
//! # }
//! ```
//!
//! A case's result depends neither on its neighbours nor on the number of threads. Threads come
//! from `rayon`'s current pool. The width of the lanes is chosen when the program is built, so
//! build with `-C target-cpu=native`.

pub(crate) mod group;
pub(crate) mod lanes;
mod stepper;

use std::prelude::rust_2024::*;

use rayon::prelude::*;

use crate::model::Record;
use crate::{Error, Model, Settings, Warning};
use group::{Driver, Job, Plan};

/// One case of a batch: its parameters, and what drives it.
pub trait Case<M: Model>: Send {
    /// The parameters that it starts with.
    fn params(&self) -> M::Params;

    /// Called at the start, after each [period](Batch::every), and at the end. It may record the
    /// outputs, and set the inputs from a history or as a controller. They stay until set again.
    fn update(&mut self, _time: f64, _outputs: &M::Outputs, _inputs: &mut M::Inputs) {}

    /// Called for each of the case's warnings, once it has run to its end.
    fn warned(&mut self, _warning: Warning) {}
}

/// How the cases of a batch are run.
#[derive(Clone, Copy, Debug)]
pub struct Batch(Plan);

impl Batch {
    /// Cases that run for this many seconds. If those are not whole steps, the last step is shorter. A `stop when` ends one early.
    #[must_use]
    pub fn new(duration: f64) -> Self {
        Self(Plan { duration, period: 0.0, settings: None, follow_cycle: false })
    }

    /// Calls [`Case::update`] only this often, in seconds, rounded up to whole steps. The default is every step.
    #[must_use]
    pub fn every(self, period: f64) -> Self {
        Self(Plan { period, ..self.0 })
    }

    /// Solves with these settings in place of the model's own.
    #[must_use]
    pub fn settings(self, settings: Settings) -> Self {
        Self(Plan { settings: Some(settings), ..self.0 })
    }

    /// Lets the model's `cycle` set the inputs that it names, before each step.
    #[must_use]
    pub fn following_cycle(self) -> Self {
        Self(Plan { follow_cycle: true, ..self.0 })
    }

    /// Runs the cases. Gives the last outputs of each, or why it failed.
    pub fn run<M: Model, C: Case<M>>(&self, cases: &mut [C]) -> Vec<Result<M::Outputs, Error>> {
        let groups = cases.par_chunks_mut(lanes::WIDTH).with_max_len(1).flat_map_iter(|cases| {
            let mut drivers: Vec<Typed<'_, M, C>> =
                cases.iter_mut().map(|case| Typed { case, last: M::Outputs::default() }).collect();
            let jobs =
                drivers.iter_mut().map(|driver| Job::new(driver.case.params().to_values().as_ref().to_vec(), driver));
            let mut jobs: Vec<Job<'_>> = jobs.collect();
            group::runner::<M>()(&self.0, &mut jobs);
            let outcomes: Vec<Result<(), Error>> = jobs.into_iter().map(|job| job.outcome).collect();
            outcomes.into_iter().zip(drivers).map(|(outcome, driver)| outcome.map(|()| driver.last))
        });
        groups.collect()
    }
}

struct Typed<'c, M: Model, C> {
    case: &'c mut C,
    last: M::Outputs,
}

fn record<R: Record>(values: &[f64]) -> R {
    let mut array = R::default().to_values();
    array.as_mut().copy_from_slice(values);
    R::from_values(&array)
}

impl<M: Model, C: Case<M>> Driver for Typed<'_, M, C> {
    fn update(&mut self, time: f64, outputs: &[f64], inputs: &mut [f64]) {
        let mut typed: M::Inputs = record(inputs);
        self.last = record(outputs);
        self.case.update(time, &self.last, &mut typed);
        inputs.copy_from_slice(typed.to_values().as_ref());
    }

    fn warned(&mut self, warning: Warning) {
        self.case.warned(warning);
    }
}
