//! Watches the constraints for singular poses, and for gaps that drift.

use flatmech_layout::{Layout, Query};

use super::Engine;
use super::dense::{Elimination, Pivots};
use crate::error::Fault;
use crate::system::System;

/// A scaled pivot below this is round-off: its constraint repeats the others.
const REDUNDANT: f64 = 1e-6;
/// With a scaled pivot below this, the pose is the likely cause of a failed step.
const NEAR_SINGULAR: f64 = 1e-2;
/// A gap of this share of the machine's size is no longer a closed loop.
const OPEN: f64 = 1e-4;
/// In metres. A gap that would be closed on a machine of this size needs no closer look.
const SMALLEST_MACHINE: f64 = 1e-3;
/// How much stiffer the default penalty is made once a singular pose has defeated a step. More loses too many digits.
const STIFFENING: f64 = 1e4;

pub const fn room(layout: &Layout) -> usize {
    Elimination::room(layout.constraints, layout.coordinates)
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Eliminates the constraints' Jacobian, whose transpose stands in the Newton matrix.
    #[cfg_attr(not(for_size), inline(always))]
    fn constraint_pivots(&self, room: &mut [f64], most: usize, floor: f64) -> (Pivots, Option<usize>) {
        let (layout, unknowns) = (self.work.layout(), &self.work.description().unknowns);
        let (first, mut matrix) =
            (layout.closure_rows().start, Elimination::new(room, layout.constraints, layout.coordinates));
        matrix.clear();
        self.work.each_entry(|row, column, value| {
            if row < first && layout.closure_rows().contains(&column) {
                matrix.set(column - first, row, value);
            }
        });
        let pivots =
            matrix.eliminate(most, floor, |row| 1.0 / unknowns[first + row].size, |column| unknowns[column].size);
        (pivots, (0..layout.constraints).find(|&row| matrix.pivot(row).is_none()).map(|row| first + row))
    }

    /// Counts the independent constraints, from a Jacobian just evaluated.
    pub(super) fn find_rank(&mut self, room: &mut [f64]) -> Result<(), Fault> {
        let (pivots, redundant) = self.constraint_pivots(room, usize::MAX, REDUNDANT);
        (self.control.rank, self.control.smallest_pivot) = (pivots.count as f64, pivots.last);
        match redundant {
            Some(row) if !self.work.layout().method.tolerates_redundancy() => Err(Fault::Redundant(row)),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn is_near_singular(&self) -> bool {
        self.control.independent_constraints() > 0 && self.control.smallest_pivot < NEAR_SINGULAR
    }

    /// Near a singular pose the penalty hardly holds one constraint, and the multiplier's updates make that one swing
    /// up from step to step. The shorter the step, the more steps lie there. A stiffer penalty narrows that stretch.
    pub(super) fn stiffen_if_singular(&mut self) {
        let layout = self.work.layout();
        if !layout.projects_speeds() || self.work.state.point[layout.stiffening()] > 0.0 {
            return;
        }
        self.work.linearise();
        let room = core::mem::take(&mut self.work.scratch.constraint_matrix);
        let (pivots, _) = self.constraint_pivots(room, self.control.independent_constraints(), 0.0);
        self.work.scratch.constraint_matrix = room;
        if pivots.count > 0 && pivots.last < NEAR_SINGULAR {
            self.work.state.point[layout.stiffening()] = STIFFENING;
            self.work.prepare();
        }
    }

    /// A pivot that halves in one step is heading through zero in the next.
    #[inline(always)]
    pub(super) fn check_pivots(&self, pivots: Pivots) -> Result<(), Fault> {
        match pivots.count < self.control.independent_constraints() || pivots.last < 0.5 * self.control.smallest_pivot {
            true => Err(Fault::Singular(self.work.layout().closure_rows().start + pivots.last_row)),
            false => Ok(()),
        }
    }

    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn watch_loops(&mut self) -> Result<(), Fault> {
        let room = core::mem::take(&mut self.work.scratch.constraint_matrix);
        let (pivots, _) = self.constraint_pivots(room, self.control.independent_constraints(), 0.0);
        self.work.scratch.constraint_matrix = room;
        self.check_pivots(pivots)?;
        if self.work.ask(Query::Gap) > OPEN * SMALLEST_MACHINE {
            self.work.evaluate();
            if let Some((row, gap)) = self.widest_gap(self.work.layout().gap_rows(), OPEN) {
                return Err(Fault::Drift(row, gap));
            }
        }
        self.control.next_smallest_pivot = pivots.last;
        Ok(())
    }

    /// The constraint whose row is largest against its size, if that is more than `limit`.
    #[inline(always)]
    pub(super) fn widest_gap(&self, rows: core::ops::Range<usize>, limit: f64) -> Option<(usize, f64)> {
        let unknowns = &self.work.description().unknowns;
        let gaps =
            self.work.layout().closure_rows().zip(&self.work.scratch.rows[rows]).map(|(index, gap)| (index, gap.abs()));
        let share = |&(index, gap): &(usize, f64)| gap / unknowns[index].size;
        gaps.max_by(|a, b| share(a).total_cmp(&share(b))).filter(|widest| share(widest) > limit || widest.1.is_nan())
    }
}
