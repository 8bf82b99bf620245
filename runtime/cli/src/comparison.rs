//! Runs a model under a log's inputs, and sets each measurement beside the model's value.

use flatmech_core::Error;
use flatmech_core::internal::{Running, whole_turns};
use flatmech_dsl::shown_unit;
use flatmech_layout::{Datum, Variable};

use crate::Failure;
use crate::course::Course;
use crate::log::{Agreement, LogSummary, Signal};
use crate::replay::{Follower, Replay};
use crate::summary::short;

#[derive(Clone, Copy)]
pub struct Sample {
    /// Its place among the log's signals.
    pub signal: usize,
    pub time: f64,
    pub measured: f64,
    pub modelled: f64,
    /// The sensor's, or 1 for an output.
    pub noise: f64,
}

impl Sample {
    pub fn residual(&self) -> f64 {
        self.measured - self.modelled
    }
}

pub struct Comparison<'l> {
    pub simulation: Box<dyn Running>,
    log: &'l LogSummary,
    predictions: Vec<f64>,
    /// Each signal's last measurement, with the turns that were added to it.
    latest: Vec<Option<(f64, f64)>>,
    /// The model's signals at the start, and how each has agreed with the log since.
    start: Vec<f64>,
    agreements: Vec<Agreement>,
    pub samples: Vec<Sample>,
}

impl<'l> Comparison<'l> {
    pub fn new(simulation: Box<dyn Running>, log: &'l LogSummary) -> Self {
        let (start, count) = (log.predictions(&*simulation), log.signals.len());
        let (latest, agreements) = (vec![None; count], vec![Agreement::default(); count]);
        Self { simulation, log, predictions: Vec::new(), latest, start, agreements, samples: Vec::new() }
    }

    /// What is doubtful about the log so far.
    pub fn warnings(&self) -> Vec<String> {
        self.log.warnings(&self.start, &self.agreements)
    }
}

impl Follower for Comparison<'_> {
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
        self.simulation.advance_holding(duration, inputs)
    }

    fn observe(&mut self, readings: &[f64]) -> Result<(), Error> {
        if readings.iter().any(|reading| !reading.is_nan()) {
            Signal::predictions(&*self.simulation, self.log.sensors, &mut self.predictions);
        }
        for (index, (signal, &reading)) in
            self.log.signals.iter().zip(readings).enumerate().filter(|it| !it.1.1.is_nan())
        {
            let modelled = self.predictions[signal.place];
            self.agreements[index].add(reading, modelled);
            // Only the first reading looks to the model, so that a model which falls a turn behind shows it.
            let turns = match self.latest[index] {
                None if signal.variable.datum == Datum::Angle => whole_turns(reading, modelled),
                None => 0.0,
                Some((before, _)) if signal.wraps() => whole_turns(reading, before),
                Some((_, turns)) => turns,
            };
            self.latest[index] = Some((reading + turns, turns));
            let (time, noise) = (self.simulation.time(), signal.noise.map_or(1.0, |place| self.predictions[place]));
            self.samples.push(Sample { signal: index, time, measured: reading + turns, modelled, noise });
        }
        Ok(())
    }
}

/// How far a model is from one signal's measurements.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    pub count: u64,
    sum: f64,
    squares: f64,
    /// The largest, and the model's time then.
    worst: (f64, f64),
}

impl Errors {
    pub fn add(&mut self, sample: &Sample) {
        let error = -sample.residual();
        (self.count, self.sum, self.squares) = (self.count + 1, self.sum + error, self.squares + error * error);
        if error.abs() > self.worst.0.abs() || self.count == 1 {
            self.worst = (error, sample.time);
        }
    }

    pub fn rms(&self) -> f64 {
        (self.squares / self.count as f64).sqrt()
    }
}

/// A difference in a variable, in the unit that people use for it.
pub fn difference(variable: &Variable, value: f64) -> String {
    let (name, unit) = shown_unit(variable, 1.0);
    format!("{} {name}", short(value / unit.scale)).trim_end().to_owned()
}

/// A simulation under the inputs of a log.
pub struct Replayed<'l> {
    comparison: Comparison<'l>,
    replay: Replay,
    /// For each of the log's signals.
    pub errors: Vec<Errors>,
}

impl<'l> Replayed<'l> {
    pub fn new(simulation: Box<dyn Running>, log: &'l LogSummary) -> Result<Self, Failure> {
        let step = simulation.settings().step;
        let mut comparison = Comparison::new(simulation, log);
        let replay = Replay::begin(log, None, step, &mut comparison)?;
        let mut replayed = Self { comparison, replay, errors: vec![Errors::default(); log.signals.len()] };
        replayed.add_errors();
        Ok(replayed)
    }

    fn add_errors(&mut self) {
        self.comparison.samples.iter().for_each(|sample| self.errors[sample.signal].add(sample));
    }
}

impl Course for Replayed<'_> {
    fn simulation(&self) -> &dyn Running {
        &*self.comparison.simulation
    }

    fn advance(&mut self, rest: Option<f64>) -> Result<(), Failure> {
        self.comparison.samples.clear();
        self.replay.advance(rest, &mut self.comparison).map(|()| self.add_errors())
    }

    fn log(&self) -> Option<(&LogSummary, &Replay)> {
        Some((self.comparison.log, &self.replay))
    }

    fn measured(&self, signal: usize) -> f64 {
        self.comparison
            .samples
            .iter()
            .rfind(|sample| sample.signal == signal)
            .map_or(f64::NAN, |sample| sample.measured)
    }

    fn own_warnings(&self) -> Vec<String> {
        self.comparison.warnings()
    }

    fn notes(&self) -> String {
        let log = self.comparison.log;
        let lines = log.signals.iter().zip(&self.errors).filter(|it| it.1.count > 0).map(
            |(Signal { variable, .. }, errors)| {
                let [rms, mean, worst] =
                    [errors.rms(), errors.sum / errors.count as f64, errors.worst.0].map(|it| difference(variable, it));
                let when = log.clock.show(log.clock.origin + errors.worst.1);
                format!("  error         {}: {rms} rms, {mean} mean, at worst {worst} at {when}\n", variable.name)
            },
        );
        log.notes.clone() + &lines.collect::<String>()
    }
}
