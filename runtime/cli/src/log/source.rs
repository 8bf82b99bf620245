//! Where a log is, which part of it counts, and how its bytes become rows of cells.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator, Trim};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Columns;
use crate::Failure;

pub type TextRows = Reader<Box<dyn Read + Send>>;

/// The bytes between two cells, and after a row.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub terminator: u8,
}

impl Dialect {
    pub fn all() -> impl Iterator<Item = Self> {
        [b'\n', b'\r']
            .into_iter()
            .flat_map(|terminator| [b',', b';', b'\t'].map(|delimiter| Self { delimiter, terminator }))
    }
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Logs")]
pub struct LogFlags {
    /// Which of the log's columns holds a signal, an input or `t`, such as `p1=PT101 [bar]`; repeatable
    #[arg(long = "column", value_name = "NAME=TITLE")]
    pub columns: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// Begin at this time of the log's own clock, such as 12.5s or 14:03:10
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    pub from: Option<String>,
    /// End at this time of the log's own clock
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    pub until: Option<String>,
}

impl LogFlags {
    pub fn of(&self, path: &Path) -> LogSource {
        LogSource { path: path.to_owned(), content: Content::File, flags: self.clone() }
    }

    /// The same for a command that needs no log.
    pub fn of_any(&self, path: Option<&Path>) -> Result<Option<LogSource>, Failure> {
        match path {
            None if *self != Self::default() => {
                Err("--column, --ignore, --from and --until need a log; give --inputs".into())
            }
            _ => Ok(path.map(|path| self.of(path))),
        }
    }
}

#[derive(Clone)]
pub enum Content {
    File,
    Text(Arc<[u8]>),
    Columns(Arc<dyn Columns>),
}

/// A log, which is read more than once.
#[derive(Clone)]
pub struct LogSource {
    /// The file, or what messages call the content.
    pub path: PathBuf,
    pub content: Content,
    pub flags: LogFlags,
}

impl LogSource {
    /// For a log that is text. Reads no more than `limit` bytes.
    pub fn rows(&self, dialect: Dialect, limit: u64) -> Result<TextRows, Failure> {
        let path = self.path.display();
        let bytes: Box<dyn Read + Send> = match &self.content {
            Content::Text(content) => Box::new(Cursor::new(content.clone())),
            _ if self.path.exists() && !self.path.is_file() => {
                return Err(format!("`{path}` is not a plain file, and a log is read more than once").into());
            }
            _ => Box::new(File::open(&self.path).map_err(|error| format!("cannot read `{path}`: {}", error.kind()))?),
        };
        let text = DecodeReaderBytesBuilder::new().build(bytes);
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(Trim::All);
        // With every row ended alike, the reader's count of lines is always one past the row just read.
        builder.delimiter(dialect.delimiter).terminator(Terminator::Any(dialect.terminator));
        Ok(builder.from_reader(Box::new(text.take(limit).chain(&b"\n"[..]))))
    }
}

pub fn cells(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}
