//! What a filter keeps besides its simulation, and how a step changes it.

use flatmech_layout::{Description, Estimated, Layout, Reduced, Role, USUAL_ACCELERATION};

use super::consistency::TALLY;
use super::covariance::{INFLATION, Width, identity_plus, invert, is_finite, transform, update, variance};
use super::reduction::{PARTITION_HYSTERESIS, Reduction, indices, prefer_started};
use super::{Transition, Tuning};
use crate::arrays::arrays;
use crate::engine::dense::dot;
use crate::engine::{Feed, Moment, Setback, State};
use crate::error::{Error, Fault};
use crate::model::{Buffer, Solver};
use crate::system::{System, View};
use crate::{Simulation, math};

arrays! {
    /// What a filter knows, which one step hands to the next.
    pub struct Knowledge(reduced: &Reduced) {
        /// For each sensor: its last innovation, that one's variance, and how many readings in a row were gated.
        innovations: reduced.layout.sensors,
        innovation_variances: reduced.layout.sensors,
        gated_counts: reduced.layout.sensors,
        /// What the tests of each sensor's innovations keep.
        tallies: TALLY * reduced.layout.sensors,
        /// The independent coordinates.
        independent: reduced.freedoms,
        covariance: reduced.size() * reduced.size(),
        /// The model near the state, as it was at the end of the last step.
        local: reduced.local(),
        /// The last linear map that the covariance went through.
        map: reduced.size() * reduced.size(),
    }
}

