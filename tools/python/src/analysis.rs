//! Sweeps, linear models and fits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use flatmech_cli::Failure;
use flatmech_cli::jobs::{LogSummary, Replayed, Request, Solution, Start, Statistic, Tally, Wanted, carriers};
use flatmech_core::generic::Model;
use flatmech_core::internal::Running;
use flatmech_core::{Error, Simulation};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::failure::of_job;
use crate::log::{Log, source};
use crate::setup::Setup;
use crate::watch::{Watch, watched};

/// A pool of its own, as a process that Python forks would wait for ever on the threads of a shared one.
pub fn pool(threads: Option<usize>) -> Result<rayon::ThreadPool, Failure> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build()?)
}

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
    let job = |watch: &Watch| -> Result<_, Failure> {
        let statistics = Statistic::list(setup.description(), &request.statistics)?;
        let log = log.map(|log| LogSummary::of_whole(source(log), setup.description(), Wanted::Nothing)).transpose()?;
        let (duration, period) =
            (setup.duration(request.duration, log.as_ref().map(|log| log.duration))?, request.every.unwrap_or(0.0));
        let run = |params: &[f64]| -> Result<Case, Failure> {
            watch.check()?;
            let (mut tally, mut simulation): (_, Box<dyn Running>) =
                (Tally::new(&statistics), Box::new(setup.start_with(params)?));
            match &log {
                Some(log) => {
                    tally.follow(&mut Replayed::new(simulation, log)?, duration, period, &mut |_| watch.check())
                }
                None => tally.follow(&mut simulation, duration, period, &mut |_| watch.check()),
            }?;
            Ok((tally.results(), tally.warnings.iter().map(ToString::to_string).collect(), None))
        };
        let done = AtomicUsize::new(0);
        let cases = request.cases.par_iter().with_max_len(1).map(|params| {
            let case =
                run(params).unwrap_or_else(|error| (vec![None; statistics.len()], Vec::new(), Some(error.to_string())));
            watch.tick((done.fetch_add(1, Relaxed) + 1) as f64 / request.cases.len() as f64).map(|()| case)
        });
        let cases = pool(request.threads)?.install(|| cases.collect::<Result<_, _>>())?;
        Ok((statistics.iter().map(|statistic| statistic.name.clone()).collect(), cases))
    };
    watched(py, progress.as_ref(), job)?.map_err(of_job)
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

pub fn linear(model: &Model, simulation: &Simulation<Model>) -> Result<Linear, Error> {
    let (linear, layout) = (simulation.linearize()?, &model.checked().description.layout);
    let mut outputs = vec![0.0; layout.outputs];
    simulation.output_values(&mut outputs);
    Ok(Linear {
        modes: linear.modes.iter().map(|mode| [mode.real, mode.imaginary, mode.frequency, mode.damping]).collect(),
        carriers: linear.modes.iter().map(|mode| carriers(&linear, mode)).collect(),
        names: [linear.states, linear.inputs, linear.outputs],
        matrices: [linear.a, linear.b, linear.c, linear.d],
        values: [simulation.point()[layout.input_slots()].to_vec(), outputs],
        warnings: linear.warnings,
    })
}

/// The values to meet, each in SI or else as text, and the inputs that may change.
type Trim = (Vec<(String, Option<f64>, String)>, Vec<String>);

/// Gives the linear model after `at` seconds of the cycle, and the warnings up to then. Inputs that are NaN follow the cycle.
#[pyfunction]
pub fn linearize(
    py: Python<'_>,
    setup: &Setup,
    at: f64,
    inputs: Vec<f64>,
    trim: Option<Trim>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Linear, Vec<String>)> {
    let job = |watch: &Watch| -> Result<_, Failure> {
        let mut simulation = setup.start()?;
        let mut warnings = setup.model.start_warnings(simulation.point());
        crate::simulation::advance(&mut simulation, at, watch, |it, span| it.advance_holding(span, &inputs))?;
        if at == 0.0 {
            simulation.hold_inputs(&inputs)?;
        }
        warnings.extend(simulation.warnings().map(|warning| warning.to_string()));
        if let Some((wanted, free)) = &trim {
            let mut targets = Vec::new();
            for (name, number, text) in wanted {
                let variable = simulation.trim_target(name)?;
                targets
                    .push((name.as_str(), number.map_or_else(|| flatmech_cli::jobs::value_of(&variable, text), Ok)?));
            }
            simulation.trim(&targets, &free.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        Ok((linear(&setup.model, &simulation)?, warnings))
    };
    watched(py, progress.as_ref(), job)?.map_err(of_job)
}

#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Fitted {
    names: Vec<String>,
    values: Vec<f64>,
    covariance: Vec<f64>,
    residuals: Vec<(String, f64)>,
    iterations: usize,
    warnings: Vec<String>,
    notes: String,
}

#[derive(FromPyObject)]
pub struct Fit {
    /// Each is `NAME` or `NAME=LOW..HIGH`.
    estimate: Vec<String>,
    duration: Option<f64>,
    fit_start: Option<bool>,
    robust: bool,
}

#[pyfunction]
pub fn fit(
    py: Python<'_>,
    setup: &Setup,
    logs: Vec<Log>,
    request: Fit,
    progress: Option<Py<PyAny>>,
) -> PyResult<Fitted> {
    let job = |watch: &Watch| -> Result<_, Failure> {
        let request = Request {
            model: &setup.model,
            settings: setup.settings,
            params: &setup.params,
            logs: logs.into_iter().map(source).collect(),
            estimate: &request.estimate,
            duration: request.duration,
            start: request.fit_start.map(|is_fitted| if is_fitted { Start::Fitted } else { Start::Model }),
            is_robust: request.robust,
        };
        let Solution { params, fitted, covariance, residuals, iterations, warnings, summary } =
            request.solve(&|share| share.map_or_else(|| watch.check(), |share| watch.tick(share)))?;
        Ok(Fitted {
            names: fitted.iter().map(|&param| setup.description().params[param].name.to_string()).collect(),
            values: fitted.iter().map(|&param| params[param]).collect(),
            covariance: covariance.as_slice().to_vec(),
            residuals,
            iterations,
            warnings,
            notes: summary,
        })
    };
    watched(py, progress.as_ref(), job)?.map_err(of_job)
}
