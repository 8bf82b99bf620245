//! Sweeps and linear models.

use flatmech_core::generic::Model;
use flatmech_core::{Error, Simulation};
use flatmech_study::{Cases, Source};
use pyo3::prelude::*;

use crate::log::Log;
use crate::model::Value;
use crate::setup::Setup;
use crate::watch::watched;

#[derive(FromPyObject)]
pub struct Sweep {
    /// Every parameter of each case.
    cases: Vec<Vec<f64>>,
    statistics: Vec<String>,
    duration: Option<f64>,
    every: Option<f64>,
    threads: Option<usize>,
}

/// A case's statistics, its warnings, and why it failed.
type Case = (Vec<Option<f64>>, Vec<String>, Option<String>);

/// Gives the statistics' names, and the cases.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    setup: &Setup,
    log: Option<Log>,
    request: Sweep,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<String>, Vec<Case>)> {
    let mut study = setup.study(request.duration, request.every);
    study.threads = request.threads;
    watched(py, &study.progress, progress, || {
        let names: Vec<&str> = study.model().param_list().map(|param| param.name).collect();
        let cases = Cases::listed(&study, &names, request.cases)?;
        let statistics: Vec<&str> = request.statistics.iter().map(String::as_str).collect();
        let (mut sweep, mut rows) = (study.sweep(&cases, &statistics, log.map(Source::from).as_ref())?, Vec::new());
        while let Some(case) = sweep.next() {
            let warnings = case.warnings.iter().map(|warning| sweep.worded(warning)).collect();
            rows.push((case.statistics, warnings, case.error.map(|error| error.to_string())));
        }
        Ok((sweep.titles(), rows))
    })
}

#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Linear {
    /// Of the states, the inputs and the outputs.
    names: [Vec<String>; 3],
    matrices: [Vec<Vec<f64>>; 4],
    /// Each one's parts, frequency and damping, and the states that carry it.
    modes: Vec<[f64; 4]>,
    carriers: Vec<Vec<(String, f64)>>,
    /// The inputs and the outputs at which it was taken.
    values: [Vec<f64>; 2],
    warnings: Vec<String>,
}

pub fn linear(simulation: &Simulation<Model>) -> Result<Linear, Error> {
    let (linear, layout) = (simulation.linearize()?, &simulation.description().layout);
    let mut outputs = vec![0.0; layout.outputs];
    simulation.output_values(&mut outputs);
    Ok(Linear {
        modes: linear.modes.iter().map(|mode| [mode.real, mode.imaginary, mode.frequency, mode.damping]).collect(),
        carriers: linear.modes.iter().map(|mode| linear.carriers(mode)).collect(),
        names: [linear.states, linear.inputs, linear.outputs],
        matrices: [linear.a, linear.b, linear.c, linear.d],
        values: [simulation.point()[layout.input_slots()].to_vec(), outputs],
        warnings: linear.warnings,
    })
}

/// The values to meet, and the inputs that may change.
type Trim = (Vec<(String, Value)>, Vec<String>);

/// Gives the linear model after `at` seconds of the cycle, and the warnings up to then. Inputs that have no value follow the cycle.
#[pyfunction]
pub fn linearize(
    py: Python<'_>,
    setup: &Setup,
    at: f64,
    inputs: Vec<Option<f64>>,
    trim: Option<Trim>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Linear, Vec<String>)> {
    let study = setup.study(None, None);
    watched(py, &study.progress, progress, || {
        let mut warnings = Vec::new();
        let mut simulation = study.follow(at, &inputs, &mut warnings)?;
        if let Some((wanted, free)) = &trim {
            let mut targets = Vec::new();
            for (name, value) in wanted {
                targets.push((name.as_str(), value.of(&simulation.trim_target(name)?)?));
            }
            simulation.trim(&targets, &free.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        Ok((linear(&simulation)?, warnings))
    })
}
