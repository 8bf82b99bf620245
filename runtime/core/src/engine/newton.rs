//! The Newton loop of an implicit step, for one simulation or for one in each lane. Each decision
//! is a mask, so that a lane does the same arithmetic whatever its neighbours need.

use super::convergence::{Convergence, Limit, PLAIN_ITERATIONS};
use super::scheme::Predictor;
use super::{Engine, RENORMALISING_PERIOD, Work, tangent};
use crate::error::Fault;
use crate::real::{Mask, Real, blend};
use crate::system::{Phases, System};

impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// Solves the step that ends at the time `end` in the `active` lanes, and gives those in which it could.
    /// `substeps` comes before each evaluation.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn newton<E>(
        &mut self,
        end: f64,
        active: R::Mask,
        substeps: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<R::Mask, E> {
        let scheme = self.control.scheme;
        self.work.predict(&scheme, end, Predictor::Extrapolating);
        let solved = self.iterate(active, scheme.step, substeps)?;
        if solved.any() {
            self.work.recall_gaps();
            self.work.project(scheme.gain, true);
        }
        Ok(solved)
    }

    /// Corrects a point that some rule has predicted. It gives up as soon as it seems to diverge. A tangent wears
    /// by how far the joints move in the time `wear`.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn iterate<E>(
        &mut self,
        mut active: R::Mask,
        wear: f64,
        mut before_each: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<R::Mask, E> {
        let (scheme, nowhere) = (self.control.scheme, R::Mask::of(false));
        let mut convergence = Convergence::new(Limit::of(self.control.settings.max_iterations, PLAIN_ITERATIONS));
        let mut renew = self.control.tangent.is_expired() | self.shed_redundant_load();
        let (mut solved, mut converged, mut renewed, mut iterations) = (nowhere, nowhere, nowhere, R::of(0.0));
        loop {
            self.control.statistics.iterations += 1;
            iterations += R::select(active, R::of(1.0), R::of(0.0));
            before_each(self)?;
            renew &= active;
            if renew.any() {
                if self.work.system.sizes().is_lean && convergence.is_early() {
                    self.work.approximate();
                } else {
                    self.work.linearise();
                }
                self.work.factor_in(renew);
                self.control.statistics.tangents += 1;
                renewed |= renew;
            } else {
                self.work.evaluate();
            }
            let verdict = convergence.judge(self.work.solve(), renew);
            self.work.correct_in(active & verdict.apply, scheme.gain);
            self.work.hold_gaps(active);
            (solved, converged) = (solved | active & verdict.finished, converged | active & verdict.converged);
            (active, renew) = (active & !verdict.finished & !verdict.failed, verdict.renew);
            if !active.any() {
                break;
            }
        }
        if solved.any() {
            self.control.statistics.overruns += u64::from((solved & !converged).any());
            self.review_tangent(renewed, iterations, converged, wear);
        }
        Ok(solved)
    }

    /// The lanes in which some constraints repeat others.
    #[inline(always)]
    pub(super) fn is_redundant(&self) -> R::Mask {
        let constraints = self.work.layout().constraints;
        R::Mask::of(constraints > 0) & self.control.rank.less(R::of(constraints as f64))
    }

    /// Redundant constraints can push against each other unnoticed, and so can those near a singular pose. Multipliers
    /// that start from zero come out as the least that hold the mechanism, given a new tangent. Gives the lanes that need one.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn shed_redundant_load(&mut self) -> R::Mask {
        let (description, layout) = (self.work.description(), self.work.layout());
        let singular =
            R::Mask::of(layout.projects_speeds()) & R::of(0.0).less(self.work.state.point[layout.stiffening()]);
        let redundant = self.is_redundant() | singular;
        let due = description.reads_reactions || self.control.statistics.steps.is_multiple_of(RENORMALISING_PERIOD);
        let due = singular | Mask::of(due);
        if redundant.any() {
            // Following their trend would feed the part that no equation holds back.
            for slot in description.layout.multipliers() {
                let held = R::select(due, R::of(0.0), self.work.scratch.saved[slot]);
                self.work.state.point[slot] = R::select(redundant, held, self.work.state.point[slot]);
            }
        }
        redundant & due
    }

    #[inline(always)]
    fn review_tangent(&mut self, renewed: R::Mask, iterations: R, converged: R::Mask, wear: f64) {
        let (description, layout, sizes) = (self.work.description(), self.work.layout(), self.work.system.sizes());
        self.control.tangent.wear(iterations, &sizes);
        if renewed.any() {
            let fastest =
                tangent::fastest(description, self.work.system.neutral(), &self.work.state.point[layout.speeds()]);
            let life = tangent::life(fastest * wear, self.is_redundant(), self.control.clock.ticks);
            // The watch for singular poses needs the constraints' Jacobian of each step.
            let watched = !layout.method.closes_positions() && layout.constraints > 0;
            let reusable = self.control.settings.reuse_tangent && !watched;
            self.control.tangent.renew(renewed, iterations, if reusable { life } else { R::of(0.0) });
        }
        self.control.tangent.expire(!converged);
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Factorises the tangent in some lanes. The others keep their factors.
    #[inline(always)]
    fn factor_in(&mut self, lanes: R::Mask) {
        if R::LANES == 1 {
            return self.factor();
        }
        self.system.factor(self.state.constants, self.state.point, self.scratch.entries, self.scratch.new_factors);
        blend(lanes, self.state.factors, self.scratch.new_factors);
    }

    /// Applies the whole correction in some lanes.
    #[inline(always)]
    fn correct_in(&mut self, lanes: R::Mask, gain: f64) {
        if lanes.any() {
            self.confine_correction(lanes);
            self.correct(gain);
        }
    }

    /// Clears the correction outside some lanes.
    #[inline(always)]
    pub(super) fn confine_correction(&mut self, lanes: R::Mask) {
        if !lanes.all() {
            self.scratch.correction.iter_mut().for_each(|value| *value = R::select(lanes, *value, R::of(0.0)));
        }
    }

    /// The projection needs the gaps from each lane's own last iteration, while others may go on.
    #[inline(always)]
    fn hold_gaps(&mut self, lanes: R::Mask) {
        if R::LANES > 1 {
            blend(
                lanes,
                self.scratch.last_gaps,
                &self.scratch.rows[self.system.description().layout.gap_rows().start..],
            );
        }
    }

    #[inline(always)]
    fn recall_gaps(&mut self) {
        if R::LANES > 1 {
            let first = self.layout().gap_rows().start;
            self.scratch.rows[first..].copy_from_slice(self.scratch.last_gaps);
        }
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    /// Names what keeps an iteration from converging.
    #[inline(always)]
    pub(super) fn diagnose(&self) -> Fault {
        let (layout, scratch) = (self.layout(), &self.scratch);
        diagnose(&scratch.rows[..layout.unknowns()], scratch.correction, self.state.weights, layout.closure_rows())
    }
}

#[cold]
fn diagnose(rows: &[f64], correction: &[f64], weights: &[f64], closures: core::ops::Range<usize>) -> Fault {
    if let Some(row) = rows
        .iter()
        .position(|value| !value.is_finite())
        .or_else(|| correction.iter().position(|value| !value.is_finite()))
    {
        return Fault::NotFinite(row);
    }
    let off = |index: usize| if closures.contains(&index) { rows[index].abs() } else { correction[index].abs() };
    let worst = (0..rows.len()).max_by(|&a, &b| (off(a) * weights[a]).total_cmp(&(off(b) * weights[b]))).unwrap_or(0);
    Fault::NotConverged(worst, off(worst))
}
