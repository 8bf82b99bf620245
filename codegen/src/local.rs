//! The filter's local model as straight-line code, for independent coordinates chosen at build time.
//!
//! Where those do not serve, or constraints are redundant, the runtime works it out from the slopes.

use std::ops::Range;

use flatmech_dsl::graph::Graph;
use flatmech_dsl::{Scalar, Term};
use flatmech_layout::{Description, Reduced, USUAL_ACCELERATION};

use crate::derivative::Sparse;
use crate::elimination::{Pivot, factorise, substitute};
use crate::kernel::Array;
use crate::plan::TooLarge;

/// A column that adds less than this share of itself to the others depends on them.
const DEPENDENT: f64 = 1e-6;

fn entry<'g>(row: &Sparse<'g>, column: usize) -> Term<'g> {
    row.iter().find(|entry| entry.0 == column).map_or(Term::zero(), |entry| entry.1)
}

fn apply<'g>(row: &Sparse<'g>, change: &[Term<'g>]) -> Term<'g> {
    row.iter().map(|&(column, slope)| slope * change[column]).sum()
}

fn dot<'g>(a: &[Term<'g>], b: &[Term<'g>]) -> Term<'g> {
    a.iter().zip(b).map(|(a, b)| *a * *b).sum()
}

fn unit<'g>(length: usize, index: usize) -> Vec<Term<'g>> {
    (0..length).map(|other| Term::Literal(f64::from(other == index))).collect()
}

fn sparse<'g>(entries: impl IntoIterator<Item = (usize, Term<'g>)>) -> Sparse<'g> {
    entries.into_iter().filter(|entry| !entry.1.is_zero()).collect()
}

/// The coordinates that the loops leave free in an arbitrary pose, with a preference for those that
/// have a `start`, and then for the first. There are none to give if constraints are redundant.
pub fn independent<'g>(graph: &'g Graph, description: &Description, slopes: &[Sparse<'g>]) -> Option<Vec<usize>> {
    let (layout, unknowns) = (&description.layout, &description.unknowns);
    let column = |index| layout.gap_rows().map(|row| graph.id(entry(&slopes[row], index))).collect::<Vec<_>>();
    let columns: Vec<_> = layout.force_rows().map(column).collect();
    let values = graph.nodes().evaluate(|leaf| match Array::of_leaf(leaf).1 {
        slot if slot < layout.params => description.params[slot].default,
        slot => ((slot * slot) as f64).sin(),
    });
    let mut candidates: Vec<usize> = layout.force_rows().rev().collect();
    candidates.sort_by_key(|&index| (index < layout.joints(), !unknowns[index].free));
    let inner = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut basis: Vec<Vec<f64>> = Vec::new();
    candidates.retain(|&index| {
        let mut column: Vec<f64> = columns[index].iter().map(|id| values[id.index()]).collect();
        let whole = inner(&column, &column);
        for known in &basis {
            let share = inner(known, &column) / inner(known, known);
            column.iter_mut().zip(known).for_each(|(entry, known)| *entry -= share * known);
        }
        let is_new = inner(&column, &column) > DEPENDENT * DEPENDENT * whole;
        basis.extend(is_new.then_some(column));
        !is_new
    });
    candidates.sort_unstable();
    (basis.len() == layout.constraints).then_some(candidates)
}

pub struct Local<'a, 'g> {
    description: &'a Description,
    reduced: Reduced,
    slopes: &'a [Sparse<'g>],
    /// By rows.
    opening: Vec<Vec<Term<'g>>>,
    /// How much of each gap's acceleration is added to each coordinate's balance. That changes no
    /// solution, and gives a link without mass a pivot.
    augmentation: Vec<Vec<Term<'g>>>,
    balance: Vec<Pivot<'g>>,
}

