//! The range of each output in a run, and how well the mechanism was solved.

use super::course::Course;

/// Steps between two looks at the loops and the energy.
const WATCH_PERIOD: u64 = 10;

pub struct Extremes {
    /// The least and the most of each output.
    pub ranges: Vec<(f64, f64)>,
    pub gap: f64,
    pub drift: f64,
    next_look: u64,
}

impl Extremes {
    pub(super) fn new(outputs: usize) -> Self {
        Self { ranges: vec![(f64::INFINITY, f64::NEG_INFINITY); outputs], gap: 0.0, drift: 0.0, next_look: 0 }
    }

    pub(super) fn note(&mut self, course: &Course, outputs: &[f64]) {
        let steps = course.simulation().statistics().steps;
        if steps >= self.next_look || course.has_ended() {
            self.next_look = steps + WATCH_PERIOD;
            self.gap = self.gap.max(course.simulation().loop_gap());
            self.drift = self.drift.max(course.simulation().energy().drift.abs());
        }
        self.widen(outputs);
    }

    pub(super) fn widen(&mut self, outputs: &[f64]) {
        for (range, value) in self.ranges.iter_mut().zip(outputs) {
            *range = (range.0.min(*value), range.1.max(*value));
        }
    }
}
