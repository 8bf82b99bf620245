//! Reads a log from a data logger or a spreadsheet, one row at a time.

use std::borrow::Cow;

use csv::ByteRecord;
use flatmech_dsl::dialect::{Numbers, cells, shown};
use flatmech_dsl::{Dimension, Unit, parse_title_unit, parse_unit, split_title};
use flatmech_layout::Variable;

use super::header::{self, Header};
use super::rows::{Cell, Rows};
use super::source::{Content, Source};
use super::{Clock, Column};
use crate::error::{Error, Result};
use crate::wording::Advice;

/// Seconds between two rows of a file. More is a slip of the clock, which would take very long to simulate.
const LONGEST_PAUSE: f64 = 3600.0;
/// The column of the time, among the header's.
pub const TIME: usize = 0;

pub struct Reader<'s> {
    source: &'s Source,
    pub header: Header,
    rows: Rows<'s>,
    /// The rows above the samples, which a logger may write again further down.
    repeatable: Vec<Vec<String>>,
    /// For each of the header's columns, if the log or its source gives it.
    pub units: Vec<Option<Unit>>,
    /// A doubt about the decimal mark comes with its row and column.
    numbers: Numbers<(u64, usize)>,
    /// Whether a fault has cast doubt on the rows before it too.
    pub is_ambiguous: bool,
    /// Known from the first row on.
    pub clock: Option<Clock>,
    /// The last row's time, if the window needs it.
    last: f64,
    /// The times between which the measurements count.
    window: [f64; 2],
    /// How many of the wanted variables, from the first, are read before the window too.
    inputs: usize,
    /// The latest row's time in seconds, which is NaN before the first.
    pub time: f64,
    /// The latest row's value of each wanted variable, in SI, or NaN.
    pub values: Vec<f64>,
}

impl<'s> Reader<'s> {
    pub fn open(source: &'s Source, wanted: &[Variable], inputs: usize, last: f64, advice: Advice) -> Result<Self> {
        let header = header::find(source, wanted, advice)?;
        let mut reader = Self {
            source,
            rows: match &source.content {
                Content::Columns(columns) if columns.iter().any(|it| it.1.len() != columns[0].1.len()) => {
                    return Err(format!("the columns of `{}` are not equally long", source.path.display()).into());
                }
                Content::Columns(columns) => Rows::Columns(columns, 0),
                _ => Rows::Text(Box::new(source.rows(header.dialect, u64::MAX)?), ByteRecord::new()),
            },
            repeatable: vec![header.titles.clone()],
            units: vec![None; header.columns.len()],
            numbers: Numbers::new(header.dialect),
            is_ambiguous: false,
            clock: None,
            last,
            window: [f64::NEG_INFINITY, f64::INFINITY],
            inputs,
            time: f64::NAN,
            values: vec![f64::NAN; wanted.len()],
            header,
        };
        for _ in 0..reader.header.rows {
            reader.next_row()?;
        }
        (0..reader.units.len()).try_for_each(|column| reader.take_unit(column))?;
        Ok(reader)
    }

    fn next_row(&mut self) -> Result<bool> {
        self.rows.advance().map_err(|error| self.source.unreadable(&error))
    }

    fn take_unit(&mut self, index: usize) -> Result<()> {
        let Some(column) = self.header.columns[index].as_ref().filter(|it| !matches!(&*it.unit, "" | "-")) else {
            return Ok(());
        };
        let (unit, wanted) = match parse_title_unit(&column.unit) {
            // The title of a date's column may give its form or its zone.
            Err(_) if index == TIME && (column.unit.contains(':') || column.unit.eq_ignore_ascii_case("utc")) => {
                return Ok(());
            }
            read => (read.map_err(|message| self.fault(index, &message))?, column.dimension),
        };
        // `1/min` is a shaft's speed, unless a plain frequency is wanted.
        let fits = |unit: &Unit| unit.dimension == wanted && wanted.angle_slip(unit.dimension).is_none();
        let Some(unit) = [unit].into_iter().chain(parse_unit(&column.unit)).find(fits) else {
            return Err(
                self.fault(index, &format!("expected {}, found {}", wanted.describe(), unit.dimension.describe()))
            );
        };
        self.units[index] = Some(unit);
        Ok(())
    }

