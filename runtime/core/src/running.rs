//! A simulation of any solver, as a trait object. Commands and reports are then compiled once, and
//! not once for each model.

use std::prelude::rust_2024::*;

use crate::engine::Feed;
use crate::{Balance, Energy, Error, Metered, Settings, Simulation, Solver, Statistics, Warning};

/// Declares the trait, and passes each method on to the simulation's own.
macro_rules! running {
    ($(fn $read:ident(&self $(, $given:ident: $given_type:ty)*) $(-> $answer:ty)?;)*) => {
        pub trait Running: Send {
            $(fn $read(&self $(, $given: $given_type)*) $(-> $answer)?;)*
            fn warnings_after(&self, duration: f64) -> Vec<Warning>;
            fn balance(&self) -> Option<Balance>;
            fn set_settings(&mut self, settings: Settings) -> Result<(), Error>;
            fn step_cycle(&mut self) -> Result<(), Error>;
            /// Inputs that are NaN follow the cycle.
            fn advance_holding(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error>;
            fn advance_cycle(&mut self, duration: f64) -> Result<(), Error>;
            /// Keeps an energy balance from now on.
            fn metered(self: Box<Self>) -> Box<dyn Running>;
        }

        impl<S: Solver> Running for Simulation<S> {
            $(fn $read(&self $(, $given: $given_type)*) $(-> $answer)? { Simulation::$read(self $(, $given)*) })*

            fn warnings_after(&self, duration: f64) -> Vec<Warning> {
                Simulation::warnings_after(self, duration).collect()
            }

            fn balance(&self) -> Option<Balance> {
                None
            }

            fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
                Simulation::set_settings(self, settings)
            }

            fn step_cycle(&mut self) -> Result<(), Error> {
                Simulation::step_cycle(self)
            }

            fn advance_holding(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
                Simulation::advance_holding(self, duration, inputs)
            }

            fn advance_cycle(&mut self, duration: f64) -> Result<(), Error> {
                Simulation::advance_cycle(self, duration)
            }

            fn metered(self: Box<Self>) -> Box<dyn Running> {
                Box::new(Metered::new(*self))
            }
        }

        impl<S: Solver> Running for Metered<S> {
            $(fn $read(&self $(, $given: $given_type)*) $(-> $answer)? { self.simulation().$read($($given),*) })*

            fn warnings_after(&self, duration: f64) -> Vec<Warning> {
                Running::warnings_after(self.simulation(), duration)
            }

            fn balance(&self) -> Option<Balance> {
                Some(Metered::balance(self))
            }

            fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
                self.simulation_mut().set_settings(settings)
            }

            fn step_cycle(&mut self) -> Result<(), Error> {
                Metered::step_cycle(self)
            }

            fn advance_holding(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
                self.advance_fed(duration, Feed::Holding(inputs))
            }

            fn advance_cycle(&mut self, duration: f64) -> Result<(), Error> {
                self.advance_fed(duration, Feed::Cycle)
            }

            fn metered(self: Box<Self>) -> Box<dyn Running> {
                self
            }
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
    fn output_count(&self) -> usize;
    fn param_values(&self) -> &[f64];
    fn output_values(&self, values: &mut [f64]);
    fn sensor_values(&self, values: &mut [f64]);
}
