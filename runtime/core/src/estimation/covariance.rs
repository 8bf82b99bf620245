//! The filter's dense arithmetic. Matrices are square, and stored by rows.
//!
//! The larger functions are compiled apart for each [`Width`]. The compiler then knows both that a
//! generated model's is a constant and that the arrays do not overlap, and unrolls them into SIMD.

use crate::dispatch::{dispatch2, dispatch4};
use crate::engine::dense::dot;

/// Covariance inflation: each variance grows by this share in a step. That outweighs the round-off, which could
/// otherwise leave a nearly singular covariance indefinite.
pub const INFLATION: f64 = 1e-12;

/// Gives the length of a row.
pub trait Width: Fn() -> usize + Copy {}

impl<F: Fn() -> usize + Copy> Width for F {}

/// It is quick when the factor is zero.
#[inline(always)]
pub fn add_multiple(size: usize, sum: &mut [f64], row: &[f64], factor: f64) {
    if factor.to_bits() << 1 != 0 {
        for (sum, entry) in sum[..size].iter_mut().zip(&row[..size]) {
            *sum += factor * entry;
        }
    }
}

/// `row` times `matrix`.
#[inline(always)]
fn combine(size: usize, row: &[f64], matrix: &[f64], product: &mut [f64]) {
    product[..size].fill(0.0);
    (0..size).for_each(|k| add_multiple(size, product, &matrix[k * size..], row[k]));
}

/// `left` transposed times `right`, in tiles that stay in registers. The last tile of a row or a column overlaps
/// the one before. If it `is_symmetric`, the tiles above the diagonal are left out.
#[inline(always)]
fn multiply<const ROWS: usize, const COLUMNS: usize>(
    size: usize,
    [left, right]: [&[f64]; 2],
    product: &mut [f64],
    is_symmetric: bool,
) {
    for row in (0..size).step_by(ROWS).map(|row| row.min(size - ROWS)) {
        let end = if is_symmetric { row + ROWS } else { size };
        for column in (0..end).step_by(COLUMNS).map(|column| column.min(size - COLUMNS)) {
            let mut tile = [[0.0; COLUMNS]; ROWS];
            for (left, right) in left.chunks_exact(size).zip(right.chunks_exact(size)) {
                let (left, right) = (&left[row..][..ROWS], &right[column..][..COLUMNS]);
                for i in 0..ROWS {
                    for j in 0..COLUMNS {
                        tile[i][j] += left[i] * right[j];
                    }
                }
            }
            for i in 0..ROWS {
                product[(row + i) * size + column..][..COLUMNS].copy_from_slice(&tile[i]);
            }
        }
    }
}

/// The variance of what has these `slopes` by the state.
#[inline(always)]
pub fn variance(size: usize, slopes: &[f64], covariance: &[f64]) -> f64 {
    let felt = slopes[..size].iter().enumerate().filter(|(_, slope)| slope.to_bits() << 1 != 0);
    felt.map(|(k, slope)| slope * dot(&slopes[..size], &covariance[k * size..][..size])).sum()
}

/// Makes a covariance that of `map` times what it stood for. It stays exactly symmetric. The map's transpose is left in
/// its array.
#[inline(never)]
pub fn transform(width: impl Width, map: &[f64], covariance: &mut [f64], half: &mut [f64], transposed: &mut [f64]) {
    dispatch4(
        map,
        covariance,
        half,
        transposed,
        #[inline(always)]
        |map, covariance, half, transposed| {
            let size = width();
            let (covariance, transposed) = (&mut covariance[..size * size], &mut transposed[..size * size]);
            for i in 0..size {
                (0..size).for_each(|j| transposed[j * size + i] = map[i * size + j]);
            }
            if size < 8 {
                multiply::<1, 1>(size, [covariance, transposed], half, false);
                multiply::<1, 1>(size, [transposed, half], covariance, true);
            } else {
                multiply::<4, 8>(size, [covariance, transposed], half, false);
                multiply::<4, 8>(size, [transposed, half], covariance, true);
            }
            for i in 0..size {
                (0..i).for_each(|j| covariance[j * size + i] = covariance[i * size + j]);
            }
        },
    );
}

