//! Reads a log from a data logger or a spreadsheet, one row at a time.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator, Trim};
use flatmech_dsl::{Dimension, Unit, parse_title_unit, parse_unit, split_title};
use flatmech_layout::Variable;

use crate::Failure;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
const TIME_NAMES: [&str; 3] = ["t", "time", "timestamp"];
/// The header must stand within this many rows and bytes.
const HEADER_ROWS: usize = 200;
const HEADER_BYTES: u64 = 1 << 20;
/// Seconds between two rows. More is a slip of the clock, which would take very long to simulate.
const LONGEST_PAUSE: f64 = 3600.0;

type Rows = Reader<Box<dyn Read + Send>>;

/// Where a log is. It is read more than once.
#[derive(Clone)]
pub struct LogSource {
    /// The file, or what messages call the content.
    pub path: PathBuf,
    pub content: Option<Arc<[u8]>>,
}

impl LogSource {
    pub fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), content: None }
    }
}

struct Column {
    index: usize,
    title: String,
    unit: Unit,
    dimension: Dimension,
}

pub struct Log {
    path: PathBuf,
    rows: Rows,
    record: ByteRecord,
    width: usize,
    /// The time's, then that of each wanted variable.
    columns: Vec<Option<Column>>,
    /// The titles of the columns that nothing wants.
    pub ignored: Vec<String>,
    /// Whether the file's numbers have decimal commas, once one has shown it.
    commas: Option<bool>,
    /// The mark that files with this delimiter more often put between thousands.
    grouping: char,
    /// What to say if no number ever shows that mark to be a decimal one, and whether one has.
    doubt: (Option<Failure>, bool),
    /// The latest row's time, which is NaN before the first.
    pub time: f64,
    /// The latest row's value of each wanted variable, in SI, or NaN.
    pub values: Vec<f64>,
}

fn rows(
    LogSource { path, content }: &LogSource,
    [delimiter, terminator]: [u8; 2],
    limit: u64,
) -> Result<Rows, Failure> {
    let file: Box<dyn Read + Send> = match content {
        Some(content) => Box::new(Cursor::new(content.clone())),
        None => {
            Box::new(File::open(path).map_err(|error| format!("cannot read `{}`: {}", path.display(), error.kind()))?)
        }
    };
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All);
    // With every row ended alike, the reader's count of lines is always one past the row just read.
    Ok(builder
        .delimiter(delimiter)
        .terminator(Terminator::Any(terminator))
        .from_reader(Box::new(file.take(limit).chain(&b"\n"[..]))))
}

fn cells(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}

/// The columns that carry one of these names: those that spell it exactly, or else in any case.
fn matching(titles: &[String], names: &[&str]) -> Vec<usize> {
    let those = |is_named: &dyn Fn(&str, &str) -> bool| -> Vec<usize> {
        let carries = |index: &usize| names.iter().any(|name| is_named(split_title(&titles[*index]).0, name));
        (0..titles.len()).filter(carries).collect()
    };
    let exact = those(&|title, name| title == name);
    if exact.is_empty() {
        those(&|title, name| title.replace([' ', '-'], "_").eq_ignore_ascii_case(name))
    } else {
        exact
    }
}

/// The delimiter and the terminator, and how many rows there are up to the header.
fn find_header(source: &LogSource, wanted: &[Variable]) -> Result<([u8; 2], usize), Failure> {
    let (names, mut timed): (Vec<&str>, _) = (wanted.iter().map(|variable| &*variable.name).collect(), false);
    for format in [b'\n', b'\r'].into_iter().flat_map(|end| DELIMITERS.map(|delimiter| [delimiter, end])) {
        for (row, record) in rows(source, format, HEADER_BYTES)?.byte_records().take(HEADER_ROWS).enumerate() {
            let titles = cells(&record?);
            if matching(&titles, &TIME_NAMES).is_empty() || format[1] == b'\n' && titles.concat().contains('\r') {
                continue;
            }
            if !matching(&titles, &names).is_empty() {
                return Ok((format, row + 1));
            }
            timed = true;
        }
    }
    let problem = match timed {
        true => format!("has none of the columns `{}`", names.join("`, `")),
        false => {
            format!("has no header with a column `t` or `time` in its first {HEADER_ROWS} rows; is it CSV in UTF-8?")
        }
    };
    Err(format!("`{}` {problem}", source.path.display()).into())
}

