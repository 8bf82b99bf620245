//! Goes through a log's rows, be they text or columns in memory.

use std::borrow::Cow;
use std::sync::Arc;

use csv::ByteRecord;

use super::source::TextRows;

pub enum Cell<'c> {
    /// NaN is a missing sample.
    Number(f64),
    Text(Cow<'c, str>),
}

/// A log that a program holds, which is read where it lies.
pub trait Columns: Send + Sync {
    fn titles(&self) -> Vec<String>;
    fn rows(&self) -> usize;
    fn cell(&self, row: usize, column: usize) -> Cell<'_>;
}

pub enum Rows {
    /// The reader, and its latest row.
    Text(TextRows, ByteRecord),
    /// The columns, and how many of their rows have been read.
    Columns(Arc<dyn Columns>, usize),
}

impl Rows {
    /// Tells whether there was another row.
    pub fn advance(&mut self) -> csv::Result<bool> {
        match self {
            Self::Text(reader, record) => reader.read_byte_record(record),
            Self::Columns(columns, read) => {
                let has_more = *read < columns.rows();
                *read += usize::from(has_more);
                Ok(has_more)
            }
        }
    }

    /// The latest row, if it is text.
    pub fn record(&self) -> Option<&ByteRecord> {
        if let Self::Text(_, record) = self { Some(record) } else { None }
    }

    pub fn cell(&self, column: usize) -> Cell<'_> {
        match self {
            Self::Text(_, record) => Cell::Text(String::from_utf8_lossy(record.get(column).unwrap_or_default())),
            Self::Columns(columns, read) => columns.cell(read - 1, column),
        }
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        match self.cell(column) {
            Cell::Text(text) => text,
            Cell::Number(number) if number.is_nan() => "".into(),
            Cell::Number(number) => number.to_string().into(),
        }
    }

    /// The latest row's number, from 1.
    pub fn number(&self) -> u64 {
        match self {
            Self::Text(reader, _) => reader.position().record().max(reader.position().line() - 1),
            Self::Columns(_, read) => *read as u64,
        }
    }
}
