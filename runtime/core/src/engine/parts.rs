//! Error control: takes a step in as many parts as its tolerance and its breakpoints need.

use flatmech_layout::{Breakpoints, Integrator, SURFACE};

use super::accuracy::LocalError;
use super::breakpoints::END_SLACK;
use super::inputs::Feed;
use super::scheme::Scheme;
use super::{Concern, Engine};
use crate::error::Fault;
use crate::math;
use crate::system::System;

/// The errors of a step's parts add up, so each may have only its share of the tolerance. In an impact that would
/// take too many parts, so the share is at least this.
const LEAST_SHARE: f64 = 0.1;
/// A new length aims at this share of the one that would just meet the tolerance.
const SAFETY: f64 = 0.8;
/// Bounds on how a length changes at once. A kink can lie anywhere in a part, so its error says little of the next one's.
const MOST_GROWTH: f64 = 4.0;
const MOST_SHRINKING: f64 = 0.1;
/// A new length needs a new tangent, which less growth than this would not pay for.
const LEAST_GROWTH: f64 = 1.3;
/// Filtering an estimate costs as much as an iteration, so one that passes is filtered only in one part of this many.
const FILTERING_PERIOD: u64 = 4;
/// An error up to this many times the tolerance has crept past it, as in smooth motion. A kink gives more.
const MILD_EXCESS: f64 = 4.0;
/// The ringing after an impact has died away before the length has swung this many times.
const SWINGS: f64 = 5.0;
/// A cycle of smooth motion takes at most this many parts, divided by the cube root of the tolerance.
const PARTS_PER_CYCLE: f64 = 50.0;
/// A part that could not be solved is tried again at this share of its length.
const AFTER_FAILURE: f64 = 0.25;
/// The shortest part, in seconds. Sound crosses a seventh of a micrometre of oil in that time.
const SHORTEST_PART: f64 = 1e-10;
/// The most parts tried in one step. Once a step has needed more, the next ones get a hundredth of
/// that until one succeeds, so that a model that chatters still runs at a useful speed.
const ATTEMPTS: u32 = 20_000;
const ATTEMPTS_AFTER_A_MISS: u32 = 200;

/// Why the plain attempt did not finish a step.
#[derive(Clone, Copy, Debug)]
pub enum Setback {
    /// It was not made, since the step is known to need parts.
    NeedsParts,
    /// It was solved, but its error may be too large.
    Rough,
    Failed(Fault),
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

/// Where a step has come to, for those who follow it part by part.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// A part starts, with its inputs taken. It may be tried again.
    Start,
    /// A part of this length has been accepted.
    End(f64),
}

/// It is given the constants and the point.
pub type Observer<'o> = &'o mut dyn FnMut(Moment, &[f64], &[f64]);

#[derive(Clone, Copy)]
struct Part {
    length: f64,
    end: f64,
    is_last: bool,
}

/// Whether a shorter step may get past a fault.
fn is_curable(fault: Fault) -> bool {
    matches!(fault, Fault::NotConverged(..) | Fault::NotFinite(_) | Fault::Unstable(_))
}

