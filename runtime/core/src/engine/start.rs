//! The start: assembly, speeds, and static balance.

mod balance;

use flatmech_layout::{Description, Layout, Query, Role};

use super::dense::{Elimination, take};
use super::least_squares::{LeastSquares, Problem};
use super::work::Work;
use super::{Control, Engine};
use crate::error::Fault;
use crate::system::System;

/// Start values may read one another through this many links.
const PASSES: usize = 32;
/// How often a search that got stuck starts again from nudged guesses.
const RESTARTS: usize = 6;
/// Multipliers count as this much larger than the usual force, so that they take up any load cheaply.
const MULTIPLIER_SIZE: f64 = 10.0;

type Cold<'a> = Work<'a, dyn System, f64>;

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// How many numbers the start needs on the stack.
pub const fn scratch_length(layout: &Layout, at_rest: bool) -> usize {
    let (coordinates, constraints) = (layout.coordinates, layout.constraints);
    let assembly = if constraints > 0 {
        larger(LeastSquares::room(constraints, coordinates), Elimination::room(constraints, coordinates))
    } else {
        0
    };
    let balance = if at_rest { LeastSquares::room(layout.unknowns(), layout.unknowns() + layout.params) } else { 0 };
    layout.answer(Query::Starts) + coordinates + larger(assembly, balance)
}

/// What the start found out about a mechanism.
pub struct Structure<'s> {
    pub description: &'s Description,
    pub independent_constraints: usize,
    undetermined: &'s [f64],
}

impl<'s> Structure<'s> {
    pub(crate) fn of(system: &'s dyn System, memory: &'s [f64], control: &Control) -> Self {
        let layout = &system.description().layout;
        let undetermined = &memory[memory.len() - layout.unknowns() - layout.params..];
        Self { description: system.description(), independent_constraints: control.rank, undetermined }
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

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Positions move from their guesses until the loops close.
    Assembly,
    /// The same from the saved state, after a parameter has changed.
    Reassembly,
    /// Speeds move from the saved ones until the loops stay closed.
    Speeds,
    /// Unknowns, then parameters, move from their guesses until nothing accelerates.
    Balance,
}

struct Start<'w, 'a> {
    work: &'w mut Cold<'a>,
    stage: Stage,
    starts: &'w mut [f64],
    /// The offsets at which the loops closed, from which the balance goes on.
    assembled: &'w mut [f64],
    /// While the states run on, the reciprocal of the step, which starts at the offsets in `direction`. Else zero.
    haste: f64,
}

impl Start<'_, '_> {
    /// Sets the point from the start values and the offsets. Those values may read the point, so
    /// this goes round until they stand still.
    fn place(&mut self, offsets: &[f64]) {
        let (description, layout) = (self.work.description(), self.work.layout());
        let (unknowns, balancing) = (&description.unknowns, self.stage == Stage::Balance);
        let offset = |index: usize| offsets.get(index).map_or(0.0, |offset| offset * unknowns[index].size);
        if balancing {
            for (index, param) in description.params.iter().enumerate() {
                self.work.point[index] =
                    self.work.saved[index] + offsets[layout.unknowns() + index] * param.guess_size.unwrap_or(0.0);
            }
            for (slot, row) in layout.multipliers().zip(layout.closure_rows()) {
                self.work.point[slot] = offsets[row] * unknowns[row].force * MULTIPLIER_SIZE;
            }
        }
        for _ in 0..PASSES {
            self.work.origin.copy_from_slice(self.work.point);
            self.work.prepare();
            self.work.system.query(Query::Starts, self.work.constants, self.work.point, self.starts);
            let (point, starts) = (&mut *self.work.point, &*self.starts);
            for ((slot, start), follows) in
                layout.initial_slots().zip(layout.start_initials()).zip(description.initial_follows_balance.iter())
            {
                point[slot] = if !balancing || *follows { starts[start] } else { point[slot] };
            }
            for ((slot, start), row) in layout.state_slots().zip(layout.start_states()).zip(layout.state_rows()) {
                point[slot] = starts[start] + offset(row);
            }
            point[layout.sample_slots()].copy_from_slice(&starts[layout.start_samples()]);
            if !balancing {
                point[layout.speeds()].copy_from_slice(&starts[layout.start_speeds()]);
            }
            point[layout.positions().start..layout.ball_scalars().start].fill(0.0);
            point[layout.cosines()].fill(1.0);
            point[layout.ball_scalars()].fill(1.0);
            for (index, start) in starts[layout.start_positions()].iter().enumerate() {
                self.work.correction[index] = start + self.assembled[index] + offset(index);
            }
            self.work.displace(1.0);
            if self.work.point.iter().zip(&*self.work.origin).all(|(new, old)| new.to_bits() == old.to_bits()) {
                break;
            }
        }
    }

