//! `start at_rest`.

use flatmech_layout::{Description, Role};

use super::{Stage, Start};
use crate::engine::Concern;
use crate::engine::least_squares::LeastSquares;
use crate::error::Fault;

/// In pascals: a pressure that should be zero may come out this far below it.
const ROUND_OFF_PRESSURE: f64 = 1e-3;
/// In radians or usual sizes a second. A machine that sinks more slowly than this through its leaks counts as at rest.
const CREEP: f64 = 0.01;

/// A balance, with the joint that would tip out of it, if there is one.
type Balance = Result<Option<usize>, Fault>;

impl Start<'_, '_> {
    pub(super) fn balance(&mut self, room: &mut [f64]) -> Result<(), Fault> {
        let tipping = self
            .rest(room)
            .map_err(|fault| self.pinned_pressure(room).or_else(|| self.overload(room)).unwrap_or(fault))?;
        tipping.into_iter().for_each(|joint| self.work.warn(Concern::UnstableStart(joint), 1.0));
        Ok(())
    }

    /// Tries a rest with no friction, then one that friction holds, and then one that sinks a little.
    pub(super) fn rest(&mut self, room: &mut [f64]) -> Balance {
        self.arrays.excused.fill(0.0);
        self.stable_balance(room).or_else(|fault| {
            self.loads_friction = self.work.description().unknowns.iter().any(|unknown| unknown.last_resort);
            let held = if self.loads_friction { self.stable_balance(room) } else { Err(fault) };
            self.loads_friction = false;
            held.or_else(|_| self.sinking_balance(room)).map_err(|_| fault)
        })
    }

    fn stable_balance(&mut self, room: &mut [f64]) -> Balance {
        let nearest = self.find_balance(room, Self::solve);
        if nearest.is_ok() && self.tipping_joint(room).is_none() {
            return Ok(None);
        }
        let has_free_joint = self.work.description().unknowns[self.work.layout().force_rows()].iter().any(|it| it.free);
        if !has_free_joint || self.find_balance(room, Self::creep).is_err() {
            nearest?;
            self.find_balance(room, Self::solve)?;
        }
        Ok(self.tipping_joint(room))
    }

    /// Lets the pressures on pistons and motors change, but only as fast as a creeping joint would make up for. They all
    /// begin excused, and the one that is furthest past that must rest, until none is.
    fn sinking_balance(&mut self, room: &mut [f64]) -> Balance {
        let states = &self.work.description().unknowns[self.work.layout().state_rows()];
        self.begin(Stage::Balance, room, |_| false).evaluate(self);
        self.find_slight_rates();
        for (index, state) in states.iter().enumerate() {
            self.arrays.excused[index] =
                f64::from(state.role == Role::Pressure && self.arrays.slight_rates[index] > 0.0);
        }
        loop {
            self.find_balance(room, Self::solve)?;
            self.find_slight_rates();
            let excess = |index: &usize| self.arrays.rates[*index].abs() / self.arrays.slight_rates[*index];
            let too_fast = (0..states.len()).filter(|index| self.arrays.excused[*index] == 1.0 && excess(index) > 1.0);
            match too_fast.max_by(|a, b| excess(a).total_cmp(&excess(b))) {
                Some(index) => self.arrays.excused[index] = 0.0,
                None => return Ok(self.tipping_joint(room)),
            }
        }
    }

    fn find_slight_rates(&mut self) {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        self.work.find_rates();
        self.arrays.rates.copy_from_slice(self.work.scratch.rates);
        self.arrays.slight_rates.fill(0.0);
        for (slot, joint) in layout.speeds().zip(unknowns.iter()).filter(|(_, joint)| !joint.elastic) {
            let speed = self.work.state.point[slot];
            self.work.state.point[slot] += CREEP * joint.size;
            self.work.find_rates();
            self.work.state.point[slot] = speed;
            for (index, slight) in self.arrays.slight_rates.iter_mut().enumerate() {
                *slight = slight.max((self.work.scratch.rates[index] - self.arrays.rates[index]).abs());
            }
        }
    }

    /// Leaves the point at the balance, and its offsets in `previous`.
    pub(super) fn find_balance(
        &mut self,
        room: &mut [f64],
        way: fn(&mut Self, &mut LeastSquares<'_>) -> bool,
    ) -> Result<(), Fault> {
        let Description { unknowns, params, .. } = self.work.description();
        let mut search = self.begin(Stage::Balance, room, |_| false);
        let (adjusted, guessed) =
            (unknowns.iter().map(|it| self.adjusts(it)), params.iter().map(|it| it.guess_size.is_some()));
        search.movable.iter_mut().zip(adjusted.chain(guessed)).for_each(|(flag, movable)| *flag = f64::from(movable));
        let layout = self.work.layout();
        search.movable[layout.closure_rows()][layout.closures()..].fill(0.0);
        self.settle_circuit(&mut search);
        if !way(self, &mut search) {
            return Err(self.imbalance(&search));
        }
        search.approach_guesses(self);
        search.flag_undetermined(self.work.state.undetermined);
        self.fill_voids(&mut search)?;
        self.report(search.offsets, search.movable);
        Ok(())
    }

    /// A pressure that came out below vacuum goes back to its guess, if others can take the load. If they cannot, oil
    /// that cavitates keeps its void.
    fn fill_voids(&mut self, search: &mut LeastSquares<'_>) -> Result<(), Fault> {
        loop {
            self.place(search.offsets);
            self.arrays.previous.copy_from_slice(search.offsets);
            let Some(row) = self.deepest_void(search) else { return Ok(()) };
            (search.offsets[row], search.movable[row]) = (0.0, 0.0);
            if search.minimise(self) {
                search.approach_guesses(self);
            } else if self.work.description().cavitates {
                search.offsets.copy_from_slice(self.arrays.previous);
            } else {
                return Err(Fault::Vacuum(row));
            }
        }
    }

    /// The volume that the search has taken furthest below vacuum.
    pub(super) fn deepest_void(&self, search: &LeastSquares<'_>) -> Option<usize> {
        let (Description { unknowns, holds_air, .. }, layout) = (self.work.description(), self.work.layout());
        // The state of oil with air in it is not its pressure, and may well be negative.
        let may_move = |row: usize| unknowns[row].role == Role::Pressure && search.movable[row] == 1.0 && !holds_air;
        let pressures =
            layout.state_rows().zip(&self.work.state.point[layout.state_slots()]).filter(|it| may_move(it.0));
        pressures
            .min_by(|a, b| a.1.total_cmp(b.1))
            .filter(|lowest| *lowest.1 < -ROUND_OFF_PRESSURE)
            .map(|lowest| lowest.0)
    }
}
