//! Starts and steps any [`System`]. Nothing here allocates: all arrays are cut from one block.
//!
//! Most steps are one plain attempt, [`Engine::step`], which is inlined with the model's own code:
//! 1. `inputs` takes the inputs and samples, and lets the rates jump with them.
//! 2. `newton` solves the implicit rule of `scheme`, unless the model asks for `double_step` or `explicit`.
//! 3. `accuracy` estimates its error.
//!
//! Its arithmetic over whole arrays is in `phases`, for which each model has code of its own.
//!
//! If that fails, errs too much or meets an event, the `controller` takes the step in substeps.

mod accelerations;
mod accuracy;
mod breakpoints;
mod clock;
mod controller;
mod convergence;
mod damped;
mod damped_newton;
pub mod delays;
pub mod dense;
mod double_step;
mod events;
mod explicit;
mod ground;
mod inputs;
mod least_squares;
mod lengths;
mod limits;
mod loops;
mod multirate;
mod newton;
mod phases;
mod pose;
mod scheme;
mod start;
#[cfg(feature = "generic")]
mod stride;
mod substep;
mod switches;
mod tangent;
mod watch;
mod work;

use flatmech_layout::{Integrator, Role};

use crate::error::Fault;
use crate::real::Real;
use crate::system::{Phases, System};
use crate::{Settings, Statistics};
pub use clock::{Clock, steps_in};
pub use controller::Unfinished;
pub use events::stop_at;
pub use inputs::Feed;
pub use phases::Phase;
#[cfg(feature = "jit")]
pub use phases::{Arrays, Linear};
pub use pose::{displace, displacement, rotation_vector};
pub use scheme::Scheme;
pub use start::{Freedom, Solution, Structure, scratch_length};
pub use substep::{Observer, Substep};
use tangent::TangentAge;
pub use watch::{Concern, RECORD, is_long_step};
pub use work::{Scratch, State, Work, memory_length};
#[cfg(feature = "generic")]
pub use {
    breakpoints::{END_SLACK, instant},
    damped::NEGLIGIBLE,
    least_squares::scattered,
    start::{MULTIPLIER_SIZE, PASSES, Stage},
    stride::{Drift, Follower, Sight, Strides},
};

#[cfg(feature = "generic")]
pub const EVENT_ROUNDS: u32 = limits::LIMITS.event_rounds;
/// Steps between two clean-ups of round-off. It grows by about 1e-16 in each.
const RENORMALISING_PERIOD: u64 = 64;
/// How many position tolerances a gap may be open before the last correction, which closes it.
/// A turn within the tolerance moves the end of a long link by more than that.
const GAP_ALLOWANCE: f64 = 100.0;
/// In radians or metres: well above what round-off leaves in the gaps of a large machine's loops.
const POSITION_ROUND_OFF: f64 = 1e-12;

