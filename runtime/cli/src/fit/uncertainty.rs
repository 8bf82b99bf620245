//! How well the logs fix the unknowns, given that neighbouring residuals are seldom independent.

use nalgebra::DMatrix;

use super::descent::Quadratic;
use super::problem::{FREEDOM, Problem, Trial};

/// Fewer residuals tell nothing of their correlation.
const FEWEST_RESIDUALS: usize = 20;
/// The lags at which the correlation is summed grow by this share.
const LAG_GROWTH: f64 = 0.2;
/// The least eigenvalue of a normal matrix with a unit diagonal that still tells its unknowns apart. Below it, the
/// error of the slopes would pass for information.
const DISTINCT: f64 = 1e-8;

pub fn autocorrelation(values: &[f64], lag: usize) -> f64 {
    let product = |lag: usize| values.iter().zip(values.iter().skip(lag)).map(|(a, b)| a * b).sum::<f64>();
    product(lag) / product(0).max(f64::MIN_POSITIVE)
}

/// The correlation as `first · decay^(lag − 1)`, which is white noise on a slow error. It matches the residuals'
/// own at the first lag, and in its sum up to where that turns negative.
fn memory(residuals: &[f64]) -> Option<(f64, f64)> {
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

/// The covariance of the scaled unknowns, by the sandwich formula. `slopes` are as [`Quadratic::new`] leaves them.
pub fn covariance(
    problem: &Problem<'_>,
    trial: &Trial,
    quadratic: &Quadratic,
    slopes: &DMatrix<f64>,
) -> Result<DMatrix<f64>, Undetermined> {
    let (normal, count) = (&quadratic.normal, slopes.ncols());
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
    for places in (0..problem.swings.len()).map(|signal| trial.places(signal)) {
        let residuals: Vec<f64> =
            places.iter().map(|&at| trial.samples[at].residual() * trial.weights[at].sqrt()).collect();
        let Some((first, decay)) = memory(&residuals) else { continue };
        let own = slopes.select_rows(&places);
        let mut earlier = DMatrix::zeros(own.nrows(), count);
        for (column, row) in (0..count).flat_map(|column| (1..own.nrows()).map(move |row| (column, row))) {
            earlier[(row, column)] = first * own[(row - 1, column)] + decay * earlier[(row - 1, column)];
        }
        let cross = own.tr_mul(&earlier);
        scatter += cross.transpose() + cross;
    }
    let samples = trial.samples.len() as f64;
    let efficiency = if problem.is_robust { (FREEDOM + 3.0) / (FREEDOM + 1.0) } else { 1.0 };
    Ok(&inverse * scatter * &inverse * (efficiency * samples / (samples - count as f64).max(1.0)))
}
