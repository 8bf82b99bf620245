//! How the error of one substep sets the length of the next.

use super::Engine;
use super::accuracy::LocalError;
use super::controller::Span;
use super::limits::LIMITS;
use super::scheme::Scheme;
use crate::math;
use crate::system::System;

/// The share of a length that would have kept an error of `excess` tolerances within one.
pub fn shrinking(excess: f64) -> f64 {
    if excess.is_finite() { LIMITS.safety / math::sqrt(excess) } else { LIMITS.after_failure }
        .max(LIMITS.most_shrinking)
}

impl Engine<'_, dyn System> {
    /// How long a period of smooth motion can last, if it is taken in substeps of this length.
    fn longest_period(&self, length: f64) -> f64 {
        length * LIMITS.substeps_per_period * math::pow(self.control.settings.tolerance.unwrap_or(1.0), -1.0 / 3.0)
    }

    /// An infinite excess stands for a substep that could not be solved.
    ///
    /// A length that follows a periodic motion makes the energy drift. So if growing keeps leading to a mild rejection
    /// of a speed within a period, the length is held until the error has been small for a whole one.
    pub(super) fn shorten(&mut self, rejected: Span, LocalError { unknown, excess, .. }: LocalError) {
        let (period, is_speed) = (self.longest_period(rejected.length), unknown < self.work.layout().coordinates);
        let state = &mut self.work.state;
        state.longest_substep[0] = rejected.length * shrinking(excess);
        let (has_grown, is_held) =
            (state.grown_at[0] > (rejected.end - period).max(0.0), rejected.end < state.steady_until[0]);
        let is_mild = is_speed && excess < LIMITS.mild_excess;
        let earlier = if is_mild && rejected.end - state.reversed_at[0] < period { state.reversals[0] } else { 0.0 };
        (state.reversals[0], state.reversed_at[0], state.grown_at[0]) =
            (earlier + f64::from(is_mild && has_grown), rejected.end, 0.0);
        state.steady_until[0] =
            if is_mild && (is_held || state.reversals[0] >= LIMITS.reversals) { rejected.end + period } else { 0.0 };
    }

    pub(super) fn lengthen(&mut self, accepted: Span, excess: f64, was_retried: bool) {
        let is_held = accepted.end < self.work.state.steady_until[0];
        let period = if is_held { self.longest_period(accepted.length) } else { 0.0 };
        let (state, step) = (&mut self.work.state, self.control.clock.step);
        let growth = (LIMITS.safety * math::pow(excess, -1.0 / 3.0)).min(LIMITS.most_growth);
        let mut longest = accepted.length;
        if is_held {
            let to_one_less = step / (step - accepted.length).max(0.5 * step);
            if growth < to_one_less.max(LIMITS.least_growth) {
                state.steady_until[0] = accepted.end + period;
            }
        } else if !was_retried && growth >= LIMITS.least_growth {
            (longest, state.grown_at[0]) = (longest * growth, accepted.end);
        }
        state.longest_substep[0] = state.longest_substep[0].max(longest);
    }

    /// Changes the length of the coming substeps, and scales what the last ones foretell.
    pub fn use_length(&mut self, length: f64) {
        let ratio = length / self.control.scheme.step;
        // Equal substeps differ by round-off, which the time, being set and not summed, does not gather.
        if (ratio - 1.0).abs() > 1e-9 {
            self.use_scheme(Scheme::new(length, self.control.settings.damping));
            self.work.scale_changes(ratio.min(LIMITS.most_growth));
            self.work.repeat_changes();
        }
    }
}
