//! How the errors of strides set the order and the length of the next.

use flatmech_layout::{Breakpoints, Horizon, Query};

use super::differences::{Differences, HIGHEST_ORDER};
use super::limits::LIMITS;
use super::{Engine, Strides};
use crate::system::Arithmetic;

/// By how much a length could grow, if it gave this error at this order.
fn growth(order: usize, error: f64) -> f64 {
    (LIMITS.aim / error).powf(1.0 / (order + 1) as f64)
}

impl Strides {
    /// The error that the last stride would have had at an order next to its own, or at that.
    #[inline(always)]
    fn error_at(&self, order: usize) -> f64 {
        match order {
            1..=HIGHEST_ORDER => self.size(self.history.row(order + 1)) / (order + 1) as f64,
            _ => f64::INFINITY,
        }
    }

    /// The order and the length of the next attempt. Both stay until the history is made of such strides alone.
    #[inline(always)]
    pub(super) fn proposal(&self, longest: f64) -> (usize, f64) {
        let Differences { order, length, alike, .. } = self.history;
        // With no room to spare, a limit that creeps would change the length of each stride.
        let within = longest * LIMITS.least_growth.sqrt().recip();
        if length > longest {
            return (order, within);
        }
        if alike <= order {
            return (order, length);
        }
        let errors = [
            (order - 1, self.error_at(order - 1)),
            (order + 1, self.error_at(order + 1)),
            (order, self.error_at(order)),
        ];
        let has_room = |&(order, error): &(usize, f64)| {
            (0..=order).fold(error, |grown, _| grown * LIMITS.least_growth) <= LIMITS.aim
        };
        let growths = errors.into_iter().filter(has_room).map(|(order, error)| (order, growth(order, error)));
        match growths.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((best, growth)) if length * LIMITS.least_growth <= within => {
                (best, within.min(length * growth.min(LIMITS.most_growth)))
            }
            None if order > 2 && errors[0].1 < LIMITS.least_decay * errors[2].1 => {
                (order - 1, within.min(length * growth(order - 1, errors[0].1)))
            }
            _ => (order, length),
        }
    }

    /// A second rejection tells of a kink, across which a high order is of no use.
    pub(super) fn after_rejection(&self, error: f64, is_first: bool) -> (usize, f64) {
        let Differences { order, length, .. } = self.history;
        let share = if error.is_finite() { growth(order, error) } else { LIMITS.after_failure };
        (if is_first { order } else { (order - 1).max(1) }, length * share.max(LIMITS.most_shrinking))
    }

    /// The longest stride that passes over nothing. There is none if a switch is about to cross.
    #[inline(always)]
    pub(super) fn longest(&self, engine: &Engine<'_>) -> Option<f64> {
        let (work, step, horizon) = (&engine.work, engine.control.clock.step, engine.work.horizon());
        let [pace, approach, ripples] =
            [horizon[Horizon::PACE], horizon[Horizon::APPROACH], self.bends[0][self.bends[0].len() - 1]].map(f64::abs);
        // Rates foretell less of a stride than of a step, so it takes half of the room.
        let room = (1.0 / ripples.max(2.0 * pace)).max(step).min(1.0 / pace.max(approach));
        (approach * step < 1.0).then_some(room.min(work.state.breakpoints[Breakpoints::LONGEST_STEP]).min(self.allowed))
    }

    /// Finds the bends at the end of an attempt. If it went past one by more than a step, it gives the length that
    /// would end just after that.
    #[inline(always)]
    pub(super) fn past_bend(&mut self, engine: &Engine<'_>) -> Option<f64> {
        let (work, step) = (&engine.work, engine.control.clock.step);
        let (length, [before, after]) = (self.history.length, &mut self.bends);
        work.system.query(Query::Bends, work.state.constants, work.state.point, after);
        let bends = before.as_chunks().0.iter().zip(after.as_chunks().0).zip(&mut self.bend_ranges);
        let times_past = bends.map(|((&[old, old_rate], &[new, new_rate]), range)| {
            *range = range.max(old.abs());
            if old.abs().max(new.abs()) <= self.tolerance * LIMITS.least_share * *range {
                0.0
            } else if old * new < 0.0 {
                length * new / (new - old)
            } else {
                // It has turned back, and so steeply that it may have touched zero.
                let has_turned = old * old_rate < 0.0 && new * new_rate > 0.0 && new / new_rate < length;
                if has_turned { length * new_rate / (new_rate - old_rate) } else { 0.0 }
            }
        });
        let past = times_past.fold(0.0, f64::max);
        (past > step).then_some(length - past + 0.5 * step)
    }
}
