//! What one reading of a whole log tells, before any work is done on it.

use std::f64::consts::{PI, TAU};

use flatmech_core::internal::Running;
use flatmech_layout::{Datum, Description, Variable};

use super::{Agreement, Clock, Log, LogSource, TIME, listed};
use crate::Failure;

/// A log that begins later than this, or before zero, has a clock of its own, and the model starts at its first row.
const LATEST_START: f64 = 60.0;
/// Readings that are this many times too large or too small are in another unit. Degrees are 57 times radians.
const OTHER_UNIT: f64 = 30.0;
/// The days from 2000 to 2100, as a spreadsheet counts them. Rows that are closer than ten seconds are closer than this.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 36_526.0..73_051.0;
const CLOSE_IN_DAYS: f64 = 1e-4;

/// What a command reads from a log, besides the inputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Nothing,
    Sensors,
    /// The sensors and the outputs, of which the log must hold some.
    Measurements,
    /// The same, if it holds any.
    AnyMeasurements,
}

/// A sensor or an output, and what the log holds of it.
#[derive(Clone)]
pub struct Signal {
    pub variable: Variable,
    /// Its place among [`Signal::predictions`], and that of its noise if it is a sensor.
    pub place: usize,
    pub noise: Option<usize>,
    pub count: u64,
    has_unit: bool,
    first: f64,
    range: [f64; 2],
    largest_jump: f64,
}

impl Signal {
    fn list(description: &Description, wanted: Wanted) -> Vec<Self> {
        let count = description.sensors.len();
        let sensors = description.sensors.iter().enumerate().map(|(place, it)| (it, place, Some(count + place)));
        let is_own = |output: &&Variable| {
            description.sensors.iter().chain(description.inputs.iter()).all(|it| it.name != output.name)
        };
        let outputs =
            description.outputs.iter().zip(2 * count..).filter(|it| is_own(&it.0) && wanted != Wanted::Sensors);
        let all = sensors.chain(outputs.map(|(it, place)| (it, place, None))).filter(|_| wanted != Wanted::Nothing);
        let blank = |(variable, place, noise): (&Variable, _, _)| Self {
            variable: variable.clone(),
            place,
            noise,
            count: 0,
            has_unit: false,
            first: f64::NAN,
            range: [f64::NAN; 2],
            largest_jump: 0.0,
        };
        all.map(blank).collect()
    }

    /// Writes what the sensors should read, then their noises, then the outputs.
    pub fn predictions(simulation: &dyn Running, sensors: usize, values: &mut Vec<f64>) {
        values.resize(2 * sensors + simulation.output_count(), 0.0);
        let (readings, outputs) = values.split_at_mut(2 * sensors);
        simulation.sensor_values(readings);
        simulation.output_values(outputs);
    }

    /// Whether it is an angle that stays within a turn, but for its noise, by jumping back.
    pub fn wraps(&self) -> bool {
        self.variable.datum == Datum::Angle && self.largest_jump > PI && self.range[1] - self.range[0] < 1.02 * TAU
    }

    /// The unit that its readings seem to be in, if that is not the SI one.
    fn likelier_unit(&self, start: &[f64], run: Option<&Agreement>) -> Option<&str> {
        let (unit, expected) = (&*self.variable.unit, start[self.place].abs());
        let (largest, noise) =
            (self.range[0].abs().max(self.range[1].abs()), self.noise.map_or(0.0, |place| start[place]));
        let is_small = expected > OTHER_UNIT * largest.max(noise) && largest > 0.0;
        let is_large = self.first.abs() > OTHER_UNIT * expected.max(noise).max(1.0);
        let at_start = ((is_small || is_large) && !unit.is_empty()).then(|| {
            let mut first = Agreement::default();
            first.add(self.first, start[self.place]);
            first.likelier_unit(unit).unwrap_or(flatmech_dsl::customary_unit(unit, expected).0)
        });
        run.and_then(|run| run.likelier_unit(unit)).or(at_start)
    }
}

pub struct LogSummary {
    pub source: LogSource,
    pub inputs: Vec<Variable>,
    /// Whether each input has a column.
    pub is_logged: Vec<bool>,
    pub signals: Vec<Signal>,
    pub sensors: usize,
    pub clock: Clock,
    /// From the model's start to the last good row, and how many rows there are up to it.
    pub duration: f64,
    pub rows: u64,
    /// What is wrong with the row after that.
    pub fault: Option<String>,
    /// The titles of the columns that nothing wants.
    pub ignored: Vec<String>,
    /// What a summary should say of the log.
    pub notes: String,
    warning: Option<String>,
    /// The time of the log's last row, if the window needs it.
    end: f64,
}

