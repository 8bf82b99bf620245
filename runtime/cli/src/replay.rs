//! Takes a model through a log: its inputs hold from each row on, and its signals are handed over.

use std::sync::Arc;

use flatmech_core::Error;

use crate::Failure;
use crate::log::{Clock, Log, LogSummary};

/// A row within this share of a step from the step's end counts as at its end. Any other splits the step.
const SNAP: f64 = 0.01;

/// What a log can drive.
pub trait Follower {
    /// Inputs that are NaN follow the model's cycle.
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error>;

    /// Takes one row's signals. Those that are missing are NaN.
    fn observe(&mut self, signals: &[f64]) -> Result<(), Error>;
}

/// A log's rows in memory, for a job that goes through them many times. Each holds the time and the logged columns.
#[derive(Clone)]
pub struct Stored {
    numbers: Arc<[f64]>,
    /// Each logged column's place among the inputs and the signals.
    places: Vec<usize>,
}

impl Stored {
    pub fn of(summary: &LogSummary) -> Result<Self, Failure> {
        let is_logged = summary.is_logged.iter().copied().chain(summary.signals.iter().map(|signal| signal.count > 0));
        let places: Vec<usize> = is_logged.enumerate().filter(|it| it.1).map(|it| it.0).collect();
        let (mut log, mut numbers) = (summary.open()?, Vec::new());
        for _ in 0..summary.rows {
            log.advance()?;
            numbers.extend([log.time].into_iter().chain(places.iter().map(|&place| log.values[place])));
        }
        Ok(Self { numbers: numbers.into(), places })
    }
}

enum Rows {
    File(Box<Log>),
    Stored(Stored),
}

pub struct Replay {
    rows: Rows,
    rows_read: usize,
    rows_in_all: usize,
    /// The model's time at the row that is still to come, if there is one, and that row's values.
    due: Option<f64>,
    values: Vec<f64>,
    held: Vec<f64>,
    clock: Clock,
    step: f64,
    steps: u64,
    pub now: f64,
}

impl Replay {
    /// Hands the follower the rows up to the model's start.
    pub fn begin(
        summary: &LogSummary,
        stored: Option<&Stored>,
        step: f64,
        follower: &mut dyn Follower,
    ) -> Result<Self, Failure> {
        let held = summary
            .inputs
            .iter()
            .zip(&summary.is_logged)
            .map(|(input, &is_logged)| if is_logged { input.default } else { f64::NAN });
        let mut replay = Self {
            rows: match stored {
                Some(stored) => Rows::Stored(stored.clone()),
                None => Rows::File(Box::new(summary.open()?)),
            },
            rows_read: 0,
            rows_in_all: summary.rows as usize,
            due: None,
            values: vec![f64::NAN; summary.inputs.len() + summary.signals.len()],
            held: held.collect(),
            clock: summary.clock.clone(),
            step,
            steps: 0,
            now: 0.0,
        };
        replay.read_row()?;
        replay.advance_to(0.0, follower)?;
        Ok(replay)
    }

    fn read_row(&mut self) -> Result<(), Failure> {
        self.due = None;
        if self.rows_read < self.rows_in_all {
            let time = match &mut self.rows {
                Rows::File(log) => {
                    log.advance()?;
                    self.values.copy_from_slice(&log.values);
                    log.time
                }
                Rows::Stored(Stored { numbers, places }) => {
                    let row = &numbers[self.rows_read * (1 + places.len())..];
                    places.iter().zip(&row[1..]).for_each(|(&place, value)| self.values[place] = *value);
                    row[0]
                }
            };
            (self.due, self.rows_read) = (Some(self.clock.model_time(time)), self.rows_read + 1);
        }
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.due.is_none()
    }

    /// Goes on by a whole step, or by the `rest` of one.
    pub fn advance(&mut self, rest: Option<f64>, follower: &mut dyn Follower) -> Result<(), Failure> {
        self.steps += 1;
        self.advance_to(rest.map_or(self.steps as f64 * self.step, |rest| self.now + rest), follower)
    }

    fn advance_to(&mut self, end: f64, follower: &mut dyn Follower) -> Result<(), Failure> {
        let snap = SNAP * self.step;
        while let Some(time) = self.due.filter(|time| *time <= end + snap) {
            if time >= end - snap {
                self.reach(end, follower)?;
            } else if time > self.now + snap {
                self.reach(time, follower)?;
            }
            let (inputs, signals) = self.values.split_at(self.held.len());
            self.held
                .iter_mut()
                .zip(inputs)
                .filter(|(_, input)| !input.is_nan())
                .for_each(|(held, input)| *held = *input);
            follower.observe(signals).map_err(|error| match &self.rows {
                Rows::File(log) => format!("{}: {}", log.place(), self.clock.error(error)).into(),
                Rows::Stored(_) => self.clock.error(error),
            })?;
            self.read_row()?;
        }
        self.reach(end, follower)
    }

    fn reach(&mut self, time: f64, follower: &mut dyn Follower) -> Result<(), Failure> {
        let duration = time - std::mem::replace(&mut self.now, time);
        let length = if (duration - self.step).abs() < 1e-6 * self.step { self.step } else { duration };
        if duration > 0.0 {
            follower.follow(length, &self.held).map_err(|error| self.clock.error(error))
        } else {
            Ok(())
        }
    }
}
