//! A checked model, and its variables.

use std::path::PathBuf;

use flatmech_core::generic;
use flatmech_core::internal::find;
use flatmech_dsl::File;
use flatmech_layout::{Description, Variable};
use flatmech_model_texts::{FILES, NAMES};
use flatmech_study::Study;
use flatmech_study::internal::{estimate_statements, value_of};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::failure::{of_run, of_study, of_text};

#[pyclass(frozen, module = "flatmech._native")]
pub struct Model(pub generic::Model);

/// A number in SI, or text with a unit.
pub enum Value {
    Number(f64),
    Text(String),
}

impl FromPyObject<'_, '_> for Value {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match value.is_instance_of::<pyo3::types::PyString>() {
            true => value.extract().map(Self::Text),
            false => value.extract().map(Self::Number),
        }
    }
}

impl Value {
    pub fn of(&self, variable: &Variable) -> Result<f64, flatmech_study::Error> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::Text(text) => Ok(value_of(variable, text)?),
        }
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
    fn shipped_names() -> Vec<&'static str> {
        NAMES.to_vec()
    }

    #[staticmethod]
    fn shipped(py: Python<'_>, name: &str) -> PyResult<Option<Self>> {
        let load = || py.detach(|| generic::Model::among(name, FILES)).map(Self).map_err(of_text);
        NAMES.contains(&name).then(load).transpose()
    }

    fn with_statements(&self, py: Python<'_>, statements: String) -> PyResult<Self> {
        py.detach(|| self.0.with(&statements)).map(Self).map_err(of_text)
    }

    /// The model with these switches and choices, and with those of the names that are parts' fields as parameters.
    /// There is none if that changes nothing.
    fn variant(&self, py: Python<'_>, chosen: Vec<(String, String)>, names: Vec<String>) -> PyResult<Option<Self>> {
        let variant = py.detach(|| self.0.choosing(&chosen)?.reaching(names)).map_err(of_text)?;
        Ok((variant.checked().files.len() > self.0.checked().files.len()).then_some(Self(variant)))
    }

    fn choices(&self) -> Vec<(&str, &str)> {
        self.0.choice_list().collect()
    }

    fn with_outputs(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        py.detach(|| self.0.with_outputs(&names)).map(Self).map_err(of_text)
    }

    fn compiled(&self, py: Python<'_>) -> PyResult<Self> {
        py.detach(|| self.0.compiled()).map(Self).map_err(|error| PyRuntimeError::new_err(error.to_string()))
    }

    fn estimate_statements(&self, names: Vec<String>) -> PyResult<String> {
        estimate_statements(self.description(), &names).map_err(of_study)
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

    fn value(&self, kind: &str, name: &str, value: Value) -> PyResult<f64> {
        value.of(&self.list(kind).1[self.index(kind, name)?]).map_err(of_study)
    }

    /// The value of a parameter, of a signal's offset, or of the start.
    fn setting(&self, name: &str, value: Value) -> PyResult<f64> {
        Study::new(self.0.clone()).variable(name).and_then(|variable| value.of(&variable)).map_err(of_study)
    }

    /// Each table that is a parameter, with the names of its values.
    fn tables(&self) -> Vec<(&str, Vec<&str>)> {
        let tables = self.0.checked().tables.iter();
        tables.map(|table| (&*table.name, table.values.iter().map(|value| &*value.0).collect())).collect()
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
