//! Starts and steps any [`System`]. Nothing here allocates: all arrays are cut from one block.

mod consistent;
pub mod dense;
mod double_step;
mod explicit;
mod least_squares;
mod loops;
mod multirate;
mod newton;
mod pose;
mod recovery;
mod scheme;
mod start;
mod work;

use flatmech_layout::{Integrator, Method, Role};

use crate::error::Fault;
use crate::math;
use crate::system::System;
use crate::{Settings, Statistics};
use newton::Tangent;
#[cfg(feature = "batch")]
pub use newton::{LONGEST_LIFE, PLAIN_ITERATIONS, longest_travel};
pub use pose::displace;
pub use scheme::Scheme;
pub use start::{Structure, scratch_length};
pub use work::{Work, memory_length};

/// Steps between two clean-ups of round-off.
pub const TIDY_PERIOD: u64 = 64;

/// Everything that a simulation keeps besides its arrays.
#[derive(Clone, Debug)]
pub struct Control {
    pub settings: Settings,
    pub statistics: Statistics,
    pub scheme: Scheme,
    /// The time is `epoch + ticks * step`, so that it gathers no round-off.
    epoch: f64,
    ticks: u64,
    /// The iterations of all finished steps.
    counted: u64,
    /// False while the inputs are being taken, when a failure is not the step's.
    stepping: bool,
    tangent: Tangent,
    /// How many of the constraints are independent.
    rank: usize,
    /// The smallest pivot among them at the last step, which falls toward a singular pose.
    margin: f64,
    /// The same within the step under way, whose parts are all held to the margin at its start.
    next_margin: f64,
    /// The energy at the start, with what changes of parameters have added.
    pub given_energy: f64,
}

impl Control {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            statistics: Statistics::default(),
            scheme: Scheme::new(settings.step, settings.damping),
            epoch: 0.0,
            ticks: 0,
            counted: 0,
            stepping: true,
            tangent: Tangent::EXPIRED,
            rank: 0,
            margin: 0.0,
            next_margin: 0.0,
            given_energy: 0.0,
        }
    }

    #[inline(always)]
    fn next_time(&self) -> f64 {
        self.epoch + (self.ticks + 1) as i64 as f64 * self.scheme.step
    }
}

/// How many steps of at most `step` cover `duration`, and whether they are of just that length.
pub fn steps_in(duration: f64, step: f64) -> (u64, bool) {
    let (ratio, nearest) = (duration / step, math::floor(duration / step + 0.5));
    let whole = (ratio - nearest).abs() <= 1e-9 * nearest.max(1.0);
    (if whole { nearest } else { math::floor(ratio) + 1.0 } as u64, whole)
}

pub struct Engine<'a, S: ?Sized> {
    pub work: Work<'a, S, f64>,
    pub control: &'a mut Control,
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// One plain attempt at a step. If it fails, [`Engine::recover`] must follow.
    #[inline(always)]
    pub fn step(&mut self) -> Result<(), Fault> {
        self.work.save();
        self.attempt(self.control.next_time())?;
        self.finish_step();
        Ok(())
    }

    #[inline(always)]
    fn attempt(&mut self, end: f64) -> Result<(), Fault> {
        let layout = self.work.layout();
        match (layout.integrator, layout.method) {
            (Integrator::Rk4, _) => self.runge_kutta(end)?,
            (_, Method::DoubleStep) => self.double_step(end, false)?,
            _ => self.newton(end)?,
        }
        self.accept()
    }

    /// The checks on a solved step, and what the next one needs of it.
    #[inline(always)]
    fn accept(&mut self) -> Result<(), Fault> {
        let layout = self.work.layout();
        if !layout.method.closes_positions() && layout.constraints > 0 {
            self.watch_loops()?;
        }
        self.work.advance_lag(&self.control.scheme);
        Ok(())
    }

    #[inline(always)]
    fn finish_step(&mut self) {
        let statistics = &mut self.control.statistics;
        statistics.steps += 1;
        statistics.most_iterations = statistics.most_iterations.max(statistics.iterations - self.control.counted);
        self.control.counted = statistics.iterations;
        self.control.ticks += 1;
        self.control.margin = self.control.next_margin;
        if statistics.steps.is_multiple_of(TIDY_PERIOD) {
            self.work.tidy();
        }
    }
}

impl Engine<'_, dyn System> {
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Fault> {
        let description = self.work.description();
        if let Some(complaint) = settings.complaint(description) {
            return Err(Fault::Setting(complaint));
        }
        for (weight, unknown) in self.work.weights.iter_mut().zip(description.unknowns.iter()) {
            *weight = match unknown.role {
                Role::Coordinate => 1.0 / settings.position_tolerance,
                Role::Pressure => 1.0 / settings.pressure_tolerance,
                Role::State => 1.0 / (settings.position_tolerance * unknown.size),
                Role::Loop | Role::Drive => 1.0 / (newton::GAP_ALLOWANCE * settings.position_tolerance),
                Role::Work => 0.0,
            };
        }
        self.control.settings = settings;
        self.work.forget();
        self.use_step(settings.step);
        Ok(())
    }

    /// Takes steps of this length from now on.
    pub fn use_step(&mut self, step: f64) {
        (self.control.epoch, self.control.ticks) = (self.work.point[self.work.layout().time()], 0);
        self.use_scheme(Scheme::new(step, self.control.settings.damping));
    }

    pub(super) fn use_scheme(&mut self, scheme: Scheme) {
        self.control.scheme = scheme;
        self.control.tangent = Tangent::EXPIRED;
        self.work.set_gain(scheme.gain);
        // A jump in an input is followed with the stored factors, so they must suit the gain.
        if self.work.description().anything_pushes() {
            self.work.linearise();
            self.work.factor();
        }
    }
}
