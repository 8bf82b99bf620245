//! A checked model, and its variables.

use std::path::PathBuf;

use flatmech_cli::jobs::{estimate_statements, value_of};
use flatmech_core::generic;
use flatmech_core::internal::find;
use flatmech_dsl::File;
use flatmech_layout::{Description, Variable};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::failure::{of_job, of_run, of_text};

/// The path and text of each shipped file.
const SHIPPED: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

#[pyclass(frozen, module = "flatmech._native")]
pub struct Model(pub generic::Model);

/// A number in SI, or text with a unit.
pub fn quantity(variable: &Variable, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    match value.cast::<PyString>() {
        Ok(text) => value_of(variable, &text.to_cow()?).map_err(PyValueError::new_err),
        Err(_) => value.extract(),
    }
}

fn as_files(files: Vec<(String, String)>) -> Vec<File> {
    files.into_iter().map(|(path, text)| File::new(path, text)).collect()
}

impl Model {
    pub fn description(&self) -> &Description {
        &self.0.checked().description
    }

    fn list(&self, kind: &str) -> (&'static str, &[Variable]) {
        let description = self.description();
        match kind {
            "parameter" => ("parameter", &description.params),
            "input" => ("input", &description.inputs),
            "sensor" => ("sensor", &description.sensors),
            _ => ("output", &description.outputs),
        }
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| generic::Model::load(path)).map(Self).map_err(of_text)
    }

    #[staticmethod]
    fn parse(py: Python<'_>, text: String) -> PyResult<Self> {
        py.detach(|| generic::Model::parse(&text)).map(Self).map_err(of_text)
    }

    #[staticmethod]
    fn from_files(py: Python<'_>, name: String, files: Vec<(String, String)>) -> PyResult<Self> {
        py.detach(|| generic::Model::from_files(&name, &as_files(files))).map(Self).map_err(of_text)
    }

    #[staticmethod]
    fn shipped_files() -> Vec<(&'static str, &'static str)> {
        SHIPPED.to_vec()
    }

    fn with_statements(&self, py: Python<'_>, statements: String) -> PyResult<Self> {
        py.detach(|| self.0.with(&statements)).map(Self).map_err(of_text)
    }

    fn with_outputs(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        py.detach(|| self.0.with_outputs(&names)).map(Self).map_err(of_text)
    }

    fn compiled(&self, py: Python<'_>) -> PyResult<Self> {
        py.detach(|| self.0.compiled()).map(Self).map_err(|error| PyRuntimeError::new_err(error.to_string()))
    }

    fn estimate_statements(&self, names: Vec<String>) -> PyResult<String> {
        estimate_statements(self.description(), &names).map_err(of_job)
    }

    fn files(&self) -> Vec<(&str, &str)> {
        self.0.checked().sources().iter().map(|file| (&*file.path, &*file.text)).collect()
    }

    #[getter]
    fn has_noise(&self) -> bool {
        self.0.checked().scene.parts.iter().any(|part| part.is_from_library && part.kind == "noise")
    }

    fn text_warnings(&self) -> Vec<String> {
        self.0.text_warnings()
    }

    /// The name, unit, doc and default of each.
    fn variables(&self, kind: &str) -> Vec<(&str, &str, &str, f64)> {
        self.list(kind).1.iter().map(|it| (&*it.name, &*it.unit, &*it.doc, it.default)).collect()
    }

    fn index(&self, kind: &str, name: &str) -> PyResult<usize> {
        let (kind, list) = self.list(kind);
        find(kind, name, list).map_err(of_run)
    }

    fn value(&self, kind: &str, name: &str, value: &Bound<'_, PyAny>) -> PyResult<f64> {
        quantity(&self.list(kind).1[self.index(kind, name)?], value)
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn doc(&self) -> &str {
        self.0.doc()
    }

    #[getter]
    fn is_compiled(&self) -> bool {
        self.0.is_compiled()
    }

    #[getter]
    fn step(&self) -> f64 {
        self.description().step
    }

    #[getter]
    fn duration(&self) -> Option<f64> {
        self.description().duration
    }
}
