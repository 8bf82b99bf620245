//! The controller: takes a step in as many substeps as its error, its breakpoints and its events need.
//!
//! Without error control it splits a step only to get past an attempt that fails, and events wait for the step's end.

use flatmech_layout::{Breakpoints, Horizon, Integrator, Role, Substeps};

use super::accuracy::LocalError;
use super::breakpoints::{END_SLACK, instant};
use super::events::stop_at;
use super::inputs::Feed;
use super::lengths::shrinking;
use super::limits::LIMITS;
use super::scheme::Scheme;
use super::substep::{Observer, Substep};
use super::{Concern, Engine};
use crate::error::Fault;
use crate::math;
use crate::system::System;

/// How far the plain attempt at a whole step came.
#[derive(Clone, Copy, Debug)]
pub enum Unfinished {
    /// The inputs could not be taken.
    Refused(Fault),
    /// It was not made, since the step is known to need the controller.
    Untried,
    Failed(Fault),
    /// It was solved, but its error may be too large, or it holds an event.
    Solved,
}

/// The time that one attempt is to cover.
#[derive(Clone, Copy)]
pub struct Span {
    pub length: f64,
    pub end: f64,
    is_last: bool,
    /// The instant, if the time makes an equation jump at its end.
    jump: Option<f64>,
}

/// What the controller keeps while it takes one step.
struct Progress<'p> {
    feed: Feed<'p>,
    inputs: &'p mut [f64],
    observe: Observer<'p>,
    /// The seconds that are left of the step.
    left: f64,
    /// Whether the last attempt was rejected, and whether any has been rejected, damped or short.
    is_retrying: bool,
    is_troubled: bool,
    has_missed: bool,
    /// How long the next attempt may be for the sake of a crossing, a time by which that had happened, and how many
    /// attempts in a row have gone too far past it.
    aim: f64,
    crossed_by: f64,
    overshoots: u32,
    /// The cycle is not read before this time. An input that has fired a `when` must not go back with a shorter attempt.
    fed_until: f64,
    /// Without error control: whether an attempt has failed, and whether backward Euler has taken over.
    is_recovering: bool,
    is_first_order: bool,
}

/// Whether a shorter substep may get past a fault.
fn is_curable(fault: Fault) -> bool {
    matches!(fault, Fault::NotConverged(..) | Fault::NotFinite(_) | Fault::Unstable(_))
}

