//! A model's `study` statements.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::setup::Setup;
use crate::watch::watched;

/// The columns by their titles, each row's limit, the grid's shape, and the warnings.
type Sheet = (Vec<(String, Py<PyArray1<f64>>)>, Option<Vec<String>>, Vec<usize>, Vec<String>);

#[pyfunction]
pub fn study(py: Python<'_>, setup: &Setup, name: &str, progress: Option<Py<PyAny>>) -> PyResult<Sheet> {
    let study = setup.study(None, None);
    let sheet = watched(py, &study.progress, progress, || study.sheet(name))?;
    let columns = sheet.columns.into_iter().map(|column| column.into_pyarray(py).unbind());
    Ok((sheet.titles.into_iter().zip(columns).collect(), sheet.limits, sheet.shape, sheet.warnings))
}
