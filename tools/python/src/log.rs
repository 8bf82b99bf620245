//! A log as Python hands it over.

use std::path::PathBuf;
use std::sync::Arc;

use flatmech_study::{Cells, Source};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[derive(FromPyObject)]
pub enum Log {
    Columns(Vec<(String, Column)>),
    /// A file's path, and its content unless that is yet to be read.
    File(PathBuf, Option<PyBackedBytes>),
}

#[derive(FromPyObject)]
pub enum Column {
    Numbers(Doubles),
    Texts(Vec<String>),
}

/// As bytes they cannot change, and so are read without a copy and without the interpreter.
#[derive(FromPyObject)]
pub struct Doubles(PyBackedBytes);

impl AsRef<[f64]> for Doubles {
    /// Python aligns the content of `bytes` for any number.
    fn as_ref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl From<Column> for Cells {
    fn from(column: Column) -> Self {
        match column {
            Column::Numbers(numbers) => Self::Numbers(Arc::new(numbers)),
            Column::Texts(texts) => Self::Texts(texts),
        }
    }
}

impl From<Log> for Source {
    fn from(log: Log) -> Self {
        match log {
            Log::Columns(columns) => Self::columns(columns),
            Log::File(path, None) => Self::file(path),
            Log::File(path, Some(bytes)) => Self::text(path, &bytes[..]),
        }
    }
}

/// Whether a column with this title is taken for the time.
#[pyfunction]
pub fn is_time_title(title: &str) -> bool {
    flatmech_study::internal::is_time_title(title)
}