impl Engine<'_, dyn System> {
    /// Finishes a step after its plain attempt, or goes back to where it started.
    pub fn complete_step(
        &mut self,
        unfinished: Unfinished,
        feed: Feed<'_>,
        inputs: &mut [f64],
        observe: Observer<'_>,
    ) -> Result<(), Fault> {
        let first = match unfinished {
            Unfinished::Refused(fault) => return Err(self.refuse(fault)),
            Unfinished::Untried => {
                self.work.save();
                None
            }
            Unfinished::Failed(fault) => Some(Err(fault)),
            Unfinished::Solved => Some(Ok(())),
        };
        self.work.saved_point();
        self.work.scratch.before_split.copy_from_slice(self.work.scratch.saved);
        let (step, tolerance) = (self.control.clock.step, self.control.settings.tolerance);
        let mut progress = Progress {
            feed,
            inputs,
            observe,
            left: step,
            is_retrying: false,
            is_troubled: false,
            has_missed: false,
            aim: f64::INFINITY,
            crossed_by: f64::INFINITY,
            overshoots: 0,
            fed_until: f64::MIN,
            is_recovering: false,
            is_first_order: false,
        };
        let (tangents, past_jump) = (self.control.statistics.tangents, self.work.state.past_jump[0]);
        let result = self.take_substeps(first, &mut progress);
        self.control.exhausted = core::mem::replace(&mut self.control.settings.tolerance, tolerance) != tolerance;
        if result.is_err() {
            self.work.state.point.copy_from_slice(self.work.scratch.before_split);
            self.work.state.past_jump[0] = past_jump;
            self.work.rewind_delays();
            self.forget_attempts();
            return result;
        }
        if let Some(tolerance) = tolerance.filter(|_| self.control.exhausted) {
            // The error of such a step is not known, but the unknown whose rate bends most is the likely cause.
            let error = self.work.unfiltered_error(self.control.scheme.step, tolerance);
            self.work.warn(Concern::Tolerance(error.unknown), error.excess.clamp(1.0 + f64::EPSILON, f64::MAX));
        }
        self.control.statistics.recoveries += u64::from(progress.is_troubled);
        self.control.statistics.misses += u64::from(progress.has_missed || self.control.exhausted);
        if self.control.statistics.tangents > tangents {
            self.mind_singular_poses();
        }
        self.finish_step();
        if progress.is_recovering {
            self.forget_attempts();
            self.work.expect_ringing();
        } else if self.work.state.longest_substep[0] >= step {
            self.work.state.longest_substep[0] = f64::INFINITY;
            self.use_length(step);
        }
        if self.work.has_stopped() {
            self.use_step(step);
        }
        Ok(())
    }

    /// Takes some inputs outside a step. Switches follow them at once, and `when`s wait for the step.
    pub fn apply_inputs(&mut self, inputs: &[f64]) -> Result<(), Fault> {
        let taken = self.take_inputs(inputs);
        let flipped =
            taken.and_then(|()| if self.is_event_due() && self.flip_switches() { self.restart() } else { Ok(()) });
        flipped.map_err(|fault| self.refuse(fault))
    }

    /// Goes back to the point before some inputs that could not be taken.
    fn refuse(&mut self, fault: Fault) -> Fault {
        self.work.restore();
        self.forget_attempts();
        fault
    }

    /// Goes on from the point in whole steps.
    pub(super) fn forget_attempts(&mut self) {
        // A step that failed for good must not count toward the next one's iterations.
        self.control.counted_iterations = self.control.statistics.iterations;
        self.use_scheme(Scheme::new(self.control.clock.step, self.control.settings.damping));
        self.work.clear_history();
        self.work.state.longest_substep[0] = f64::INFINITY;
    }

    /// `first` is the result of solving the whole step, if that was tried.
    fn take_substeps(
        &mut self,
        mut first: Option<Result<(), Fault>>,
        progress: &mut Progress<'_>,
    ) -> Result<(), Fault> {
        if first.is_none() && self.work.has_stopped() {
            // What stopped the run may since have been set anew.
            self.take_events()?;
            stop_at(self.work.description(), self.work.state.point).map_or(Ok(()), |when| Err(Fault::Stopped(when)))?;
        }
        let mut span = Span { length: progress.left, end: self.control.clock.next(), is_last: true, jump: None };
        let budget = if self.control.exhausted { LIMITS.attempts_after_a_miss } else { LIMITS.attempts };
        let (mut attempts, mut unchecked_attempts) = (0, 0);
        loop {
            if attempts == budget && self.control.splits() {
                self.give_up_error_control(progress)?;
            }
            (attempts, unchecked_attempts) = (attempts + 1, unchecked_attempts + u32::from(!self.control.splits()));
            let solved = match first.take() {
                Some(solved) => solved,
                None => {
                    let Some(planned) = self.begin_substep(progress)? else { return Ok(()) };
                    span = planned;
                    self.attempt(span, progress.is_recovering)
                }
            };
            progress.is_troubled |= solved.is_err() || !span.is_last;
            let verdict = match self.control.splits() {
                true => self.judge(solved, span, progress)?,
                false => self.judge_unchecked(solved, span, unchecked_attempts, progress)?,
            };
            let Some(error) = verdict else {
                self.work.restore();
                self.control.statistics.rejections += 1;
                progress.is_retrying = true;
                continue;
            };
            self.end_substep(span, error, progress)?;
            if span.is_last || self.work.has_stopped() {
                return Ok(());
            }
            self.control.statistics.splits += 1;
        }
    }

    /// The rest of the step is taken in whatever way converges. Its caller gives the tolerance back.
    fn give_up_error_control(&mut self, progress: &mut Progress<'_>) -> Result<(), Fault> {
        self.control.settings.tolerance = None;
        self.work.state.longest_substep[0] = f64::INFINITY;
        (progress.is_recovering, progress.is_first_order) = (true, true);
        self.release_switches()
    }

    /// Chooses the next substep, and takes its inputs and any events at its start. Gives none if they stop the run.
    fn begin_substep(&mut self, progress: &mut Progress<'_>) -> Result<Option<Span>, Fault> {
        let mut longest = core::mem::replace(&mut progress.aim, f64::INFINITY);
        self.work.ease_ground(progress.left / self.control.clock.step);
        for _ in 0..LIMITS.event_rounds {
            let span = self.plan(longest, progress);
            self.use_span(span, progress);
            let reach = self.past_jump(|engine| {
                engine.take_inputs(progress.inputs).and_then(|()| engine.take_delays(span.length))
            })?;
            if self.control.splits() && reach < span.length {
                longest = reach;
            } else if self.past_jump(|engine| engine.is_event_due()) {
                if self.work.horizon()[Horizon::TRIGGERED] > 0.0 {
                    progress.fed_until = progress.fed_until.max(span.end - 0.5 * span.length);
                }
                self.past_jump(Self::take_events)?;
                if self.work.has_stopped() {
                    return Ok(None);
                }
            } else {
                if progress.is_retrying && self.control.splits() {
                    self.work.repeat_changes();
                    self.past_jump(Self::follow_push_again);
                }
                let left = if span.is_last { 0.0 } else { progress.left - span.length };
                self.work.ease_ground(left / self.control.clock.step);
                self.work.save();
                return Ok(Some(span));
            }
        }
        Err(Fault::Endless(self.work.latest_when()))
    }

    /// Runs a job at the start of a substep. If the time has just made an equation jump, the job sees the new side.
    fn past_jump<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let (time, now) = (self.work.layout().time(), self.work.now());
        self.work.state.point[time] = now.max(self.work.state.past_jump[0]);
        let result = job(self);
        self.work.state.point[time] = now;
        result
    }

    /// The next substep, with its inputs. Those up to a breakpoint are made equal, so that one tangent can serve them all.
    fn plan(&mut self, mut aim: f64, progress: &mut Progress<'_>) -> Span {
        let (step, end, now) = (self.control.clock.step, self.control.clock.next(), self.work.now());
        let (mut longest, mut breakpoint, mut jump) = (self.work.state.longest_substep[0], f64::MAX, f64::MAX);
        if self.control.splits() {
            self.work.look_ahead(now, step);
            let (pace, crossing) = self.work.room_ahead();
            longest = longest.min(self.work.state.breakpoints[Breakpoints::LONGEST_STEP]).min(pace);
            (breakpoint, jump) = (
                self.work.next_breakpoint(progress.feed.follows_cycle()),
                self.work.state.breakpoints[Breakpoints::JUMP],
            );
            aim = aim.min(crossing).min(progress.crossed_by - now);
        }
        let is_inside = breakpoint < end - END_SLACK * step;
        let (whole, whole_end) = if is_inside { (breakpoint - now, breakpoint) } else { (progress.left, end) };
        loop {
            let count = -math::floor(END_SLACK - whole / longest.max(0.5 * LIMITS.shortest));
            let length = whole / count.max(1.0);
            let length = if aim < length - LIMITS.shortest { aim.max(LIMITS.shortest) } else { length };
            let fed = length.max(2.0 * (progress.fed_until - now));
            self.work.feed_inputs(progress.feed, fed, progress.inputs);
            let excess = match self.control.settings.tolerance.filter(|_| self.control.splits() && fed == length) {
                Some(tolerance) => self.work.hold_error(progress.feed, length, tolerance, progress.inputs).1,
                None => 0.0,
            };
            if excess > 1.0 && length > LIMITS.shortest {
                longest = length * shrinking(excess);
            } else if length < whole {
                return Span { length, end: whole_end - (whole - length), is_last: false, jump: None };
            } else {
                let jump = (jump <= whole_end + instant(whole_end, step)).then_some(jump);
                return Span { length, end: whole_end, is_last: !is_inside, jump };
            }
        }
    }

    fn use_span(&mut self, Span { length, .. }: Span, progress: &Progress<'_>) {
        if !progress.is_recovering {
            return self.use_length(length);
        }
        self.use_scheme(match self.is_first_order(length, progress) {
            true => Scheme::backward_euler(length),
            false => Scheme::new(length, self.control.settings.damping),
        });
        self.work.clear_history();
    }

    fn is_first_order(&self, length: f64, progress: &Progress<'_>) -> bool {
        let is_short = length < LIMITS.first_order_share * self.control.clock.step;
        self.work.layout().has_one_tangent() && (progress.is_first_order || is_short)
    }

    /// Solves from the saved point. A jump at the end is left to the next substep.
    fn attempt(&mut self, span: Span, is_careful: bool) -> Result<(), Fault> {
        let end = span.jump.map_or(span.end, |jump| jump.min(span.end) - instant(jump, self.control.clock.step));
        let is_implicit = self.work.layout().integrator == Integrator::Implicit;
        if is_careful && is_implicit { self.solve_carefully(end) } else { self.solve_to(end) }
    }

    /// Tries a substep again with the damped iteration.
    fn attempt_again(&mut self, fault: Fault, span: Span) -> Result<(), Fault> {
        if !is_curable(fault) || self.work.layout().integrator == Integrator::Rk4 {
            return Err(fault);
        }
        self.work.restore();
        if matches!(fault, Fault::NotFinite(_)) {
            // A branch, such as a root, may have no value past its crossing.
            self.work.set_biases(0.0);
        }
        self.control.tangent.expire(true);
        self.attempt(span, true)
    }

    /// Gives the error of an attempt that is accepted. Otherwise it shortens the next.
    fn judge(
        &mut self,
        solved: Result<(), Fault>,
        span: Span,
        progress: &mut Progress<'_>,
    ) -> Result<Option<LocalError>, Fault> {
        let (tolerance, may_shorten) = (self.control.settings.tolerance.unwrap_or(1.0), span.length > LIMITS.shortest);
        let error = match solved.or_else(|fault| self.attempt_again(fault, span)) {
            Ok(()) => {
                let is_due = span.is_last || self.control.statistics.splits.is_multiple_of(LIMITS.filtering_period);
                self.local_error(tolerance * (span.length / self.control.clock.step).max(LIMITS.least_share), is_due)
            }
            Err(fault) if is_curable(fault) && may_shorten => LocalError { excess: f64::INFINITY, ..LocalError::NONE },
            Err(fault) => return Err(fault),
        };
        if error.excess > 1.0 && may_shorten {
            self.shorten(span, error);
            return Ok(None);
        }
        if error.rings {
            self.work.state.point.copy_from_slice(self.work.scratch.smoothed);
        }
        let Some(aim) = self.work.overshoot(span.length) else { return Ok(Some(error)) };
        progress.overshoots += 1;
        progress.aim = if progress.overshoots < LIMITS.overshoots { aim } else { aim.min(0.5 * span.length) };
        progress.crossed_by = span.end;
        Ok(None)
    }

    /// The same without error control, where an attempt need only be solved. In real-time mode it is the only one.
    fn judge_unchecked(
        &mut self,
        solved: Result<(), Fault>,
        span: Span,
        attempts: u32,
        progress: &mut Progress<'_>,
    ) -> Result<Option<LocalError>, Fault> {
        let (settings, layout) = (self.control.settings, self.work.layout());
        let may_retry = layout.integrator == Integrator::Implicit
            && settings.max_iterations.is_none()
            && attempts < LIMITS.unchecked_attempts
            && span.length > LIMITS.least_unchecked_share * self.control.clock.step;
        let may_ring = progress.is_recovering
            && layout.substeps == Substeps::Unified
            && !self.is_first_order(span.length, progress);
        match solved {
            Ok(()) if may_ring && self.pressure_rings(span.length) => progress.is_first_order = true,
            Ok(()) => return Ok(Some(settings.tolerance.map_or(LocalError::NONE, |it| self.local_error(it, false)))),
            Err(Fault::NotConverged(..) | Fault::NotFinite(_)) if may_retry => {}
            Err(fault) => return Err(fault),
        }
        // The first retry is the damped iteration at the same length.
        if core::mem::replace(&mut progress.is_recovering, true) {
            self.work.state.longest_substep[0] = 0.5 * span.length;
        }
        Ok(None)
    }

    /// Whether a pressure has shot past its balance and turned back at much the same rate. A small
    /// volume behind a wide valve would go on doing so in every step.
    fn pressure_rings(&self, length: f64) -> bool {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        layout.state_rows().zip(layout.rates()).any(|(row, slot)| {
            let (old, new) = (self.work.scratch.saved[slot], self.work.state.point[slot]);
            unknowns[row].role == Role::Pressure
                && old * new < 0.0
                && old.abs().min(new.abs()) * length > LIMITS.ringing
        })
    }

    /// Accepts an attempt, shows it to whoever follows the run, and takes the events at its end.
    fn end_substep(&mut self, span: Span, error: LocalError, progress: &mut Progress<'_>) -> Result<(), Fault> {
        self.accept()?;
        if error.excess > 1.0 {
            self.work.warn(Concern::Tolerance(error.unknown), error.excess);
            progress.has_missed = true;
        }
        self.work.record_delays(self.control.clock.step);
        self.work.saved_point();
        let (system, state, start) = (self.work.system, &self.work.state, &*self.work.scratch.saved);
        let (constants, end) = (&*state.constants, &*state.point);
        (progress.observe)(Substep { system, constants, start, end, length: span.length, is_last: span.is_last });
        self.work.watch_substep();
        if self.control.splits() {
            self.lengthen(span, error.excess, progress.is_retrying && progress.overshoots == 0);
        } else {
            self.work.state.longest_substep[0] *= 2.0;
        }
        (progress.left, progress.is_retrying, progress.overshoots) = (progress.left - span.length, false, 0);
        if let Some(jump) = span.jump {
            self.work.state.point[self.work.layout().time()] = span.end;
            self.work.state.past_jump[0] = jump.max(span.end) + instant(jump, self.control.clock.step);
            self.past_jump(Self::restart)?;
        }
        if self.past_jump(Self::take_events)? || span.end >= progress.crossed_by - LIMITS.shortest {
            progress.crossed_by = f64::INFINITY;
        }
        Ok(())
    }
}
