//! A model with the parameters and settings of one run.

use flatmech_cli::jobs;
use flatmech_core::generic;
use flatmech_core::{Error, Settings, Simulation};
use flatmech_layout::Description;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::model::Model;

#[pyclass(frozen, module = "flatmech._native")]
pub struct Setup {
    pub model: generic::Model,
    pub params: Vec<f64>,
    pub settings: Settings,
}

/// A time such as `2 ms`.
#[pyfunction]
pub fn seconds(text: &str) -> PyResult<f64> {
    jobs::time(text).map_err(PyValueError::new_err)
}

#[pymethods]
impl Setup {
    /// An infinite tolerance turns error control off.
    #[new]
    fn new(
        model: &Model,
        params: Vec<f64>,
        step: Option<f64>,
        tolerance: Option<f64>,
        damping: Option<f64>,
        max_iterations: Option<u32>,
    ) -> PyResult<Self> {
        let mut settings = Settings::of(model.description(), model.0.is_compiled());
        settings.step = step.unwrap_or(settings.step);
        settings.tolerance = tolerance.map_or(settings.tolerance, |it| (it != f64::INFINITY).then_some(it));
        settings.damping = damping.unwrap_or(settings.damping);
        settings.max_iterations = max_iterations.or(settings.max_iterations);
        match settings.complaint(model.description()) {
            _ if params.len() != model.description().params.len() => {
                Err(PyValueError::new_err("one value for each parameter"))
            }
            Some(complaint) => Err(PyValueError::new_err(complaint)),
            None => Ok(Self { model: model.0.clone(), params, settings }),
        }
    }

    #[getter]
    fn step(&self) -> f64 {
        self.settings.step
    }
}

impl Setup {
    pub fn description(&self) -> &Description {
        &self.model.checked().description
    }

    pub fn start_with(&self, params: &[f64]) -> Result<Simulation<generic::Model>, Error> {
        let mut simulation = Simulation::start(self.model.clone(), params)?;
        simulation.set_settings(self.settings).map(|()| simulation)
    }

    pub fn start(&self) -> Result<Simulation<generic::Model>, Error> {
        self.start_with(&self.params)
    }

    /// The duration that is asked for, or else that of the log, or else that of the cycle.
    pub fn duration(&self, asked: Option<f64>, logged: Option<f64>) -> Result<f64, &'static str> {
        let duration = asked.or(logged.filter(|logged| *logged > 0.0)).or(self.description().duration);
        duration.ok_or("the model has no `cycle { duration: .. }`; give a `duration`")
    }
}
