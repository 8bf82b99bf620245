//! The slower and surer iteration, for an attempt at which the plain one has failed. Its work is bounded.

use super::Engine;
use super::scheme::Predictor;
use crate::error::Fault;
use crate::system::System;

/// A valve's seat or a stop costs the damped iteration a few passes each; more than this will not help.
const DAMPED_ITERATIONS: u32 = 25;
/// A line search halves its step down to a thousandth, then finds a kink to a sixty-fourth of that.
const BACKTRACKS: u32 = 10;
const BISECTIONS: u32 = 6;
/// The equations count as linear while the gain from a correction is within this share of what the tangent foretold.
const LINEAR: f64 = 0.1;

impl Engine<'_, dyn System> {
    /// Solves a step by the slower and surer iteration.
    pub(super) fn solve_carefully(&mut self, end: f64) -> Result<(), Fault> {
        if self.work.layout().method.partitions_coordinates() {
            self.double_step(end, true)
        } else {
            if self.work.layout().projects_speeds() {
                self.work.linearise();
                self.look_for_singular_pose();
            }
            self.damped_newton(end)
        }
    }

    /// Newton's method with a new tangent in each iteration, which takes only as much of a
    /// correction as makes the next one smaller: Deuflhard's natural monotonicity test.
    fn damped_newton(&mut self, end: f64) -> Result<(), Fault> {
        let scheme = self.control.scheme;
        self.work.predict(&scheme, end, Predictor::Constant);
        self.shed_redundant_load();
        for _ in 0..DAMPED_ITERATIONS {
            self.control.statistics.iterations += 1;
            self.control.statistics.tangents += 1;
            self.substeps()?;
            self.work.linearise();
            self.work.factor();
            let squared_norm = self.work.solve();
            if squared_norm <= 1.0 {
                self.work.correct(scheme.gain);
                self.work.project(scheme.gain, true);
                return Ok(());
            }
            let fault = self.work.diagnose();
            if !squared_norm.is_finite() || !self.line_search(squared_norm)? {
                return Err(fault);
            }
        }
        Err(self.work.diagnose())
    }

    /// Takes the largest share of the correction that brings the iterate closer. Tells whether the
    /// equations are finite there.
    fn line_search(&mut self, squared_norm: f64) -> Result<bool, Fault> {
        self.work.scratch.search_origin.copy_from_slice(self.work.state.point);
        self.work.scratch.search_direction.copy_from_slice(self.work.scratch.correction);
        let as_foretold = |share: f64, left: f64| (left - (1.0 - share)).abs() < LINEAR * share;
        let (mut short, mut long) = (0.0, 2.0);
        for _ in 0..BACKTRACKS {
            let share = long / 2.0;
            let left = self.try_share(share, squared_norm)?;
            if left < 1.0 {
                if share == 1.0 || !as_foretold(share, left) {
                    return Ok(true);
                }
                short = share;
                break;
            }
            long = share;
        }
        // The tangent holds up to a kink, such as a valve's seat, and fails past it. Stopping short
        // would give the same tangent for ever, so the iterate goes just beyond.
        for _ in 0..BISECTIONS {
            let share = (short + long) / 2.0;
            *(if as_foretold(share, self.try_share(share, squared_norm)?) { &mut short } else { &mut long }) = share;
        }
        Ok(self.try_share(long, squared_norm)?.is_finite())
    }

    /// Moves by a share of the stored correction, and gives the next one's size against that one's.
    fn try_share(&mut self, share: f64, squared_norm: f64) -> Result<f64, Fault> {
        self.work.state.point.copy_from_slice(self.work.scratch.search_origin);
        self.work.scratch.correction.copy_from_slice(self.work.scratch.search_direction);
        self.work.correct_by(share, self.control.scheme.gain);
        self.substeps()?;
        self.work.evaluate();
        Ok(crate::math::sqrt(self.work.solve() / squared_norm))
    }
}
