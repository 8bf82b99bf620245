//! Dead times. Each keeps its signal's history as knots, and gives a substep a straight line through its piece of that.
//!
//! The line has the true mean, so no pulse is lost, however short it is. It ends on the true value, unless it would then
//! start outside the signal's range.

use flatmech_layout::{Lag, Layout, Query};

use super::breakpoints::instant;
use super::limits::LIMITS;
use super::{Engine, Work};
use crate::error::Fault;
use crate::math;
use crate::system::System;

/// Before its knots, a history holds how many there are, and the largest that its signal has been.
const HEAD: usize = 2;

#[inline(always)]
pub const fn history_length(layout: &Layout) -> usize {
    HEAD + 2 * layout.knots
}

/// A time and a value. Two at one time are a jump.
pub type Knot = [f64; 2];

/// The knots of a history.
pub fn knots(history: &[f64]) -> &[Knot] {
    &history[HEAD..].as_chunks().0[..history[0] as usize]
}

/// The value at a time. Beyond the knots it is level.
fn value_at(knots: &[Knot], time: f64) -> f64 {
    match knots.partition_point(|knot| knot[0] < time) {
        0 => knots[0][1],
        after if after == knots.len() => knots[after - 1][1],
        after => {
            let ([t0, x0], [t1, x1]) = (knots[after - 1], knots[after]);
            x0 + (x1 - x0) * (time - t0) / (t1 - t0)
        }
    }
}

/// Adds a knot. Those before `needed_from` may be dropped to make room.
pub fn record(history: &mut [f64], knot @ [time, value]: Knot, needed_from: f64) {
    let (head, room) = history.split_at_mut(HEAD);
    let (room, mut count) = (room.as_chunks_mut().0, head[0] as usize);
    match room[..count] {
        [.., last] if last == knot => return,
        [.., [t0, x0], [t1, x1]] if t0 == time && t1 == time || x0 == value && x1 == value => count -= 1,
        _ if count == room.len() => count = make_room(room, needed_from),
        _ => {}
    }
    room[count] = knot;
    (head[0], head[1]) = ((count + 1) as f64, head[1].max(value.abs()));
}

/// Drops the knots that are too old, and if need be those that add least to the area under the signal. Gives the count.
fn make_room(knots: &mut [Knot], needed_from: f64) -> usize {
    let first = knots.partition_point(|knot| knot[0] < needed_from).saturating_sub(1);
    knots.copy_within(first.., 0);
    let mut count = knots.len() - first;
    let area = |[a, b, c]: [Knot; 3]| ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])).abs();
    let largest = knots[..count].windows(3).map(|it| area([it[0], it[1], it[2]])).fold(0.0, f64::max);
    let mut slight = largest * f64::EPSILON;
    while 4 * count > 3 * knots.len() {
        let (mut kept, mut next) = (1, 1);
        while next < count {
            let stands_out = next + 1 == count || area([knots[next - 1], knots[next], knots[next + 1]]) > slight;
            next += usize::from(!stands_out);
            (knots[kept], kept, next) = (knots[next], kept + 1, next + 1);
        }
        (count, slight) = (kept, (4.0 * slight).max(f64::MIN_POSITIVE));
    }
    count
}

/// A piece of a history, against the straight line between its ends.
struct Piece {
    ends: [f64; 2],
    /// The least and the most in it.
    range: [f64; 2],
    /// The area between the two.
    bulge: f64,
    /// How far the furthest knot lies from the line, and its time.
    furthest: (f64, f64),
}

impl Piece {
    fn of(knots: &[Knot], from: f64, to: f64) -> Self {
        let ends = [from, to].map(|time| value_at(knots, time));
        let inside = knots[knots.partition_point(|knot| knot[0] <= from)..].iter().take_while(|knot| knot[0] < to);
        let (mut piece, mut last) = (
            Self { ends, range: [ends[0].min(ends[1]), ends[0].max(ends[1])], bulge: 0.0, furthest: (0.0, to) },
            (from, 0.0),
        );
        for &[time, value] in inside {
            let off = value - (ends[0] + (ends[1] - ends[0]) * (time - from) / (to - from));
            piece.bulge += 0.5 * (time - last.0) * (off + last.1);
            piece.furthest = if off.abs() > piece.furthest.0 { (off.abs(), time) } else { piece.furthest };
            (piece.range, last) = ([piece.range[0].min(value), piece.range[1].max(value)], (time, off));
        }
        Self { bulge: piece.bulge + 0.5 * (to - last.0) * last.1, ..piece }
    }
}

