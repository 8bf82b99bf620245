//! The derivatives of a run by some of its parameters, carried along with it.

use std::fmt;
use std::prelude::rust_2024::*;

use flatmech_layout::Query;

use super::derivative::{Derived, Origin};
use super::{Model, by_name};
use crate::engine::Feed;
use crate::{Error, Settings, Simulation};

/// A simulation that also gives the derivative of each output by some chosen parameters.
///
/// ```
/// let model = flatmech::generic::Model::parse("param lag = 2 s; state x = 1; der x = -x / lag; output y = x;")?;
/// let mut run = model.sensitivities(&[], &["lag"])?;
/// run.advance(1.0)?;
/// assert!((run.slope("y", "lag")? - 0.25 * f64::exp(-0.5)).abs() < 1e-6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Sensitivities {
    derived: Derived,
    chosen: Vec<usize>,
    /// For each output, its derivative by each of those.
    slopes: Vec<f64>,
}

impl Model {
    /// Starts a simulation as [`Self::start`] does, which also follows the derivatives by the
    /// `chosen` parameters. Those take in how the start itself depends on them.
    ///
    /// # Errors
    /// As [`Self::start`].
    pub fn sensitivities(&self, params: &[(&str, f64)], chosen: &[&str]) -> Result<Sensitivities, Error> {
        let chosen = chosen.iter().map(|name| by_name::find("parameter", name, &self.checked.description.params));
        let (chosen, settings) =
            (chosen.collect::<Result<Vec<_>, _>>()?, Settings::of(&self.checked.description, self.is_compiled()));
        let mut derived = Derived::forward(&Origin::new(self, &self.param_values(params)?, settings, &chosen)?)?;
        Ok(Sensitivities { slopes: derived.slopes(Query::Outputs, Feed::Given).to_vec(), derived, chosen })
    }
}

impl Sensitivities {
    /// The run itself.
    #[must_use]
    pub fn simulation(&self) -> &Simulation<Model> {
        self.derived.simulation()
    }

    /// Changes how the run is solved, from the next step on.
    ///
    /// # Errors
    /// As [`Simulation::set_settings`].
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        self.derived.simulation_mut().set_settings(settings)
    }

    /// Sets one input for the next step.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn set_input(&mut self, name: &str, value: f64) -> Result<(), Error> {
        self.derived.simulation_mut().set_input(name, value)
    }

    /// Takes one step with the inputs of the model's `cycle`.
    ///
    /// # Errors
    /// As [`Simulation::step`].
    pub fn step_cycle(&mut self) -> Result<(), Error> {
        self.advance_fed(self.simulation().settings().step, Feed::Cycle)
    }

    /// Moves on by exactly `duration` seconds, with the inputs as they stand.
    ///
    /// # Errors
    /// As [`Simulation::advance`].
    pub fn advance(&mut self, duration: f64) -> Result<(), Error> {
        self.advance_fed(duration, Feed::Given)
    }

    fn advance_fed(&mut self, duration: f64, feed: Feed<'_>) -> Result<(), Error> {
        let outcome = self.derived.advance_observed(duration, feed, &mut |_| {});
        self.slopes.copy_from_slice(self.derived.slopes(Query::Outputs, feed));
        outcome
    }

    /// The derivative of an output by a chosen parameter, now, in SI units.
    ///
    /// # Errors
    /// If the output is unknown, or the parameter is not among those chosen.
    pub fn slope(&self, output: &str, param: &str) -> Result<f64, Error> {
        let description = self.simulation().description();
        let chosen: Vec<_> = self.chosen.iter().map(|&param| description.params[param].clone()).collect();
        let column = by_name::find("chosen parameter", param, &chosen)?;
        Ok(self.slopes[by_name::find("output", output, &description.outputs)? * chosen.len() + column])
    }
}

impl fmt::Debug for Sensitivities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sensitivities").field("simulation", self.simulation()).finish_non_exhaustive()
    }
}
