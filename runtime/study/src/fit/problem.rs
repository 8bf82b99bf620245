//! The cost of a fit: how unlikely the logs and some values of the unknowns are.

use std::sync::{Arc, Mutex, PoisonError};

use flatmech_core::internal::{Derived, Origin};
use flatmech_layout::DEFAULT_TOLERANCE;
use nalgebra::{DMatrix, DVector};

use super::series::{Piece, Series};
use super::uncertainty::Memory;
use super::unknowns::{Kind, Unknown};
use crate::beginning::{Columns, States};
use crate::error::Result;
use crate::log::Log;
use crate::run::{Course, Machine};
use crate::study::OFFSET;
use crate::{Start, Study};

/// No signal counts as more exact than this share of its swing, which is about the solver's error. In a short window
/// the share is larger, so that a signal which has not yet moved cannot outweigh the others.
const FINEST: f64 = 1e-4;
const FINEST_IN_WINDOW: f64 = 1e-2;
/// A signal's swing is at least this share of its size, so that one which stands still has a scale too.
const LEAST_SWING: f64 = 1e-2;
/// Wrong values leave an error that lasts too. So that the prior does not hold them back, the logs are worth at least this
/// many readings for each unknown.
const LEAST_WORTH: f64 = 10.0;
const NOT_FINITE: &str = "the model's signals are not finite";

/// One log of a fit.
pub struct Case {
    pub log: Arc<Log>,
    /// With the log's own values.
    pub study: Study,
    pub weight: f64,
    /// Whether it begins from its first row, before any move that is fitted.
    pub is_from_first_row: bool,
}

pub struct Problem<'a> {
    pub study: &'a Study,
    pub cases: Vec<Case>,
    /// The parameters and offsets to fit, and after them the logs' starting states.
    pub unknowns: Vec<Unknown>,
    pub param_count: usize,
    pub states: States,
    pub prior: DMatrix<f64>,
    pub is_robust: bool,
    /// For each signal, how much it moves in the logs, in units of its sensor's noise.
    pub swings: Vec<f64>,
    /// The model's last start, with the parameters and the columns that it had. Most logs share it.
    pub last_start: Mutex<Option<(Vec<f64>, Columns, Origin)>>,
}

/// A part of the problem.
#[derive(Clone)]
pub struct Scope {
    /// How many of the unknowns, from the first, may change.
    pub free: usize,
    /// How long each log is followed.
    pub durations: Vec<f64>,
    pub is_whole: bool,
}

/// A run through each log.
#[derive(Clone)]
pub struct Trial {
    pub values: Vec<f64>,
    /// One for each signal.
    pub series: Vec<Series>,
    /// How much each log's readings count, against independent ones.
    pub worths: Vec<f64>,
    /// Twice the negative logarithm of the posterior, but for a constant.
    pub cost: f64,
}

impl Trial {
    pub fn sample_count(&self) -> usize {
        self.series.iter().map(Series::len).sum()
    }

    /// How many independent readings the logs are worth.
    pub fn worth(&self) -> f64 {
        self.series.iter().map(|series| series.count(&self.worths)).sum()
    }
}

