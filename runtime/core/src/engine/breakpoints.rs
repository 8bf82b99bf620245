//! How far the model's own timing lets a step go: to the next sample, point of the cycle, or jump in an equation.

use flatmech_layout::{Breakpoints, Query};

use super::inputs::Feed;
use super::{Concern, Engine, Work};
use crate::real::{Mask, Real};
use crate::system::{Phases, System};

/// A breakpoint within this share of a step before its end is taken at the end, since it was meant to lie there.
pub const END_SLACK: f64 = 1e-6;
/// One within this share of a step after the present has been reached. The second is the round-off of a late time.
const START_SLACK: f64 = 1e-9;
const ROUND_OFF: f64 = 8.0 * f64::EPSILON;
/// A curved input is probed this share of a step to either side of its middle: at Gauss's two points, which
/// no round frequency hides from.
const PROBE: f64 = 0.288_675_134_594_812_9;
/// A sine that moves by a share `x` of its amplitude between the middle and a probe, and is held at the middle,
/// errs by `x² / 2` of its amplitude. That error does not add up from step to step, so it may be ten tolerances.
const HOLD_ERROR: f64 = 0.05;
/// Enough looks at a cycle to find the order of its inputs' sizes.
const FORESIGHT: u32 = 64;

/// How far two times near `now` may differ, and still be the same instant.
#[inline(always)]
pub fn instant(now: f64, step: f64) -> f64 {
    START_SLACK * step + ROUND_OFF * now
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Asks for the next breakpoints, if the last ones have been reached.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn look_ahead(&mut self, now: f64, step: f64) {
        let just_after = R::of(now + instant(now, step));
        let ahead = &mut *self.state.breakpoints;
        if !(just_after.less(ahead[Breakpoints::MODEL]) & just_after.less(ahead[Breakpoints::CYCLE])).all() {
            let time = self.system.description().layout.time();
            let now = core::mem::replace(&mut self.state.point[time], just_after);
            self.system.query(Query::Breakpoints, self.state.constants, self.state.point, ahead);
            self.state.point[time] = now;
        }
    }

    #[inline(always)]
    pub(super) fn next_breakpoint(&self, follows_cycle: bool) -> R {
        let [model, cycle] = [Breakpoints::MODEL, Breakpoints::CYCLE].map(|place| self.state.breakpoints[place]);
        R::select(cycle.less(model) & Mask::of(follows_cycle), cycle, model)
    }

    /// The input that errs most if it is held for `length` at its value in the middle, and that error in tolerances.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn hold_error(&mut self, feed: Feed<'_>, length: f64, tolerance: f64, inputs: &[R]) -> (usize, R) {
        let (mut worst, mut largest) = (0, R::of(0.0));
        if !(self.description().cycle_curves && feed.follows_cycle()) {
            return (worst, largest);
        }
        let probed = core::mem::take(&mut self.scratch.probed_inputs);
        for side in [-PROBE, PROBE] {
            probed.copy_from_slice(inputs);
            self.cycle_after((0.5 + side) * length, probed);
            for (index, (&probed, &held)) in probed.iter().zip(inputs).enumerate().filter(|each| !feed.holds(each.0)) {
                let range = &mut self.state.input_ranges[index];
                [probed, held].into_iter().for_each(|value| *range = range.larger(value.magnitude()));
                let share = R::select(probed.equals(held), R::of(0.0), (probed - held) / *range);
                worst = if largest.less(share * share).any() { index } else { worst };
                largest = largest.larger(share * share);
            }
        }
        self.scratch.probed_inputs = probed;
        (worst, largest * (HOLD_ERROR / tolerance))
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// The lanes that must leave the coming step to the controller. `inputs` are those of the whole step.
    #[inline(always)]
    pub fn needs_controller(&mut self, feed: Feed<'_>, inputs: &[R]) -> R::Mask {
        let always = self.work.has_stopped() | Mask::of(self.work.layout().delays > 0);
        let Some(tolerance) = self.control.settings.tolerance else { return always };
        let (clock, splits) = (self.control.clock, self.control.splits());
        let (input, hold_error) = self.work.hold_error(feed, clock.step, tolerance, inputs);
        let needed = R::of(1.0).less(hold_error);
        if !splits {
            if needed.any() {
                self.work.warn(Concern::FastInput(input), hold_error);
            }
            return always;
        }
        self.work.look_ahead(clock.now(), clock.step);
        let longest = self.work.state.breakpoints[Breakpoints::LONGEST_STEP];
        let jump = self.work.state.breakpoints[Breakpoints::JUMP];
        always
            | needed
            | jump.at_most(R::of(clock.next() + instant(clock.next(), clock.step)))
            | self.work.next_breakpoint(feed.follows_cycle()).less(R::of(clock.next() - END_SLACK * clock.step))
            | R::of(clock.now()).less(self.work.state.past_jump[0])
            | longest.less(R::of(clock.step))
            | self.work.state.longest_substep[0].less(R::of(clock.step))
    }
}

impl Engine<'_, dyn System> {
    /// A curve that starts from zero is at first all change. That only splits a few steps, but in real-time mode it
    /// would warn. So there, an input is held against the size that the cycle will give it.
    pub(super) fn foresee_input_ranges(&mut self) {
        let is_real_time = self.control.settings.max_iterations.is_some();
        let (description, work) = (self.work.description(), &mut self.work);
        let Some(duration) = description.duration.filter(|_| description.cycle_curves && is_real_time) else {
            return;
        };
        let probed = core::mem::take(&mut work.scratch.probed_inputs);
        for look in 0..FORESIGHT {
            probed.copy_from_slice(&work.state.point[description.layout.input_slots()]);
            work.cycle_after((f64::from(look) + PROBE) / f64::from(FORESIGHT) * duration, probed);
            work.state.input_ranges.iter_mut().zip(&*probed).for_each(|(range, input)| *range = range.max(input.abs()));
        }
        work.scratch.probed_inputs = probed;
    }
}
