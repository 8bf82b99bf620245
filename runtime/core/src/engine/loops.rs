//! Watches the constraints for singular poses, and for gaps that drift.

use flatmech_layout::{Layout, Query};

use super::dense::{Elimination, Pivots};
use super::{Engine, Work, tangent};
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
/// How much stiffer the default penalty is made near a singular pose. More loses too many digits.
const STIFFENING: f64 = 1e4;
/// The most steps between two looks for one.
const LONGEST_UNSEEN: f64 = 256.0;

#[inline(always)]
pub const fn room(layout: &Layout) -> usize {
    Elimination::room(layout.closures(), layout.coordinates)
}

/// Hands over a weld's slope by each coordinate that it reads.
type Slopes<'s> = &'s dyn Fn(&mut dyn FnMut(usize, f64));

/// Hands over each weld, the outermost first, with its slope by its own coordinate and then all its slopes. Besides that
/// coordinate it reads only what lies nearer the ground. The entries come column by column.
fn each_weld<S: System + ?Sized>(system: &S, entries: &[f64], mut each: impl FnMut(usize, f64, Slopes<'_>)) {
    let layout = &system.description().layout;
    let (first, mut end) = (layout.closure_rows().start + layout.closures(), entries.len());
    for weld in (0..layout.welded).rev() {
        let places = (0..end).rev().map(|index| (index, system.entry(index)));
        let own = places.skip_while(|it| it.1.1 > first + weld).take_while(|it| it.1.1 == first + weld);
        end = own.clone().last().map_or(end, |it| it.0);
        let slopes = own.filter(|it| it.1.0 < layout.coordinates).map(|(index, (row, _))| (row, entries[index]));
        let pivot = slopes.clone().find(|it| it.0 == layout.joints() + weld).map_or(1.0, |it| it.1);
        each(weld, pivot, &|take| slopes.clone().for_each(|(at, slope)| take(at, slope)));
    }
}

impl Work<'_, dyn System, f64> {
    /// Sets the welds' multipliers so that they hand all the loads on the bodies to the joints.
    pub(super) fn load_welds(&mut self) {
        self.linearise();
        self.pass_loads_inward();
        // The generic solver's slopes are differences, which leave too much for a balance.
        self.evaluate();
        self.pass_loads_inward();
    }

    fn pass_loads_inward(&mut self) {
        let layout = self.layout();
        let (rows, multipliers) = (&mut *self.scratch.rows, &mut self.state.point[layout.multipliers()]);
        each_weld(self.system, self.scratch.entries, |weld, pivot, slopes| {
            let excess = rows[layout.joints() + weld] / pivot;
            multipliers[layout.closures() + weld] -= excess;
            slopes(&mut |at, slope| rows[at] -= excess * slope);
        });
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Eliminates the constraints' Jacobian, whose transpose stands in the Newton matrix.
    #[cfg_attr(not(for_size), inline(always))]
    fn constraint_pivots(&self, room: &mut [f64], most: usize, floor: f64) -> (Pivots, Option<usize>) {
        let (layout, unknowns) = (self.work.layout(), &self.work.description().unknowns);
        let (first, count) = (layout.closure_rows().start, layout.closures());
        let mut matrix = Elimination::new(room, count, layout.coordinates);
        matrix.clear();
        self.work.each_entry(|row, column, value| {
            if row < first && (first..first + count).contains(&column) {
                matrix.set(column - first, row, value);
            }
        });
        if layout.welded > 0 && count > 0 {
            self.pass_through_welds(&mut matrix);
        }
        let (row_scale, column_scale) =
            (|row: usize| 1.0 / unknowns[first + row].size, |column: usize| unknowns[column].size);
        let mut pivots = matrix.eliminate(most.saturating_sub(layout.welded), floor, row_scale, column_scale);
        pivots.count += layout.welded;
        (pivots, (0..count).find(|&row| matrix.pivot(row).is_none()).map(|row| first + row))
    }

    /// Turns slopes by the bodies' own coordinates into slopes by the joints'.
    fn pass_through_welds(&self, matrix: &mut Elimination<'_>) {
        let layout = self.work.layout();
        each_weld(self.work.system, self.work.scratch.entries, |weld, pivot, slopes| {
            for row in 0..layout.closures() {
                let multiple = matrix.get(row, layout.joints() + weld) / pivot;
                slopes(&mut |at, slope| matrix.set(row, at, matrix.get(row, at) - multiple * slope));
            }
        });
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
        self.control.independent_constraints() > self.work.layout().welded
            && self.control.smallest_pivot < NEAR_SINGULAR
    }

    /// Looks for a singular pose again, if the mechanism may have come near one. The scratch must hold a new tangent.
    #[inline(always)]
    pub(super) fn mind_singular_poses(&mut self) {
        if self.work.layout().projects_speeds() && self.work.state.next_look[0] <= self.work.now() {
            Engine { work: self.work.apart(), control: &mut *self.control }.look_for_singular_pose();
        }
    }

    /// Near a singular pose the penalty hardly holds one constraint, and a multiplier that is carried from step to step
    /// makes that one swing up. The shorter the step, the more steps lie there. So within that stretch the penalty is
    /// stiffer, and the multipliers start from zero.
    #[inline(never)]
    pub(super) fn look_for_singular_pose(&mut self) {
        let (description, layout) = (self.work.description(), self.work.layout());
        let room = core::mem::take(&mut self.work.scratch.constraint_matrix);
        let (pivots, _) = self.constraint_pivots(room, self.control.independent_constraints(), 0.0);
        self.work.scratch.constraint_matrix = room;
        let stiffening = if pivots.count > layout.welded && pivots.last < NEAR_SINGULAR { STIFFENING } else { 0.0 };
        if core::mem::replace(&mut self.work.state.point[layout.stiffening()], stiffening) != stiffening {
            self.work.prepare();
            self.control.tangent.expire(true);
        }
        self.control.next_smallest_pivot = pivots.last;
        // A scaled pivot changes about as fast as the joints turn.
        let speed = tangent::fastest(description, self.work.system.neutral(), &self.work.state.point[layout.speeds()]);
        let wait = 0.5 * (pivots.last - NEAR_SINGULAR).abs() / speed;
        let wait = if pivots.count > layout.welded { wait } else { f64::INFINITY };
        self.work.state.next_look[0] = self.work.now() + wait.min(LONGEST_UNSEEN * self.control.clock.step);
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
