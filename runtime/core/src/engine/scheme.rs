//! The implicit integrator: generalised-α in its first-order form.
//!
//! Positions, speeds and states all follow one rule, so the oil that a piston displaces matches its
//! travel. With no damping the rule is the trapezoidal one. The iterate always satisfies the rule:
//! the predictor makes it so, and a correction moves each value and its rates together. Nothing is
//! ever found by subtracting absolute positions, so round-off does not grow as the step shrinks.

use core::ops::Range;

use flatmech_layout::Role;

use super::work::Work;
use crate::real::Real;
use crate::system::{Arithmetic, System};

/// A value this small is taken as zero, before it decays into the slow subnormal range.
const NEGLIGIBLE_SQUARE: f64 = 1e-120;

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

impl Scheme {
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
    /// The rates that have a lagged twin, with where each twin lies.
    #[inline(always)]
    fn lagging(&self) -> [(Range<usize>, usize); 2] {
        let layout = self.layout();
        [(layout.speeds().start..layout.accelerations().end, 0), (layout.rates(), 2 * layout.coordinates)]
    }

    /// Moves the pose by `scale` times the correction's first entries.
    #[inline(always)]
    pub fn displace(&mut self, scale: R) {
        super::displace(self.description(), self.point, self.correction, scale);
    }

    /// Moves the point to the end of the step. A bold guess lets the accelerations and rates go on
    /// changing as they did; a cautious one holds the speeds and states where they are.
    #[inline(always)]
    pub fn predict(&mut self, scheme: &Scheme, end: f64, bold: bool) {
        let (layout, count) = (self.layout(), self.layout().coordinates);
        let advance = |point: &mut [R], value: usize, rate: usize, lagged: R, trend: R| {
            let carried = scheme.carried(point[rate], lagged);
            point[rate] = if bold { point[rate] + trend } else { carried * -scheme.gain };
            point[value] += carried + point[rate] * scheme.change[0];
        };
        for index in 0..count {
            let speed = layout.speeds().start + index;
            let carried = scheme.carried(self.point[speed], self.lagged[index]);
            advance(self.point, speed, speed + count, self.lagged[count + index], self.trend[index]);
            self.correction[index] = carried + self.point[speed] * scheme.change[0];
        }
        for (slot, row) in layout.multipliers().zip(layout.closure_rows()).filter(|_| bold) {
            self.point[slot] += self.trend[row];
        }
        for index in 0..layout.states {
            let (state, rate) = (layout.state_slots().start + index, layout.rates().start + index);
            advance(
                self.point,
                state,
                rate,
                self.lagged[2 * count + index],
                self.trend[layout.state_rows().start + index],
            );
        }
        self.point[layout.time()] = R::of(end);
        self.displace(R::of(1.0));
    }

    /// The correction's squared size, in tolerances. A constraint counts by its row, not its multiplier.
    #[inline(always)]
    pub fn miss(&self) -> R {
        let layout = self.layout();
        let sum = |values: &[R], range: Range<usize>| {
            range.fold(R::of(0.0), |sum, index| {
                sum + (values[index] * self.weights[index]) * (values[index] * self.weights[index])
            })
        };
        sum(self.rows, layout.closure_rows())
            + sum(self.correction, layout.state_rows())
            + sum(self.correction, layout.force_rows())
    }

    /// Subtracts `share` of the correction from the unknowns.
    #[inline(always)]
    pub fn correct(&mut self, share: R, gain: f64) {
        let layout = self.layout();
        self.displace(-share);
        self.subtract(layout.speeds(), layout.force_rows(), share * gain);
        self.subtract(layout.accelerations(), layout.force_rows(), share * (gain * gain));
        self.subtract(layout.multipliers(), layout.closure_rows(), share);
        self.subtract(layout.state_slots(), layout.state_rows(), share);
        self.subtract(layout.rates(), layout.state_rows(), share * gain);
    }

    #[inline(always)]
    pub fn subtract(&mut self, slots: Range<usize>, unknowns: Range<usize>, scale: R) {
        for (slot, unknown) in slots.zip(unknowns) {
            self.point[slot] -= self.correction[unknown] * scale;
        }
    }

