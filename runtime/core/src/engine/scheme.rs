//! The implicit integrator: generalised-α in its first-order form.
//!
//! Positions, speeds and states all follow one rule, so the oil that a piston displaces matches its
//! travel. With no damping the rule is the trapezoidal one. The iterate always satisfies the rule:
//! the predictor makes it so, and a correction moves each value and its rates together. Nothing is
//! ever found by subtracting absolute positions, so round-off does not grow as the step shrinks.

use core::ops::Range;

use flatmech_layout::Role;

use super::work::{State, Work};
use crate::real::Real;
use crate::system::{Arithmetic, System};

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

    /// The part of a value's change that does not depend on its new rate.
    #[inline(always)]
    fn carried<R: Real>(&self, old: R, lagged: R) -> R {
        if self.damped { old * self.change[1] + lagged * self.change[2] } else { old * self.change[1] }
    }
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Work<'_, S, R> {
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
        let (layout, extrapolating) = (self.layout(), predictor == Predictor::Extrapolating);
        let State { point, trend, lagged_speeds, lagged_accelerations, lagged_rates, defects, .. } = &mut self.state;
        if extrapolating && !scheme.damped {
            (layout.speeds().start..).zip(&**defects).for_each(|(slot, defect)| point[slot] += *defect);
        }
        let advance = |point: &mut [R], value: usize, rate: usize, lagged: R, trend: R| {
            let carried = scheme.carried(point[rate], lagged);
            point[rate] = if extrapolating { point[rate] + trend } else { carried * -scheme.gain };
            point[value] += carried + point[rate] * scheme.change[0];
        };
        for (index, (speed, acceleration)) in layout.speeds().zip(layout.accelerations()).enumerate() {
            let carried = scheme.carried(point[speed], lagged_speeds[index]);
            advance(point, speed, acceleration, lagged_accelerations[index], trend[index]);
            self.scratch.displacement[index] = carried + point[speed] * scheme.change[0];
        }
        for (slot, row) in layout.multipliers().zip(layout.closure_rows()).filter(|_| extrapolating) {
            point[slot] += trend[row];
        }
        for (index, (state, rate)) in layout.state_slots().zip(layout.rates()).enumerate() {
            advance(point, state, rate, lagged_rates[index], trend[layout.state_rows()][index]);
        }
        point[layout.time()] = R::of(end);
        self.displace(R::of(1.0));
    }

    /// The correction's squared norm, in tolerances. A constraint counts by its row, not its multiplier.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn squared_norm(&self) -> R {
        let layout = self.layout();
        let sum = |values: &[R], range: Range<usize>| {
            range.fold(R::of(0.0), |sum, index| {
                sum + (values[index] * self.state.weights[index]) * (values[index] * self.state.weights[index])
            })
        };
        sum(self.scratch.rows, layout.closure_rows())
            + sum(self.scratch.correction, layout.state_rows())
            + sum(self.scratch.correction, layout.force_rows())
    }

    /// Subtracts `share` of the correction from the unknowns.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn correct(&mut self, share: R, gain: f64) {
        let layout = self.layout();
        self.correct_pose(-share);
        self.subtract(layout.speeds(), layout.force_rows(), share * gain);
        self.subtract(layout.accelerations(), layout.force_rows(), share * (gain * gain));
        self.subtract(layout.multipliers(), layout.closure_rows(), share);
        self.subtract(layout.state_slots(), layout.state_rows(), share);
        self.subtract(layout.rates(), layout.state_rows(), share * gain);
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub fn subtract(&mut self, slots: Range<usize>, unknowns: Range<usize>, scale: R) {
        for (slot, unknown) in slots.zip(unknowns) {
            self.state.point[slot] -= self.scratch.correction[unknown] * scale;
        }
    }

    /// Projects the speeds and accelerations onto the constraints, with the step's own tangent.
    /// The rows are from before the last correction, which closed the gaps and so changed their
    /// rates by a known amount. Only the step's own projection is kept for the next step, and not an estimate's.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn project(&mut self, gain: f64, is_of_step: bool) {
        let layout = self.layout();
        // A loop over the two would not be unrolled, and so pass its numbers through memory.
        self.project_level(0, (layout.gap_speed_rows(), layout.speeds()), gain, is_of_step);
        self.project_level(1, (layout.gap_acceleration_rows(), layout.accelerations()), gain * gain, is_of_step);
        // The multipliers follow the accelerations, or the reactions would be of first order only.
        self.subtract(layout.multipliers(), layout.closure_rows(), R::of(1.0 / (gain * gain)));
        // So does the work of a drive's force.
        let unknowns = &self.description().unknowns;
        if unknowns.get(layout.coordinates).is_some_and(|first| first.role == Role::Drive) {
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

    /// Projects the speeds, which are level 0, or the accelerations. `rate` is their change for each unit of a position's.
    #[cfg_attr(not(for_size), inline(always))]
    fn project_level(
        &mut self,
        level: usize,
        (rows, slots): (Range<usize>, Range<usize>),
        rate: f64,
        is_of_step: bool,
    ) {
        let layout = self.layout();
        for (row, gap) in rows.clone().zip(layout.gap_rows()) {
            let closed = self.scratch.rows[gap] * rate;
            self.scratch.rows[row] -= closed;
        }
        self.system.project(
            self.state.constants,
            self.state.point,
            self.state.factors,
            &self.scratch.rows[rows],
            &mut self.scratch.correction[..layout.closure_rows().end],
        );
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
