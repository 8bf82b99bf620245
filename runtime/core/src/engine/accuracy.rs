//! Estimates the local error of a solved step.
//!
//! The trapezoidal rule errs by a twelfth of the step, times the difference between the rate's change in
//! this step and in the one before. That overstates the error of a stiff unknown, so an estimate that is too
//! large is filtered through the step's own tangent. See Hairer and Wanner, Solving Ordinary Differential
//! Equations II, section IV.8.

use flatmech_layout::{Layout, Role, Substeps, Unknown};

use super::phases::{Arrays, Phase};
use super::{Engine, State, Work};
use crate::real::{Mask, Number, Real};
use crate::system::{Phases, System};

/// The trapezoidal rule's error constant.
const ERROR_CONSTANT: f64 = 1.0 / 12.0;
/// An estimate below this share of the tolerance already lets the next substep grow, and is not worth filtering.
const WORTH_FILTERING: f64 = 0.1;
/// A filter that leaves less than this share of an estimate has found a stiff unknown ringing.
const RINGING: f64 = 0.5;

/// In radians or metres: an error of a position that takes two iterations to filter.
const LARGE_SHIFT: f64 = 1e-6;

/// Speeds in a joint's usual size per second. Once any joint has been brisk, a creep in another is too little to matter.
/// Until then, each is held against the fastest that any has been, so that a small vibration is as accurate as a large one.
/// Below the second, the estimate would follow what Newton's method leaves.
const BRISK: f64 = 0.1;
const STILL: f64 = 1e-3;
/// What round-off leaves in a position, and in a state that follows one over some micrometres, as a seal's bristles do.
const POSITION_NOISE: f64 = 4.0 * f64::EPSILON;
const STATE_NOISE: f64 = 1e-10;

/// What each of a filter's corrections leaves of the allowance for those before it.
const JUMP_MEMORY: f64 = 0.95;

/// The largest error of a step.
#[derive(Clone, Copy, Debug)]
pub struct LocalError {
    pub unknown: usize,
    /// The error divided by what the tolerance allows.
    pub excess: f64,
    /// Whether it is a stiff unknown's ringing, of which the scratch's `smoothed` point has a third.
    pub rings: bool,
}

impl LocalError {
    pub const NONE: Self = Self { unknown: 0, excess: 0.0, rings: false };
}

/// What the tolerance is a share of, until the unknown has been larger. It is too little to matter in a machine.
pub fn least_range(unknown: &Unknown) -> f64 {
    match unknown.role {
        Role::Coordinate => STILL * unknown.size,
        Role::Pressure => 1e5,
        Role::State => 1e-3 * unknown.size,
        Role::Loop | Role::Drive | Role::Work => f64::INFINITY,
    }
}

/// The error that no shorter substep takes out of a speed or a state.
#[inline(always)]
pub fn noise<R: Number>(unknown: &Unknown, gain: R) -> R {
    match unknown.role {
        Role::Coordinate => gain * POSITION_NOISE * unknown.size,
        Role::State => R::of(STATE_NOISE * unknown.size),
        _ => R::of(0.0),
    }
}

/// Hands `each` the row of every speed and state, and the slots of its value and its rate.
#[cfg_attr(not(for_size), inline(always))]
pub(super) fn each_integrated(layout: &Layout, mut each: impl FnMut(usize, usize, usize)) {
    for index in 0..layout.coordinates {
        each(index, layout.speeds().start + index, layout.accelerations().start + index);
    }
    for index in 0..layout.states {
        each(layout.state_rows().start + index, layout.state_slots().start + index, layout.rates().start + index);
    }
}

impl<R: Number> Arrays<'_, '_, R> {
    /// The largest that an unknown has been, with its value now.
    #[inline(always)]
    pub(super) fn range(&self, row: usize, value: usize) -> R {
        let (description, value) = (self.description, self.state.point[value]);
        // A void drives the state of oil far below zero, and must not loosen the tolerance of its pressure.
        let cavitates = description.cavitates && description.unknowns[row].role == Role::Pressure;
        self.state.ranges[row].larger(if cavitates { value } else { value.magnitude() })
    }

