//! Tells a stable balance from one that the least push would upset.

use flatmech_layout::Layout;

use super::{Stage, Start};
use crate::arrays::arrays;
use crate::engine::dense::dot;
use crate::engine::least_squares::{INCREMENT, Search};

/// A negative stiffness is round-off below these shares of the largest stiffness, and of the machine's usual one.
const ROUND_OFF: (f64, f64) = (1e-9, 1e-7);

arrays! {
    struct Arrays(layout: &Layout) {
        /// The work of each joint's force by each joint's move, both in usual sizes.
        stiffness: layout.joints() * layout.joints(),
        /// For each joint, how the bodies' own coordinates move with it.
        followers: layout.joints() * layout.welded,
        /// How the states change with a joint's move.
        state_changes: layout.states,
    }
}

pub const fn room(layout: &Layout) -> usize {
    Arrays::length(layout) + Search::length(layout.closures(), layout.joints())
}

impl Start<'_, '_> {
    /// A joint that would tip out of the balance at the point, if there is one. Joints with a `start` are held.
    pub(super) fn tipping_joint(&mut self, mut room: &mut [f64]) -> Option<usize> {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        let count = layout.joints();
        let first = unknowns[..count].iter().find(|joint| joint.free)?;
        let Arrays { stiffness, followers, state_changes } = Arrays::cut(&mut room, layout);
        let mut motions = self.begin(Stage::Reassembly, room, |index| unknowns[index].free);
        motions.find_null_space(self);
        for (joint, moves) in followers.chunks_mut(layout.welded.max(1)).enumerate() {
            self.work.restore();
            self.work.state.point[layout.speeds()].fill(0.0);
            self.work.state.point[layout.speeds()][joint] = 1.0;
            self.follow_joints();
            moves.copy_from_slice(&self.work.state.point[layout.speeds()][count..]);
        }
        stiffness.fill(0.0);
        for (joint, column) in stiffness.chunks_mut(count).enumerate().filter(|(joint, _)| unknowns[*joint].free) {
            self.find_stiffness(joint, column, followers, state_changes);
        }
        self.work.restore();
        let largest = stiffness.iter().fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
        // The loops allow some motions only, so both sides are projected onto those.
        for side in 0..2 {
            stiffness.chunks_mut(count).for_each(|column| motions.keep_null_part(column));
            for (row, column) in (0..count).flat_map(|row| (0..row).map(move |column| (row, column))) {
                let (below, above) = (row * count + column, column * count + row);
                match side {
                    0 => stiffness.swap(below, above),
                    _ => stiffness[above] = 0.5 * (stiffness[above] + stiffness[below]),
                }
            }
        }
        first_negative_pivot(stiffness, count, ROUND_OFF.0 * largest + ROUND_OFF.1 * first.force * first.size)
    }

    /// The move is too quick for oil to escape, so it squeezes the oil in the chambers.
    fn find_stiffness(&mut self, joint: usize, column: &mut [f64], followers: &[f64], state_changes: &mut [f64]) {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        let amount = INCREMENT * unknowns[joint].size;
        state_changes.fill(0.0);
        for sign in [1.0, -1.0] {
            self.work.restore();
            self.work.state.point[layout.speeds()][joint] += sign * amount;
            self.follow_joints();
            self.work.find_rates();
            state_changes.iter_mut().zip(&*self.work.scratch.rates).for_each(|(sum, rate)| *sum += 0.5 * sign * rate);
        }
        for sign in [1.0, -1.0] {
            self.work.restore();
            self.work.scratch.displacement.fill(0.0);
            self.work.scratch.displacement[joint] = amount;
            self.work.displace(sign);
            self.follow_joints();
            let states = self.work.state.point[layout.state_slots()].iter_mut();
            states.zip(&*state_changes).for_each(|(state, change)| *state += sign * change);
            self.work.evaluate();
            for (row, entry) in column.iter_mut().enumerate().filter(|(row, _)| unknowns[*row].free) {
                let (forces, moves) = (&*self.work.scratch.rows, &followers[row * layout.welded..][..layout.welded]);
                *entry += sign * (forces[row] + dot(moves, &forces[layout.joints()..])) * unknowns[row].size
                    / (2.0 * INCREMENT);
            }
        }
    }
}

/// Eliminates a symmetric matrix, given by its upper half, with `shift` added to its diagonal.
fn first_negative_pivot(matrix: &mut [f64], size: usize, shift: f64) -> Option<usize> {
    (0..size).find(|&step| {
        let (pivot_row, later) = matrix[step * size..].split_at_mut(size);
        let pivot = pivot_row[step] + shift;
        for (index, row) in (step + 1..).zip(later.chunks_mut(size)).filter(|(index, _)| pivot_row[*index] != 0.0) {
            let multiple = pivot_row[index] / pivot;
            row[index..].iter_mut().zip(&pivot_row[index..]).for_each(|(entry, above)| *entry -= multiple * above);
        }
        pivot < 0.0
    })
}
