//! The double-step method: only independent coordinates are integrated, and the rest follow from
//! the loops. Full pivoting chooses them anew in every step, and drops redundant constraints.

use flatmech_layout::Layout;

use super::Engine;
use super::convergence::{Convergence, Limit, PLAIN_ITERATIONS};
use super::dense::{Elimination, dot, equilibrate};
use super::scheme::Predictor;
use crate::arrays::arrays;
use crate::error::Fault;
use crate::system::System;

/// The loops are closed on a tangent from the prediction, which gains some digits in each iteration.
const CLOSING_ITERATIONS: u32 = 12;
/// A dependent coordinate is in place when its last correction is this small. The next would be round-off.
const IN_PLACE: f64 = 1e-11;
/// A dropped constraint that opens this far, against its size, was not redundant after all.
const NOT_REDUNDANT: f64 = 1e-7;

/// The size of the Newton system without its multipliers.
#[inline(always)]
const fn reduced(layout: &Layout) -> usize {
    layout.coordinates + layout.states
}

arrays! {
    /// The first four make a [`Partition`], and the rest the Newton system in independent coordinates.
    struct Arrays(layout: &Layout) {
        partials: layout.rows() * layout.partial_columns(),
        dependent: layout.coordinates,
        change: layout.partial_columns(),
        response: layout.rows(),

        tangent: Elimination::room(reduced(layout), reduced(layout)),
        scales: reduced(layout),
        given: reduced(layout),
        solution: reduced(layout),
    }
}

#[inline(always)]
pub const fn room(layout: &Layout) -> usize {
    if layout.method.partitions_coordinates() { Arrays::length(layout) } else { 0 }
}

struct Partition<'r> {
    layout: &'r Layout,
    partials: &'r mut [f64],
    constraints: Elimination<'r>,
    /// 1 for each dependent coordinate.
    dependent: &'r mut [f64],
    /// A change in the point, by the columns of the partials, and the change that it makes in some rows.
    change: &'r mut [f64],
    response: &'r mut [f64],
}

