//! Tests whether a sensor's innovations are what the filter expects: white noise with a mean of zero and a known size.
//!
//! See Bar-Shalom, Li and Kirubarajan, Estimation with Applications to Tracking and Navigation, section 5.4. With
//! thousands of readings any real machine fails those tests, so a fault must also be large enough to matter.

use crate::{WarningKind, math};

/// The sums forget over this many readings, so that a fault which comes late is not drowned.
const MEMORY: f64 = 1000.0;
/// Readings before the first test, and between two tests.
const FIRST_TEST: f64 = 30.0;
const TEST_PERIOD: f64 = 10.0;
/// In standard errors. Chance alone goes so far in one of a million tests.
const SIGNIFICANT: f64 = 5.0;
/// In the innovations' standard deviations: the part of them that may be predictable, and their size.
const PREDICTABLE: f64 = 0.25;
const LARGEST_SIZE: f64 = 2.0;
const MOST_CORRELATION: f64 = 0.5;

/// The tests, the most telling first.
const KINDS: [WarningKind; 3] =
    [WarningKind::InnovationBias, WarningKind::InnovationSize, WarningKind::InnovationCorrelation];
const SUMS: usize = 6;
/// The numbers kept for one sensor: the sums, and for each test when it first failed and its worst value.
pub const TALLY: usize = SUMS + 2 * KINDS.len();

/// Adds an innovation, in its standard deviations.
#[inline(always)]
pub fn add(tally: &mut [f64], time: f64, innovation: f64) {
    let Some(([due, weight, sum, squares, products, last], failures)) = tally.split_first_chunk_mut::<SUMS>() else {
        return;
    };
    let terms = [1.0, innovation, innovation * innovation, innovation * core::mem::replace(last, innovation)];
    for (sum, term) in [&mut *weight, sum, squares, products].into_iter().zip(terms) {
        *sum = *sum * (1.0 - 1.0 / MEMORY) + term;
    }
    *due -= 1.0;
    if *due <= 0.0 && *weight >= FIRST_TEST {
        *due = TEST_PERIOD;
        test(*weight, [*sum, *squares, *products].map(|sum| sum / *weight), time, failures);
    }
}

#[inline(never)]
fn test(count: f64, [mean, square, product]: [f64; 3], time: f64, failures: &mut [f64]) {
    let (variance, covariance, chance) =
        (square - mean * mean, product - mean * mean, SIGNIFICANT * SIGNIFICANT / count);
    let correlation = covariance / variance;
    let tests = [
        (mean.abs() > PREDICTABLE && mean * mean > chance * variance, mean),
        (square > LARGEST_SIZE * LARGEST_SIZE, math::sqrt(square)),
        (
            covariance > PREDICTABLE * PREDICTABLE
                && correlation > MOST_CORRELATION
                && correlation * correlation > chance,
            correlation,
        ),
    ];
    for ((fails, value), [since, worst]) in tests.into_iter().zip(failures.as_chunks_mut().0) {
        if fails && value.abs() > worst.abs() {
            (*since, *worst) = (if *worst == 0.0 { time } else { *since }, value);
        }
    }
}

/// The most telling test that has failed, with when it first did and its worst value.
pub fn failure(tally: &[f64]) -> Option<(WarningKind, f64, f64)> {
    let records = KINDS.into_iter().zip(tally[SUMS..].as_chunks().0);
    records.map(|(kind, &[since, worst])| (kind, since, worst)).find(|failure| failure.2 != 0.0)
}
