//! Goes through a log's rows, be they text or columns in memory.

use std::borrow::Cow;

use csv::ByteRecord;

use super::source::{Cells, SharedNumbers, TextRows};

pub enum Cell<'c> {
    /// NaN is a missing sample.
    Number(f64),
    Text(Cow<'c, str>),
}

pub enum Rows<'s> {
    /// The reader, and its latest row.
    Text(Box<TextRows>, ByteRecord),
    /// The columns, and how many of their rows have been read.
    Columns(&'s [(String, Cells)], usize),
}

impl Rows<'_> {
    /// Tells whether there was another row.
    pub fn advance(&mut self) -> csv::Result<bool> {
        match self {
            Self::Text(reader, record) => reader.read_byte_record(record),
            Self::Columns(columns, read) => {
                let has_more = *read < columns[0].1.len();
                *read += usize::from(has_more);
                Ok(has_more)
            }
        }
    }

    /// The latest row, if it is text.
    pub fn record(&self) -> Option<&ByteRecord> {
        if let Self::Text(_, record) = self { Some(record) } else { None }
    }

    /// A whole column, if it holds numbers already.
    pub fn numbers(&self, column: usize) -> Option<&SharedNumbers> {
        let Self::Columns(columns, _) = self else { return None };
        if let Cells::Numbers(numbers) = &columns[column].1 { Some(numbers) } else { None }
    }

    pub fn cell(&self, column: usize) -> Cell<'_> {
        match self {
            Self::Text(_, record) => Cell::Text(String::from_utf8_lossy(record.get(column).unwrap_or_default())),
            Self::Columns(columns, read) => match &columns[column].1 {
                Cells::Numbers(numbers) => Cell::Number((**numbers).as_ref()[read - 1]),
                Cells::Texts(texts) => Cell::Text(texts[read - 1].as_str().into()),
            },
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
