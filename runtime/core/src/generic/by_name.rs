//! Reaching a simulation's variables by name, on either solver.

use std::prelude::rust_2024::*;

use flatmech_layout::{Query, Variable};

use crate::{Error, Model, Simulation, Solver};

/// The place of a variable among those `known`, which are of this `kind`.
pub fn find(kind: &'static str, name: &str, known: &[Variable]) -> Result<usize, Error> {
    place(kind, name, known.iter().map(|variable| &*variable.name))
}

fn place<'k>(kind: &'static str, name: &str, known: impl Iterator<Item = &'k str> + Clone) -> Result<usize, Error> {
    known.clone().position(|known| known == name).ok_or_else(|| Error::unknown_name(kind, name, known))
}

/// Every parameter's value: the one given, or its default.
pub(super) fn param_values(known: &[Variable], given: &[(&str, f64)]) -> Result<Vec<f64>, Error> {
    let mut values: Vec<f64> = known.iter().map(|param| param.default).collect();
    for &(name, value) in given {
        values[find("parameter", name, known)?] = value;
    }
    Ok(values)
}

impl<M: Model> Simulation<M> {
    /// Starts as [`Self::new`] does, with some parameters set by name, in SI units.
    ///
    /// # Errors
    /// If a name is unknown, or as [`Self::new`].
    pub fn with_params(params: &[(&str, f64)]) -> Result<Self, Error> {
        Self::start(M::default(), &param_values(&M::DESCRIPTION.params, params)?)
    }
}

impl<S: Solver> Simulation<S> {
    /// A parameter by name, as it was solved if it is a `guess`.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn param(&self, name: &str) -> Result<f64, Error> {
        Ok(self.param_values()[find("parameter", name, &self.description().params)?])
    }

    /// Changes one parameter, and keeps the state. A `guess` takes the value too.
    ///
    /// # Errors
    /// If the name is unknown, or as [`Self::set_param_values`].
    pub fn set_param(&mut self, name: &str, value: f64) -> Result<(), Error> {
        let mut values = self.param_values().to_vec();
        values[find("parameter", name, &self.description().params)?] = value;
        self.overrule_params(&values)
    }

    /// One input for the next step.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn input(&self, name: &str) -> Result<f64, Error> {
        let index = find("input", name, &self.description().inputs)?;
        Ok(S::with_inputs(&mut self.inputs.clone(), |inputs| inputs[index]))
    }

    /// Sets one input for the next step.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn set_input(&mut self, name: &str, value: f64) -> Result<(), Error> {
        let index = find("input", name, &self.description().inputs)?;
        S::with_inputs(&mut self.inputs, |inputs| inputs[index] = value);
        Ok(())
    }

    /// One output. To read many, [`Self::output_values`] is quicker.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn output(&self, name: &str) -> Result<f64, Error> {
        let outputs = &self.description().outputs;
        let (index, mut values) = (find("output", name, outputs)?, vec![0.0; outputs.len()]);
        self.output_values(&mut values);
        Ok(values[index])
    }

    /// One value of the state, by its name in [`Self::state_names`].
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn state(&self, name: &str) -> Result<f64, Error> {
        Ok(self.state_value(place("state", name, self.state_names().iter().map(String::as_str))?))
    }

    /// Sets some values of the state together. Other positions and speeds move as far as is needed to close the loops.
    ///
    /// # Errors
    /// If a name is unknown, or as [`Self::set_state_values`].
    pub fn set_state(&mut self, given: &[(&str, f64)]) -> Result<(), Error> {
        let (names, mut values) = (self.state_names(), vec![0.0; self.state_count()]);
        let mut held = vec![false; values.len()];
        self.state_values(&mut values);
        for &(name, value) in given {
            let index = place("state", name, names.iter().map(String::as_str))?;
            (values[index], held[index]) = (value, true);
        }
        *self = self.with_state(&values, &|index| held[index])?;
        Ok(())
    }

    /// The inputs that the model's `cycle` would ask for at `time`, were the state as it is now. An input that
    /// the cycle does not set is as it was in the last step.
    #[must_use]
    pub fn cycle_inputs(&self, time: f64) -> Vec<f64> {
        let (layout, mut then) = (&self.description().layout, self.clone());
        let mut inputs = self.point()[layout.input_slots()].to_vec();
        then.work().state.point[layout.time()] = time;
        then.query(Query::Cycle, &mut inputs);
        inputs
    }
}
