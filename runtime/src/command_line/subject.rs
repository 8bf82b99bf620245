//! The model that a command works on, whichever solver runs it.

use std::prelude::rust_2024::*;

use flatmech_layout::Description;

use super::estimate::{Begun, begin};
use super::replay::Follower;
use crate::system::System;
use crate::{Energy, Error, Model, Settings, Simulation, Solver, Statistics, Tuning, generic};

/// A [`Simulation`] of any solver. The commands are then compiled once, not once for each model.
pub trait Running: Follower + Send {
    fn step_cycle(&mut self) -> Result<(), Error>;
    /// Follows the cycle for less than a step.
    fn finish_cycle(&mut self, duration: f64) -> Result<(), Error>;
    fn time(&self) -> f64;
    #[cfg(feature = "report")]
    fn point(&self) -> &[f64];
    fn settings(&self) -> Settings;
    fn set_settings(&mut self, settings: Settings) -> Result<(), Error>;
    fn statistics(&self) -> Statistics;
    fn loop_gap(&self) -> f64;
    fn energy(&self) -> Energy;
    fn param_values(&self) -> &[f64];
    fn output_values(&self, values: &mut [f64]);
}

macro_rules! delegate {
    ($(fn $name:ident($($receiver:tt)+) ($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        delegate!(@one $name ($($receiver)+) ($($argument: $type),*) $($result)?);
    )*};
    (@one $name:ident (&mut $this:ident) ($($argument:ident: $type:ty),*) $($result:ty)?) => {
        fn $name(&mut $this $(, $argument: $type)*) $(-> $result)? { Simulation::$name($this $(, $argument)*) }
    };
    (@one $name:ident (&$this:ident) ($($argument:ident: $type:ty),*) $($result:ty)?) => {
        fn $name(&$this $(, $argument: $type)*) $(-> $result)? { Simulation::$name($this $(, $argument)*) }
    };
}

impl<S: Solver> Running for Simulation<S> {
    delegate! {
        fn step_cycle(&mut self)() -> Result<(), Error>;
        fn time(&self)() -> f64;
        fn settings(&self)() -> Settings;
        fn set_settings(&mut self)(settings: Settings) -> Result<(), Error>;
        fn statistics(&self)() -> Statistics;
        fn loop_gap(&self)() -> f64;
        fn energy(&self)() -> Energy;
        fn param_values(&self)() -> &[f64];
        fn output_values(&self)(values: &mut [f64]);
    }

    #[cfg(feature = "report")]
    fn point(&self) -> &[f64] {
        Simulation::point(self)
    }

    fn finish_cycle(&mut self, duration: f64) -> Result<(), Error> {
        self.advance_by(duration, Self::step_cycle)
    }
}

type Started = Result<Box<dyn Running>, Error>;

type Adjust<'a> = &'a dyn Fn(Settings) -> Settings;
type Begin = fn(&[f64], Adjust<'_>, Tuning) -> Begun;

#[derive(Clone)]
pub enum Subject {
    Generated {
        description: &'static Description,
        start: fn(&[f64]) -> Started,
        /// Only a model with sensors has its filter compiled.
        filter: Option<Begin>,
        generic: fn() -> generic::Model,
        #[cfg(feature = "batch")]
        batch: crate::batch::group::Runner,
    },
    Generic(Box<generic::Model>),
}

impl Subject {
    pub fn generated<M: Model>() -> Self {
        let start = |params: &[f64]| Ok(Box::new(Simulation::start(M::default(), params)?) as _);
        Self::Generated {
            description: M::DESCRIPTION,
            start,
            filter: const {
                match M::DESCRIPTION.layout.sensors {
                    0 => None,
                    _ => Some(|params, adjust, tuning| begin(M::default(), params, adjust, tuning)),
                }
            },
            generic: generic::Model::of::<M>,
            #[cfg(feature = "batch")]
            batch: crate::batch::group::runner::<M>(),
        }
    }

    pub fn description(&self) -> &Description {
        match self {
            Self::Generated { description, .. } => description,
            Self::Generic(model) => model.description(),
        }
    }

    /// The same model on the generic solver.
    pub fn generic(&self) -> generic::Model {
        match self {
            Self::Generated { generic, .. } => generic(),
            Self::Generic(model) => (**model).clone(),
        }
    }

    pub(super) fn start(&self, params: &[f64]) -> Started {
        match self {
            Self::Generated { start, .. } => start(params),
            Self::Generic(_) => Ok(Box::new(Simulation::start(self.generic(), params)?)),
        }
    }

    pub(super) fn filter(&self, params: &[f64], adjust: Adjust<'_>, tuning: Tuning) -> Begun {
        match self {
            Self::Generated { filter: Some(filter), .. } => filter(params, adjust, tuning),
            _ => begin(self.generic(), params, adjust, tuning),
        }
    }

    /// The files that the model was read from, which no command may replace.
    pub fn files(&self) -> Vec<std::path::PathBuf> {
        self.generic().checked().sources().iter().map(|file| file.path.clone().into()).collect()
    }

    pub(super) fn parameter_help(&self) -> String {
        let params = self.description().params.iter();
        let lines = params.map(|param| {
            format!("\n  {} = {} {}  {}", param.name, param.default, param.unit, param.doc.lines().next().unwrap_or(""))
        });
        lines.fold("Parameters:".to_owned(), |help, line| help + line.trim_end())
    }
}
