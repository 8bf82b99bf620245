//! Steps the simulation, and brings the covariance after it.

use core::f64::consts::FRAC_1_SQRT_2;

use flatmech_layout::Reduced;

use super::belief::{Arrays, Belief, width};
use super::covariance::{INFLATION, Width, identity_plus, invert, is_finite};
use super::{Transition, Tuning};
use crate::Simulation;
use crate::engine::{Feed, Substep};
use crate::error::{Error, Fault};
use crate::model::Solver;
use crate::system::View;

/// The diagonal of Alexander's two-stage implicit Runge-Kutta rule (1977), which is of second order and L-stable.
const STAGE: f64 = 1.0 - FRAC_1_SQRT_2;
/// Its first stage is this many times the second, and the rest the identity.
const WEIGHT: f64 = (1.0 - STAGE) / STAGE;
/// In seconds: how far a large covariance may lag. A machine's slow motions, which are what the sensors tell of, hardly
/// change in that time.
const SPAN: f64 = 0.01;
/// A covariance of up to this width costs only a few steps, and never lags.
const SMALL: usize = 16;
/// Steps add up to a span only but for round-off.
const NEARLY: f64 = 1.0 - 1e-6;

/// How long a covariance of this width may wait for a reading, before it follows the simulation.
#[inline(always)]
pub fn longest_lag(size: usize, tuning: &Tuning) -> f64 {
    if size <= SMALL || tuning.transition == Transition::Paper { 0.0 } else { SPAN }
}

impl<S: Solver> Belief<S> {
    /// Takes a step of the simulation. The covariance follows after each substep that leaves it too far behind.
    #[inline(always)]
    pub fn predict(
        &mut self,
        simulation: &mut Simulation<S>,
        feed: Feed<'_>,
        mut observe: impl FnMut(Substep<'_>),
    ) -> Result<(), Error> {
        let reduced = self.reduced::<false>(&simulation.solver);
        let (mut followed, mut is_kept, lag) = (Ok(()), false, self.lag);
        let stepped = simulation.step_observed(feed, |system, substep| {
            self.lag += substep.length;
            if self.lag >= NEARLY * longest_lag(reduced.size(), &self.tuning) {
                if !is_kept && (!substep.is_last || reduced.layout.has_events()) {
                    let Arrays { known, scratch } = Arrays::new(&reduced, self.memory.as_mut());
                    scratch.prior_covariance.copy_from_slice(known.covariance);
                    scratch.independent_before_step.copy_from_slice(known.independent);
                    is_kept = true;
                }
                let view = View { system, constants: substep.constants, point: substep.end };
                followed = followed.and_then(|()| self.catch_up(view));
            }
            observe(substep);
        });
        if stepped.is_err() {
            self.lag = lag;
        }
        if stepped.is_err() && is_kept {
            let Arrays { known, scratch } = Arrays::new(&reduced, self.memory.as_mut());
            known.covariance.copy_from_slice(scratch.prior_covariance);
            known.independent.copy_from_slice(scratch.independent_before_step);
            known.point.copy_from_slice(simulation.point());
            self.linearise_in_general(simulation.view(), false);
        }
        stepped.and(followed.map_err(|fault| simulation.error(fault)))
    }

    /// Carries the covariance over its lag, up to a point.
    #[inline(always)]
    pub fn catch_up(&mut self, view: View<'_, S>) -> Result<(), Fault> {
        match self.is_plain(view.system) {
            true => self.carry::<true>(view),
            false => self.carry::<false>(view),
        }
    }

    #[inline(never)]
    fn carry<const PLAIN: bool>(&mut self, view: View<'_, S>) -> Result<(), Fault> {
        let (reduced, span) = (self.reduced::<PLAIN>(view.system), core::mem::take(&mut self.lag));
        let (size, width) = (reduced.size(), width::<PLAIN>(view.system, self.rank));
        let is_papers = self.tuning.transition == Transition::Paper;
        // The paper's map is from the model at the start, unless that was in other coordinates.
        if is_papers {
            Arrays::new(&reduced, self.memory.as_mut()).explicit_map(&reduced, width, span);
        }
        let has_changed = self.linearise(view, true);
        let mut arrays = Arrays::new(&reduced, self.memory.as_mut());
        if !is_papers {
            arrays.first_stage(&reduced, width, span);
        } else if has_changed {
            arrays.explicit_map(&reduced, width, span);
        }
        if !is_finite(&arrays.known.local[reduced.dynamics()]) || !is_finite(arrays.scratch.map) {
            return Err(Fault::Setting("the model has no finite derivative here, so the filter cannot follow it"));
        }
        (0..size).for_each(|i| arrays.scratch.prior_variances[i] = arrays.known.covariance[i * size + i]);
        arrays.map_covariance(width, &mut self.tape);
        arrays.add_noise(view, &reduced, &self.tuning, span);
        if !is_papers {
            arrays.second_stage(size);
            arrays.map_covariance(width, &mut self.tape);
        }
        (0..size).for_each(|i| arrays.known.covariance[i * size + i] *= 1.0 + INFLATION);
        arrays.known.point.copy_from_slice(view.point);
        if !is_papers {
            arrays.bound_variances(view.system.description(), &reduced, &mut self.tape);
        }
        Ok(())
    }
}

impl Arrays<'_> {
    /// Both stages are from one linear model, so that neither can amplify what a valve or a stop has made stiff. The
    /// noise acts between them, and stiff oil damps it as it would a true flow.
    #[inline(always)]
    fn first_stage(&mut self, reduced: &Reduced, width: impl Width, span: f64) {
        let (size, map) = (reduced.size(), &mut *self.scratch.map);
        identity_plus(width, -STAGE * span, &self.known.local[reduced.dynamics()], map);
        invert(width, map, self.scratch.row);
        map.iter_mut().for_each(|entry| *entry *= WEIGHT);
        (0..size).for_each(|i| map[i * size + i] += 1.0 - WEIGHT);
    }

    /// The inverse that the first stage was made from.
    #[inline(always)]
    fn second_stage(&mut self, size: usize) {
        (0..size).for_each(|i| self.scratch.map[i * size + i] -= 1.0 - WEIGHT);
        self.scratch.map.iter_mut().for_each(|entry| *entry *= 1.0 / WEIGHT);
    }

    #[inline(always)]
    fn explicit_map(&mut self, reduced: &Reduced, width: impl Width, step: f64) {
        let (mechanical, dynamics) = (reduced.freedoms * reduced.size(), &self.known.local[reduced.dynamics()]);
        identity_plus(width, step, &dynamics[..2 * mechanical], self.scratch.map);
        (0..mechanical).for_each(|index| self.scratch.map[index] += 0.5 * step * step * dynamics[mechanical + index]);
    }
}
