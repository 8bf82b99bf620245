//! Levenberg and Marquardt's method within bounds, from one start to the nearest minimum.

use nalgebra::{DMatrix, DVector};

use super::problem::{Problem, Scope, Trial};
use super::slopes::{Nudges, Slopes};
use crate::error::Result;

const FIRST_DAMPING: f64 = 1e-2;
const LEAST_DAMPING: f64 = 1e-12;
const MOST_DAMPING: f64 = 1e4;
/// An unknown that hardly shows is damped as if it showed this much of the one that shows most. Without that it runs
/// off to where it shows even less (Transtrum and Sethna, 2012).
const LEAST_CURVATURE: f64 = 1e-2;
/// The descent ends when the cost can fall by no more than this, which is a tenth of a standard error, squared.
const SETTLED: f64 = 1e-2;

/// How thorough a descent is.
#[derive(Clone, Copy)]
pub struct Effort {
    iterations: usize,
    /// A fall of the cost, for each sample, that is not worth another iteration.
    negligible: f64,
}

impl Effort {
    pub const ROUGH: Self = Self { iterations: 8, negligible: 1e-2 };
    pub const FAIR: Self = Self { iterations: 30, negligible: 1e-3 };
    pub const FULL: Self = Self { iterations: 100, negligible: 1e-6 };
}

/// The Gauss-Newton form of the cost near a trial, with each unknown in its own scale.
pub struct Quadratic {
    pub normal: DMatrix<f64>,
    pub gradient: DVector<f64>,
    pub scales: Vec<f64>,
}

impl Quadratic {
    pub fn new(problem: &Problem<'_>, slopes: &Slopes<'_>) -> Self {
        let (trial, scales, count) = (slopes.trial, slopes.scales.clone(), slopes.scales.len());
        let (mut normal, mut gradient) = (DMatrix::zeros(count, count), DVector::zeros(count));
        for (signal, series) in trial.series.iter().enumerate() {
            slopes.each_row(signal, |at, row| {
                add_product(normal.as_mut_slice(), row, row);
                add_product(gradient.as_mut_slice(), row, &[series.residual(at) * series.weight(at)]);
            });
        }
        for index in problem.param_count..scales.len() {
            let (size, scale) = (problem.unknowns[index].size, scales[index]);
            normal[(index, index)] += (scale / size).powi(2);
            gradient[index] -= trial.values[index] * scale / (size * size);
        }
        Self { normal, gradient, scales }
    }

    /// How far the cost should fall in a step.
    pub fn fall(&self, step: &DVector<f64>) -> f64 {
        2.0 * self.gradient.dot(step) - step.dot(&(&self.normal * step))
    }

    /// The best step within some limits, by an active set.
    pub fn step(&self, damping: f64, limits: &[[f64; 2]]) -> DVector<f64> {
        let (count, least) = (limits.len(), LEAST_CURVATURE * self.normal.diagonal().max() + f64::MIN_POSITIVE.sqrt());
        let damped =
            &self.normal + DMatrix::from_diagonal(&self.normal.diagonal().map(|entry| damping * entry.max(least)));
        let (mut step, mut held) = (DVector::zeros(count), vec![false; count]);
        for _ in 0..4 * count {
            let matrix =
                DMatrix::from_fn(
                    count,
                    count,
                    |i, j| if held[i] || held[j] { f64::from(i == j) } else { damped[(i, j)] },
                );
            let Some(inverse) = matrix.try_inverse() else { break };
            let pull: DVector<f64> = &self.gradient - &damped * &step;
            let onward = inverse * DVector::from_fn(count, |i, _| if held[i] { 0.0 } else { pull[i] });
            let ahead = |i: usize| limits[i][usize::from(onward[i] > 0.0)];
            let rooms = (0..count).filter(|&i| onward[i] != 0.0).map(|i| (i, (ahead(i) - step[i]) / onward[i]));
            if let Some((first, share)) = rooms.filter(|it| it.1 < 1.0).min_by(|a, b| a.1.total_cmp(&b.1)) {
                step += &onward * share;
                (step[first], held[first]) = (ahead(first), true);
                continue;
            }
            step += onward;
            let pull: DVector<f64> = &self.gradient - &damped * &step;
            let Some(freed) = (0..count).find(|&i| held[i] && step[i] != limits[i][usize::from(pull[i] > 0.0)]) else {
                break;
            };
            held[freed] = false;
        }
        step
    }
}

