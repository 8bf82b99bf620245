//! Takes the inputs and samples for a step, and lets the rates and accelerations jump with them.
//! A jump that was left to the step would be smeared over it, and the method would drop to first order.

use flatmech_layout::{Integrator, Query};

use super::Engine;
use super::work::Work;
use crate::error::Fault;
use crate::real::{Mask, Real};
use crate::system::{Arithmetic, System};

/// The lanes in which something has jumped.
struct Jump<M> {
    any: M,
    /// Those in which it acts on the mechanism directly.
    pushing: M,
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Replaces the inputs that the cycle sets by their values at the middle of the coming step,
    /// which keeps a ramp second order.
    #[inline(always)]
    pub fn follow_cycle(&mut self, step: f64, inputs: &mut [R]) {
        let (layout, point, held) = (self.layout(), &mut *self.state.point, &mut *self.scratch.last_inputs);
        let now = point[layout.time()];
        // The cycle passes on any input that it does not set, so it must see those that the user did.
        held.copy_from_slice(&point[layout.input_slots()]);
        point[layout.input_slots()].copy_from_slice(inputs);
        point[layout.time()] = now + 0.5 * step;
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

    /// Lets the accelerations jump in some lanes. The step's tangent differs from the mass matrix by
    /// the order of the step, which is close enough for that, and costs no new factorisation.
    #[inline(always)]
    fn follow_push(&mut self, lanes: R::Mask, gain: f64) {
        self.evaluate();
        self.correct_accelerations(lanes, gain);
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// If it fails, [`Engine::recover`] must follow.
    #[inline(always)]
    pub fn take_inputs(&mut self, inputs: &[f64]) -> Result<(), Fault> {
        let (layout, jump) = (self.work.layout(), self.work.compare_inputs(inputs));
        if !jump.any && layout.samples == 0 {
            return Ok(());
        }
        self.control.stepping = false;
        self.work.load_inputs(inputs);
        if let Some(input) = inputs.iter().position(|value| !value.is_finite()) {
            return Err(Fault::Input(input));
        }
        let broken = self.work.ask(Query::InputLimits);
        if broken >= 0.0 {
            return Err(Fault::Requirement(broken as usize));
        }
        let jump = self.work.take_samples(jump);
        if jump.pushing && (layout.integrator == Integrator::Rk4 || layout.method.partitions_coordinates()) {
            self.settle_accelerations()?;
        } else if jump.pushing {
            self.work.follow_push(true, self.control.scheme.gain);
        }
        if jump.any {
            self.work.refresh_rates();
            self.work.check_finite()?;
            self.work.carry_jump(&self.control.scheme);
        }
        self.control.stepping = true;
        Ok(())
    }
}

#[cfg(feature = "batch")]
impl<S: System + Arithmetic<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// Gives the lanes whose inputs are bad, which it leaves as they were. A lone step names the fault.
    #[inline(always)]
    pub fn take_inputs_in_lanes(&mut self, inputs: &[R]) -> R::Mask {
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
            self.work.refresh_rates();
            good &= !jump.any | self.work.has_finite_rates();
        }
        self.work.restore_in(!(good & jump.any));
        self.work.carry_jump(&self.control.scheme);
        !good
    }
}
