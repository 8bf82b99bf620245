//! The backward differentiation formulas, of order 1 to 5, on backward differences at equal spacing.
//!
//! See Shampine and Reichelt, The MATLAB ODE Suite (1997), section 2. The differences are one polynomial through the last
//! values of each unknown. It predicts the next stride, and gives every time within the last.

use std::prelude::rust_2024::*;

pub const HIGHEST_ORDER: usize = 5;
/// The value, the differences of the polynomial, and two more that tell what a higher order would gain.
const ROWS: usize = HIGHEST_ORDER + 3;

/// A row's width is a multiple of this, so that its loops are whole SIMD instructions with no remainder.
pub const CHUNK: usize = 4;

type Weights = [f64; HIGHEST_ORDER + 1];

/// The sums 1 + 1/2 + .. + 1/k.
const HARMONIC: Weights = [0.0, 1.0, 1.5, 11.0 / 6.0, 25.0 / 12.0, 137.0 / 60.0];

#[derive(Clone)]
pub struct Differences {
    width: usize,
    rows: Vec<f64>,
    pub order: usize,
    /// The spacing, in seconds.
    pub length: f64,
    /// How many strides in a row have had this order and length.
    pub alike: usize,
}

/// What each difference adds to the polynomial, and to its slope, so many spacings after its last point.
#[inline(always)]
fn basis(at: f64) -> (Weights, Weights) {
    let (mut values, mut slopes) = ([1.0; HIGHEST_ORDER + 1], [0.0; HIGHEST_ORDER + 1]);
    // The compiler does not unroll a loop over an inclusive range.
    for j in 1..values.len() {
        let (factor, share) = (at + (j - 1) as f64, 1.0 / j as f64);
        (values[j], slopes[j]) = (values[j - 1] * factor * share, (slopes[j - 1] * factor + values[j - 1]) * share);
    }
    (values, slopes)
}

#[inline(always)]
fn chunks(row: &mut [f64]) -> impl Iterator<Item = &mut [f64; CHUNK]> {
    row.as_chunks_mut().0.iter_mut()
}

#[inline(always)]
fn add(sums: &mut [f64; CHUNK], weight: f64, terms: [f64; CHUNK]) {
    for k in 0..CHUNK {
        sums[k] += weight * terms[k];
    }
}

impl Differences {
    pub fn new(width: usize) -> Self {
        Self { width, rows: vec![0.0; ROWS * width], order: 1, length: 0.0, alike: 0 }
    }

    #[inline(always)]
    pub fn row(&self, j: usize) -> &[f64] {
        &self.rows[j * self.width..][..self.width]
    }

