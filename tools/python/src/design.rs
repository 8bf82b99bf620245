//! Gradients and optimisation.

use std::sync::{Mutex, PoisonError};

use flatmech_study::{Optimization, Progress, Source};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::log::Log;
use crate::model::Value;
use crate::run::{Request, Trace};
use crate::setup::Setup;
use crate::watch::watched;

#[pyclass(frozen, module = "flatmech._native")]
pub struct Differentiable(Mutex<flatmech_study::Differentiable>);

type Gradient = (Vec<(String, f64)>, Vec<(String, Py<PyArray1<f64>>)>);

#[pymethods]
impl Differentiable {
    /// By each parameter, and by each input's rows.
    fn gradient(&self, py: Python<'_>, weights: Vec<(String, PyReadonlyArray1<'_, f64>)>) -> PyResult<Gradient> {
        let (progress, weights) =
            (Progress::default(), Vec::from_iter(weights.iter().map(|(name, own)| (&**name, own.as_array().to_vec()))));
        let weights = Vec::from_iter(weights.iter().map(|(name, own)| (*name, &own[..])));
        let run = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let gradient = watched(py, &progress, None, || run().gradient_watched(&weights, &progress))?;
        Ok((
            gradient.params,
            gradient.inputs.into_iter().map(|(name, rows)| (name, rows.into_pyarray(py).unbind())).collect(),
        ))
    }
}

#[pyfunction]
pub fn differentiate(
    py: Python<'_>,
    setup: &Setup,
    log: Option<Log>,
    request: Request,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Trace, Differentiable)> {
    let study = setup.study(request.duration, request.every);
    let run = watched(py, &study.progress, progress, || study.differentiate(log.map(Source::from).as_ref()))?;
    Ok((Trace::of(py, run.table.clone(), run.param_values().to_vec()), Differentiable(Mutex::new(run))))
}

#[derive(FromPyObject)]
pub struct Wish {
    objective: String,
    is_maximum: bool,
    limits: Vec<String>,
    vary: Vec<(String, [Value; 2])>,
    points: usize,
    duration: Option<f64>,
    time_limit: Option<f64>,
}

#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Optimum {
    params: Vec<(String, f64)>,
    inputs: Vec<(String, Vec<f64>)>,
    duration: f64,
    objective: f64,
    /// Each one's text and value, and whether it is met.
    limits: Vec<(String, f64, bool)>,
    iterations: usize,
    warnings: Vec<String>,
    notes: String,
}

#[pyfunction]
pub fn optimize(py: Python<'_>, setup: &Setup, request: Wish, progress: Option<Py<PyAny>>) -> PyResult<Optimum> {
    let study = setup.study(request.duration, None);
    let flatmech_study::Optimum { params, inputs, duration, objective, limits, iterations, warnings, notes, .. } =
        watched(py, &study.progress, progress, || {
            let wish =
                if request.is_maximum { Optimization::maximize } else { Optimization::minimize }(&request.objective);
            let mut wish = request.limits.iter().fold(wish, |wish, limit| wish.subject_to(limit));
            for (name, [low, high]) in &request.vary {
                let variable = study.varied_variable(name)?;
                wish = wish.vary(name, low.of(&variable)?, high.of(&variable)?);
            }
            (wish.points, wish.time_limit) = (request.points, request.time_limit);
            study.optimize(&wish)
        })?;
    let params = params.into_iter().map(|param| (param.name, param.value)).collect();
    let limits = limits.into_iter().map(|limit| (limit.text, limit.value, limit.is_met)).collect();
    Ok(Optimum { params, inputs, duration, objective, limits, iterations, warnings, notes })
}
