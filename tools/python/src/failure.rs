//! Errors and warnings, as Python has them.

use flatmech_core::generic::LoadError;
use flatmech_core::{Error, ErrorKind};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::import_exception!(flatmech.errors, ModelError);
pyo3::import_exception!(flatmech.errors, SimulationError);
pyo3::import_exception!(flatmech.errors, UnknownName);

pub fn of_text(error: LoadError) -> PyErr {
    let problems = error.problems().iter().map(|it| (it.file.clone(), it.line, it.column, it.message.clone()));
    ModelError::new_err((error.to_string(), problems.collect::<Vec<_>>()))
}

pub fn of_run(error: Error) -> PyErr {
    of_study(error.into())
}

/// What is neither the text's fault nor the run's lies in the caller's data.
pub fn of_study(error: flatmech_study::Error) -> PyErr {
    match error.kind() {
        Some(ErrorKind::UnknownName) => UnknownName::new_err(error.to_string()),
        Some(ErrorKind::InvalidValue) | None => PyValueError::new_err(error.to_string()),
        Some(_) => SimulationError::new_err(error.to_string()),
    }
}

pub fn warn(py: Python<'_>, messages: Vec<String>) -> PyResult<()> {
    if !messages.is_empty() {
        py.import("flatmech.errors")?.call_method1("warn", (messages,))?;
    }
    Ok(())
}
