//! What a stored simulation holds of its events and dead times.

use std::prelude::rust_2024::*;

use flatmech_layout::{Description, Lag, When};

use super::{Named, RestoreError, arrange};
use crate::engine::delays::{Knot, history_length, knots, record};
use crate::{Simulation, Solver};

/// The `discrete`s, what each `when` remembers, and the history of each dead time, all by name.
pub type Past = (Named, Vec<(String, [f64; When::COUNT])>, Vec<(String, Vec<Knot>)>);

pub fn is_in_order(description: &Description, (discretes, whens, histories): &Past) -> bool {
    discretes.iter().map(|it| &*it.0).eq(description.discretes.iter().map(|name| &**name))
        && whens.iter().map(|it| &*it.0).eq(description.triggers.iter().map(|it| &*it.name))
        && histories.iter().map(|it| &*it.0).eq(description.delays.iter().map(|it| &*it.name))
}

/// Before version 3, a dead time was sampled signals: the values and times of its `points + 1` records, newest first.
/// This takes those out of the samples, each of which has two numbers.
pub fn from_samples(description: &Description, samples: &mut Vec<f64>) -> Past {
    let mut histories = Vec::new();
    for delay in description.delays.iter() {
        let places = 2 * delay.samples_before..2 * delay.samples_before + 4 * (delay.points + 1);
        if places.end > samples.len() {
            break;
        }
        let mut records: Vec<f64> = samples.drain(places).step_by(2).collect();
        // The first two values came before their times.
        records.swap(1, 2);
        histories.push((delay.name.to_string(), records.chunks(2).rev().map(|it| [it[1], it[0]]).collect()));
    }
    (Named::new(), Vec::new(), histories)
}

impl<S: Solver> Simulation<S> {
    pub(super) fn past(&self) -> Past {
        let (Description { layout, discretes, triggers, delays, .. }, point) = (self.description(), self.point());
        let (memories, histories) = (point[layout.when_slots()].as_chunks().0, self.arrays().histories);
        let outputs = point[layout.delay_slots()].chunks(Lag::COUNT).map(|slots| slots[Lag::VALUE]);
        let histories =
            histories.chunks(history_length(layout)).zip(outputs).map(|(history, output)| match knots(history) {
                [] => vec![[self.time(), output]],
                knots => knots.to_vec(),
            });
        (
            discretes.iter().map(ToString::to_string).zip(point[layout.discrete_slots()].iter().copied()).collect(),
            triggers.iter().map(|it| it.name.to_string()).zip(memories.iter().copied()).collect(),
            delays.iter().map(|it| it.name.to_string()).zip(histories).collect(),
        )
    }

    /// A `when` that is not among those stored has never fired. The dead times' outputs are yet to be read.
    pub(super) fn take_past(&mut self, (discretes, mut whens, histories): Past) -> Result<(), RestoreError> {
        let work = self.work();
        let description @ Description { layout, .. } = work.description();
        let names: Vec<String> = description.discretes.iter().map(ToString::to_string).collect();
        work.state.point[layout.discrete_slots()].copy_from_slice(&arrange("discrete", &names, discretes)?);
        work.state.point[layout.switch_slots()].fill(0.0);
        // These hold times and counts of the run that this simulation was.
        work.state.last_crossings.fill(0.0);
        (work.state.past_jump[0], work.state.next_look[0]) = (0.0, 0.0);
        for (slots, trigger) in
            work.state.point[layout.when_slots()].chunks_mut(When::COUNT).zip(&*description.triggers)
        {
            let place = whens.iter().position(|stored| stored.0 == *trigger.name);
            slots.copy_from_slice(&place.map_or([0.0; When::COUNT], |place| whens.remove(place).1));
        }
        for (history, delay) in work.state.histories.chunks_mut(history_length(layout)).zip(&*description.delays) {
            let stored = histories.iter().find(|stored| stored.0 == *delay.name && !stored.1.is_empty());
            let stored =
                stored.ok_or_else(|| RestoreError::OtherModel(format!("it lacks the delay `{}`", delay.name)))?;
            history.fill(0.0);
            stored.1.iter().for_each(|&knot| record(history, knot, f64::MIN));
        }
        Ok(())
    }
}
