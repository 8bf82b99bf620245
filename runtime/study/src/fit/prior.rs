//! What is believed of the unknowns before any log: each lies near its first value, and a table changes smoothly.

use std::f64::consts::LN_10;

use flatmech_dsl::TableParam;
use nalgebra::DMatrix;

use super::unknowns::{Kind, Unknown};

/// By default, a value may well be ten times off, and a start a whole usual size.
const WEAK: f64 = LN_10;
const OF_START: f64 = 1.0;
/// How much the change of a table's levels may slope and bend, over the whole range of its argument. The slope is held too,
/// so that a part which no log reaches follows its neighbour.
const SLOPE: f64 = 1.5;
const BEND: f64 = 8.0;

/// The matrix whose quadratic form in the levels is the prior's cost.
pub fn precision(unknowns: &[Unknown], tables: &[TableParam]) -> DMatrix<f64> {
    let mut precision = DMatrix::zeros(unknowns.len(), unknowns.len());
    let mut hold = |sum: &[(usize, f64)], spread: f64| {
        sum.iter().for_each(|&(i, a)| sum.iter().for_each(|&(j, b)| precision[(i, j)] += a * b / (spread * spread)));
    };
    for (index, unknown) in unknowns.iter().enumerate() {
        hold(
            &[(index, 1.0)],
            unknown.spread.unwrap_or(if matches!(unknown.kind, Kind::Start(_)) { OF_START } else { WEAK }),
        );
    }
    for line in tables.iter().flat_map(|table| lines(unknowns, table)) {
        let span = line[line.len() - 1].1 - line[0].1;
        let slope = |pair: &[(usize, f64)]| {
            [(pair[0].0, -span / (pair[1].1 - pair[0].1)), (pair[1].0, span / (pair[1].1 - pair[0].1))]
        };
        line.windows(2).for_each(|pair| hold(&slope(pair), SLOPE * (span / (pair[1].1 - pair[0].1)).sqrt()));
        for three in line.windows(3) {
            let change = [slope(&three[1..]), slope(three).map(|(index, share)| (index, -share))].concat();
            hold(&change, BEND * (0.5 * (three[2].1 - three[0].1) / span).sqrt());
        }
    }
    precision
}

/// The unknowns along each row and each column of a table, with their arguments in rising order.
fn lines(unknowns: &[Unknown], table: &TableParam) -> Vec<Vec<(usize, f64)>> {
    let mut lines: Vec<(_, Vec<(usize, f64)>)> = Vec::new();
    for (name, keys) in &table.values {
        for (index, unknown) in unknowns.iter().enumerate().filter(|it| *it.1.variable.name == **name) {
            for axis in 0..keys.len() {
                let own = (unknown.log, axis, [&keys[..axis], &keys[axis + 1..]].concat());
                match lines.iter_mut().find(|line| line.0 == own) {
                    Some(line) => line.1.push((index, keys[axis])),
                    None => lines.push((own, vec![(index, keys[axis])])),
                }
            }
        }
    }
    lines.into_iter().map(|line| line.1).collect()
}
