//! Ways on for a search for balance that is stuck, or has ended on an unstable one. Each follows the physics.

use super::Start;
use crate::engine::dense::dot;
use crate::engine::least_squares::{LONGEST_MOVE, LeastSquares, Problem, scattered};

/// The steps by which a stuck balance lets its states run on: the first one's length in seconds,
/// how much longer each next one is, and their number. They span from stiff oil to slow leaks, at ten minutes.
const PSEUDO_STEPS: (f64, f64, usize) = (1e-5, 4.0, 14);
/// The same for a fall, in the machine's own length: from a tyre's deflection to 200 lengths.
const FALL: (f64, f64, usize) = (1e-3, 1.1, 130);
/// The drag on creeping joints, in usual forces for a move of the usual size: the least, at which even a light
/// part has come to rest; the first; and the most, at which a step that still fails will never succeed.
const DRAG: (f64, f64, f64) = (1e-7, 4.0, 1e3);
const CREEP_STEPS: usize = 200;
/// In radians or usual sizes: the push that tips a joint whose guess is an unstable balance.
const PUSH: f64 = 0.01;

impl Start<'_, '_> {
    /// Brings the pressures and states to rest while the joints are held, if they can be. Steps that must find a valve's
    /// seat and a pose at once cross the seat again and again, and throw the pose about.
    pub(super) fn settle_circuit(&mut self, search: &mut LeastSquares<'_>) {
        let states = self.work.layout().state_rows();
        self.arrays.settled.copy_from_slice(search.movable);
        (0..search.movable.len()).filter(|index| !states.contains(index)).for_each(|index| search.movable[index] = 0.0);
        self.joints_held = true;
        if !search.minimise(self) {
            search.offsets.fill(0.0);
        }
        self.joints_held = false;
        search.movable.copy_from_slice(self.arrays.settled);
        self.arrays.settled.copy_from_slice(search.offsets);
    }

    /// Lets what hangs in the air slide from its guess until something holds it, as no slope shows
    /// the search where the ground is. It is not turned, or it could come to rest on its nose.
    pub(super) fn fall(&mut self, search: &mut LeastSquares<'_>) -> bool {
        let (unknowns, rows) = (&self.work.description().unknowns, self.work.layout().force_rows());
        search.offsets.copy_from_slice(self.arrays.settled);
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
        let (first, growth, count) = PSEUDO_STEPS;
        search.offsets.fill(0.0);
        self.inverse_pseudo_step = 1.0 / first;
        for _ in 0..count {
            self.arrays.previous.copy_from_slice(search.offsets);
            search.minimise(self);
            self.inverse_pseudo_step /= growth;
        }
        self.inverse_pseudo_step = 0.0;
        search.minimise(self)
    }

    /// The same for the joints: lets them creep from their guesses against an ever weaker drag. That way
    /// leads downhill, and so to the stable balance that the machine would reach.
    pub(super) fn creep(&mut self, search: &mut LeastSquares<'_>) -> bool {
        let (joints, (least, first, most)) = (self.work.layout().force_rows(), DRAG);
        search.offsets.copy_from_slice(self.arrays.settled);
        joints.clone().for_each(|joint| search.offsets[joint] = PUSH * scattered(1, joint) * search.movable[joint]);
        self.arrays.last_creep.fill(0.0);
        self.drag = first;
        for _ in 0..CREEP_STEPS {
            self.arrays.previous.copy_from_slice(search.offsets);
            let solved = search.minimise(self);
            let moves = &mut *self.work.scratch.displacement;
            joints.clone().for_each(|joint| moves[joint] = search.offsets[joint] - self.arrays.previous[joint]);
            let longest = moves.iter().fold(0.0, |longest: f64, it| longest.max(it.abs()));
            // With too little drag, a backward Euler step turns round and climbs toward an unstable balance.
            let turned_round = longest > 0.1 * PUSH && dot(moves, self.arrays.last_creep) < 0.0;
            if solved && longest < LONGEST_MOVE && !(turned_round && self.drag < first) {
                self.arrays.last_creep.copy_from_slice(moves);
                self.drag *= if longest < 0.5 * LONGEST_MOVE { 0.5 } else { 1.0 };
            } else {
                search.offsets.copy_from_slice(self.arrays.previous);
                self.drag *= 3.0;
            }
            if !(least..most).contains(&self.drag) {
                break;
            }
        }
        let has_stopped = core::mem::take(&mut self.drag) < least;
        has_stopped && search.minimise(self)
    }
}