impl Log {
    pub fn open(source: &LogSource, wanted: &[Variable]) -> Result<Self, Failure> {
        let path = &source.path;
        if source.content.is_none() && path.exists() && !path.is_file() {
            return Err(format!("`{}` is not a plain file, and a log is read more than once", path.display()).into());
        }
        let (format, header) = find_header(source, wanted)?;
        let mut log = Self {
            path: path.to_owned(),
            rows: rows(source, format, u64::MAX)?,
            record: ByteRecord::new(),
            width: 0,
            columns: Vec::new(),
            ignored: Vec::new(),
            commas: None,
            grouping: if format[0] == b';' { '.' } else { ',' },
            doubt: (None, false),
            time: f64::NAN,
            values: vec![f64::NAN; wanted.len()],
        };
        for _ in 0..header {
            log.rows.read_byte_record(&mut log.record)?;
        }
        let titles = cells(&log.record);
        log.columns.push(log.column(&titles, &TIME_NAMES, "s")?);
        for variable in wanted {
            // Where the model has `p` and `P`, a column that spells one of them is not the other's.
            let is_other = |title: &str| title != &*variable.name && wanted.iter().any(|other| &*other.name == title);
            let column = log.column(&titles, &[&variable.name], &variable.unit)?;
            log.columns.push(column.filter(|column| !is_other(split_title(&column.title).0)));
        }
        for index in 0..log.columns.len() {
            let title = log.columns[index].as_ref().map_or(String::new(), |column| column.title.clone());
            log.take_unit(index, split_title(&title).1)?;
        }
        let is_used = |index: usize| log.columns.iter().flatten().any(|column| column.index == index);
        let ignored = (0..titles.len()).filter(|&index| !is_used(index) && !titles[index].is_empty());
        (log.ignored, log.width) = (ignored.map(|index| titles[index].clone()).collect(), titles.len());
        Ok(log)
    }

    fn column(&self, titles: &[String], names: &[&str], unit: &str) -> Result<Option<Column>, Failure> {
        let dimension = parse_unit(unit)?.dimension;
        match matching(titles, names)[..] {
            [] => Ok(None),
            [index] => Ok(Some(Column { index, title: titles[index].clone(), unit: Unit::ONE, dimension })),
            [first, second, ..] => {
                Err(format!("{}: columns {} and {} are both `{}`", self.place(), first + 1, second + 1, names[0])
                    .into())
            }
        }
    }

    fn take_unit(&mut self, index: usize, text: &str) -> Result<(), Failure> {
        let Some(column) = self.columns[index].as_ref().filter(|_| !text.is_empty()) else { return Ok(()) };
        let (unit, wanted) =
            (parse_title_unit(text).map_err(|message| self.fault(column, &message))?, column.dimension);
        if unit.dimension != wanted || !wanted.accepts_angle_of(unit.dimension) {
            return Err(
                self.fault(column, &format!("expected {}, found {}", wanted.describe(), unit.dimension.describe()))
            );
        }
        self.columns[index].iter_mut().for_each(|column| column.unit = unit);
        Ok(())
    }

    /// Whether a wanted variable has a column.
    pub fn has(&self, wanted: usize) -> bool {
        self.columns[wanted + 1].is_some()
    }

    /// The file and its latest row.
    pub fn place(&self) -> String {
        let position = self.rows.position();
        format!("`{}`, row {}", self.path.display(), position.record().max(position.line() - 1))
    }

