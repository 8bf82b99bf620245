//! When Newton's method stops, and when it needs a new tangent. See Hairer and Wanner, Solving
//! Ordinary Differential Equations II, section IV.8.

use crate::real::{Mask, Real};

/// Iterations before a plain attempt gives way to a damped one. Hairer and Wanner advise 7 to 10.
pub const PLAIN_ITERATIONS: u32 = 8;

/// Iterations on lean tangents. A step that needs more may be one in which the terms that they leave out matter.
const LEAN_ITERATIONS: u32 = PLAIN_ITERATIONS / 2;

/// What ends an iteration that has not converged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It fails after this many iterations, or as soon as it diverges on a new tangent.
    Fail(u32),
    /// Real-time mode: the iterate is taken as it is after this many.
    Accept(u32),
}

impl Limit {
    /// The real-time cap if there is one, and else failure after `iterations`.
    #[inline(always)]
    pub fn of(cap: Option<u32>, iterations: u32) -> Self {
        cap.map_or(Self::Fail(iterations), Self::Accept)
    }
}

/// What to do with one correction, in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict<M> {
    /// The correction is within the tolerances.
    pub converged: M,
    /// The iteration ends with this correction, converged or at the real-time cap.
    pub finished: M,
    /// The iteration ends without a result.
    pub failed: M,
    /// The correction is applied. One that leads away from the solution is not.
    pub apply: M,
    /// The next iteration needs a new tangent.
    pub renew: M,
}

/// Judges the corrections of one step by their squared norms, in which 1 is the tolerance.
#[derive(Clone, Copy, Debug)]
pub struct Convergence<R> {
    limit: Limit,
    monotonic: bool,
    iteration: u32,
    previous: R,
}

impl<R: Real> Convergence<R> {
    #[inline(always)]
    pub fn new(limit: Limit) -> Self {
        Self { limit, monotonic: true, iteration: 0, previous: R::of(f64::INFINITY) }
    }

    /// The same test for an iteration that takes every correction, even one that has grown.
    #[inline(always)]
    pub fn non_monotonic(limit: Limit) -> Self {
        Self { monotonic: false, ..Self::new(limit) }
    }

    /// Whether a lean tangent will still do.
    #[inline(always)]
    pub fn is_early(&self) -> bool {
        self.iteration < LEAN_ITERATIONS
    }

    /// `fresh` tells where the correction came from a tangent at the present iterate.
    #[inline(always)]
    pub fn judge(&mut self, squared_norm: R, fresh: R::Mask) -> Verdict<R::Mask> {
        self.iteration += 1;
        let converged = squared_norm.at_most(R::of(1.0));
        if converged.all() {
            return Verdict { converged, finished: converged, failed: !converged, apply: converged, renew: !converged };
        }
        let grew = self.previous.less(squared_norm) & Mask::of(self.monotonic);
        let (hopeless, capped) = match self.limit {
            Limit::Fail(most) => (grew & fresh | R::Mask::of(self.iteration == most), R::Mask::of(false)),
            Limit::Accept(most) => (Mask::of(false), Mask::of(self.iteration == most)),
        };
        let failed = !converged & (hopeless | !squared_norm.finite());
        let finished = converged | capped & !failed;
        // At the present rate of convergence, the next correction would still be too large.
        let renew = !converged & self.previous.less(squared_norm * squared_norm);
        self.previous = R::select(grew, R::of(f64::INFINITY), squared_norm);
        Verdict { converged, finished, failed, apply: finished | !failed & !grew, renew }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on the last of some corrections, which all came from old tangents or all from new ones.
    fn last(mut convergence: Convergence<f64>, fresh: bool, squared_norms: &[f64]) -> Verdict<bool> {
        squared_norms.iter().map(|&norm| convergence.judge(norm, fresh)).reduce(|_, next| next).unwrap()
    }

    const GO_ON: Verdict<bool> =
        Verdict { converged: false, finished: false, failed: false, apply: true, renew: false };

    fn plain() -> Convergence<f64> {
        Convergence::new(Limit::Fail(4))
    }

    #[test]
    fn a_correction_within_the_tolerance_is_the_last() {
        assert_eq!(last(plain(), false, &[1e6, 1.0]), Verdict { converged: true, finished: true, ..GO_ON });
        assert_eq!(last(plain(), false, &[1.01]), GO_ON);
    }

    #[test]
    fn a_tangent_is_kept_only_if_one_more_iteration_will_do() {
        assert_eq!(last(plain(), false, &[1e6, 999.0]), GO_ON);
        assert_eq!(last(plain(), false, &[1e6, 1001.0]), Verdict { renew: true, ..GO_ON });
    }

    #[test]
    fn growth_drops_an_old_tangent_and_fails_a_new_one() {
        assert_eq!(last(plain(), false, &[10.0, 20.0]), Verdict { apply: false, renew: true, ..GO_ON });
        assert_eq!(last(plain(), false, &[10.0, 20.0, 30.0]), GO_ON, "a dropped correction sets no standard");
        assert!(last(plain(), true, &[10.0, 20.0]).failed);
        let tolerant = Convergence::non_monotonic(Limit::Fail(4));
        assert_eq!(last(tolerant, true, &[10.0, 20.0]), Verdict { renew: true, ..GO_ON });
    }

    #[test]
    fn the_limit_fails_an_iteration_and_the_cap_ends_it() {
        let slow = [16.0, 8.0, 4.0, 2.0];
        assert!(!last(plain(), true, &slow[..3]).failed);
        assert!(last(plain(), true, &slow).failed);
        let capped = last(Convergence::new(Limit::Accept(2)), true, &[10.0, 20.0]);
        assert_eq!(capped, Verdict { finished: true, renew: true, ..GO_ON });
    }

    #[test]
    fn a_correction_that_is_not_finite_fails_even_at_the_cap() {
        for norm in [f64::NAN, f64::INFINITY] {
            let verdict = last(Convergence::new(Limit::Accept(1)), false, &[norm]);
            assert!(verdict.failed && !verdict.apply && !verdict.finished);
        }
    }

    #[cfg(feature = "batch")]
    #[test]
    fn each_lane_is_judged_as_it_would_be_alone() {
        use crate::batch::lanes::Lanes;
        let histories = [[1e6, 0.5], [1e6, 1001.0], [10.0, 20.0], [10.0, f64::NAN]];
        let mut together = Convergence::<Lanes>::new(Limit::Fail(4));
        let norms = |iteration: usize| Lanes::from_array(core::array::from_fn(|lane| histories[lane % 4][iteration]));
        together.judge(norms(0), Mask::of(false));
        let Verdict { converged, finished, failed, apply, renew } = together.judge(norms(1), Mask::of(false));
        for (lane, history) in histories.iter().enumerate() {
            let [converged, finished, failed, apply, renew] =
                [converged, finished, failed, apply, renew].map(|mask| mask.to_bitmask() >> lane & 1 == 1);
            assert_eq!(Verdict { converged, finished, failed, apply, renew }, last(plain(), false, history));
        }
    }
}