/// Adds a column times a row to a matrix that is stored by columns.
pub fn add_product(matrix: &mut [f64], column: &[f64], row: &[f64]) {
    for (sums, factor) in matrix.chunks_mut(column.len()).zip(row) {
        sums.iter_mut().zip(column).for_each(|(sum, entry)| *sum += entry * factor);
    }
}

/// Where a descent ended.
#[derive(Clone)]
pub struct Minimum {
    pub trial: Trial,
    pub iterations: usize,
    /// Why the last run that it tried failed, if it did.
    pub obstacle: Option<String>,
}

/// The least and the greatest value that each free unknown may take next.
pub fn reach(problem: &Problem<'_>, values: &[f64], scales: &[f64]) -> Vec<[f64; 2]> {
    let (params, unknowns) = (problem.params_at(values), problem.unknowns.iter().zip(values).zip(scales));
    unknowns
        .map(|((unknown, &value), &scale)| {
            unknown.reach(value, scale).map(|end| unknown.allowed(end, problem.study.model(), &params))
        })
        .collect()
}

/// The same as steps, in the unknowns' scales.
pub fn limits(ends: &[[f64; 2]], values: &[f64], scales: &[f64]) -> Vec<[f64; 2]> {
    ends.iter().zip(values).zip(scales).map(|((ends, value), scale)| ends.map(|end| (end - value) / scale)).collect()
}

pub fn descend(problem: &Problem<'_>, values: &[f64], scope: &Scope, effort: Effort) -> Result<Minimum> {
    let mut minimum = Minimum { trial: problem.run(values, scope)?, iterations: 0, obstacle: None };
    let (mut nudges, mut damping) = (Nudges::new(problem), FIRST_DAMPING);
    let negligible = SETTLED + effort.negligible * minimum.trial.sample_count() as f64;
    while minimum.iterations < effort.iterations {
        problem.study.progress.check()?;
        let trial = &minimum.trial;
        let quadratic = Quadratic::new(problem, &nudges.slopes(trial, scope, false)?);
        let ends = reach(problem, &trial.values, &quadratic.scales);
        let limits = limits(&ends, &trial.values, &quadratic.scales);
        let is_last = quadratic.fall(&quadratic.step(LEAST_DAMPING, &limits)) < negligible;
        damping = if is_last { LEAST_DAMPING } else { damping };
        let better = loop {
            let (step, mut values) = (quadratic.step(damping, &limits), trial.values.clone());
            for (index, value) in values.iter_mut().enumerate().take(scope.free) {
                let reached = limits[index].iter().position(|limit| *limit == step[index]);
                *value = reached.map_or(*value + step[index] * quadratic.scales[index], |side| ends[index][side]);
            }
            match problem.run(&values, scope) {
                Ok(better) if better.cost < trial.cost => break Some((better, quadratic.fall(&step))),
                worse => minimum.obstacle = worse.err().map(|error| error.to_string()),
            }
            damping = (10.0 * damping).max(LEAST_DAMPING.sqrt());
            if is_last || damping > MOST_DAMPING {
                break None;
            }
        };
        let Some((better, expected)) = better else { break };
        // A step that brings far less than it promised is at a kink, or in the solver's noise.
        let is_stalled = trial.cost - better.cost < negligible.min(0.1 * expected);
        (minimum.trial, minimum.iterations, damping) =
            (better, minimum.iterations + 1, (damping / 10.0).max(LEAST_DAMPING));
        if is_last || is_stalled {
            minimum.obstacle = None;
            break;
        }
    }
    Ok(minimum)
}