impl LogSummary {
    pub fn of(source: LogSource, description: &Description, wanted: Wanted) -> Result<Self, Failure> {
        let read = Self::read(source.clone(), description, wanted);
        // A measurement that cannot be compared must not stop a run that needs only the inputs.
        let trouble = read.as_ref().map_or_else(|failure| Some(failure.to_string()), |log| log.fault.clone());
        if let Some(trouble) = trouble.filter(|_| wanted == Wanted::AnyMeasurements)
            && let Ok(plain) = Self::read(source, description, Wanted::Nothing)
            && read.as_ref().ok().is_none_or(|log| log.rows < plain.rows)
        {
            return Ok(Self { warning: Some(format!("the run is not compared with the log: {trouble}")), ..plain });
        }
        read
    }

    /// The same for a command that has no use for a part of a log.
    pub fn of_whole(source: LogSource, description: &Description, wanted: Wanted) -> Result<Self, Failure> {
        let log = Self::of(source, description, wanted)?;
        let Some(fault) = &log.fault else { return Ok(log) };
        let last = log.clock.show(log.clock.origin + log.duration);
        Err(format!("{fault}; the rows until {last} are good, and --until ends the log there").into())
    }

    pub fn open(&self) -> Result<Log, Failure> {
        open(&self.source, &self.inputs, &self.signals, self.end)
    }

    fn read(source: LogSource, description: &Description, wanted: Wanted) -> Result<Self, Failure> {
        let (inputs, mut signals, path) =
            (description.inputs.to_vec(), Signal::list(description, wanted), source.path.display());
        if inputs.is_empty() && signals.is_empty() {
            return Err("the model has nothing that a log could hold".into());
        }
        let is_by_the_clock =
            [&source.flags.from, &source.flags.until].into_iter().flatten().any(|time| time.contains(':'));
        let end = if is_by_the_clock { open(&source, &inputs, &signals, f64::NAN)?.last_time() } else { f64::NAN };
        let (mut log, mut latest) = (open(&source, &inputs, &signals, end)?, vec![f64::NAN; signals.len()]);
        let (mut rows, mut counted, [mut earliest, mut first, mut last]) = (0, 0_u64, [f64::NAN; 3]);
        let fault = loop {
            match log.advance() {
                Ok(true) => (rows, earliest) = (rows + 1, earliest.min(log.time)),
                Ok(false) => break None,
                Err(failure) if counted < 2 || log.is_ambiguous => return Err(failure),
                Err(failure) => break Some(failure.to_string()),
            }
            if log.is_in_window() {
                (counted, first, last) = (counted + 1, first.min(log.time), log.time);
            }
            let samples = signals.iter_mut().zip(&mut latest).zip(&log.values[inputs.len()..]);
            for ((signal, latest), &value) in samples.filter(|it| !it.1.is_nan()) {
                signal.first = if signal.count == 0 { value } else { signal.first };
                signal.largest_jump = signal.largest_jump.max((value - std::mem::replace(latest, value)).abs());
                (signal.count, signal.range) =
                    (signal.count + 1, [signal.range[0].min(value), signal.range[1].max(value)]);
            }
        };
        log.end()?;
        let mut clock = log.clock.clone().ok_or_else(|| format!("`{path}` has no rows under its header"))?;
        if counted == 0 {
            let span = if rows > 0 {
                format!("; it runs from {} to {}", clock.show(earliest), clock.show(log.time))
            } else {
                String::new()
            };
            return Err(format!("`{path}` has no rows between --from and --until{span}").into());
        }
        let is_used = |index: usize| log.header.columns.iter().flatten().any(|column| column.index == index);
        let titles =
            log.header.titles.iter().enumerate().filter(|(index, title)| !is_used(*index) && !title.is_empty());
        let ignored: Vec<String> = titles.map(|it| it.1.clone()).collect();
        if matches!(wanted, Wanted::Sensors | Wanted::Measurements) && signals.iter().all(|signal| signal.count == 0) {
            let names: Vec<&str> = signals.iter().map(|signal| &*signal.variable.name).collect();
            let (names, own) = (listed(&names), listed(&log.header.titles));
            return Err(format!("`{path}` has no samples of any of {names}; its columns are {own}").into());
        }
        signals
            .iter_mut()
            .zip(&log.units[1 + inputs.len()..])
            .for_each(|(signal, unit)| signal.has_unit = unit.is_some());

        let is_logged: Vec<bool> = (0..inputs.len()).map(|input| log.has(input)).collect();
        // A cycle's inputs keep to the model's own clock, so a model that follows one runs up to the window.
        let follows_cycle = description.duration.is_some() && is_logged.contains(&false);
        let start = if source.flags.from.is_some() && !follows_cycle { first } else { earliest };
        clock.origin = if start == earliest && (0.0..=LATEST_START).contains(&start) { 0.0 } else { start };
        let mut notes = format!("  log           {counted} rows, from {} to {}\n", clock.show(first), clock.show(last));
        let unlogged = inputs.iter().zip(&is_logged).filter(|it| !it.1).map(|it| it.0.name.to_string()).collect();
        let wrapped =
            signals.iter().filter(|signal| signal.wraps()).map(|signal| signal.variable.name.to_string()).collect();
        let variables = inputs.iter().chain(signals.iter().map(|signal| &signal.variable)).enumerate();
        let bare =
            variables.filter(|(at, variable)| log.has(*at) && log.units[at + 1].is_none() && !variable.unit.is_empty());
        let bare = bare.map(|(_, variable)| format!("{} in {}", variable.name, variable.unit)).collect();
        let left = if description.duration.is_some() {
            ", left to the model's cycle"
        } else {
            ", left at the model's default"
        };
        for (label, names, meaning) in [
            ("not logged", &unlogged, left),
            ("ignored", &ignored, ""),
            ("no unit", &bare, ", taken as SI"),
            ("wrapped", &wrapped, ", whose jumps count as whole turns"),
        ] {
            if !names.is_empty() {
                notes += &format!("  {label:12}  {}{meaning}\n", names.join(", ").replace(char::is_control, " "));
            }
        }
        let has_unit = log.header.columns[TIME].as_ref().is_some_and(|column| !column.unit.is_empty());
        let is_in_days = clock.unit().is_some() && !has_unit && SPREADSHEET_DAYS.contains(&first);
        let warning = (is_in_days && last - first < CLOSE_IN_DAYS * (counted - 1) as f64).then(|| {
            format!("the times in `{path}` were taken as seconds, but look like a spreadsheet's days; save them as dates, or give their unit")
        });
        let (duration, sensors) = (clock.model_time(last), description.sensors.len());
        Ok(Self {
            source,
            inputs,
            is_logged,
            signals,
            sensors,
            clock,
            duration,
            rows,
            fault,
            ignored,
            notes,
            warning,
            end,
        })
    }

