//! What a filter keeps besides its simulation, and how a step changes it.

use flatmech_layout::{Description, Estimated, Layout, Reduced, Role};

use super::covariance::{CUSHION, Width, identity_plus, invert, is_finite, transform, variance};
use super::reduction::{LOYALTY, Reduction, indices, prefer_started};
use super::{Transition, Tuning};
use crate::engine::Work;
use crate::engine::dense::{dot, take};
use crate::error::{Error, Fault};
use crate::model::{Buffer, Solver};
use crate::system::System;
use crate::{Simulation, math};

/// Declares [`Arrays`] in the order in which they lie in memory, each with its length.
macro_rules! arrays {
    ($reduced:ident, $size:ident; $($(#[$doc:meta])* $name:ident: $length:expr,)*) => {
        pub struct Arrays<'a> {
            $($(#[$doc])* pub $name: &'a mut [f64],)*
        }

        /// How many numbers a filter keeps, whichever of the constraints turn out to be redundant.
        pub const fn belief_length(layout: &Layout) -> usize {
            let ($reduced, $size) = (layout.filter(0), layout.filter(0).size());
            if layout.sensors == 0 { 0 } else { 0 $(+ $length)* }
        }

        impl<'a> Arrays<'a> {
            #[inline(always)]
            pub fn new($reduced: &Reduced, mut memory: &'a mut [f64]) -> Self {
                let $size = $reduced.size();
                Self { $($name: take(&mut memory, $length)),* }
            }
        }
    };
}

arrays! { reduced, size;
    /// For each sensor: its innovation, that one's variance, and how many readings in a row were gated.
    innovations: 3 * reduced.layout.sensors,
    independent: reduced.freedoms,
    covariance: size * size,
    /// The model near the state, as it was at the end of the last step.
    local: reduced.local(),
    /// The error of the state that the readings point to.
    error: size,
    spare: size,
    map: size * size,
    /// Half of a product, or the covariance from before a correction.
    staged: size * size,
}

/// How many numbers a filter needs on the stack for its rare jobs.
pub const fn room_length(layout: &Layout) -> usize {
    let reduced = layout.filter(0);
    if layout.sensors == 0 { 0 } else { reduced.sensor_values().end + Reduction::room(&reduced) }
}

/// What does not change while a filter looks at a simulation.
pub struct View<'a, S: ?Sized> {
    pub system: &'a S,
    pub constants: &'a [f64],
    pub point: &'a [f64],
}

impl<S: ?Sized> Clone for View<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> Copy for View<'_, S> {}

impl<S: Solver> Simulation<S> {
    #[inline(always)]
    pub(super) fn view(&self) -> View<'_, S> {
        let (point, rest) = self.memory.as_ref().split_at(self.description().layout.point());
        View { system: &self.solver, constants: &rest[..self.solver.sizes().constants], point }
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
        arrays.innovations.chunks_mut(3).for_each(|innovation| innovation[0] = f64::NAN);
        prefer_started(description, arrays.independent);
        for (place, &coordinate) in arrays.independent.iter_mut().zip(S::INDEPENDENT.unwrap_or_default()) {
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
            arrays.covariance[entry * reduced.size() + entry] = spread * spread;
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
            let local = Arrays::new(&reduced, self.memory.as_mut()).local;
            view.system.local(view.constants, view.point, local);
            if local[Reduced::LEVERAGE] <= LOYALTY * LOYALTY * reduced.layout.coordinates as f64 {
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
        let changed = arrays.linearise(erased(view), reduced, room.as_mut(), choose);
        self.implicit &= !changed;
        self.generated = self.rank == reduced.layout.constraints
            && S::INDEPENDENT.is_some_and(|generated| indices(arrays.independent).eq(generated.iter().copied()));
        changed
    }

    /// Takes a step of the simulation, and carries the covariance through it.
    #[inline(always)]
    pub fn predict(
        &mut self,
        simulation: &mut Simulation<S>,
        step: impl FnOnce(&mut Simulation<S>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let plain = self.is_plain(&simulation.solver);
        if plain && self.implicit {
            self.foresee(simulation);
        }
        step(simulation)?;
        let (view, length) = (simulation.view(), simulation.control.scheme.step);
        let result = if plain { self.carry::<true>(view, length) } else { self.carry::<false>(view, length) };
        result.map_err(|fault| simulation.error(fault))
    }

    /// A correction makes stiff oil ring, which misleads a step's guess from the steps before it.
    /// The transition tells how the rates will really change, and so halves the step's work.
    #[inline(never)]
    fn foresee(&mut self, simulation: &mut Simulation<S>) {
        let reduced = self.reduced::<true>(&simulation.solver);
        let (layout, size) = (&reduced.layout, reduced.size());
        let Arrays { independent, local, map, error: rates, spare: changes, .. } =
            Arrays::new(&reduced, self.memory.as_mut());
        let work = Work::new(&simulation.solver, simulation.memory.as_mut());
        for (entry, coordinate) in indices(independent).enumerate() {
            rates[entry] = work.point[layout.speeds()][coordinate];
            rates[reduced.freedoms + entry] = work.point[layout.accelerations()][coordinate];
        }
        rates[reduced.states()].copy_from_slice(&work.point[layout.rates()]);
        rates[reduced.extra_states()].fill(0.0);
        (0..size).for_each(|entry| changes[entry] = 2.0 * (dot(&map[entry * size..][..size], rates) - rates[entry]));
        for (index, row) in layout.by_speeds().enumerate() {
            work.trend[index] = dot(&local[reduced.following()][row * size..][..size], changes);
        }
        work.trend[layout.closure_rows()].fill(0.0);
        work.trend[layout.state_rows()].copy_from_slice(&changes[reduced.states()]);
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
        if !is_finite(&arrays.local[reduced.dynamics()]) || !is_finite(arrays.map) {
            return Err(Fault::Setting("the model has no finite derivative here, so the filter cannot follow it"));
        }
        transform(width, arrays.map, arrays.covariance, arrays.staged, arrays.spare);
        arrays.add_noise(view, &reduced, &self.tuning, step);
        if transition == Transition::Full {
            identity_plus(width, -0.5 * step, &arrays.local[reduced.dynamics()], arrays.map);
            invert(width, arrays.map, arrays.spare);
            transform(width, arrays.map, arrays.covariance, arrays.staged, arrays.spare);
            self.implicit = true;
        }
        (0..size).for_each(|i| arrays.covariance[i * size + i] *= 1.0 + CUSHION);
        Ok(())
    }

    /// The covariance, by rows, and its width.
    pub fn covariance(&self, system: &S) -> (&[f64], usize) {
        let reduced = self.reduced::<false>(system);
        let (start, size) = (3 * reduced.layout.sensors + reduced.freedoms, reduced.size());
        (&self.memory.as_ref()[start..][..size * size], size)
    }

    /// The standard deviation of each output.
    pub fn output_spreads(&self, view: View<'_, S>, spreads: &mut [f64]) {
        let (reduced, mut memory) = (self.reduced::<false>(view.system), self.memory.clone());
        let mut room = S::Room::zeroed(room_length(&reduced.layout));
        Arrays::new(&reduced, memory.as_mut()).output_spreads(erased(view), reduced, room.as_mut(), spreads);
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

/// Rare jobs run through one copy of the code, which all models share.
fn erased<S: System>(View { system, constants, point }: View<'_, S>) -> View<'_, dyn System + '_> {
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
    fn reduction<'r>(
        &'r self,
        reduced: Reduced,
        independent: (&mut [f64], bool),
        room: &'r mut [f64],
    ) -> Reduction<'r> {
        let (slopes, room) = room.split_at_mut(reduced.sensor_values().end);
        self.system.slopes(self.constants, self.point, slopes);
        Reduction::new(self.system.description(), reduced, slopes, independent, room)
    }
}

impl Arrays<'_> {
    fn linearise(&mut self, view: View<'_, dyn System + '_>, reduced: Reduced, room: &mut [f64], choose: bool) -> bool {
        let (size, before) = (reduced.size(), &mut self.error[..reduced.freedoms]);
        if choose {
            before.copy_from_slice(self.independent);
        }
        let mut reduction = view.reduction(reduced, (self.independent, choose), room);
        reduction.local(view.point, self.independent, self.local);
        let changed = choose && before != self.independent;
        // At the start the old coordinates are only a wish, and there is no covariance to carry over.
        if changed && self.covariance.iter().any(|entry| *entry != 0.0) {
            let mut old = view.reduction(reduced, (before, false), room);
            let new_columns = reduced.columns(indices(self.independent));
            for (entry, column) in reduced.columns(indices(before)).enumerate() {
                old.follow([(column, 1.0)]);
                new_columns.clone().enumerate().for_each(|(row, new)| self.map[row * size + entry] = old.change[new]);
            }
            transform(|| size, self.map, self.covariance, self.staged, self.spare);
        }
        changed
    }

    #[inline(always)]
    fn explicit_map(&mut self, reduced: &Reduced, width: impl Width, transition: Transition, step: f64) {
        let (size, dynamics) = (reduced.size(), &self.local[reduced.dynamics()]);
        if transition == Transition::Full {
            return identity_plus(width, 0.5 * step, dynamics, self.map);
        }
        let mechanical = reduced.freedoms * size;
        identity_plus(width, step, &dynamics[..2 * mechanical], self.map);
        (0..mechanical).for_each(|index| self.map[index] += 0.5 * step * step * dynamics[mechanical + index]);
    }

    #[inline(always)]
    fn add_noise<S: System>(&mut self, view: View<'_, S>, reduced: &Reduced, tuning: &Tuning, step: f64) {
        let (description, size) = (view.system.description(), reduced.size());
        let (speeds, dynamics) = (&view.point[reduced.layout.speeds()], &self.local[reduced.dynamics()]);
        for entry in reduced.speeds().start..reduced.moving() {
            let displacing = reduced.speeds().zip(indices(self.independent));
            let displaced: f64 =
                displacing.map(|(column, at)| (dynamics[entry * size + column] * speeds[at]).abs()).sum();
            let by_kind =
                [0.0, tuning.speed_noise, tuning.pressure_noise + tuning.flow_noise * displaced, tuning.state_noise];
            let noise = of_kind(description, reduced, entry, by_kind);
            self.covariance[entry * size + entry] += noise * noise * step;
        }
        if tuning.transition == Transition::Paper {
            let variance = tuning.speed_noise * tuning.speed_noise * step;
            for (position, speed) in reduced.positions().zip(reduced.speeds()) {
                self.covariance[position * size + position] += variance * step * step / 3.0;
                self.covariance[position * size + speed] += variance * step / 2.0;
                self.covariance[speed * size + position] += variance * step / 2.0;
            }
        }
        for (entry, Estimated { spread, drift, .. }) in reduced.extra_states().zip(description.estimated.iter()) {
            // While nothing shows a parameter, it gets no more doubtful than it was at first, or than a second makes it.
            let (variance, most) = (&mut self.covariance[entry * size + entry], spread.max(*drift));
            if tuning.estimate_params && *variance < most * most {
                *variance += drift * drift * step;
            }
        }
    }

    fn output_spreads(
        &mut self,
        view: View<'_, dyn System + '_>,
        reduced: Reduced,
        room: &mut [f64],
        spreads: &mut [f64],
    ) {
        let (size, mut reduction) = (reduced.size(), view.reduction(reduced, (self.independent, false), room));
        let columns = reduced.columns(indices(self.independent));
        // There is room for the slopes of `size` outputs at a time.
        spreads.fill(0.0);
        for (first, chunk) in reduced.output_rows().step_by(size.max(1)).zip(spreads.chunks_mut(size.max(1))) {
            for (entry, column) in columns.clone().enumerate() {
                reduction.follow([(column, 1.0)]);
                (0..chunk.len().min(size)).for_each(|k| self.map[k * size + entry] = reduction.response(first + k));
            }
            for (spread, slopes) in chunk.iter_mut().zip(self.map.chunks(size.max(1))) {
                *spread = math::sqrt(variance(size, slopes, self.covariance).max(0.0));
            }
        }
    }
}
