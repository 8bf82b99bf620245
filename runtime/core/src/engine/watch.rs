//! Watches a run for what it should warn of, and keeps when each concern first arose and how bad it has been.

use flatmech_layout::{Layout, Query, Role};

use super::Engine;
use super::work::Work;
use crate::real::{Mask, Real};
use crate::system::{Phases, System};

/// Steps between two looks at the watches that need geometry, and at the energy. Either costs about a
/// tenth of a step, so together they add less than 2%.
const GEOMETRY_PERIOD: u64 = 8;
const ENERGY_PERIOD: u64 = 32;
/// With steps of this many seconds, a whole impact could pass between two looks, so each step counts as a period.
const COARSE_STEP: f64 = 4e-3;
/// The share of the energy in play that may go astray. It makes speeds 2.5% wrong.
const ENERGY_DRIFT: f64 = 0.05;
/// The least energy in play, as a share of what lifts the machine by its own size. At rest, all drift is noise.
const LEAST_ENERGY: f64 = 1e-3;

/// The numbers that are kept of a concern: its first time, its largest excess, and the value that went with that.
/// The excess is zero until the concern arises.
pub const RECORD: usize = 3;

/// What a run can warn of, with the index of its subject in the model's description.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concern {
    /// An unknown's error. The amount is the estimated error divided by the tolerance.
    Tolerance(usize),
    /// An input of the cycle that the step cannot follow. The amount is the estimated error divided by the tolerance.
    FastInput(usize),
    /// A value that has passed its limit.
    Watch(usize),
    /// A hinge that the start could not unfold, and a joint that would tip out of its balance.
    Folded(usize),
    UnstableStart(usize),
    /// The amount is the drift's share of the energy in play.
    Energy,
    /// The amount is the step.
    LongStep,
}

impl Concern {
    #[inline(always)]
    pub const fn count(layout: &Layout) -> usize {
        layout.unknowns() + layout.inputs + layout.watches + 2 * layout.coordinates + 2
    }

    /// Every concern, in the order of their records.
    pub fn all(layout: &Layout) -> impl Iterator<Item = Self> + Clone + use<> {
        (0..layout.unknowns())
            .map(Self::Tolerance)
            .chain((0..layout.inputs).map(Self::FastInput))
            .chain((0..layout.watches).map(Self::Watch))
            .chain((0..layout.coordinates).flat_map(|joint| [Self::Folded(joint), Self::UnstableStart(joint)]))
            .chain([Self::Energy, Self::LongStep])
    }

    /// Where its record begins among the state's `warnings`.
    #[inline(always)]
    pub fn place(self, layout: &Layout) -> usize {
        RECORD
            * match self {
                Self::Tolerance(unknown) => unknown,
                Self::FastInput(input) => layout.unknowns() + input,
                Self::Watch(watch) => layout.unknowns() + layout.inputs + watch,
                Self::Folded(joint) => layout.unknowns() + layout.inputs + layout.watches + 2 * joint,
                Self::UnstableStart(joint) => layout.unknowns() + layout.inputs + layout.watches + 2 * joint + 1,
                Self::Energy => Self::count(layout) - 2,
                Self::LongStep => Self::count(layout) - 1,
            }
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Raises a concern at the point's time, in the lanes whose amount is positive.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn warn(&mut self, concern: Concern, amount: R) {
        self.record(concern, amount, amount);
    }

    #[inline(always)]
    fn record(&mut self, concern: Concern, excess: R, value: R) {
        let now = self.state.point[self.layout().time()];
        let place = concern.place(self.layout());
        let [first, largest, worst] = &mut self.state.warnings[place..place + RECORD] else { return };
        let worse = largest.less(excess);
        *first = R::select(worse & largest.equals(R::of(0.0)), now, *first);
        (*largest, *worst) = (R::select(worse, excess, *largest), R::select(worse, value, *worst));
    }

    /// Asks after some watches, and tells whether any is past its limit.
    #[cfg_attr(not(for_size), inline(always))]
    fn ask_watches(&mut self, query: Query) -> bool {
        let length = self.layout().answer(query);
        if length == 0 {
            return false;
        }
        self.system.query(query, self.state.constants, self.state.point, &mut self.scratch.watched[..length]);
        let excesses = self.scratch.watched[..length / 2].iter();
        excesses.fold(R::Mask::of(false), |any, excess| any | R::of(0.0).less(*excess)).any()
    }

