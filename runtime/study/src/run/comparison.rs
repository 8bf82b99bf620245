//! Sets each of a log's measurements beside the model's value. A filter is corrected by them too.

use std::sync::Arc;

use flatmech_core::internal::{Feed, whole_turns};
use flatmech_core::{Error, Innovation};
use flatmech_layout::{Datum, Query};

use super::machine::Machine;
use crate::Study;
use crate::log::{Agreement, Log, Signal};

#[derive(Clone, Copy)]
pub struct Sample {
    /// Its place among the log's signals.
    pub signal: usize,
    pub time: f64,
    pub measured: f64,
    /// The measurement less the model's value.
    pub residual: f64,
    /// The standard deviation that is expected of the residual, or 1 for an output.
    pub noise: f64,
    /// Whether a filter left it out.
    pub is_gated: bool,
}

#[derive(Clone)]
pub struct Comparison {
    pub log: Arc<Log>,
    values: Vec<f64>,
    /// Each signal's last measurement, with the turns that were added to it.
    latest: Vec<Option<(f64, f64)>>,
    /// The model's signals at the start, and how each has agreed with the log since.
    start: Vec<f64>,
    agreements: Vec<Agreement>,
    /// Those of the last step.
    pub samples: Vec<Sample>,
    /// If the machine carries derivatives, those of the model's value for each sample in turn.
    pub slopes: Vec<f64>,
    offsets: Vec<f64>,
}

impl Comparison {
    pub fn new(study: &Study, machine: &Machine, log: Arc<Log>) -> Self {
        let (mut start, count) = (Vec::new(), log.signals.len());
        Signal::predictions(machine.simulation(), &mut start);
        let (latest, agreements) = (vec![None; count], vec![Agreement::default(); count]);
        let offsets = log.signals.iter().map(|signal| study.offset(&signal.variable.name)).collect();
        Self { log, values: Vec::new(), latest, start, agreements, samples: Vec::new(), slopes: Vec::new(), offsets }
    }

    /// What is doubtful about the log so far.
    pub fn warnings(&self) -> Vec<String> {
        self.log.warnings(&self.start, &self.agreements)
    }

    /// What its first readings alone give reason to doubt.
    pub fn first_warnings(&self) -> Vec<String> {
        self.log.warnings(&self.start, &[])
    }

    pub fn observe(&mut self, machine: &mut Machine, row: usize, feed: Feed<'_>) -> Result<(), Error> {
        let (log, time) = (&*self.log, machine.simulation().time());
        let readings = (0..log.signals.len()).map(|signal| Some(log.reading(signal, row)? - self.offsets[signal]));
        if let Machine::Filtered(filter) = machine {
            self.values.clear();
            self.values.extend(readings.map(|reading| reading.unwrap_or(f64::NAN)));
            filter.correct_values(&self.values)?;
            for (signal, innovation) in filter.innovations().enumerate() {
                let Some(Innovation { value: residual, spread: noise, gated: is_gated, .. }) = innovation else {
                    continue;
                };
                self.samples.push(Sample { signal, time, measured: self.values[signal], residual, noise, is_gated });
            }
            return Ok(());
        }
        let mut readings = readings.enumerate().filter_map(|(index, reading)| Some((index, reading?))).peekable();
        if readings.peek().is_some() {
            Signal::predictions(machine.simulation(), &mut self.values);
        }
        let first = self.samples.len();
        for (index, reading) in readings {
            let signal = &log.signals[index];
            let modelled = self.values[signal.place];
            self.agreements[index].add(reading, modelled);
            // Only the first reading looks to the model, so that a model which falls a turn behind shows it.
            let turns = match self.latest[index] {
                None if signal.variable.datum == Datum::Angle => whole_turns(reading, modelled),
                None => 0.0,
                Some((before, _)) if signal.wraps() => whole_turns(reading, before),
                Some((_, turns)) => turns,
            };
            let (measured, noise) = (reading + turns, signal.noise.map_or(1.0, |place| self.values[place]));
            self.latest[index] = Some((measured, turns));
            let residual = measured - modelled;
            self.samples.push(Sample { signal: index, time, measured, residual, noise, is_gated: false });
        }
        let Some(derived) = machine.derived().filter(|derived| !derived.records()) else { return Ok(()) };
        for query in [Query::Sensors, Query::Outputs] {
            let description = derived.simulation().description();
            let answers = self.samples[first..].iter().map(|sample| log.signals[sample.signal].answer(description));
            let places: Vec<usize> = answers.filter(|answer| answer.0 == query).map(|answer| answer.1).collect();
            if !places.is_empty() {
                let (width, slopes) = (derived.width(), derived.slopes(query, feed));
                places.into_iter().for_each(|place| self.slopes.extend(&slopes[place * width..][..width]));
            }
        }
        Ok(())
    }
}