impl<'a, 'g> Local<'a, 'g> {
    pub fn new(
        graph: &'g Graph,
        description: &'a Description,
        slopes: &'a [Sparse<'g>],
        independent: &[usize],
    ) -> Result<Self, TooLarge> {
        let (layout, unknowns) = (&description.layout, &description.unknowns);
        let reduced = layout.filter(layout.constraints);
        let gaps_by = |index: usize| layout.gap_rows().map(|row| entry(&slopes[row], index)).collect::<Vec<_>>();
        let dependent: Vec<Vec<Term<'g>>> = (layout.force_rows())
            .map(
                |index| {
                    if independent.contains(&index) { vec![Term::zero(); layout.constraints] } else { gaps_by(index) }
                },
            )
            .collect();
        // The normal equations need no pivoting, whatever the pose.
        let normal = |i: usize| {
            sparse((0..layout.constraints).map(|j| (j, dependent.iter().map(|column| column[i] * column[j]).sum())))
        };
        let pivots = factorise(graph, (0..layout.constraints).map(normal).collect(), |_| 0)?;
        let opening = dependent.into_iter().map(|column| substitute(&pivots, column)).collect();

        let mass = |row: usize| Term::Literal(USUAL_ACCELERATION.recip() * unknowns[row].force / unknowns[row].size);
        let augmentation: Vec<Vec<Term<'g>>> = (layout.force_rows())
            .map(|index| {
                gaps_by(index).into_iter().zip(layout.closure_rows()).map(|(slope, row)| slope * mass(row)).collect()
            })
            .collect();
        let mut local = Self { description, reduced, slopes, opening, augmentation, balance: Vec::new() };
        let mut matrix = vec![Vec::new(); layout.unknowns()];
        for column in 0..layout.unknowns() {
            let entries =
                local.augmented(local.imbalance(&unit(reduced.slope_columns(), reduced.balance_column(column))));
            matrix.iter_mut().zip(entries).for_each(|(row, entry)| row.push((column, entry)));
        }
        let stage = |unknown| u8::from(layout.closure_rows().contains(&unknown));
        local.balance = factorise(graph, matrix.into_iter().map(sparse).collect(), stage)?;
        Ok(local)
    }

    fn imbalance(&self, change: &[Term<'g>]) -> Vec<Term<'g>> {
        let unknowns = 0..self.description.layout.unknowns();
        unknowns.map(|unknown| apply(&self.slopes[self.reduced.balance_row(unknown)], change)).collect()
    }

    fn augmented(&self, mut rows: Vec<Term<'g>>) -> Vec<Term<'g>> {
        for (index, shares) in self.augmentation.iter().enumerate() {
            rows[index] = rows[index] + dot(shares, &rows[self.description.layout.closure_rows()]);
        }
        rows
    }

    /// The change of the whole point, by the slopes' columns, when one entry of the state rises by one.
    fn follow(&self, column: usize) -> Vec<Term<'g>> {
        let (layout, mut change) = (&self.description.layout, unit(self.reduced.slope_columns(), column));
        for (rows, columns) in
            [(layout.gap_rows(), layout.by_positions()), (layout.gap_speed_rows(), layout.by_speeds())]
        {
            let gaps: Vec<Term<'g>> = rows.map(|row| apply(&self.slopes[row], &change)).collect();
            columns.zip(&self.opening).for_each(|(at, opening)| change[at] = change[at] - dot(opening, &gaps));
        }
        for (unknown, excess) in
            substitute(&self.balance, self.augmented(self.imbalance(&change))).into_iter().enumerate()
        {
            change[self.reduced.balance_column(unknown)] = -excess;
        }
        change
    }

    /// Each entry of the local model that is not always zero, with its place. `sensors` are the readings and noises.
    pub fn entries(&self, point: &[Term<'g>], sensors: &[Term<'g>], independent: &[usize]) -> Sparse<'g> {
        let (Description { layout, unknowns, .. }, reduced) = (self.description, &self.reduced);
        let mut entries: Sparse<'g> = (reduced.readings().start..).zip(sensors.iter().copied()).collect();
        let mut write = |matrix: Range<usize>, (column, width): (usize, usize), terms: Vec<Term<'g>>| {
            entries.extend(matrix.skip(column).step_by(width).zip(terms));
        };
        let (columns, mut leverage) = (reduced.columns(independent.iter().copied()), Term::zero());
        for (index, column) in columns.clone().enumerate() {
            let (change, place, spin) = (self.follow(column), (index, reduced.size()), &point[layout.speeds()]);
            let rate = |moved: usize| {
                let turning =
                    self.description.across_ball(moved).map(|(i, j)| spin[i] * change[j] - spin[j] * change[i]);
                change[reduced.rate_column(moved)] - turning.unwrap_or(Term::zero())
            };
            write(reduced.dynamics(), place, columns.clone().take(reduced.moving()).map(rate).collect());
            write(
                reduced.sensing(),
                place,
                reduced.sensor_rows().map(|row| apply(&self.slopes[row], &change)).collect(),
            );
            write(reduced.following(), place, change[..layout.by_speeds().end].to_vec());
            for other in layout.force_rows().filter(|other| index < reduced.freedoms && !independent.contains(other)) {
                let ratio = change[other] * Term::Literal(unknowns[column].size / unknowns[other].size);
                leverage = leverage + ratio * ratio;
            }
        }
        for gap in 0..layout.constraints {
            write(reduced.opening(), (gap, layout.constraints), self.opening.iter().map(|row| row[gap]).collect());
        }
        for row in 0..layout.unknowns() {
            let solution = substitute(&self.balance, self.augmented(unit(layout.unknowns(), row)));
            write(reduced.unbalancing(), (row, layout.unknowns()), solution);
        }
        entries.push((Reduced::LEVERAGE, leverage));
        sparse(entries)
    }
}
