//! Strides: steps that are free of the clock, for a run whose inputs are known ahead.
//!
//! A stride is as long as the tolerance allows, and of the order that pays best. It covers only a smooth stretch.
//! A breakpoint, an event, a new warning and every fault are left to the clock's steps, which know how to take them.

mod attempt;
mod differences;
mod lengths;
mod limits;
mod pieces;

use std::prelude::rust_2024::*;

use flatmech_layout::{Breakpoints, CycleReads, Description, Method, Query};

use super::breakpoints::instant;
use super::scheme::NEGLIGIBLE_SQUARE;
use super::{Clock, Feed, Observer, RENORMALISING_PERIOD, Substep, Work};
use crate::dispatch::dispatch6;
use crate::generic::Model;
use crate::system::System;
use crate::{Settings, Simulation};
use attempt::{Inputs, width};
use differences::Differences;
use limits::LIMITS;

type Engine<'a> = super::Engine<'a, Model>;
type SharedEngine<'a> = super::Engine<'a, dyn System>;

/// Sets the inputs that change smoothly in a stretch, for a time.
pub type Drift<'d> = &'d dyn Fn(f64, &mut [f64]);

/// Is shown each accepted stride and its order, and gives the longest that the next may be.
pub type Follower<'f> = &'f mut dyn FnMut(Substep<'_>, usize) -> f64;

/// What is wanted of a time that strides have reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Passed,
    /// The simulation is to stand there.
    Shown,
    /// So it is, and the observer's last piece ends there.
    Last,
}

/// Takes a simulation through smooth stretches, and shows it at any time on the way.
///
/// Within a stretch, the simulation's saved point is the end of the last stride, and its own is the one that is shown.
#[derive(Clone)]
pub struct Strides {
    tolerance: f64,
    history: Differences,
    /// For each value in the history: the reciprocal of the error allowed, and room to work.
    weights: Vec<f64>,
    values: Vec<f64>,
    rates: Vec<f64>,
    corrections: Vec<f64>,
    /// The answers to [`Query::Bends`] at the start and the end of an attempt, and the largest that each bend has been.
    bends: [Vec<f64>; 2],
    bend_ranges: Vec<f64>,
    largest_pivot: f64,
    /// The longest stride that a follower allows.
    allowed: f64,
    stretch: Option<Stretch>,
    /// No stretch begins before this time. `wait` is the steps that were last left to the clock.
    next_try: f64,
    wait: f64,
    /// The point up to which the observer has seen the run.
    observed: Vec<f64>,
    straightness: f64,
}

#[derive(Clone, Copy)]
struct Stretch {
    start: f64,
    end: f64,
    /// The end of the last stride.
    reached: f64,
    /// How many pieces of that stride are still to be observed, and their length, once that is known.
    pieces: Option<(u32, f64)>,
    attempts: u64,
    /// A time, and the attempts since then, of which there may be only so many within a step.
    effort: (f64, u32),
}

impl Strides {
    /// There are none where the settings ask for the clock, or the model's method or meaning needs it.
    #[must_use]
    pub fn new(description: &Description, settings: Settings) -> Option<Self> {
        let layout = &description.layout;
        let is_free = settings.max_iterations.is_none()
            && layout.method == Method::AugmentedLagrangian
            && layout.has_one_tangent()
            && layout.delays == 0
            && description.cycle_reads != CycleReads::Itself;
        let (zeros, bends) = (vec![0.0; width(layout)], vec![0.0; layout.answer(Query::Bends)]);
        settings.tolerance.filter(|_| is_free).map(|tolerance| Self {
            tolerance,
            history: Differences::new(zeros.len()),
            weights: zeros.clone(),
            values: zeros.clone(),
            rates: zeros.clone(),
            corrections: zeros,
            bends: [bends.clone(), bends],
            bend_ranges: vec![0.0; layout.bends],
            largest_pivot: 0.0,
            allowed: f64::INFINITY,
            stretch: None,
            next_try: 0.0,
            wait: 0.0,
            observed: vec![0.0; layout.point()],
            straightness: LIMITS.straightness,
        })
    }

    /// The least time in which the inputs must be smooth, for strides to pay.
    #[must_use]
    pub fn least_stretch(step: f64) -> f64 {
        LIMITS.least_stretch * step
    }

    /// Whether a stretch is under way.
    #[must_use]
    pub fn is_striding(&self) -> bool {
        self.stretch.is_some()
    }

