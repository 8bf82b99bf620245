//! What follows a failed attempt: a damped Newton iteration, then ever shorter steps. The work is bounded.

use flatmech_layout::{Integrator, Method, Substeps};

use super::Engine;
use super::scheme::Scheme;
use crate::error::Fault;
use crate::system::System;

const CAREFUL_ITERATIONS: u32 = 25;
const BACKTRACKS: u32 = 10;
/// A step is halved at most this many times over.
const HALVINGS: u32 = 12;
/// From this depth on the parts are backward Euler steps. A law with a kink can leave the
/// trapezoidal rule a rate so large that it overshoots at any length.
const FIRST_ORDER_DEPTH: u32 = 3;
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
                let result = self.cover(scheme.step, self.control.next_time(), 0, &mut 0);
                match result {
                    Ok(()) => self.finish_step(),
                    Err(_) => self.work.point.copy_from_slice(self.work.origin),
                }
                self.control.statistics.recoveries += u64::from(result.is_ok());
                result
            }
            _ => Err(fault),
        };
        self.control.stepping = true;
        self.use_scheme(scheme);
        self.work.forget();
        if result.is_ok() {
            self.work.expect_ringing();
        }
        result
    }

    /// Advances by `length` to the time `end`.
    fn cover(&mut self, length: f64, end: f64, depth: u32, attempts: &mut u32) -> Result<(), Fault> {
        let first_order = depth >= FIRST_ORDER_DEPTH && self.work.layout().substeps == Substeps::Unified;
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
        match attempt.and_then(|()| self.accept()) {
            Err(Fault::NotConverged(..) | Fault::NotFinite(_)) if depth < HALVINGS && *attempts < ATTEMPTS => {
                self.work.restore();
                self.cover(length / 2.0, end - length / 2.0, depth + 1, attempts)?;
                self.cover(length / 2.0, end, depth + 1, attempts)
            }
            result => result,
        }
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

    /// Whether some share of the correction brings the iterate closer.
    fn backtrack(&mut self, miss: f64) -> Result<bool, Fault> {
        let (gain, mut share) = (self.control.scheme.gain, 1.0);
        self.work.iterate.copy_from_slice(self.work.point);
        self.work.direction.copy_from_slice(self.work.correction);
        for _ in 0..BACKTRACKS {
            self.work.correct(share, gain);
            self.substeps()?;
            self.work.evaluate();
            self.work.solve();
            if self.work.miss() < miss {
                return Ok(true);
            }
            self.work.point.copy_from_slice(self.work.iterate);
            self.work.correction.copy_from_slice(self.work.direction);
            share /= 2.0;
        }
        Ok(false)
    }
}
