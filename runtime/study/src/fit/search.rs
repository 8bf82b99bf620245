//! Looks for the lowest minimum, where one descent may end in a false one.
//!
//! A machine that rings fits its log at many wrong frequencies. A window of less than a period has only the right one,
//! so the window grows from there. If the residuals are still more than noise, other starts follow.

use std::time::{Duration, Instant};

use super::descent::{Effort, Minimum, descend};
use super::problem::{Problem, Scope};
use super::series::{Series, rms};
use super::uncertainty::autocorrelation;
use crate::Best;
use crate::error::Result;

/// Each window is this many times as long as the last, and the first holds this many rows for each unknown.
const GROWTH: f64 = 3.0;
const FEWEST_SAMPLES: usize = 4;
/// The windows are counted from when some signal first moves by this share of its range.
const ONSET: f64 = 0.1;
/// The other starts lie within this factor of the first. The search ends once so many have found the same minimum.
const OTHER_STARTS: usize = 8;
const SPREAD: f64 = 10.0;
const AGREEING: usize = 4;
/// For each sample: a difference of cost within which two minima are the same, and what a fitted start must gain,
/// which is a fifth of the residuals.
const SAME: f64 = 0.02;
const WORTH_A_START: f64 = 0.45;
/// The share of a log that shows how it begins.
const BEGINNING: f64 = 0.05;
/// The most values of the starting state that are fitted unasked.
const MOST_START_VALUES: usize = 40;
/// Residuals below this share of a signal's swing need no explaining. A false minimum leaves more than the second.
const EXACT: f64 = 2e-3;
const CLOSE: f64 = 0.1;
/// A few other starts say nothing of a space with more unknowns than this.
const MOST_TO_SCATTER: usize = 16;
/// What is left of the time must be this many iterations: for one more, and for the standard errors.
const RESERVE: u32 = 3;

pub struct Search<'p> {
    problem: &'p Problem<'p>,
    whole: &'p Scope,
    /// The windows, the shortest first, each with its number of rows.
    windows: Vec<(Vec<f64>, usize)>,
    pub iterations: usize,
    descents: usize,
    /// When the fit began, how long it may last, and whether that has ended it.
    began: Instant,
    time_limit: Option<Duration>,
    pub is_late: bool,
    /// The least misfit so far, on the whole logs.
    least: f64,
}

impl<'p> Search<'p> {
    pub fn new(problem: &'p Problem<'p>, whole: &'p Scope, began: Instant, time_limit: Option<Duration>) -> Self {
        let signals = 0..problem.swings.len();
        let readings = |log: usize, signal: usize, end: f64| {
            problem.cases[log].log.readings(signal).take_while(move |it| it.0 <= end)
        };
        let onsets = whole.durations.iter().enumerate().map(|(log, &end)| {
            let onsets = signals.clone().filter_map(|signal| {
                let start = readings(log, signal, end).next()?.1;
                let moves = || readings(log, signal, end).map(|(time, value)| (time, (value - start).abs()));
                let range = moves().map(|it| it.1).fold(0.0, f64::max);
                moves().find(|it| it.1 > ONSET * range).map(|it| it.0)
            });
            onsets.reduce(f64::min).unwrap_or(0.0)
        });
        let onsets: Vec<f64> = onsets.collect();
        let window = |power: i32| {
            let ends =
                onsets.iter().zip(&whole.durations).map(|(onset, end)| onset + (end - onset) / GROWTH.powi(power));
            let durations: Vec<f64> = ends.collect();
            let moving = onsets.iter().zip(&durations).enumerate().map(|(log, (onset, &end))| {
                signals
                    .clone()
                    .map(|signal| readings(log, signal, end).filter(|it| it.0 > *onset).count())
                    .max()
                    .unwrap_or(0)
            });
            let count = moving.sum();
            (durations, count)
        };
        let mut windows: Vec<_> = (1..).map(window).take_while(|window| window.1 > 0).collect();
        windows.reverse();
        Self {
            problem,
            whole,
            windows,
            iterations: 0,
            descents: 0,
            began,
            time_limit,
            is_late: false,
            least: f64::INFINITY,
        }
    }

    fn descend(&mut self, values: &[f64], scope: &Scope, effort: Effort) -> Result<Minimum> {
        let (problem, mut last) = (self.problem, Instant::now());
        descend(problem, values, scope, effort, &mut |Minimum { trial, misfit, .. }, has_moved| {
            self.iterations += usize::from(has_moved);
            // Until the whole logs have been run, the latest window has the best values.
            if scope.is_whole && *misfit < self.least || self.least == f64::INFINITY {
                let (cost, values) =
                    (problem.share_of_swing(trial, *misfit), problem.found(&trial.values).unwrap_or_default());
                problem.study.progress.improve(Best { iteration: self.iterations, cost, values });
                self.least = if scope.is_whole { *misfit } else { self.least };
            }
            let (spent, lap) = (self.began.elapsed(), std::mem::replace(&mut last, Instant::now()).elapsed());
            let share = self.time_limit.map_or(0.0, |limit| spent.div_duration_f64(limit));
            problem.study.progress.reach(share.max(self.descents as f64 / (OTHER_STARTS + 6) as f64).min(1.0));
            self.is_late |= self.time_limit.is_some_and(|limit| spent + lap * RESERVE > limit);
            !self.is_late
        })
    }

    /// One try at the whole logs. Gives nothing if the model cannot run on the way, or there is no time.
    fn attempt(&mut self, values: &[f64], free: usize, grows: bool) -> Result<Option<Minimum>> {
        self.problem.study.progress.check()?;
        if self.is_late {
            return Ok(None);
        }
        self.descents += 1;
        let (mut values, windows) = (values.to_vec(), self.windows.clone());
        for (durations, _) in windows.into_iter().filter(|window| grows && window.1 >= FEWEST_SAMPLES * free) {
            if let Ok(minimum) = self.descend(&values, &Scope { free, durations, is_whole: false }, Effort::ROUGH) {
                values = minimum.trial.values;
            }
        }
        Ok(self.descend(&values, &Scope { free, ..self.whole.clone() }, Effort::FAIR).ok())
    }

