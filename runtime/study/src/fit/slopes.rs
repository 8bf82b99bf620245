//! The derivatives of the samples by the unknowns, from one more run for each.
//!
//! Exact sensitivities cost five times as much, and miss the shift of an impact or of a valve's opening. Each
//! unknown is nudged just enough to stand clear of the solver's error.

use std::thread;

use super::problem::{Problem, Scope, Trial};
use super::series::rms;
use crate::error::Result;
use crate::study::STACK_BYTES;

/// The share of its swing by which a nudge should move the signal that it moves most, and how far that may be missed.
const EFFECT: f64 = 3e-3;
const LEEWAY: f64 = 10.0;
/// Shares of an unknown's scale.
const FIRST_NUDGE: f64 = 3e-3;
const LONGEST_NUDGE: f64 = 0.05;
const MOST_TRIES: usize = 8;

/// How the model's value at each reading of each signal changes with a nudge of one unknown.
type Changes = Vec<Vec<f32>>;

/// The slopes of the weighted values by each free unknown, in its own scale.
pub struct Slopes<'t> {
    pub trial: &'t Trial,
    /// Each unknown's changes, and the number of its nudges in its scale.
    columns: Vec<(Changes, f64)>,
    pub scales: Vec<f64>,
}

impl Slopes<'_> {
    /// Hands over the place and the slopes of each of a signal's readings.
    pub fn each_row(&self, signal: usize, mut each: impl FnMut(usize, &[f64])) {
        let (series, mut row) = (&self.trial.series[signal], vec![0.0; self.columns.len()]);
        for at in series.places() {
            let weight = series.weight(at);
            for (slope, (changes, nudges)) in row.iter_mut().zip(&self.columns) {
                *slope = f64::from(changes[signal][at]) * nudges * weight;
            }
            each(at, &row);
        }
    }
}

/// Remembers the nudge that suited each unknown last.
pub struct Nudges<'p> {
    problem: &'p Problem<'p>,
    nudges: Vec<f64>,
}

impl<'p> Nudges<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Self {
        let nudges =
            problem.unknowns.iter().map(|unknown| FIRST_NUDGE * unknown.scale(unknown.first).unwrap_or(unknown.size));
        Self { problem, nudges: nudges.collect() }
    }

    /// A change of an unknown that counts as large.
    fn scale(&self, index: usize, value: f64) -> f64 {
        self.problem.unknowns[index].scale(value).unwrap_or(value.abs().max(self.nudges[index] / EFFECT))
    }

    /// Central differences take twice the runs.
    pub fn slopes<'t>(&mut self, trial: &'t Trial, scope: &Scope, is_central: bool) -> Result<Slopes<'t>> {
        let problem = self.problem;
        let mut nudges: Vec<_> = self.nudges.iter_mut().enumerate().take(scope.free).collect();
        let shares = nudges.chunks_mut(scope.free.div_ceil(problem.study.thread_count()));
        let found = thread::scope(|workers| {
            let started = shares.map(|own| {
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(workers, move || {
                    let nudging = |index: usize| Nudging { problem, trial, scope, index };
                    own.iter_mut().map(|(index, nudge)| nudging(*index).suited(nudge, is_central)).collect::<Vec<_>>()
                })
            });
            let started = started.collect::<std::io::Result<Vec<_>>>();
            let started = started.map_err(|error| format!("cannot start the threads: {error}"))?;
            let ended =
                started.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            ended.flatten().collect::<Result<Vec<_>>>()
        })?;
        let scales: Vec<f64> = (0..scope.free).map(|index| self.scale(index, trial.values[index])).collect();
        let columns = found.into_iter().zip(&scales).map(|((changes, taken), scale)| (changes, scale / taken));
        Ok(Slopes { trial, columns: columns.collect(), scales })
    }
}

struct Nudging<'a> {
    problem: &'a Problem<'a>,
    trial: &'a Trial,
    scope: &'a Scope,
    index: usize,
}

impl Nudging<'_> {
    fn changes(&self, nudge: f64) -> Result<Changes> {
        let (mut values, unknown) = (self.trial.values.clone(), &self.problem.unknowns[self.index]);
        values[self.index] += nudge;
        if !(unknown.bounds[0]..=unknown.bounds[1]).contains(&values[self.index]) {
            return Err(format!("`{}` has no room between its bounds", unknown.name).into());
        }
        let nudged = self.problem.run(&values, self.scope)?.series.into_iter().map(|series| series.residuals);
        let mut changes: Changes = nudged.collect();
        let old = self.trial.series.iter().flat_map(|series| &series.residuals);
        changes.iter_mut().flatten().zip(old).for_each(|(new, old)| *new = old - *new);
        Ok(changes)
    }

    fn effect(&self, changes: &Changes) -> f64 {
        let signals = self.trial.series.iter().zip(changes).zip(&self.problem.swings).filter(|it| *it.1 > 0.0);
        let effects = signals.map(|((series, changes), swing)| {
            // A model that is far from the log needs a change that shows in its residuals.
            rms(series.places().map(|at| f64::from(changes[at]) / series.noise(at))) / swing.max(rms(series.scaled()))
        });
        effects.fold(0.0, f64::max)
    }

    /// The changes with a nudge that suits the unknown, and that nudge.
    fn suited(&self, nudge: &mut f64, is_central: bool) -> Result<(Changes, f64)> {
        let scale = self.problem.unknowns[self.index].scale(self.trial.values[self.index]);
        let longest = scale.map_or(f64::INFINITY, |scale| LONGEST_NUDGE * scale);
        for tries_left in (0..MOST_TRIES).rev() {
            let length = nudge.min(longest);
            let either_way =
                self.changes(length).map(|it| (length, it)).or_else(|_| self.changes(-length).map(|it| (-length, it)));
            let (taken, mut changes) = match either_way {
                Ok(found) => found,
                Err(error) if tries_left == 0 => return Err(error),
                Err(_) => {
                    *nudge = length / LEEWAY;
                    continue;
                }
            };
            let effect = self.effect(&changes);
            let wanted =
                if effect > 0.0 { (length * (EFFECT / effect).min(LEEWAY.powi(3))).min(longest) } else { length };
            *nudge = wanted;
            if tries_left == 0 || (1.0 / LEEWAY..LEEWAY).contains(&(wanted / length)) {
                if let Some(Ok(back)) = is_central.then(|| self.changes(-taken)) {
                    make_central(&mut changes, &back);
                }
                return Ok((changes, taken));
            }
        }
        unreachable!("the last try returns")
    }
}

/// The mean change of a nudge ahead and one back. A sample that an impact passes on only one side has no such slope,
/// and would pass for a very precise reading. So van Leer's limiter leaves it out, unless nothing else is left.
fn make_central(ahead: &mut Changes, back: &Changes) {
    let behind = || back.iter().flatten().map(|back| -back);
    let agree = |ahead: f32, behind: f32| f64::from(ahead) * f64::from(behind) > 0.0;
    let is_limited = ahead.iter().flatten().zip(behind()).any(|(ahead, behind)| agree(*ahead, behind));
    for (ahead, behind) in ahead.iter_mut().flatten().zip(behind()) {
        let side = if agree(*ahead, behind) { ahead.abs().min(behind.abs()) } else { 0.0 };
        let most = if is_limited { 2.0 * side } else { f32::INFINITY };
        *ahead = ahead.midpoint(behind).clamp(-most, most);
    }
}