    /// Whether a wanted variable has a column.
    pub fn has(&self, wanted: usize) -> bool {
        self.header.columns[wanted + 1].is_some()
    }

    /// One of the header's columns where it lies, if it needs only its unit. That is known from the first row on.
    pub fn in_place(&self, column: usize) -> Option<Column> {
        let numbers = self.rows.numbers(self.header.columns[column].as_ref()?.index)?;
        let is_date = column == TIME && self.clock.as_ref()?.unit().is_none();
        (!is_date).then(|| Column { numbers: numbers.clone(), unit: self.units[column] })
    }

    fn fault_in(&self, (row, column): (u64, usize), message: &str) -> Error {
        let column = self.header.columns[column].as_ref();
        let column =
            column.map_or(String::new(), |it| format!(", column {} (`{}`)", it.index + 1, it.title.escape_debug()));
        format!("`{}`, row {row}{column}: {message}", self.source.path.display()).into()
    }

    fn fault(&self, column: usize, message: &str) -> Error {
        self.fault_in((self.rows.number(), column), message)
    }

    fn text<'r>(rows: &'r Rows<'_>, header: &Header, column: usize) -> Cow<'r, str> {
        header.columns[column].as_ref().map(|column| rows.text(column.index)).unwrap_or_default()
    }

    /// A cell of the latest row, in SI; NaN if it is empty.
    fn number(&mut self, column: usize) -> Result<f64> {
        let number = match self.header.columns[column].as_ref().map(|column| self.rows.cell(column.index)) {
            None => f64::NAN,
            Some(Cell::Number(number)) if number.is_infinite() => {
                return Err(self.fault(column, &format!("cannot read `{number}` as a number")));
            }
            Some(Cell::Number(number)) => number,
            Some(Cell::Text(text)) => match self.numbers.read(text.trim(), || (self.rows.number(), column)) {
                Ok(number) => number,
                Err(misreading) => {
                    self.is_ambiguous |= misreading.is_ambiguous;
                    return Err(self.fault(column, &misreading.message));
                }
            },
        };
        Ok(self.units[column].map_or(number, |unit| unit.to_si(number)))
    }

    /// Loggers often give the units in a row of their own, under the names.
    fn take_unit_row(&mut self) -> Result<bool> {
        let cells = self.rows.record().map(cells).unwrap_or_default();
        let unit = |index: usize| {
            let cell = cells.get(index).map_or("", String::as_str);
            if cell.starts_with(['[', '(']) { split_title(cell).1 } else { cell }
        };
        let mut units = self.header.columns.iter().flatten().map(|column| unit(column.index));
        let is_time =
            units.next().is_some_and(|it| parse_title_unit(it).is_ok_and(|unit| unit.dimension == Dimension::TIME));
        // A column of dates has no unit, so the others must tell.
        let is_named = |unit: &str| unit.contains(char::is_alphabetic) && parse_title_unit(unit).is_ok();
        if !(is_time || !Self::text(&self.rows, &self.header, TIME).contains(char::is_numeric) && units.any(is_named)) {
            return Ok(false);
        }
        for index in 0..self.units.len() {
            if let Some(column) =
                self.header.columns[index].as_mut().filter(|it| !it.has_given_unit && !unit(it.index).is_empty())
            {
                column.unit = unit(column.index).to_owned();
                self.take_unit(index)?;
            }
        }
        self.repeatable.push(cells);
        Ok(true)
    }