impl Problem<'_> {
    pub fn first_values(&self) -> Vec<f64> {
        self.unknowns.iter().map(|unknown| unknown.first).collect()
    }

    pub fn levels(&self, values: &[f64]) -> DVector<f64> {
        DVector::from_iterator(values.len(), self.unknowns.iter().zip(values).map(|(it, value)| it.level(*value)))
    }

    /// The unknowns that hold for a log. A value of its own overrules one that all share.
    fn unknowns_of(&self, log: usize) -> impl Iterator<Item = (usize, &Unknown)> + Clone {
        let is_own = move |name: &str| {
            let mut fitted = self.unknowns.iter().filter(|it| it.log == Some(log)).map(|it| &*it.variable.name);
            self.cases[log].log.own.iter().any(|own| own.0 == name) || fitted.any(|own| own == name)
        };
        self.unknowns
            .iter()
            .enumerate()
            .filter(move |(_, it)| it.log.map_or_else(|| !is_own(&it.variable.name), |own| own == log))
    }

    /// The study of one log, or with what all share.
    pub fn study_at(&self, values: &[f64], log: Option<usize>) -> Result<Study> {
        let mut study = log.map_or(self.study, |log| &self.cases[log].study).clone();
        let shared = || self.unknowns.iter().enumerate().filter(|it| it.1.log.is_none()).collect();
        for (index, unknown) in log.map_or_else(shared, |log| Vec::from_iter(self.unknowns_of(log))) {
            match unknown.kind {
                Kind::Param(param) => study.param_values_mut()[param] = values[index],
                Kind::Offset => study.set_param(&unknown.variable.name, values[index])?,
                Kind::Start(_) => {}
            }
        }
        Ok(study)
    }

    /// The first `free` unknowns that a log's run depends on, in the order of their columns.
    pub fn columns(&self, log: usize, free: usize) -> (Vec<usize>, Columns) {
        let (own, signals) = (self.unknowns_of(log).filter(|it| it.0 < free), &self.cases[log].log.signals);
        let (mut indices, mut columns) = (Vec::new(), Columns::default());
        for (index, unknown) in own.clone() {
            if let Kind::Param(param) = unknown.kind {
                indices.push(index);
                columns.params.push(param);
            }
        }
        for (index, unknown) in own.clone().filter(|it| it.1.kind == Kind::Offset) {
            let signal =
                signals.iter().position(|it| Some(&*it.variable.name) == unknown.variable.name.strip_suffix(OFFSET));
            indices.extend(signal.map(|_| index));
            columns.offsets.extend(signal);
        }
        indices.extend(own.filter(|it| matches!(it.1.kind, Kind::Start(_))).map(|it| it.0));
        (indices, columns)
    }

    pub fn own_start(&self, study: &Study, columns: &Columns) -> Result<Origin> {
        let last = || self.last_start.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., origin)) = last().as_ref().filter(|last| last.0 == study.param_values() && last.1 == *columns)
        {
            return Ok(origin.clone());
        }
        let origin = study.origin(columns)?;
        *last() = Some((study.param_values().to_vec(), columns.clone(), origin.clone()));
        Ok(origin)
    }

    /// A log's start, with its slopes by the first `free` unknowns.
    pub fn origin(&self, study: &Study, values: &[f64], log: usize, free: usize) -> Result<Origin> {
        let ((indices, columns), case) = (self.columns(log, free), &self.cases[log]);
        let start = case.is_from_first_row.then_some(Start::FirstRow);
        let origin = study.placed(&self.states, self.own_start(study, &columns)?, (&case.log, start), &columns)?;
        let own = self.unknowns_of(log).filter(|it| matches!(it.1.kind, Kind::Start(_)));
        let moves = self.states.physical(&origin.simulation, &Vec::from_iter(own.map(|it| values[it.0])));
        let has_moved = moves.iter().any(|amount| *amount != 0.0);
        let simulation =
            if has_moved { self.states.moved(origin.simulation.clone(), &moves)? } else { origin.simulation.clone() };
        let is_start_free = indices.len() > origin.slopes.ncols();
        if is_start_free {
            self.states.slopes_at(&origin, simulation)
        } else if has_moved && free > 0 {
            let Origin { simulation, slopes } = self.states.slopes_at(&origin, simulation)?;
            Ok(Origin { simulation, slopes: slopes.columns(0, indices.len()).into() })
        } else {
            Ok(Origin { simulation, ..origin })
        }
    }

    /// A run through a log, which carries the slopes by the first `free` unknowns.
    pub fn course(&self, values: &[f64], scope: &Scope, log: usize, free: usize) -> Result<Course> {
        let mut study = self.study_at(values, Some(log))?;
        if free > 0 && study.misses_switches() {
            (study.settings.tolerance, study.settings.max_iterations) =
                (study.settings.tolerance.or(Some(DEFAULT_TOLERANCE)), None);
        }
        let origin = self.origin(&study, values, log, free)?;
        let machine = if free > 0 {
            Machine::Derived(Box::new(Derived::forward(&origin)?))
        } else {
            Machine::Plain(origin.simulation)
        };
        Course::new(
            &study,
            machine,
            Some(self.cases[log].log.clone()),
            scope.durations[log],
            self.study.progress.of_part(),
        )
    }

    /// Finds each signal's swing from a run with the first values, and gives the number of readings.
    pub fn measure_swings(&mut self, whole: &Scope) -> Result<usize> {
        let (first, count) = (self.first_values(), self.cases[0].log.signals.len());
        let logs = self.study.in_parallel(&whole.durations, |log| {
            let (mut moments, mut is_finite) = (vec![[0.0; 3]; count], true);
            self.course(&first, whole, log, 0)?.each_sample(|sample, _| {
                let ([count, sum, squares], value) = (moments[sample.signal], sample.measured / sample.noise);
                moments[sample.signal] = [count + 1.0, sum + value, squares + value * value];
                is_finite &= sample.residual.is_finite();
            })?;
            if is_finite { Ok(moments) } else { Err(NOT_FINITE.into()) }
        })?;
        let total = |signal: usize, power: usize| logs.iter().map(|moments| moments[signal][power]).sum::<f64>();
        let swing = |signal: usize| {
            let [mean, mean_square] = [1, 2].map(|power| total(signal, power) / total(signal, 0).max(1.0));
            (mean_square - mean * mean).max(LEAST_SWING.powi(2) * mean_square).sqrt()
        };
        self.swings = (0..count).map(swing).collect();
        Ok((0..count).map(|signal| total(signal, 0) as usize).sum())
    }

    /// Without `worths`, each log's readings count with its weight.
    pub fn run(&self, values: &[f64], scope: &Scope, worths: Option<&[f64]>) -> Result<Trial> {
        let logs = self.study.in_parallel(&scope.durations, |log| {
            let mut pieces = vec![Piece::default(); self.swings.len()];
            self.course(values, scope, log, 0)?.each_sample(|it, _| pieces[it.signal].push(it.residual, it.noise))?;
            Ok(pieces)
        })?;
        let mut series = vec![Series::default(); self.swings.len()];
        logs.into_iter()
            .for_each(|pieces| series.iter_mut().zip(pieces).for_each(|(own, piece)| own.pieces.push(piece)));
        let mut trial = Trial { values: values.to_vec(), series, worths: Vec::new(), cost: 0.0 };
        self.weigh(&mut trial, scope, worths.map_or_else(|| self.weights(), <[f64]>::to_vec));
        if trial.cost.is_finite() { Ok(trial) } else { Err(NOT_FINITE.into()) }
    }

    fn weights(&self) -> Vec<f64> {
        self.cases.iter().map(|case| case.weight).collect()
    }

    /// Gives the logs' own part of the cost.
    fn weigh(&self, trial: &mut Trial, scope: &Scope, worths: Vec<f64>) -> f64 {
        let (finest, levels) = (if scope.is_whole { FINEST } else { FINEST_IN_WINDOW }, self.levels(&trial.values));
        let each = trial.series.iter_mut().zip(&self.swings);
        let misfit: f64 = each.map(|(own, swing)| own.weigh(&worths, finest * swing, self.is_robust)).sum();
        (trial.cost, trial.worths) = (misfit + levels.dot(&(&self.prior * &levels)), worths);
        misfit
    }

    /// Lets the readings count for as much as they are independent, and gives the logs' cost for each reading, by which
    /// any two trials compare.
    ///
    /// What the model lacks leaves an error that lasts. The more of that there is, the more the prior counts, and the
    /// less a long log counts above a short one.
    pub fn reweigh(&self, trial: &mut Trial, scope: &Scope) -> f64 {
        let misfit = self.weigh(trial, scope, self.weights()) / trial.worth();
        let repeats =
            trial.series.iter().map(|own| own.len() as f64 * Memory::of(&own.weighted()).map_or(0.0, Memory::repeats));
        let (count, logs) = (trial.sample_count() as f64, self.cases.len() as f64);
        let lasting = repeats.sum::<f64>() / count / (count / logs);
        let worth = |(log, case): (usize, &Case)| {
            case.weight / (1.0 + lasting * trial.series.iter().map(|own| own.pieces[log].len() as f64).sum::<f64>())
        };
        let mut worths: Vec<f64> = self.cases.iter().enumerate().map(worth).collect();
        let total: f64 = trial.series.iter().map(|series| series.count(&worths)).sum();
        let least = (LEAST_WORTH * scope.free as f64).min(trial.worth());
        worths.iter_mut().for_each(|worth| *worth *= (least / total).max(1.0));
        self.weigh(trial, scope, worths);
        misfit
    }

    /// The residuals as a share of the signals' swings, from the logs' cost for each reading.
    pub fn share_of_swing(&self, trial: &Trial, misfit: f64) -> f64 {
        let swings = trial.series.iter().zip(&self.swings).filter(|it| *it.1 > 0.0);
        let mean = swings.map(|(own, swing)| own.count(&self.weights()) * swing.ln()).sum::<f64>();
        (0.5 * misfit - mean / trial.series.iter().map(|own| own.count(&self.weights())).sum::<f64>()).exp()
    }
}
