//! Sparse symmetric matrices.

use nalgebra::DVector;

pub type Column = DVector<f64>;

/// A symmetric matrix, with both triangles stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetric {
    /// Each row's columns, in rising order, with their entries.
    pub(crate) rows: Vec<Vec<(usize, f64)>>,
}

impl Symmetric {
    /// From the entries of both triangles. Those in one place add up.
    pub(crate) fn new(size: usize, entries: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        let mut rows = vec![Vec::new(); size];
        entries.into_iter().for_each(|(row, column, value)| rows[row].push((column, value)));
        for row in &mut rows {
            row.sort_by_key(|entry| entry.0);
            let sums =
                row.chunk_by(|a, b| a.0 == b.0).map(|alike| (alike[0].0, alike.iter().map(|entry| entry.1).sum()));
            *row = sums.filter(|entry: &(usize, f64)| entry.1 != 0.0).collect();
        }
        Self { rows }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    /// One entry, counted from zero.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let entries = &self.rows[row];
        entries.binary_search_by_key(&column, |entry| entry.0).map_or(0.0, |place| entries[place].1)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.rows.iter().enumerate().flat_map(|(row, entries)| entries.iter().map(move |entry| (row, entry.0, entry.1)))
    }

    pub(crate) fn times(&self, vector: &Column) -> Column {
        let vector = vector.as_slice();
        let sums = self.rows.iter().map(|row| row.iter().map(|&(column, value)| value * vector[column]).sum());
        Column::from_vec(sums.collect())
    }
}
