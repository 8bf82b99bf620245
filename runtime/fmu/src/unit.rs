//! What both versions of FMI ask of a co-simulation unit, in safe Rust.

use std::any::Any;

use flatmech_core::{Error, Model, Simulation, Warning};
use flatmech_layout::Description;

use crate::Slot;

/// A communication step this close to a whole number of ours differs only by the importer's round-off.
const ROUND_OFF: f64 = 1e-6;

pub type Outcome<T = ()> = Result<T, String>;

/// A unit for any model. A copy of one is a saved state.
pub trait Unit: Any {
    fn get(&mut self, references: &[u32], values: &mut [f64]) -> Outcome;
    fn set(&mut self, references: &[u32], values: &[f64]) -> Outcome;
    fn set_start_time(&mut self, time: f64) -> Outcome;
    fn initialise(&mut self) -> Outcome;
    fn step(&mut self, from: f64, length: f64) -> Outcome;
    /// The warnings that have arisen since the last call.
    fn new_warnings(&mut self) -> Vec<Warning>;
    fn time(&self) -> f64;
    fn reset(&mut self);
    fn copy(&self) -> Box<dyn Unit>;
}

pub fn unit<M: Model>() -> Box<dyn Unit> {
    Box::new(Generated::<M>::new())
}

#[derive(Clone)]
struct Generated<M: Model> {
    /// The importer's time. The model's own starts at zero, wherever this does.
    time: f64,
    step: f64,
    /// As they were set. The simulation takes them up when it is next needed, so that parameters
    /// set one by one are checked together.
    params: Vec<f64>,
    inputs: Vec<f64>,
    params_changed: bool,
    initialised: bool,
    simulation: Option<Box<Simulation<M>>>,
    logged: Vec<Warning>,
}

fn message(error: Error) -> String {
    error.to_string()
}

impl<M: Model> Generated<M> {
    const DESCRIPTION: &Description = M::DESCRIPTION;

    fn new() -> Self {
        let Description { params, inputs, step, .. } = Self::DESCRIPTION;
        let [params, inputs] = [params, inputs].map(|list| list.iter().map(|variable| variable.default).collect());
        Self {
            time: 0.0,
            step: *step,
            params,
            inputs,
            params_changed: false,
            initialised: false,
            simulation: None,
            logged: Vec::new(),
        }
    }

    fn slot(reference: u32) -> Outcome<Slot> {
        Slot::at(Self::DESCRIPTION, reference).ok_or_else(|| format!("no variable has the value reference {reference}"))
    }

    fn simulation(&mut self) -> Outcome<&mut Simulation<M>> {
        let simulation = match &mut self.simulation {
            Some(simulation) => simulation,
            absent => {
                let mut simulation = Box::new(Simulation::start(M::default(), &self.params).map_err(message)?);
                let mut settings = simulation.settings();
                if settings.step != self.step {
                    settings.step = self.step;
                    simulation.set_settings(settings).map_err(message)?;
                }
                absent.insert(simulation)
            }
        };
        if self.params_changed {
            simulation.set_param_values(&self.params).map_err(message)?;
            self.params_changed = false;
        }
        simulation.set_input_values(&self.inputs);
        Ok(simulation)
    }

    /// The outputs under the inputs as they are set now. Asking changes nothing that follows.
    fn outputs(&mut self) -> Outcome<Vec<f64>> {
        let (layout, inputs) = (&Self::DESCRIPTION.layout, self.inputs.clone());
        let (simulation, mut outputs) = (self.simulation()?, vec![0.0; layout.outputs]);
        if simulation.point()[layout.input_slots()] == inputs {
            simulation.output_values(&mut outputs);
        } else {
            let mut ahead = Box::new(simulation.clone());
            ahead.apply_inputs().map_err(message)?;
            ahead.output_values(&mut outputs);
        }
        Ok(outputs)
    }
}

impl<M: Model> Unit for Generated<M> {
    fn get(&mut self, references: &[u32], values: &mut [f64]) -> Outcome {
        let mut outputs = Vec::new();
        for (&reference, value) in references.iter().zip(values) {
            *value = match Self::slot(reference)? {
                Slot::Time => self.time,
                Slot::Step => self.step,
                Slot::Param(index) => self.params[index],
                Slot::Input(index) => self.inputs[index],
                Slot::Solved(index) => self.simulation()?.param_values()[index],
                Slot::Output(index) => {
                    if outputs.is_empty() {
                        outputs = self.outputs()?;
                    }
                    outputs[index]
                }
            };
        }
        Ok(())
    }

    fn set(&mut self, references: &[u32], values: &[f64]) -> Outcome {
        for (&reference, &value) in references.iter().zip(values) {
            match Self::slot(reference)? {
                Slot::Input(index) => self.inputs[index] = value,
                Slot::Param(index) if self.initialised => {
                    self.params_changed |= std::mem::replace(&mut self.params[index], value) != value;
                }
                Slot::Param(index) => (self.params[index], self.simulation) = (value, None),
                Slot::Step if !self.initialised => (self.step, self.simulation) = (value, None),
                slot => return Err(format!("`{}` cannot be set now", slot.name(Self::DESCRIPTION))),
            }
        }
        Ok(())
    }

    fn set_start_time(&mut self, time: f64) -> Outcome {
        if self.initialised {
            return Err("the unit has been initialised already; reset it first".to_owned());
        }
        self.time = time;
        Ok(())
    }

    fn initialise(&mut self) -> Outcome {
        self.simulation()?;
        self.initialised = true;
        Ok(())
    }

    fn step(&mut self, from: f64, length: f64) -> Outcome {
        if !self.initialised {
            return Err("the unit must be initialised before it steps".to_owned());
        }
        let is_now = (from - self.time).abs() <= ROUND_OFF * self.step.max(self.time.abs());
        if !is_now {
            return Err(format!("the step starts at {from} s, but the unit is at {} s", self.time));
        }
        let whole = (length / self.step + 0.5).floor() * self.step;
        let duration = if whole > 0.0 && (length - whole).abs() <= ROUND_OFF * self.step { whole } else { length };
        let simulation = self.simulation()?;
        let (before, result) = (simulation.time(), simulation.advance(duration));
        self.time = from + if result.is_ok() { length } else { simulation.time() - before };
        result.map_err(message)
    }

    fn new_warnings(&mut self) -> Vec<Warning> {
        let all = self.simulation.iter().flat_map(|simulation| simulation.warnings());
        let new: Vec<Warning> = all.filter(|new| !self.logged.iter().any(|old| old.is_like(new))).collect();
        self.logged.extend_from_slice(&new);
        new
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn reset(&mut self) {
        *self = Self::new();
    }

    fn copy(&self) -> Box<dyn Unit> {
        Box::new(self.clone())
    }
}
