//! The filter's dense arithmetic. Matrices are square, `size` wide, and stored by rows.

use crate::engine::dense::dot;

/// Each variance grows by this share in a step. That outweighs the round-off, which could
/// otherwise leave a nearly singular covariance indefinite.
pub const CUSHION: f64 = 1e-12;

#[inline(always)]
fn add_multiple(sum: &mut [f64], row: &[f64], factor: f64) {
    sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += factor * entry);
}

/// `row` times `matrix`, quick when the row is mostly zero.
#[inline(always)]
pub fn combine(size: usize, row: &[f64], matrix: &[f64], product: &mut [f64]) {
    product[..size].fill(0.0);
    for k in 0..size {
        if row[k] != 0.0 {
            add_multiple(&mut product[..size], &matrix[k * size..][..size], row[k]);
        }
    }
}

/// The covariance of `map` times what has this `covariance`. It is exactly symmetric.
#[inline(always)]
pub fn transform(size: usize, map: &[f64], covariance: &[f64], spare: &mut [f64], result: &mut [f64]) {
    for i in 0..size {
        combine(size, &map[i * size..][..size], covariance, spare);
        for j in 0..=i {
            let entry = dot(&spare[..size], &map[j * size..][..size]);
            (result[i * size + j], result[j * size + i]) = (entry, entry);
        }
    }
}

/// The identity plus `factor` times `rows`, which may be fewer than the identity's.
#[inline(always)]
pub fn identity_plus(size: usize, factor: f64, rows: &[f64], result: &mut [f64]) {
    result.fill(0.0);
    add_multiple(result, rows, factor);
    (0..size).for_each(|i| result[i * size + i] += 1.0);
}

/// Inverts in place. The pivots lie on the diagonal, as those of the step's own tangent do.
#[inline(always)]
pub fn invert(size: usize, matrix: &mut [f64], spare: &mut [f64]) {
    for k in 0..size {
        let reciprocal = 1.0 / core::mem::replace(&mut matrix[k * size + k], 1.0);
        (0..size).for_each(|j| spare[j] = matrix[k * size + j] * reciprocal);
        for i in 0..size {
            let factor = core::mem::take(&mut matrix[i * size + k]);
            if factor != 0.0 {
                add_multiple(&mut matrix[i * size..][..size], &spare[..size], -factor);
            }
        }
        matrix[k * size..][..size].copy_from_slice(&spare[..size]);
    }
}

/// Takes from a covariance the outer product of `explained` with itself.
#[inline(always)]
pub fn reduce(size: usize, covariance: &mut [f64], explained: &[f64]) {
    for i in 0..size {
        add_multiple(&mut covariance[i * size..][..size], &explained[..size], -explained[i]);
    }
}

#[inline(always)]
pub fn is_finite(values: impl Iterator<Item = f64>) -> bool {
    values.sum::<f64>().is_finite()
}
