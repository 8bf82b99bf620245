//! What a simulation tells of its events.

use flatmech_layout::{Description, When};

use crate::engine::stop_at;
use crate::{Simulation, Solver};

/// A `when`, a `stop when` or a step of a `sequence` that has fired.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Its own words, such as `when line.pressure > 160 bar`, or the step that it began, such as `job.lower`.
    pub name: &'a str,
    /// How often it has fired.
    pub count: u64,
    /// When it last did, in seconds.
    pub time: f64,
}

/// Each of a model's events as a point has it, be it fired or not.
pub fn events_at<'a>(description: &'a Description, point: &'a [f64]) -> impl Iterator<Item = Event<'a>> {
    let whens = point[description.layout.when_slots()].chunks(When::COUNT).zip(description.triggers.iter());
    whens.map(|(slots, it)| Event { name: &it.name, count: slots[When::FIRINGS] as u64, time: slots[When::FIRED_AT] })
}

impl<S: Solver> Simulation<S> {
    /// The events that have fired so far. Asking allocates nothing.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        events_at(self.description(), self.point()).filter(|event| event.count > 0)
    }

    /// Whether a `stop when` has ended the run. The step in which it fired ended at that instant.
    #[must_use]
    #[inline]
    pub fn has_stopped(&self) -> bool {
        stop_at(self.description(), self.point()).is_some()
    }
}