    /// Projects the speeds and accelerations onto the constraints, with the step's own tangent.
    /// The rows are from before the last correction, which closed the gaps and so changed their
    /// rates by a known amount.
    #[inline(always)]
    pub fn project(&mut self, gain: f64) {
        let layout = self.layout();
        let levels = [
            (layout.gap_speed_rows(), layout.speeds(), gain),
            (layout.gap_acceleration_rows(), layout.accelerations(), gain * gain),
        ];
        for (rows, slots, factor) in levels {
            for (row, gap) in rows.clone().zip(layout.gap_rows()) {
                let closed = self.rows[gap] * factor;
                self.rows[row] -= closed;
            }
            self.system.project(
                self.constants,
                self.point,
                self.factors,
                &self.rows[rows],
                &mut self.correction[..layout.closure_rows().end],
            );
            self.subtract(slots, layout.force_rows(), R::of(1.0));
        }
        // The multipliers follow the accelerations, or the reactions would be of first order only.
        self.subtract(layout.multipliers(), layout.closure_rows(), R::of(1.0 / (gain * gain)));
        // So does the work of a drive's force.
        let unknowns = &self.description().unknowns;
        if unknowns.get(layout.coordinates).is_some_and(|first| first.role == Role::Drive) {
            self.find_rates();
            for ((row, state), rate) in layout.state_rows().zip(layout.state_slots()).zip(layout.rates()) {
                if unknowns[row].role == Role::Work {
                    let change = self.correction[row] - self.point[rate];
                    self.point[state] += change * (1.0 / gain);
                    self.point[rate] += change;
                }
            }
        }
    }

    /// Guesses the next step's changes from the last two: a change that keeps its sign is
    /// extrapolated, and one that flips, as in ringing oil, flips back.
    #[inline(always)]
    pub fn note_trend(&mut self) {
        let layout = self.layout();
        for (slots, first) in
            [(layout.accelerations().start..layout.multipliers().end, 0), (layout.rates(), layout.state_rows().start)]
        {
            for (row, slot) in (first..).zip(slots) {
                let (old, new) = (self.change[row], self.point[slot] - self.saved[slot]);
                self.trend[row] = (old * new).below(0.0, old, new + new - old);
                self.change[row] = new;
            }
        }
    }

    /// After a step that had to be recovered, lets each rate that flipped in it flip back.
    pub fn expect_ringing(&mut self) {
        for (row, slot) in self.layout().state_rows().zip(self.layout().rates()) {
            let (old, new) = (self.origin[slot], self.point[slot]);
            self.change[row] = (old * new).below(0.0, new - old, R::of(0.0));
            self.trend[row] = -self.change[row];
        }
    }

    /// Moves the lagged rates on, once a step is accepted.
    #[inline(always)]
    pub fn advance_lag(&mut self, scheme: &Scheme) {
        if scheme.damped {
            for (slots, start) in self.lagging() {
                for (lagged, slot) in self.lagged[start..].iter_mut().zip(slots) {
                    *lagged =
                        self.point[slot] * scheme.lag[0] + self.saved[slot] * scheme.lag[1] + *lagged * scheme.lag[2];
                }
            }
        }
    }

    /// Lets the lagged rates jump as the true ones have since the point was saved.
    #[inline(always)]
    pub fn carry_jump(&mut self) {
        for (slots, start) in self.lagging() {
            for (lagged, slot) in self.lagged[start..].iter_mut().zip(slots) {
                *lagged += self.point[slot] - self.saved[slot];
            }
        }
    }

    /// Starts afresh from the point, as if no step had gone before.
    pub fn forget(&mut self) {
        self.change.fill(R::of(0.0));
        self.trend.fill(R::of(0.0));
        for (slots, start) in self.lagging() {
            self.lagged[start..start + slots.len()].copy_from_slice(&self.point[slots]);
        }
    }

    /// Removes the round-off that cosines, sines and quaternions gather, and what has all but decayed.
    #[inline(always)]
    pub fn tidy(&mut self) {
        let (description, layout) = (self.description(), self.layout());
        for ((&coordinate, cos), sin) in description.hinges.iter().zip(layout.cosines()).zip(layout.sines()) {
            (self.point[cos], self.point[sin]) = self.point[layout.positions().start + coordinate].cos_sin();
        }
        for (&first, scalar) in description.balls.iter().zip(layout.ball_scalars()) {
            let at = layout.positions().start + first;
            let slots = [scalar, at, at + 1, at + 2];
            let norm = slots.into_iter().fold(R::of(0.0), |sum, slot| sum + self.point[slot] * self.point[slot]).root();
            slots.into_iter().for_each(|slot| self.point[slot] = self.point[slot] / norm);
        }
        for values in [&mut self.point[layout.speeds().start..], self.change, self.lagged] {
            values.iter_mut().for_each(|value| *value = (*value * *value).below(NEGLIGIBLE_SQUARE, R::of(0.0), *value));
        }
    }
}
