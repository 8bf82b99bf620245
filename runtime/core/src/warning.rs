//! What a run says when it can go on, but its results may be wrong.

use core::fmt;

use flatmech_layout::{Description, Text};

use crate::engine::{Concern, State};
use crate::error::{Amount, Moment, Nature};
use crate::{Simulation, Solver};

/// The kind of a [`Warning`]. Each says what [`Warning::worst`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// A step missed the tolerance, and could not be split: the estimated error divided by the tolerance.
    Tolerance,
    /// An input of the cycle changes too fast for the step: the estimated error divided by the tolerance.
    FastInput,
}

/// A reason to doubt a run. Its `Display` names the variable and a remedy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// What kind of warning it is.
    pub kind: WarningKind,
    /// The simulated time at which it first arose, in seconds.
    pub time: f64,
    /// The worst value so far, in SI units. The larger, the worse.
    pub worst: f64,
    variable: Text,
    noun: &'static str,
}

impl Warning {
    pub(crate) fn new(concern: Concern, description: &Description, time: f64, worst: f64) -> Self {
        let (kind, variable, noun) = match concern {
            Concern::Tolerance(index) => {
                let unknown = &description.unknowns[index];
                (WarningKind::Tolerance, &unknown.name, Nature::of(unknown).noun())
            }
            Concern::FastInput(index) => (WarningKind::FastInput, &description.inputs[index].name, "the input"),
        };
        Self { kind, time, worst, variable: variable.clone(), noun }
    }

    /// The part, joint, volume or variable that it is about; empty if it is about the whole model.
    #[must_use]
    pub fn variable(&self) -> &str {
        &self.variable
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { variable, noun, .. }, worst) = (self, Amount(self.worst));
        write!(f, "from t = {} s, ", Moment(self.time))?;
        match self.kind {
            WarningKind::Tolerance => {
                write!(f, "{noun} `{variable}` has an error of up to {worst} times the tolerance; use a shorter step")
            }
            WarningKind::FastInput => {
                write!(f, "{noun} `{variable}` changes too fast for the step; use a shorter step")
            }
        }
    }
}

impl<S: Solver> Simulation<S> {
    /// The reasons to doubt the run so far, once for each kind and variable.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let (description, State { first_times, worst_amounts, .. }) = (self.description(), self.arrays());
        let records = Concern::all(&description.layout).zip(first_times.iter().zip(worst_amounts));
        records
            .filter(|(_, (_, worst))| **worst > 0.0)
            .map(|(concern, (time, worst))| Warning::new(concern, description, *time, *worst))
    }
}
