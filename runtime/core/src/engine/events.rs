//! What happens at an instant: switches flip, `when`s fire, and the rates start anew.

use flatmech_layout::{Description, Effect, Horizon, Query, When};

use super::limits::LIMITS;
use super::switches::LOCK;
use super::{Engine, Work};
use crate::error::Fault;
use crate::real::{Mask, Real};
use crate::system::{Phases, System};

/// The `stop when` that has ended the run at this point.
#[inline]
pub fn stop_at(description: &Description, point: &[f64]) -> Option<usize> {
    let Description { layout, triggers, .. } = description;
    let holds = |index: usize| point[layout.when_slots()][When::COUNT * index + When::HOLDS] == 1.0;
    triggers.iter().enumerate().position(|(index, trigger)| trigger.effect == Effect::Stop && holds(index))
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn horizon(&self) -> [R; Horizon::COUNT] {
        let mut horizon = [R::of(0.0); Horizon::COUNT];
        if self.layout().has_events() || self.layout().paces > 0 {
            self.system.query(Query::Horizon, self.state.constants, self.state.point, &mut horizon);
        }
        horizon
    }

    /// The lanes in which a `stop when` has ended the run.
    #[inline(always)]
    pub fn has_stopped(&self) -> R::Mask {
        let whens = self.state.point[self.layout().when_slots()].chunks(When::COUNT);
        whens.zip(self.description().triggers.iter()).fold(Mask::of(false), |stopped, (slots, trigger)| {
            stopped | R::Mask::of(trigger.effect == Effect::Stop) & slots[When::HOLDS].equals(R::of(1.0))
        })
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    #[inline(always)]
    fn is_due(&self, horizon: &[R; Horizon::COUNT]) -> R::Mask {
        let is_raised = |place: usize| R::of(0.0).less(horizon[place]);
        is_raised(Horizon::TRIGGERED) | is_raised(Horizon::CROSSED) & Mask::of(self.control.splits())
    }

    /// The lanes that have an event to take.
    #[inline(always)]
    pub fn is_event_due(&self) -> R::Mask {
        if self.work.layout().has_events() { self.is_due(&self.work.horizon()) } else { Mask::of(false) }
    }

    /// Those, and the lanes in which a whole step could pass over something.
    #[inline(always)]
    pub fn is_event_near(&self) -> R::Mask {
        let horizon = self.work.horizon();
        let pace = horizon[Horizon::PACE].larger(horizon[Horizon::APPROACH]);
        let is_near = R::of(1.0).less(pace * self.control.clock.step) & Mask::of(self.control.splits());
        self.is_due(&horizon) | is_near
    }
}

impl Work<'_, dyn System, f64> {
    fn whens(&self) -> impl Iterator<Item = (usize, Effect, &[f64])> {
        let whens = self.state.point[self.layout().when_slots()].chunks(When::COUNT);
        whens.zip(self.description().triggers.iter()).enumerate().map(|(index, (slots, it))| (index, it.effect, slots))
    }

    /// Of the `when`s that have fired at this instant, the one that has done so most often.
    pub(super) fn latest_when(&self) -> Option<usize> {
        let fired = self.whens().filter(|when| when.2[When::FIRINGS] > 0.0 && when.2[When::FIRED_AT] >= self.now());
        fired.max_by_key(|when| when.2[When::FIRINGS] as u64).map(|when| when.0)
    }

    /// Lets each `when` that sets values know its condition, so that one which holds now does not fire.
    pub fn arm_whens(&mut self) {
        let layout = self.layout();
        if layout.whens == 0 {
            return;
        }
        self.system.query(Query::Updates, self.state.constants, self.state.point, self.scratch.updates);
        let (slots, triggers) = (&mut self.state.point[layout.when_slots()], &self.system.description().triggers);
        let updates = self.scratch.updates[layout.discretes..].chunks(When::COUNT);
        for ((slots, new), trigger) in slots.chunks_mut(When::COUNT).zip(updates).zip(triggers.iter()) {
            if trigger.effect == Effect::Set {
                slots[When::HOLDS] = new[When::HOLDS];
            }
        }
    }

    /// Fires each `when` whose condition has become true. Tells whether that changed a value.
    fn fire(&mut self) -> Result<bool, Fault> {
        let (layout, now) = (self.layout(), self.now());
        self.system.query(Query::Updates, self.state.constants, self.state.point, self.scratch.updates);
        let (discretes, rest) = self.scratch.updates.split_at(layout.discretes);
        let (memories, states) = rest.split_at(layout.when_slots().len());
        for ((index, effect, old), new) in self.whens().zip(memories.chunks(When::COUNT)) {
            let interval = now - old[When::FIRED_AT];
            match effect {
                _ if new[When::FIRINGS] == old[When::FIRINGS] => {}
                Effect::Break(requirement) => return Err(Fault::Requirement(requirement)),
                _ if discretes.iter().chain(states).any(|value| !value.is_finite()) => {
                    return Err(Fault::Assignment(index));
                }
                _ if self.can_refire(old, interval) => {}
                _ => return Err(Fault::Endless(Some(index))),
            }
        }
        let point = &mut *self.state.point;
        let has_changed = point[layout.discrete_slots()] != *discretes || point[layout.state_slots()] != *states;
        point[layout.discrete_slots()].copy_from_slice(discretes);
        point[layout.when_slots()].copy_from_slice(memories);
        point[layout.state_slots()].copy_from_slice(states);
        Ok(has_changed)
    }

    /// Only a located crossing can come ever sooner. At one instant, the count of rounds is the limit.
    fn can_refire(&self, slots: &[f64], interval: f64) -> bool {
        let is_located = self.state.point[self.layout().switch_slots()].iter().any(|slot| *slot != 0.0);
        slots[When::FIRINGS] == 0.0 || interval == 0.0 || interval >= LIMITS.least_refiring || !is_located
    }
}

impl Engine<'_, dyn System> {
    /// Takes the events at this instant, and those that they cause. Tells whether there were any.
    pub(super) fn take_events(&mut self) -> Result<bool, Fault> {
        for round in 0..LIMITS.event_rounds {
            if !self.is_event_due() {
                self.work.set_biases(LOCK);
                return Ok(round > 0);
            }
            let has_changed = self.work.layout().whens > 0 && self.work.fire()?;
            if self.flip_switches() || has_changed {
                self.restart()?;
            }
        }
        Err(Fault::Endless(self.work.latest_when()))
    }

    /// Starts the rates anew, after the equations or the state have jumped.
    pub fn restart(&mut self) -> Result<(), Fault> {
        self.work.refresh_rates();
        if self.work.layout().coordinates > 0 {
            self.follow_drives();
            self.settle_accelerations()?;
            self.work.refresh_rates();
        }
        self.work.clear_history();
        self.use_scheme(self.control.scheme);
        self.work.check_finite()
    }
}
