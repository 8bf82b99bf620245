//! Revises each of a filter's estimates by the rest of the log.
//!
//! A tape of a long log would not fit in memory. So the filter runs once to leave checkpoints, and then again from each
//! of those, the last first, with a tape of that stretch alone.

use flatmech_core::Filter;
use flatmech_core::generic::Model;
use flatmech_core::internal::{Hindsight, Revision};

use super::course::Course;
use super::machine::Machine;

/// The revisions that a run has not passed yet, the latest first.
pub struct Revisions(Vec<Revision>);

fn filter_of(course: &mut Course) -> &mut Filter<Model> {
    let Machine::Filtered(filter) = &mut course.machine else { unreachable!("only an estimate is smoothed") };
    filter
}

/// Takes up to so many steps, and tells whether there may be more. Whatever stops it will stop the run too, which tells why.
fn follow(course: &mut Course, steps: u64) -> bool {
    (0..steps).all(|_| {
        let has_moved = course.advance(&mut |_| {}).unwrap_or(false);
        if has_moved {
            filter_of(course).mark();
        }
        has_moved
    })
}

impl Revisions {
    pub fn of(start: &Course) -> Self {
        // The checkpoints and the tape then take about the same room.
        let (mut course, stretch) = (start.clone(), start.steps().isqrt() + 1);
        let (mut hindsight, mut revisions) = (Hindsight::none(filter_of(&mut course)), Vec::new());
        let mut checkpoints = vec![course.clone()];
        while follow(&mut course, stretch) {
            checkpoints.push(course.clone());
        }
        for mut course in checkpoints.into_iter().rev() {
            filter_of(&mut course).start_tape();
            follow(&mut course, stretch);
            hindsight.rewind(filter_of(&mut course), &mut revisions);
        }
        Self(revisions)
    }

    /// The last that is not later than a time. Times may only go forward.
    pub fn at(&mut self, time: f64) -> &Revision {
        while self.0.len() > 1 && self.0[self.0.len() - 2].time <= time {
            self.0.pop();
        }
        &self.0[self.0.len() - 1]
    }
}