    /// Runs one stage. `movable` tells which of its unknowns may move.
    fn solve<'r>(
        &mut self,
        stage: Stage,
        room: &'r mut [f64],
        movable: impl Fn(usize) -> bool,
    ) -> (LeastSquares<'r>, bool) {
        let layout = self.work.layout();
        let (rows, unknowns) = match stage {
            Stage::Balance => (layout.unknowns(), layout.unknowns() + layout.params),
            _ => (layout.constraints, layout.coordinates),
        };
        self.stage = stage;
        self.work.save();
        let mut search = LeastSquares::new(room, rows, unknowns);
        for index in 0..unknowns {
            search.movable[index] = f64::from(movable(index));
            search.anchored[index] = f64::from(!layout.closure_rows().contains(&index));
        }
        let mut solved = search.descend(self);
        if !solved && stage == Stage::Balance {
            solved = self.fall(&mut search) || self.relax(&mut search);
        }
        // A straight chain, or a level pendulum, sits where no small move helps.
        for restart in (1..=RESTARTS).filter(|_| matches!(stage, Stage::Assembly | Stage::Balance)) {
            if solved {
                break;
            }
            search.offsets.fill(0.0);
            self.residual(search.offsets, search.residual);
            for index in layout.force_rows().filter(|_| restart < RESTARTS) {
                let scattered = crate::math::sin((restart * (index + 1) * (index + 3)) as f64);
                let direction = if stage == Stage::Balance { -search.residual[index].signum() } else { scattered };
                search.offsets[index] = 0.3 * restart as f64 * direction * search.movable[index];
            }
            solved = search.descend(self);
        }
        search.revisit(self);
        (search, solved)
    }

    fn close_loops(&mut self, stages: [Stage; 2], room: &mut [f64]) -> Result<(), Fault> {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        let again = stages[0] == Stage::Reassembly;
        for stage in stages.into_iter().filter(|_| layout.constraints > 0) {
            let speeds = stage == Stage::Speeds;
            let movable =
                |index: usize| again || if speeds { unknowns[index].free_speed } else { unknowns[index].free };
            let (mut search, mut solved) = self.solve(stage, room, |index| movable(index) && !unknowns[index].elastic);
            if !solved && unknowns.iter().any(|unknown| unknown.elastic) {
                self.work.restore();
                (search, solved) = self.solve(stage, room, movable);
            }
            if let (false, Some(worst)) = (solved, search.worst(0..layout.constraints)) {
                let (row, rows) = (
                    layout.closure_rows().start + worst,
                    if speeds { layout.gap_speed_rows() } else { layout.gap_rows() },
                );
                let alike = layout.closure_rows().zip(rows).filter(|&(other, _)| {
                    unknowns[other].name == unknowns[row].name && unknowns[other].unit == unknowns[row].unit
                });
                let gap = crate::math::sqrt(alike.map(|(_, gap)| self.work.rows[gap] * self.work.rows[gap]).sum());
                return Err(if speeds { Fault::SpeedsConflict(row, gap) } else { Fault::OpenLoop(row, gap) });
            }
            if stage == Stage::Assembly {
                layout
                    .force_rows()
                    .for_each(|index| self.assembled[index] = search.offsets[index] * unknowns[index].size);
            }
        }
        Ok(())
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
            layout.force_rows().for_each(|index| self.work.correction[index] = offsets[index] * unknowns[index].size);
            if self.stage == Stage::Speeds {
                self.work.subtract(layout.speeds(), layout.force_rows(), -1.0)
            } else {
                self.work.displace(1.0)
            }
        }
        self.work.evaluate();
        let gaps = if self.stage == Stage::Speeds { layout.gap_speed_rows() } else { layout.gap_rows() };
        let first = if self.stage == Stage::Balance { layout.coordinates } else { 0 };
        for ((value, gap), row) in residual[first..].iter_mut().zip(gaps).zip(layout.closure_rows()) {
            *value = self.work.rows[gap] / unknowns[row].size;
        }
        if self.stage == Stage::Balance {
            // A light joint on a heavy machine still counts, as rows are only ever scaled down.
            layout.force_rows().for_each(|row| residual[row] = self.work.rows[row] / (1e-4 * unknowns[row].force));
            self.work.find_rates();
            for row in layout.state_rows() {
                let rests = unknowns[row].free || unknowns[row].role == Role::Pressure;
                let moving =
                    if self.haste > 0.0 { self.haste * (offsets[row] - self.work.direction[row]) } else { 0.0 };
                residual[row] = if rests { self.work.correction[row] / unknowns[row].size - moving } else { 0.0 };
            }
        }
    }
}

