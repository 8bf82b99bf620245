//! Multi-rate hydraulics: in each iteration of the mechanism's step, the first-order states cross
//! it in substeps of their own, while the speeds change linearly.

use flatmech_layout::{Layout, Substeps};

use super::Engine;
use super::dense::{Elimination, equilibrate};
use crate::arrays::arrays;
use crate::error::Fault;
use crate::system::System;

/// A substep's iteration starts from an Euler prediction, which may be far off across a valve's seat.
const ITERATIONS: u32 = 20;
/// A substep is solved to a tenth of the step's own tolerance, or the outer iteration would chase its error.
const SOLVED_SQUARED_NORM: f64 = 0.01;
/// An Euler substep is unstable when it overshoots by this many tolerances, further each time. That is 100 Pa.
const OVERSHOOT: f64 = 1e4;
/// A stable substep may change a rate's sign this often in a row after a jump, as the error dies away.
const MOST_SIGN_CHANGES: usize = 20;

arrays! {
    struct Arrays(layout: &Layout) {
        /// The mechanism at the end of the step.
        iterate: layout.point(),
        /// For Euler substeps: how often in a row each rate has changed sign without shrinking.
        sign_changes: layout.states,
        /// For trapezoidal ones: the states' own tangent, with its rows' scales and what it is made from.
        tangent: if layout.needs_partials() { Elimination::room(layout.states, layout.states) } else { 0 },
        scales: layout.states,
        partials: if layout.needs_partials() { layout.rows() * layout.partial_columns() } else { 0 },
    }
}

#[inline(always)]
pub const fn room(layout: &Layout) -> usize {
    if matches!(layout.substeps, Substeps::Unified) { 0 } else { Arrays::length(layout) }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Replaces the iterate's states and rates by those that its motion leads to.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn substeps(&mut self) -> Result<(), Fault> {
        let (Substeps::Euler(count) | Substeps::Trapezoidal(count)) = self.work.layout().substeps else {
            return Ok(());
        };
        let room = core::mem::take(&mut self.work.scratch.for_substeps);
        let result = self.cross_step(count, room);
        self.work.scratch.for_substeps = room;
        result
    }

    #[inline(always)]
    fn cross_step(&mut self, count: usize, mut room: &mut [f64]) -> Result<(), Fault> {
        let (layout, length) = (self.work.layout(), self.control.scheme.step / count as f64);
        let mut arrays = Arrays::cut(&mut room, layout);
        arrays.iterate.copy_from_slice(self.work.state.point);
        self.work.restore();
        self.work.refresh_rates();
        arrays.sign_changes.fill(0.0);
        for substep in 1..=count {
            layout
                .state_slots()
                .zip(layout.rates())
                .for_each(|(state, rate)| self.work.state.point[state] += length * self.work.state.point[rate]);
            self.move_between(arrays.iterate, substep as f64 / count as f64);
            match layout.substeps {
                Substeps::Euler(_) => self.euler_rates(length, count, arrays.sign_changes)?,
                _ => self.solve_states(2.0 / length, substep == 1, &mut arrays)?,
            }
        }
        let mechanism = ..layout.state_slots().start;
        self.work.state.point[mechanism].copy_from_slice(&arrays.iterate[mechanism]);
        Ok(())
    }

    /// Puts the mechanism a share of the way from the start of the step to the iterate.
    #[inline(always)]
    fn move_between(&mut self, iterate: &[f64], share: f64) {
        let (layout, span) = (self.work.layout(), share * self.control.scheme.step);
        let pose = layout.time()..layout.speeds().start;
        self.work.state.point[pose.clone()].copy_from_slice(&self.work.scratch.saved[pose]);
        self.work.state.point[layout.time()] += span;
        for slot in layout.speeds().start..layout.multipliers().end {
            self.work.state.point[slot] =
                self.work.scratch.saved[slot] + share * (iterate[slot] - self.work.scratch.saved[slot]);
        }
        layout.speeds().enumerate().for_each(|(index, slot)| {
            self.work.scratch.displacement[index] = self.work.scratch.saved[slot] + self.work.state.point[slot]
        });
        self.work.displace(span / 2.0);
    }

    /// Takes the next rates, for one of `count` substeps.
    #[inline(always)]
    fn euler_rates(&mut self, length: f64, count: usize, sign_changes: &mut [f64]) -> Result<(), Fault> {
        let layout = self.work.layout();
        self.work.find_rates();
        for (index, (row, slot)) in layout.state_rows().zip(layout.rates()).enumerate() {
            let (old, new) = (self.work.state.point[slot], self.work.scratch.rates[index]);
            let overshot = old * new < 0.0
                && new.abs() > 0.5 * old.abs()
                && new.abs() * length * self.work.state.weights[row] > OVERSHOOT;
            sign_changes[index] = if overshot { sign_changes[index] + 1.0 } else { 0.0 };
            if sign_changes[index] >= count.min(MOST_SIGN_CHANGES) as f64 || !new.is_finite() {
                return Err(Fault::Unstable(row));
            }
            self.work.state.point[slot] = new;
        }
        Ok(())
    }

    /// Newton's method on one trapezoidal substep, from its Euler prediction.
    #[inline(always)]
    fn solve_states(&mut self, gain: f64, first: bool, arrays: &mut Arrays<&mut [f64]>) -> Result<(), Fault> {
        let (layout, width) = (self.work.layout(), self.work.layout().partial_columns());
        let (Arrays { tangent, scales, partials, .. }, states) = (arrays, layout.state_rows());
        let mut tangent = Elimination::new(tangent, layout.states, layout.states);
        for iteration in 0..ITERATIONS {
            if first && iteration == 0 || iteration >= 2 {
                self.work.system.partials(self.work.state.constants, self.work.state.point, partials);
                tangent.clear();
                for (index, row) in states.clone().map(|row| &partials[row * width..]).enumerate() {
                    let entry = |column: usize| {
                        row[layout.by_states().start + column] + gain * row[layout.by_rates().start + column]
                    };
                    (0..layout.states).for_each(|column| tangent.set(index, column, entry(column)));
                    scales[index] = equilibrate(
                        (0..layout.states).map(|column| entry(column) * self.tolerance(states.start + column)),
                    );
                }
                tangent.eliminate(
                    layout.states,
                    0.0,
                    |row| scales[row],
                    |column| self.tolerance(states.start + column),
                );
            }
            self.work.evaluate();
            self.work.scratch.correction.fill(0.0);
            self.work.scratch.rows[layout.closure_rows()].fill(0.0);
            tangent.solve(&self.work.scratch.rows[states.clone()], &mut self.work.scratch.correction[states.clone()]);
            self.work.arrays().subtract(layout.state_slots(), states.clone(), 1.0);
            self.work.arrays().subtract(layout.rates(), states.clone(), gain);
            if self.work.arrays().squared_norm() <= SOLVED_SQUARED_NORM {
                return Ok(());
            }
        }
        Err(self.work.diagnose())
    }
}
