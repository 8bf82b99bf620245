//! How well the logs fix the unknowns, given that neighbouring residuals are seldom independent.

use nalgebra::DMatrix;

use super::problem::{Problem, Trial};
use super::quadratic::{Quadratic, add_product};
use super::series::FREEDOM;

/// Fewer residuals tell nothing of their correlation.
const FEWEST_RESIDUALS: usize = 20;
/// The lags at which the correlation is summed grow by this share.
const LAG_GROWTH: f64 = 0.2;
/// An unknown is undetermined if the logs leave it this share of the variance that it had before them, and
/// within one standard deviation of where it was.
const UNDETERMINED: f64 = 0.1;

fn product(values: &[f32], lag: usize) -> f64 {
    values.iter().zip(values.iter().skip(lag)).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum()
}

pub fn autocorrelation(values: &[f32], lag: usize) -> f64 {
    product(values, lag) / product(values, 0).max(f64::MIN_POSITIVE)
}

/// A correlation of `first · decay^(lag − 1)`, which is white noise on a slow error.
#[derive(Clone, Copy)]
pub struct Memory {
    first: f64,
    decay: f64,
}

impl Memory {
    /// It matches the residuals' own at the first lag, and in its sum up to where that turns negative.
    pub fn of(residuals: &[f32]) -> Option<Self> {
        let (first, square) = (autocorrelation(residuals, 1), product(residuals, 0));
        if residuals.len() < FEWEST_RESIDUALS || first < 2.0 / (residuals.len() as f64).sqrt() {
            return None;
        }
        let (mut lag, mut sum) = (1, 0.0);
        loop {
            let (correlation, stride) = (product(residuals, lag) / square, (LAG_GROWTH * lag as f64).ceil() as usize);
            if correlation <= 0.0 {
                return Some(Self { first, decay: 1.0 - first / sum });
            }
            (lag, sum) = (lag + stride, sum + correlation * stride as f64);
        }
    }

    /// How many other readings say the same as each.
    pub fn repeats(self) -> f64 {
        2.0 * self.first / (1.0 - self.decay)
    }
}

/// What the correlation of one log's residuals adds to the scatter of its gradient.
#[derive(Clone)]
pub struct Scatter {
    /// For each signal, its memory and the sum of the earlier slopes as that weighs them.
    signals: Vec<Option<(Memory, Vec<f64>)>>,
    cross: Vec<f64>,
}

impl Scatter {
    pub fn new(trial: &Trial, is_wanted: bool) -> Self {
        let memories = trial.series.iter().map(|series| is_wanted.then(|| Memory::of(&series.weighted())).flatten());
        Self { signals: memories.map(|memory| Some((memory?, Vec::new()))).collect(), cross: Vec::new() }
    }

    /// Takes the weighted slopes of a signal's next reading.
    pub fn add(&mut self, signal: usize, slopes: &[f64]) {
        let Some((Memory { first, decay }, earlier)) = &mut self.signals[signal] else { return };
        earlier.resize(slopes.len(), 0.0);
        self.cross.resize(slopes.len() * slopes.len(), 0.0);
        add_product(&mut self.cross, slopes, earlier, false);
        earlier.iter_mut().zip(slopes).for_each(|(earlier, slope)| *earlier = *first * slope + *decay * *earlier);
    }

    /// The whole scatter, from that of independent residuals.
    pub fn beside(mut self, normal: &DMatrix<f64>) -> DMatrix<f64> {
        self.cross.resize(normal.len(), 0.0);
        let cross = DMatrix::from_vec(normal.nrows(), normal.ncols(), self.cross);
        normal + cross.transpose() + cross
    }
}

/// The inverse of a matrix that is positive definite but for round-off.
fn inverse(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let units = matrix.diagonal().map(|entry| entry.sqrt().recip());
    let units = &units * units.transpose();
    let spectrum = matrix.component_mul(&units).symmetric_eigen();
    let reciprocals = DMatrix::from_diagonal(&spectrum.eigenvalues.map(|value| value.max(f64::EPSILON).recip()));
    (&spectrum.eigenvectors * reciprocals * spectrum.eigenvectors.transpose()).component_mul(&units)
}

/// The covariance of the levels by the sandwich formula. For each level that the logs determine, it also gives how much
/// further they would move it without the prior.
pub fn covariance(problem: &Problem<'_>, trial: &Trial, quadratic: &Quadratic) -> (DMatrix<f64>, Vec<Option<f64>>) {
    let (count, samples) = (quadratic.gradient.len(), trial.sample_count() as f64);
    let (after, before) = (inverse(&quadratic.normal), inverse(&problem.prior.view((0, 0), (count, count)).into()));
    let efficiency = if problem.is_robust { (FREEDOM + 3.0) / (FREEDOM + 1.0) } else { 1.0 };
    let covariance = &after * &quadratic.scatter * &after * (efficiency * samples / (samples - count as f64).max(1.0));
    let pull = |at: usize| {
        let (level, left) = (problem.unknowns[at].level(trial.values[at]), after[(at, at)] / before[(at, at)]);
        (left <= UNDETERMINED || level * level > before[(at, at)]).then(|| level * left / (1.0 - left))
    };
    (covariance, (0..count).map(pull).collect())
}
