//! The Gauss-Newton form of the cost near a trial, in the unknowns' levels, and its best step.

use nalgebra::{DMatrix, DVector};

use super::problem::{Problem, Scope, Trial};
use super::uncertainty::Scatter;
use crate::error::Result;

pub struct Quadratic {
    pub normal: DMatrix<f64>,
    pub gradient: DVector<f64>,
    /// How much the gradient would vary with other noise. It is worked out only on request.
    pub scatter: DMatrix<f64>,
}

/// Adds a column times a row to a matrix that is stored by columns. Of a symmetric one, only the lower half is needed.
pub fn add_product(matrix: &mut [f64], column: &[f64], row: &[f64], is_symmetric: bool) {
    for (at, (sums, factor)) in matrix.chunks_mut(column.len().max(1)).zip(row).enumerate().filter(|it| *it.1.1 != 0.0)
    {
        let first = if is_symmetric { at } else { 0 };
        sums[first..].iter_mut().zip(&column[first..]).for_each(|(sum, entry)| *sum += entry * factor);
    }
}

impl Quadratic {
    /// Takes one run through each log, which carries the slopes by all its free unknowns.
    pub fn at(problem: &Problem<'_>, trial: &Trial, scope: &Scope, with_scatter: bool) -> Result<Self> {
        let blank = Scatter::new(trial, with_scatter);
        let logs = problem
            .study
            .in_parallel(&scope.durations, |log| Self::of_log(problem, trial, scope, log, blank.clone()))?;
        let (free, levels) = (scope.free, problem.levels(&trial.values));
        let prior: DMatrix<f64> = problem.prior.view((0, 0), (free, free)).into();
        let mut all = Self { gradient: -(problem.prior.rows(0, free) * levels), normal: prior.clone(), scatter: prior };
        for ((indices, own), worth) in logs.into_iter().zip(&trial.worths) {
            for (column, &j) in indices.iter().enumerate() {
                all.gradient[j] += worth * own.gradient[column];
                for (row, &i) in indices.iter().enumerate() {
                    all.normal[(i, j)] += worth * own.normal[(row, column)];
                    all.scatter[(i, j)] += worth * worth * own.scatter[(row, column)];
                }
            }
        }
        let is_finite = all.normal.iter().all(|entry| entry.is_finite());
        if is_finite { Ok(all) } else { Err("the model's signals have no finite derivative".into()) }
    }

    /// One log's own, with the unknowns that its columns stand for.
    fn of_log(
        problem: &Problem<'_>,
        trial: &Trial,
        scope: &Scope,
        log: usize,
        mut scatter: Scatter,
    ) -> Result<(Vec<usize>, Self)> {
        let (indices, columns) = problem.columns(log, scope.free);
        let (count, mut places) = (indices.len(), vec![0; trial.series.len()]);
        let scales: Vec<f64> =
            indices.iter().map(|&index| problem.unknowns[index].scale(trial.values[index])).collect();
        let (mut normal, mut gradient, mut row) =
            (DMatrix::zeros(count, count), DVector::zeros(count), vec![0.0; count]);
        problem.course(&trial.values, scope, log, scope.free)?.each_sample(|sample, slopes| {
            let series = &trial.series[sample.signal];
            let reading = series.pieces[log].at(places[sample.signal]);
            places[sample.signal] += 1;
            row.copy_from_slice(slopes);
            let offset = columns.offsets.iter().position(|signal| *signal == sample.signal);
            offset.into_iter().for_each(|at| row[columns.params.len() + at] += 1.0);
            let weight = series.weight(reading);
            row.iter_mut().zip(&scales).for_each(|(slope, scale)| *slope *= scale * weight);
            add_product(normal.as_mut_slice(), &row, &row, true);
            add_product(gradient.as_mut_slice(), &row, &[reading[0] * weight], false);
            scatter.add(sample.signal, &row);
        })?;
        normal.fill_upper_triangle_with_lower_triangle();
        Ok((indices, Self { scatter: scatter.beside(&normal), normal, gradient }))
    }

    /// How far the cost should fall in a step.
    pub fn fall(&self, step: &DVector<f64>) -> f64 {
        2.0 * self.gradient.dot(step) - step.dot(&(&self.normal * step))
    }

    /// The best step within some limits, by an active set.
    ///
    /// All levels are damped alike. By its own curvature, one that hardly shows would run off to where it shows even less
    /// (Transtrum and Sethna, 2012).
    pub fn step(&self, damping: f64, limits: &[[f64; 2]]) -> DVector<f64> {
        let (count, mut curvatures) = (limits.len(), self.normal.diagonal().as_slice().to_vec());
        let median = *curvatures.select_nth_unstable_by(count / 2, f64::total_cmp).1;
        let damped = &self.normal + DMatrix::identity(count, count) * (damping * median);
        let (mut step, mut held) = (DVector::zeros(count), vec![false; count]);
        for _ in 0..4 * count {
            let entry = |i: usize, j: usize| if held[i] || held[j] { f64::from(i == j) } else { damped[(i, j)] };
            let pull: DVector<f64> = &self.gradient - &damped * &step;
            let pull = DVector::from_fn(count, |i, _| if held[i] { 0.0 } else { pull[i] });
            let Some(onward) = DMatrix::from_fn(count, count, entry).lu().solve(&pull) else { break };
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