impl Engine<'_, dyn System> {
    /// Finishes a step after its plain attempt, or goes back to where it started.
    pub fn overcome(
        &mut self,
        setback: Setback,
        feed: Feed<'_>,
        inputs: &mut [f64],
        observe: Observer<'_>,
    ) -> Result<(), Fault> {
        let (step, splits) = (self.control.clock.step, self.control.splits());
        let tolerance = self.control.settings.tolerance.unwrap_or(f64::INFINITY);
        let attempt = match setback {
            Setback::NeedsParts => {
                self.work.save();
                None
            }
            Setback::Rough if splits => Some(Ok(())),
            Setback::Failed(fault) if splits && self.control.stepping && is_curable(fault) => Some(Err(fault)),
            whole => {
                self.work.saved_point();
                observe(Moment::Start, self.work.state.constants, self.work.scratch.saved);
                if let Setback::Failed(fault) = whole {
                    self.recover(fault)?;
                } else {
                    let error = self.local_error(tolerance, false, false);
                    self.accept().or_else(|fault| self.recover(fault))?;
                    self.control.statistics.misses += u64::from(self.warn_of(error));
                    self.finish_step();
                }
                observe(Moment::End(step), self.work.state.constants, self.work.state.point);
                return Ok(());
            }
        };
        self.work.saved_point();
        self.work.scratch.before_split.copy_from_slice(self.work.scratch.saved);
        observe(Moment::Start, self.work.state.constants, self.work.scratch.before_split);
        let result = self.take_parts(attempt, tolerance, feed, inputs, observe);
        if result.is_err() {
            self.work.state.point.copy_from_slice(self.work.scratch.before_split);
            self.abandon_step();
            return result;
        }
        if self.work.state.longest_part[0] >= step {
            self.work.state.longest_part[0] = f64::INFINITY;
            self.use_length(step);
        }
        self.finish_step();
        Ok(())
    }

    /// `attempt` is the result of solving the whole step, if that was tried.
    fn take_parts(
        &mut self,
        mut attempt: Option<Result<(), Fault>>,
        tolerance: f64,
        feed: Feed<'_>,
        inputs: &mut [f64],
        observe: Observer<'_>,
    ) -> Result<(), Fault> {
        let (step, end) = (self.control.clock.step, self.control.clock.next());
        let budget = if self.control.exhausted { ATTEMPTS_AFTER_A_MISS } else { ATTEMPTS };
        let (mut part, mut left) = (Part { length: step, end, is_last: true }, step);
        let (mut retrying, mut troubled, mut missed) = (false, false, false);
        let mut error = LocalError { unknown: 0, excess: 0.0 };
        for _ in 0..budget {
            let solved = match attempt.take() {
                Some(solved) => solved,
                None => {
                    part = self.plan_part(left, tolerance, feed, inputs);
                    self.begin_part(part.length, inputs, retrying)?;
                    self.ease_ground(if part.is_last { 0.0 } else { (left - part.length) / step });
                    observe(Moment::Start, self.work.state.constants, self.work.state.point);
                    self.solve_to(part.end)
                }
            };
            troubled |= solved.is_err() || !part.is_last;
            let solved = solved.or_else(|fault| self.solve_again(fault, part.end));
            error = match solved {
                Ok(()) => {
                    let is_due = part.is_last || self.control.statistics.splits.is_multiple_of(FILTERING_PERIOD);
                    self.local_error(tolerance * (part.length / step).max(LEAST_SHARE), true, is_due)
                }
                Err(fault) if is_curable(fault) && part.length > SHORTEST_PART => {
                    LocalError { excess: f64::INFINITY, ..error }
                }
                Err(fault) => return Err(fault),
            };
            if error.excess > 1.0 && part.length > SHORTEST_PART {
                self.shorten_parts(part, error);
                self.work.restore();
                self.control.statistics.rejections += 1;
                retrying = true;
                continue;
            }
            self.accept()?;
            missed |= self.warn_of(error);
            observe(Moment::End(part.length), self.work.state.constants, self.work.state.point);
            self.lengthen_parts(part, error.excess, retrying);
            (left, retrying) = (left - part.length, false);
            if part.is_last {
                self.control.statistics.recoveries += u64::from(troubled);
                self.control.statistics.misses += u64::from(missed);
                self.control.exhausted = false;
                return Ok(());
            }
            self.control.statistics.splits += 1;
        }
        self.give_up(left, tolerance, feed, inputs, observe)
    }

    /// How long a cycle of smooth motion can last, if it is taken in parts of this length.
    fn longest_cycle(&self, length: f64) -> f64 {
        length * PARTS_PER_CYCLE * math::pow(self.control.settings.tolerance.unwrap_or(1.0), -1.0 / 3.0)
    }

    /// An infinite excess stands for a part that could not be solved.
    ///
    /// A length that swings with a periodic motion makes the energy drift. So if growing keeps leading to a mild rejection
    /// of a speed within a cycle, the length is held until the error has been small for a whole cycle.
    fn shorten_parts(&mut self, rejected: Part, LocalError { unknown, excess }: LocalError) {
        let (cycle, is_speed) = (self.longest_cycle(rejected.length), unknown < self.work.layout().coordinates);
        let state = &mut self.work.state;
        let shrinking = if excess.is_finite() { SAFETY / math::sqrt(excess) } else { AFTER_FAILURE };
        state.longest_part[0] = rejected.length * shrinking.max(MOST_SHRINKING);
        let (has_grown, is_held) =
            (state.grown_at[0] > (rejected.end - cycle).max(0.0), rejected.end < state.steady_until[0]);
        let is_mild = is_speed && excess < MILD_EXCESS;
        let earlier = if is_mild && rejected.end - state.swung_at[0] < cycle { state.swings[0] } else { 0.0 };
        (state.swings[0], state.swung_at[0], state.grown_at[0]) =
            (earlier + f64::from(is_mild && has_grown), rejected.end, 0.0);
        state.steady_until[0] =
            if is_mild && (is_held || state.swings[0] >= SWINGS) { rejected.end + cycle } else { 0.0 };
    }

    fn lengthen_parts(&mut self, accepted: Part, excess: f64, retrying: bool) {
        let cycle = self.longest_cycle(accepted.length);
        let (state, step) = (&mut self.work.state, self.control.clock.step);
        let growth = (SAFETY * math::pow(excess, -1.0 / 3.0)).min(MOST_GROWTH);
        let mut longest = accepted.length;
        if accepted.end < state.steady_until[0] {
            let to_one_part_less = step / (step - accepted.length).max(0.5 * step);
            if growth < to_one_part_less.max(LEAST_GROWTH) {
                state.steady_until[0] = accepted.end + cycle;
            }
        } else if !retrying && growth >= LEAST_GROWTH {
            (longest, state.grown_at[0]) = (longest * growth, accepted.end);
        }
        state.longest_part[0] = state.longest_part[0].max(longest);
    }

    /// Takes what is left of a step whatever its error, and warns.
    fn give_up(
        &mut self,
        left: f64,
        tolerance: f64,
        feed: Feed<'_>,
        inputs: &mut [f64],
        observe: Observer<'_>,
    ) -> Result<(), Fault> {
        let end = self.control.clock.next();
        self.work.feed_inputs(feed, left, inputs);
        self.begin_part(left, inputs, true)?;
        self.ease_ground(0.0);
        observe(Moment::Start, self.work.state.constants, self.work.state.point);
        // Without its tolerance, Newton's method asks no more of a very short part than of a whole step.
        self.control.settings.tolerance = None;
        let solved = self.solve_regardless(left, end);
        self.control.settings.tolerance = Some(tolerance);
        solved?;
        observe(Moment::End(left), self.work.state.constants, self.work.state.point);
        // The error of such a step is not known, but the unknown with the roughest rate is the likely cause.
        let error = self.work.unfiltered_error(left, tolerance);
        self.warn_of(LocalError { excess: error.excess.clamp(1.0 + f64::EPSILON, f64::MAX), ..error });
        self.use_scheme(Scheme::new(left, self.control.settings.damping));
        self.work.clear_history();
        self.work.state.longest_part[0] = f64::INFINITY;
        self.control.exhausted = true;
        self.control.statistics.recoveries += 1;
        self.control.statistics.misses += 1;
        Ok(())
    }

    /// Tells whether the error is past the tolerance.
    fn warn_of(&mut self, error: LocalError) -> bool {
        if error.excess > 1.0 {
            self.work.warn(Concern::Tolerance(error.unknown), error.excess);
        }
        error.excess > 1.0
    }

    /// Chooses the next part of the `left` seconds of a step, and its inputs. The parts up to a breakpoint are
    /// made equal, so that one tangent can serve them all.
    fn plan_part(&mut self, left: f64, tolerance: f64, feed: Feed<'_>, inputs: &mut [f64]) -> Part {
        let (step, end) = (self.control.clock.step, self.control.clock.next());
        let now = self.work.state.point[self.work.layout().time()];
        self.work.look_ahead(now, step);
        let breakpoint = self.work.next_breakpoint(feed.follows_cycle());
        let is_inside = breakpoint < end - END_SLACK * step;
        let (span, span_end) = if is_inside { (breakpoint - now, breakpoint) } else { (left, end) };
        let mut longest = self.work.state.longest_part[0].min(self.work.state.breakpoints[Breakpoints::LONGEST_STEP]);
        loop {
            let count = -math::floor(END_SLACK - span / longest.max(0.5 * SHORTEST_PART));
            let length = span / count.max(1.0);
            self.work.feed_inputs(feed, length, inputs);
            let (_, excess) = self.work.hold_error(feed, length, tolerance, inputs);
            if excess <= 1.0 || length <= SHORTEST_PART {
                let end = if count > 1.0 { span_end - (span - length) } else { span_end };
                return Part { length, end, is_last: count <= 1.0 && !is_inside };
            }
            longest = length * (SAFETY / math::sqrt(excess)).max(MOST_SHRINKING);
        }
    }

    /// `retrying` tells that a longer part from the same point was rejected.
    fn begin_part(&mut self, length: f64, inputs: &[f64], retrying: bool) -> Result<(), Fault> {
        self.use_length(length);
        self.take_inputs(inputs)?;
        if retrying {
            self.work.repeat_changes();
            self.follow_push_again();
        }
        self.work.save();
        Ok(())
    }

    /// Ground that is laid anew before each step moves smoothly in truth, so the parts go over from the old to the
    /// new. `left` is the share of the step that remains after this part.
    fn ease_ground(&mut self, left: f64) {
        let (layout, before) = (self.work.layout(), &*self.work.scratch.before_split);
        let Some((&time, replaced)) = self.work.state.replaced_ground.split_last() else { return };
        if time > 0.0 && time == before[layout.time()] {
            for (index, (slot, old)) in layout.ground_slots().zip(replaced).enumerate() {
                let was_laid = replaced[index - index % SURFACE] == 1.0;
                self.work.state.point[slot] = before[slot] + if was_laid { left * (old - before[slot]) } else { 0.0 };
                self.work.scratch.saved[slot] = self.work.state.point[slot];
            }
        }
    }

    /// Changes the length of the coming parts, and scales what the last ones foretell.
    pub fn use_length(&mut self, length: f64) {
        let ratio = length / self.control.scheme.step;
        // The parts of a span differ by round-off, which the time, being set and not summed, does not gather.
        if (ratio - 1.0).abs() > 1e-9 {
            self.use_scheme(Scheme::new(length, self.control.settings.damping));
            self.work.scale_changes(ratio.min(MOST_GROWTH));
            self.work.repeat_changes();
        }
    }

    /// Tries a part again with the damped iteration.
    fn solve_again(&mut self, fault: Fault, end: f64) -> Result<(), Fault> {
        if !is_curable(fault) || self.work.layout().integrator == Integrator::Rk4 {
            return Err(fault);
        }
        self.work.restore();
        self.control.tangent.expire(true);
        self.solve_carefully(end)
    }
}
