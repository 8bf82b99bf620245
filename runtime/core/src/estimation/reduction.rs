//! From the slopes of all equations to derivatives by the independent coordinates alone.

use core::ops::Range;

use flatmech_layout::{Description, Reduced, USUAL_ACCELERATION};

use crate::arrays::{Block, arrays};
use crate::engine::dense::{Elimination, dot, equilibrate};

/// An independent coordinate stays so until another would make a pivot this many times larger. A
/// change costs a new local model, and leaves the generated code for the general one.
pub const PARTITION_HYSTERESIS: f64 = 5.0;
/// A body's own coordinates count this much more, so that they always follow the joints'.
const FOLLOWING: f64 = 1e6;

/// The coordinates in a list that is kept among other numbers.
pub fn indices(independent: &[f64]) -> impl Iterator<Item = usize> + Clone {
    independent.iter().map(|&coordinate| coordinate as usize)
}

/// Fills `independent` with the coordinates that the model gives a `start`, as far as they go.
pub fn prefer_started(description: &Description, independent: &mut [f64]) {
    let mut started = (0..description.layout.joints()).filter(|&index| !description.unknowns[index].free);
    independent.fill_with(|| started.next().map_or(f64::MAX, |index| index as f64));
}

arrays! {
    /// What a [`Reduction`] is made of.
    struct Arrays(reduced: &Reduced) {
        loops: Elimination::room(reduced.layout.constraints, reduced.layout.coordinates),
        balance: Elimination::room(reduced.layout.unknowns(), reduced.layout.unknowns()),
        change: reduced.slope_columns(),
        row_scales: reduced.layout.unknowns(),
        given: reduced.layout.unknowns(),
        solution: reduced.layout.unknowns(),
    }
}

pub struct Reduction<'r> {
    description: &'r Description,
    pub reduced: Reduced,
    slopes: &'r [f64],
    /// The gaps by the positions.
    loops: Elimination<'r>,
    /// The balance by the accelerations, multipliers and rates.
    balance: Elimination<'r>,
    /// A change of the point, by the columns of the slopes.
    pub change: &'r mut [f64],
    given: &'r mut [f64],
    solution: &'r mut [f64],
}

impl<'r> Reduction<'r> {
    pub const fn room(reduced: &Reduced) -> usize {
        Arrays::length(reduced)
    }

    /// With `choose`, it replaces those `independent` coordinates that no longer serve.
    pub fn new(
        description: &'r Description,
        reduced: Reduced,
        slopes: &'r [f64],
        (independent, choose): (&mut [f64], bool),
        mut room: &'r mut [f64],
    ) -> Self {
        let (layout, size) = (&description.layout, description.layout.unknowns());
        let Arrays { loops, balance, change, row_scales, given, solution } = Arrays::cut(&mut room, &reduced);
        let loops = Elimination::new(loops, layout.constraints, layout.coordinates);
        let balance = Elimination::new(balance, size, size);
        let mut reduction = Self { description, reduced, slopes, loops, balance, change, given, solution };
        reduction.partition(independent, choose);
        reduction.factor_balance(row_scales);
        reduction
    }

