//! The derivatives of the samples by the unknowns, from one more run for each.
//!
//! Exact sensitivities cost five times as much, and miss the shift of an impact or of a valve's opening. Each
//! unknown is nudged just enough to stand clear of the solver's error.

use std::thread;

use nalgebra::DMatrix;

use super::problem::{Problem, Scope, Trial, rms};
use crate::Failure;

/// The share of its swing by which a nudge should move the signal that it moves most, and how far that may be missed.
const EFFECT: f64 = 3e-3;
const LEEWAY: f64 = 10.0;
/// Shares of an unknown's scale.
const FIRST_NUDGE: f64 = 3e-3;
const LONGEST_NUDGE: f64 = 0.05;
const MOST_TRIES: usize = 8;
/// Starting a large model needs more than a thread's usual stack.
const STACK_BYTES: usize = 64 << 20;

/// Remembers the nudge that suited each unknown last.
pub struct Slopes<'p> {
    problem: &'p Problem<'p>,
    nudges: Vec<f64>,
}

impl<'p> Slopes<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Self {
        let nudges =
            problem.unknowns.iter().map(|unknown| FIRST_NUDGE * unknown.scale(unknown.first).unwrap_or(unknown.size));
        Self { problem, nudges: nudges.collect() }
    }

    /// A change of an unknown that counts as large.
    pub fn scale(&self, index: usize, value: f64) -> f64 {
        self.problem.unknowns[index].scale(value).unwrap_or(value.abs().max(self.nudges[index] / EFFECT))
    }

    /// A row for each sample, and a column for each free unknown. Central differences take twice the runs.
    pub fn at(&mut self, trial: &Trial, scope: &Scope, is_central: bool) -> Result<DMatrix<f64>, Failure> {
        let (problem, threads) = (self.problem, thread::available_parallelism().map_or(1, usize::from));
        let mut slopes = DMatrix::zeros(trial.samples.len(), scope.free);
        let mut columns: Vec<_> =
            slopes.as_mut_slice().chunks_mut(trial.samples.len().max(1)).zip(&mut self.nudges).enumerate().collect();
        thread::scope(|workers| {
            let started = columns.chunks_mut(scope.free.div_ceil(threads)).map(|own| {
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(workers, move || {
                    own.iter_mut().try_for_each(|(index, (column, nudge))| {
                        let nudging = Nudging { problem, trial, scope, index: *index };
                        nudging.slopes(nudge, is_central).map(|slopes| column.copy_from_slice(&slopes))
                    })
                })
            });
            let started = started.collect::<Result<Vec<_>, _>>()?;
            started
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(slopes)
    }
}

struct Nudging<'a> {
    problem: &'a Problem<'a>,
    trial: &'a Trial,
    scope: &'a Scope,
    index: usize,
}

impl Nudging<'_> {
    /// How the modelled values change with a nudge.
    fn changes(&self, nudge: f64) -> Result<Vec<f64>, Failure> {
        let (mut values, unknown) = (self.trial.values.clone(), &self.problem.unknowns[self.index]);
        values[self.index] += nudge;
        if !(unknown.bounds[0]..=unknown.bounds[1]).contains(&values[self.index]) {
            return Err(format!("`{}` has no room between its bounds", unknown.name).into());
        }
        let nudged = self.problem.run(&values, self.scope)?;
        Ok(self.trial.samples.iter().zip(&nudged.samples).map(|(old, new)| old.residual() - new.residual()).collect())
    }

    fn effect(&self, changes: &[f64]) -> f64 {
        let effects = self.problem.swings.iter().enumerate().filter(|it| *it.1 > 0.0).map(|(signal, swing)| {
            let own = self.trial.samples.iter().zip(changes).filter(|it| it.0.signal == signal);
            rms(own.map(|(sample, change)| change / sample.noise)) / swing
        });
        effects.fold(0.0, f64::max)
    }

    fn slopes(&self, nudge: &mut f64, is_central: bool) -> Result<Vec<f64>, Failure> {
        let scale = self.problem.unknowns[self.index].scale(self.trial.values[self.index]);
        let longest = scale.map_or(f64::INFINITY, |scale| LONGEST_NUDGE * scale);
        for tries_left in (0..MOST_TRIES).rev() {
            let length = nudge.min(longest);
            let either_way =
                self.changes(length).map(|it| (length, it)).or_else(|_| self.changes(-length).map(|it| (-length, it)));
            let (taken, changes) = match either_way {
                Ok(found) => found,
                Err(failure) if tries_left == 0 => return Err(failure),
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
                let changes = match is_central.then(|| self.changes(-taken)) {
                    Some(Ok(back)) => central(&changes, &back),
                    _ => changes,
                };
                return Ok(changes.iter().map(|change| change / taken).collect());
            }
        }
        unreachable!("the last try returns")
    }
}

/// The mean change of a nudge ahead and one back. A sample that an impact passes on only one side has no such slope,
/// and would pass for a very precise reading. So van Leer's limiter leaves it out, unless nothing else is left.
fn central(ahead: &[f64], back: &[f64]) -> Vec<f64> {
    let sides = || ahead.iter().zip(back).map(|(ahead, back)| (*ahead, -back));
    let plain: Vec<f64> = sides().map(|(ahead, behind)| ahead.midpoint(behind)).collect();
    let limits = sides().map(|(ahead, behind)| if ahead * behind > 0.0 { ahead.abs().min(behind.abs()) } else { 0.0 });
    let limited: Vec<f64> = plain.iter().zip(limits).map(|(mean, side)| mean.clamp(-2.0 * side, 2.0 * side)).collect();
    if limited.iter().all(|change| *change == 0.0) { plain } else { limited }
}