    /// Goes to the next row of samples, and tells whether there is one.
    fn next_record(&mut self) -> Result<bool> {
        while self.next_row()? {
            let Some(record) = self.rows.record() else { return Ok(true) };
            let is_blank = record.iter().all(<[u8]>::is_empty);
            let is_comment = record.get(0).is_some_and(|cell| cell.starts_with(b"# "));
            // Where two files were joined, the second one's byte order mark may stand before its header.
            let is_same =
                |(cell, title): (&[u8], &String)| String::from_utf8_lossy(cell).trim_start_matches('\u{feff}') == title;
            let is_repeated =
                self.repeatable.iter().any(|row| row.len() == record.len() && record.iter().zip(row).all(is_same));
            if !(is_blank || is_comment || is_repeated || self.clock.is_none() && self.take_unit_row()?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_time(&mut self) -> Result<f64> {
        if self.clock.as_ref().is_some_and(|clock| clock.unit().is_some()) {
            return self.number(TIME);
        }
        let text = Self::text(&self.rows, &self.header, TIME);
        let clock = match &self.clock {
            Some(clock) => clock,
            None => {
                let unit = self.units[TIME].zip(self.header.columns[TIME].as_ref().map(|column| column.unit.as_str()));
                let clock = Clock::new(&text, unit).map_err(|message| self.fault(TIME, &message))?;
                self.units[TIME] = clock.unit().map(|unit| unit.0);
                self.clock.insert(clock)
            }
        };
        match clock.unit() {
            None if !text.is_empty() => {
                let time = clock.read(&text, self.time);
                time.ok_or_else(|| {
                    self.fault(TIME, &format!("cannot read `{}` as a time like the first row's", shown(&text)))
                })
            }
            _ => self.number(TIME),
        }
    }

    /// Reads the next row of samples, and tells whether there was one.
    pub fn advance(&mut self) -> Result<bool> {
        if !self.next_record()? {
            return self.end();
        }
        let width = self.header.titles.len();
        if let Some(record) = self.rows.record().filter(|it| it.iter().skip(width).any(|cell| !cell.is_empty())) {
            let (path, row, count) = (self.source.path.display(), self.rows.number(), record.len());
            return Err(format!("`{path}`, row {row}: there are {count} cells under {width} titles").into());
        }
        let (before, time) = (self.time, self.read_time()?);
        let Some(clock) = self.clock.as_ref().filter(|_| !time.is_nan()) else {
            return Err(self.fault(TIME, "the time is missing"));
        };
        if before.is_nan() {
            let Source { from, until, .. } = self.source;
            for ((edge, verb), text) in self.window.iter_mut().zip(["begin", "end"]).zip([from, until]) {
                let Some(text) = text else { continue };
                let named = clock.named(text, [time, self.last]);
                *edge = named.map_err(|message| format!("the log cannot {verb} at {text}: {message}"))?;
            }
        }
        let slip = match time - before {
            _ if time > self.window[1] + edge_margin(time) => return self.end(),
            ..0.0 => "runs backwards",
            pause if pause > LONGEST_PAUSE && before >= self.window[0] && self.rows.record().is_some() => {
                "jumps by more than an hour"
            }
            _ => "",
        };
        if !slip.is_empty() {
            return Err(
                self.fault(TIME, &format!("the time {slip}, from {} to {}", clock.show(before), clock.show(time)))
            );
        }
        self.time = time;
        for index in 0..self.values.len() {
            let counts = self.has(index) && (index < self.inputs || self.is_in_window());
            self.values[index] = if counts { self.number(index + 1)? } else { f64::NAN };
        }
        Ok(true)
    }

    /// The time of the last row that has one.
    pub fn last_time(mut self) -> f64 {
        while let Ok(true) = self.next_record()
            && let Ok(time) = self.read_time()
        {
            self.time = self.time.max(time);
        }
        self.time
    }

    pub fn is_in_window(&self) -> bool {
        self.time >= self.window[0] - edge_margin(self.time)
    }

    pub fn end(&mut self) -> Result<bool> {
        let doubt = self.numbers.doubt();
        self.is_ambiguous |= doubt.is_some();
        doubt.map_or(Ok(false), |(place, message)| Err(self.fault_in(place, &message)))
    }
}

/// A row on the window's edge is within it, whatever the round-off.
fn edge_margin(time: f64) -> f64 {
    4.0 * f64::EPSILON * time.abs()
}
