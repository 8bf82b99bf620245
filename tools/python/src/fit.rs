//! Fits and validations.

use flatmech_study::internal::matches;
use flatmech_study::{Found, Source, Spread};
use pyo3::prelude::*;

use crate::log::Log;
use crate::model::Value;
use crate::setup::Setup;
use crate::watch::watched;

#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Fitted {
    names: Vec<String>,
    values: Vec<f64>,
    covariance: Vec<Vec<f64>>,
    /// The log, the name and the value of what was found for single logs.
    own: Vec<(String, String, f64)>,
    undetermined: Vec<String>,
    residuals: Vec<(String, f64)>,
    iterations: usize,
    warnings: Vec<String>,
    notes: String,
}

#[derive(FromPyObject)]
pub struct Fit {
    /// Each name, with its bounds if it has any.
    estimate: Vec<(String, Option<[Value; 2]>)>,
    spread: Vec<(String, Value)>,
    duration: Option<f64>,
    robust: bool,
    time_limit: Option<f64>,
    threads: Option<usize>,
}

#[pyfunction]
pub fn fit(
    py: Python<'_>,
    setup: &Setup,
    logs: Vec<Log>,
    request: Fit,
    progress: Option<Py<PyAny>>,
) -> PyResult<Fitted> {
    let (mut study, logs) = (setup.study(request.duration, None), Vec::from_iter(logs.into_iter().map(Source::from)));
    study.threads = request.threads;
    let flatmech_study::Fitted {
        names,
        values,
        covariance,
        found,
        undetermined,
        residuals,
        iterations,
        warnings,
        notes,
        ..
    } = watched(py, &study.progress, progress, || {
        let mut fit = flatmech_study::Fit::default();
        for (name, bounds) in &request.estimate {
            let Some([low, high]) = bounds else {
                fit = fit.and(name);
                continue;
            };
            for variable in matches(&study, name)? {
                fit = fit.within(&variable.name, low.of(&variable)?, high.of(&variable)?);
            }
        }
        for (name, spread) in request.spread {
            fit = fit.spread(
                &name,
                match spread {
                    Value::Number(amount) => Spread::Amount(amount),
                    Value::Text(text) => Spread::Text(text),
                },
            );
        }
        (fit.robust, fit.time_limit) = (request.robust, request.time_limit);
        study.fit(&logs, &fit)
    })?;
    let own = found.into_iter().filter_map(|Found { name, value, log, .. }| Some((log?, name, value))).collect();
    Ok(Fitted { names, values, covariance, own, undetermined, residuals, iterations, warnings, notes })
}

/// A log's name, each signal's root mean square error, and why its run failed.
type Checked = (String, Vec<(String, f64)>, Option<String>);

#[pyclass(frozen, get_all, module = "flatmech._native")]
pub struct Validated {
    logs: Vec<Checked>,
    means: Vec<(String, f64)>,
    warnings: Vec<String>,
    text: String,
    html: String,
}

#[pyfunction]
pub fn validate(
    py: Python<'_>,
    setup: &Setup,
    logs: Vec<Log>,
    duration: Option<f64>,
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Validated> {
    let (mut study, logs) = (setup.study(duration, None), Vec::from_iter(logs.into_iter().map(Source::from)));
    study.threads = threads;
    let validation = watched(py, &study.progress, progress, || study.validate(&logs))?;
    let errors = |log: &flatmech_study::Checked| log.signals.iter().map(|it| (it.name.clone(), it.rms)).collect();
    Ok(Validated {
        logs: validation.logs.iter().map(|log| (log.name.clone(), errors(log), log.failure.clone())).collect(),
        means: validation.means(),
        warnings: validation.warnings(),
        text: validation.to_string(),
        html: flatmech_report::validation_page(study.model(), &validation),
    })
}
