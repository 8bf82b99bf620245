//! What a filter keeps besides its simulation, and the linear model through which it sees that.

use flatmech_layout::{Layout, Query, Reduced};

use super::Tuning;
use super::consistency::TALLY;
use super::covariance::{Width, apply, transform};
use super::reduction::{PARTITION_HYSTERESIS, Reduction, indices, prefer_started};
use super::tape::Tape;
use crate::Simulation;
use crate::arrays::arrays;
use crate::engine::State;
use crate::error::Fault;
use crate::model::{Buffer, Solver};
use crate::system::{System, View};

arrays! {
    /// What a filter knows, which one step hands to the next.
    pub struct Knowledge(reduced: &Reduced) {
        /// For each sensor: its last innovation, that one's variance, and how many readings in a row were gated.
        innovations: reduced.layout.sensors,
        innovation_variances: reduced.layout.sensors,
        gated_counts: reduced.layout.sensors,
        /// What the tests of each sensor's innovations keep.
        tallies: TALLY * reduced.layout.sensors,
        /// The share of the tuning's process noise that the model needs, as one of its variance.
        noise_share: 1,
        /// How the estimate would differ had that been larger: the recent corrections, as they have since evolved.
        recent: reduced.size(),
        /// The independent coordinates.
        independent: reduced.freedoms,
        covariance: reduced.size() * reduced.size(),
        /// The point that the covariance was last brought up to, and the model near it.
        point: reduced.layout.point(),
        local: reduced.local(),
    }
}

arrays! {
    /// What is written before it is read, within one call.
    pub struct Scratch(reduced: &Reduced) {
        /// The error of the state that the readings point to, and what is left of it during a shift.
        error: reduced.size(),
        error_left: reduced.size(),
        /// A linear map for the covariance to go through, its transpose, and the first of the two products.
        map: reduced.size() * reduced.size(),
        transposed: reduced.size() * reduced.size(),
        half_product: reduced.size() * reduced.size(),
        /// One row of a matrix, and a gain.
        row: reduced.size(),
        gain: reduced.size(),
        /// Each variance at the start of a span.
        prior_variances: reduced.size(),
        /// What each sensor read before a shift, how far that should change, and what it reads after, with its noise.
        sensed_before: reduced.layout.sensors,
        sensed_changes: reduced.layout.sensors,
        sensed: reduced.layout.answer(Query::Sensors),
        /// What a correction or a step goes back to if it fails.
        prior_covariance: reduced.size() * reduced.size(),
        prior_point: reduced.layout.point(),
        independent_before_step: reduced.freedoms,
        /// The estimated parameters before a part of a correction.
        prior_params: reduced.extras,
        /// The independent coordinates before others were chosen.
        prior_independent: reduced.freedoms,
    }
}

pub struct Arrays<'a> {
    pub known: Knowledge<&'a mut [f64]>,
    pub scratch: Scratch<&'a mut [f64]>,
}

impl<'a> Arrays<'a> {
    #[inline(always)]
    pub fn new(reduced: &Reduced, mut memory: &'a mut [f64]) -> Self {
        Self { known: Knowledge::cut(&mut memory, reduced), scratch: Scratch::cut(&mut memory, reduced) }
    }
}

/// How many numbers a filter keeps, whichever of the constraints turn out to be redundant.
pub const fn belief_length(layout: &Layout) -> usize {
    if layout.sensors == 0 { 0 } else { Knowledge::length(&layout.filter(0)) + Scratch::length(&layout.filter(0)) }
}

arrays! {
    /// What a filter needs on the stack for its rare jobs.
    pub struct Room(reduced: &Reduced) {
        slopes: reduced.sensor_values().end,
        reduction: Reduction::room(reduced),
        /// An output's slopes: by the point, by the rows of the balance, and by the state.
        by_point: reduced.slope_columns(),
        by_balance: reduced.layout.unknowns(),
        by_state: reduced.size(),
    }
}

pub const fn room_length(layout: &Layout) -> usize {
    if layout.sensors == 0 { 0 } else { Room::length(&layout.filter(0)) }
}

impl<S: Solver> Simulation<S> {
    #[inline(always)]
    pub(super) fn view(&self) -> View<'_, S> {
        let State { point, constants, .. } = self.arrays();
        View { system: &self.solver, constants, point }
    }
}

#[derive(Clone)]
pub struct Belief<S: Solver> {
    pub memory: S::Belief,
    pub tuning: Tuning,
    /// How many of the constraints are independent.
    pub rank: usize,
    /// Whether the independent coordinates are those that the model has generated code for.
    generated: bool,
    /// Whether the state has moved since the local model was taken.
    pub stale: bool,
    /// Whether it has had no reading yet.
    pub is_fresh: bool,
    /// The seconds by which the covariance lags the simulation.
    pub lag: f64,
    pub tape: Tape,
}