    fn row(&self, row: usize) -> &'r [f64] {
        &self.slopes[row * self.reduced.slope_columns()..][..self.reduced.slope_columns()]
    }

    fn partition(&mut self, independent: &mut [f64], choose: bool) {
        let Description { layout, unknowns, .. } = self.description;
        self.loops.clear();
        for (constraint, row) in layout.gap_rows().enumerate() {
            let row = self.row(row);
            layout.by_positions().for_each(|column| self.loops.set(constraint, column, row[column]));
        }
        let reluctance = if choose { 1.0 / PARTITION_HYSTERESIS } else { 0.0 };
        self.loops.eliminate(
            layout.coordinates - self.reduced.freedoms,
            0.0,
            |row| 1.0 / unknowns[layout.coordinates + row].size,
            |column| match column {
                _ if column >= layout.joints() => unknowns[column].size * FOLLOWING,
                _ if independent.contains(&(column as f64)) => unknowns[column].size * reluctance,
                _ => unknowns[column].size,
            },
        );
        if choose {
            let is_free = |column: &usize| (0..layout.constraints).all(|row| self.loops.pivot(row) != Some(*column));
            let free = layout.by_positions().filter(is_free);
            independent.iter_mut().zip(free).for_each(|(place, column)| *place = column as f64);
        }
    }

    fn factor_balance(&mut self, row_scales: &mut [f64]) {
        let (Description { layout, unknowns, .. }, reduced) = (self.description, self.reduced);
        let usual = |unknown: usize| match unknown {
            _ if layout.force_rows().contains(&unknown) => USUAL_ACCELERATION * unknowns[unknown].size,
            _ if layout.closure_rows().contains(&unknown) => unknowns[unknown].force,
            _ => unknowns[unknown].size,
        };
        self.balance.clear();
        for unknown in 0..layout.unknowns() {
            let row = self.row(reduced.balance_row(unknown));
            let entries = (0..layout.unknowns()).map(|other| (other, row[reduced.balance_column(other)]));
            entries.clone().for_each(|(other, entry)| self.balance.set(unknown, other, entry));
            // A redundant constraint's row may be all round-off, which must not be scaled up.
            row_scales[unknown] = match layout.closure_rows().contains(&unknown) {
                true => 1.0 / (USUAL_ACCELERATION * unknowns[unknown].size),
                false => equilibrate(entries.map(|(other, entry)| entry * usual(other))),
            };
        }
        let rank = 2 * layout.coordinates - reduced.freedoms + layout.states;
        self.balance.eliminate(rank, 0.0, |row| row_scales[row], usual);
    }

    /// How one of the slopes' rows answers the change.
    pub fn response(&self, row: usize) -> f64 {
        dot(self.row(row), self.change)
    }

    fn close(&mut self, rows: Range<usize>, columns: Range<usize>) {
        for (constraint, row) in rows.clone().enumerate() {
            self.given[constraint] = self.response(row);
        }
        self.loops.solve(&self.given[..rows.len()], &mut self.solution[..columns.len()]);
        self.change[columns].iter_mut().zip(&*self.solution).for_each(|(change, excess)| *change -= excess);
    }

    /// Finds the change of the whole point when some entries of the state change, given by their
    /// columns, while the loops stay closed and every equation holds.
    pub fn follow(&mut self, state: impl IntoIterator<Item = (usize, f64)>) {
        let (layout, reduced) = (&self.description.layout, self.reduced);
        self.change.fill(0.0);
        state.into_iter().for_each(|(column, amount)| self.change[column] = amount);
        self.close(layout.gap_rows(), layout.by_positions());
        self.close(layout.gap_speed_rows(), layout.by_speeds());
        self.given.fill(0.0);
        for (column, change) in self.change.iter().enumerate().filter(|(_, change)| **change != 0.0) {
            for (unknown, given) in self.given.iter_mut().enumerate() {
                *given += self.slopes[reduced.balance_row(unknown) * reduced.slope_columns() + column] * change;
            }
        }
        self.balance.solve_sparse(self.given, self.solution);
        for (unknown, excess) in self.solution.iter().enumerate() {
            self.change[reduced.balance_column(unknown)] = -excess;
        }
    }

    /// How fast the change of a position, a speed or a first-order state grows.
    pub fn rate(&self, point: &[f64], column: usize) -> f64 {
        let rate = self.change[self.reduced.rate_column(column)];
        // A ball's small turn is seen from axes that themselves spin.
        let Some((i, j)) = self.description.across_ball(column) else { return rate };
        let spin = &point[self.description.layout.speeds()];
        rate - (spin[i] * self.change[j] - spin[j] * self.change[i])
    }

    /// Writes the derivatives of the state's rate by the state, and hands over each column's change.
    pub fn dynamics(
        &mut self,
        point: &[f64],
        independent: &[f64],
        matrix: &mut [f64],
        mut each: impl FnMut(usize, &Self),
    ) {
        let reduced = self.reduced;
        let columns = reduced.columns(indices(independent));
        for (entry, column) in columns.clone().enumerate() {
            self.follow([(column, 1.0)]);
            for (row, moved) in columns.clone().take(reduced.moving()).enumerate() {
                matrix[row * reduced.size() + entry] = self.rate(point, moved);
            }
            each(entry, self);
        }
    }

    /// Writes the whole local model, but for its leverage.
    pub fn local(&mut self, point: &[f64], independent: &[f64], local: &mut [f64]) {
        let (layout, reduced, size) = (&self.description.layout, self.reduced, self.reduced.size());
        local[reduced.readings().start..reduced.noises().end].copy_from_slice(&self.slopes[reduced.sensor_values()]);
        let (dynamics, mut rest) = local[reduced.dynamics().start..].split_at_mut(reduced.dynamics().len());
        let [sensing, following, opening, unbalancing] =
            [reduced.sensing(), reduced.following(), reduced.opening(), reduced.unbalancing()]
                .map(|range| rest.take_front(range.len()));
        self.dynamics(point, independent, dynamics, |entry, this| {
            reduced
                .sensor_rows()
                .enumerate()
                .for_each(|(sensor, row)| sensing[sensor * size + entry] = this.response(row));
            (0..2 * layout.coordinates).for_each(|row| following[row * size + entry] = this.change[row]);
        });
        for (matrix, inverse, width) in
            [(&self.loops, opening, layout.constraints), (&self.balance, unbalancing, layout.unknowns())]
        {
            for column in 0..width {
                self.given.fill(0.0);
                self.given[column] = 1.0;
                matrix.solve_sparse(self.given, self.solution);
                inverse[column..]
                    .iter_mut()
                    .step_by(width)
                    .zip(&*self.solution)
                    .for_each(|(cell, value)| *cell = *value);
            }
        }
    }
}
