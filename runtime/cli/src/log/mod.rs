//! Reads a log from a data logger or a spreadsheet, one row at a time.

mod agreement;
mod clock;
mod controldesk;
mod header;
mod numbers;
mod rows;
mod source;
mod summary;

use std::borrow::Cow;

use csv::ByteRecord;
use flatmech_dsl::{Dimension, Unit, parse_title_unit, parse_unit, split_title};
use flatmech_layout::Variable;

pub use agreement::Agreement;
pub use clock::Clock;
use header::Header;
pub use header::{is_time_title, listed};
use numbers::shown;
pub use numbers::{Numbers, Reading};
use rows::Rows;
pub use rows::{Cell, Columns};
pub use source::{Content, Dialect, LogFlags, LogSource, cells};
pub use summary::{LogSummary, Signal, Wanted};

use crate::Failure;

/// Seconds between two rows of a file. More is a slip of the clock, which would take very long to simulate.
const LONGEST_PAUSE: f64 = 3600.0;
/// The column of the time, among the header's.
const TIME: usize = 0;

pub struct Log {
    source: LogSource,
    header: Header,
    rows: Rows,
    /// The rows above the samples, which a logger may write again further down.
    repeatable: Vec<Vec<String>>,
    /// For each of the header's columns, if the log or a flag gives it.
    units: Vec<Option<Unit>>,
    numbers: Numbers,
    /// What to say if no number ever settles what the decimal mark is.
    doubt: Option<Failure>,
    /// Whether a fault has cast doubt on the rows before it too.
    is_ambiguous: bool,
    /// Known from the first row on.
    clock: Option<Clock>,
    /// The last row's time, if the window needs it.
    last: f64,
    /// The times of `--from` and `--until`.
    window: [f64; 2],
    /// How many of the wanted variables, from the first, are read before the window too.
    inputs: usize,
    /// The latest row's time in seconds, which is NaN before the first.
    pub time: f64,
    /// The latest row's value of each wanted variable, in SI, or NaN.
    pub values: Vec<f64>,
}

impl Log {
    fn open(source: &LogSource, wanted: &[Variable], inputs: usize, last: f64) -> Result<Self, Failure> {
        let header = header::find(source, wanted)?;
        let mut log = Self {
            source: source.clone(),
            rows: match &source.content {
                Content::Columns(columns) => Rows::Columns(columns.clone(), 0),
                _ => Rows::Text(source.rows(header.dialect, u64::MAX)?, ByteRecord::new()),
            },
            repeatable: vec![header.titles.clone()],
            units: vec![None; header.columns.len()],
            numbers: Numbers::new(header.dialect),
            doubt: None,
            is_ambiguous: false,
            clock: None,
            last,
            window: [f64::NEG_INFINITY, f64::INFINITY],
            inputs,
            time: f64::NAN,
            values: vec![f64::NAN; wanted.len()],
            header,
        };
        for _ in 0..log.header.rows {
            log.rows.advance()?;
        }
        (0..log.units.len()).try_for_each(|column| log.take_unit(column))?;
        Ok(log)
    }

    fn take_unit(&mut self, index: usize) -> Result<(), Failure> {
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
    fn has(&self, wanted: usize) -> bool {
        self.header.columns[wanted + 1].is_some()
    }

    /// The file and its latest row.
    pub fn place(&self) -> String {
        format!("`{}`, row {}", self.source.path.display(), self.rows.number())
    }

    fn fault(&self, column: usize, message: &str) -> Failure {
        let column = self.header.columns[column].as_ref();
        let column =
            column.map_or(String::new(), |it| format!(", column {} (`{}`)", it.index + 1, it.title.escape_debug()));
        format!("{}{column}: {message}", self.place()).into()
    }

    fn text<'r>(rows: &'r Rows, header: &Header, column: usize) -> Cow<'r, str> {
        header.columns[column].as_ref().map(|column| rows.text(column.index)).unwrap_or_default()
    }

    /// A cell of the latest row, in SI; NaN if it is empty.
    fn number(&mut self, column: usize) -> Result<f64, Failure> {
        let reading = match self.header.columns[column].as_ref().map(|column| self.rows.cell(column.index)) {
            None => Reading::Sure(f64::NAN),
            Some(Cell::Number(number)) if number.is_infinite() => Reading::Unreadable,
            Some(Cell::Number(number)) => Reading::Sure(number),
            Some(Cell::Text(text)) => self.numbers.read(text.trim()),
        };
        let text = || shown(&Self::text(&self.rows, &self.header, column));
        let number = match reading {
            Reading::Sure(number) => number,
            Reading::Doubtful(number) => {
                let advice =
                    "as its mark may part thousands; save the log without them, or with another number of decimals";
                if self.doubt.is_none() {
                    self.doubt = Some(self.fault(column, &format!("`{}` is ambiguous, {advice}", text())));
                }
                number
            }
            Reading::Ambiguous(message) => {
                self.is_ambiguous = true;
                return Err(self.fault(column, &message));
            }
            Reading::Unreadable => {
                return Err(self.fault(column, &format!("cannot read `{}` as a number", text())));
            }
        };
        Ok(self.units[column].map_or(number, |unit| unit.to_si(number)))
    }

    /// Loggers often give the units in a row of their own, under the names.
    fn take_unit_row(&mut self) -> Result<bool, Failure> {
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
    fn next_record(&mut self) -> Result<bool, Failure> {
        while self.rows.advance()? {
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

    fn read_time(&mut self) -> Result<f64, Failure> {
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
    pub fn advance(&mut self) -> Result<bool, Failure> {
        if !self.next_record()? {
            return self.end();
        }
        let width = self.header.titles.len();
        if let Some(record) = self.rows.record().filter(|it| it.iter().skip(width).any(|cell| !cell.is_empty())) {
            return Err(format!("{}: there are {} cells under {width} titles", self.place(), record.len()).into());
        }
        let (before, time) = (self.time, self.read_time()?);
        let Some(clock) = self.clock.as_ref().filter(|_| !time.is_nan()) else {
            return Err(self.fault(TIME, "the time is missing"));
        };
        if before.is_nan() {
            let LogFlags { from, until, .. } = &self.source.flags;
            for ((edge, flag), text) in self.window.iter_mut().zip(["from", "until"]).zip([from, until]) {
                let Some(text) = text else { continue };
                *edge =
                    clock.named(text, [time, self.last]).map_err(|message| format!("--{flag} {text}: {message}"))?;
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
    fn last_time(mut self) -> f64 {
        while let Ok(true) = self.next_record()
            && let Ok(time) = self.read_time()
        {
            self.time = self.time.max(time);
        }
        self.time
    }

    fn is_in_window(&self) -> bool {
        self.time >= self.window[0] - edge_margin(self.time)
    }

    fn end(&mut self) -> Result<bool, Failure> {
        let doubt = self.doubt.take().filter(|_| !self.numbers.is_settled);
        self.is_ambiguous |= doubt.is_some();
        doubt.map_or(Ok(false), Err)
    }
}

/// A row on the window's edge is within it, whatever the round-off.
fn edge_margin(time: f64) -> f64 {
    4.0 * f64::EPSILON * time.abs()
}
