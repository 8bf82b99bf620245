//! The list of a run's events.

use flatmech_core::internal::events_at;
use flatmech_layout::Description;

/// A run keeps at most this many, and then only counts them.
const MOST_LISTED: usize = 100_000;

#[derive(Default)]
pub struct Events {
    /// The model's time and the name of each, in their order.
    pub listed: Vec<(f64, String)>,
    counts: Vec<u64>,
}

impl Events {
    /// Adds those that have fired since the last point.
    pub(super) fn note(&mut self, description: &Description, point: &[f64]) {
        self.counts.resize(description.layout.whens, 0);
        for (event, count) in events_at(description, point).zip(&mut self.counts) {
            if std::mem::replace(count, event.count) < event.count && self.listed.len() < MOST_LISTED {
                self.listed.push((event.time, event.name.to_owned()));
            }
        }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }
}
