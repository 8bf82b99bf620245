//! A whole run, plain or filtered, as columns of numbers.

use flatmech_cli::Failure;
use flatmech_cli::jobs::{self, Course, Estimation, LogSummary, Recorder, Replayed, Undefined, Wanted};
use flatmech_core::Balance;
use flatmech_core::internal::{Running, steps_in};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::failure::of_job;
use crate::log::{Log, source};
use crate::setup::Setup;
use crate::watch::{Watch, watched};

/// What to keep of a run.
#[derive(FromPyObject)]
pub struct Request {
    duration: Option<f64>,
    every: Option<f64>,
    /// Whether to keep the report and the energy balance too, which slows the run.
    in_full: bool,
}

type Entries = Vec<(String, f64)>;

/// It holds the rows up to a failure too.
#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Trace {
    titles: Vec<String>,
    columns: Vec<Py<PyArray1<f64>>>,
    params: Vec<f64>,
    warnings: Vec<String>,
    notes: String,
    failure: Option<String>,
    html: Option<String>,
    /// What was supplied, useful, stored and lost, and the error.
    balance: Option<([Entries; 4], f64)>,
}

fn lists(balance: Balance) -> ([Entries; 4], f64) {
    let error = balance.error();
    let lists = [balance.supplied, balance.useful, balance.stored, balance.lost];
    (lists.map(|list| list.into_iter().map(|entry| (entry.name, entry.energy)).collect()), error)
}

/// The trace, and its columns apart, as arrays cannot be made without the interpreter.
type Recorded = Result<(Trace, Vec<Vec<f64>>), Failure>;

fn record(setup: &Setup, course: &mut dyn Course, duration: f64, request: &Request, watch: &Watch) -> Recorded {
    let step = setup.settings.step;
    let (stride @ 1.., true) = request.every.map_or((1, true), |every| steps_in(every, step)) else {
        return Err(format!("`every` must be a whole number of steps of {step} s; change it, or give a `step`").into());
    };
    let outputs = setup.description().outputs.iter().map(|output| output.name.to_string());
    let titles: Vec<String> = ["t".to_owned()].into_iter().chain(outputs).chain(course.titles()).collect();
    let (mut columns, mut values) = (vec![Vec::new(); titles.len()], vec![0.0; setup.description().outputs.len()]);
    let mut warnings = setup.model.start_warnings(course.simulation().point());
    let mut recording = request.in_full.then(|| Recorder::new(setup.model.clone(), course));
    let mut undefined = Undefined::new(setup.description());
    let outcome = jobs::follow(course, duration, |course, step| {
        let (simulation, is_row) = (course.simulation(), step.map_or(stride == 1, |step| step.is_multiple_of(stride)));
        if is_row || request.in_full {
            simulation.output_values(&mut values);
            undefined.note(course, &values);
        }
        recording.iter_mut().for_each(|recording| recording.record(course, &values));
        if is_row {
            let cells = course.cells().into_iter().map(|cell| cell.unwrap_or(f64::NAN));
            let row = [jobs::round_time(course.clock())].into_iter().chain(values.iter().copied()).chain(cells);
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
        watch.tick(simulation.time() / duration)
    });
    watch.check()?;
    let (simulation, failure) = (course.simulation(), outcome.err().map(|failure| failure.to_string()));
    warnings.extend(recording.iter().flat_map(Recorder::warnings).cloned());
    warnings.extend(course.warnings(duration));
    warnings.extend(undefined.warnings(course));
    let all_warnings = [setup.model.text_warnings(), warnings.clone()].concat();
    let html = recording.map(|recording| recording.html(course, failure.clone(), &all_warnings));
    let (params, balance) = (simulation.param_values().to_vec(), simulation.balance().map(lists));
    Ok((
        Trace { titles, columns: Vec::new(), params, warnings, notes: course.notes(), failure, html, balance },
        columns,
    ))
}

fn finish(py: Python<'_>, recorded: Recorded) -> PyResult<Trace> {
    let (trace, columns) = recorded.map_err(of_job)?;
    Ok(Trace { columns: columns.into_iter().map(|column| column.into_pyarray(py).unbind()).collect(), ..trace })
}

#[pyfunction]
pub fn run(
    py: Python<'_>,
    setup: &Setup,
    log: Option<Log>,
    request: Request,
    progress: Option<Py<PyAny>>,
) -> PyResult<Trace> {
    let job = |watch: &Watch| {
        let log =
            log.map(|log| LogSummary::of(source(log), setup.description(), Wanted::AnyMeasurements)).transpose()?;
        let duration = setup.duration(request.duration, log.as_ref().map(|log| log.duration))?;
        let simulation: Box<dyn Running> = Box::new(setup.start()?);
        let mut simulation = if request.in_full { simulation.metered() } else { simulation };
        match &log {
            Some(log) => record(setup, &mut Replayed::new(simulation, log)?, duration, &request, watch),
            None => record(setup, &mut simulation, duration, &request, watch),
        }
    };
    finish(py, watched(py, progress.as_ref(), job)?)
}

/// `tuning` is the gate, and each change as `NAME=VALUE`.
#[pyfunction]
pub fn estimate(
    py: Python<'_>,
    setup: &Setup,
    log: Log,
    tuning: (Option<f64>, Vec<String>),
    request: Request,
    progress: Option<Py<PyAny>>,
) -> PyResult<Trace> {
    let job = |watch: &Watch| {
        let tuning = jobs::tuning(false, tuning.0, &tuning.1)?;
        let begin = |params: &[f64]| jobs::begin_filter(setup.model.clone(), params, &|_| setup.settings, tuning);
        let mut course = Estimation::new((&begin, &setup.params), setup.description(), source(log), true)?;
        let duration = request.duration.unwrap_or(course.duration());
        record(setup, &mut course, duration, &request, watch)
    };
    finish(py, watched(py, progress.as_ref(), job)?)
}