impl Engine<'_, dyn System> {
    pub fn start(&mut self, params: &[f64], mut scratch: &mut [f64]) -> Result<(), Fault> {
        let (description, layout) = (self.work.description(), self.work.layout());
        self.work.saved[layout.param_slots()].copy_from_slice(params);
        layout
            .input_slots()
            .zip(description.inputs.iter())
            .for_each(|(slot, input)| self.work.point[slot] = input.default);
        self.set_settings(self.control.settings)?;
        self.take_params(params)?;
        let (starts, assembled) =
            (take(&mut scratch, layout.answer(Query::Starts)), take(&mut scratch, layout.coordinates));
        let mut start = Start { work: &mut self.work, stage: Stage::Assembly, starts, assembled, haste: 0.0 };
        start.place(&[]);
        start.close_loops([Stage::Assembly, Stage::Speeds], scratch)?;
        if description.at_rest {
            start.balance(scratch)?;
        }
        self.resume(scratch)?;
        self.control.given_energy = self.held_energy();
        Ok(())
    }

    pub fn set_params(&mut self, params: &[f64], scratch: &mut [f64]) -> Result<(), Fault> {
        let (description, layout, energy) = (self.work.description(), self.work.layout(), self.held_energy());
        self.work.origin.copy_from_slice(self.work.point);
        self.take_params(params)?;
        for index in layout
            .param_slots()
            .filter(|&index| description.params[index].guess_size.is_some() && params[index] == self.work.saved[index])
        {
            self.work.point[index] = self.work.origin[index];
        }
        self.work.prepare();
        if self.work.ask(Query::Gap) > self.control.settings.position_tolerance {
            let mut start = Start {
                work: &mut self.work,
                stage: Stage::Reassembly,
                starts: &mut [],
                assembled: &mut [],
                haste: 0.0,
            };
            start.close_loops([Stage::Reassembly, Stage::Speeds], scratch)?;
        }
        self.resume(scratch)?;
        self.control.given_energy += self.held_energy() - energy;
        Ok(())
    }

    fn take_params(&mut self, params: &[f64]) -> Result<(), Fault> {
        if let Some(param) = params.iter().position(|value| !value.is_finite()) {
            return Err(Fault::Param(param));
        }
        self.work.point[..params.len()].copy_from_slice(params);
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
        self.work.prepare();
        self.meet_requirements(usize::MAX)?;
        self.work.point[layout.multipliers()].fill(0.0);
        self.work.refresh_rates();
        self.work.linearise();
        self.find_rank(scratch)?;
        self.settle_accelerations()?;
        self.work.refresh_rates();
        self.work.forget();
        self.use_scheme(self.control.scheme);
        self.check_finite()
    }

    fn held_energy(&self) -> f64 {
        let mut energy = [0.0; 2];
        self.work.system.query(Query::Energy, self.work.constants, self.work.point, &mut energy);
        energy[0] + energy[1]
    }
}
