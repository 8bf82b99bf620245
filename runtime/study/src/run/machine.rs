use flatmech_core::generic::Model;
use flatmech_core::internal::{Derived, Feed, Follower, Observer, Substep};
use flatmech_core::{Error, Filter, Metered, Simulation};

/// A simulation, with whatever follows its steps.
#[derive(Clone)]
pub enum Machine {
    Plain(Simulation<Model>),
    Metered(Metered<Model>),
    Filtered(Filter<Model>),
    Derived(Box<Derived>),
}

impl Machine {
    pub fn simulation(&self) -> &Simulation<Model> {
        match self {
            Self::Plain(simulation) => simulation,
            Self::Metered(metered) => metered.simulation(),
            Self::Filtered(filter) => filter.simulation(),
            Self::Derived(derived) => derived.simulation(),
        }
    }

    pub fn filter(&self) -> Option<&Filter<Model>> {
        if let Self::Filtered(filter) = self { Some(filter) } else { None }
    }

    pub fn derived(&mut self) -> Option<&mut Derived> {
        if let Self::Derived(derived) = self { Some(derived) } else { None }
    }

    /// Lets a job take strides. It is given an observer or a follower if the machine or `observe` needs to see them.
    pub fn stride(
        &mut self,
        feed: Feed<'_>,
        mut observe: Option<Observer<'_>>,
        job: impl FnOnce(&mut Simulation<Model>, Option<Observer<'_>>, Option<Follower<'_>>),
    ) {
        match self {
            Self::Plain(simulation) => job(simulation, observe, None),
            Self::Metered(metered) => metered.count(|simulation, count| {
                let mut both = |substep: Substep<'_>| {
                    count(substep);
                    observe.iter_mut().for_each(|observe| observe(substep));
                };
                job(simulation, Some(&mut both), None);
            }),
            Self::Derived(derived) => derived.stride(feed, |simulation, follow| job(simulation, observe, Some(follow))),
            // A filter keeps to the clock.
            Self::Filtered(_) => {}
        }
    }

    /// `observe` is shown at least the substeps of each step that is split or holds an event.
    pub fn advance(&mut self, duration: f64, feed: Feed<'_>, observe: Observer<'_>) -> Result<(), Error> {
        match self {
            Self::Plain(simulation) => simulation.advance_showing_splits(duration, feed, observe),
            Self::Metered(metered) => metered.advance_observed(duration, feed, observe),
            Self::Filtered(filter) => filter.advance_observed(duration, feed, observe),
            Self::Derived(derived) => derived.advance_observed(duration, feed, observe),
        }
    }
}
