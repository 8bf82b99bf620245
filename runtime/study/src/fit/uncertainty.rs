//! How well the logs fix the unknowns, given that neighbouring residuals are seldom independent.

use nalgebra::DMatrix;

use super::descent::{Quadratic, add_product};
use super::problem::Problem;
use super::series::FREEDOM;
use super::slopes::Slopes;

/// Fewer residuals tell nothing of their correlation.
const FEWEST_RESIDUALS: usize = 20;
/// The lags at which the correlation is summed grow by this share.
const LAG_GROWTH: f64 = 0.2;
/// The least eigenvalue of a normal matrix with a unit diagonal that still tells its unknowns apart. Below it, the
/// error of the slopes would pass for information.
const DISTINCT: f64 = 1e-8;

pub fn autocorrelation(values: &[f32], lag: usize) -> f64 {
    let product = |lag: usize| {
        values.iter().zip(values.iter().skip(lag)).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>()
    };
    product(lag) / product(0).max(f64::MIN_POSITIVE)
}

/// The correlation as `first · decay^(lag − 1)`, which is white noise on a slow error. It matches the residuals'
/// own at the first lag, and in its sum up to where that turns negative.
fn memory(residuals: &[f32]) -> Option<(f64, f64)> {
    let first = autocorrelation(residuals, 1);
    if residuals.len() < FEWEST_RESIDUALS || first < 2.0 / (residuals.len() as f64).sqrt() {
        return None;
    }
    let (mut lag, mut sum) = (1, 0.0);
    loop {
        let (correlation, stride) = (autocorrelation(residuals, lag), (LAG_GROWTH * lag as f64).ceil() as usize);
        if correlation <= 0.0 {
            return Some((first, 1.0 - first / sum));
        }
        (lag, sum) = (lag + stride, sum + correlation * stride as f64);
    }
}

/// The unknowns that the logs cannot fix.
pub enum Undetermined {
    /// Nothing depends on this one.
    Idle(usize),
    /// These can make up for each other.
    Tangled(Vec<usize>),
}

/// The covariance of the scaled unknowns, by the sandwich formula.
pub fn covariance(
    problem: &Problem<'_>,
    quadratic: &Quadratic,
    slopes: &Slopes<'_>,
) -> Result<DMatrix<f64>, Undetermined> {
    let (normal, count) = (&quadratic.normal, slopes.scales.len());
    if let Some(idle) = normal.diagonal().iter().position(|entry| *entry == 0.0) {
        return Err(Undetermined::Idle(idle));
    }
    let units = normal.diagonal().map(|entry| entry.sqrt().recip());
    let units = &units * units.transpose();
    let spectrum = normal.component_mul(&units).symmetric_eigen();
    let tangled = |index: &usize| {
        (0..count)
            .any(|mode| spectrum.eigenvalues[mode] < DISTINCT && spectrum.eigenvectors[(*index, mode)].abs() > 0.01)
    };
    let tangled: Vec<usize> = (0..problem.param_count).filter(tangled).collect();
    if !tangled.is_empty() {
        return Err(Undetermined::Tangled(tangled));
    }
    let reciprocals = DMatrix::from_diagonal(&spectrum.eigenvalues.map(|value| value.max(f64::EPSILON).recip()));
    let inverse = (&spectrum.eigenvectors * reciprocals * spectrum.eigenvectors.transpose()).component_mul(&units);

    let mut scatter = normal.clone();
    for (signal, series) in slopes.trial.series.iter().enumerate() {
        let Some((first, decay)) = memory(&series.weighted()) else { continue };
        let (mut earlier, mut cross) = (vec![0.0; count], DMatrix::zeros(count, count));
        slopes.each_row(signal, |_, row| {
            add_product(cross.as_mut_slice(), row, &earlier);
            earlier.iter_mut().zip(row).for_each(|(earlier, slope)| *earlier = first * slope + decay * *earlier);
        });
        scatter += cross.transpose() + cross;
    }
    let samples = slopes.trial.sample_count() as f64;
    let efficiency = if problem.is_robust { (FREEDOM + 3.0) / (FREEDOM + 1.0) } else { 1.0 };
    Ok(&inverse * scatter * &inverse * (efficiency * samples / (samples - count as f64).max(1.0)))
}
