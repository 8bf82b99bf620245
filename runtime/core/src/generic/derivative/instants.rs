//! Takes the derivatives through what happens between two steps: new inputs, samples and events.
//!
//! An instant may itself move with a parameter. The derivatives are then taken along the run to the moved instant, through
//! whatever happens there, and back along the new run. See Hiskens and Pai, Trajectory sensitivity analysis of hybrid
//! systems (2000).

use std::prelude::rust_2024::*;

use flatmech_codegen::Function;
use flatmech_layout::{Breakpoints, Crossing, Query, Switch};

use super::Derivation;
use crate::engine::{END_SLACK, EVENT_ROUNDS, Feed, instant, stop_at};

/// A switch that moves by less than this share of its scale in a step has been flipped by round-off.
const STANDSTILL: f64 = 1e3 * Crossing::ROUND_OFF;

impl Derivation {
    /// Whether the cycle's inputs depend on more than the time and the other inputs.
    pub(super) fn cycle_varies(&self, feed: Feed<'_>) -> bool {
        let (plain, transfers) = (
            self.layout.time()..self.layout.input_slots().end,
            self.linear.evaluator.transfers(Function::Query(Query::Cycle)),
        );
        feed.follows_cycle() && transfers.iter().any(|transfer| !plain.contains(&(transfer.from as usize)))
    }

    pub(super) fn take_cycle(&mut self, point: &[f64], feed: Feed<'_>) {
        let answer = self.linear.query(Query::Cycle, point);
        for (input, slot) in self.layout.input_slots().enumerate().filter(|it| !feed.holds(it.0)) {
            self.linear.copy(slot, answer + input..answer + input + 1);
        }
    }

    /// Whether anything has changed since the last step, from this slot on. The pose only loses its round-off.
    fn differs(&self, point: &[f64], first: usize) -> bool {
        let ranges = [first..self.layout.positions().start, self.layout.speeds().start..point.len()];
        ranges.into_iter().any(|slots| point[slots.clone()] != self.last[slots])
    }

    /// Goes on to the start of a step of this length.
    pub(super) fn cross(&mut self, start: &[f64], length: f64, feed: Feed<'_>, is_stride: bool) {
        let is_fed = self.has_new_inputs || self.cycle_varies(feed) && (!is_stride || self.history.has_jumped());
        if is_fed || self.layout.delays > 0 || self.differs(start, self.layout.input_slots().start) {
            self.pass(start, Some((feed, if is_stride { 0.0 } else { length })));
            self.history.begin_anew(&mut self.linear, false);
        }
    }

    /// Takes the events that a point which is to be read has had since the last step.
    pub(super) fn catch_up(&mut self, point: &[f64]) {
        let time = self.layout.time();
        if point[time] >= self.last[time] && self.differs(point, self.layout.discrete_slots().start) {
            self.pass(point, None);
            self.settle(point);
            self.last.copy_from_slice(point);
        }
    }

