//! The circuit diagram, and the numbers that colour and move it.

use std::fmt;

use flatmech_core::{Simulation, Solver, generic};
use flatmech_diagram::Diagram;
use flatmech_dsl::Equations;
use serde_json::{Value, json};

/// A model's hydraulic circuit in the symbols of ISO 1219, under one set of parameters.
///
/// `new Circuit(element, diagram)` from `flatmech/circuit` takes [`Self::to_json`], and `circuit.show(readings)` draws.
pub struct Circuit {
    model: generic::Model,
    diagram: Diagram,
    equations: Equations<f64>,
}

impl Circuit {
    /// Takes the parameters from a simulation of `model`. There is none if the model has no hydraulic parts, or over 400.
    ///
    /// # Panics
    /// If the simulation is of a model of another size.
    #[must_use]
    pub fn new<S: Solver>(model: &generic::Model, simulation: &Simulation<S>) -> Option<Self> {
        Self::at(&model.as_in(simulation.description()), simulation.point())
    }

    pub(crate) fn at(model: &generic::Model, point: &[f64]) -> Option<Self> {
        super::assert_fits(model, point);
        let params = &point[model.checked().description.layout.param_slots()];
        let (diagram, mut equations) = (Diagram::under(model.checked(), params).ok()?, Equations::new(model.checked()));
        equations.prepare(model.checked(), point);
        Some(Self { model: model.clone(), diagram, equations })
    }

    /// The sheets of the diagram, as the page takes them.
    #[must_use]
    pub fn to_json(&self) -> String {
        self.to_value().to_string()
    }

    /// `page/circuit.js` has the types.
    pub(crate) fn to_value(&self) -> Value {
        let sheets = self.diagram.sheets.iter().map(|sheet| json!({ "size": sheet.size, "content": sheet.content }));
        json!({ "sheets": Value::from_iter(sheets), "style": flatmech_diagram::STYLE, "pressures": self.diagram.pressure_count() })
    }

    /// Each volume's pressure in pascals, and then the share of its travel that each spool and piston has made.
    #[must_use]
    pub fn readings<S: Solver>(&mut self, simulation: &Simulation<S>) -> Vec<f32> {
        self.readings_at(simulation.point())
    }

    pub(crate) fn readings_at(&mut self, point: &[f64]) -> Vec<f32> {
        self.diagram.readings(self.model.checked(), &mut self.equations, point)
    }
}

impl fmt::Debug for Circuit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Circuit").field("model", &self.model.name()).finish_non_exhaustive()
    }
}
