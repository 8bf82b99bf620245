//! Damped linear least squares by Givens rotations, as in Moré's Levenberg-Marquardt (1978).
//!
//! The triangle `R` has `RᵀR = AᵀA + damping * I`, without `AᵀA` ever being formed. Zeros cost
//! nothing, so a chain of links or volumes takes time in proportion to its length.

use super::dense::dot;
use crate::math::sqrt;

/// A singular value below this counts as zero. The slopes are not much more exact.
pub const NEGLIGIBLE: f64 = 1e-7;
/// Each pass leaves a hundredth of a direction whose singular value is ten times that.
const NULL_SPACE_PASSES: usize = 4;

pub struct Triangle<'a> {
    columns: usize,
    /// Each row holds its entries, its right-hand side, and how far its nonzeros reach. One more row is for work.
    cells: &'a mut [f64],
}

impl<'a> Triangle<'a> {
    pub const fn room(columns: usize) -> usize {
        (columns + 1) * (columns + 2)
    }

    /// Keeps what the cells hold.
    pub fn new(cells: &'a mut [f64], columns: usize) -> Self {
        Self { columns, cells }
    }

    /// Factorises a matrix that is stored by rows.
    pub fn factor(&mut self, matrix: &[f64], given: &[f64], damping: f64) {
        let (count, width) = (self.columns, self.columns + 2);
        let (triangle, row) = self.cells.split_at_mut(count * width);
        triangle.fill(0.0);
        for (index, pivot_row) in triangle.chunks_mut(width).enumerate() {
            (pivot_row[index], pivot_row[count + 1]) = (sqrt(damping + NEGLIGIBLE * NEGLIGIBLE), (index + 1) as f64);
        }
        for (entries, &value) in matrix.chunks(count.max(1)).zip(given) {
            row[..count].copy_from_slice(entries);
            row[count] = value;
            let mut end = entries.iter().rposition(|entry| *entry != 0.0).map_or(0, |last| last + 1);
            for (index, pivot_row) in triangle.chunks_mut(width).enumerate() {
                if row[index] == 0.0 {
                    continue;
                }
                end = end.max(pivot_row[count + 1] as usize);
                pivot_row[count + 1] = end as f64;
                let length = sqrt(pivot_row[index] * pivot_row[index] + row[index] * row[index]);
                let (cos, sin) = (pivot_row[index] / length, row[index] / length);
                for range in [index..end, count..count + 1] {
                    for (a, b) in pivot_row[range.clone()].iter_mut().zip(&mut row[range]) {
                        (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
                    }
                }
            }
        }
    }

    /// Each row's index, and its entries from the diagonal to its last nonzero.
    fn rows(&self) -> impl DoubleEndedIterator<Item = (usize, &[f64])> {
        let count = self.columns;
        let rows = self.cells.chunks(count + 2).take(count).enumerate();
        rows.map(move |(index, row)| (index, &row[index..row[count + 1] as usize]))
    }

    fn substitute_back(&self, values: &mut [f64]) {
        for (index, row) in self.rows().rev() {
            values[index] = (values[index] - dot(&row[1..], &values[index + 1..])) / row[0];
        }
    }

    pub fn solve(&self, solution: &mut [f64]) {
        solution
            .iter_mut()
            .zip(self.cells.chunks(self.columns + 2))
            .for_each(|(value, row)| *value = row[self.columns]);
        self.substitute_back(solution);
    }

    /// Leaves of a vector its part in the matrix's null space. The factors must be undamped.
    pub fn keep_null_part(&self, values: &mut [f64]) {
        for _ in 0..NULL_SPACE_PASSES {
            for (index, row) in self.rows() {
                let value = values[index] / row[0];
                values[index + 1..].iter_mut().zip(&row[1..]).for_each(|(later, entry)| *later -= entry * value);
                values[index] = value * (NEGLIGIBLE * NEGLIGIBLE);
            }
            self.substitute_back(values);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_equation_gives_the_shortest_solution_and_its_null_space() {
        let (mut cells, mut values) = ([0.0; Triangle::room(3)], [0.0; 3]);
        let mut triangle = Triangle::new(&mut cells, 3);
        triangle.factor(&[1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.5, 0.5, 0.0], &[2.0, 3.0, 1.0], 0.0);
        triangle.solve(&mut values);
        assert!(values.iter().zip([1.0, 1.0, 3.0]).all(|(found, right)| (found - right).abs() < 1e-8), "{values:?}");
        values = [1.0, 0.0, 1.0];
        triangle.keep_null_part(&mut values);
        assert!(values.iter().zip([0.5, -0.5, 0.0]).all(|(found, right)| (found - right).abs() < 1e-8), "{values:?}");
    }
}