    /// Begins a stretch at the end of a step, if that will pay. `feed` and `drift` are smooth until the time `until`.
    /// The stretch ends where a step would.
    pub fn begin(&mut self, sim: &mut Simulation<Model>, until: f64, feed: Feed<'_>, drift: Option<Drift<'_>>) {
        let (now, step) = (sim.time(), sim.control.clock.step);
        if now < self.next_try || until - now < Self::least_stretch(step) {
            return;
        }
        let Simulation { solver, memory, control, inputs: pending } = sim;
        let mut engine = Engine { work: Work::new(solver, memory), control };
        let end = engine.shared().smooth_until(until, feed);
        if end - now < Self::least_stretch(step) {
            self.next_try = end;
        } else if self.is_near_singular(&engine) {
            self.next_try = f64::INFINITY;
        } else if engine.restart_for_strides(&mut Inputs { feed, drift, pending }) {
            self.read(engine.work.layout(), engine.work.state.point);
            let accelerations = &engine.work.state.point[engine.work.layout().accelerations()];
            self.history.begin(&self.values, &self.rates, accelerations, LIMITS.first * step);
            self.past_bend(&engine);
            self.observed.copy_from_slice(engine.work.state.point);
            self.settle(&mut engine);
            let (pieces, effort) = (Some((0, 0.0)), (now, 0));
            self.stretch = Some(Stretch { start: now, end, reached: now, pieces, attempts: 0, effort });
        }
    }

    /// Goes on until the strides cover a time, and hands their pieces up to there to `observe`. If the stretch ends by
    /// then, the simulation stands at that end, ready for steps.
    pub fn reach(
        &mut self,
        sim: &mut Simulation<Model>,
        goal: (f64, Sight),
        (feed, drift): (Feed<'_>, Option<Drift<'_>>),
        observe: Option<Observer<'_>>,
        follow: Option<Follower<'_>>,
    ) {
        let Simulation { solver, memory, control, inputs: pending } = sim;
        let (Some(mut stretch), inputs) = (self.stretch, &mut Inputs { feed, drift, pending }) else { return };
        let is_covered = goal.0 < stretch.reached && goal.1 == Sight::Passed && observe.is_none();
        if is_covered && stretch.reached < stretch.end {
            return;
        }
        let outcome = dispatch6(
            &mut *self,
            &*solver,
            &mut memory[..],
            &mut *control,
            inputs,
            &mut stretch,
            #[inline(always)]
            |this, solver, memory, control, inputs, stretch| {
                this.go(
                    &mut Engine { work: Work::new(solver, memory), control },
                    inputs,
                    stretch,
                    goal,
                    observe,
                    follow,
                )
            },
        );
        self.stretch = outcome.is_ok().then_some(stretch);
        let Err(clocked_until) = outcome else { return };
        let step = control.clock.step;
        if clocked_until > stretch.reached {
            let has_paid = stretch.reached - stretch.start > stretch.attempts as f64 * step;
            self.wait = if has_paid { 0.0 } else { (2.0 * self.wait).clamp(1.0, LIMITS.longest_wait) };
            self.next_try = clocked_until + self.wait * step;
        }
        let mut engine = SharedEngine { work: Work::new(solver, memory), control };
        engine.work.restore();
        engine.resume_steps();
    }

    /// If the stretch ends, this and [`Self::stride`] give the time until which the clock should go on.
    #[inline(always)]
    fn go(
        &mut self,
        engine: &mut Engine<'_>,
        inputs: &mut Inputs<'_>,
        stretch: &mut Stretch,
        (time, sight): (f64, Sight),
        mut observe: Option<Observer<'_>>,
        mut follow: Option<Follower<'_>>,
    ) -> Result<(), f64> {
        let slack = instant(time, engine.control.clock.step);
        loop {
            if let Some(observe) = &mut observe {
                self.observe(&mut engine.apart(), stretch, time - slack, inputs, observe);
            }
            if time <= stretch.reached + slack || stretch.reached == stretch.end {
                break;
            }
            engine.work.restore();
            let start = stretch.reached;
            self.stride(engine, inputs, stretch)?;
            if let Some(follow) = &mut follow {
                engine.work.saved_point();
                let Work { system, state, scratch } = &engine.work;
                let (constants, length) = (&*state.constants, stretch.reached - start);
                let stride = Substep {
                    system: *system,
                    constants,
                    start: scratch.saved,
                    end: state.point,
                    length,
                    is_last: false,
                };
                self.allowed = follow(stride, self.history.order);
            }
            self.settle(engine);
        }
        let is_over = stretch.reached == stretch.end && time >= stretch.end - slack;
        if sight != Sight::Passed || is_over {
            self.show(engine, time.min(stretch.reached) - stretch.reached, inputs);
        }
        if let Some(observe) = observe.filter(|_| time <= stretch.reached + slack && (sight == Sight::Last || is_over))
        {
            self.hand_over(&engine.apart(), sight == Sight::Last, observe);
        }
        if is_over {
            engine.work.save();
            return Err(stretch.end);
        }
        Ok(())
    }

