//! A log as Python hands it over.

use std::path::PathBuf;
use std::sync::Arc;

use flatmech_study::{Cells, Source, Start};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[derive(FromPyObject)]
pub struct Log {
    content: Content,
    name: Option<String>,
    params: Vec<(String, f64)>,
    /// `model`, `first_row` or `fitted`.
    start: Option<String>,
    weight: f64,
    estimate: Vec<String>,
}

#[derive(FromPyObject)]
enum Content {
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
    fn from(Log { content, name, params, start, weight, estimate }: Log) -> Self {
        let source = match content {
            Content::Columns(columns) => Self::columns(columns),
            Content::File(path, None) => Self::file(path),
            Content::File(path, Some(bytes)) => Self::text(path, &bytes[..]),
        };
        let mut source = name.into_iter().fold(source, Self::named);
        let starts = [("model", Start::Model), ("first_row", Start::FirstRow), ("fitted", Start::Fitted)];
        source.start = starts.into_iter().find(|known| start.as_deref() == Some(known.0)).map(|known| known.1);
        (source.params, source.weight, source.estimate) = (params, weight, estimate);
        source
    }
}

/// Whether a column with this title is taken for the time.
#[pyfunction]
pub fn is_time_title(title: &str) -> bool {
    flatmech_study::internal::is_time_title(title)
}