    /// Records the watches from the `first` on, as far as the query answers for.
    #[cfg_attr(not(for_size), inline(always))]
    fn check_watches(&mut self, query: Query, first: usize) {
        if self.ask_watches(query) {
            self.record_watches(query, first);
        }
    }

    /// The same, from the answer just given.
    #[cfg_attr(not(for_size), inline(always))]
    fn record_watches(&mut self, query: Query, first: usize) {
        let count = self.layout().answer(query) / 2;
        for index in 0..count {
            let (excess, value) = (self.scratch.watched[index], self.scratch.watched[count + index]);
            self.record(Concern::Watch(first + index), excess, value);
        }
    }

    #[inline(never)]
    fn check_geometry(&mut self) {
        self.check_watches(Query::CostlyWatches, self.layout().cheap_watches);
    }

    /// A step that had to be split may hold an impact, so no watch is put off.
    pub(super) fn watch_substep(&mut self) {
        self.check_watches(Query::CheapWatches, 0);
        self.check_geometry();
    }

    /// Holds the drift against the most that the kinetic energy or any one work has been.
    #[inline(never)]
    fn check_energy(&mut self, given_energy: R) {
        let (layout, unknowns) = (self.layout(), &self.description().unknowns);
        let Some(first) = unknowns[layout.force_rows()].first() else { return };
        let larger = |a: R, b: R| R::select(a.less(b), b, a);
        let mut held = [R::of(0.0); 2];
        self.system.query(Query::Energy, self.state.constants, self.state.point, &mut held);
        let (mut drift, mut in_play) =
            (held[0] + held[1] - given_energy, larger(self.state.energy_in_play[0], held[0]));
        for (unknown, work) in unknowns[layout.state_rows()].iter().zip(&self.state.point[layout.state_slots()]) {
            if unknown.role == Role::Work {
                (drift, in_play) = (drift - *work, larger(in_play, work.magnitude()));
            }
        }
        self.state.energy_in_play[0] = in_play;
        let share = drift.magnitude() / larger(in_play, R::of(LEAST_ENERGY * first.force * first.size));
        self.warn(Concern::Energy, share.below(ENERGY_DRIFT, R::of(0.0), share));
    }
}

impl<S: System + Phases<R> + ?Sized, R: Real> Engine<'_, S, R> {
    /// Looks at a finished step. The first is looked at in full.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn watch(&mut self) {
        self.work.check_watches(Query::CheapWatches, 0);
        let step = self.control.settings.step;
        let pace = if step < COARSE_STEP { 1 } else { GEOMETRY_PERIOD };
        let count = self.control.statistics.steps.wrapping_sub(1).wrapping_mul(pace);
        if count.is_multiple_of(GEOMETRY_PERIOD) {
            self.work.apart().check_geometry();
        }
        if count.is_multiple_of(ENERGY_PERIOD) {
            self.work.apart().check_energy(self.control.given_energy);
            if self.work.description().duration.is_some_and(|duration| is_long_step(step, duration)) {
                self.work.warn(Concern::LongStep, R::of(step));
            }
        }
    }
}

#[cfg(feature = "generic")]
impl<S: System + ?Sized> Engine<'_, S> {
    /// Looks at the end of a stride, unless a watch has passed its limit for the first time. Steps must then tell when.
    #[inline(always)]
    pub(super) fn watch_stride(&mut self) -> bool {
        let layout = self.work.layout();
        for (query, first) in [(Query::CheapWatches, 0), (Query::CostlyWatches, layout.cheap_watches)] {
            if self.work.ask_watches(query) {
                let mut excesses = (first..).zip(&self.work.scratch.watched[..layout.answer(query) / 2]);
                let is_new = |watch: usize| self.work.state.warnings[Concern::Watch(watch).place(layout) + 1] == 0.0;
                if excesses.any(|(watch, excess)| *excess > 0.0 && is_new(watch)) {
                    return false;
                }
                self.work.record_watches(query, first);
            }
        }
        if self.control.statistics.steps.is_multiple_of(ENERGY_PERIOD) {
            self.work.apart().check_energy(self.control.given_energy);
        }
        true
    }
}

/// A run that holds fewer than two steps shows nothing of what happens in it.
#[inline(always)]
pub fn is_long_step(step: f64, duration: f64) -> bool {
    0.0 < duration && duration < 2.0 * step
}
