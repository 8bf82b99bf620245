//! A simulation of any solver, as a trait object. Commands and reports are then compiled once, and
//! not once for each model.

use std::vec::Vec;

use crate::{Energy, Error, Settings, Simulation, Solver, Statistics, Warning};

/// Declares the trait, and passes each method on to the simulation's own.
macro_rules! running {
    (
        $(fn $read:ident(&self $(, $given:ident: $given_type:ty)*) $(-> $answer:ty)?;)*
        mut $(fn $change:ident(&mut self $(, $argument:ident: $type:ty)*) -> $result:ty;)*
    ) => {
        pub trait Running: Send {
            fn warnings_after(&self, duration: f64) -> Vec<Warning>;
            $(fn $read(&self $(, $given: $given_type)*) $(-> $answer)?;)*
            $(fn $change(&mut self $(, $argument: $type)*) -> $result;)*
        }

        impl<S: Solver> Running for Simulation<S> {
            fn warnings_after(&self, duration: f64) -> Vec<Warning> {
                Simulation::warnings_after(self, duration).collect()
            }
            $(fn $read(&self $(, $given: $given_type)*) $(-> $answer)? { Simulation::$read(self $(, $given)*) })*
            $(fn $change(&mut self $(, $argument: $type)*) -> $result { Simulation::$change(self $(, $argument)*) })*
        }
    };
}

running! {
    fn time(&self) -> f64;
    fn point(&self) -> &[f64];
    fn settings(&self) -> Settings;
    fn statistics(&self) -> Statistics;
    fn loop_gap(&self) -> f64;
    fn energy(&self) -> Energy;
    fn param_values(&self) -> &[f64];
    fn output_values(&self, values: &mut [f64]);

    mut
    fn step_cycle(&mut self) -> Result<(), Error>;
    fn advance_cycle(&mut self, duration: f64) -> Result<(), Error>;
    fn advance_holding(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error>;
    fn set_settings(&mut self, settings: Settings) -> Result<(), Error>;
}