    /// Whether each signal's residuals are as good as noise, or within this share of its swing.
    fn is_within(&self, minimum: Option<&Minimum>, share: f64) -> bool {
        minimum.is_some_and(|Minimum { trial, .. }| {
            trial.series.iter().zip(&self.problem.swings).all(|(series, swing)| {
                let white = 0.1 + 2.0 / (series.len() as f64).sqrt();
                rms(series.scaled()) <= share * swing || autocorrelation(&series.weighted(), 1).abs() < white
            })
        })
    }

    /// The better of a descent through growing windows and a direct one.
    fn both_ways(&mut self, values: &[f64], free: usize) -> Result<Option<Minimum>> {
        let grown = self.attempt(values, free, true)?;
        if self.is_within(grown.as_ref(), CLOSE) {
            Ok(grown)
        } else {
            Ok(lower(grown, self.attempt(values, free, false)?))
        }
    }

    /// Gives the lowest minimum that it finds, and how many of the unknowns were free in it. The first `fitted` are in
    /// any case, and the other starts if that pays.
    pub fn run(&mut self, fitted: usize) -> Result<(Minimum, usize)> {
        let (problem, all, first) = (self.problem, self.problem.unknowns.len(), self.problem.first_values());
        let has_start = |minimum: &Minimum| minimum.trial.values[fitted..].iter().any(|value| *value != 0.0);
        let free_in = |best: Option<&Minimum>| if best.is_some_and(has_start) { all } else { fitted };
        let mut best = self.both_ways(&first, fitted)?;
        if (1..=MOST_START_VALUES).contains(&(all - fitted)) && !self.is_within(best.as_ref(), EXACT) {
            let close =
                best.as_ref().filter(|best| self.is_within(Some(best), CLOSE)).map(|best| best.trial.values.clone());
            best = with_start_if_worth(best, self.both_ways(close.as_ref().unwrap_or(&first), all)?);
        }
        let mut agreeing = 1;
        for number in (1..=OTHER_STARTS).filter(|_| problem.param_count <= MOST_TO_SCATTER) {
            if agreeing == AGREEING || self.is_within(best.as_ref(), CLOSE) {
                break;
            }
            let Some(values) = other_start(problem, number) else { continue };
            let other = self.attempt(&values, free_in(best.as_ref()), number % 2 == 1)?;
            let gain = best.as_ref().zip(other.as_ref()).map(|(best, other)| best.misfit - other.misfit);
            agreeing = gain.map_or(agreeing, |gain| if gain > SAME { 1 } else { agreeing + usize::from(gain > -SAME) });
            best = lower(best, other);
        }
        // A fitted start may only have helped the search out of a false minimum.
        if let Some(found) = best.as_ref().filter(|best| has_start(best)) {
            let plain = [&found.trial.values[..fitted], &first[fitted..]].concat();
            best = with_start_if_worth(self.attempt(&plain, fitted, false)?, best);
        }
        let scope = Scope { free: free_in(best.as_ref()), ..self.whole.clone() };
        match best {
            Some(best) if self.is_late || best.is_settled => Ok((best, scope.free)),
            best => {
                Ok((self.descend(&best.map_or(first, |best| best.trial.values), &scope, Effort::FULL)?, scope.free))
            }
        }
    }
}

fn lower(known: Option<Minimum>, other: Option<Minimum>) -> Option<Minimum> {
    known.into_iter().chain(other).min_by(|a, b| a.misfit.total_cmp(&b.misfit))
}

/// A start that is fitted must mend the logs' beginnings. If it does not, it only makes up for some other fault.
fn with_start_if_worth(plain: Option<Minimum>, fitted: Option<Minimum>) -> Option<Minimum> {
    let (Some(known), Some(other)) = (&plain, &fitted) else { return plain.or(fitted) };
    let early = |series: &[Series]| {
        rms(series.iter().zip(&other.trial.series).flat_map(|(own, weights)| {
            let early = own
                .pieces
                .iter()
                .flat_map(|log| log.readings().take(FEWEST_SAMPLES.max((BEGINNING * log.len() as f64) as usize)));
            early.map(|reading| reading[0] * weights.weight([0.0, reading[1]]))
        }))
    };
    let is_mended = early(&other.trial.series) < 0.5 * early(&known.trial.series);
    if known.misfit - other.misfit > WORTH_A_START && is_mended { fitted } else { plain }
}

/// A point of a Kronecker sequence, which fills its space evenly. Only the positive parameters have a range to fill.
fn other_start(problem: &Problem<'_>, number: usize) -> Option<Vec<f64>> {
    let mut values = problem.first_values();
    let primes = (2_u32..).filter(|number| (2..*number).all(|divisor| !number.is_multiple_of(divisor)));
    let positive = problem.unknowns.iter().enumerate().filter(|it| it.1.is_positive());
    positive.clone().next()?;
    for ((index, unknown), prime) in positive.zip(primes) {
        let share = (0.5 + number as f64 * f64::from(prime).sqrt()).fract();
        let wanted = unknown.first * SPREAD.powf(2.0 * share - 1.0);
        let allowed =
            unknown.allowed(wanted, problem.study.model(), problem.study_at(&values, unknown.log).ok()?.param_values());
        // A start on a limit is often one at which nothing moves.
        values[index] = if allowed == wanted { wanted } else { (allowed * unknown.first).sqrt() };
    }
    Some(values)
}
