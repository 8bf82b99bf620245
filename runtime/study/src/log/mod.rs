//! A log, read once into columns that are matched with a model's variables.

mod agreement;
mod clock;
mod controldesk;
mod header;
mod reader;
mod rows;
mod signal;
mod source;
mod stretches;

use std::path::PathBuf;
use std::sync::Arc;

use flatmech_core::internal::whole_turns;
use flatmech_dsl::Unit;
use flatmech_layout::{Description, Variable};

pub use agreement::Agreement;
pub use clock::Clock;
pub use header::is_time_title;
use reader::{Reader, TIME};
pub use signal::{Signal, Wanted};
use source::SharedNumbers;
pub use source::{Cells, Source};
use stretches::Stretch;

use crate::Start;
use crate::error::Result;
use crate::wording::{Advice, Remedy, listed};

/// A log that begins later than this, or before zero, has a clock of its own, and the model starts at its first row.
const LATEST_START: f64 = 60.0;
/// The days from 2000 to 2100, as a spreadsheet counts them. Rows that are closer than ten seconds are closer than this.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 36_526.0..73_051.0;
const CLOSE_IN_DAYS: f64 = 1e-4;

pub struct Column {
    numbers: SharedNumbers,
    /// That of a column which is read where it lies. Any other is in SI.
    unit: Option<Unit>,
}

impl Column {
    fn at(&self, row: usize) -> Option<f64> {
        let number = (*self.numbers).as_ref()[row];
        (!number.is_nan()).then(|| self.unit.map_or(number, |unit| unit.to_si(number)))
    }
}

pub struct Log {
    pub(crate) path: PathBuf,
    /// The time's, each input's, and each signal's.
    columns: Vec<Option<Column>>,
    pub(crate) inputs: Vec<Variable>,
    pub(crate) signals: Vec<Signal>,
    pub clock: Clock,
    /// From the model's start to the last good row.
    pub(crate) duration: f64,
    /// The rows whose measurements count. The last good row ends them.
    pub(crate) measured: std::ops::Range<usize>,
    /// What is wrong with the row after that.
    pub(crate) fault: Option<String>,
    /// The titles of the columns that nothing wants.
    pub(crate) ignored: Vec<String>,
    /// What a summary should say of the log.
    pub(crate) notes: String,
    /// The values that hold for it alone, and how it begins.
    pub(crate) own: Vec<(String, f64)>,
    pub(crate) start: Option<Start>,
    /// Where a run may stride.
    stretches: Vec<Stretch>,
    warning: Option<String>,
    advice: Advice,
}

/// What one pass through the rows finds.
struct Pass {
    columns: Vec<Option<Column>>,
    measured: std::ops::Range<usize>,
    /// The times of the first row, and of the first and the last that are measured.
    times: [f64; 3],
    fault: Option<String>,
}

impl Pass {
    fn through(reader: &mut Reader<'_>, signals: &mut [Signal]) -> Result<Self> {
        let (mut rows, mut counted, [mut earliest, mut first, mut last]) = (0, 0, [f64::NAN; 3]);
        let mut copies: Vec<(usize, Vec<f64>)> = Vec::new();
        let fault = loop {
            match reader.advance() {
                Ok(true) => (rows, earliest) = (rows + 1, earliest.min(reader.time)),
                Ok(false) => break None,
                Err(error) if counted < 2 || reader.is_ambiguous => return Err(error),
                Err(error) => break Some(error.to_string()),
            }
            if rows == 1 {
                let is_copied = |at: &usize| reader.header.columns[*at].is_some() && reader.in_place(*at).is_none();
                copies = (0..reader.units.len()).filter(is_copied).map(|at| (at, Vec::new())).collect();
            }
            for (at, numbers) in &mut copies {
                numbers.push(if *at == TIME { reader.time } else { reader.values[*at - 1] });
            }
            if reader.is_in_window() {
                (counted, first, last) = (counted + 1, first.min(reader.time), reader.time);
            }
            let readings = signals.iter_mut().rev().zip(reader.values.iter().rev());
            readings.filter(|it| !it.1.is_nan()).for_each(|(signal, &value)| signal.add(value));
        };
        reader.end()?;
        let mut columns: Vec<_> = (0..reader.units.len()).map(|at| reader.in_place(at)).collect();
        for (at, numbers) in copies {
            columns[at] = Some(Column { numbers: Arc::new(numbers), unit: None });
        }
        Ok(Self { columns, measured: rows - counted..rows, times: [earliest, first, last], fault })
    }
}

