//! The start: assembly, speeds, and static balance.

mod assembly;
mod balance;
mod blame;
mod continuation;
mod stability;

use core::ops::Range;

use flatmech_layout::{Description, Lag, Layout, Query, Role, Unknown};

use super::dense::Elimination;
use super::least_squares::{LeastSquares, Problem, Search, scattered};
use super::work::{State, Work};
use super::{Control, Engine};
use crate::arrays::arrays;
use crate::error::Fault;
use crate::system::System;

/// Start values may read one another through this many links.
pub const PASSES: usize = 32;
/// How often a search that got stuck starts again from nudged guesses.
const RESTARTS: usize = 6;
/// Multipliers count as this much larger than the usual force, so that they take up any load cheaply.
pub const MULTIPLIER_SIZE: f64 = 10.0;

/// The share of a joint's usual force that counts as 1 in the balance. Rows are only ever scaled down,
/// so a light joint on a heavy machine still counts.
const SMALLEST_FORCE: f64 = 1e-4;
/// In radians or usual sizes, times the number of the restart.
const NUDGE: f64 = 0.3;

arrays! {
    struct Arrays(layout: &Layout) {
        /// The answer to [`Query::Starts`].
        starts: layout.answer(Query::Starts),
        /// The offsets at which the loops closed, from which the balance goes on.
        assembled: layout.coordinates,
        /// The point before the latest pass over the start values.
        previous_point: layout.point(),

        /// While a hinge is unfolded: the offsets to fall back on, those before a trial move, and what may really move.
        fallback: layout.joints(),
        unmoved: layout.joints(),
        movable: layout.joints(),

        /// The balance's offsets after the last step of a continuation, or after the last search.
        previous: layout.unknowns() + layout.params,
        /// The offsets from which its searches begin.
        settled: layout.unknowns() + layout.params,
        /// How the joints moved in the last step of a creep.
        last_creep: layout.coordinates,
        /// 1 for each pressure that need not be at rest.
        excused: layout.states,
        /// The states' rates at a balance, and how much of each a creeping joint could make up for.
        rates: layout.states,
        slight_rates: layout.states,
        /// The answer to [`Query::Drains`].
        drains: layout.answer(Query::Drains),
    }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// How many numbers the start needs on the stack.
pub const fn scratch_length(layout: &Layout, at_rest: bool) -> usize {
    let (closures, joints) = (layout.closures(), layout.joints());
    let assembly = if closures > 0 {
        larger(Search::length(closures, joints), Elimination::room(closures, layout.coordinates))
    } else {
        0
    };
    let balance = if at_rest {
        larger(Search::length(layout.unknowns(), layout.unknowns() + layout.params), stability::room(layout))
    } else {
        0
    };
    Arrays::length(layout) + larger(assembly, balance)
}

/// What the start found out about a mechanism.
pub struct Structure<'s> {
    pub description: &'s Description,
    pub independent_constraints: usize,
    undetermined: &'s [f64],
}

impl<'s> Structure<'s> {
    pub(crate) fn of(description: &'s Description, state: State<&'s [f64]>, control: &Control) -> Self {
        let independent_constraints = control.independent_constraints();
        Self { description, independent_constraints, undetermined: state.undetermined }
    }

    /// The names of what the balance left as near its guess as it could.
    pub fn undetermined(&self) -> impl Iterator<Item = &'s str> {
        let names = self
            .description
            .unknowns
            .iter()
            .map(|unknown| &*unknown.name)
            .chain(self.description.params.iter().map(|param| &*param.name));
        names.zip(self.undetermined).filter(|(_, flag)| **flag == 1.0).map(|(name, _)| name)
    }
}

/// What may move to close a loop, by its coordinate.
#[derive(Clone, Copy)]
pub enum Freedom {
    Position(usize),
    Speed(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Positions move from their guesses until the loops close.
    Assembly,
    /// The same from the saved state, after a parameter or the state itself has been set.
    Reassembly,
    /// Speeds move from the saved ones until the loops stay closed.
    Speeds,
    /// Unknowns, then parameters, move from their guesses until nothing accelerates.
    Balance,
}

/// Where a stage has ended. A later one of the same stage replaces it.
#[cfg_attr(not(feature = "generic"), allow(dead_code))]
pub struct Solution<'s> {
    pub stage: Stage,
    pub point: &'s [f64],
    /// How far each unknown is from its guess in its usual size, and 1 for each that could move.
    pub offsets: &'s [f64],
    pub movable: &'s [f64],
    pub must_rest: &'s dyn Fn(usize) -> bool,
}

