//! The cost of a fit: how unlikely the logs are, given some values of the unknowns.

use std::sync::Arc;

use flatmech_core::Simulation;
use flatmech_core::generic::Model;
use flatmech_core::internal::Independent;

use super::series::Series;
use super::unknowns::Unknown;
use crate::Study;
use crate::error::Result;
use crate::log::Log;
use crate::run::{Course, Machine};

/// No signal counts as more exact than this share of its swing, which is about the solver's error. In a short window
/// the share is larger, so that a signal which has not yet moved cannot outweigh the others.
const FINEST: f64 = 1e-4;
const FINEST_IN_WINDOW: f64 = 1e-2;
/// A signal's swing is at least this share of its size, so that one which stands still has a scale too.
const LEAST_SWING: f64 = 1e-2;
const NOT_FINITE: &str = "the model's signals are not finite";

pub struct Problem<'a> {
    pub study: &'a Study,
    pub logs: Vec<Arc<Log>>,
    /// The parameters to fit, and after them each log's starting state.
    pub unknowns: Vec<Unknown>,
    pub param_count: usize,
    pub states: Vec<Independent>,
    pub is_robust: bool,
    /// For each signal, how much it moves in the logs, in units of its sensor's noise.
    pub swings: Vec<f64>,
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
    /// Twice the negative logarithm of the likelihood, but for a constant.
    pub cost: f64,
}

impl Trial {
    pub fn sample_count(&self) -> usize {
        self.series.iter().map(|series| series.residuals.len()).sum()
    }
}

impl Problem<'_> {
    pub fn first_values(&self) -> Vec<f64> {
        self.unknowns.iter().map(|unknown| unknown.first).collect()
    }

    pub fn params_at(&self, values: &[f64]) -> Vec<f64> {
        let mut params = self.study.param_values().to_vec();
        self.unknowns
            .iter()
            .zip(values)
            .for_each(|(unknown, value)| unknown.param().into_iter().for_each(|at| params[at] = *value));
        params
    }

    pub fn start(&self, values: &[f64], log: usize) -> Result<Simulation<Model>> {
        let simulation = self.study.start_with(&self.params_at(values))?;
        let moves = &values[self.param_count + log * self.states.len()..][..self.states.len()];
        Ok(if moves.iter().all(|amount| *amount == 0.0) {
            simulation
        } else {
            simulation.moved(&self.states, moves)?
        })
    }

    pub fn course(&self, values: &[f64], scope: &Scope, log: usize) -> Result<Course> {
        let machine = Machine::Plain(self.start(values, log)?);
        Course::new(
            self.study,
            machine,
            Some(self.logs[log].clone()),
            scope.durations[log],
            self.study.progress.of_part(),
        )
    }

    /// Finds each signal's swing from a run with the first values, and gives the number of readings.
    pub fn measure_swings(&mut self, whole: &Scope) -> Result<usize> {
        let (mut moments, mut is_finite) = (vec![[0.0; 3]; self.logs[0].signals.len()], true);
        for log in 0..self.logs.len() {
            self.course(&self.first_values(), whole, log)?.each_sample(|sample| {
                let ([count, sum, squares], value) = (moments[sample.signal], sample.measured / sample.noise);
                moments[sample.signal] = [count + 1.0, sum + value, squares + value * value];
                is_finite &= sample.residual.is_finite();
            })?;
        }
        let swing = |&[count, sum, squares]: &[f64; 3]| {
            let [mean, mean_square] = [sum, squares].map(|total| total / count.max(1.0));
            (mean_square - mean * mean).max(LEAST_SWING.powi(2) * mean_square).sqrt()
        };
        self.swings = moments.iter().map(swing).collect();
        if is_finite { Ok(moments.iter().map(|moments| moments[0] as usize).sum()) } else { Err(NOT_FINITE.into()) }
    }

    pub fn run(&self, values: &[f64], scope: &Scope) -> Result<Trial> {
        let mut series = vec![Series::default(); self.swings.len()];
        for log in 0..self.logs.len() {
            self.course(values, scope, log)?.each_sample(|it| series[it.signal].push(it.residual, it.noise))?;
            series.iter_mut().for_each(|series| series.ends.push(series.residuals.len()));
        }
        let finest = if scope.is_whole { FINEST } else { FINEST_IN_WINDOW };
        let misfits = series.iter_mut().zip(&self.swings).map(|(own, swing)| own.weigh(finest * swing, self.is_robust));
        // A start that the log does not show stays near the model's own.
        let starts = self.unknowns.iter().zip(values).skip(self.param_count);
        let cost: f64 = misfits.chain(starts.map(|(unknown, value)| (value / unknown.size).powi(2))).sum();
        if cost.is_finite() { Ok(Trial { values: values.to_vec(), series, cost }) } else { Err(NOT_FINITE.into()) }
    }
}
