//! Watches the constraints for the methods that cannot pass a singular pose, or that let gaps drift.

use flatmech_layout::{Layout, Method, Query};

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

pub const fn room(layout: &Layout) -> usize {
    if matches!(layout.method, Method::AugmentedLagrangian) {
        0
    } else {
        Elimination::room(layout.constraints, layout.coordinates)
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Eliminates the constraints' Jacobian, whose transpose stands in the Newton matrix.
    #[inline(always)]
    fn constraint_pivots(&self, mut room: &mut [f64], most: usize, floor: f64) -> (Pivots, Option<usize>) {
        let (layout, unknowns) = (self.work.layout(), &self.work.description().unknowns);
        let (first, mut matrix) =
            (layout.closure_rows().start, Elimination::within(&mut room, layout.constraints, layout.coordinates));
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
        (self.control.rank, self.control.margin) = (pivots.count, pivots.last);
        match redundant {
            Some(row) if self.work.layout().method == Method::LagrangeMultipliers => Err(Fault::Redundant(row)),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn is_near_singular(&self) -> bool {
        self.control.rank > 0 && self.control.margin < NEAR_SINGULAR
    }

    /// A pivot that halves in one step is heading through zero in the next.
    #[inline(always)]
    pub(super) fn keep_margin(&self, pivots: Pivots) -> Result<(), Fault> {
        match pivots.count < self.control.rank || pivots.last < 0.5 * self.control.margin {
            true => Err(Fault::Singular(self.work.layout().closure_rows().start + pivots.last_row)),
            false => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn watch_loops(&mut self) -> Result<(), Fault> {
        let room = core::mem::take(&mut self.work.for_loops);
        let (pivots, _) = self.constraint_pivots(room, self.control.rank, 0.0);
        self.work.for_loops = room;
        self.keep_margin(pivots)?;
        if self.work.ask(Query::Gap) > OPEN * 1e-3 {
            self.work.evaluate();
            if let Some((row, gap)) = self.widest_gap(self.work.layout().gap_rows(), OPEN) {
                return Err(Fault::Drift(row, gap));
            }
        }
        self.control.next_margin = pivots.last;
        Ok(())
    }

    /// The constraint whose row is largest against its size, if that is more than `limit`.
    #[inline(always)]
    pub(super) fn widest_gap(&self, rows: core::ops::Range<usize>, limit: f64) -> Option<(usize, f64)> {
        let unknowns = &self.work.description().unknowns;
        let gaps = self.work.layout().closure_rows().zip(&self.work.rows[rows]).map(|(index, gap)| (index, gap.abs()));
        let share = |&(index, gap): &(usize, f64)| gap / unknowns[index].size;
        gaps.max_by(|a, b| share(a).total_cmp(&share(b))).filter(|widest| share(widest) > limit || widest.1.is_nan())
    }
}