/// Everything that a simulation keeps besides its arrays.
#[derive(Clone, Debug)]
pub struct Control<R = f64> {
    pub settings: Settings,
    pub statistics: Statistics,
    pub scheme: Scheme,
    pub clock: Clock,
    /// The iterations of all finished steps.
    pub counted_iterations: u64,
    /// Whether the last step that was split ran out of attempts.
    pub exhausted: bool,
    pub tangent: TangentAge<R>,
    /// How many of the constraints are independent.
    pub rank: R,
    /// The smallest pivot among them at the last step, which falls toward a singular pose.
    pub smallest_pivot: f64,
    /// The same within the step under way, whose substeps are all held to the pivot at its start.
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
            exhausted: false,
            tangent: TangentAge::expired(),
            rank: R::of(0.0),
            smallest_pivot: 0.0,
            next_smallest_pivot: 0.0,
            given_energy: R::of(0.0),
        }
    }

    /// Whether steps are split to meet the tolerance. In real-time mode they are only measured against it.
    #[inline(always)]
    pub fn splits(&self) -> bool {
        self.settings.tolerance.is_some() && self.settings.max_iterations.is_none()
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

impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    #[cfg_attr(not(for_size), inline(always))]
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
    /// One plain attempt at a whole step, with inputs that `feed` has set. If it is unfinished,
    /// [`Engine::complete_step`] must follow.
    #[inline(always)]
    pub fn step(&mut self, feed: Feed<'_>, inputs: &[f64]) -> Result<(), Unfinished> {
        if self.needs_controller(feed, inputs) {
            return Err(Unfinished::Untried);
        }
        self.take_inputs(inputs).map_err(Unfinished::Refused)?;
        if self.is_event_near() {
            return Err(Unfinished::Untried);
        }
        self.work.save();
        let tangents = self.control.statistics.tangents;
        self.solve_to(self.control.clock.next()).map_err(Unfinished::Failed)?;
        if !self.is_within_tolerance() || self.is_event_due() {
            return Err(Unfinished::Solved);
        }
        self.accept().map_err(Unfinished::Failed)?;
        if self.control.statistics.tangents > tangents {
            self.mind_singular_poses();
        }
        self.finish_step();
        Ok(())
    }

    /// Solves from the saved point to the time `end`, by the model's method.
    #[cfg_attr(not(for_size), inline(always))]
    fn solve_to(&mut self, end: f64) -> Result<(), Fault> {
        let layout = self.work.layout();
        if layout.integrator == Integrator::Rk4 {
            self.runge_kutta(end)
        } else if layout.method.partitions_coordinates() {
            self.double_step(end, false)
        } else if self.newton(end, true, Self::substeps)? {
            Ok(())
        } else {
            Err(self.work.diagnose())
        }
    }

    /// The checks on a solved step, and what the next one needs of it.
    #[cfg_attr(not(for_size), inline(always))]
    fn accept(&mut self) -> Result<(), Fault> {
        let layout = self.work.layout();
        if !layout.method.closes_positions() && layout.constraints > 0 {
            self.watch_loops()?;
        }
        self.work.advance_lag_in(true, &self.control.scheme);
        self.note_progress(true);
        Ok(())
    }
}

impl Engine<'_, dyn System> {
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Fault> {
        let description = self.work.description();
        if let Some(complaint) = settings.complaint(description) {
            return Err(Fault::Setting(complaint));
        }
        let ranges = self.work.state.ranges.iter_mut().zip(description.unknowns.iter());
        ranges.for_each(|(range, unknown)| *range = range.max(accuracy::least_range(unknown)));
        self.release_switches()?;
        self.work.state.longest_substep[0] = f64::INFINITY;
        self.control.settings = settings;
        self.work.clear_history();
        self.use_step(settings.step);
        self.foresee_input_ranges();
        Ok(())
    }

    /// Takes steps of this length from now on.
    pub fn use_step(&mut self, step: f64) {
        self.control.clock = Clock::new(self.work.state.point[self.work.layout().time()], step);
        self.work.scale_changes(step / self.control.scheme.step);
        self.use_scheme(Scheme::new(step, self.control.settings.damping));
    }

    /// Sets each unknown's tolerance in Newton's method. Under error control, the iteration must leave less
    /// in a speed than the tolerance allows, and so less in a position the shorter the step is.
    fn weigh_unknowns(&mut self, step: f64) {
        let Settings { tolerance, position_tolerance, pressure_tolerance, .. } = self.control.settings;
        let (tolerance, unknowns) = (tolerance.unwrap_or(f64::INFINITY), &self.work.description().unknowns);
        for (weight, unknown) in self.work.state.weights.iter_mut().zip(unknowns.iter()) {
            let allowed = tolerance * accuracy::least_range(unknown) + accuracy::noise(unknown, 2.0 / step);
            *weight = match unknown.role {
                Role::Coordinate => 1.0 / position_tolerance.min((tolerance * step).max(POSITION_ROUND_OFF)),
                Role::Pressure => 1.0 / pressure_tolerance.min(allowed),
                Role::State => 1.0 / (position_tolerance * unknown.size).min(allowed),
                Role::Loop | Role::Drive => 1.0 / (GAP_ALLOWANCE * position_tolerance),
                Role::Work => 0.0,
            };
        }
    }

    fn use_scheme(&mut self, scheme: Scheme) {
        self.control.scheme = scheme;
        self.weigh_unknowns(scheme.step);
        self.control.tangent = TangentAge::expired();
        self.work.set_gain(scheme.gain);
        // A jump in an input is followed with the stored factors, so they must suit the gain.
        if self.work.description().anything_pushes() {
            self.work.approximate();
            self.work.factor();
        }
    }
}
