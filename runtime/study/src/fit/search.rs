//! Looks for the lowest minimum, where one descent may end in a false one.
//!
//! A machine that rings fits its log at many wrong frequencies. A window of less than a period has only the right one,
//! so the window grows from there. If the residuals are still more than noise, other starts follow.

use flatmech_core::internal::whole_turns;

use super::Start;
use super::descent::{Effort, Minimum, descend};
use super::problem::{Problem, Scope};
use super::series::{Series, rms};
use super::uncertainty::autocorrelation;
use super::unknowns::Kind;
use crate::error::Result;
use crate::log::Log;

/// Each window is this many times as long as the last, and the first holds this many samples for each unknown.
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
/// Residuals below this share of a signal's swing need no explaining.
const EXACT: f64 = 2e-3;

pub struct Search<'p> {
    problem: &'p Problem<'p>,
    whole: &'p Scope,
    /// The windows, the shortest first, each with its number of samples.
    windows: Vec<(Vec<f64>, usize)>,
    iterations: usize,
    descents: usize,
}

impl<'p> Search<'p> {
    pub fn new(problem: &'p Problem<'p>, whole: &'p Scope) -> Self {
        let (logs, signals) = (&problem.logs, 0..problem.swings.len());
        let onsets = logs.iter().zip(&whole.durations).map(|(log, &end)| {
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
            let durations: Vec<f64> = onsets
                .iter()
                .zip(&whole.durations)
                .map(|(onset, end)| onset + (end - onset) / GROWTH.powi(power))
                .collect();
            let moving = logs.iter().zip(&onsets).zip(&durations).map(|((log, onset), &end)| {
                signals.clone().flat_map(|signal| readings(log, signal, end)).filter(|it| it.0 > *onset).count()
            });
            let count = moving.sum();
            (durations, count)
        };
        let mut windows: Vec<_> = (1..).map(window).take_while(|window| window.1 > 0).collect();
        windows.reverse();
        Self { problem, whole, windows, iterations: 0, descents: 0 }
    }

    fn descend(&mut self, values: &[f64], scope: &Scope, effort: Effort) -> Result<Minimum> {
        descend(self.problem, values, scope, effort).inspect(|minimum| self.iterations += minimum.iterations)
    }

    /// One try at the whole logs. Gives nothing if the model cannot run on the way.
    fn attempt(&mut self, values: &[f64], free: usize, grows: bool) -> Result<Option<Minimum>> {
        self.problem.study.progress.check()?;
        self.problem.study.progress.reach(self.descents as f64 / (OTHER_STARTS + 6) as f64);
        self.descents += 1;
        let (mut values, windows) = (values.to_vec(), self.windows.clone());
        for (durations, _) in windows.into_iter().filter(|window| grows && window.1 >= FEWEST_SAMPLES * free) {
            if let Ok(minimum) = self.descend(&values, &Scope { free, durations, is_whole: false }, Effort::ROUGH) {
                values = minimum.trial.values;
            }
        }
        Ok(self.descend(&values, &Scope { free, ..self.whole.clone() }, Effort::FAIR).ok())
    }

    /// Whether the residuals are as good as noise, so that no other minimum can be much lower.
    fn is_explained(&self, minimum: Option<&Minimum>) -> bool {
        minimum.is_some_and(|Minimum { trial, .. }| {
            trial.series.iter().zip(&self.problem.swings).all(|(series, swing)| {
                let white = 0.1 + 2.0 / (series.residuals.len() as f64).sqrt();
                rms(series.scaled()) <= EXACT * swing || autocorrelation(&series.weighted(), 1).abs() < white
            })
        })
    }

    /// The better of a direct descent and one through growing windows.
    fn both_ways(&mut self, values: &[f64], free: usize) -> Result<Option<Minimum>> {
        let direct = self.attempt(values, free, false)?;
        if self.is_explained(direct.as_ref()) {
            Ok(direct)
        } else {
            Ok(lower(direct, self.attempt(values, free, true)?))
        }
    }

    /// Gives the lowest minimum that it finds, and how many of the unknowns were free in it.
    pub fn run(mut self, start: Option<Start>) -> Result<(Minimum, usize)> {
        let (problem, all) = (self.problem, self.problem.unknowns.len());
        let first = problem.first_values();
        let has_start =
            |minimum: &Minimum| minimum.trial.values[problem.param_count..].iter().any(|value| *value != 0.0);
        let free_in = |best: Option<&Minimum>| {
            if start == Some(Start::Fitted) || best.is_some_and(has_start) { all } else { problem.param_count }
        };
        let mut best = self.both_ways(&first, free_in(None))?;
        let may_free = start.is_none() && (1..=MOST_START_VALUES).contains(&(all - problem.param_count));
        if may_free && !self.is_explained(best.as_ref()) {
            best = with_start_if_worth(best, self.both_ways(&first, all)?);
        }
        let mut agreeing = 1;
        for number in 1..=OTHER_STARTS {
            if agreeing == AGREEING || self.is_explained(best.as_ref()) {
                break;
            }
            let Some(values) = other_start(problem, number) else { continue };
            let other = self.attempt(&values, free_in(best.as_ref()), number % 2 == 1)?;
            let gain = best.as_ref().zip(other.as_ref()).map(|(best, other)| gain(best, other));
            agreeing = gain.map_or(agreeing, |gain| if gain > SAME { 1 } else { agreeing + usize::from(gain > -SAME) });
            best = lower(best, other);
        }
        // A fitted start may only have helped the search out of a false minimum.
        if let Some(found) = best.as_ref().filter(|best| start.is_none() && has_start(best)) {
            let plain = [&found.trial.values[..problem.param_count], &first[problem.param_count..]].concat();
            best = with_start_if_worth(self.attempt(&plain, problem.param_count, false)?, best);
        }
        let scope = Scope { free: free_in(best.as_ref()), ..self.whole.clone() };
        let minimum = self.descend(&best.map_or(first, |best| best.trial.values), &scope, Effort::FULL)?;
        Ok((Minimum { iterations: self.iterations, ..minimum }, scope.free))
    }
}

/// The time and the value of each of a signal's readings up to a time. An angle's jumps are undone.
fn readings(log: &Log, signal: usize, end: f64) -> impl Iterator<Item = (f64, f64)> {
    let rows = log.measured.clone().filter_map(move |row| Some((log.time(row)?, log.reading(signal, row)?)));
    let wraps = log.signals[signal].wraps();
    rows.take_while(move |row| row.0 <= end).scan(None, move |before: &mut Option<f64>, (time, value)| {
        let turns = before.filter(|_| wraps).map_or(0.0, |before| whole_turns(value, before));
        Some((time, *before.insert(value + turns)))
    })
}

/// How much lower the cost of `other` is, for each sample.
fn gain(known: &Minimum, other: &Minimum) -> f64 {
    (known.trial.cost - other.trial.cost) / known.trial.sample_count() as f64
}

fn lower(known: Option<Minimum>, other: Option<Minimum>) -> Option<Minimum> {
    known.into_iter().chain(other).min_by(|a, b| a.trial.cost.total_cmp(&b.trial.cost))
}

/// A start that is fitted must mend the logs' beginnings. If it does not, it only makes up for some other fault.
fn with_start_if_worth(plain: Option<Minimum>, fitted: Option<Minimum>) -> Option<Minimum> {
    let (Some(known), Some(other)) = (&plain, &fitted) else { return plain.or(fitted) };
    let early = |series: &[Series]| {
        rms(series.iter().zip(&other.trial.series).flat_map(|(own, weights)| {
            let places = own
                .logs()
                .flat_map(|log| log.clone().take(FEWEST_SAMPLES.max((BEGINNING * log.len() as f64) as usize)));
            places.map(|at| own.residual(at) * weights.weight(at))
        }))
    };
    let is_mended = early(&other.trial.series) < 0.5 * early(&known.trial.series);
    if gain(known, other) > WORTH_A_START && is_mended { fitted } else { plain }
}

/// A point of a Kronecker sequence, which fills its space evenly. Only the positive parameters have a range to fill.
fn other_start(problem: &Problem<'_>, number: usize) -> Option<Vec<f64>> {
    let mut values = problem.first_values();
    let primes = (2_u32..).filter(|number| (2..*number).all(|divisor| !number.is_multiple_of(divisor)));
    let positive = problem.unknowns.iter().enumerate().filter(|it| matches!(it.1.kind, Kind::Positive(_)));
    positive.clone().next()?;
    for ((index, unknown), prime) in positive.zip(primes) {
        let share = (0.5 + number as f64 * f64::from(prime).sqrt()).fract();
        let wanted = unknown.first * SPREAD.powf(2.0 * share - 1.0);
        let allowed = unknown.allowed(wanted, problem.study.model(), &problem.params_at(&values));
        // A start on a limit is often one at which nothing moves.
        values[index] = if allowed == wanted { wanted } else { (allowed * unknown.first).sqrt() };
    }
    Some(values)
}