    /// An unknown's unfiltered error, divided by the step and the error constant.
    #[cfg_attr(not(for_size), inline(always))]
    fn bend(&self, row: usize, rate: usize) -> R {
        let layout = self.layout();
        let (new, old) = (self.state.point[rate] - self.scratch.saved[rate], self.state.rate_changes[row]);
        match layout.substeps {
            Substeps::Trapezoidal(count) if row >= layout.coordinates => (new - old) * (1.0 / (count * count) as f64),
            // Euler's rule errs by half of a substep, times the change in the rate.
            Substeps::Euler(count) if row >= layout.coordinates => new * (0.5 / ERROR_CONSTANT / count as f64),
            _ => new - old,
        }
        .magnitude()
    }

    /// Positive if any bend, times `scale`, is larger than its unknown's range.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn excess(&self, scale: R) -> R {
        let mut excess = R::of(0.0);
        each_integrated(
            self.layout(),
            #[inline(always)]
            |row, value, rate| excess = excess.larger(self.bend(row, rate) * scale - self.range(row, value)),
        );
        excess
    }

    /// The largest of some errors in tolerances, and its row. `error` gives each from its row and the slots of its value and rate.
    #[inline(always)]
    fn largest(&self, tolerance: R, error: impl Fn(usize, usize, usize) -> R) -> [R; 2] {
        let (mut largest, mut worst, gain) = (R::of(0.0), R::of(0.0), self.state.point[self.layout().gain()]);
        each_integrated(
            self.layout(),
            #[inline(always)]
            |row, value, rate| {
                let allowed = tolerance * self.range(row, value) + noise(&self.description.unknowns[row], gain);
                let excess = error(row, value, rate) / allowed;
                // NaN becomes infinite too.
                let excess = excess.below(f64::INFINITY, excess, R::of(f64::INFINITY));
                (largest, worst) = (largest.larger(excess), largest.if_below(excess, R::of(row as f64), worst));
            },
        );
        [largest, worst]
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn largest_unfiltered_error(&mut self, step: R, tolerance: R) -> R {
        let [largest, row] = self.largest(tolerance, |row, _, rate| self.bend(row, rate) * step * ERROR_CONSTANT);
        self.scratch.worst_row[0] = row;
        largest
    }

    /// Keeps what the next estimate needs of an accepted step. `keep` chooses between a new value and the old.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn note_progress(&mut self, keep: impl Fn(R, R) -> R) {
        let layout = self.layout();
        each_integrated(
            layout,
            #[inline(always)]
            |row, value, rate| {
                let (range, State { point, rate_changes, ranges, speed_changes, .. }) =
                    (self.range(row, value), &mut *self.state);
                rate_changes[row] = keep(point[rate] - self.scratch.saved[rate], rate_changes[row]);
                ranges[row] = keep(range, ranges[row]);
                if row < layout.coordinates {
                    speed_changes[row] = keep(point[value] - self.scratch.saved[value], speed_changes[row]);
                }
            },
        );
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Lets the fastest joint set the least range of the others.
    #[inline(always)]
    pub(super) fn share_speed_ranges(&mut self) {
        if !R::of(BRISK).at_most(self.state.briskness[0]).all() {
            self.apart().widen_speed_ranges();
        }
    }

    #[inline(never)]
    fn widen_speed_ranges(&mut self) {
        let (unknowns, ranges) =
            (&self.description().unknowns, &mut self.state.ranges[..self.system.description().layout.coordinates]);
        let shares = ranges.iter().zip(unknowns.iter()).map(|(range, unknown)| *range * (1.0 / unknown.size));
        let fastest = shares.fold(R::of(if ranges.is_empty() { BRISK } else { 0.0 }), R::larger);
        self.state.briskness[0] = fastest.below(BRISK, fastest, R::of(BRISK));
        let least = self.state.briskness[0];
        ranges.iter_mut().zip(unknowns.iter()).for_each(|(range, unknown)| *range = range.larger(least * unknown.size));
    }

    /// Scales the last changes to a step that is `ratio` times as long.
    pub(super) fn scale_changes(&mut self, ratio: f64) {
        self.state
            .rate_changes
            .iter_mut()
            .chain(&mut *self.state.speed_changes)
            .for_each(|change| *change = *change * ratio);
        self.state.defects.iter_mut().for_each(|defect| *defect = *defect * (ratio * ratio));
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// The lanes in which even the unfiltered estimate is within the tolerance.
    #[inline(always)]
    pub fn is_within_tolerance(&mut self) -> R::Mask {
        let Some(tolerance) = self.control.settings.tolerance else { return Mask::of(true) };
        let scale = self.control.scheme.step * ERROR_CONSTANT / tolerance;
        !R::of(0.0).less(self.work.phase(Phase::Excess, &[R::of(scale)]))
    }

    /// Keeps what the next estimate needs of an accepted step, in some lanes.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn note_progress(&mut self, lanes: R::Mask) {
        if self.control.settings.tolerance.is_none() {
            return;
        }
        if R::LANES == 1 && lanes.all() {
            self.work.phase(Phase::NoteProgress, &[]);
        } else {
            self.work.arrays().note_progress(|new, old| R::select(lanes, new, old));
        }
        self.work.share_speed_ranges();
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    /// A filter moves the state by noise, and the ripples of that are not worth following. So an error may be as large as
    /// the recent moves from the point `before`.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn allow_for_jump(&mut self, before: &[f64], tolerance: f64) {
        let (unknowns, per_error, coordinates) =
            (&self.description().unknowns, 1.0 / tolerance, self.layout().coordinates);
        each_integrated(
            self.layout(),
            #[inline(always)]
            |row, value, _| {
                let least = if row < coordinates { BRISK * unknowns[row].size } else { least_range(&unknowns[row]) };
                let remembered = (JUMP_MEMORY * self.state.ranges[row]).larger(least);
                self.state.ranges[row] = remembered.larger((self.state.point[value] - before[value]).abs() * per_error);
            },
        );
    }
}

