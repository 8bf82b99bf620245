//! A log as Python hands it over.

use std::path::PathBuf;
use std::sync::Arc;

use flatmech_cli::jobs::{self, Cell, Columns, Content, LogSource};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// Its path or what to call it, and its content unless that is to be read from the file.
#[derive(FromPyObject)]
pub struct Log(PathBuf, Option<Held>);

#[derive(FromPyObject)]
enum Held {
    Text(PyBackedBytes),
    Columns(Vec<(String, Column)>),
}

#[derive(FromPyObject)]
enum Column {
    /// Doubles. As bytes they cannot change, and so are read without a copy and without the interpreter.
    Numbers(PyBackedBytes),
    Texts(Vec<String>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(bytes) => bytes.len() / size_of::<f64>(),
            Self::Texts(texts) => texts.len(),
        }
    }
}

/// A column of one value holds it in every row.
struct Titled {
    columns: Vec<(String, Column)>,
    rows: usize,
}

impl Titled {
    fn new(columns: Vec<(String, Column)>) -> Self {
        let rows = columns.iter().map(|(_, column)| column.len()).filter(|length| *length != 1).min().unwrap_or(1);
        Self { columns, rows }
    }
}

impl Columns for Titled {
    fn titles(&self) -> Vec<String> {
        self.columns.iter().map(|(title, _)| title.clone()).collect()
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let column = &self.columns[column].1;
        let row = row.min(column.len() - 1);
        match column {
            Column::Numbers(bytes) => Cell::Number(f64::from_ne_bytes(bytes.as_chunks().0[row])),
            Column::Texts(texts) => Cell::Text(texts[row].as_str().into()),
        }
    }
}

pub fn source(Log(path, held): Log) -> LogSource {
    let content = match held {
        None => Content::File,
        Some(Held::Text(bytes)) => Content::Text(bytes[..].into()),
        Some(Held::Columns(columns)) => Content::Columns(Arc::new(Titled::new(columns))),
    };
    LogSource { path, content, flags: jobs::LogFlags::default() }
}

/// Whether a column with this title is taken for the time.
#[pyfunction]
pub fn is_time_title(title: &str) -> bool {
    jobs::is_time_title(title)
}
