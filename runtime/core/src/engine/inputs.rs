//! Takes the inputs and samples for a step, and lets the rates and accelerations jump with them.
//! A jump that was left to the step would be smeared over it, and the method would drop to first order.

use flatmech_layout::{Integrator, Query};

use super::Engine;
use super::work::Work;
use crate::error::Fault;
use crate::real::{Mask, Real};
use crate::system::{Phases, System};

/// Where a step's inputs come from.
#[derive(Clone, Copy, Debug)]
pub enum Feed<'f> {
    /// They stay as the program set them.
    Given,
    Cycle,
    /// Those that have a value here, and the cycle's for the rest.
    Holding(&'f [Option<f64>]),
}

impl Feed<'_> {
    #[inline(always)]
    pub fn follows_cycle(self) -> bool {
        match self {
            Self::Given => false,
            Self::Cycle => true,
            Self::Holding(held) => held.iter().any(Option::is_none),
        }
    }

    /// Whether an input is kept from the cycle.
    #[inline(always)]
    pub fn holds(self, input: usize) -> bool {
        match self {
            Self::Given => true,
            Self::Cycle => false,
            Self::Holding(held) => held[input].is_some(),
        }
    }
}

/// The lanes in which something has jumped.
struct Jump<M> {
    any: M,
    /// Those in which it acts on the mechanism directly.
    pushing: M,
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Sets the inputs for the coming step or substep. The cycle's are those at its middle, which keeps a ramp second order.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn feed_inputs(&mut self, feed: Feed<'_>, length: f64, inputs: &mut [R]) {
        if feed.follows_cycle() {
            self.cycle_after(0.5 * length, inputs);
        }
        if let Feed::Holding(held) = feed {
            inputs.iter_mut().zip(held).for_each(|(input, held)| *input = held.map_or(*input, R::of));
        }
    }

    /// Replaces the inputs that the cycle sets by their values `delay` from now.
    #[inline(always)]
    pub(super) fn cycle_after(&mut self, delay: f64, inputs: &mut [R]) {
        let (layout, point, held) = (self.layout(), &mut *self.state.point, &mut *self.scratch.last_inputs);
        let now = point[layout.time()];
        // The cycle passes on any input that it does not set, so it must see those that the user did.
        held.copy_from_slice(&point[layout.input_slots()]);
        point[layout.input_slots()].copy_from_slice(inputs);
        point[layout.time()] = now + delay;
        self.system.query(Query::Cycle, self.state.constants, point, inputs);
        point[layout.time()] = now;
        point[layout.input_slots()].copy_from_slice(held);
    }

    #[inline(always)]
    fn compare_inputs(&self, inputs: &[R]) -> Jump<R::Mask> {
        let mut jump = Jump { any: R::Mask::of(false), pushing: R::Mask::of(false) };
        let old = &self.state.point[self.layout().input_slots()];
        for ((old, new), pushes) in old.iter().zip(inputs).zip(self.description().input_pushes.iter()) {
            let differs = !old.equals(*new);
            jump = Jump { any: jump.any | differs, pushing: jump.pushing | differs & Mask::of(*pushes) };
        }
        jump
    }

    /// Saves the point, and puts the inputs in it.
    #[inline(always)]
    fn load_inputs(&mut self, inputs: &[R]) {
        self.save();
        let slots = self.layout().input_slots();
        self.state.point[slots].copy_from_slice(inputs);
    }

    /// Takes the samples that are due, and adds them to the jump.
    #[inline(always)]
    fn take_samples(&mut self, mut jump: Jump<R::Mask>) -> Jump<R::Mask> {
        let (slots, pushes) = (self.layout().sample_slots(), R::Mask::of(self.description().anything_pushes()));
        self.system.query(Query::Samples, self.state.constants, self.state.point, self.scratch.samples);
        for (held, new) in self.state.point[slots].iter_mut().zip(&*self.scratch.samples) {
            let differs = !core::mem::replace(held, *new).equals(*new);
            jump = Jump { any: jump.any | differs, pushing: jump.pushing | differs & pushes };
        }
        jump
    }

    #[inline(always)]
    fn let_rates_jump(&mut self) {
        let rates = self.layout().rates();
        self.system.query(Query::JumpedRates, self.state.constants, self.state.point, self.scratch.rates);
        self.state.point[rates].copy_from_slice(self.scratch.rates);
    }

    /// Lets the accelerations jump in some lanes. The step's tangent differs from the mass matrix by
    /// the order of the step, which is close enough for that, and costs no new factorisation.
    #[inline(always)]
    fn follow_push(&mut self, lanes: R::Mask, gain: f64) {
        self.evaluate();
        self.correct_accelerations(lanes, gain);
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// If it fails, the saved point is the one to go back to.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn take_inputs(&mut self, inputs: &[f64]) -> Result<(), Fault> {
        let (layout, jump) = (self.work.layout(), self.work.compare_inputs(inputs));
        if !jump.any && layout.samples == 0 {
            return Ok(());
        }
        self.work.load_inputs(inputs);
        if let Some(input) = inputs.iter().position(|value| !value.is_finite()) {
            return Err(Fault::Input(input));
        }
        let broken = self.work.ask(Query::InputLimits);
        if broken >= 0.0 {
            return Err(Fault::Requirement(broken as usize));
        }
        let jump = self.work.take_samples(jump);
        if jump.any { self.follow_jump(jump.pushing) } else { Ok(()) }
    }

    /// Lets the rates jump from the saved ones, and if the jump `pushes`, the accelerations too.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn follow_jump(&mut self, pushes: bool) -> Result<(), Fault> {
        let layout = self.work.layout();
        self.work.rewind_ground();
        if pushes && (layout.integrator == Integrator::Rk4 || layout.method.partitions_coordinates()) {
            self.settle_accelerations()?;
        } else if pushes {
            self.work.follow_push(true, self.control.scheme.gain);
        }
        self.work.let_rates_jump();
        self.work.resume_ground();
        self.work.check_finite()?;
        self.work.carry_jump(&self.control.scheme);
        Ok(())
    }

    /// After a step has been shortened, brings the accelerations closer with its tangent, in case they had to jump.
    pub(super) fn follow_push_again(&mut self) {
        let layout = self.work.layout();
        let settled = layout.integrator == Integrator::Rk4 || layout.method.partitions_coordinates();
        if self.work.description().anything_pushes() && !settled {
            self.work.save();
            self.work.follow_push(true, self.control.scheme.gain);
            self.work.let_rates_jump();
            self.work.carry_jump(&self.control.scheme);
        }
    }
}

#[cfg(feature = "batch")]
impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// Takes the inputs in some lanes. Gives those whose inputs are bad, which it leaves as they were. A lone step names the fault.
    #[inline(always)]
    pub fn take_inputs_in_lanes(&mut self, inputs: &[R], lanes: R::Mask) -> R::Mask {
        let (layout, jump) = (self.work.layout(), self.work.compare_inputs(inputs));
        if !jump.any.any() && layout.samples == 0 {
            return Mask::of(false);
        }
        self.work.load_inputs(inputs);
        let mut good = crate::real::all_finite(inputs) & self.work.ask(Query::InputLimits).less(R::of(0.0));
        let jump = self.work.take_samples(jump);
        if jump.pushing.any() {
            self.work.follow_push(jump.pushing, self.control.scheme.gain);
        }
        if jump.any.any() {
            self.work.let_rates_jump();
            good &= !jump.any | self.work.has_finite_rates();
        }
        self.work.restore_in(!(lanes & good & jump.any));
        self.work.carry_jump(&self.control.scheme);
        !good
    }
}
