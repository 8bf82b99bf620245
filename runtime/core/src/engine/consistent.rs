//! Brings the rates and accelerations into line with the state: at the start, and when an input jumps.
//! A jump that was left to the step would be smeared over it, and the method would drop to first order.

use flatmech_layout::{Integrator, Method, Query};

use super::Engine;
use super::newton::Tangent;
use super::work::Work;
use crate::error::Fault;
use crate::real::Real;
use crate::system::{Arithmetic, System};

/// At this many times the step's gain, the step's tangent is the mass matrix to round-off.
const FROZEN: f64 = 1e7;
const ITERATIONS: u32 = 30;

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Work<'_, S, R> {
    #[inline(always)]
    pub fn refresh_rates(&mut self) {
        let layout = self.layout();
        self.find_rates();
        self.point[layout.rates()].copy_from_slice(&self.correction[layout.state_rows()]);
    }

    /// One Newton iteration on the accelerations and multipliers alone, from rows just evaluated.
    #[inline(always)]
    pub fn correct_accelerations(&mut self, gain: f64) {
        let layout = self.layout();
        if layout.method.closes_positions() {
            for (row, gap) in layout.closure_rows().zip(layout.gap_acceleration_rows()) {
                self.rows[row] = self.rows[gap] * (1.0 / (gain * gain));
            }
        }
        self.rows[layout.state_rows()].fill(R::of(0.0));
        self.solve();
        self.subtract(layout.accelerations(), layout.force_rows(), R::of(gain * gain));
        self.subtract(layout.multipliers(), layout.closure_rows(), R::of(1.0));
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Takes the inputs and samples for the coming step. If it fails, [`Engine::recover`] must follow.
    #[inline(always)]
    pub fn take_inputs(&mut self, inputs: &[f64]) -> Result<(), Fault> {
        let layout = self.work.layout();
        let (mut changed, mut pushed) = (false, false);
        for ((slot, new), pushes) in layout.input_slots().zip(inputs).zip(self.work.description().input_pushes.iter()) {
            let differs = self.work.point[slot] != *new;
            (changed, pushed) = (changed | differs, pushed | differs & pushes);
        }
        if !changed && layout.samples == 0 {
            return Ok(());
        }
        self.control.stepping = false;
        self.work.save();
        self.work.point[layout.input_slots()].copy_from_slice(inputs);
        if let Some(input) = inputs.iter().position(|value| !value.is_finite()) {
            return Err(Fault::Input(input));
        }
        let broken = self.work.ask(Query::InputLimits);
        if broken >= 0.0 {
            return Err(Fault::Requirement(broken as usize));
        }
        let held = &mut self.work.origin[layout.sample_slots()];
        self.work.system.query(Query::Samples, self.work.constants, self.work.point, held);
        let sampled = *held != self.work.point[layout.sample_slots()];
        if changed || sampled {
            self.work.point[layout.sample_slots()].copy_from_slice(held);
            self.follow_jump(pushed || sampled)?;
        }
        self.control.stepping = true;
        Ok(())
    }

    #[inline(always)]
    fn follow_jump(&mut self, pushed: bool) -> Result<(), Fault> {
        let layout = self.work.layout();
        if pushed && self.work.description().anything_pushes() {
            if layout.integrator == Integrator::Rk4 || layout.method == Method::DoubleStep {
                self.settle_accelerations()?;
            } else {
                // The step's tangent differs from the mass matrix by the order of the step, which
                // is close enough for a jump in acceleration, and costs no new factorisation.
                self.work.evaluate();
                self.work.correct_accelerations(self.control.scheme.gain);
            }
        }
        self.work.refresh_rates();
        self.check_finite()?;
        if self.control.scheme.is_damped() {
            self.work.carry_jump();
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn check_finite(&self) -> Result<(), Fault> {
        let layout = self.work.layout();
        let highest = self.work.point[layout.accelerations().start..layout.multipliers().end]
            .iter()
            .chain(&self.work.point[layout.rates()]);
        match highest.clone().fold(0.0, |sum, value| sum + value * 0.0) == 0.0 {
            true => Ok(()),
            false => Err(Fault::NotFinite(highest.take_while(|value| value.is_finite()).count())),
        }
    }

    /// Solves for the accelerations and multipliers, with the state held.
    #[inline(always)]
    pub(super) fn settle_accelerations(&mut self) -> Result<(), Fault> {
        let (layout, usual) = (self.work.layout(), self.control.scheme.gain);
        if layout.integrator == Integrator::Rk4 {
            return self.solve_accelerations(usual);
        }
        self.work.set_gain(usual * FROZEN);
        let result = self.solve_accelerations(usual * FROZEN);
        self.work.set_gain(usual);
        self.control.tangent = Tangent::EXPIRED;
        result
    }

    #[inline(always)]
    fn solve_accelerations(&mut self, gain: f64) -> Result<(), Fault> {
        let layout = self.work.layout();
        if self.control.rank < layout.constraints {
            self.work.point[layout.multipliers()].fill(0.0);
        }
        self.work.linearise();
        self.work.factor();
        if let Some(row) = self.work.rows[layout.force_rows()].iter().position(|value| !value.is_finite()) {
            return Err(Fault::NotFinite(row));
        }
        // With an exact mass matrix and no penalty to iterate, the equations are linear.
        let linear = layout.integrator == Integrator::Rk4
            && (layout.method != Method::IteratedPenalty || layout.constraints == 0);
        for _ in 0..ITERATIONS {
            self.work.correct_accelerations(gain);
            let size = |values: &[f64]| values.iter().map(|value| value.abs()).sum::<f64>();
            let (change, whole) = (
                size(&self.work.correction[layout.force_rows()]) * gain * gain,
                size(&self.work.point[layout.accelerations()]),
            );
            if !change.is_finite() {
                break;
            }
            if linear || change <= 1e-9 * (1.0 + whole) {
                return Ok(());
            }
            self.work.evaluate();
        }
        Err(self.lack_of_inertia())
    }

    /// Names the joint that is most likely to move nothing.
    #[inline(always)]
    fn lack_of_inertia(&mut self) -> Fault {
        let (layout, unknowns) = (self.work.layout(), &self.work.description().unknowns);
        self.work.direction.fill(0.0);
        for (index, value) in self.work.entries.iter().enumerate() {
            let (row, column) = self.work.system.entry(index);
            self.work.direction[row] +=
                if row == column { value.abs() / (unknowns[row].force / unknowns[row].size) } else { 0.0 };
        }
        Fault::NoInertia(
            layout.force_rows().min_by(|&a, &b| self.work.direction[a].total_cmp(&self.work.direction[b])).unwrap_or(0),
        )
    }
}