arrays! {
    /// What is written before it is read, within one call.
    pub struct Scratch(reduced: &Reduced) {
        /// The error of the state that the readings point to.
        error: reduced.size(),
        /// One row of a product of matrices, and the first of two such products.
        row: reduced.size(),
        half_product: reduced.size() * reduced.size(),
        /// What a correction or a step goes back to if it fails.
        prior_covariance: reduced.size() * reduced.size(),
        prior_point: reduced.layout.point(),
        independent_before_step: reduced.freedoms,
        /// The estimated parameters before a part of a correction.
        prior_params: reduced.extras,
        /// The independent coordinates before others were chosen.
        prior_independent: reduced.freedoms,
        /// The state's rates, and how they will change in the coming step.
        rates: reduced.size(),
        rate_changes: reduced.size(),
        /// For each row of the transition, the part of the step that it takes implicitly.
        implicit_spans: reduced.size(),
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
    struct Room(reduced: &Reduced) {
        slopes: reduced.sensor_values().end,
        reduction: Reduction::room(reduced),
        independent: reduced.freedoms,
        /// The derivative of each output by the state.
        output_slopes: reduced.layout.outputs * reduced.size(),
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
    /// Whether `map` holds the implicit half of the last transition.
    implicit: bool,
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
        let mut belief = Self { memory, tuning, rank, generated: false, stale: false, implicit: false };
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
        let arrays = Arrays::new(&reduced, belief.memory.as_mut());
        let by_kind = [tuning.position_spread, tuning.speed_spread, tuning.pressure_spread, tuning.state_spread];
        for entry in 0..reduced.size() {
            let spread = match entry.checked_sub(reduced.moving()) {
                Some(extra) => description.estimated[extra].spread * f64::from(tuning.estimate_params),
                None => of_kind(description, &reduced, entry, by_kind),
            };
            arrays.known.covariance[entry * reduced.size() + entry] = spread * spread;
        }
        if description.at_rest && tuning.transition == Transition::Full {
            arrays.expect_balance(description, &reduced);
        }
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
    fn linearise_in_general(&mut self, view: View<'_, S>, choose: bool) -> bool {
        let (reduced, mut room) =
            (self.reduced::<false>(view.system), S::Room::zeroed(room_length(&view.system.description().layout)));
        let mut arrays = Arrays::new(&reduced, self.memory.as_mut());
        let changed = arrays.linearise(with_slopes(view, &reduced, room.as_mut()), reduced, room.as_mut(), choose);
        self.implicit &= !changed;
        self.generated = self.rank == reduced.layout.constraints
            && view
                .system
                .independent()
                .is_some_and(|generated| indices(arrays.known.independent).eq(generated.iter().copied()));
        changed
    }

    /// Takes a step of the simulation, and carries the covariance through it.
    #[inline(always)]
    pub fn predict(&mut self, simulation: &mut Simulation<S>, feed: Feed<'_>) -> Result<(), Error> {
        if self.is_plain(&simulation.solver) && self.implicit {
            self.seed_predictor(simulation);
        }
        match simulation.take_step(feed) {
            Ok(()) => self.follow(simulation.view(), simulation.control.clock.step).map_err(|it| simulation.error(it)),
            Err(setback) => self.follow_parts(simulation, setback, feed),
        }
    }

    #[inline(always)]
    fn follow(&mut self, view: View<'_, S>, step: f64) -> Result<(), Fault> {
        if self.is_plain(view.system) { self.carry::<true>(view, step) } else { self.carry::<false>(view, step) }
    }

    /// A valve can open and close within a step, so the covariance goes through each part of it.
    #[cold]
    fn follow_parts(&mut self, simulation: &mut Simulation<S>, setback: Setback, feed: Feed<'_>) -> Result<(), Error> {
        let reduced = self.reduced::<false>(&simulation.solver);
        let Arrays { known, scratch } = Arrays::new(&reduced, self.memory.as_mut());
        scratch.prior_covariance.copy_from_slice(known.covariance);
        scratch.independent_before_step.copy_from_slice(known.independent);
        let mut followed = Ok(());
        let stepped = simulation.overcome(setback, feed, &mut |moment, view| {
            if let Moment::End(length) = moment {
                followed = followed.and_then(|()| self.follow(view, length));
            }
        });
        if stepped.is_err() {
            let Arrays { known, scratch } = Arrays::new(&reduced, self.memory.as_mut());
            known.covariance.copy_from_slice(scratch.prior_covariance);
            known.independent.copy_from_slice(scratch.independent_before_step);
            self.linearise_in_general(simulation.view(), false);
            self.implicit = false;
        }
        stepped.and(followed.map_err(|fault| simulation.error(fault)))
    }

    /// A correction makes stiff oil ring, which misleads a step's guess from the steps before it.
    /// The transition tells how the rates will really change, and so halves the step's work.
    #[inline(never)]
    fn seed_predictor(&mut self, simulation: &mut Simulation<S>) {
        let reduced = self.reduced::<true>(&simulation.solver);
        let (layout, size) = (&reduced.layout, reduced.size());
        let Arrays {
            known: Knowledge { independent, local, map, .. },
            scratch: Scratch { rates, rate_changes: changes, .. },
        } = Arrays::new(&reduced, self.memory.as_mut());
        let work = simulation.work();
        for (entry, coordinate) in indices(independent).enumerate() {
            rates[entry] = work.state.point[layout.speeds()][coordinate];
            rates[reduced.speeds()][entry] = work.state.point[layout.accelerations()][coordinate];
        }
        rates[reduced.states()].copy_from_slice(&work.state.point[layout.rates()]);
        rates[reduced.extra_states()].fill(0.0);
        (0..size).for_each(|entry| changes[entry] = 2.0 * (dot(&map[entry * size..][..size], rates) - rates[entry]));
        for (index, row) in layout.by_speeds().enumerate() {
            work.state.trend[index] = dot(&local[reduced.following()][row * size..][..size], changes);
        }
        work.state.trend[layout.closure_rows()].fill(0.0);
        work.state.trend[layout.state_rows()].copy_from_slice(&changes[reduced.states()]);
    }

    /// The trapezoidal rule is half an explicit step with the old dynamics, then half an implicit
    /// one with the new. The noise acts in between, so stiff oil damps it as it would a true flow.
    #[inline(never)]
    fn carry<const PLAIN: bool>(&mut self, view: View<'_, S>, step: f64) -> Result<(), Fault> {
        let (reduced, transition) = (self.reduced::<PLAIN>(view.system), self.tuning.transition);
        let (size, width) = (reduced.size(), width::<PLAIN>(view.system, self.rank));
        Arrays::new(&reduced, self.memory.as_mut()).explicit_map(&reduced, width, transition, step);
        self.implicit = false;
        if self.linearise(view, true) {
            Arrays::new(&reduced, self.memory.as_mut()).explicit_map(&reduced, width, transition, step);
        }
        let mut arrays = Arrays::new(&reduced, self.memory.as_mut());
        if !is_finite(&arrays.known.local[reduced.dynamics()]) || !is_finite(arrays.known.map) {
            return Err(Fault::Setting("the model has no finite derivative here, so the filter cannot follow it"));
        }
        arrays.map_covariance(width);
        arrays.add_noise(view, &reduced, &self.tuning, step);
        if transition == Transition::Full {
            identity_plus(
                width,
                |row| -arrays.scratch.implicit_spans[row],
                &arrays.known.local[reduced.dynamics()],
                arrays.known.map,
            );
            invert(width, arrays.known.map, arrays.scratch.row);
            arrays.map_covariance(width);
            self.implicit = true;
        }
        (0..size).for_each(|i| arrays.known.covariance[i * size + i] *= 1.0 + INFLATION);
        Ok(())
    }

    pub fn known(&self, system: &S) -> Knowledge<&[f64]> {
        Knowledge::cut(&mut self.memory.as_ref(), &self.reduced::<false>(system))
    }

    /// The standard deviation of each output.
    pub fn output_spreads(&self, view: View<'_, S>, spreads: &mut [f64]) {
        let reduced = self.reduced::<false>(view.system);
        let mut room = S::Room::zeroed(room_length(&reduced.layout));
        with_slopes(view, &reduced, room.as_mut()).output_spreads(
            &self.known(view.system),
            reduced,
            room.as_mut(),
            spreads,
        );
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
fn with_slopes<'v, S: System>(view: View<'v, S>, reduced: &Reduced, mut room: &mut [f64]) -> View<'v, dyn System + 'v> {
    let View { system, constants, point } = view;
    system.slopes(constants, point, Room::cut(&mut room, reduced).slopes);
    View { system, constants, point }
}

/// Picks a moving entry's value from those for positions, speeds, pressures and `state`s.
#[inline(always)]
fn of_kind(description: &Description, reduced: &Reduced, entry: usize, by_kind: [f64; 4]) -> f64 {
    let Some(state) = entry.checked_sub(reduced.states().start) else {
        return by_kind[usize::from(entry >= reduced.freedoms)];
    };
    let unknown = &description.unknowns[reduced.layout.state_rows().start + state];
    match unknown.role {
        Role::Pressure => by_kind[2],
        Role::State => by_kind[3] * unknown.size,
        _ => 0.0,
    }
}

impl View<'_, dyn System + '_> {
    fn output_spreads(&self, known: &Knowledge<&[f64]>, reduced: Reduced, mut room: &mut [f64], spreads: &mut [f64]) {
        let (size, Room { slopes, reduction, independent, output_slopes }) =
            (reduced.size(), Room::cut(&mut room, &reduced));
        independent.copy_from_slice(known.independent);
        let mut reduction = Reduction::new(self.system.description(), reduced, slopes, (independent, false), reduction);
        for (entry, column) in reduced.columns(indices(independent)).enumerate() {
            reduction.follow([(column, 1.0)]);
            for (output, row) in reduced.output_rows().enumerate() {
                output_slopes[output * size + entry] = reduction.response(row);
            }
        }
        for (output, spread) in spreads.iter_mut().enumerate() {
            *spread = math::sqrt(variance(size, &output_slopes[output * size..], known.covariance).max(0.0));
        }
    }
}

impl Arrays<'_> {
    fn linearise(
        &mut self,
        view: View<'_, dyn System + '_>,
        reduced: Reduced,
        mut room: &mut [f64],
        choose: bool,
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
                    .for_each(|(row, new)| self.known.map[row * size + entry] = old.change[new]);
            }
            drop(new_columns);
            self.map_covariance(|| size);
        }
        changed
    }

    /// A machine that starts at rest is not far out of balance, whatever its pose. Without this, the spread of a position
    /// would stand for a stiff rope or tyre that is stretched by as much, and the first readings would set that ringing.
    fn expect_balance(self, description: &Description, reduced: &Reduced) {
        let (Self { known, scratch }, size) = (self, reduced.size());
        for (row, coordinate) in reduced.speeds().zip(indices(known.independent)) {
            let slopes = &known.local[reduced.dynamics()][row * size..][..size];
            if is_finite(slopes) {
                let spread = USUAL_ACCELERATION * description.unknowns[coordinate].size;
                update(|| size, slopes, (0.0, spread), known.covariance, scratch.error, scratch.row);
            }
        }
    }

    #[inline(always)]
    fn map_covariance(&mut self, width: impl Width) {
        transform(width, self.known.map, self.known.covariance, self.scratch.half_product, self.scratch.row);
    }

    #[inline(always)]
    fn explicit_map(&mut self, reduced: &Reduced, width: impl Width, transition: Transition, step: f64) {
        let (size, dynamics) = (reduced.size(), &self.known.local[reduced.dynamics()]);
        if transition == Transition::Full {
            let spans = &mut *self.scratch.implicit_spans;
            for row in 0..reduced.moving() {
                // The trapezoidal rule flips the error of a stiff state and never damps it. That error piles up unseen,
                // and comes out when a valve shuts. So the explicit part is at most the state's own time constant.
                let decay = -dynamics[row * size + row];
                spans[row] = if decay * step > 2.0 { step - 1.0 / decay } else { 0.5 * step };
            }
            return identity_plus(width, |row| step - spans[row], dynamics, self.known.map);
        }
        let mechanical = reduced.freedoms * size;
        identity_plus(width, |_| step, &dynamics[..2 * mechanical], self.known.map);
        (0..mechanical).for_each(|index| self.known.map[index] += 0.5 * step * step * dynamics[mechanical + index]);
    }

    #[inline(always)]
    fn add_noise<S: System>(&mut self, view: View<'_, S>, reduced: &Reduced, tuning: &Tuning, step: f64) {
        let (description, size) = (view.system.description(), reduced.size());
        let (speeds, dynamics) = (&view.point[reduced.layout.speeds()], &self.known.local[reduced.dynamics()]);
        for entry in reduced.speeds().start..reduced.moving() {
            let displacing = reduced.speeds().zip(indices(self.known.independent));
            let displaced: f64 =
                displacing.map(|(column, at)| (dynamics[entry * size + column] * speeds[at]).abs()).sum();
            let by_kind =
                [0.0, tuning.speed_noise, tuning.pressure_noise + tuning.flow_noise * displaced, tuning.state_noise];
            let noise = of_kind(description, reduced, entry, by_kind);
            self.known.covariance[entry * size + entry] += noise * noise * step;
        }
        if tuning.transition == Transition::Paper {
            let variance = tuning.speed_noise * tuning.speed_noise * step;
            for (position, speed) in reduced.positions().zip(reduced.speeds()) {
                self.known.covariance[position * size + position] += variance * step * step / 3.0;
                self.known.covariance[position * size + speed] += variance * step / 2.0;
                self.known.covariance[speed * size + position] += variance * step / 2.0;
            }
        }
        for (entry, Estimated { spread, drift, .. }) in reduced.extra_states().zip(description.estimated.iter()) {
            // While nothing shows a parameter, it gets no more doubtful than it was at first, or than a second makes it.
            let (variance, most) = (&mut self.known.covariance[entry * size + entry], spread.max(*drift));
            if tuning.estimate_params && *variance < most * most {
                *variance += drift * drift * step;
            }
        }
    }
}