    /// Leaves the values after the instant in the registers. With a feed, it takes the inputs for a step of some length.
    fn pass(&mut self, after: &[f64], feed: Option<(Feed<'_>, f64)>) {
        let (layout, mut point) = (self.layout, self.last.clone());
        let (time, shift) = (layout.time(), self.shift..self.shift + 1);
        self.history.interpolate(&mut self.linear, 0.0);
        let moves = self.find_shift(after, feed);
        if moves {
            self.slide(&point, self.shift, 1.0);
            self.linear.copy(time, shift.clone());
        }
        // What the time makes jump is read on its new side.
        point[time] = after[time] + 2.0 * instant(after[time], self.step);
        let after = &[&after[..time], &point[time..=time], &after[time + 1..]].concat();
        self.fire(&mut point, after);
        if let Some((feed, length)) = feed {
            let slots = layout.input_slots();
            point[slots.clone()].copy_from_slice(&after[slots.clone()]);
            let is_new = std::mem::take(&mut self.has_new_inputs);
            let takes_given = is_new || self.linear.tape.is_none();
            for input in (0..layout.inputs).filter(|&input| takes_given && feed.holds(input)) {
                self.linear.copy(slots.start + input, self.given.start + input..self.given.start + input + 1);
            }
            if self.cycle_varies(feed) || is_new && feed.follows_cycle() {
                let mut middle = point.clone();
                middle[time] += 0.5 * length;
                self.linear.clear(time..time + 1);
                self.take_cycle(&middle, feed);
                self.linear.add(time, shift, f64::from(moves));
            }
            if point[layout.sample_slots()] != after[layout.sample_slots()] {
                let answer = self.linear.query(Query::Samples, &point);
                self.linear.copy(layout.sample_slots().start, answer..answer + layout.samples);
                point[layout.sample_slots()].copy_from_slice(&after[layout.sample_slots()]);
            }
            point[layout.delay_slots()].copy_from_slice(&after[layout.delay_slots()]);
            self.fire(&mut point, after);
        }
        // A run that has stopped ends at the moved instant.
        if moves && stop_at(self.description(), after).is_none() {
            self.slide(after, self.shift, -1.0);
            self.linear.clear(time..time + 1);
        }
    }

    /// Fires the `when`s that are due at a point, and those that they cause, until all are as they are `after`.
    fn fire(&mut self, point: &mut [f64], after: &[f64]) {
        let layout = self.layout;
        let (held, states) =
            (layout.discrete_slots().start..layout.when_slots().end, self.places().of(layout.by_states()));
        for _ in 0..EVENT_ROUNDS {
            if point[layout.when_slots()] == after[layout.when_slots()] {
                return;
            }
            let updates = self.ask(Query::Updates, point);
            if updates[..held.len()] == point[held.clone()] {
                return;
            }
            let answer = self.linear.query(Query::Updates, point);
            self.linear.copy(held.start, answer..answer + held.len());
            self.linear.copy(states.start, answer + held.len()..answer + updates.len());
            held.clone().chain(layout.state_slots()).zip(updates).for_each(|(slot, value)| point[slot] = value);
        }
    }

    /// Moves the values along the rates at a point, by `sign` times the time that a register holds.
    pub(super) fn slide(&mut self, point: &[f64], register: usize, sign: f64) {
        let (layout, places) = (self.layout, self.places());
        let values = places.of(0..layout.by_speeds().end).chain(places.of(layout.by_states()));
        for (value, rate) in values.zip((layout.speeds().start..layout.accelerations().end).chain(layout.rates())) {
            self.linear.add(value, register..register + 1, sign * point[rate]);
        }
        self.slide_delayed(point, register, sign);
    }

    /// Puts how far the instant moves in the register `shift`, and tells whether it does.
    fn find_shift(&mut self, after: &[f64], feed: Option<(Feed<'_>, f64)>) -> bool {
        let (layout, now, slack) = (self.layout, after[self.layout.time()], 2.0 * END_SLACK * self.step);
        let transfers = self.linear.evaluator.transfers(Function::Query(Query::Breakpoints));
        let may_move = transfers.iter().any(|transfer| transfer.from as usize != layout.time());
        if self.last_length == 0.0 || !may_move && layout.switches == 0 {
            return false;
        }
        let mut earlier = self.last.clone();
        earlier[layout.time()] = now - 0.5 * self.last_length;
        let breakpoints = self.ask(Query::Breakpoints, &earlier);
        let is_due = |place: &usize| (breakpoints[*place] - now).abs() <= slack;
        let ramps = feed.filter(|(feed, _)| feed.follows_cycle() && !is_due(&Breakpoints::CYCLE));
        if let Some((switch, rate)) = self.crossing(after, ramps) {
            let margin = self.linear.query(Query::Crossings, &self.last) + Crossing::COUNT * switch + Crossing::MARGIN;
            return self.set_shift(margin, -1.0 / rate);
        }
        // A point of the cycle acts only once the inputs are taken.
        let places = [Breakpoints::JUMP, Breakpoints::MODEL, Breakpoints::CYCLE]
            .into_iter()
            .take(2 + usize::from(feed.is_some()));
        let mut due = places.filter(is_due).peekable();
        may_move && due.peek().is_some() && {
            let answer = self.linear.query(Query::Breakpoints, &earlier);
            due.any(|place| self.set_shift(answer + place, 1.0))
        }
    }

    /// The probe moves whatever any source can, so on a tape too, a tangent of zero tells that nothing does.
    fn set_shift(&mut self, from: usize, weight: f64) -> bool {
        let moves = !self.linear.tangents.is_zero(from..from + 1);
        if moves {
            self.linear.clear(self.shift..self.shift + 1);
            self.linear.add(self.shift, from..from + 1, weight);
        }
        moves
    }

    /// The switch that has just crossed, and the rate of its margin. The cycle's inputs count as the `ramps` that their
    /// stairs stand for.
    fn crossing(&self, after: &[f64], ramps: Option<(Feed<'_>, f64)>) -> Option<(usize, f64)> {
        let (layout, mut fed) = (&self.layout, self.last.clone());
        let marks = layout.when_slots().start..layout.switch_slots().end;
        if self.last[marks.clone()] == after[marks] {
            return None;
        }
        for (input, slot) in layout.input_slots().enumerate() {
            fed[slot] = if ramps.is_some_and(|(feed, _)| !feed.holds(input)) { after[slot] } else { fed[slot] };
        }
        let [earlier, last, fed] = [&self.earlier, &self.last, &fed].map(|point| self.ask(Query::Crossings, point));
        let interval = 0.5 * (self.last_length + ramps.map_or(0.0, |ramps| ramps.1));
        (0..layout.switches).find_map(|switch| {
            let slots = &self.last[layout.switch_slots()][Switch::COUNT * switch..];
            let [earlier, last, fed] = [&earlier, &last, &fed].map(|answer| &answer[Crossing::COUNT * switch..]);
            let own = match last[Crossing::RATE] {
                0.0 => (last[Crossing::MARGIN] - earlier[Crossing::MARGIN]) / self.last_length,
                rate => rate,
            };
            let rate = own + (fed[Crossing::MARGIN] - last[Crossing::MARGIN]) / interval;
            // The equations do not jump where a slide ends.
            let was_locked = slots[Switch::SIDE] != 0.0 && slots[Switch::SHARPNESS] == 0.0;
            let has_crossed = last[Crossing::CROSSED] + fed[Crossing::CROSSED] > 0.0;
            (was_locked && has_crossed && -rate * self.step > STANDSTILL * last[Crossing::SCALE])
                .then_some((switch, rate))
        })
    }
}