impl Work<'_, dyn System, f64> {
    pub(super) fn unfiltered_error(&mut self, step: f64, tolerance: f64) -> LocalError {
        let excess = self.phase(Phase::LargestError, &[step, tolerance]);
        LocalError { unknown: self.scratch.worst_row[0] as usize, excess, rings: false }
    }

    /// Adds the unfiltered error to the integration rule. The values stay, so the rates give way.
    /// Gives the largest error of a position.
    fn shift_rule(&mut self, step: f64, gain: f64) -> f64 {
        let (layout, mut largest) = (self.layout(), 0.0_f64);
        each_integrated(layout, |row, value, rate| {
            let (new, old) = (self.state.point[rate] - self.scratch.saved[rate], self.state.rate_changes[row]);
            let speed_change = self.state.point[value] - self.scratch.saved[value];
            self.state.point[rate] -= gain * step * ERROR_CONSTANT * (new - old);
            if row < layout.coordinates {
                // By the same rule as a pressure's, so that the oil which a piston displaces still matches its travel.
                let position_error = step * ERROR_CONSTANT * (speed_change - self.state.speed_changes[row]);
                self.state.point[value] -= gain * position_error;
                self.state.point[rate] -= gain * gain * position_error;
                largest = largest.max(position_error.abs());
            }
        });
        largest
    }
}

impl Engine<'_, dyn System> {
    /// The error of the step just solved. It leaves the point as it is.
    /// An estimate that passes is filtered only if `may_grow`, as nothing else hangs on how small it is.
    pub(super) fn local_error(&mut self, tolerance: f64, may_grow: bool) -> LocalError {
        let (layout, scheme) = (self.work.layout(), self.control.scheme);
        let plain = self.work.unfiltered_error(scheme.step, tolerance);
        if plain.excess < if may_grow { WORTH_FILTERING } else { 1.0 } || !layout.has_one_tangent() {
            return plain;
        }
        // One Newton iteration on the shifted rule moves the point by the filtered error.
        self.work.scratch.smoothed.copy_from_slice(self.work.state.point);
        let shift = self.work.shift_rule(scheme.step, scheme.gain);
        if layout.method.partitions_coordinates() {
            self.work.linearise();
            self.work.factor();
        } else {
            self.work.evaluate();
        }
        self.work.solve();
        self.work.correct(scheme.gain);
        if layout.constraints > 0 && shift > LARGE_SHIFT {
            // The loops give way to the shift by the penalty's share of it.
            self.work.evaluate();
            self.work.solve();
            self.work.correct(scheme.gain);
        }
        self.work.project(scheme.gain, false);
        self.work.state.point.swap_with_slice(self.work.scratch.smoothed);
        let arrays = self.work.arrays();
        let moved = |_, value: usize, _| (arrays.state.point[value] - arrays.scratch.smoothed[value]).abs();
        let [excess, row] = arrays.largest(tolerance, moved);
        // The shifted rule is the more damped of the two. Without a projection it would leave the loops' speeds open.
        let keeps_loops = !layout.method.partitions_coordinates() || layout.constraints == 0;
        let rings = keeps_loops && excess < RINGING * plain.excess;
        if excess < plain.excess { LocalError { unknown: row as usize, excess, rings } } else { plain }
    }
}
