//! Locates the crossings of switches, and keeps each on one side between them.
//!
//! A locked switch holds the equations to one branch, so an attempt is smooth even past a crossing. One that chatters
//! slides instead: the equations blend its branches over a narrow band, which gives Filippov's solution.

use flatmech_layout::{Crossing, Horizon, Query, Switch};

use super::limits::LIMITS;
use super::{Engine, Work};
use crate::error::Fault;
use crate::system::System;

/// Added to one side of a comparison, this outweighs both.
pub const LOCK: f64 = 1e300;
/// A switch chatters once this many crossings in a row have followed closely on the last.
const CHATTER: f64 = 2.0;
/// A band is at least as wide as this share of the tolerance, and as what its switch would move in so many seconds.
const BAND_SHARE: f64 = 0.1;
const BAND_TIME: f64 = 1e-6;
/// The share of a band's width within which the end of a slide is located.
const EXIT_SHARE: f64 = 0.01;

/// What is kept of a switch's last crossing: its time, its speed, and how many close ones led up to it.
pub const MEMORY: usize = 3;

/// How closely an event can be located at this time.
fn resolution(now: f64) -> f64 {
    LIMITS.event_resolution.max(16.0 * f64::EPSILON * now)
}

/// When a switch crossed in an attempt, counted from its start. Newton's method serves where the rates are known.
fn crossing_time(start: &[f64], end: &[f64], length: f64) -> f64 {
    let (before, after) = (start[Crossing::MARGIN], end[Crossing::MARGIN]);
    let within = |time: f64| (0.0..=length).contains(&time).then_some(time);
    let from_start = within(before / -start[Crossing::RATE]);
    if after < 0.0 || end[Crossing::RATE] < 0.0 {
        let from_end = within(length - after / end[Crossing::RATE]);
        let estimate = from_end.or(within(length * before / (before - after))).unwrap_or(0.5 * length);
        // Each tangent is good near its own end.
        return from_start.filter(|_| estimate < 0.5 * length).unwrap_or(estimate);
    }
    // A margin that stays at zero, as at a `clamp`, tells nothing of when it came there.
    from_start.unwrap_or(0.5 * length)
}

impl Work<'_, dyn System, f64> {
    /// How long the next substep may be for the model's pace, and how long to end just past the next crossing.
    pub(super) fn room_ahead(&self) -> (f64, f64) {
        let horizon = self.horizon();
        (1.0 / horizon[Horizon::PACE].abs(), 1.0 / horizon[Horizon::APPROACH].abs() + resolution(self.now()))
    }

    /// If the attempt just solved went too far past a crossing, the length that would end just past it.
    pub(super) fn overshoot(&mut self, length: f64) -> Option<f64> {
        let (layout, resolution) = (self.layout(), resolution(self.now()));
        if layout.switches == 0 || length <= 2.0 * resolution || self.horizon()[Horizon::CROSSED] == 0.0 {
            return None;
        }
        self.saved_point();
        let (starts, ends) = self.scratch.crossings.split_at_mut(layout.answer(Query::Crossings));
        self.system.query(Query::Crossings, self.state.constants, self.scratch.saved, starts);
        self.system.query(Query::Crossings, self.state.constants, self.state.point, ends);
        let slots = self.state.point[layout.switch_slots()].chunks(Switch::COUNT);
        let crossed = starts.chunks(Crossing::COUNT).zip(ends.chunks(Crossing::COUNT)).zip(slots);
        let aims = crossed.filter(|((_, end), _)| end[Crossing::CROSSED] == 1.0).filter_map(|((start, end), slots)| {
            let near_enough = match slots[Switch::SHARPNESS] {
                0.0 => Crossing::ROUND_OFF * end[Crossing::SCALE],
                sharpness => EXIT_SHARE / sharpness,
            };
            let (past, time) = (-end[Crossing::MARGIN], crossing_time(start, end, length));
            let is_late = length - time > 2.0 * resolution && !(0.0 < past && past <= near_enough);
            let spare = if past > 0.0 { 0.5 * (length - time) * near_enough / past } else { 0.0 };
            is_late.then_some(time + resolution.max(spare))
        });
        aims.reduce(f64::min)
    }

    /// Locks each switch to its side with a bias of this size.
    pub(super) fn set_biases(&mut self, size: f64) {
        let slots = self.layout().switch_slots();
        let switches = self.state.point[slots].chunks_mut(Switch::COUNT);
        switches.for_each(|slots| slots[Switch::BIAS] = -slots[Switch::SIDE] * size);
    }
}

impl Engine<'_, dyn System> {
    /// Moves each switch that has crossed to its new side, or lets it slide. Tells whether an equation has jumped.
    pub(super) fn flip_switches(&mut self) -> bool {
        let (layout, now, step) = (self.work.layout(), self.work.now(), self.control.clock.step);
        let Some(tolerance) = self.control.settings.tolerance.filter(|_| self.control.splits()) else { return false };
        let Work { system, state, scratch } = &mut self.work;
        let crossings = &mut scratch.crossings[..layout.answer(Query::Crossings)];
        system.query(Query::Crossings, state.constants, state.point, crossings);
        let (switches, mut has_jumped) = (state.point[layout.switch_slots()].chunks_mut(Switch::COUNT), false);
        let crossed = switches.zip(crossings.chunks(Crossing::COUNT)).enumerate();
        for (number, (slots, crossing)) in crossed.filter(|(_, (_, crossing))| crossing[Crossing::CROSSED] == 1.0) {
            let was_free = core::mem::replace(&mut slots[Switch::SIDE], crossing[Crossing::SIDE]) == 0.0;
            let Some([at, speed, streak]) = state.last_crossings.get_mut(MEMORY * number..MEMORY * (number + 1)) else {
                continue;
            };
            let (interval, new_speed, allowed) =
                (now - *at, crossing[Crossing::RATE].abs(), tolerance * crossing[Crossing::SCALE]);
            // How far a parabola goes between two crossings. A switch that stays within the tolerance, or within what
            // locating it overshoots by, is on its limit.
            let (excursion, both_speeds) = (0.25 * interval * new_speed, *speed + new_speed);
            let is_close = interval < 0.5 * step && excursion <= allowed.max(resolution(now) * both_speeds);
            let was_sliding = core::mem::take(&mut slots[Switch::SHARPNESS]) > 0.0;
            *streak = if is_close && !was_free && !was_sliding { *streak + 1.0 } else { 0.0 };
            if *streak >= CHATTER {
                let width = (4.0 * excursion.max(crossing[Crossing::MARGIN].abs()))
                    .max(BAND_SHARE * allowed)
                    .max(BAND_TIME * both_speeds);
                slots[Switch::SHARPNESS] = 1.0 / width;
                // In twice its time constant, the trapezoidal rule takes a blend to its balance with no ringing.
                state.longest_substep[0] = state.longest_substep[0].min(2.0 * width / both_speeds);
            }
            (*at, *speed, has_jumped) = (now, new_speed, has_jumped || !was_free);
        }
        self.work.set_biases(LOCK);
        has_jumped
    }

    /// Lets the equations read each comparison as it stands. Under error control, the next step locks them again.
    pub(super) fn release_switches(&mut self) -> Result<(), Fault> {
        let slots = self.work.layout().switch_slots();
        let switches = &mut self.work.state.point[slots];
        let was_sliding = switches.chunks(Switch::COUNT).any(|slots| slots[Switch::SHARPNESS] > 0.0);
        switches.fill(0.0);
        if was_sliding { self.restart() } else { Ok(()) }
    }
}
