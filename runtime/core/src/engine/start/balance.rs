//! `start at_rest`, and what to blame when there is no balance.

use flatmech_layout::{Description, Query, Role};

use super::{Stage, Start};
use crate::engine::Concern;
use crate::engine::least_squares::LeastSquares;
use crate::error::Fault;

/// In pascals: a pressure that should be zero may come out this far below it.
const ROUND_OFF_PRESSURE: f64 = 1e-3;
/// The same for a pressure's offset from its guess in usual sizes, and for its rate in those per second.
const ROUND_OFF_SHARE: f64 = 1e-6;

impl Start<'_, '_> {
    pub(super) fn balance(&mut self, room: &mut [f64]) -> Result<(), Fault> {
        let nearest = self.find_balance(room, Self::solve);
        if nearest.is_ok() && self.tipping_joint(room).is_none() {
            return Ok(());
        }
        let has_free_joint = self.work.description().unknowns[self.work.layout().force_rows()].iter().any(|it| it.free);
        if !has_free_joint || self.find_balance(room, Self::creep).is_err() {
            nearest.map_err(|fault| self.overload(room).unwrap_or(fault))?;
            self.find_balance(room, Self::solve)?;
        }
        if let Some(joint) = self.tipping_joint(room) {
            self.work.warn(Concern::UnstableStart(joint), 1.0);
        }
        Ok(())
    }

    fn find_balance(
        &mut self,
        room: &mut [f64],
        way: fn(&mut Self, &mut LeastSquares<'_>) -> bool,
    ) -> Result<(), Fault> {
        let (Description { unknowns, params, cavitates, .. }, layout) = (self.work.description(), self.work.layout());
        let movable = |index: usize| match unknowns.get(index) {
            Some(unknown) => unknown.free || matches!(unknown.role, Role::Loop | Role::Drive),
            None => params[index - unknowns.len()].guess_size.is_some(),
        };
        let mut search = self.begin(Stage::Balance, room, movable);
        if !way(self, &mut search) {
            return Err(self.imbalance(&search));
        }
        search.approach_guesses(self);
        search.flag_undetermined(self.work.state.undetermined);
        // A pressure that came out below vacuum goes back to its guess, if others can take the load.
        loop {
            self.place(search.offsets);
            let pressures =
                layout.state_rows().zip(layout.state_slots()).filter(|&(row, _)| unknowns[row].role == Role::Pressure);
            let lowest =
                pressures.map(|(row, slot)| (row, self.work.state.point[slot])).min_by(|a, b| a.1.total_cmp(&b.1));
            // The state of oil with air in it is not its pressure, and may well be negative.
            let Some((row, pressure)) = lowest.filter(|lowest| lowest.1 < -ROUND_OFF_PRESSURE && !cavitates) else {
                self.arrays.previous.copy_from_slice(search.offsets);
                return Ok(());
            };
            let could_move = search.movable[row] == 1.0;
            (search.offsets[row], search.movable[row]) = (0.0, 0.0);
            if !(could_move && search.minimise(self)) {
                return Err(Fault::Vacuum(row, pressure));
            }
            search.approach_guesses(self);
        }
    }

    fn imbalance(&self, search: &LeastSquares<'_>) -> Fault {
        let layout = self.work.layout();
        let row = search.worst(0..layout.unknowns()).unwrap_or(0);
        // A load that nothing holds also pulls on the loops, so a joint is named before a loop.
        let row =
            if layout.closure_rows().contains(&row) { search.worst(layout.force_rows()).unwrap_or(row) } else { row };
        let amount = match layout.state_rows().position(|state| state == row) {
            Some(state) => self.work.scratch.rates[state],
            None => self.work.scratch.rows[row].abs(),
        };
        if amount.is_finite() { Fault::Unbalanced(row, amount) } else { Fault::NotFinite(row) }
    }

    /// Finds a volume that would hold the load if it kept its oil. At first no volume need be at rest, which shows
    /// those that the load presses out. If all the others can then rest, these are to blame.
    fn overload(&mut self, room: &mut [f64]) -> Option<Fault> {
        let (unknowns, layout) = (&self.work.description().unknowns[..], self.work.layout());
        let states = &unknowns[layout.state_rows()];
        self.arrays.excused.iter_mut().zip(states).for_each(|(flag, it)| *flag = f64::from(it.role == Role::Pressure));
        for _ in 0..2 {
            self.find_balance(room, Self::solve).ok()?;
            self.work.find_rates();
            for (index, offset) in self.arrays.previous[layout.state_rows()].iter().enumerate() {
                let drains = self.work.scratch.rates[index] < -ROUND_OFF_SHARE * states[index].size;
                self.arrays.excused[index] *= f64::from(drains && *offset > ROUND_OFF_SHARE);
            }
            self.arrays.excused.iter().find(|flag| **flag == 1.0)?;
        }
        self.work.system.query(Query::Drains, self.work.state.constants, self.work.state.point, self.arrays.drains);
        let (pressures, parts) = self.arrays.drains.split_at(layout.states);
        let blamed = (0..layout.states).filter(|&index| self.arrays.excused[index] == 1.0 && parts[index] >= 0.0);
        let index = blamed.max_by(|&a, &b| pressures[a].total_cmp(&pressures[b]))?;
        Some(Fault::Overload(layout.state_rows().start + index, pressures[index], parts[index] as usize))
    }
}
