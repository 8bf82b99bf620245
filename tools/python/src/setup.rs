//! A model with the parameters and settings of one run.

use flatmech_study::{Progress, Study};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::failure::of_study;
use crate::model::Model;

#[pyclass(frozen, module = "flatmech._native")]
pub struct Setup(pub Study);

/// A time such as `2 ms`.
#[pyfunction]
pub fn seconds(text: &str) -> PyResult<f64> {
    flatmech_study::internal::time(text).map_err(PyValueError::new_err)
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
        clocked: bool,
    ) -> PyResult<Self> {
        let mut study = Study::new(model.0.clone());
        if params.len() != study.param_values().len() {
            return Err(PyValueError::new_err("one value for each parameter"));
        }
        study.param_values_mut().copy_from_slice(&params);
        study.clocked = clocked;
        let settings = &mut study.settings;
        settings.step = step.unwrap_or(settings.step);
        settings.tolerance = tolerance.map_or(settings.tolerance, |it| (it != f64::INFINITY).then_some(it));
        settings.damping = damping.unwrap_or(settings.damping);
        settings.max_iterations = max_iterations.or(settings.max_iterations);
        study.check().map(|()| Self(study)).map_err(of_study)
    }

    /// The same with some signals' offsets.
    fn with_offsets(&self, offsets: Vec<(String, f64)>) -> PyResult<Self> {
        let mut study = self.0.clone();
        offsets.iter().try_for_each(|(name, value)| study.set_param(name, *value)).map_err(of_study)?;
        Ok(Self(study))
    }

    #[getter]
    fn step(&self) -> f64 {
        self.0.settings.step
    }
}

impl Setup {
    /// For one call, which is watched and stopped on its own.
    pub fn study(&self, duration: Option<f64>, every: Option<f64>) -> Study {
        let mut study = self.0.clone();
        (study.duration, study.every, study.progress) = (duration, every, Progress::default());
        study
    }
}
