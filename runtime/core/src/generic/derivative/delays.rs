//! Takes the derivatives through dead times.
//!
//! Each keeps the running integral of its signal's derivative. A step then gets the true mean over its piece of that, also
//! where a jump in the signal moves.

use std::collections::VecDeque;
use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_layout::{Lag, Layout, Query};

use super::Derivation;
use super::tape::Linear;
use crate::engine::Substep;

#[derive(Clone)]
pub struct Delays {
    /// The registers of each one's signal at the start, of its signal at the last stage, of its lag, and of its integral.
    first: Range<usize>,
    latest: Range<usize>,
    lags: Range<usize>,
    sums: Range<usize>,
    /// The time of each step's end, and the first register of the integrals up to there.
    knots: VecDeque<(f64, usize)>,
    vacant: Vec<usize>,
    /// Where each output's line has ended in the last step. It keeps the mean, and so may miss the output itself.
    line_ends: Vec<f64>,
}

fn one(register: usize) -> Range<usize> {
    register..register + 1
}

fn value_slot(layout: &Layout, delay: usize) -> usize {
    layout.delay_slots().start + Lag::COUNT * delay + Lag::VALUE
}

impl Delays {
    pub fn new(layout: &Layout, point: &[f64], linear: &mut Linear) -> Self {
        let [first, latest, lags, sums, zeros] = [(); 5].map(|()| linear.allocate(layout.delays));
        for delay in 0..layout.delays {
            linear.copy(first.start + delay, one(value_slot(layout, delay)));
        }
        linear.copy(latest.start, first.clone());
        let line_ends = (0..layout.delays).map(|delay| point[value_slot(layout, delay)]).collect();
        Self { line_ends, first, latest, lags, sums, knots: [(0.0, zeros.start)].into(), vacant: Vec::new() }
    }

    /// Adds a multiple of one integral, up to a time, to a register.
    fn add_integral(&self, linear: &mut Linear, to: usize, (delay, time): (usize, f64), weight: f64) {
        let after = self.knots.partition_point(|knot| knot.0 <= time);
        let Some((t0, early)) = after.checked_sub(1).map(|before| self.knots[before]) else {
            return linear.add(to, one(self.first.start + delay), weight * time);
        };
        if let Some(&(t1, late)) = self.knots.get(after) {
            linear.add(to, one(early + delay), weight * (t1 - time) / (t1 - t0));
            linear.add(to, one(late + delay), weight * (time - t0) / (t1 - t0));
        } else {
            linear.add(to, one(early + delay), weight);
            linear.add(to, one(self.latest.start + delay), weight * (time - t0));
        }
    }
}

impl Derivation {
    /// Sets each output's derivative for a step.
    pub(super) fn set_delays(&mut self, Substep { start, end, length, .. }: Substep<'_>) {
        let (layout, now) = (self.layout, start[self.layout.time()]);
        if layout.delays == 0 {
            return;
        }
        let (answer, lags) =
            (self.linear.query(Query::Delayed, start), self.ask(Query::Delayed, start).split_off(layout.delays));
        self.linear.copy(self.delays.lags.start, answer + layout.delays..answer + 2 * layout.delays);
        for (delay, lag) in lags.iter().enumerate() {
            let (output, shift) = (value_slot(&layout, delay), self.delays.lags.start + delay);
            self.linear.clear(one(output));
            self.delays.add_integral(&mut self.linear, output, (delay, now - lag + length), 1.0 / length);
            self.delays.add_integral(&mut self.linear, output, (delay, now - lag), -1.0 / length);
            let slope = end[output - Lag::VALUE + Lag::SLOPE];
            let before = std::mem::replace(&mut self.delays.line_ends[delay], start[output] + slope * length);
            if !self.linear.tangents.is_zero(one(shift)) {
                self.linear.add(output, one(shift), -slope);
                self.delay_jump(start, (output, before), shift);
            }
        }
        let oldest = now - lags.into_iter().fold(0.0, f64::max);
        while self.delays.knots.get(1).is_some_and(|knot| knot.0 < oldest) {
            self.delays.vacant.extend(self.delays.knots.pop_front().map(|knot| knot.1));
        }
    }

    /// The end of the step as its equations have seen it.
    pub(super) fn on_lines(&self, end: &[f64]) -> Vec<f64> {
        let mut point = end.to_vec();
        self.delays
            .line_ends
            .iter()
            .enumerate()
            .for_each(|(delay, value)| point[value_slot(&self.layout, delay)] = *value);
        point
    }

    /// A jump in an output comes later by what the register `shift` holds.
    fn delay_jump(&mut self, start: &[f64], (output, before): (usize, f64), shift: usize) {
        if start[output] == before {
            return;
        }
        for (value, sign) in [(before, 1.0), (start[output], -1.0)] {
            let mut point = start.to_vec();
            point[output] = value;
            self.find_rates(&mut point);
            self.slide(&point, shift, sign);
        }
        self.history.begin_anew(&mut self.linear, false);
    }

    /// Gives a point the rates that go with its state. If there are none, the run itself has failed.
    fn find_rates(&mut self, point: &mut [f64]) {
        let layout = self.layout;
        if self.description().samples_push {
            self.spare.work().state.point[layout.time()..].copy_from_slice(&point[layout.time()..]);
            if self.spare.with_engine(|engine| engine.restart()).is_ok() {
                point.copy_from_slice(self.spare.point());
            }
        } else {
            let rates = self.ask(Query::Rates, point);
            point[layout.rates()].copy_from_slice(&rates);
        }
    }

    /// What a moved instant adds to the integrals.
    pub(super) fn slide_delayed(&mut self, point: &[f64], register: usize, sign: f64) {
        if self.layout.delays > 0 {
            for (sum, signal) in self.delays.sums.clone().zip(self.ask(Query::Delayed, point)) {
                self.linear.add(sum, one(register), sign * signal);
            }
        }
    }

    /// Adds the signals at a stage to the integrals, for so long.
    pub(super) fn sum_delayed(&mut self, point: &[f64], time: f64) {
        if self.layout.delays > 0 {
            let answer = self.linear.query(Query::Delayed, point);
            self.linear.copy(self.delays.latest.start, answer..answer + self.layout.delays);
            self.linear.add(self.delays.sums.start, self.delays.latest.clone(), time);
        }
    }

    /// Keeps the integrals at the end of a step.
    pub(super) fn keep_delayed(&mut self, time: f64) {
        if self.layout.delays > 0 {
            let knot = self.delays.vacant.pop().unwrap_or_else(|| self.linear.allocate(self.layout.delays).start);
            self.linear.copy(knot, self.delays.sums.clone());
            self.delays.knots.push_back((time, knot));
        }
    }
}
