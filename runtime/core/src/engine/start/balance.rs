//! `start at_rest`, and the ways on for a search that is stuck.

use flatmech_layout::{Description, Role};

use super::{Stage, Start};
use crate::engine::least_squares::{LeastSquares, Problem};
use crate::error::Fault;

/// The steps by which a stuck balance lets its states run on: the first one's length in seconds,
/// how much longer each next one is, and their number. They span from stiff oil to slow leaks, at ten minutes.
const PSEUDO_STEPS: (f64, f64, usize) = (1e-5, 4.0, 14);
/// The same for a fall, in the machine's own length: from a tyre's deflection to 200 lengths.
const FALL: (f64, f64, usize) = (1e-3, 1.1, 130);
/// In pascals: a pressure that should be zero may come out this far below it.
const ROUND_OFF_PRESSURE: f64 = 1e-3;

impl Start<'_, '_> {
    pub(super) fn balance(&mut self, room: &mut [f64]) -> Result<(), Fault> {
        let (Description { unknowns, params, cavitates, .. }, layout) = (self.work.description(), self.work.layout());
        let movable = |index: usize| match unknowns.get(index) {
            Some(unknown) => unknown.free || matches!(unknown.role, Role::Loop | Role::Drive),
            None => params[index - unknowns.len()].guess_size.is_some(),
        };
        let (mut search, mut solved) = self.solve(Stage::Balance, room, movable);
        if !solved {
            let row = search.worst(0..layout.unknowns()).unwrap_or(0);
            // A load that nothing holds also pulls on the loops, so a joint is named before a loop.
            let row = if layout.closure_rows().contains(&row) {
                search.worst(layout.force_rows()).unwrap_or(row)
            } else {
                row
            };
            let amount = match layout.state_rows().position(|state| state == row) {
                Some(state) => self.work.scratch.rates[state],
                None => self.work.scratch.rows[row].abs(),
            };
            return Err(if amount.is_finite() { Fault::Unbalanced(row, amount) } else { Fault::NotFinite(row) });
        }
        search.approach_guesses(self);
        for (index, flag) in self.work.state.undetermined.iter_mut().enumerate() {
            *flag = f64::from(search.is_undetermined(index) && !layout.closure_rows().contains(&index));
        }
        // A pressure that came out below vacuum goes back to its guess, if others can take the load.
        loop {
            self.place(search.offsets);
            let pressures =
                layout.state_rows().zip(layout.state_slots()).filter(|&(row, _)| unknowns[row].role == Role::Pressure);
            let lowest =
                pressures.map(|(row, slot)| (row, self.work.state.point[slot])).min_by(|a, b| a.1.total_cmp(&b.1));
            // The state of oil with air in it is not its pressure, and may well be negative.
            let Some((row, pressure)) = lowest.filter(|lowest| lowest.1 < -ROUND_OFF_PRESSURE && !cavitates) else {
                return Ok(());
            };
            if solved && search.movable[row] == 1.0 {
                (search.offsets[row], search.movable[row]) = (0.0, 0.0);
                solved = search.minimise(self);
                if solved {
                    search.approach_guesses(self);
                    continue;
                }
            }
            return Err(Fault::Vacuum(row, pressure));
        }
    }

    /// Lets what hangs in the air slide from its guess until something holds it, as no slope shows
    /// the search where the ground is. It is not turned, or it could come to rest on its nose.
    pub(super) fn fall(&mut self, search: &mut LeastSquares<'_>) -> bool {
        let (unknowns, rows) = (&self.work.description().unknowns, self.work.layout().force_rows());
        search.offsets.fill(0.0);
        self.residual(search.offsets, search.residual);
        let slides = rows.filter(|&row| !unknowns[row].rotary && search.movable[row] == 1.0);
        let Some(row) = search.worst(slides) else { return false };
        let (pull, (first, growth, count)) = (search.residual[row], FALL);
        search.offsets[row] = -first * pull.signum();
        (0..count).any(|_| {
            search.offsets[row] *= growth;
            self.residual(search.offsets, search.residual);
            search.residual[row] * pull < 0.0
        }) && search.minimise(self)
    }

    /// Pseudo-transient continuation (Kelley and Keyes, 1998): lets the states run on from their guesses,
    /// by ever longer backward Euler steps. Until a relief
    /// valve opens, no slope shows the search how far away that is, but the oil finds it.
    pub(super) fn continue_pseudo_transient(&mut self, search: &mut LeastSquares<'_>) -> bool {
        let (states, (first, growth, count)) = (self.work.layout().state_rows(), PSEUDO_STEPS);
        search.offsets.fill(0.0);
        self.inverse_pseudo_step = 1.0 / first;
        for _ in 0..count {
            self.arrays.previous_states.copy_from_slice(&search.offsets[states.clone()]);
            search.minimise(self);
            self.inverse_pseudo_step /= growth;
        }
        self.inverse_pseudo_step = 0.0;
        search.minimise(self)
    }
}
