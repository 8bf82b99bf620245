//! Levenberg and Marquardt's method within bounds, from one start to the nearest minimum.

use nalgebra::{DMatrix, DVector};

use super::problem::{Problem, Scope, Trial};
use super::slopes::Slopes;
use crate::Failure;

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
    /// Also turns the slopes into those of the weighted residuals by the scaled unknowns.
    pub fn new(problem: &Problem<'_>, trial: &Trial, nudges: &Slopes<'_>, slopes: &mut DMatrix<f64>) -> Self {
        let scales: Vec<f64> = (0..slopes.ncols()).map(|index| nudges.scale(index, trial.values[index])).collect();
        for (mut column, scale) in slopes.column_iter_mut().zip(&scales) {
            column.iter_mut().zip(&trial.weights).for_each(|(slope, weight)| *slope *= scale * weight.sqrt());
        }
        let residuals =
            trial.samples.iter().zip(&trial.weights).map(|(sample, weight)| sample.residual() * weight.sqrt());
        let (mut normal, mut gradient) =
            (slopes.tr_mul(slopes), slopes.tr_mul(&DVector::from_iterator(slopes.nrows(), residuals)));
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
            unknown.reach(value, scale).map(|end| unknown.allowed(end, problem.model, &params))
        })
        .collect()
}

/// The same as steps, in the unknowns' scales.
pub fn limits(ends: &[[f64; 2]], values: &[f64], scales: &[f64]) -> Vec<[f64; 2]> {
    ends.iter().zip(values).zip(scales).map(|((ends, value), scale)| ends.map(|end| (end - value) / scale)).collect()
}

pub fn descend(problem: &Problem<'_>, values: &[f64], scope: &Scope, effort: Effort) -> Result<Minimum, Failure> {
    let mut minimum = Minimum { trial: problem.run(values, scope)?, iterations: 0, obstacle: None };
    let (mut slopes, mut damping) = (Slopes::new(problem), FIRST_DAMPING);
    let negligible = SETTLED + effort.negligible * minimum.trial.samples.len() as f64;
    while minimum.iterations < effort.iterations {
        (problem.tick)(None)?;
        let trial = &minimum.trial;
        let mut found = slopes.at(trial, scope, false)?;
        let quadratic = Quadratic::new(problem, trial, &slopes, &mut found);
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
                worse => minimum.obstacle = worse.err().map(|failure| failure.to_string()),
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