impl Partition<'_> {
    #[inline(always)]
    fn is_dependent(&self, unknown: usize) -> bool {
        self.dependent.get(unknown) == Some(&1.0)
    }

    #[cfg_attr(not(for_size), inline(always))]
    fn respond(&mut self, rows: core::ops::Range<usize>) {
        let width = self.layout.partial_columns();
        rows.for_each(|row| self.response[row] = -dot(&self.partials[row * width..][..width], self.change));
    }

    /// The change in the whole point when one independent unknown moves by one, the loops stay
    /// closed, and the dependent coordinates stay in balance. Leaves minus the rows' change in `response`.
    #[cfg_attr(not(for_size), inline(always))]
    fn follow(&mut self, unknown: usize, gain: f64, spare: &mut [f64]) {
        let layout = self.layout;
        self.change.fill(0.0);
        let levels = [
            (layout.by_positions(), layout.gap_rows(), 1.0),
            (layout.by_speeds(), layout.gap_speed_rows(), gain),
            (layout.by_accelerations(), layout.gap_acceleration_rows(), gain * gain),
        ];
        match unknown.checked_sub(layout.coordinates) {
            Some(state) => {
                (self.change[layout.by_states().start + state], self.change[layout.by_rates().start + state]) =
                    (1.0, gain)
            }
            None => levels.iter().for_each(|(columns, _, rate)| self.change[columns.start + unknown] = *rate),
        }
        for (columns, rows, _) in levels {
            self.respond(rows.clone());
            self.constraints.solve(&self.response[rows], &mut spare[..layout.coordinates]);
            self.change[columns].iter_mut().zip(&*spare).for_each(|(change, follows)| *change += follows);
        }
        self.respond(layout.force_rows());
        self.constraints
            .solve_transposed(&self.response[layout.force_rows()], &mut self.change[layout.by_multipliers()]);
        self.respond(layout.force_rows());
        self.respond(layout.state_rows());
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn double_step(&mut self, end: f64, careful: bool) -> Result<(), Fault> {
        let (room, loop_room) = (
            core::mem::take(&mut self.work.scratch.for_double_step),
            core::mem::take(&mut self.work.scratch.constraint_matrix),
        );
        let result = self.iterate_partitioned(end, careful, room, loop_room);
        (self.work.scratch.for_double_step, self.work.scratch.constraint_matrix) = (room, loop_room);
        result
    }

    #[cfg_attr(not(for_size), inline(always))]
    fn iterate_partitioned(
        &mut self,
        end: f64,
        careful: bool,
        mut room: &mut [f64],
        loop_room: &mut [f64],
    ) -> Result<(), Fault> {
        let (layout, scheme, cap) = (self.work.layout(), self.control.scheme, self.control.settings.max_iterations);
        let Arrays { partials, dependent, change, response, tangent, scales, given, solution } =
            Arrays::cut(&mut room, layout);
        let constraints = Elimination::new(loop_room, layout.constraints, layout.coordinates);
        let mut partition = Partition { layout, partials, constraints, dependent, change, response };
        let (size, mut tangent) = (reduced(layout), Elimination::new(tangent, reduced(layout), reduced(layout)));
        let row_of = |index: usize| if index < layout.coordinates { index } else { index + layout.constraints };

        self.work.predict(&scheme, end, if careful { Predictor::Constant } else { Predictor::Extrapolating });
        let mut convergence = Convergence::non_monotonic(Limit::of(cap, PLAIN_ITERATIONS * (1 + u32::from(careful))));
        let (mut renew, mut smallest_pivot, mut done) = (true, 0.0, false);
        for iteration in 1.. {
            if renew && !done {
                let found = self.partition(&mut partition, iteration == 1)?;
                smallest_pivot = if iteration == 1 { found } else { smallest_pivot };
                tangent.clear();
                scales.fill(f64::INFINITY);
                for column in 0..size {
                    if partition.is_dependent(column) {
                        continue;
                    }
                    partition.follow(column, scheme.gain, solution);
                    for row in (0..size).filter(|&row| !partition.is_dependent(row)) {
                        let entry = -partition.response[row_of(row)];
                        tangent.set(row, column, entry);
                        scales[row] =
                            scales[row].min(equilibrate([entry * self.tolerance(row_of(column))].into_iter()));
                    }
                }
                tangent.eliminate(size, 0.0, |row| scales[row].min(1e300), |column| self.tolerance(row_of(column)));
                self.control.statistics.tangents += 1;
            }
            self.close_dependents(&partition)?;
            if done {
                break;
            }
            self.control.statistics.iterations += 1;
            given.iter_mut().enumerate().for_each(|(index, value)| *value = self.work.scratch.rows[row_of(index)]);
            tangent.solve(given, solution);
            self.work.scratch.correction.fill(0.0);
            solution.iter().enumerate().for_each(|(index, value)| self.work.scratch.correction[row_of(index)] = *value);
            // A row that has no pivot must still show a NaN.
            let verdict = convergence.judge(self.work.arrays().squared_norm() + given.iter().sum::<f64>() * 0.0, renew);
            if verdict.failed {
                return Err(self.work.diagnose());
            }
            self.control.statistics.overruns += u64::from(verdict.finished && !verdict.converged);
            self.work.correct(scheme.gain);
            (renew, done) = (careful || verdict.renew, verdict.finished);
        }
        if let Some((row, _)) = self.widest_gap(layout.gap_rows(), NOT_REDUNDANT) {
            return Err(Fault::Singular(row));
        }
        self.control.next_smallest_pivot = smallest_pivot;
        self.work.arrays().note_trend();
        Ok(())
    }

    /// An unknown's tolerance, as the scale of its column. Work has none, and any serves.
    #[inline(always)]
    pub(super) fn tolerance(&self, unknown: usize) -> f64 {
        if self.work.state.weights[unknown] > 0.0 { 1.0 / self.work.state.weights[unknown] } else { 1.0 }
    }

    /// Takes the partial derivatives and eliminates the constraints, choosing the dependent
    /// coordinates or keeping them. Gives the smallest pivot.
    #[inline(always)]
    fn partition(&mut self, partition: &mut Partition<'_>, choose: bool) -> Result<f64, Fault> {
        let (layout, unknowns) = (self.work.layout(), &self.work.description().unknowns);
        self.work.system.partials(self.work.state.constants, self.work.state.point, partition.partials);
        partition.constraints.clear();
        for (constraint, row) in layout.gap_rows().enumerate() {
            layout.by_positions().for_each(|column| {
                partition.constraints.set(
                    constraint,
                    column,
                    partition.partials[row * layout.partial_columns() + column],
                )
            });
        }
        let column_scale =
            |column: usize| unknowns[column].size * if choose { 1.0 } else { partition.dependent[column] };
        let pivots = partition.constraints.eliminate(
            self.control.independent_constraints(),
            0.0,
            |row| 1.0 / unknowns[layout.coordinates + row].size,
            column_scale,
        );
        if choose {
            self.check_pivots(pivots)?;
            partition.dependent.fill(0.0);
            (0..layout.constraints)
                .filter_map(|row| partition.constraints.pivot(row))
                .for_each(|column| partition.dependent[column] = 1.0);
        }
        Ok(pivots.last)
    }

    /// Solves the loops for the dependent positions, speeds and accelerations, and the dependent
    /// coordinates' balance for the multipliers. Leaves the rows evaluated there.
    #[inline(always)]
    fn close_dependents(&mut self, partition: &Partition<'_>) -> Result<(), Fault> {
        let (layout, mut level, mut iterations) = (self.work.layout(), 0, 0);
        let (forces, closures) = (layout.force_rows(), layout.closure_rows());
        loop {
            self.work.evaluate();
            if level == 4 || layout.constraints == 0 {
                return Ok(());
            }
            if level == 3 {
                partition.constraints.solve_transposed(
                    &self.work.scratch.rows[forces.clone()],
                    &mut self.work.scratch.correction[closures.clone()],
                );
                self.work.arrays().subtract(layout.multipliers(), closures.clone(), 1.0);
                level += 1;
                continue;
            }
            let first = layout.gap_rows().start + level * layout.constraints;
            partition.constraints.solve(
                &self.work.scratch.rows[first..first + layout.constraints],
                &mut self.work.scratch.correction[forces.clone()],
            );
            match level {
                0 => self.work.correct_pose(-1.0),
                1 => self.work.arrays().subtract(layout.speeds(), forces.clone(), 1.0),
                _ => self.work.arrays().subtract(layout.accelerations(), forces.clone(), 1.0),
            }
            iterations += 1;
            if level > 0 || self.work.scratch.correction[forces.clone()].iter().all(|change| change.abs() < IN_PLACE) {
                level += 1;
            } else if iterations == CLOSING_ITERATIONS {
                let (row, gap) = self.widest_gap(layout.gap_rows(), -1.0).unwrap_or((closures.start, f64::NAN));
                return Err(Fault::NotConverged(row, gap));
            }
        }
    }
}