    #[inline(always)]
    fn stride(&mut self, engine: &mut Engine<'_>, inputs: &mut Inputs<'_>, stretch: &mut Stretch) -> Result<(), f64> {
        let (now, step, before) = (stretch.reached, engine.control.clock.step, engine.control.statistics);
        let (mut order, mut length) = self.proposal(self.longest(engine).ok_or(now + step)?);
        let end = loop {
            let is_last = 1.01 * length >= stretch.end - now;
            let end = if is_last { stretch.end } else { now + length };
            length = if is_last { end - now } else { length };
            let (since, count) = stretch.effort;
            stretch.effort = if now - since > step { (now, 0) } else { (since, count + 1) };
            if stretch.effort.1 > LIMITS.attempts || length < LIMITS.shortest * step && !is_last {
                return Err(now + step);
            }
            if (order, length) != (self.history.order, self.history.length) {
                self.history.change(order, length);
            }
            stretch.attempts += 1;
            let error = self.attempt(engine, inputs, end);
            if error > 1.0 {
                (order, length) =
                    self.after_rejection(error, engine.control.statistics.rejections == before.rejections);
            } else if let Some(aim) = self.past_bend(engine) {
                length = aim;
            } else if !self.needs_steps(engine, before.tangents) {
                break end;
            } else if self.is_near_singular(engine) {
                return Err(f64::INFINITY);
            } else if length <= Self::least_stretch(step) {
                return Err(end);
            } else {
                length *= LIMITS.after_failure;
            }
            engine.work.restore();
            engine.control.statistics.rejections += 1;
        };
        self.history.advance(&self.corrections);
        self.history.values_mut()[..engine.work.layout().coordinates].fill(0.0);
        engine.control.statistics.strides += 1;
        engine.finish_step();
        if engine.control.statistics.steps.is_multiple_of(RENORMALISING_PERIOD) {
            self.history.tidy(NEGLIGIBLE_SQUARE);
        }
        (stretch.reached, stretch.pieces) = (end, None);
        Ok(())
    }

    /// Whether a solved attempt holds something that only steps can take. `tangents` is their count before it.
    #[inline(always)]
    fn needs_steps(&mut self, engine: &mut Engine<'_>, tangents: u64) -> bool {
        if engine.control.statistics.tangents > tangents {
            engine.mind_singular_poses();
        }
        self.is_near_singular(engine)
            || engine.is_event_due()
            || engine.work.ask(Query::InputLimits) >= 0.0
            || !engine.watch_stride()
    }

    #[inline(always)]
    fn is_near_singular(&mut self, Engine { work, control }: &Engine<'_>) -> bool {
        self.largest_pivot = self.largest_pivot.max(control.next_smallest_pivot);
        control.next_smallest_pivot < LIMITS.least_pivot * self.largest_pivot
            || work.state.point[work.layout().stiffening()] > 0.0
    }

    /// Makes the point the one from which the next stride starts.
    #[inline(always)]
    fn settle(&mut self, engine: &mut Engine<'_>) {
        self.bends.swap(0, 1);
        self.weigh(engine);
        engine.work.save();
    }
}

impl Engine<'_> {
    /// See [`Work::apart`].
    #[inline(always)]
    fn apart(&mut self) -> Engine<'_> {
        Engine { work: self.work.apart(), control: self.control }
    }

    /// The engine that all models share.
    fn shared(&mut self) -> SharedEngine<'_> {
        let Work { system, state, scratch } = self.work.apart();
        SharedEngine { work: Work { system, state, scratch }, control: self.control }
    }

    /// Takes the inputs as they are just after now, and starts the rates anew. If anything stands in the way, it
    /// leaves the point as it was.
    fn restart_for_strides(&mut self, inputs: &mut Inputs<'_>) -> bool {
        let (now, step) = (self.work.now(), self.control.clock.step);
        if self.is_event_due() {
            return false;
        }
        inputs.find(&mut self.work, instant(now, step));
        let mut engine = self.shared();
        engine.work.scratch.before_split.copy_from_slice(engine.work.state.point);
        let is_ready = engine.take_inputs(inputs.pending).is_ok() && !engine.is_event_due() && engine.restart().is_ok();
        if !is_ready {
            engine.work.state.point.copy_from_slice(engine.work.scratch.before_split);
            engine.resume_steps();
        }
        engine.work.look_ahead(now, step);
        is_ready
    }
}

impl SharedEngine<'_> {
    /// The end of the last step before a breakpoint, or before the time `until`.
    fn smooth_until(&mut self, until: f64, feed: Feed<'_>) -> f64 {
        let (now, step) = (self.work.now(), self.control.clock.step);
        if now < self.work.state.past_jump[0] {
            return now;
        }
        self.work.look_ahead(now, step);
        // The step that ends at a jump in the equations must see it.
        let jump = self.work.state.breakpoints[Breakpoints::JUMP] - 0.5 * step;
        let end = until.min(self.work.next_breakpoint(feed.follows_cycle())).min(jump);
        (((end + instant(end, step)) / step).floor() * step).max(now)
    }

    fn resume_steps(&mut self) {
        self.control.clock = Clock::new(self.work.now(), self.control.clock.step);
        self.work.state.next_look[0] = 0.0;
        self.forget_attempts();
    }
}