impl Log {
    pub(crate) fn read(source: &Source, description: &Description, wanted: Wanted, advice: Advice) -> Result<Self> {
        let read = Self::read_as_wanted(source, description, wanted, advice);
        // A measurement that cannot be compared must not stop a run that needs only the inputs.
        let trouble = read.as_ref().map_or_else(|error| Some(error.to_string()), |log| log.fault.clone());
        if let Some(trouble) = trouble.filter(|_| wanted == Wanted::AnyMeasurements)
            && let Ok(plain) = Self::read_as_wanted(source, description, Wanted::Nothing, advice)
            && read.as_ref().ok().is_none_or(|log| log.measured.end < plain.measured.end)
        {
            return Ok(Self { warning: Some(format!("the run is not compared with the log: {trouble}")), ..plain });
        }
        read
    }

    /// For a study that has no use for a part of a log.
    pub(crate) fn check_whole(&self) -> Result<()> {
        let Some(fault) = &self.fault else { return Ok(()) };
        let (last, remedy) = (self.clock.show(self.clock.origin + self.duration), (self.advice)(Remedy::EndLog));
        Err(format!("{fault}; the rows until {last} are good, so {remedy}").into())
    }

    fn read_as_wanted(source: &Source, description: &Description, wanted: Wanted, advice: Advice) -> Result<Self> {
        let (inputs, mut signals, path) =
            (description.inputs.to_vec(), Signal::list(description, wanted), source.path.display());
        let variables: Vec<Variable> = inputs.iter().chain(signals.iter().map(|it| &it.variable)).cloned().collect();
        if variables.is_empty() {
            return Err("the model has nothing that a log could hold".into());
        }
        let open = |end: f64| Reader::open(source, &variables, inputs.len(), end, advice);
        let is_by_the_clock = [&source.from, &source.until].into_iter().flatten().any(|time| time.contains(':'));
        let mut reader = open(if is_by_the_clock { open(f64::NAN)?.last_time() } else { f64::NAN })?;
        let Pass { columns, measured, times: [earliest, first, last], fault } =
            Pass::through(&mut reader, &mut signals)?;
        let mut clock = reader.clock.clone().ok_or_else(|| format!("`{path}` has no rows under its header"))?;
        if measured.is_empty() {
            let span = format!("; it runs from {} to {}", clock.show(earliest), clock.show(reader.time));
            return Err(format!(
                "`{path}` has no rows in the chosen time{}",
                if measured.end > 0 { &span } else { "" }
            )
            .into());
        }
        let header = &reader.header;
        if matches!(wanted, Wanted::Sensors | Wanted::Measurements) && signals.iter().all(|signal| signal.count == 0) {
            let names: Vec<&str> = signals.iter().map(|signal| &*signal.variable.name).collect();
            let (names, own) = (listed(&names), listed(&header.titles));
            return Err(format!("`{path}` has no samples of any of {names}; its columns are {own}").into());
        }
        let units = &reader.units[1 + inputs.len()..];
        signals.iter_mut().zip(units).for_each(|(signal, unit)| signal.has_unit = unit.is_some());
        let is_used = |index: usize| header.columns.iter().flatten().any(|column| column.index == index);
        let ignored = header.titles.iter().enumerate().filter(|(index, title)| !is_used(*index) && !title.is_empty());

        // A cycle's inputs keep to the model's own clock, so a model that follows one runs up to the window.
        let follows_cycle = description.duration.is_some() && (0..inputs.len()).any(|input| !reader.has(input));
        let start = if source.from.is_some() && !follows_cycle { first } else { earliest };
        clock.origin = if start == earliest && (0.0..=LATEST_START).contains(&start) { 0.0 } else { start };
        let has_unit = header.columns[TIME].as_ref().is_some_and(|column| !column.unit.is_empty());
        let is_in_days = clock.unit().is_some() && !has_unit && SPREADSHEET_DAYS.contains(&first);
        let warning = (is_in_days && last - first < CLOSE_IN_DAYS * (measured.len() - 1) as f64).then(|| {
            format!("the times in `{path}` were taken as seconds, but look like a spreadsheet's days; save them as dates, or give their unit")
        });
        let mut log = Self {
            path: source.path.clone(),
            notes: format!(
                "  log           {} rows, from {} to {}\n",
                measured.len(),
                clock.show(first),
                clock.show(last)
            ),
            duration: clock.model_time(last),
            ignored: ignored.map(|it| it.1.clone()).collect(),
            columns,
            inputs,
            signals,
            clock,
            measured,
            fault,
            own: source.params.clone(),
            start: source.start,
            stretches: Vec::new(),
            warning,
            advice,
        };
        let is_bare = |at: usize| reader.has(at) && reader.units[at + 1].is_none();
        let bare = variables.iter().enumerate().filter(|(at, variable)| is_bare(*at) && !variable.unit.is_empty());
        log.note_columns(description, bare.map(|(_, it)| format!("{} in {}", it.name, it.unit)).collect());
        Ok(log)
    }

