//! Starts and steps any [`System`]. Nothing here allocates: all arrays are cut from one block.
//!
//! A step goes through these stages:
//! 1. `inputs` takes the inputs and samples, and lets the rates jump with them.
//! 2. `newton` solves the implicit rule of `scheme`, unless the model asks for `double_step` or `explicit`.
//! 3. If that fails, `recovery` damps the iteration and splits the step.

mod accelerations;
mod clock;
mod convergence;
pub mod dense;
mod double_step;
mod explicit;
mod inputs;
mod least_squares;
mod loops;
mod multirate;
mod newton;
mod pose;
mod recovery;
mod scheme;
mod start;
mod tangent;
mod watch;
mod work;

use flatmech_layout::{Integrator, Role};

use crate::error::Fault;
use crate::real::Real;
use crate::system::{Arithmetic, System};
use crate::{Settings, Statistics};
use clock::Clock;
pub use clock::steps_in;
pub use pose::{displace, rotation_vector};
use scheme::Scheme;
pub use start::{Freedom, Structure, scratch_length};
use tangent::TangentAge;
pub use watch::{Concern, RECORD, is_long_step};
#[cfg(feature = "batch")]
pub use work::Scratch;
pub use work::{State, Work, memory_length};

/// Steps between two clean-ups of round-off. It grows by about 1e-16 in each.
const RENORMALISING_PERIOD: u64 = 64;
/// How many position tolerances a gap may be open before the last correction, which closes it.
/// A turn within the tolerance moves the end of a long link by more than that.
const GAP_ALLOWANCE: f64 = 100.0;

/// Everything that a simulation keeps besides its arrays.
#[derive(Clone, Debug)]
pub struct Control<R = f64> {
    pub settings: Settings,
    pub statistics: Statistics,
    pub scheme: Scheme,
    pub clock: Clock,
    /// The iterations of all finished steps.
    pub counted_iterations: u64,
    /// False while the inputs are being taken, when a failure is not the step's.
    stepping: bool,
    pub tangent: TangentAge<R>,
    /// How many of the constraints are independent.
    pub rank: R,
    /// The smallest pivot among them at the last step, which falls toward a singular pose.
    pub smallest_pivot: f64,
    /// The same within the step under way, whose parts are all held to the pivot at its start.
    pub next_smallest_pivot: f64,
    /// The energy at the start, with what changes of parameters have added.
    pub given_energy: R,
}

impl<R: Real> Control<R> {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            statistics: Statistics::default(),
            scheme: Scheme::new(settings.step, settings.damping),
            clock: Clock::new(0.0, settings.step),
            counted_iterations: 0,
            stepping: true,
            tangent: TangentAge::expired(),
            rank: R::of(0.0),
            smallest_pivot: 0.0,
            next_smallest_pivot: 0.0,
            given_energy: R::of(0.0),
        }
    }
}

impl Control {
    #[inline(always)]
    pub fn independent_constraints(&self) -> usize {
        self.rank as usize
    }
}

/// Makes the decisions. Its [`Work`] does the arithmetic.
pub struct Engine<'a, S: ?Sized, R = f64> {
    pub work: Work<'a, S, R>,
    pub control: &'a mut Control<R>,
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Engine<'_, S, R> {
    #[inline(always)]
    pub fn finish_step(&mut self) {
        let Control { statistics, counted_iterations, .. } = &mut *self.control;
        statistics.steps += 1;
        statistics.most_iterations = statistics.most_iterations.max(statistics.iterations - *counted_iterations);
        *counted_iterations = statistics.iterations;
        if statistics.steps.is_multiple_of(RENORMALISING_PERIOD) {
            self.work.renormalise();
        }
        self.control.clock.ticks += 1;
        self.control.smallest_pivot = self.control.next_smallest_pivot;
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// One plain attempt at a step. If it fails, [`Engine::recover`] must follow.
    #[inline(always)]
    pub fn step(&mut self) -> Result<(), Fault> {
        let (layout, end) = (self.work.layout(), self.control.clock.next());
        self.work.save();
        if layout.integrator == Integrator::Rk4 {
            self.runge_kutta(end)?;
        } else if layout.method.partitions_coordinates() {
            self.double_step(end, false)?;
        } else if !self.newton(end, true, Self::substeps)? {
            return Err(self.work.diagnose());
        }
        self.accept()?;
        self.finish_step();
        Ok(())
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
}

impl Engine<'_, dyn System> {
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Fault> {
        let description = self.work.description();
        if let Some(complaint) = settings.complaint(description) {
            return Err(Fault::Setting(complaint));
        }
        for (weight, unknown) in self.work.state.weights.iter_mut().zip(description.unknowns.iter()) {
            *weight = match unknown.role {
                Role::Coordinate => 1.0 / settings.position_tolerance,
                Role::Pressure => 1.0 / settings.pressure_tolerance,
                Role::State => 1.0 / (settings.position_tolerance * unknown.size),
                Role::Loop | Role::Drive => 1.0 / (GAP_ALLOWANCE * settings.position_tolerance),
                Role::Work => 0.0,
            };
        }
        self.control.settings = settings;
        self.work.clear_history();
        self.use_step(settings.step);
        Ok(())
    }

    /// Takes steps of this length from now on.
    pub fn use_step(&mut self, step: f64) {
        self.control.clock = Clock::new(self.work.state.point[self.work.layout().time()], step);
        self.use_scheme(Scheme::new(step, self.control.settings.damping));
    }

    fn use_scheme(&mut self, scheme: Scheme) {
        self.control.scheme = scheme;
        self.control.tangent = TangentAge::expired();
        self.work.set_gain(scheme.gain);
        // A jump in an input is followed with the stored factors, so they must suit the gain.
        if self.work.description().anything_pushes() {
            self.work.linearise();
            self.work.factor();
        }
    }
}
