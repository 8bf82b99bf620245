//! A model on either solver, so that the rest of the crate is compiled once for all of them.

use flatmech::view::{Circuit, Scenery};
use flatmech::{Model, Simulation, Solver, Variable, Warning, generic};
use flatmech_soil::{Coupling, Soil};

const GENERIC: &str = "the generic solver";

type Started = Result<Box<dyn Running>, flatmech::Error>;
type Start = fn(&[(&str, f64)]) -> Started;

/// A model that can be driven.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(crate) model: generic::Model,
    generated: Option<Start>,
}

impl Machine {
    /// A model that [`flatmech::mechanism!`] has compiled.
    #[must_use]
    pub fn generated<M: Model>() -> Self {
        let start: Start = |params| Ok(Box::new(Simulation::<M>::with_params(params)?));
        Self { model: generic::Model::of::<M>(), generated: Some(start) }
    }

    /// A model that was read at run time, be it compiled since or on the generic solver.
    #[must_use]
    pub fn generic(model: generic::Model) -> Self {
        Self { model, generated: None }
    }

    /// The two solvers agree closely, but not to the bit.
    pub(crate) fn solver(&self) -> &'static str {
        if self.generated.is_some() || self.model.is_compiled() { "generated code" } else { GENERIC }
    }

    /// The same model on the generic solver, if that is the one named.
    pub(crate) fn on_solver(self, solver: &str) -> Self {
        if solver == GENERIC { Self::generic(self.model.interpreted()) } else { self }
    }

    pub(crate) fn start(&self, params: &[(&str, f64)]) -> Started {
        match self.generated {
            Some(start) => start(params),
            None => Ok(Box::new(self.model.start(params)?)),
        }
    }
}

/// A [`Simulation`] of any solver.
pub trait Running: Send {
    fn set_inputs(&mut self, inputs: &[f64]);
    fn step(&mut self) -> Result<(), flatmech::Error>;
    fn couple(&self, parts: &flatmech_soil::Machine, soil: &mut Soil) -> Result<Coupling, flatmech_soil::Error>;
    fn exchange(
        &mut self,
        coupling: &Coupling,
        outputs: &[f64],
        soil: &mut Soil,
        inputs: &mut [f64],
    ) -> Result<(), flatmech_soil::Error>;
    fn time(&self) -> f64;
    fn warnings(&self) -> Vec<Warning>;
    fn start_warnings(&self, model: &generic::Model) -> Vec<String>;
    fn step_length(&self) -> f64;
    fn params(&self) -> Vec<(Variable<'_>, f64)>;
    fn inputs(&self) -> Vec<Variable<'_>>;
    fn outputs(&self) -> Vec<Variable<'_>>;
    fn output_values(&self, values: &mut [f64]);
    /// The inputs at evenly spaced times of the model's cycle, if it has one.
    fn cycle_samples(&self) -> Vec<Vec<f64>>;
    fn scenery(&self, model: &generic::Model) -> Scenery;
    fn poses(&self, scenery: &Scenery) -> Vec<f32>;
    fn circuit(&self, model: &generic::Model) -> Option<Circuit>;
    fn readings(&self, circuit: &mut Circuit) -> Vec<f32>;
}

const CYCLE_SAMPLES: u32 = 500;

impl<S: Solver> Running for Simulation<S> {
    fn set_inputs(&mut self, inputs: &[f64]) {
        self.set_input_values(inputs);
    }

    fn step(&mut self) -> Result<(), flatmech::Error> {
        Simulation::step(self)
    }

    fn couple(&self, parts: &flatmech_soil::Machine, soil: &mut Soil) -> Result<Coupling, flatmech_soil::Error> {
        Coupling::new(parts, self, soil)
    }

    fn exchange(
        &mut self,
        coupling: &Coupling,
        outputs: &[f64],
        soil: &mut Soil,
        inputs: &mut [f64],
    ) -> Result<(), flatmech_soil::Error> {
        coupling.exchange_outputs(outputs, self, soil, inputs)
    }

    fn time(&self) -> f64 {
        Simulation::time(self)
    }

    fn warnings(&self) -> Vec<Warning> {
        Simulation::warnings(self).collect()
    }

    fn start_warnings(&self, model: &generic::Model) -> Vec<String> {
        model.start_warnings(self.point())
    }

    fn step_length(&self) -> f64 {
        self.settings().step
    }

    fn params(&self) -> Vec<(Variable<'_>, f64)> {
        self.param_list().zip(self.param_values().iter().copied()).collect()
    }

    fn inputs(&self) -> Vec<Variable<'_>> {
        self.input_list().collect()
    }

    fn outputs(&self) -> Vec<Variable<'_>> {
        self.output_list().collect()
    }

    fn output_values(&self, values: &mut [f64]) {
        Simulation::output_values(self, values);
    }

    fn cycle_samples(&self) -> Vec<Vec<f64>> {
        let Some(duration) = self.cycle_duration() else { return Vec::new() };
        (0..=CYCLE_SAMPLES).map(|k| self.cycle_inputs(duration * f64::from(k) / f64::from(CYCLE_SAMPLES))).collect()
    }

    fn scenery(&self, model: &generic::Model) -> Scenery {
        Scenery::new(model, self)
    }

    fn poses(&self, scenery: &Scenery) -> Vec<f32> {
        scenery.poses(self)
    }

    fn circuit(&self, model: &generic::Model) -> Option<Circuit> {
        Circuit::new(model, self)
    }

    fn readings(&self, circuit: &mut Circuit) -> Vec<f32> {
        circuit.readings(self)
    }
}
