//! Where a log is, and which part of it counts.

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flatmech_dsl::dialect::{Dialect, cells};

use crate::Start;
use crate::error::{Error, Result};

pub type TextRows = csv::Reader<Box<dyn Read>>;
pub type SharedNumbers = Arc<dyn AsRef<[f64]> + Send + Sync>;

/// One column of a log that a program holds.
#[derive(Clone)]
#[non_exhaustive]
pub enum Cells {
    /// They are read where they lie. NaN is a missing sample.
    Numbers(Arc<dyn AsRef<[f64]> + Send + Sync>),
    /// They are read as a file's cells are, so they may be dates.
    Texts(Vec<String>),
}

impl From<Vec<f64>> for Cells {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numbers(Arc::new(numbers))
    }
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => (**numbers).as_ref().len(),
            Self::Texts(texts) => texts.len(),
        }
    }
}

impl fmt::Debug for Cells {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} cells", self.len())
    }
}

#[derive(Clone, Debug)]
pub enum Content {
    File,
    Text(Arc<[u8]>),
    Columns(Vec<(String, Cells)>),
}

/// A log of a machine's inputs, sensors and outputs, and which part of it counts. The repository's `docs/logs.md`
/// tells how titles, units and times are read.
#[derive(Clone, Debug)]
pub struct Source {
    /// The file, or what messages call the content.
    pub(crate) path: PathBuf,
    pub(crate) content: Content,
    /// For a name in the model, or for `t`, the title of its column, such as `PT101 [bar]`.
    pub titles: Vec<(String, String)>,
    /// The columns to leave out.
    pub ignored: Vec<String>,
    /// The time at which to begin, as the log writes its times.
    pub from: Option<String>,
    /// The time at which to end.
    pub until: Option<String>,
    /// Values in SI that hold for this log alone: parameters, a signal's `NAME.offset`, or such as `start:pin.position`.
    pub params: Vec<(String, f64)>,
    /// How it begins.
    pub start: Option<Start>,
    /// How much it counts in a fit. It is 1 unless it is set.
    pub weight: f64,
    /// The parameters that a fit finds for this log alone.
    pub estimate: Vec<String>,
}

impl Source {
    fn new(path: &Path, content: Content) -> Self {
        let (titles, ignored, params, estimate) = Default::default();
        Self {
            path: path.to_owned(),
            content,
            titles,
            ignored,
            from: None,
            until: None,
            params,
            start: None,
            weight: 1.0,
            estimate,
        }
    }

    /// The same under another name, by which messages and stored values know it.
    #[must_use]
    pub fn named(mut self, name: impl AsRef<Path>) -> Self {
        if !matches!(self.content, Content::File) {
            self.path = name.as_ref().to_owned();
        }
        self
    }

    /// Its file, or its name.
    #[must_use]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A CSV file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::new(path.as_ref(), Content::File)
    }

    /// The bytes of a CSV file, and what messages call it.
    pub fn text(name: impl AsRef<Path>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::new(name.as_ref(), Content::Text(bytes.into()))
    }

    /// Columns of equal length, each with its title.
    pub fn columns(columns: impl IntoIterator<Item = (impl Into<String>, impl Into<Cells>)>) -> Self {
        let columns = columns.into_iter().map(|(title, cells)| (title.into(), cells.into()));
        Self::new("the data".as_ref(), Content::Columns(columns.collect()))
    }

    /// For a log that is text. Reads no more than `limit` bytes.
    pub(crate) fn rows(&self, dialect: Dialect, limit: u64) -> Result<TextRows> {
        let path = self.path.display();
        let bytes: Box<dyn Read> = match &self.content {
            Content::Text(content) => Box::new(Cursor::new(content.clone())),
            _ if self.path.exists() && !self.path.is_file() => {
                return Err(format!("`{path}` is not a plain file, and a log's header is read more than once").into());
            }
            _ => Box::new(File::open(&self.path).map_err(|error| format!("cannot read `{path}`: {}", error.kind()))?),
        };
        let text = DecodeReaderBytesBuilder::new().build(bytes);
        Ok(dialect.rows(Box::new(text.take(limit).chain(&b"\n"[..]))))
    }

    pub(crate) fn first_rows(&self, dialect: Dialect, bytes: u64, count: usize) -> Result<Vec<Vec<String>>> {
        let records = self.rows(dialect, bytes)?.into_byte_records().take(count);
        records.map(|record| record.map(|record| cells(&record)).map_err(|error| self.unreadable(&error))).collect()
    }

    pub(crate) fn unreadable(&self, error: &csv::Error) -> Error {
        format!("cannot read `{}`: {error}", self.path.display()).into()
    }
}
