//! A whole run, plain or filtered, as columns of numbers.

use flatmech_core::{Balance, Tuning};
use flatmech_report::Recording;
use flatmech_study::internal::{Caution, Detail, Run, tuning_field};
use flatmech_study::{Error, Source, Study, Table};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::log::Log;
use crate::model::Value;
use crate::setup::Setup;
use crate::watch::watched;

/// What to keep of a run.
#[derive(FromPyObject)]
pub struct Request {
    pub duration: Option<f64>,
    pub every: Option<f64>,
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
    events: Vec<(f64, String)>,
    warnings: Vec<String>,
    notes: String,
    failure: Option<String>,
    html: Option<String>,
    /// What was supplied, useful, stored and lost, and the error.
    balance: Option<([Entries; 4], f64)>,
}

impl Trace {
    /// That of a run which has ended well.
    pub fn of(py: Python<'_>, Table { titles, columns, events, warnings, notes, .. }: Table, params: Vec<f64>) -> Self {
        let columns = columns.into_iter().map(|column| column.into_pyarray(py).unbind()).collect();
        Self { titles, columns, params, events, warnings, notes, failure: None, html: None, balance: None }
    }
}

fn lists(balance: Balance) -> ([Entries; 4], f64) {
    let error = balance.error();
    let lists = [balance.supplied, balance.useful, balance.stored, balance.lost];
    (lists.map(|list| list.into_iter().map(|entry| (entry.name, entry.energy)).collect()), error)
}

/// `begin` gives the run to follow.
fn record(
    py: Python<'_>,
    setup: &Setup,
    request: &Request,
    show: Option<Py<PyAny>>,
    begin: impl for<'s> FnOnce(&'s Study, Detail) -> Result<Run<'s>, Error> + Send,
) -> PyResult<Trace> {
    let study = setup.study(request.duration, request.every);
    // The columns stay apart, as arrays cannot be made without the interpreter.
    let (trace, columns) = watched(py, &study.progress, show, || {
        let mut run = begin(&study, if request.in_full { Detail::Full } else { Detail::Rows })?;
        if request.in_full {
            run.visit_every_step();
        }
        let mut recording = request.in_full.then(|| Recording::new(&run, 0));
        let (Table { titles, columns, events, mut warnings, cautions, notes, .. }, outcome) =
            Table::of(&mut run, |run| recording.iter_mut().for_each(|recording| recording.record(run)));
        study.progress.check()?;
        let of_meshes = recording.as_ref().map_or(&[][..], Recording::warnings);
        warnings.extend_from_slice(of_meshes);
        let failure = outcome.err().map(|error| error.to_string());
        let of_text = study.model().text_warnings().into_iter().map(Caution::from);
        let all_warnings = Vec::from_iter(of_text.chain(cautions).chain(of_meshes.iter().cloned().map(Caution::from)));
        let html = recording.map(|recording| recording.html(&run, failure.clone(), &all_warnings));
        let (params, balance) = (run.simulation().param_values().to_vec(), run.balance().map(lists));
        Ok((Trace { titles, columns: Vec::new(), params, events, warnings, notes, failure, html, balance }, columns))
    })?;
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
    record(py, setup, &request, progress, |study, detail| study.begin(log.map(Source::from).as_ref(), detail))
}

/// `tuning` is the gate, each spread or noise to change, and whether to smooth.
#[pyfunction]
pub fn estimate(
    py: Python<'_>,
    setup: &Setup,
    log: Log,
    tuning: (Option<f64>, Vec<(String, Value)>, bool),
    request: Request,
    progress: Option<Py<PyAny>>,
) -> PyResult<Trace> {
    record(py, setup, &request, progress, |study, detail| {
        let ((gate, changes, smooth), mut tuning) = (tuning, Tuning::default());
        tuning.gate = gate;
        for (name, value) in changes {
            let (variable, field) = tuning_field(&mut tuning, &name)?;
            *field = value.of(&variable)?;
        }
        Ok(study.begin_estimate(&log.into(), tuning, detail)?.smoothed(smooth))
    })
}
