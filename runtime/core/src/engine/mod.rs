//! Starts and steps any [`System`]. Nothing here allocates: all arrays are cut from one block.
//!
//! A step goes through these stages:
//! 1. `inputs` takes the inputs and samples, and lets the rates jump with them.
//! 2. `newton` solves the implicit rule of `scheme`, unless the model asks for `double_step` or `explicit`.
//! 3. `accuracy` estimates its error. If that is too large, or `breakpoints` finds one inside it, `parts` splits it.
//! 4. If an iteration fails, `recovery` damps it. Without error control, it also halves the step.

mod accelerations;
mod accuracy;
mod breakpoints;
mod clock;
mod convergence;
mod damped;
pub mod dense;
mod double_step;
mod explicit;
mod inputs;
mod least_squares;
mod loops;
mod multirate;
mod newton;
mod parts;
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
pub use clock::{Clock, steps_in};
pub use inputs::Feed;
pub use parts::{Moment, Setback};
pub use pose::{displace, rotation_vector};
pub use scheme::Scheme;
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
    /// False while the inputs are being taken, when a failure is not the step's.
    stepping: bool,
    /// Whether the last step that was split ran out of attempts.
    pub exhausted: bool,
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

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Engine<'_, S, R> {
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
    /// One plain attempt at a whole step, with inputs that `feed` has set. After a setback, [`Engine::overcome`] must follow.
    #[inline(always)]
    pub fn step(&mut self, feed: Feed<'_>, inputs: &[f64]) -> Result<(), Setback> {
        if self.needs_parts(feed, inputs) {
            return Err(Setback::NeedsParts);
        }
        self.take_inputs(inputs)?;
        self.work.save();
        self.solve_to(self.control.clock.next())?;
        if !self.is_smooth() {
            return Err(Setback::Rough);
        }
        self.accept()?;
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
        self.work.state.longest_part[0] = f64::INFINITY;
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
            let allowed = tolerance * accuracy::least_range(unknown);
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
