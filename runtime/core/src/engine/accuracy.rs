//! Estimates the local error of a solved step.
//!
//! The trapezoidal rule errs by a twelfth of the step, times the difference between the rate's change in
//! this step and in the one before. That overstates the error of a stiff unknown, so an estimate that is too
//! large is filtered through the step's own tangent. See Hairer and Wanner, Solving Ordinary Differential
//! Equations II, section IV.8.

use flatmech_layout::{Integrator, Layout, Role, Substeps, Unknown};

use super::{Engine, Work};
use crate::real::{Mask, Real};
use crate::system::{Arithmetic, System};

/// The trapezoidal rule's error constant.
const ERROR_CONSTANT: f64 = 1.0 / 12.0;
/// An estimate below this share of the tolerance already lets the next part grow, and is not worth filtering.
const WORTH_FILTERING: f64 = 0.1;
/// A filter that leaves less than this share of an estimate has found a stiff unknown ringing.
const RINGING: f64 = 0.5;

/// What each of a filter's corrections leaves of the allowance for those before it.
const JUMP_MEMORY: f64 = 0.95;

/// The largest error of a step.
#[derive(Clone, Copy, Debug)]
pub struct LocalError {
    pub unknown: usize,
    /// The error divided by what the tolerance allows.
    pub excess: f64,
}

/// What the tolerance is a share of, until the unknown has been larger. It is too little to matter in a machine.
pub fn least_range(unknown: &Unknown) -> f64 {
    match unknown.role {
        // A speed that crosses the machine, or turns a radian, in ten seconds.
        Role::Coordinate => 0.1 * unknown.size,
        Role::Pressure => 1e5,
        Role::State => 1e-3 * unknown.size,
        Role::Loop | Role::Drive | Role::Work => f64::INFINITY,
    }
}

/// Hands `each` the row of every speed and state, and the slots of its value and its rate.
#[cfg_attr(not(for_size), inline(always))]
fn each_integrated(layout: &Layout, mut each: impl FnMut(usize, usize, usize)) {
    for index in 0..layout.coordinates {
        each(index, layout.speeds().start + index, layout.accelerations().start + index);
    }
    for index in 0..layout.states {
        each(layout.state_rows().start + index, layout.state_slots().start + index, layout.rates().start + index);
    }
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// The largest that an unknown has been, with its value now.
    #[inline(always)]
    fn range(&self, row: usize, value: usize) -> R {
        let (description, value) = (self.description(), self.state.point[value]);
        // A void drives the state of oil far below zero, and must not loosen the tolerance of its pressure.
        let cavitates = description.cavitates && description.unknowns[row].role == Role::Pressure;
        self.state.ranges[row].larger(if cavitates { value } else { value.magnitude() })
    }

    /// An unknown's unfiltered error, divided by the step and the error constant.
    #[cfg_attr(not(for_size), inline(always))]
    fn roughness(&self, layout: &Layout, row: usize, rate: usize) -> R {
        let (new, old) = (self.state.point[rate] - self.scratch.saved[rate], self.state.rate_changes[row]);
        match layout.substeps {
            Substeps::Trapezoidal(count) if row >= layout.coordinates => (new - old) * (1.0 / (count * count) as f64),
            // Euler's rule errs by half of a substep, times the change in the rate.
            Substeps::Euler(count) if row >= layout.coordinates => new * (0.5 / ERROR_CONSTANT / count as f64),
            _ => new - old,
        }
        .magnitude()
    }

    /// Scales the last changes to a step that is `ratio` times as long.
    pub(super) fn scale_changes(&mut self, ratio: f64) {
        self.state.rate_changes.iter_mut().for_each(|change| *change = *change * ratio);
        self.state.defects.iter_mut().for_each(|defect| *defect = *defect * (ratio * ratio));
    }
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// The lanes in which even the unfiltered estimate is within the tolerance.
    #[inline(always)]
    pub fn is_smooth(&self) -> R::Mask {
        let Some(tolerance) = self.control.settings.tolerance else { return Mask::of(true) };
        let (scale, mut rough) = (self.control.scheme.step * ERROR_CONSTANT / tolerance, R::Mask::of(false));
        each_integrated(
            self.work.layout(),
            #[inline(always)]
            |row, value, rate| {
                rough |= self.work.range(row, value).less(self.work.roughness(self.work.layout(), row, rate) * scale);
            },
        );
        !rough
    }

    /// Keeps what the next estimate needs of an accepted step, in some lanes.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn note_progress(&mut self, lanes: R::Mask) {
        if self.control.settings.tolerance.is_none() {
            return;
        }
        let work = &mut self.work;
        each_integrated(
            work.layout(),
            #[inline(always)]
            |row, value, rate| {
                let change = work.state.point[rate] - work.scratch.saved[rate];
                work.state.rate_changes[row] = R::select(lanes, change, work.state.rate_changes[row]);
                work.state.ranges[row] = R::select(lanes, work.range(row, value), work.state.ranges[row]);
            },
        );
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    /// A filter moves the state by noise, and the ripples of that are not worth following. So an error may be as large as
    /// the recent moves from the point `before`.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn allow_for_jump(&mut self, before: &[f64], tolerance: f64) {
        let (unknowns, per_error) = (&self.description().unknowns, 1.0 / tolerance);
        each_integrated(
            self.layout(),
            #[inline(always)]
            |row, value, _| {
                let remembered = (JUMP_MEMORY * self.state.ranges[row]).larger(least_range(&unknowns[row]));
                self.state.ranges[row] = remembered.larger((self.state.point[value] - before[value]).abs() * per_error);
            },
        );
    }
}