    fn note_columns(&mut self, description: &Description, without_unit: Vec<String>) {
        let unlogged = self.unlogged().into_iter().map(str::to_owned).collect();
        let wrapped = self.signals.iter().filter(|it| it.wraps()).map(|it| it.variable.name.to_string()).collect();
        let left = match description.duration {
            Some(_) => ", left to the model's cycle",
            None => ", left at the model's default",
        };
        for (label, names, meaning) in [
            ("not logged", &unlogged, left),
            ("ignored", &self.ignored, ""),
            ("no unit", &without_unit, ", taken as SI"),
            ("wrapped", &wrapped, ", whose jumps count as whole turns"),
        ] {
            if !names.is_empty() {
                self.notes += &format!("  {label:12}  {}{meaning}\n", names.join(", ").replace(char::is_control, " "));
            }
        }
    }

    /// The model's time at a row, if the log has that row.
    pub(crate) fn time(&self, row: usize) -> Option<f64> {
        let times = self.columns[TIME].as_ref().filter(|_| row < self.measured.end)?;
        times.at(row).map(|time| self.clock.model_time(time))
    }

    pub(crate) fn has_input(&self, input: usize) -> bool {
        self.columns[1 + input].is_some()
    }

    /// The names of the inputs that have no column.
    pub(crate) fn unlogged(&self) -> Vec<&str> {
        self.inputs.iter().enumerate().filter(|it| !self.has_input(it.0)).map(|it| &*it.1.name).collect()
    }

    pub(crate) fn input(&self, input: usize, row: usize) -> Option<f64> {
        self.columns[1 + input].as_ref()?.at(row)
    }

    pub(crate) fn reading(&self, signal: usize, row: usize) -> Option<f64> {
        self.columns[1 + self.inputs.len() + signal].as_ref().filter(|_| self.measured.contains(&row))?.at(row)
    }

    /// The time and the value of each of a signal's readings. An angle's jumps are undone.
    pub(crate) fn readings(&self, signal: usize) -> impl Iterator<Item = (f64, f64)> {
        let rows = self.measured.clone().filter_map(move |row| Some((self.time(row)?, self.reading(signal, row)?)));
        let wraps = self.signals[signal].wraps();
        rows.scan(None, move |before: &mut Option<f64>, (time, value)| {
            let turns = before.filter(|_| wraps).map_or(0.0, |before| whole_turns(value, before));
            Some((time, *before.insert(value + turns)))
        })
    }

    pub(crate) fn has_readings(&self, row: usize) -> bool {
        (0..self.signals.len()).any(|signal| self.reading(signal, row).is_some())
    }

    /// What is doubtful about the log, seen from the start of a simulation, and from how each signal has agreed with it since.
    pub(crate) fn warnings(&self, start: &[f64], agreements: &[Agreement]) -> Vec<String> {
        let doubts = self.signals.iter().enumerate().filter(|(_, signal)| !signal.has_unit);
        let doubts =
            doubts.filter_map(|(index, signal)| Some((signal, signal.likelier_unit(start, agreements.get(index))?)));
        let (far, units): (Vec<&Signal>, Vec<&str>) = doubts.unzip();
        let of_units = far.first().map(|&Signal { variable: Variable { name, unit, .. }, .. }| {
            let names: Vec<&str> = far.iter().map(|signal| &*signal.variable.name).collect();
            format!(
                "the readings of {} are far from the model, and their columns have no unit, so they were taken as SI: \
                 `{name}` was read in {unit}, and may be in {usual}; {}, as in `{name} [{usual}]`",
                listed(&names),
                (self.advice)(Remedy::GiveUnit),
                usual = units[0],
            )
        });
        self.warning.iter().cloned().chain(of_units).collect()
    }
}