    /// What is doubtful about the log, seen from the start of a simulation, and from how each signal has agreed with it since.
    pub fn warnings(&self, start: &[f64], agreements: &[Agreement]) -> Vec<String> {
        let doubts = self.signals.iter().enumerate().filter(|(_, signal)| !signal.has_unit);
        let doubts =
            doubts.filter_map(|(index, signal)| Some((signal, signal.likelier_unit(start, agreements.get(index))?)));
        let (far, units): (Vec<&Signal>, Vec<&str>) = doubts.unzip();
        let of_units = far.first().map(|&Signal { variable: Variable { name, unit, .. }, .. }| {
            let names: Vec<&str> = far.iter().map(|signal| &*signal.variable.name).collect();
            format!(
                "the readings of {} are far from the model, and their columns have no unit, so they were taken as SI: \
                 `{name}` was read in {unit}, and may be in {usual}; put the unit in the title, as in \
                 `{name} [{usual}]`, or give it with --column",
                listed(&names),
                usual = units[0],
            )
        });
        self.warning.iter().cloned().chain(of_units).collect()
    }

    /// The same before any run.
    pub fn warnings_at(&self, start: &dyn Running) -> Vec<String> {
        self.warnings(&self.predictions(start), &[])
    }

    /// What the sensors should read now, then their noises, then the outputs.
    pub fn predictions(&self, simulation: &dyn Running) -> Vec<f64> {
        let mut predictions = Vec::new();
        Signal::predictions(simulation, self.sensors, &mut predictions);
        predictions
    }
}

fn open(source: &LogSource, inputs: &[Variable], signals: &[Signal], end: f64) -> Result<Log, Failure> {
    let wanted: Vec<Variable> = inputs.iter().chain(signals.iter().map(|signal| &signal.variable)).cloned().collect();
    Log::open(source, &wanted, inputs.len(), end)
}