impl<S: Solver> Belief<S> {
    pub fn new(simulation: &Simulation<S>, tuning: Tuning) -> Result<Self, Fault> {
        let description = simulation.description();
        if description.layout.sensors == 0 {
            return Err(Fault::Setting("the model has no sensors; add `sensor name = quantity { noise: .. };`"));
        }
        if let Some(complaint) = tuning.complaint() {
            return Err(Fault::Setting(complaint));
        }
        let memory = S::Belief::zeroed(belief_length(&description.layout));
        let rank = simulation.structure().independent_constraints;
        let tape = Tape::default();
        let mut belief = Self { memory, tuning, rank, generated: false, stale: false, is_fresh: true, lag: 0.0, tape };
        let reduced = description.layout.filter(rank);
        let arrays = Arrays::new(&reduced, belief.memory.as_mut());
        arrays.known.innovations.fill(f64::NAN);
        prefer_started(description, arrays.known.independent);
        for (place, &coordinate) in
            arrays.known.independent.iter_mut().zip(simulation.solver.independent().unwrap_or_default())
        {
            *place = coordinate as f64;
        }
        belief.linearise_in_general(simulation.view(), true);
        Arrays::new(&reduced, belief.memory.as_mut()).doubt_start(simulation, &reduced, &tuning);
        Ok(belief)
    }

    #[inline(always)]
    pub fn reduced<const PLAIN: bool>(&self, system: &S) -> Reduced {
        reduced::<PLAIN>(system, self.rank)
    }

    #[inline(always)]
    pub fn is_plain(&self, system: &S) -> bool {
        let constraints = system.description().layout.constraints;
        constraints == 0 || self.rank == constraints
    }

    /// Takes the local model. With `choose`, it may go over to other independent coordinates, and
    /// tells whether it did.
    #[inline(never)]
    pub fn linearise(&mut self, view: View<'_, S>, choose: bool) -> bool {
        self.stale = false;
        if self.generated {
            let reduced = self.reduced::<true>(view.system);
            let local = Arrays::new(&reduced, self.memory.as_mut()).known.local;
            view.system.local(view.constants, view.point, local);
            if local[Reduced::LEVERAGE]
                <= PARTITION_HYSTERESIS * PARTITION_HYSTERESIS * reduced.layout.coordinates as f64
            {
                return false;
            }
        }
        self.linearise_in_general(view, choose)
    }

    #[cold]
    pub fn linearise_in_general(&mut self, view: View<'_, S>, choose: bool) -> bool {
        let (reduced, mut room) =
            (self.reduced::<false>(view.system), S::Room::zeroed(room_length(&view.system.description().layout)));
        let mut arrays = Arrays::new(&reduced, self.memory.as_mut());
        let changed = arrays.linearise(
            with_slopes(view, &reduced, room.as_mut()),
            reduced,
            room.as_mut(),
            choose,
            &mut self.tape,
        );
        self.generated = self.rank == reduced.layout.constraints
            && view
                .system
                .independent()
                .is_some_and(|generated| indices(arrays.known.independent).eq(generated.iter().copied()));
        changed
    }

    pub fn known(&self, system: &S) -> Knowledge<&[f64]> {
        Knowledge::cut(&mut self.memory.as_ref(), &self.reduced::<false>(system))
    }
}

/// The filter's sizes. They are constants if `PLAIN`, which says that no constraint is redundant.
#[inline(always)]
fn reduced<const PLAIN: bool>(system: &impl System, rank: usize) -> Reduced {
    let layout = &system.description().layout;
    layout.filter(if PLAIN { layout.constraints } else { rank })
}

#[inline(always)]
pub fn width<const PLAIN: bool>(system: &impl System, rank: usize) -> impl Width {
    move || reduced::<PLAIN>(system, rank).size()
}

/// Rare jobs run through one copy of the code, which all models share. It finds the model's slopes in its room.
pub fn with_slopes<'v, S: System>(
    view: View<'v, S>,
    reduced: &Reduced,
    mut room: &mut [f64],
) -> View<'v, dyn System + 'v> {
    let View { system, constants, point } = view;
    system.slopes(constants, point, Room::cut(&mut room, reduced).slopes);
    View { system, constants, point }
}

impl Arrays<'_> {
    fn linearise(
        &mut self,
        view: View<'_, dyn System + '_>,
        reduced: Reduced,
        mut room: &mut [f64],
        choose: bool,
        tape: &mut Tape,
    ) -> bool {
        let (size, description) = (reduced.size(), view.system.description());
        let Room { slopes, reduction: room, .. } = Room::cut(&mut room, &reduced);
        let (independent, before) = (&mut *self.known.independent, &mut *self.scratch.prior_independent);
        before.copy_from_slice(independent);
        Reduction::new(description, reduced, slopes, (independent, choose), room).local(
            view.point,
            independent,
            self.known.local,
        );
        let changed = *before != *independent;
        // At the start the old coordinates are only a wish, and there is no covariance to carry over.
        if changed && self.known.covariance.iter().any(|entry| *entry != 0.0) {
            let mut old = Reduction::new(description, reduced, slopes, (before, false), room);
            let new_columns = reduced.columns(indices(independent));
            for (entry, column) in reduced.columns(indices(before)).enumerate() {
                old.follow([(column, 1.0)]);
                new_columns
                    .clone()
                    .enumerate()
                    .for_each(|(row, new)| self.scratch.map[row * size + entry] = old.change[new]);
            }
            drop(new_columns);
            self.map_covariance(|| size, tape);
        }
        changed
    }

    #[inline(always)]
    pub fn map_covariance(&mut self, width: impl Width, tape: &mut Tape) {
        let Self { known, scratch } = self;
        transform(width, scratch.map, known.covariance, scratch.half_product, scratch.transposed);
        apply(width, scratch.transposed, known.recent, scratch.row);
        tape.map(scratch.transposed);
    }
}