/// Multiplies a vector by a map, given as its transpose.
#[inline(always)]
pub fn apply(width: impl Width, transposed: &[f64], vector: &mut [f64], spare: &mut [f64]) {
    combine(width(), vector, transposed, spare);
    vector.copy_from_slice(spare);
}

/// Makes a covariance that of `x - gain * y`, given the variance of `y` and its `covariances` with `x`.
#[inline(never)]
pub fn subtract(size: usize, gain: &[f64], (variance, covariances): (f64, &[f64]), covariance: &mut [f64]) {
    for i in 0..size {
        for (j, cell) in covariance[i * size..][..size].iter_mut().enumerate() {
            *cell += gain[i] * gain[j] * variance - (gain[i] * covariances[j] + covariances[i] * gain[j]);
        }
    }
}

/// The identity plus `rows` times a `factor`. They may be fewer than the identity's.
#[inline(never)]
pub fn identity_plus(width: impl Width, factor: f64, rows: &[f64], result: &mut [f64]) {
    let (size, (moving, rest)) = (width(), result.split_at_mut(rows.len()));
    moving.iter_mut().zip(rows).for_each(|(cell, entry)| *cell = factor * entry);
    rest.fill(0.0);
    (0..size).for_each(|i| result[i * size + i] += 1.0);
}

/// Inverts in place. The pivots lie on the diagonal, as those of the step's own tangent do.
#[inline(never)]
pub fn invert(width: impl Width, matrix: &mut [f64], spare: &mut [f64]) {
    dispatch2(
        matrix,
        spare,
        #[inline(always)]
        |matrix, spare| {
            let size = width();
            let (matrix, spare) = (&mut matrix[..size * size], &mut spare[..size]);
            for k in 0..size {
                let reciprocal = 1.0 / core::mem::replace(&mut matrix[k * size + k], 1.0);
                (0..size).for_each(|j| spare[j] = matrix[k * size + j] * reciprocal);
                for i in 0..size {
                    let factor = core::mem::take(&mut matrix[i * size + k]);
                    add_multiple(size, &mut matrix[i * size..], spare, -factor);
                }
                matrix[k * size..][..size].copy_from_slice(spare);
            }
        },
    );
}

/// A reading as Kalman's update found it, after those before it at the same time.
#[derive(Clone, Copy)]
pub struct Weighed {
    pub innovation: f64,
    pub variance: f64,
}

/// Kalman's update by one reading, which has these `slopes` by the state and this `noise`. Its
/// `innovation` is from before any of the `error` was found. It leaves its `gain`.
#[inline(never)]
pub fn update(
    width: impl Width,
    slopes: &[f64],
    (innovation, noise): (f64, f64),
    covariance: &mut [f64],
    error: &mut [f64],
    gain: &mut [f64],
) -> Weighed {
    dispatch4(
        slopes,
        covariance,
        error,
        gain,
        #[inline(always)]
        |slopes, covariance, error, gain| {
            let size = width();
            let (slopes, covariance) = (&slopes[..size], &mut covariance[..size * size]);
            let (error, gain) = (&mut error[..size], &mut gain[..size]);
            combine(size, slopes, covariance, gain);
            let (innovation, variance) = (innovation - dot(slopes, error), dot(slopes, gain).max(0.0) + noise * noise);
            // Half of the division on each side keeps the covariance symmetric to the bit.
            let scale = 1.0 / crate::math::sqrt(variance);
            gain.iter_mut().for_each(|entry| *entry *= scale);
            for i in 0..size {
                add_multiple(size, &mut covariance[i * size..], gain, -gain[i]);
            }
            gain.iter_mut().for_each(|entry| *entry *= scale);
            add_multiple(size, error, gain, innovation);
            Weighed { innovation, variance }
        },
    )
}

#[inline(always)]
pub fn is_finite(values: &[f64]) -> bool {
    values.iter().sum::<f64>().is_finite()
}
