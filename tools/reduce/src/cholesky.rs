//! Cholesky's factor of a sparse matrix, within the envelope that reverse Cuthill-McKee ordering leaves.

use nalgebra::DVectorView;

use crate::Result;
use crate::sparse::{Column, Symmetric};

/// Two gigabytes of entries.
const MOST_ENTRIES: usize = 250_000_000;
/// A pivot below this share of its diagonal entry is round-off.
const LEAST_PIVOT: f64 = 1e-12;

pub struct Cholesky {
    /// The matrix's rows that take part, in the order of elimination.
    order: Vec<usize>,
    /// Each row of the factor, from its first entry to the diagonal.
    rows: Vec<Vec<f64>>,
}

/// The scalar product of two rows that end in the same column.
fn dot_ends(a: &[f64], b: &[f64]) -> f64 {
    let count = a.len().min(b.len());
    let end = |row| DVectorView::from_slice(row, count);
    end(&a[a.len() - count..]).dot(&end(&b[b.len() - count..]))
}

/// The rows that `start` reaches, level by level.
fn sweep(matrix: &Symmetric, start: usize, waiting: &mut [bool]) -> Vec<usize> {
    let (mut order, mut next) = (vec![start], 0);
    waiting[start] = false;
    while let Some(&row) = order.get(next) {
        let known = order.len();
        order.extend(matrix.rows[row].iter().map(|entry| entry.0).filter(|&other| std::mem::take(&mut waiting[other])));
        order[known..].sort_by_key(|&other| matrix.rows[other].len());
        next += 1;
    }
    order
}

fn ordering(matrix: &Symmetric, free: &[bool]) -> Vec<usize> {
    let (mut waiting, mut order) = (free.to_vec(), Vec::new());
    for start in 0..free.len() {
        if waiting[start] {
            // The levels are narrowest from a far end, which a first sweep finds.
            let trial = sweep(matrix, start, &mut waiting);
            trial.iter().for_each(|&row| waiting[row] = true);
            order.extend(sweep(matrix, trial[trial.len() - 1], &mut waiting));
        }
    }
    order.reverse();
    order
}

impl Cholesky {
    /// Factorises the `free` rows and columns of a stiffness matrix. `name` tells a row to the user.
    pub fn new(matrix: &Symmetric, free: &[bool], name: &dyn Fn(usize) -> String) -> Result<Self> {
        let (order, mut places) = (ordering(matrix, free), vec![usize::MAX; free.len()]);
        order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        let first =
            |place: usize| matrix.rows[order[place]].iter().fold(place, |first, entry| first.min(places[entry.0]));
        if (0..order.len()).map(|place| place + 1 - first(place)).sum::<usize>() > MOST_ENTRIES {
            return Err("the stiffness matrix's factor would take more than 2 GB; use a coarser mesh".into());
        }
        let mut rows: Vec<Vec<f64>> = Vec::with_capacity(order.len());
        for (place, &source) in order.iter().enumerate() {
            let first = first(place);
            let mut row = vec![0.0; place + 1 - first];
            for &(column, value) in matrix.rows[source].iter().filter(|entry| places[entry.0] <= place) {
                row[places[column] - first] = value;
            }
            for (k, earlier) in rows[first..].iter().enumerate() {
                let last = earlier.len() - 1;
                row[k] = (row[k] - dot_ends(&row[..k], &earlier[..last])) / earlier[last];
            }
            let last = row.len() - 1;
            let pivot = row[last] - dot_ends(&row[..last], &row[..last]);
            if pivot.is_nan() || pivot <= LEAST_PIVOT * row[last].abs() {
                return Err(format!(
                    "nothing holds {}: the stiffness matrix is singular or negative there",
                    name(source)
                ));
            }
            row[last] = pivot.sqrt();
            rows.push(row);
        }
        Ok(Self { order, rows })
    }

    /// The displacement under a load, which is zero in the rows that are held.
    pub fn solve(&self, load: &Column) -> Column {
        let mut values = Vec::with_capacity(self.order.len());
        for (row, &source) in self.rows.iter().zip(&self.order) {
            let last = row.len() - 1;
            values.push((load[source] - dot_ends(&row[..last], &values)) / row[last]);
        }
        let mut solution = Column::zeros(load.len());
        for (place, row) in self.rows.iter().enumerate().rev() {
            let last = row.len() - 1;
            let value = values[place] / row[last];
            values[place - last..place].iter_mut().zip(row).for_each(|(other, entry)| *other -= entry * value);
            solution[self.order[place]] = value;
        }
        solution
    }
}
