//! What to blame when there is no state of rest.

use flatmech_layout::{Query, Role};

use super::Start;
use crate::engine::least_squares::LeastSquares;
use crate::error::Fault;

/// A pressure's offset from its guess in usual sizes, and its rate in those per second, are round-off below this.
const ROUND_OFF_SHARE: f64 = 1e-6;

impl Start<'_, '_> {
    /// Finds a volume whose `start` stands in the way: the one that moves the most when all are let go.
    pub(super) fn pinned_pressure(&mut self, room: &mut [f64]) -> Option<Fault> {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        let pinned = layout.state_rows().filter(|&row| unknowns[row].role == Role::Pressure && !unknowns[row].free);
        pinned.clone().next()?;
        self.unpins_pressures = true;
        let rests = self.rest(room).is_ok();
        self.unpins_pressures = false;
        let moved = |row: &usize| self.arrays.previous[*row].abs();
        pinned
            .filter(|row| rests && moved(row) > ROUND_OFF_SHARE)
            .max_by(|a, b| moved(a).total_cmp(&moved(b)))
            .map(Fault::Pinned)
    }

    pub(super) fn imbalance(&self, search: &LeastSquares<'_>) -> Fault {
        let layout = self.work.layout();
        let row = search.worst(0..layout.unknowns()).unwrap_or(0);
        // A load that nothing holds also pulls on the loops, so a joint is named before a loop.
        let row =
            if layout.closure_rows().contains(&row) { search.worst(layout.force_rows()).unwrap_or(row) } else { row };
        if let Some(volume) = self.deepest_void(search).filter(|_| layout.force_rows().contains(&row)) {
            return Fault::Vacuum(volume);
        }
        let amount = match layout.state_rows().position(|state| state == row) {
            Some(state) => self.work.scratch.rates[state],
            None => self.work.scratch.rows[row].abs(),
        };
        if amount.is_finite() { Fault::Unbalanced(row, amount) } else { Fault::NotFinite(row) }
    }

    /// Finds a volume that would hold the load if it kept its oil. At first no volume need be at rest, which shows
    /// those that the load presses out. If all the others can then rest, these are to blame.
    pub(super) fn overload(&mut self, room: &mut [f64]) -> Option<Fault> {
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
