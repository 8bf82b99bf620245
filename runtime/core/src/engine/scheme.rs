//! The implicit integrator: generalised-α in its first-order form.
//!
//! Positions, speeds and states all follow one rule, so the oil that a piston displaces matches its
//! travel. With no damping the rule is the trapezoidal one. The iterate always satisfies the rule:
//! the predictor makes it so, and a correction moves each value and its rates together. Nothing is
//! ever found by subtracting absolute positions, so round-off does not grow as the step shrinks.

use core::ops::Range;

use flatmech_layout::Role;

use super::phases::{Arrays, Kernels, Linear, Phase};
use super::pose::{shift, turn};
use super::work::{State, Work};
use crate::real::{Number, Real};
use crate::system::{Phases, System};

/// A value this small is taken as zero, before it decays into the slow subnormal range.
pub const NEGLIGIBLE_SQUARE: f64 = 1e-120;
/// A projection at one end of a step alone breaks the trapezoidal rule's symmetry in time, and so drains energy
/// (Hairer, Symmetric projection methods, 2000). So a step begins by putting back the smooth part of what the last ones
/// took off, and only the ringing stays removed. This is the newest step's weight in that smooth part. A weight of one
/// would be exactly symmetric, and never stop ringing; this one takes 30% off it in each step.
const DEFECT_WEIGHT: f64 = 0.85;

#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub step: f64,
    /// How much a rate changes when its value is corrected by one.
    pub gain: f64,
    /// A value's change, per unit of its new, its old and its lagged rate.
    change: [f64; 3],
    /// The next lagged rate, from the same three.
    lag: [f64; 3],
    damped: bool,
}

/// The first guess at the end of a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Predictor {
    /// The accelerations and rates go on changing as they did.
    Extrapolating,
    /// The speeds and states stay where they are, which is safe however stiff they are.
    Constant,
}

impl Scheme {
    /// The weights are those of Jansen, Whiting and Hulbert (2000), for a spectral radius of `1 - damping`.
    pub fn new(step: f64, damping: f64) -> Self {
        let radius = 1.0 - damping;
        let (mass, force) = ((3.0 * radius - 1.0) / (2.0 * (radius + 1.0)), radius / (radius + 1.0));
        let gamma = 0.5 + force - mass;
        let lag = [1.0 - force, force, -mass].map(|share| share / (1.0 - mass));
        let change = [gamma * lag[0], gamma * lag[1], gamma * lag[2] + 1.0 - gamma].map(|share| share * step);
        Self { step, gain: 1.0 / change[0], change, lag, damped: damping > 0.0 }
    }

    /// First order, but it lets no ringing through and overshoots nothing.
    pub fn backward_euler(step: f64) -> Self {
        Self { step, gain: 1.0 / step, change: [step, 0.0, 0.0], lag: [1.0, 0.0, 0.0], damped: true }
    }

    pub fn is_damped(&self) -> bool {
        self.damped
    }
}

