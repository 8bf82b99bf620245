//! Reaching a simulation's variables by name, on either solver.

use flatmech_layout::Variable;

use crate::{Error, Simulation, Solver};

pub(crate) fn find(kind: &'static str, name: &str, known: &[Variable]) -> Result<usize, Error> {
    known.iter().position(|variable| &*variable.name == name).ok_or_else(|| Error::unknown_name(kind, name, known))
}

impl<S: Solver> Simulation<S> {
    /// A parameter by name, as it was solved if it is a `guess`.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn param(&self, name: &str) -> Result<f64, Error> {
        Ok(self.param_values()[find("parameter", name, &self.description().params)?])
    }

    /// Changes one parameter, and keeps the state.
    ///
    /// # Errors
    /// If the name is unknown, or as [`Self::set_param_values`].
    pub fn set_param(&mut self, name: &str, value: f64) -> Result<(), Error> {
        let mut values = self.param_values().to_vec();
        values[find("parameter", name, &self.description().params)?] = value;
        self.set_param_values(&values)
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
}
