//! What follows a failed attempt: a damped Newton iteration, then ever shorter steps. The work is bounded.

use flatmech_layout::{Integrator, Role, Substeps};

use super::Engine;
use super::scheme::{Predictor, Scheme};
use crate::error::Fault;
use crate::system::System;

/// A valve's seat or a stop costs the damped iteration a few passes each; more than this will not help.
const DAMPED_ITERATIONS: u32 = 25;
/// A line search halves its step down to a thousandth, then finds a kink to a sixty-fourth of that.
const BACKTRACKS: u32 = 10;
const BISECTIONS: u32 = 6;
/// The equations count as linear while the gain from a correction is within this share of what the tangent foretold.
const LINEAR: f64 = 0.1;
/// A step is halved at most this many times over: from 1 ms to 4 ns, where oil is no longer stiff.
const HALVINGS: u32 = 18;
/// From this depth on the parts are backward Euler steps. A law with a kink can leave the
/// trapezoidal rule a rate so large that it overshoots at any length.
const FIRST_ORDER_DEPTH: u32 = 3;
/// A pressure whose rate would carry it by 1 bar in a step, first one way and then the other, rings.
const RINGING: f64 = 1e5;
/// The most parts tried for one step: enough to reach the full depth about ten times.
const ATTEMPTS: u32 = 400;

impl Engine<'_, dyn System> {
    /// Finishes a step whose plain attempt failed, or goes back to where it started.
    pub fn recover(&mut self, fault: Fault) -> Result<(), Fault> {
        self.work.restore();
        let (scheme, settings) = (self.control.scheme, self.control.settings);
        let retry = self.work.layout().integrator == Integrator::Implicit && settings.max_iterations.is_none();
        let result = match fault {
            Fault::NotConverged(..) | Fault::NotFinite(_) if retry && self.control.stepping => {
                self.work.scratch.before_split.copy_from_slice(self.work.state.point);
                let result = self.subdivide(scheme.step, self.control.clock.next(), 0, false, &mut 0);
                match result {
                    Ok(()) => self.finish_step(),
                    Err(_) => self.work.state.point.copy_from_slice(self.work.scratch.before_split),
                }
                self.control.statistics.recoveries += u64::from(result.is_ok());
                result
            }
            _ => Err(fault),
        };
        self.abandon_step();
        if result.is_ok() {
            self.work.expect_ringing();
        }
        result
    }

    /// Forgets the attempts at a step, and goes on from the point in whole steps.
    pub(super) fn abandon_step(&mut self) {
        // A step that failed for good must not count toward the next one's iterations.
        (self.control.stepping, self.control.counted_iterations) = (true, self.control.statistics.iterations);
        self.use_scheme(Scheme::new(self.control.clock.step, self.control.settings.damping));
        self.work.clear_history();
        self.work.state.longest_part[0] = f64::INFINITY;
    }

    /// Advances by `length` to the time `end` in whatever way converges, however large the error.
    pub(super) fn solve_regardless(&mut self, length: f64, end: f64) -> Result<(), Fault> {
        match self.work.layout().integrator {
            Integrator::Rk4 => self.solve_to(end).and_then(|()| self.accept()),
            Integrator::Implicit => self.subdivide(length, end, 0, true, &mut 0),
        }
    }

    /// Solves a step by the slower and surer iteration.
    pub(super) fn solve_carefully(&mut self, end: f64) -> Result<(), Fault> {
        if self.work.layout().method.partitions_coordinates() {
            self.double_step(end, true)
        } else {
            self.stiffen_if_singular();
            self.damped_newton(end)
        }
    }

    /// Advances by `length` to the time `end`. Once a pressure has rung, it does so by `backward_euler` steps.
    fn subdivide(
        &mut self,
        length: f64,
        end: f64,
        depth: u32,
        backward_euler: bool,
        attempts: &mut u32,
    ) -> Result<(), Fault> {
        let unified = self.work.layout().substeps == Substeps::Unified;
        let first_order = unified && (backward_euler || depth >= FIRST_ORDER_DEPTH);
        self.use_scheme(if first_order {
            Scheme::backward_euler(length)
        } else {
            Scheme::new(length, self.control.settings.damping)
        });
        self.work.clear_history();
        self.work.save();
        *attempts += 1;
        let attempt = self.solve_carefully(end);
        let rings = unified && !first_order && attempt.is_ok() && self.pressure_rings(length);
        if !rings {
            match attempt.and_then(|()| self.accept()) {
                Err(Fault::NotConverged(..) | Fault::NotFinite(_)) if depth < HALVINGS && *attempts < ATTEMPTS => {}
                result => return result,
            }
        }
        self.work.restore();
        self.subdivide(length / 2.0, end - length / 2.0, depth + 1, backward_euler || rings, attempts)?;
        self.subdivide(length / 2.0, end, depth + 1, backward_euler || rings, attempts)
    }

    /// Whether a pressure has shot past its balance and turned back at much the same rate. A small
    /// volume behind a wide valve would go on doing so in every step.
    fn pressure_rings(&self, length: f64) -> bool {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        layout.state_rows().zip(layout.rates()).any(|(row, slot)| {
            let (old, new) = (self.work.scratch.saved[slot], self.work.state.point[slot]);
            unknowns[row].role == Role::Pressure && old * new < 0.0 && old.abs().min(new.abs()) * length > RINGING
        })
    }

    /// Newton's method with a new tangent in each iteration, which takes only as much of a
    /// correction as makes the next one smaller: Deuflhard's natural monotonicity test.
    fn damped_newton(&mut self, end: f64) -> Result<(), Fault> {
        let (layout, scheme) = (self.work.layout(), self.control.scheme);
        self.work.predict(&scheme, end, Predictor::Constant);
        for _ in 0..DAMPED_ITERATIONS {
            self.control.statistics.iterations += 1;
            self.control.statistics.tangents += 1;
            self.substeps()?;
            self.work.linearise();
            self.work.factor();
            self.work.solve();
            let squared_norm = self.work.squared_norm();
            if squared_norm <= 1.0 {
                self.work.correct(1.0, scheme.gain);
                if layout.projects_speeds() {
                    self.work.project(scheme.gain, true);
                }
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
        self.work.correct(share, self.control.scheme.gain);
        self.substeps()?;
        self.work.evaluate();
        self.work.solve();
        Ok(crate::math::sqrt(self.work.squared_norm() / squared_norm))
    }
}