struct Start<'w, 'a> {
    observe: Option<&'w mut dyn FnMut(Solution<'_>)>,
    work: &'w mut Work<'a, dyn System, f64>,
    stage: Stage,
    arrays: Arrays<&'w mut [f64]>,
    /// The reciprocal of the step in pseudo-transient continuation, and otherwise zero.
    inverse_pseudo_step: f64,
    /// What holds the joints back while they creep, and otherwise zero.
    drag: f64,
    drives_released: bool,
    /// Whether the joints are held whatever their forces, while the circuit settles.
    joints_held: bool,
    /// Whether the balance may also load the bristles of friction, and move the pressures that have a `start`.
    loads_friction: bool,
    unpins_pressures: bool,
}

impl<'w, 'a> Start<'w, 'a> {
    /// Takes its arrays from the front of `scratch`.
    fn new(work: &'w mut Work<'a, dyn System, f64>, scratch: &mut &'w mut [f64]) -> Self {
        let arrays = Arrays::cut(scratch, work.layout());
        Self {
            observe: None,
            arrays,
            work,
            stage: Stage::Assembly,
            inverse_pseudo_step: 0.0,
            drag: 0.0,
            drives_released: false,
            joints_held: false,
            loads_friction: false,
            unpins_pressures: false,
        }
    }

    /// Sets the point from the start values and the offsets. Those values may read the point, so
    /// this goes round until they stand still.
    fn place(&mut self, offsets: &[f64]) {
        let (description, layout) = (self.work.description(), self.work.layout());
        let (unknowns, balancing) = (&description.unknowns, self.stage == Stage::Balance);
        let offset = |index: usize| offsets.get(index).map_or(0.0, |offset| offset * unknowns[index].size);
        if balancing {
            let (_, param_offsets) = offsets.split_at(layout.unknowns());
            for (index, (param, offset)) in description.params.iter().zip(param_offsets).enumerate() {
                self.work.state.point[index] =
                    self.work.state.given_params[index] + offset * param.guess_size.unwrap_or(0.0);
            }
            for (slot, row) in layout.multipliers().zip(layout.closure_rows()) {
                self.work.state.point[slot] = offsets[row] * unknowns[row].force * MULTIPLIER_SIZE;
            }
        }
        for _ in 0..PASSES {
            self.arrays.previous_point.copy_from_slice(self.work.state.point);
            self.work.prepare();
            self.work.system.query(Query::Starts, self.work.state.constants, self.work.state.point, self.arrays.starts);
            let (point, starts) = (&mut *self.work.state.point, &*self.arrays.starts);
            for ((slot, start), follows) in
                layout.initial_slots().zip(layout.start_initials()).zip(description.initial_follows_balance.iter())
            {
                point[slot] = if !balancing || *follows { starts[start] } else { point[slot] };
            }
            for ((slot, start), row) in layout.state_slots().zip(layout.start_states()).zip(layout.state_rows()) {
                point[slot] = starts[start] + offset(row);
            }
            point[layout.sample_slots()].copy_from_slice(&starts[layout.start_samples()]);
            point[layout.discrete_slots()].copy_from_slice(&starts[layout.start_discretes()]);
            for (slots, signal) in
                point[layout.delay_slots()].chunks_mut(Lag::COUNT).zip(&starts[layout.start_delays()])
            {
                slots[Lag::VALUE] = *signal;
            }
            if !balancing {
                point[layout.speeds()].copy_from_slice(&starts[layout.start_speeds()]);
            }
            for (index, start) in starts[layout.start_positions()].iter().enumerate() {
                self.work.scratch.displacement[index] = start + self.arrays.assembled[index] + offset(index);
            }
            self.work.place_pose();
            if self
                .work
                .state
                .point
                .iter()
                .zip(&*self.arrays.previous_point)
                .all(|(new, old)| new.to_bits() == old.to_bits())
            {
                break;
            }
        }
        // The search then sees the same forces as in joint coordinates.
        if balancing && layout.welded > 0 {
            self.work.load_welds();
        }
    }

    /// Puts the bodies that have coordinates of their own where the joints say, at the speeds that those give.
    fn follow_joints(&mut self) {
        let (description, layout) = (self.work.description(), self.work.layout());
        if layout.welded == 0 {
            return;
        }
        self.work.system.query(Query::Starts, self.work.state.constants, self.work.state.point, self.arrays.starts);
        let (point, starts, own) = (&mut *self.work.state.point, &*self.arrays.starts, layout.joints()..);
        point[layout.speeds()][own.clone()].copy_from_slice(&starts[layout.start_speeds()][own.clone()]);
        self.work.scratch.displacement.copy_from_slice(&starts[layout.start_positions()]);
        self.work.scratch.displacement[..own.start].fill(0.0);
        super::pose::clear(description, point, own.start);
        self.work.displace(1.0);
    }