    /// The last values.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.rows[..self.width]
    }

    /// Begins at the second order. `curvatures` are the second derivatives of the first few values, and the others count
    /// as zero.
    pub fn begin(&mut self, values: &[f64], rates: &[f64], curvatures: &[f64], length: f64) {
        self.rows.fill(0.0);
        self.rows[..self.width].copy_from_slice(values);
        for (index, rate) in rates.iter().enumerate() {
            let second = curvatures.get(index).map_or(0.0, |curvature| curvature * length * length);
            (self.rows[self.width + index], self.rows[2 * self.width + index]) = (rate * length - 0.5 * second, second);
        }
        (self.order, self.length, self.alike) = (2, length, 0);
    }

    /// How much a rate changes when its value is corrected by one.
    pub fn gain(&self) -> f64 {
        HARMONIC[self.order] / self.length
    }

    /// The values and the rates, so many spacings after the last point.
    #[inline(always)]
    pub fn at(&self, at: f64, values: &mut [f64], rates: &mut [f64]) {
        let (mut weights, per_second) = (basis(at), 1.0 / self.length);
        weights.1.iter_mut().for_each(|weight| *weight *= per_second);
        match self.order {
            1 => self.combine::<2>(weights, values, rates),
            2 => self.combine::<3>(weights, values, rates),
            3 => self.combine::<4>(weights, values, rates),
            4 => self.combine::<5>(weights, values, rates),
            _ => self.combine::<6>(weights, values, rates),
        }
    }

    #[inline(always)]
    fn combine<const N: usize>(&self, weights: (Weights, Weights), values: &mut [f64], rates: &mut [f64]) {
        let (rows, count) = (self.rows.as_chunks::<CHUNK>().0, self.width / CHUNK);
        for (index, (values, rates)) in chunks(values).zip(chunks(rates)).enumerate() {
            (*values, *rates) = ([0.0; CHUNK], [0.0; CHUNK]);
            for j in (0..N).rev() {
                let row = rows[j * count + index];
                add(values, weights.0[j], row);
                add(rates, weights.1[j], row);
            }
        }
    }

    /// Takes in a stride whose values lie `corrections` from the predicted ones.
    #[inline(always)]
    pub fn advance(&mut self, corrections: &[f64]) {
        let (rows, count, order) = (self.rows.as_chunks_mut::<CHUNK>().0, self.width / CHUNK, self.order);
        for (index, &correction) in corrections.as_chunks().0.iter().enumerate() {
            let (mut sum, mut highest) = (correction, correction);
            add(&mut highest, -1.0, core::mem::replace(&mut rows[(order + 1) * count + index], correction));
            rows[(order + 2) * count + index] = highest;
            for j in (0..order + 1).rev() {
                add(&mut sum, 1.0, rows[j * count + index]);
                rows[j * count + index] = sum;
            }
        }
        self.alike += 1;
    }

    /// Goes over to another order and spacing, on the same polynomial as far as that order reaches.
    pub fn change(&mut self, order: usize, length: f64) {
        // Row i becomes the ith difference of each term alone, at the new spacing.
        let (mut shares, ratio) = ([[0.0; HIGHEST_ORDER + 1]; HIGHEST_ORDER + 1], length / self.length);
        (0..=order).for_each(|back| shares[back] = basis(-(back as f64) * ratio).0);
        for done in 1..=order {
            for back in (done..order + 1).rev() {
                (0..HARMONIC.len()).for_each(|j| shares[back][j] = shares[back - 1][j] - shares[back][j]);
            }
        }
        let (rows, count, mut own) = (self.rows.as_chunks_mut::<CHUNK>().0, self.width / CHUNK, 1.0);
        for new in 1..=order {
            own *= ratio;
            for index in 0..count {
                let mut sum = [0.0; CHUNK];
                add(&mut sum, own, rows[new * count + index]);
                (new + 1..=order).for_each(|old| add(&mut sum, shares[new][old], rows[old * count + index]));
                rows[new * count + index] = sum;
            }
        }
        (self.order, self.length, self.alike) = (order, length, 0);
    }

    /// Removes what has all but decayed, before it reaches the slow subnormal range.
    pub fn tidy(&mut self, negligible: f64) {
        self.rows.iter_mut().filter(|value| **value * **value < negligible).for_each(|value| *value = 0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_a_polynomial_of_its_order_through_changes_of_length() {
        let cubic = |t: f64| [2.0 + t * (3.0 + t * (-1.0 + 0.5 * t)), 3.0 + t * (-2.0 + 1.5 * t)];
        let (mut history, mut now, mut value, mut rate) = (Differences::new(CHUNK), 0.0, [0.0; CHUNK], [0.0; CHUNK]);
        history.begin(&[2.0; CHUNK], &[3.0], &[-2.0], 0.5);
        history.change(3, 0.5);
        for _ in 0..3 {
            history.at(1.0, &mut value, &mut rate);
            now += 0.5;
            history.advance(&[cubic(now)[0] - value[0]; CHUNK]);
        }
        for (length, at) in [(0.2, -0.7), (1.7, 1.0)] {
            history.change(3, length);
            history.at(at, &mut value, &mut rate);
            let [true_value, true_rate] = cubic(now + at * length);
            assert!((value[0] - true_value).abs() < 1e-12 && (rate[0] - true_rate).abs() < 1e-12, "{value:?} {rate:?}");
        }
    }
}
