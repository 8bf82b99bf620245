//! What follows a failed attempt: a damped Newton iteration, then ever shorter steps. The work is bounded.

use flatmech_layout::{Integrator, Method, Role, Substeps};

use super::Engine;
use super::scheme::Scheme;
use crate::error::Fault;
use crate::system::System;

const CAREFUL_ITERATIONS: u32 = 25;
const BACKTRACKS: u32 = 10;
const BISECTIONS: u32 = 6;
/// The equations count as straight while the gain from a correction is within this share of what the tangent foretold.
const STRAIGHT: f64 = 0.1;
/// A step is halved at most this many times over.
const HALVINGS: u32 = 18;
/// From this depth on the parts are backward Euler steps. A law with a kink can leave the
/// trapezoidal rule a rate so large that it overshoots at any length.
const FIRST_ORDER_DEPTH: u32 = 3;
/// A pressure whose rate would carry it this many pascals in a step, first one way and then the other, rings.
const RINGING: f64 = 1e5;
/// The most parts tried for one step.
const ATTEMPTS: u32 = 400;

impl Engine<'_, dyn System> {
    /// Finishes a step whose plain attempt failed, or goes back to where it started.
    pub fn recover(&mut self, fault: Fault) -> Result<(), Fault> {
        self.work.restore();
        let (scheme, settings) = (self.control.scheme, self.control.settings);
        let retry = self.work.layout().integrator == Integrator::Implicit && settings.max_iterations.is_none();
        let result = match fault {
            Fault::NotConverged(..) | Fault::NotFinite(_) if retry && self.control.stepping => {
                self.work.origin.copy_from_slice(self.work.point);
                let result = self.cover(scheme.step, self.control.next_time(), 0, false, &mut 0);
                match result {
                    Ok(()) => self.finish_step(),
                    Err(_) => self.work.point.copy_from_slice(self.work.origin),
                }
                self.control.statistics.recoveries += u64::from(result.is_ok());
                result
            }
            _ => Err(fault),
        };
        // A step that failed for good must not count toward the next one's iterations.
        (self.control.stepping, self.control.counted) = (true, self.control.statistics.iterations);
        self.use_scheme(scheme);
        self.work.forget();
        if result.is_ok() {
            self.work.expect_ringing();
        }
        result
    }

    /// Advances by `length` to the time `end`. With `calm`, it does so by backward Euler steps.
    fn cover(&mut self, length: f64, end: f64, depth: u32, calm: bool, attempts: &mut u32) -> Result<(), Fault> {
        let unified = self.work.layout().substeps == Substeps::Unified;
        let first_order = unified && (calm || depth >= FIRST_ORDER_DEPTH);
        self.use_scheme(if first_order {
            Scheme::backward_euler(length)
        } else {
            Scheme::new(length, self.control.settings.damping)
        });
        self.work.forget();
        self.work.save();
        *attempts += 1;
        let attempt = if self.work.layout().method == Method::DoubleStep {
            self.double_step(end, true)
        } else {
            self.damped_newton(end)
        };
        let rings = unified && !first_order && attempt.is_ok() && self.pressure_rings(length);
        if !rings {
            match attempt.and_then(|()| self.accept()) {
                Err(Fault::NotConverged(..) | Fault::NotFinite(_)) if depth < HALVINGS && *attempts < ATTEMPTS => {}
                result => return result,
            }
        }
        self.work.restore();
        self.cover(length / 2.0, end - length / 2.0, depth + 1, calm || rings, attempts)?;
        self.cover(length / 2.0, end, depth + 1, calm || rings, attempts)
    }

    /// Whether a pressure has shot past its balance and turned back at much the same rate. A small
    /// volume behind a wide valve would go on doing so in every step.
    fn pressure_rings(&self, length: f64) -> bool {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        layout.state_rows().zip(layout.rates()).any(|(row, slot)| {
            let (old, new) = (self.work.saved[slot], self.work.point[slot]);
            unknowns[row].role == Role::Pressure && old * new < 0.0 && old.abs().min(new.abs()) * length > RINGING
        })
    }

    /// Newton's method with a new tangent in each iteration, which takes only as much of a
    /// correction as makes the next one smaller.
    fn damped_newton(&mut self, end: f64) -> Result<(), Fault> {
        let (layout, scheme) = (self.work.layout(), self.control.scheme);
        self.work.predict(&scheme, end, false);
        for _ in 0..CAREFUL_ITERATIONS {
            self.control.statistics.iterations += 1;
            self.control.statistics.tangents += 1;
            self.substeps()?;
            self.work.linearise();
            self.work.factor();
            self.work.solve();
            let miss = self.work.miss();
            if miss <= 1.0 {
                self.work.correct(1.0, scheme.gain);
                if layout.method == Method::AugmentedLagrangian && layout.constraints > 0 {
                    self.work.project(scheme.gain);
                }
                return Ok(());
            }
            let fault = self.work.diagnose();
            if !miss.is_finite() || !self.backtrack(miss)? {
                return Err(fault);
            }
        }
        Err(self.work.diagnose())
    }

    /// Takes the largest share of the correction that brings the iterate closer. Tells whether the
    /// equations are finite there.
    fn backtrack(&mut self, miss: f64) -> Result<bool, Fault> {
        self.work.iterate.copy_from_slice(self.work.point);
        self.work.direction.copy_from_slice(self.work.correction);
        let as_foretold = |share: f64, left: f64| (left - (1.0 - share)).abs() < STRAIGHT * share;
        let (mut short, mut long) = (0.0, 2.0);
        for _ in 0..BACKTRACKS {
            let share = long / 2.0;
            let left = self.try_share(share, miss)?;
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
            *(if as_foretold(share, self.try_share(share, miss)?) { &mut short } else { &mut long }) = share;
        }
        Ok(self.try_share(long, miss)?.is_finite())
    }

    /// Moves by a share of the stored correction, and gives the next one's size against that one's.
    fn try_share(&mut self, share: f64, miss: f64) -> Result<f64, Fault> {
        self.work.point.copy_from_slice(self.work.iterate);
        self.work.correction.copy_from_slice(self.work.direction);
        self.work.correct(share, self.control.scheme.gain);
        self.substeps()?;
        self.work.evaluate();
        self.work.solve();
        Ok(crate::math::sqrt(self.work.miss() / miss))
    }
}
