//! Gauss-Jordan elimination with full pivoting, for the methods whose pivots change as the model moves.

/// A dense matrix, and after [`Self::eliminate`] a way to solve with it.
pub struct Elimination<'a> {
    rows: usize,
    columns: usize,
    /// Each row holds the matrix, then the row operations done so far, then its pivot's column plus one.
    cells: &'a mut [f64],
}

/// What elimination found out about a matrix.
#[derive(Clone, Copy)]
pub struct Pivots {
    pub count: usize,
    /// The size and the row of the last pivot, which is about the smallest.
    pub last: f64,
    pub last_row: usize,
}

impl<'a> Elimination<'a> {
    pub const fn room(rows: usize, columns: usize) -> usize {
        rows * (columns + rows + 1)
    }

    /// Keeps what the cells hold.
    #[inline(always)]
    pub fn new(cells: &'a mut [f64], rows: usize, columns: usize) -> Self {
        Self { rows, columns, cells: &mut cells[..Self::room(rows, columns)] }
    }

    #[inline(always)]
    fn width(&self) -> usize {
        self.columns + self.rows + 1
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.cells.fill(0.0);
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.cells[row * self.width() + column] = value;
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.cells[row * self.width() + column]
    }

    /// The column in which a row has its pivot.
    #[inline(always)]
    pub fn pivot(&self, row: usize) -> Option<usize> {
        (self.cells[(row + 1) * self.width() - 1] as usize).checked_sub(1)
    }

    /// Takes at most `most` pivots, each larger than `floor`. Sizes are compared after scaling each
    /// row and column, and a column whose scale is zero takes no pivot.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn eliminate(
        &mut self,
        most: usize,
        floor: f64,
        row_scale: impl Fn(usize) -> f64,
        column_scale: impl Fn(usize) -> f64,
    ) -> Pivots {
        let (width, mut found) = (self.width(), Pivots { count: 0, last: 0.0, last_row: 0 });
        (0..self.rows).for_each(|row| self.set(row, self.columns + row, 1.0));
        while found.count < most {
            let mut best = (floor, None);
            for row in (0..self.rows).filter(|&row| self.pivot(row).is_none()) {
                for column in 0..self.columns {
                    let size = self.cells[row * width + column].abs() * row_scale(row) * column_scale(column);
                    best = if size > best.0 { (size, Some((row, column))) } else { best };
                }
            }
            let (size, Some((row, column))) = best else { break };
            let reciprocal = 1.0 / self.cells[row * width + column];
            self.cells[row * width..][..width - 1].iter_mut().for_each(|cell| *cell *= reciprocal);
            let (above, rest) = self.cells.split_at_mut(row * width);
            let (pivot_row, below) = rest.split_at_mut(width);
            let others = above.chunks_exact_mut(width).chain(below.chunks_exact_mut(width));
            for other in others.filter(|other| other[column] != 0.0) {
                let multiple = other[column];
                other.iter_mut().zip(&pivot_row[..width - 1]).for_each(|(cell, entry)| *cell -= multiple * entry);
                other[column] = 0.0;
            }
            self.set(row, width - 1, (column + 1) as f64);
            found = Pivots { count: found.count + 1, last: size, last_row: row };
        }
        found
    }

    #[inline(always)]
    fn operations(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width() + self.columns..][..self.rows]
    }

    /// Solves for the columns that have pivots, and sets the others to zero.
    #[cfg_attr(not(for_size), inline(always))]
    pub fn solve(&self, given: &[f64], solution: &mut [f64]) {
        solution.fill(0.0);
        for (row, column) in (0..self.rows).filter_map(|row| Some((row, self.pivot(row)?))) {
            solution[column] = dot(self.operations(row), given);
        }
    }

    /// The same, but quicker where most of what is given is zero.
    pub fn solve_sparse(&self, given: &[f64], solution: &mut [f64]) {
        solution.fill(0.0);
        for (index, given) in given.iter().enumerate().take(self.rows).filter(|(_, given)| **given != 0.0) {
            for (row, column) in (0..self.rows).filter_map(|row| Some((row, self.pivot(row)?))) {
                solution[column] += self.operations(row)[index] * given;
            }
        }
    }

    /// Solves the transposed system from the columns that have pivots.
    #[inline(always)]
    pub fn solve_transposed(&self, given: &[f64], solution: &mut [f64]) {
        solution.fill(0.0);
        for (row, column) in (0..self.rows).filter_map(|row| Some((row, self.pivot(row)?))) {
            solution.iter_mut().zip(self.operations(row)).for_each(|(sum, share)| *sum += share * given[column]);
        }
    }
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The reciprocal of the largest of some sizes: a scale for their row.
#[inline(always)]
pub fn equilibrate(sizes: impl Iterator<Item = f64>) -> f64 {
    1.0 / sizes.fold(f64::MIN_POSITIVE, |largest, size| largest.max(size.abs()))
}
