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

#[inline(always)]
fn add_multiple(size: usize, sum: &mut [f64], row: &[f64], factor: f64) {
    sum[..size].iter_mut().zip(&row[..size]).for_each(|(sum, entry)| *sum += factor * entry);
}

/// `row` times `matrix`, quick when the row is mostly zero.
#[inline(always)]
fn combine(size: usize, row: &[f64], matrix: &[f64], product: &mut [f64]) {
    product[..size].fill(0.0);
    for k in 0..size {
        if row[k].to_bits() << 1 != 0 {
            add_multiple(size, product, &matrix[k * size..], row[k]);
        }
    }
}

/// The variance of what has these `slopes` by the state.
#[inline(always)]
pub fn variance(size: usize, slopes: &[f64], covariance: &[f64]) -> f64 {
    let felt = slopes[..size].iter().enumerate().filter(|(_, slope)| slope.to_bits() << 1 != 0);
    felt.map(|(k, slope)| slope * dot(&slopes[..size], &covariance[k * size..][..size])).sum()
}

/// Makes a covariance that of `map` times what it stood for. It stays exactly symmetric.
#[inline(never)]
pub fn transform(width: impl Width, map: &[f64], covariance: &mut [f64], half: &mut [f64], spare: &mut [f64]) {
    dispatch4(
        map,
        covariance,
        half,
        spare,
        #[inline(always)]
        |map, covariance, half, spare| {
            let size = width();
            let (map, covariance, half) =
                (&map[..size * size], &mut covariance[..size * size], &mut half[..size * size]);
            let spare = &mut spare[..size];
            for i in 0..size {
                combine(size, &map[i * size..][..size], covariance, spare);
                (0..size).for_each(|j| half[j * size + i] = spare[j]);
            }
            // Each row overwrites its mirror image in the rows before it.
            for i in 0..size {
                combine(size, &map[i * size..][..size], half, spare);
                covariance[i * size..][..size].copy_from_slice(spare);
                (0..size).for_each(|j| covariance[j * size + i] = spare[j]);
            }
        },
    );
}

/// The identity plus each of `rows` times its `factor`. They may be fewer than the identity's.
#[inline(never)]
pub fn identity_plus(width: impl Width, factor: impl Fn(usize) -> f64, rows: &[f64], result: &mut [f64]) {
    let (size, (moving, rest)) = (width(), result.split_at_mut(rows.len()));
    for (index, (cells, row)) in moving.chunks_exact_mut(size.max(1)).zip(rows.chunks_exact(size.max(1))).enumerate() {
        let factor = factor(index);
        cells.iter_mut().zip(row).for_each(|(cell, entry)| *cell = factor * entry);
    }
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
                    let factor = matrix[i * size + k];
                    if factor.to_bits() << 1 != 0 {
                        matrix[i * size + k] = 0.0;
                        add_multiple(size, &mut matrix[i * size..], spare, -factor);
                    }
                }
                matrix[k * size..][..size].copy_from_slice(spare);
            }
        },
    );
}

/// Kalman's update by one reading, which has these `slopes` by the state and this `noise`. Its
/// `innovation` is from before any of the `error` was found.
#[inline(never)]
pub fn update(
    width: impl Width,
    slopes: &[f64],
    (innovation, noise): (f64, f64),
    covariance: &mut [f64],
    error: &mut [f64],
    spare: &mut [f64],
) {
    dispatch4(
        slopes,
        covariance,
        error,
        spare,
        #[inline(always)]
        |slopes, covariance, error, spare| {
            let size = width();
            let (slopes, covariance) = (&slopes[..size], &mut covariance[..size * size]);
            let (error, explained) = (&mut error[..size], &mut spare[..size]);
            combine(size, slopes, covariance, explained);
            let scale = 1.0 / crate::math::sqrt(dot(slopes, explained).max(0.0) + noise * noise);
            explained.iter_mut().for_each(|entry| *entry *= scale);
            add_multiple(size, error, explained, (innovation - dot(slopes, error)) * scale);
            (0..size).for_each(|i| add_multiple(size, &mut covariance[i * size..], explained, -explained[i]));
        },
    );
}

#[inline(always)]
pub fn is_finite(values: &[f64]) -> bool {
    values.iter().sum::<f64>().is_finite()
}
