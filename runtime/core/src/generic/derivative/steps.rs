//! Takes the derivatives through a step or a stride, and reads them.

use std::f64::consts::FRAC_1_SQRT_2;

use flatmech_codegen::Function;
use flatmech_layout::{CycleReads, Query};

use super::Derivation;
use crate::engine::{Feed, Substep};

/// The first step after a jump is Alexander's L-stable rule of two stages, each with this share of it as its reach.
const GAMMA: f64 = 1.0 - FRAC_1_SQRT_2;
/// The loops' gaps close at this share of a stage's gain. More would show in the reactions.
const CLOSING: f64 = 0.1;
/// The share of the tolerance by which the probe may err in a stride.
const PROBE_SHARE: f64 = 0.3;

impl Derivation {
    /// A stride comes with its order.
    pub(super) fn follow(&mut self, substep: Substep<'_>, feed: Feed<'_>, order: Option<usize>) {
        let Substep { start, end, length, .. } = substep;
        self.cross(start, length, feed, order.is_some());
        self.set_delays(substep);
        // Within a stride, the cycle's inputs are not held.
        let follows_cycle = order.is_some() && self.cycle_varies(feed);
        // Without error control, the run is the plain trapezoidal rule, and may be far from what a damped rule gives.
        let is_damped = self.spare.settings().tolerance.is_some();
        if self.history.has_jumped() && !is_damped {
            self.history.interpolate(&mut self.linear, 0.0);
            self.settle(start);
        }
        if self.history.has_jumped() && is_damped {
            let (end, time) = (&self.on_lines(end), self.layout.time());
            let mut inner = end.clone();
            let moving = [time].into_iter().chain(self.layout.positions().start..end.len());
            moving.for_each(|slot| inner[slot] = start[slot] + GAMMA * (end[slot] - start[slot]));
            self.history.interpolate(&mut self.linear, 0.0);
            self.solve(&inner, GAMMA * length);
            self.sum_delayed(&inner, (1.0 - GAMMA) * length);
            if follows_cycle {
                self.take_cycle(end, feed);
            }
            self.history.extend(&mut self.linear, (1.0 - GAMMA) / GAMMA);
            self.solve(end, GAMMA * length);
            self.sum_delayed(end, GAMMA * length);
            self.keep_delayed(end[time]);
        } else {
            if follows_cycle {
                // A cycle that reads the state does so as that is foretold. The stride's own iteration is no more implicit.
                if self.description().cycle_reads != CycleReads::Time {
                    self.history.interpolate(&mut self.linear, length);
                }
                self.take_cycle(end, feed);
            }
            let (rule, spins) = ((length, order.unwrap_or(2)), &start[self.layout.speeds()]);
            let reach = self.history.predict(&mut self.linear, self.spare.description(), rule, spins, is_damped);
            self.solve(end, reach);
        }
        self.history.push(&mut self.linear, length);
        self.earlier.copy_from_slice(start);
        self.last.copy_from_slice(end);
        self.last_length = length;
    }

    /// The registers must hold the bases.
    fn solve(&mut self, point: &[f64], reach: f64) {
        for highest in [self.layout.by_accelerations(), self.layout.by_rates()] {
            self.linear.clear(self.places().of(highest));
        }
        let frequency = if reach > 0.0 { CLOSING / reach.max(0.5 * self.step) } else { 0.0 };
        self.linear.map(Function::Stage, point, [reach, frequency]);
    }

    /// Goes on from the values in the registers, with the rates and the multipliers that go with them.
    pub(super) fn settle(&mut self, point: &[f64]) {
        self.solve(point, 0.0);
        self.history.begin_anew(&mut self.linear, true);
    }

    /// Leaves the derivatives of a query in their registers, for a point in the last step.
    pub(super) fn read(&mut self, query: Query, point: &[f64], feed: Feed<'_>) {
        let time = point[self.layout.time()] - self.last[self.layout.time()];
        let is_inside = time < -crate::engine::instant(point[self.layout.time()], self.step);
        self.history.interpolate(&mut self.linear, if is_inside { time } else { 0.0 });
        if is_inside && self.cycle_varies(feed) {
            self.take_cycle(point, feed);
        }
        self.linear.query(query, point);
    }

    /// How long the next stride may be for the probe's sake. A step of the clock is always short enough.
    pub(super) fn longest_stride(&mut self, order: usize) -> f64 {
        let Some(tolerance) = self.spare.settings().tolerance.filter(|_| self.linear.tape.is_some()) else {
            return f64::INFINITY;
        };
        let length = self.history.length_for(&self.linear, order, PROBE_SHARE * tolerance);
        length.unwrap_or(self.last_length).max(self.step)
    }
}
