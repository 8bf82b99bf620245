//! Multi-rate hydraulics: in each iteration of the mechanism's step, the first-order states cross
//! it in substeps of their own, while the speeds change linearly.

use flatmech_layout::{Layout, Substeps};

use super::Engine;
use super::dense::{Elimination, equilibrate, take};
use crate::error::Fault;
use crate::system::System;

const ITERATIONS: u32 = 20;
/// An Euler substep is unstable when it overshoots by this many tolerances, further each time.
const OVERSHOOT: f64 = 1e4;

pub const fn room(layout: &Layout) -> usize {
    let states = layout.states;
    match layout.substeps {
        Substeps::Unified => 0,
        Substeps::Euler(_) => layout.point() + states,
        Substeps::Trapezoidal(_) => {
            layout.point() + states + layout.rows() * layout.partial_columns() + Elimination::room(states, states)
        }
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Replaces the iterate's states and rates by those that its motion leads to.
    #[inline(always)]
    pub(super) fn substeps(&mut self) -> Result<(), Fault> {
        let (Substeps::Euler(count) | Substeps::Trapezoidal(count)) = self.work.layout().substeps else {
            return Ok(());
        };
        let room = core::mem::take(&mut self.work.for_method);
        let result = self.cross_step(count, room);
        self.work.for_method = room;
        result
    }

    #[inline(always)]
    fn cross_step(&mut self, count: usize, mut room: &mut [f64]) -> Result<(), Fault> {
        let (layout, length) = (self.work.layout(), self.control.scheme.step / count as f64);
        let (iterate, spare) = (take(&mut room, layout.point()), take(&mut room, layout.states));
        iterate.copy_from_slice(self.work.point);
        self.work.restore();
        self.work.refresh_rates();
        spare.fill(0.0);
        for substep in 1..=count {
            layout
                .state_slots()
                .zip(layout.rates())
                .for_each(|(state, rate)| self.work.point[state] += length * self.work.point[rate]);
            self.move_between(iterate, substep as f64 / count as f64);
            match layout.substeps {
                Substeps::Euler(_) => self.euler_rates(length, spare)?,
                _ => self.solve_states(2.0 / length, substep == 1, spare, room)?,
            }
        }
        let mechanism = ..layout.state_slots().start;
        self.work.point[mechanism].copy_from_slice(&iterate[mechanism]);
        Ok(())
    }

    /// Puts the mechanism a share of the way from the start of the step to the iterate.
    #[inline(always)]
    fn move_between(&mut self, iterate: &[f64], share: f64) {
        let (layout, span) = (self.work.layout(), share * self.control.scheme.step);
        let pose = layout.time()..layout.speeds().start;
        self.work.point[pose.clone()].copy_from_slice(&self.work.saved[pose]);
        self.work.point[layout.time()] += span;
        for slot in layout.speeds().start..layout.multipliers().end {
            self.work.point[slot] = self.work.saved[slot] + share * (iterate[slot] - self.work.saved[slot]);
        }
        layout
            .speeds()
            .enumerate()
            .for_each(|(index, slot)| self.work.correction[index] = self.work.saved[slot] + self.work.point[slot]);
        self.work.displace(span / 2.0);
    }

    /// Takes the next rates. `swings` counts how often in a row each has changed sign without shrinking.
    #[inline(always)]
    fn euler_rates(&mut self, length: f64, swings: &mut [f64]) -> Result<(), Fault> {
        let layout = self.work.layout();
        self.work.find_rates();
        for ((row, slot), swings) in layout.state_rows().zip(layout.rates()).zip(swings) {
            let (old, new) = (self.work.point[slot], self.work.correction[row]);
            let swung = old * new < 0.0
                && new.abs() > 0.5 * old.abs()
                && new.abs() * length * self.work.weights[row] > OVERSHOOT;
            *swings = if swung { *swings + 1.0 } else { 0.0 };
            if *swings >= self.patience() || !new.is_finite() {
                return Err(Fault::Unstable(row));
            }
            self.work.point[slot] = new;
        }
        Ok(())
    }

    /// Swings in a row that a stable substep may show after a jump, as they die away.
    #[inline(always)]
    fn patience(&self) -> f64 {
        let (Substeps::Euler(count) | Substeps::Trapezoidal(count)) = self.work.layout().substeps else { return 1.0 };
        count.min(20) as f64
    }

    /// Newton's method on one trapezoidal substep, from its Euler prediction.
    #[inline(always)]
    fn solve_states(&mut self, gain: f64, first: bool, scales: &mut [f64], mut room: &mut [f64]) -> Result<(), Fault> {
        let (layout, width) = (self.work.layout(), self.work.layout().partial_columns());
        let (partials, states) = (take(&mut room, layout.rows() * width), layout.state_rows());
        let mut tangent = Elimination::within(&mut room, layout.states, layout.states);
        for iteration in 0..ITERATIONS {
            if first && iteration == 0 || iteration >= 2 {
                self.work.system.partials(self.work.constants, self.work.point, partials);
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
            self.work.correction.fill(0.0);
            self.work.rows[layout.closure_rows()].fill(0.0);
            tangent.solve(&self.work.rows[states.clone()], &mut self.work.correction[states.clone()]);
            self.work.subtract(layout.state_slots(), states.clone(), 1.0);
            self.work.subtract(layout.rates(), states.clone(), gain);
            // Tighter than the step's own tolerance, or the outer iteration would chase this one's error.
            if self.work.miss() <= 0.01 {
                return Ok(());
            }
        }
        Err(self.work.diagnose())
    }
}