    fn fault(&self, column: &Column, message: &str) -> Failure {
        format!("{}, column {} (`{}`): {message}", self.place(), column.index + 1, column.title.escape_debug()).into()
    }

    /// A cell of the latest row, in SI; NaN if it is empty.
    fn number(&mut self, index: usize) -> Result<f64, Failure> {
        let Some(column) = &self.columns[index] else { return Ok(f64::NAN) };
        let text = String::from_utf8_lossy(self.record.get(column.index).unwrap_or_default());
        let (text, has_comma) = (text.trim(), text.contains(','));
        let parsed = if has_comma { text.replace(',', ".").parse() } else { text.parse::<f64>() };
        let shown = || text.chars().take(40).collect::<String>().escape_debug().to_string();
        if let Some((whole, rest)) = text.trim_start_matches('-').split_once(self.grouping) {
            self.doubt.1 |= rest.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
            if self.doubt.0.is_none() {
                let advice =
                    "as its mark may part thousands; save the log without them, or with another number of decimals";
                self.doubt.0 = Some(self.fault(column, &format!("`{}` is ambiguous, {advice}", shown())));
            }
        }
        match parsed.map(|number| column.unit.to_si(number)) {
            _ if text.is_empty() => Ok(f64::NAN),
            Ok(_) if text.contains([',', '.']) && *self.commas.get_or_insert(has_comma) != has_comma => {
                let marks = if has_comma { "points" } else { "commas" };
                let advice = "save the log with one decimal mark, and no thousands separator";
                Err(self.fault(
                    column,
                    &format!("`{}` is ambiguous, as earlier numbers have decimal {marks}; {advice}", shown()),
                ))
            }
            Ok(value) if !value.is_infinite() => Ok(value),
            _ => Err(self.fault(column, &format!("cannot read `{}` as a number", shown()))),
        }
    }

    /// Loggers often give the units in a row of their own, under the names.
    fn take_unit_row(&mut self) -> Result<bool, Failure> {
        let cells = cells(&self.record);
        let unit = |column: &Option<Column>| {
            let cell = column.as_ref().and_then(|column| cells.get(column.index)).map_or("", String::as_str);
            if cell.starts_with(['[', '(']) { split_title(cell).1 } else { cell }
        };
        if !parse_title_unit(unit(&self.columns[0])).is_ok_and(|unit| unit.dimension == Dimension::TIME) {
            return Ok(false);
        }
        (0..self.columns.len()).try_for_each(|index| self.take_unit(index, unit(&self.columns[index]))).map(|()| true)
    }

    /// Reads the next row of samples, and tells whether there was one.
    pub fn advance(&mut self) -> Result<bool, Failure> {
        loop {
            if !self.rows.read_byte_record(&mut self.record)? {
                return self.doubt.0.take().filter(|_| !self.doubt.1).map_or(Ok(false), Err);
            }
            let is_blank = self.record.iter().all(<[u8]>::is_empty);
            let is_comment = self.record.get(0).is_some_and(|cell| cell.starts_with(b"# "));
            if !(is_blank || is_comment || self.time.is_nan() && self.take_unit_row()?) {
                break;
            }
        }
        if self.record.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(
                format!("{}: there are {} cells under {} titles", self.place(), self.record.len(), self.width).into()
            );
        }
        let (before, time) = (self.time, self.number(0)?);
        let complaint = match time - before {
            _ if time.is_nan() => Some("the time is missing".to_owned()),
            ..0.0 => Some(format!("the time runs backwards, from {before} s to {time} s")),
            pause if pause > LONGEST_PAUSE => {
                Some(format!("the time jumps by more than an hour, from {before} s to {time} s"))
            }
            _ => None,
        };
        if let (Some(complaint), Some(column)) = (complaint, &self.columns[0]) {
            return Err(self.fault(column, &complaint));
        }
        self.time = time;
        for index in 0..self.values.len() {
            self.values[index] = self.number(index + 1)?;
        }
        Ok(true)
    }
}