    /// Begins a stage from the point. `movable` tells which of its unknowns may move.
    fn begin<'r>(&mut self, stage: Stage, room: &'r mut [f64], movable: impl Fn(usize) -> bool) -> LeastSquares<'r> {
        let layout = self.work.layout();
        let (rows, unknowns) = match stage {
            Stage::Balance => (layout.unknowns(), layout.unknowns() + layout.params),
            _ => (layout.closures(), layout.joints()),
        };
        self.stage = stage;
        self.work.save();
        let search = LeastSquares::new(room, rows, unknowns);
        for index in 0..unknowns {
            search.movable[index] = f64::from(movable(index));
            search.anchored[index] = f64::from(!layout.closure_rows().contains(&index));
        }
        search
    }

    /// Searches from the guesses, and leaves the point where it ends.
    fn solve(&mut self, search: &mut LeastSquares<'_>) -> bool {
        let (stage, layout) = (self.stage, self.work.layout());
        let mut solved = search.minimise(self);
        if !solved && stage == Stage::Balance {
            solved = self.fall(search) || self.continue_pseudo_transient(search);
        }
        // A straight chain, or a level pendulum, sits where no small move helps.
        for restart in (1..=RESTARTS).filter(|_| matches!(stage, Stage::Assembly | Stage::Balance)) {
            if solved {
                break;
            }
            search.offsets.fill(0.0);
            self.residual(search.offsets, search.residual);
            for index in (0..layout.joints()).filter(|_| restart < RESTARTS) {
                let direction =
                    if stage == Stage::Balance { -search.residual[index].signum() } else { scattered(restart, index) };
                search.offsets[index] = NUDGE * restart as f64 * direction * search.movable[index];
            }
            solved = search.minimise(self);
        }
        search.evaluate(self);
        solved
    }

    /// Shows the observer where the stage has ended.
    fn report(&mut self, offsets: &[f64], movable: &[f64]) {
        let Some(observe) = self.observe.take() else { return };
        let (stage, point) = (self.stage, &*self.work.state.point);
        observe(Solution { stage, point, offsets, movable, must_rest: &|state| self.must_rest(state) });
        self.observe = Some(observe);
    }

    fn gap_rows(&self) -> Range<usize> {
        let layout = self.work.layout();
        if self.stage == Stage::Speeds { layout.gap_speed_rows() } else { layout.gap_rows() }
    }

    /// Whether the balance solves for an unknown.
    fn adjusts(&self, unknown: &Unknown) -> bool {
        match unknown.role {
            Role::Loop | Role::Drive => true,
            Role::Pressure => unknown.free || self.unpins_pressures,
            _ => unknown.free || unknown.last_resort && self.loads_friction,
        }
    }

    /// Whether the balance asks that a state stands still.
    fn must_rest(&self, state: usize) -> bool {
        let unknown = &self.work.description().unknowns[self.work.layout().state_rows()][state];
        (self.adjusts(unknown) || unknown.role == Role::Pressure) && self.arrays.excused[state] == 0.0
    }
}

impl Problem for Start<'_, '_> {
    fn is_linear(&self) -> bool {
        self.stage == Stage::Speeds
    }

    fn residual(&mut self, offsets: &[f64], residual: &mut [f64]) {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        if matches!(self.stage, Stage::Assembly | Stage::Balance) {
            self.place(offsets);
        } else {
            self.work.restore();
            let change = |index: usize| offsets.get(index).map_or(0.0, |offset| offset * unknowns[index].size);
            if self.stage == Stage::Speeds {
                layout.speeds().enumerate().for_each(|(index, slot)| self.work.state.point[slot] += change(index));
            } else {
                layout.force_rows().for_each(|index| self.work.scratch.displacement[index] = change(index));
                self.work.displace(1.0);
            }
            self.follow_joints();
        }
        self.work.evaluate();
        let first = if self.stage == Stage::Balance { layout.coordinates } else { 0 };
        for ((value, gap), row) in residual[first..].iter_mut().zip(self.gap_rows()).zip(layout.closure_rows()) {
            let is_released = self.drives_released && unknowns[row].role == Role::Drive;
            *value = if is_released { 0.0 } else { self.work.scratch.rows[gap] / unknowns[row].size };
        }
        if self.stage == Stage::Balance {
            let moved = |row: usize| offsets[row] - self.arrays.previous[row];
            for row in layout.force_rows() {
                let force = self.work.scratch.rows[row] / unknowns[row].force + self.drag * moved(row);
                residual[row] = if self.joints_held { 0.0 } else { force / SMALLEST_FORCE };
            }
            self.work.find_rates();
            for (index, row) in layout.state_rows().enumerate() {
                let rate = self.work.scratch.rates[index] / unknowns[row].size - self.inverse_pseudo_step * moved(row);
                residual[row] = if self.must_rest(index) { rate } else { 0.0 };
            }
        }
    }
}

