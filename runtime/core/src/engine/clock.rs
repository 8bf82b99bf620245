//! Simulated time.

use crate::math;

/// A ratio of times this close to a whole number differs from it only by the round-off of decimals.
const WHOLE: f64 = 1e-9;

/// Counts equal steps from an epoch, so that the time gathers no round-off.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub epoch: f64,
    pub step: f64,
    pub ticks: u64,
}

impl Clock {
    pub fn new(epoch: f64, step: f64) -> Self {
        Self { epoch, step, ticks: 0 }
    }

    #[inline(always)]
    pub fn now(&self) -> f64 {
        self.at(self.ticks)
    }

    /// The end of the coming step.
    #[inline(always)]
    pub fn next(&self) -> f64 {
        self.at(self.ticks + 1)
    }

    #[inline(always)]
    fn at(&self, ticks: u64) -> f64 {
        // A signed integer converts in one instruction.
        self.epoch + ticks as i64 as f64 * self.step
    }
}

/// How many steps of at most `step` cover `duration`, and whether they are of just that length.
pub fn steps_in(duration: f64, step: f64) -> (u64, bool) {
    let (ratio, nearest) = (duration / step, math::floor(duration / step + 0.5));
    let whole = (ratio - nearest).abs() <= WHOLE * nearest.max(1.0);
    (if whole { nearest } else { math::floor(ratio) + 1.0 } as u64, whole)
}
