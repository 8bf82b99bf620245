//! The Newton loop of an implicit step, and when it takes a new tangent.

use flatmech_layout::{Method, Substeps};

use super::work::Work;
use super::{Engine, TIDY_PERIOD};
use crate::error::Fault;
use crate::real::Real;
use crate::system::{Arithmetic, System};

/// How many position tolerances a gap may be open before the last correction, which closes it.
/// A turn within the tolerance moves the end of a long link by more than that.
pub const GAP_ALLOWANCE: f64 = 100.0;
/// Iterations before a plain attempt gives way to a careful one.
pub const PLAIN_ITERATIONS: u32 = 8;
/// A tangent serves at most this many steps.
pub const LONGEST_LIFE: u64 = 32;

/// How far any joint may travel on one tangent, in radians or in the machine's own length. The
/// tangent's error then stays well below that of the integration. The penalty turns an error in
/// redundant constraints into force, so those allow less.
pub const fn longest_travel(redundant: bool) -> f64 {
    if redundant { 5e-4 } else { 0.01 }
}

/// How well the stored tangent is serving.
#[derive(Clone, Copy, Debug)]
pub struct Tangent {
    steps_left: u32,
    /// The iterations that a step took when it was new.
    usual_iterations: u32,
    /// Operations spent on iterations beyond those. Once they would have paid for a new tangent, it is taken.
    debt: usize,
}

impl Tangent {
    pub const EXPIRED: Self = Self { steps_left: 0, usual_iterations: 0, debt: 0 };

    pub fn is_expired(&self) -> bool {
        self.steps_left == 0
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Iterates from a bold prediction. It gives up as soon as it seems to diverge.
    #[inline(always)]
    pub(super) fn newton(&mut self, end: f64) -> Result<(), Fault> {
        let (layout, scheme, cap) = (self.work.layout(), self.control.scheme, self.control.settings.max_iterations);
        self.work.predict(&scheme, end, true);
        let mut renew = self.control.tangent.is_expired() | self.shed_redundant_load();
        let (mut iteration, mut renewed, mut previous) = (0, false, f64::INFINITY);
        loop {
            iteration += 1;
            self.control.statistics.iterations += 1;
            if layout.substeps != Substeps::Unified {
                self.substeps()?;
            }
            if renew {
                self.work.linearise();
                self.work.factor();
                self.control.statistics.tangents += 1;
                renewed = true;
            } else {
                self.work.evaluate();
            }
            self.work.solve();
            let miss = self.work.miss();
            let converged = miss <= 1.0;
            if !converged {
                let hopeless = cap.is_none() && (iteration == PLAIN_ITERATIONS || miss > previous && renew);
                if hopeless || !miss.is_finite() {
                    return Err(self.work.diagnose());
                }
                // At the present rate, would the next correction still be too large?
                renew = miss * miss > previous;
                if miss > previous && cap != Some(iteration) {
                    // An old tangent is leading away, so its correction is dropped.
                    previous = f64::INFINITY;
                    continue;
                }
                previous = miss;
            }
            self.work.correct(1.0, scheme.gain);
            if converged || cap == Some(iteration) {
                self.control.statistics.overruns += u64::from(!converged);
                self.review_tangent(renewed, iteration, converged);
                break;
            }
        }
        self.work.note_trend();
        if layout.method == Method::AugmentedLagrangian && layout.constraints > 0 {
            self.work.project(scheme.gain);
        }
        Ok(())
    }

    /// Redundant constraints can push against each other unnoticed. Multipliers that start from
    /// zero come out as the least that hold the mechanism, given a new tangent.
    #[inline(always)]
    fn shed_redundant_load(&mut self) -> bool {
        let (description, layout) = (self.work.description(), self.work.layout());
        let due = description.reads_reactions || self.control.statistics.steps.is_multiple_of(TIDY_PERIOD);
        let redundant = layout.constraints > 0 && self.control.rank < layout.constraints;
        if redundant {
            // Following their trend would feed the part that no equation holds back.
            for slot in layout.multipliers() {
                self.work.point[slot] = if due { 0.0 } else { self.work.saved[slot] };
            }
        }
        redundant && due
    }

    #[inline(always)]
    fn review_tangent(&mut self, renewed: bool, iterations: u32, converged: bool) {
        let (tangent, sizes) = (&mut self.control.tangent, self.work.system.sizes());
        if renewed {
            let (layout, fastest) = (self.work.layout(), self.work.fastest());
            let travel = longest_travel(self.control.rank < layout.constraints);
            let life = (travel / (fastest * self.control.scheme.step)).min((LONGEST_LIFE - 1) as f64);
            // The watch for singular poses needs the constraints' Jacobian of each step.
            let watched = !layout.method.closes_positions() && layout.constraints > 0;
            let reusable = self.control.settings.reuse_tangent && converged && iterations <= 2 && !watched;
            *tangent =
                Tangent { steps_left: if reusable { life as u32 } else { 0 }, usual_iterations: iterations, debt: 0 };
        } else {
            tangent.debt += iterations.saturating_sub(tangent.usual_iterations) as usize * sizes.iteration_cost;
            tangent.steps_left =
                if tangent.debt >= sizes.tangent_cost || !converged { 0 } else { tangent.steps_left - 1 };
        }
    }
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// The greatest speed that wears the tangent out, in radians or in the machine's own length.
    #[inline(always)]
    pub fn fastest(&self) -> R {
        let speeds = self.point[self.layout().speeds()].iter().zip(self.description().unknowns.iter()).enumerate();
        let wearing = speeds.filter(|(index, _)| self.system.sizes().neutral.get(*index) != Some(&true));
        wearing.fold(R::of(0.0), |fastest, (_, (speed, unknown))| {
            let pace = speed.below(0.0, -*speed, *speed) * (1.0 / unknown.size);
            (pace - fastest).below(0.0, fastest, pace)
        })
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    /// Names what keeps an iteration from converging.
    #[inline(always)]
    pub(super) fn diagnose(&self) -> Fault {
        diagnose(&self.rows[..self.correction.len()], self.correction, self.weights, self.layout().closure_rows())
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