impl Engine<'_, dyn System> {
    /// Without `inputs`, it starts under their defaults.
    pub fn start(
        &mut self,
        params: &[f64],
        inputs: Option<&[f64]>,
        scratch: &mut [f64],
        observe: &mut dyn FnMut(Solution<'_>),
    ) -> Result<(), Fault> {
        let (description, layout) = (self.work.description(), self.work.layout());
        self.work.state.given_params.copy_from_slice(params);
        for (index, (slot, input)) in layout.input_slots().zip(description.inputs.iter()).enumerate() {
            self.work.state.point[slot] = inputs.map_or(input.default, |inputs| inputs[index]);
            if !self.work.state.point[slot].is_finite() {
                return Err(Fault::Input(index));
            }
        }
        self.set_settings(self.control.settings)?;
        self.take_params(params)?;
        let mut room = &mut *scratch;
        let mut start = Start { observe: Some(observe), ..Start::new(&mut self.work, &mut room) };
        start.place(&[]);
        start.report(&[], &[]);
        start.close_loops(Stage::Assembly, room, &|freedom| match freedom {
            Freedom::Position(index) => description.unknowns[index].free,
            Freedom::Speed(index) => description.unknowns[index].free_speed,
        })?;
        if description.at_rest {
            start.balance(room)?;
        }
        self.resume(scratch)?;
        self.work.arm_whens();
        self.work.state.input_ranges.fill(0.0);
        self.foresee_input_ranges();
        self.control.given_energy = self.held_energy();
        Ok(())
    }

    /// Changes the parameters, and keeps the state as far as the loops allow.
    pub fn set_params(&mut self, params: &[f64], scratch: &mut [f64]) -> Result<(), Fault> {
        let energy = self.held_energy();
        for (index, param) in self.work.description().params.iter().enumerate() {
            // A guess that has been set to anything new is an ordinary parameter from then on.
            if param.guess_size.is_some() && params[index] != self.work.state.point[index] {
                self.work.state.given_params[index] = f64::NAN;
            }
        }
        self.take_params(params)?;
        self.reassemble(scratch, false, &|_| true)?;
        self.control.given_energy += self.held_energy() - energy;
        Ok(())
    }

    /// Makes a point that was changed from outside ready for stepping. If the loops are open, or the
    /// speeds have changed too, it closes them with the coordinates and speeds that `movable` allows.
    pub fn reassemble(
        &mut self,
        scratch: &mut [f64],
        speeds_changed: bool,
        movable: &dyn Fn(Freedom) -> bool,
    ) -> Result<(), Fault> {
        self.work.prepare();
        let (mut room, tolerance) = (&mut *scratch, self.control.settings.position_tolerance);
        let mut start = Start::new(&mut self.work, &mut room);
        start.follow_joints();
        if speeds_changed || start.work.ask(Query::Gap) > tolerance {
            start.close_loops(Stage::Reassembly, room, movable)?;
        }
        self.resume(scratch)
    }

    pub fn take_params(&mut self, params: &[f64]) -> Result<(), Fault> {
        if let Some(param) = params.iter().position(|value| !value.is_finite()) {
            return Err(Fault::Param(param));
        }
        self.work.state.point[..params.len()].copy_from_slice(params);
        self.work.prepare();
        self.meet_requirements(self.work.description().param_requirements)
    }

    fn meet_requirements(&self, count: usize) -> Result<(), Fault> {
        let broken = self.work.ask(Query::Requirements);
        if broken >= 0.0 && (broken as usize) < count { Err(Fault::Requirement(broken as usize)) } else { Ok(()) }
    }

    /// Makes a state that was set from outside ready for stepping.
    fn resume(&mut self, scratch: &mut [f64]) -> Result<(), Fault> {
        let layout = self.work.layout();
        self.work.state.point[layout.switch_slots()].fill(0.0);
        self.work.prepare();
        self.meet_requirements(usize::MAX)?;
        self.work.state.point[layout.multipliers()].fill(0.0);
        self.work.refresh_rates();
        self.work.linearise();
        self.find_rank(scratch)?;
        self.settle_accelerations()?;
        self.work.refresh_rates();
        self.work.clear_history();
        self.use_scheme(self.control.scheme);
        self.work.check_finite()
    }
}