impl Work<'_, dyn System, f64> {
    /// The largest of some errors, which `error` gives from an unknown's row and the slots of its value and rate.
    fn largest(&self, tolerance: f64, error: impl Fn(usize, usize, usize) -> f64) -> LocalError {
        let mut largest = LocalError { unknown: 0, excess: 0.0 };
        each_integrated(
            self.layout(),
            #[inline(always)]
            |row, value, rate| {
                let excess = error(row, value, rate) / (tolerance * self.range(row, value));
                if excess > largest.excess || excess.is_nan() {
                    largest = LocalError { unknown: row, excess: if excess.is_nan() { f64::INFINITY } else { excess } };
                }
            },
        );
        largest
    }

    pub(super) fn unfiltered_error(&self, step: f64, tolerance: f64) -> LocalError {
        let layout = self.layout();
        self.largest(tolerance, |row, _, rate| self.roughness(layout, row, rate) * step * ERROR_CONSTANT)
    }

    /// Adds the unfiltered error to the integration rule. The values stay, so the rates give way.
    fn shift_rule(&mut self, step: f64, gain: f64) {
        let layout = self.layout();
        each_integrated(layout, |row, value, rate| {
            let (new, old) = (self.state.point[rate] - self.scratch.saved[rate], self.state.rate_changes[row]);
            self.state.point[rate] -= gain * step * ERROR_CONSTANT * (new - old);
            if row < layout.coordinates {
                let position_error = step * ERROR_CONSTANT * 0.5 * step * (new + old);
                self.state.point[value] -= gain * position_error;
                self.state.point[rate] -= gain * gain * position_error;
            }
        });
    }
}

impl Engine<'_, dyn System> {
    /// The error of the step just solved. If `may_damp`, it also takes two thirds off any ringing that it finds.
    /// An estimate that passes is filtered only if `may_grow`, as nothing else hangs on how small it is.
    pub(super) fn local_error(&mut self, tolerance: f64, may_damp: bool, may_grow: bool) -> LocalError {
        let (layout, scheme) = (self.work.layout(), self.control.scheme);
        let plain = self.work.unfiltered_error(scheme.step, tolerance);
        let has_tangent = layout.integrator == Integrator::Implicit && layout.substeps == Substeps::Unified;
        if plain.excess < if may_grow { WORTH_FILTERING } else { 1.0 } || !has_tangent {
            return plain;
        }
        // One Newton iteration on the shifted rule moves the point by the filtered error.
        self.work.scratch.unfiltered.copy_from_slice(self.work.state.point);
        self.work.shift_rule(scheme.step, scheme.gain);
        if layout.method.partitions_coordinates() {
            self.work.linearise();
            self.work.factor();
        } else {
            self.work.evaluate();
        }
        self.work.solve();
        self.work.correct(1.0, scheme.gain);
        if layout.projects_speeds() {
            self.work.project(scheme.gain, false);
        }
        let moved = |_, value: usize, _| (self.work.state.point[value] - self.work.scratch.unfiltered[value]).abs();
        let filtered = self.work.largest(tolerance, moved);
        // The shifted rule is the more damped of the two. Without a projection it would leave the loops' speeds open.
        let keeps_loops = !layout.method.partitions_coordinates() || layout.constraints == 0;
        if !(may_damp && keeps_loops && filtered.excess < RINGING * plain.excess) {
            self.work.state.point.copy_from_slice(self.work.scratch.unfiltered);
        }
        if filtered.excess < plain.excess { filtered } else { plain }
    }
}
