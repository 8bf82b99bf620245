//! What is counted, what ends a drive, and how it is scored.

use std::collections::BTreeMap;

use serde::Serialize;

use super::format::{self, Quantity};
use super::reader::{Reader, Unit};
use crate::Error;

/// A bucket that scrapes along a pole touches it many times, and that is one hit.
const USUAL_PAUSE: f64 = 0.5;

struct Counter {
    count: usize,
    signal: usize,
    above: f64,
    pause: f64,
    last_above: f64,
}

pub struct Stop {
    signal: usize,
    at_most: f64,
    at_least: f64,
    pub message: String,
    pub goal: bool,
}

#[derive(Serialize)]
pub struct Term {
    #[serde(skip)]
    signal: usize,
    name: String,
    label: String,
    unit: Unit,
    points: f64,
}

pub struct Rules {
    counters: Vec<Counter>,
    stops: Vec<Stop>,
    pub terms: Vec<Term>,
}

impl Stop {
    fn holds(&self, signals: &[f64]) -> bool {
        signals[self.signal] >= self.at_least || signals[self.signal] <= self.at_most
    }
}

impl Rules {
    /// Brings the counts among `signals` up to date after a step, and gives the first stop that has been reached.
    pub fn apply(&mut self, time: f64, step: f64, signals: &mut [f64]) -> Option<&Stop> {
        for counter in &mut self.counters {
            if signals[counter.signal] > counter.above {
                if time - counter.last_above > counter.pause.max(1.5 * step) {
                    signals[counter.count] += 1.0;
                }
                counter.last_above = time;
            }
        }
        self.stops.iter().find(|stop| stop.holds(signals))
    }

    /// The points, and the signals that they were given for.
    pub fn score(&self, signals: &[f64]) -> (f64, BTreeMap<String, f64>) {
        let points = self.terms.iter().map(|term| term.points * signals[term.signal] / term.unit.scale);
        (points.sum(), self.terms.iter().map(|term| (term.name.clone(), signals[term.signal])).collect())
    }
}

impl Reader<'_> {
    /// Also adds each counter to the signals.
    pub fn rules(&mut self) -> Result<Rules, Error> {
        let file = &self.scene.file;
        if let Some(score) = file.score.first().filter(|_| !file.stop.iter().any(|stop| stop.goal)) {
            return Err(self.scene.error(&score.signal, "a score needs a `[[stop]]` with `goal = true`"));
        }
        Ok(Rules {
            counters: file.counter.iter().map(|counter| self.counter(counter)).collect::<Result<_, _>>()?,
            stops: file.stop.iter().map(|stop| self.stop(stop)).collect::<Result<_, _>>()?,
            terms: file.score.iter().map(|score| self.term(score)).collect::<Result<_, _>>()?,
        })
    }

    fn counter(&mut self, written: &format::Counter) -> Result<Counter, Error> {
        let (signal, unit) = self.signal(&written.signal)?;
        Ok(Counter {
            signal,
            above: self.quantity("above", &unit, &written.above)?,
            pause: written.pause.as_ref().map_or(Ok(USUAL_PAUSE), |pause| self.positive("pause", "s", pause))?,
            last_above: f64::NEG_INFINITY,
            count: self.add_signal(&written.name, "", &format!("How often `{}` has risen", written.signal))?,
        })
    }

    fn stop(&self, written: &format::Stop) -> Result<Stop, Error> {
        let (signal, unit) = self.signal(&written.signal)?;
        // No comparison with NaN holds.
        let bound = |field, bound: &Option<Quantity>| {
            bound.as_ref().map_or(Ok(f64::NAN), |bound| self.quantity(field, &unit, bound))
        };
        let (at_most, at_least) = (bound("at_most", &written.at_most)?, bound("at_least", &written.at_least)?);
        if at_most.is_nan() && at_least.is_nan() {
            return Err(self.scene.error(&written.signal, "a stop needs `at_least`, `at_most` or both"));
        }
        if at_most >= at_least {
            let message = "either bound stops the drive, so with `at_most` above `at_least` it could never start";
            return Err(self.scene.error(&written.signal, message));
        }
        let stop = Stop { signal, at_most, at_least, message: written.message.clone(), goal: written.goal };
        if stop.goal && stop.holds(&self.signals.values) {
            let start = format!("{} {unit}", self.signals.values[signal]);
            let message = format!("this goal holds at the start, where `{}` is {}", written.signal, start.trim_end());
            return Err(self.scene.error(&written.signal, message));
        }
        Ok(stop)
    }

    fn term(&self, written: &format::Score) -> Result<Term, Error> {
        let (signal, si) = self.signal(&written.signal)?;
        Ok(Term {
            signal,
            name: written.signal.to_string(),
            label: written.label.clone().unwrap_or_else(|| written.signal.to_string()),
            // Points are given for each unit from zero, so a temperature counts in kelvins.
            unit: match &written.unit {
                Some(name) => self.asked_unit(&si, false, name)?,
                None => Unit::customary(&si, false, 1.0),
            },
            points: self.quantity("points", "", &written.points)?,
        })
    }
}