/// The rule's own arithmetic. What moves the pose answers as [`shift`] does.
impl<R: Number> Arrays<'_, '_, R> {
    /// Moves the point to the time `end`.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn predict(&mut self, end: R, gain: R, change: [R; 3], extrapolates: bool, is_damped: bool) -> R {
        let layout = self.layout();
        let State { point, trend, lagged_speeds, lagged_accelerations, lagged_rates, defects, .. } = &mut *self.state;
        if extrapolates && !is_damped && layout.projects_speeds() {
            (0..2 * layout.coordinates).for_each(|index| point[layout.speeds().start + index] += defects[index]);
        }
        // The part of a value's change that does not depend on its new rate.
        let carried = |old: R, lagged: &[R], index: usize| match is_damped {
            true => old * change[1] + lagged[index] * change[2],
            false => old * change[1],
        };
        let advance = |point: &mut [R], value: usize, rate: usize, carried: R, trend: R| {
            point[rate] = if extrapolates { point[rate] + trend } else { carried * -gain };
            point[value] += carried + point[rate] * change[0];
        };
        for index in 0..layout.coordinates {
            let (speed, acceleration) = (layout.speeds().start + index, layout.accelerations().start + index);
            let (of_pose, of_speed) = (
                carried(point[speed], lagged_speeds, index),
                carried(point[acceleration], lagged_accelerations, index),
            );
            advance(point, speed, acceleration, of_speed, trend[index]);
            self.scratch.displacement[index] = of_pose + point[speed] * change[0];
        }
        for (slot, row) in layout.multipliers().zip(layout.closure_rows()).filter(|_| extrapolates) {
            point[slot] += trend[row];
        }
        for index in 0..layout.states {
            let (state, rate) = (layout.state_slots().start + index, layout.rates().start + index);
            let of_state = carried(point[rate], lagged_rates, index);
            advance(point, state, rate, of_state, trend[layout.state_rows().start + index]);
        }
        point[layout.time()] = end;
        shift(self.description, point, self.scratch.displacement, R::of(1.0))
    }

    /// The correction's squared norm, in tolerances. A constraint counts by its row, not its multiplier.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn squared_norm(&self) -> R {
        let layout = self.layout();
        let sum = |values: &[R], range: Range<usize>| {
            range.map(|index| values[index] * self.state.weights[index]).fold(R::of(0.0), |sum, it| sum + it * it)
        };
        sum(self.scratch.rows, layout.closure_rows())
            + sum(self.scratch.correction, layout.state_rows())
            + sum(self.scratch.correction, layout.force_rows())
    }

    /// Subtracts `share` of the correction from the unknowns.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn correct(&mut self, share: R, gain: R) -> R {
        let layout = self.layout();
        self.subtract(layout.speeds(), layout.force_rows(), share * gain);
        self.subtract(layout.accelerations(), layout.force_rows(), share * (gain * gain));
        self.subtract(layout.multipliers(), layout.closure_rows(), share);
        self.subtract(layout.state_slots(), layout.state_rows(), share);
        self.subtract(layout.rates(), layout.state_rows(), share * gain);
        shift(self.description, self.state.point, self.scratch.correction, -share)
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn subtract(&mut self, slots: Range<usize>, unknowns: Range<usize>, scale: R) {
        for (value, correction) in self.state.point[slots].iter_mut().zip(&self.scratch.correction[unknowns]) {
            *value -= *correction * scale;
        }
    }

    /// Projects the speeds and accelerations onto the constraints, with the step's own tangent.
    /// The rows are from before the last correction, which closed the gaps and so changed their
    /// rates by a known amount. Only the step's own projection is kept for the next step, and not an estimate's.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn project(&mut self, gain: R, is_of_step: bool, kernels: &impl Kernels<R>) {
        let layout = self.layout();
        // A loop over the two would not be unrolled, and so pass its numbers through memory.
        self.project_level(0, (layout.gap_speed_rows(), layout.speeds()), gain, is_of_step, kernels);
        self.project_level(
            1,
            (layout.gap_acceleration_rows(), layout.accelerations()),
            gain * gain,
            is_of_step,
            kernels,
        );
        // The multipliers follow the accelerations, or the reactions would be of first order only.
        self.subtract(layout.multipliers(), layout.closure_rows(), R::of(1.0) / (gain * gain));
    }

    /// Projects the speeds, which are level 0, or the accelerations. `rate` is their change for each unit of a position's.
    #[cfg_attr(not(for_size), inline(always))]
    fn project_level(
        &mut self,
        level: usize,
        (rows, slots): (Range<usize>, Range<usize>),
        rate: R,
        is_of_step: bool,
        kernels: &impl Kernels<R>,
    ) {
        let layout = self.layout();
        for (row, gap) in rows.clone().zip(layout.gap_rows()) {
            let closed = self.scratch.rows[gap] * rate;
            self.scratch.rows[row] -= closed;
        }
        let read: [&[R]; 4] = [self.state.constants, self.state.point, self.state.factors, &self.scratch.rows[rows]];
        kernels(Linear::Projection, read, &mut self.scratch.correction[..layout.closure_rows().end]);
        self.subtract(slots, layout.force_rows(), R::of(1.0));
        if is_of_step {
            for (row, index) in layout.force_rows().zip(level * layout.coordinates..) {
                let (defect, new) = (self.state.defects[index], self.scratch.correction[row]);
                self.scratch.next_defects[index] = defect + (new - defect) * DEFECT_WEIGHT;
            }
        }
    }

    /// Guesses the next step's changes from the last two: a change that keeps its sign is
    /// extrapolated, and one that flips, as in ringing oil, flips back.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn note_trend(&mut self) {
        let layout = self.layout();
        for (slots, first) in
            [(layout.accelerations().start..layout.multipliers().end, 0), (layout.rates(), layout.state_rows().start)]
        {
            for (row, slot) in (first..).zip(slots) {
                let (old, new) = (self.state.change[row], self.state.point[slot] - self.scratch.saved[slot]);
                self.state.trend[row] = (old * new).below(0.0, old, new + new - old);
                self.state.change[row] = new;
            }
        }
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Hands `each` every lagged rate, with the true rate now and as it was saved.
    #[inline(always)]
    fn each_lagged(&mut self, mut each: impl FnMut(&mut R, R, R)) {
        let (layout, state) = (self.layout(), &mut self.state);
        for (slots, lagged) in [
            (layout.speeds(), &mut *state.lagged_speeds),
            (layout.accelerations(), state.lagged_accelerations),
            (layout.rates(), state.lagged_rates),
        ] {
            slots.zip(lagged).for_each(|(slot, lagged)| each(lagged, state.point[slot], self.scratch.saved[slot]));
        }
    }

    /// Moves the point to the end of the step.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn predict(&mut self, scheme: &Scheme, end: f64, predictor: Predictor) {
        let phase = Phase::Predict { extrapolates: predictor == Predictor::Extrapolating, is_damped: scheme.damped };
        let [new, old, lagged] = scheme.change;
        let turned = self.phase(phase, &[R::of(end), R::of(scheme.gain), R::of(new), R::of(old), R::of(lagged)]);
        turn(self.description(), self.state.point, self.scratch.displacement, R::of(1.0), turned);
    }

    /// Solves for the correction that cancels the rows, and gives its squared norm.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn solve(&mut self) -> R {
        self.phase(Phase::Solve, &[])
    }

    /// Subtracts the correction from the unknowns.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn correct(&mut self, gain: f64) {
        let turned = self.phase(Phase::Correct, &[R::of(gain)]);
        turn(self.description(), self.state.point, self.scratch.correction, R::of(-1.0), turned);
    }

    /// The same for a share of it.
    pub fn correct_by(&mut self, share: R, gain: f64) {
        let turned = self.arrays().correct(share, R::of(gain));
        turn(self.description(), self.state.point, self.scratch.correction, -share, turned);
    }

    /// Projects the speeds and accelerations, if the method does. At the end of a step, it notes the trend first.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn project(&mut self, gain: f64, is_of_step: bool) {
        let (layout, unknowns) = (self.layout(), &self.description().unknowns);
        if is_of_step || layout.projects_speeds() {
            self.phase(Phase::Project { is_of_step }, &[R::of(gain)]);
        }
        // The work of a drive's force follows its multiplier.
        if layout.projects_speeds() && unknowns[layout.coordinates].role == Role::Drive {
            self.find_rates();
            for (index, (state, rate)) in layout.state_slots().zip(layout.rates()).enumerate() {
                if unknowns[layout.state_rows()][index].role == Role::Work {
                    let change = self.scratch.rates[index] - self.state.point[rate];
                    self.state.point[state] += change * (1.0 / gain);
                    self.state.point[rate] += change;
                }
            }
        }
    }

    /// Expects the rates to change as they did in the last accepted substep.
    pub fn repeat_changes(&mut self) {
        self.state.change.copy_from_slice(self.state.rate_changes);
        self.state.trend.copy_from_slice(self.state.rate_changes);
    }

    /// After a step that had to be recovered, lets each rate that flipped in it flip back.
    pub fn expect_ringing(&mut self) {
        for (row, slot) in self.layout().state_rows().zip(self.layout().rates()) {
            let (old, new) = (self.scratch.before_split[slot], self.state.point[slot]);
            self.state.change[row] = (old * new).below(0.0, new - old, R::of(0.0));
            self.state.trend[row] = -self.state.change[row];
        }
    }

    /// Moves the lagged rates and the defects on, in the lanes whose step is accepted.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn advance_lag_in(&mut self, lanes: R::Mask, scheme: &Scheme) {
        for (defect, new) in self.state.defects.iter_mut().zip(&*self.scratch.next_defects).filter(|_| !scheme.damped) {
            *defect = R::select(lanes, *new, *defect);
        }
        if scheme.damped {
            self.each_lagged(|lagged, new, old| {
                *lagged =
                    R::select(lanes, new * scheme.lag[0] + old * scheme.lag[1] + *lagged * scheme.lag[2], *lagged);
            });
        }
    }

    /// Lets the lagged rates jump as the true ones have since the point was saved.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn carry_jump(&mut self, scheme: &Scheme) {
        if scheme.damped {
            self.each_lagged(|lagged, new, old| *lagged += new - old);
        }
    }

    /// Starts afresh from the point, as if no step had gone before.
    pub fn clear_history(&mut self) {
        self.state.change.fill(R::of(0.0));
        self.state.trend.fill(R::of(0.0));
        self.state.rate_changes.fill(R::of(0.0));
        self.state.speed_changes.fill(R::of(0.0));
        self.state.defects.fill(R::of(0.0));
        self.state.breakpoints.fill(R::of(f64::MIN));
        self.each_lagged(|lagged, new, _| *lagged = new);
    }

    /// Removes the round-off that cosines, sines and quaternions gather, and what has all but decayed.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn renormalise(&mut self) {
        let (description, layout) = (self.description(), self.layout());
        for ((&coordinate, cos), sin) in description.hinges.iter().zip(layout.cosines()).zip(layout.sines()) {
            (self.state.point[cos], self.state.point[sin]) =
                self.state.point[layout.positions().start + coordinate].cos_sin();
        }
        for (&first, scalar) in description.balls.iter().zip(layout.ball_scalars()) {
            let at = layout.positions().start + first;
            let slots = [scalar, at, at + 1, at + 2];
            let norm = slots
                .into_iter()
                .fold(R::of(0.0), |sum, slot| sum + self.state.point[slot] * self.state.point[slot])
                .root();
            slots.into_iter().for_each(|slot| self.state.point[slot] = self.state.point[slot] / norm);
        }
        let State { point, change, lagged_speeds, lagged_accelerations, lagged_rates, defects, .. } = &mut self.state;
        for values in
            [&mut point[layout.speeds().start..], change, defects, lagged_speeds, lagged_accelerations, lagged_rates]
        {
            values.iter_mut().for_each(|value| *value = (*value * *value).below(NEGLIGIBLE_SQUARE, R::of(0.0), *value));
        }
    }
}
