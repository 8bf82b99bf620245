//! Smooth functions along a beam, as Chebyshev series in `2ξ - 1` for `ξ` from 0 to 1.

use std::f64::consts::PI;

use crate::scalar::Scalar;

/// Enough to integrate the product of any two shapes of a beam to round-off.
const POINTS: usize = 128;
/// An integral below this share of its terms' sizes is that of orthogonal shapes: half the digits have cancelled.
const CANCELLED: f64 = 1e-8;
/// Coefficients below this share are the round-off of a sum over all points.
const NOISE: f64 = 1e-13;

/// A function's values at the Chebyshev points.
pub type Samples = Vec<f64>;

/// The Chebyshev points, at which functions are sampled and integrated.
pub struct Grid {
    /// Each Chebyshev polynomial's samples.
    polynomials: Vec<Samples>,
    weights: Samples,
}

impl Grid {
    pub fn new() -> Self {
        let angle = |point: usize| PI * (point as f64 + 0.5) / POINTS as f64;
        let polynomial = |degree: usize| (0..POINTS).map(|point| (degree as f64 * angle(point)).cos()).collect();
        let polynomials: Vec<Samples> = (0..POINTS).map(polynomial).collect();
        // Fejér's first rule.
        let weight = |point: usize| {
            let even = (2..POINTS).step_by(2).map(|k| polynomials[k][point] / (k * k - 1) as f64);
            (1.0 - 2.0 * even.sum::<f64>()) / POINTS as f64
        };
        Self { weights: (0..POINTS).map(weight).collect(), polynomials }
    }

    pub fn sample(&self, function: impl Fn(f64) -> f64) -> Samples {
        self.polynomials[1].iter().map(|t| function(0.5 * (t + 1.0))).collect()
    }

    /// The integral of a product. One that vanishes but for round-off is exactly zero, so that it folds.
    pub fn inner(&self, a: &[f64], b: &[f64]) -> f64 {
        let (mut sum, mut size) = (0.0, 0.0);
        for point in 0..POINTS {
            let term = self.weights[point] * (a[point] * b[point]);
            (sum, size) = (sum + term, size + term.abs());
        }
        if sum.abs() < CANCELLED * size { 0.0 } else { sum }
    }

    pub fn fit(&self, samples: &[f64]) -> Series {
        let coefficient = |(degree, polynomial): (usize, &Samples)| {
            let sum: f64 = polynomial.iter().zip(samples).map(|(a, b)| a * b).sum();
            sum * if degree == 0 { 1.0 } else { 2.0 } / POINTS as f64
        };
        Series(self.polynomials.iter().enumerate().map(coefficient).collect()).trimmed(NOISE)
    }
}

/// The coefficients, from degree zero up.
#[derive(Clone, Debug, PartialEq)]
pub struct Series(Vec<f64>);

impl Series {
    /// Without the terms below a share of the largest.
    pub fn trimmed(&self, share: f64) -> Self {
        let least = share * self.0.iter().fold(0.0, |most: f64, term| most.max(term.abs()));
        Self(self.0[..self.0.iter().rposition(|term| term.abs() > least).map_or(0, |last| last + 1)].to_vec())
    }

    /// The derivative by `ξ`.
    pub fn derivative(&self) -> Self {
        let mut terms = vec![0.0; self.0.len() + 2];
        for degree in (1..self.0.len()).rev() {
            terms[degree - 1] = terms[degree + 1] + 4.0 * degree as f64 * self.0[degree];
        }
        terms[0] *= 0.5;
        Self(terms).trimmed(0.0)
    }

    /// The integral from 0 to `ξ`.
    pub fn integral(&self) -> Self {
        let term = |degree: usize| self.0.get(degree).map_or(0.0, |term| if degree == 0 { 2.0 * term } else { *term });
        let higher = (1..=self.0.len()).map(|degree| (term(degree - 1) - term(degree + 1)) / (4.0 * degree as f64));
        let mut integral = Self([0.0].into_iter().chain(higher).collect());
        integral.0[0] = -integral.at(0.0);
        integral
    }

    /// By the forward recurrence, whose polynomials all series at one place share in a graph.
    pub fn at<S: Scalar>(&self, place: S) -> S {
        let t = place * S::of(2.0) - S::one();
        let (twice, mut pair, mut sum) = (t * S::of(2.0), [S::one(), t], S::zero());
        for &term in &self.0 {
            sum = sum + pair[0] * S::of(term);
            pair = [pair[1], twice * pair[1] - pair[0]];
        }
        sum
    }
}
