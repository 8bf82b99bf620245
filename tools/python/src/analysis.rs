//! Sweeps, linear models and fits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use flatmech_cli::Failure;
use flatmech_cli::jobs::{LogSummary, Problem, Replayed, Solution, Statistic, Tally};
use flatmech_core::Linearization;
use flatmech_core::internal::Running;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::failure::of_job;
use crate::setup::{Log, Setup, source};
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
        let log = log.map(|log| LogSummary::of(source(log), setup.description(), &[])).transpose()?;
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

/// The names of the states, inputs and outputs, the four matrices, and each mode's parts, frequency and damping.
pub type Linear = ([Vec<String>; 3], [Vec<Vec<f64>>; 4], Vec<[f64; 4]>);

pub fn linear(Linearization { states, inputs, outputs, a, b, c, d, modes, .. }: Linearization) -> Linear {
    let modes = modes.iter().map(|mode| [mode.real, mode.imaginary, mode.frequency, mode.damping]);
    ([states, inputs, outputs], [a, b, c, d], modes.collect())
}

/// Gives the linear model after `at` seconds of the cycle, and the warnings up to then. Inputs that are NaN follow the cycle.
#[pyfunction]
pub fn linearize(
    py: Python<'_>,
    setup: &Setup,
    at: f64,
    inputs: Vec<f64>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Linear, Vec<String>)> {
    let job = |watch: &Watch| -> Result<_, Failure> {
        let mut simulation = setup.start()?;
        let mut warnings = setup.model.start_warnings(simulation.point());
        crate::simulation::advance(&mut simulation, at, watch, |it, span| it.advance_holding(span, &inputs))?;
        if at == 0.0 {
            let defaults = setup.description().inputs.iter().map(|input| input.default);
            let held = inputs.iter().zip(defaults).map(|(&held, default)| if held.is_nan() { default } else { held });
            simulation.set_input_values(&held.collect::<Vec<_>>());
            simulation.apply_inputs()?;
        }
        warnings.extend(simulation.warnings().map(|warning| warning.to_string()));
        Ok((linear(simulation.linearize()?), warnings))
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

#[pyfunction]
pub fn fit(
    py: Python<'_>,
    setup: &Setup,
    log: Log,
    names: Vec<String>,
    duration: Option<f64>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Fitted> {
    let job = |watch: &Watch| -> Result<_, Failure> {
        let adjust = |_| setup.settings;
        let problem = Problem::new(&setup.model, source(log), &names, &adjust, duration)?;
        let Solution { params, covariance, residuals, iterations, doubts } =
            problem.solve(setup.params.clone(), &|share| watch.tick(share))?;
        let residuals = problem.variables.iter().zip(residuals).filter(|(_, (count, _))| *count > 0);
        Ok(Fitted {
            names: problem.chosen.iter().map(|&param| setup.description().params[param].name.to_string()).collect(),
            values: problem.chosen.iter().map(|&param| params[param]).collect(),
            covariance: covariance.as_slice().to_vec(),
            residuals: residuals.map(|(variable, (_, size))| (variable.name.to_string(), size)).collect(),
            iterations,
            warnings: doubts,
            notes: problem.summary.notes.clone(),
        })
    };
    watched(py, progress.as_ref(), job)?.map_err(of_job)
}
