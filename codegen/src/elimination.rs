//! Sparse Gaussian elimination with pivots chosen at build time.
//!
//! The pivots lie on the diagonal. With the multipliers eliminated first, what remains is the mass
//! matrix with its penalty, and each state's own capacity, so they are safe for a short enough step.

use std::collections::{BTreeMap, BTreeSet};

use flatmech_dsl::graph::Graph;
use flatmech_dsl::{Scalar, Term};

use crate::derivative::Sparse;
use crate::plan::TooLarge;

/// One pivot: its row and its column, both divided by it.
pub struct Pivot<'g> {
    index: usize,
    reciprocal: Term<'g>,
    column: Sparse<'g>,
    row: Sparse<'g>,
}

/// Eliminates by rising `stage`, and within one by least fill, which takes a tree's leaves first.
/// Ties go to the pivot that waits on the fewest others, to keep the chain of divisions short.
pub fn factorise<'g>(
    graph: &'g Graph,
    matrix: Vec<Sparse<'g>>,
    stage: impl Fn(usize) -> u8,
) -> Result<Vec<Pivot<'g>>, TooLarge> {
    let mut rows: Vec<BTreeMap<usize, Term<'g>>> = matrix.into_iter().map(BTreeMap::from_iter).collect();
    let mut columns = vec![BTreeSet::new(); rows.len()];
    for (i, row) in rows.iter().enumerate() {
        for &j in row.keys() {
            columns[j].insert(i);
        }
    }
    let mut waits = vec![0; rows.len()];
    let rank = |k: usize, rows: &[BTreeMap<_, _>], columns: &[BTreeSet<_>], waits: &[usize]| {
        (stage(k), rows[k].len().saturating_sub(1) * columns[k].len().saturating_sub(1), waits[k], k)
    };
    let mut ranks: Vec<_> = (0..rows.len()).map(|k| rank(k, &rows, &columns, &waits)).collect();
    let (mut remaining, mut pivots) = (BTreeSet::from_iter(ranks.iter().copied()), Vec::new());
    while let Some((.., index)) = remaining.pop_first() {
        let mut row = std::mem::take(&mut rows[index]);
        let reciprocal = Term::one() / row.remove(&index).unwrap_or(Term::zero());
        for &j in row.keys() {
            columns[j].remove(&index);
        }
        let mut column = Vec::new();
        for i in std::mem::take(&mut columns[index]).into_iter().filter(|&i| i != index) {
            TooLarge::check(graph)?;
            let multiplier = rows[i].remove(&index).unwrap_or(Term::zero()) * reciprocal;
            for (&j, &entry) in &row {
                let target = rows[i].entry(j).or_insert(Term::zero());
                *target = *target - multiplier * entry;
                columns[j].insert(i);
            }
            waits[i] = waits[i].max(waits[index] + 1);
            column.push((i, multiplier));
        }
        for k in row.keys().copied().chain(column.iter().map(|entry| entry.0)) {
            remaining.remove(&ranks[k]);
            ranks[k] = rank(k, &rows, &columns, &waits);
            remaining.insert(ranks[k]);
        }
        pivots.push(Pivot {
            index,
            reciprocal,
            column,
            row: row.into_iter().map(|(j, entry)| (j, entry * reciprocal)).collect(),
        });
    }
    Ok(pivots)
}

impl<'g> Pivot<'g> {
    /// Every number that a solve needs of this pivot.
    pub fn terms(&mut self) -> impl Iterator<Item = &mut Term<'g>> {
        std::iter::once(&mut self.reciprocal)
            .chain(self.column.iter_mut().chain(&mut self.row).map(|entry| &mut entry.1))
    }
}

/// The solve as steps in place. Each adds a multiple of one value to another, or scales one by itself.
pub fn steps<'g>(pivots: &[Pivot<'g>]) -> Vec<(usize, usize, Term<'g>)> {
    let forward = pivots.iter().flat_map(|pivot| pivot.column.iter().map(|&(i, share)| (i, pivot.index, -share)));
    let back = pivots.iter().rev().flat_map(|pivot| {
        let scaling = (pivot.reciprocal != Term::one()).then_some((pivot.index, pivot.index, pivot.reciprocal));
        scaling.into_iter().chain(pivot.row.iter().map(|&(j, entry)| (pivot.index, j, -entry)))
    });
    forward.chain(back).collect()
}

/// Solves the factorised system for one right-hand side.
pub fn substitute<'g>(pivots: &[Pivot<'g>], mut values: Vec<Term<'g>>) -> Vec<Term<'g>> {
    let mut rank = vec![0; values.len()];
    for (order, pivot) in pivots.iter().enumerate() {
        rank[pivot.index] = order;
        for &(i, multiplier) in &pivot.column {
            values[i] = values[i] - multiplier * values[pivot.index];
        }
    }
    for pivot in pivots.iter().rev() {
        // What was solved last is subtracted last, so that the rest need not wait for it.
        let mut row = pivot.row.clone();
        row.sort_by_key(|entry| std::cmp::Reverse(rank[entry.0]));
        values[pivot.index] =
            row.iter().fold(values[pivot.index] * pivot.reciprocal, |sum, &(j, entry)| sum - entry * values[j]);
    }
    values
}