impl Work<'_, dyn System, f64> {
    /// Records one dead time's signal as the scratch has it, and gives its slots and its history.
    fn record_delay(&mut self, index: usize) -> (&mut [f64], &[f64]) {
        let (layout, now) = (self.layout(), self.now());
        let (signal, lag) = (self.scratch.delayed[index], self.scratch.delayed[layout.delays + index]);
        let slots = &mut self.state.point[layout.delay_slots()][Lag::COUNT * index..][..Lag::COUNT];
        let history = &mut self.state.histories[history_length(layout) * index..][..history_length(layout)];
        // A step that fails goes back to its start.
        let needed_from = self.scratch.before_split[layout.time()] - lag;
        if knots(history).is_empty() {
            record(history, [now, slots[Lag::VALUE]], needed_from);
        }
        record(history, [now, signal], needed_from);
        (slots, history)
    }

    fn find_delayed(&mut self) {
        self.system.query(Query::Delayed, self.state.constants, self.state.point, self.scratch.delayed);
    }

    /// Records the signals at the end of an accepted substep, and makes the outputs stand on their own again.
    pub(super) fn record_delays(&mut self, step: f64) {
        if self.layout().delays > 0 {
            self.find_delayed();
        }
        for index in 0..self.layout().delays {
            let (now, signal) = (self.now(), self.scratch.delayed[index]);
            let then = now - self.scratch.delayed[self.layout().delays + index];
            let (slots, history) = self.record_delay(index);
            slots[Lag::SLOPE] += core::mem::take(&mut slots[Lag::WEIGHT]) * (signal - slots[Lag::LATEST]);
            // A jump that arrives just now is left to the next substep, as an input's is.
            let slack = instant(now, step).min(0.25 * (now - slots[Lag::SINCE]));
            (slots[Lag::VALUE], slots[Lag::SINCE]) = (value_at(knots(history), then - slack), now);
        }
    }

    /// Sets each output from its history, after that has been set from outside.
    #[cfg(feature = "store")]
    pub fn read_histories(&mut self) {
        let (layout, now) = (self.layout(), self.now());
        self.find_delayed();
        let slots = self.state.point[layout.delay_slots()].chunks_mut(Lag::COUNT);
        let histories = self.state.histories.chunks(history_length(layout));
        for ((slots, history), lag) in slots.zip(histories).zip(&self.scratch.delayed[layout.delays..]) {
            slots.fill(0.0);
            (slots[Lag::VALUE], slots[Lag::SINCE]) = (value_at(knots(history), now - lag), now);
        }
    }

    /// Forgets what was recorded after the point's time.
    pub(super) fn rewind_delays(&mut self) {
        let (now, length) = (self.now(), history_length(self.layout()));
        for history in self.state.histories.chunks_mut(length).filter(|history| history[0] > 0.0) {
            let value = value_at(knots(history), now);
            history[0] = knots(history).partition_point(|knot| knot[0] < now) as f64;
            record(history, [now, value], f64::MIN);
        }
    }
}

impl Engine<'_, dyn System> {
    /// Sets the dead times' outputs for a substep, and lets the rates jump with them. Gives the length at which it
    /// should rather end, if an output jumps or bends sharply within it.
    pub(super) fn take_delays(&mut self, length: f64) -> Result<f64, Fault> {
        let (layout, now, mut reach) = (self.work.layout(), self.work.now(), f64::INFINITY);
        if layout.delays == 0 {
            return Ok(reach);
        }
        // As the mean is kept, the error of a line is of second order in how far the signal strays from it.
        let allowed = math::sqrt(self.control.settings.tolerance.unwrap_or(1.0));
        let slack = instant(now, self.control.clock.step);
        self.work.save();
        for index in 0..layout.delays {
            self.work.find_delayed();
            let (latest, lag) = (self.work.scratch.delayed[index], self.work.scratch.delayed[layout.delays + index]);
            if !latest.is_finite() {
                return Err(Fault::Setting("the signal of a `delay` is not a finite number"));
            }
            let (slots, history) = self.work.record_delay(index);
            let (from, recorded) = (now - lag, length.min(lag));
            let to = if length > lag + slack { now + slack } else { from + recorded - slack.min(0.25 * recorded) };
            let Piece { ends: [first, last], range, bulge, furthest } =
                Piece::of(knots(history), from + slack.min(0.25 * recorded), to);
            let (cut, margin) = (furthest.1 - from, 2.0 * LIMITS.shortest.max(slack));
            if furthest.0 > allowed * history[1] && margin < cut && cut < length - margin {
                reach = reach.min(cut);
            }
            let sum = first + last + 2.0 * bulge / length;
            let start = (sum - last).max(range[0]).min(range[1]);
            (slots[Lag::VALUE], slots[Lag::SINCE], slots[Lag::SLOPE]) = (start, now, (sum - 2.0 * start) / length);
            (slots[Lag::WEIGHT], slots[Lag::LATEST]) = ((length - recorded) / (length * length), latest);
        }
        self.follow_jump(self.work.description().samples_push).map(|()| reach)
    }
}
