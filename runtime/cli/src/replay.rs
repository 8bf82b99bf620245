//! Takes a model through a log: its inputs hold from each row on, and its signals are handed over.

use flatmech_core::Error;
use flatmech_core::internal::Running;
use flatmech_layout::{Description, Variable};

use crate::Failure;
use crate::log::{Log, LogSource};

/// A row within this share of a step from the step's end counts as at its end. Any other splits the step.
const SNAP: f64 = 0.01;
/// A log that begins later than this, or before zero, has a clock of its own, and the model starts at its first row.
const LATEST_START: f64 = 60.0;

/// What a log can drive.
pub trait Follower {
    /// Inputs that are NaN follow the model's cycle.
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error>;

    /// Takes one row's signals. Those that are missing are NaN.
    fn observe(&mut self, _signals: &[f64]) -> Result<(), Error> {
        Ok(())
    }
}

impl Follower for Box<dyn Running> {
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
        self.advance_holding(duration, inputs)
    }
}

/// A log that has been read through once, so that a fault in it shows before any work is done.
pub struct LogSummary {
    source: LogSource,
    /// The inputs, then the signals.
    wanted: Vec<Variable>,
    inputs: usize,
    /// The log's time at which the model starts.
    pub origin: f64,
    /// From then to the last row.
    pub duration: f64,
    /// What a summary should say of the log.
    pub notes: String,
}

impl LogSummary {
    pub fn of(source: LogSource, description: &Description, signals: &[Variable]) -> Result<Self, Failure> {
        let (wanted, inputs) = ([&description.inputs, signals].concat(), description.inputs.len());
        let path = &source.path;
        if wanted.is_empty() {
            return Err("the model has nothing that a log could hold".into());
        }
        let (mut log, mut first, mut rows, mut sampled) =
            (Log::open(&source, &wanted)?, None, 0_u64, signals.is_empty());
        while log.advance()? {
            (first, rows) = (first.or(Some(log.time)), rows + 1);
            sampled |= log.values[inputs..].iter().any(|value| !value.is_nan());
        }
        let first = first.ok_or_else(|| format!("`{}` has no rows under its header", path.display()))?;
        if !sampled {
            let names: Vec<&str> = signals.iter().map(|signal| &*signal.name).collect();
            return Err(format!("`{}` has no samples of any of `{}`", path.display(), names.join("`, `")).into());
        }
        let mut notes = format!("  log           {rows} rows, from {first} s to {} s\n", log.time);
        let unlogged: Vec<String> =
            (0..inputs).filter(|&input| !log.has(input)).map(|input| wanted[input].name.to_string()).collect();
        for (label, names, meaning) in
            [("not logged", &unlogged, ", left to the model's cycle"), ("ignored", &log.ignored, "")]
        {
            if !names.is_empty() {
                notes += &format!("  {label:12}  {}{meaning}\n", names.join(", ").replace(char::is_control, " "));
            }
        }
        let origin = if (0.0..=LATEST_START).contains(&first) { 0.0 } else { first };
        Ok(Self { source, wanted, inputs, origin, duration: log.time - origin, notes })
    }

    /// Hands the follower the rows at the very start.
    pub fn replay(&self, step: f64, follower: &mut dyn Follower) -> Result<Replay, Failure> {
        let mut log = Log::open(&self.source, &self.wanted)?;
        let held = (0..self.inputs).map(|input| if log.has(input) { self.wanted[input].default } else { f64::NAN });
        let (held, waiting) = (held.collect(), log.advance()?);
        let mut replay = Replay { log, waiting, held, origin: self.origin, step, steps: 0, now: 0.0 };
        replay.advance_to(0.0, follower)?;
        Ok(replay)
    }
}

pub struct Replay {
    log: Log,
    /// Whether the log's latest row is still to come.
    waiting: bool,
    held: Vec<f64>,
    origin: f64,
    step: f64,
    steps: u64,
    pub now: f64,
}

impl Replay {
    /// Goes on by a whole step, or by the `rest` of one.
    pub fn advance(&mut self, rest: Option<f64>, follower: &mut dyn Follower) -> Result<(), Failure> {
        self.steps += 1;
        self.advance_to(rest.map_or(self.steps as f64 * self.step, |rest| self.now + rest), follower)
    }

    fn advance_to(&mut self, end: f64, follower: &mut dyn Follower) -> Result<(), Failure> {
        let snap = SNAP * self.step;
        while self.waiting && self.log.time - self.origin <= end + snap {
            match self.log.time - self.origin {
                time if time >= end - snap => self.reach(end, follower)?,
                time if time > self.now + snap => self.reach(time, follower)?,
                _ => {}
            }
            let (inputs, signals) = self.log.values.split_at(self.held.len());
            self.held
                .iter_mut()
                .zip(inputs)
                .filter(|(_, input)| !input.is_nan())
                .for_each(|(held, input)| *held = *input);
            follower.observe(signals).map_err(|error| format!("{}: {error}", self.log.place()))?;
            self.waiting = self.log.advance()?;
        }
        Ok(self.reach(end, follower)?)
    }

    fn reach(&mut self, time: f64, follower: &mut dyn Follower) -> Result<(), Error> {
        let duration = time - std::mem::replace(&mut self.now, time);
        let is_whole = (duration - self.step).abs() < 1e-6 * self.step;
        if duration > 0.0 { follower.follow(if is_whole { self.step } else { duration }, &self.held) } else { Ok(()) }
    }
}
