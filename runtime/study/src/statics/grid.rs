//! A study's grid, and the walk that finds a pose for each of its points.

use flatmech_dsl::statics::{Study as Statement, Values};

use super::balance::{Balance, Pose};
use super::machine::Machine;
use crate::Progress;
use crate::error::Result;

const MOST_POINTS: usize = 1_000_000;
/// The share of a step by which the last value of a range may miss its end.
const ROUND_OFF: f64 = 1e-9;

/// The values of each `over`. From point to point, the last changes fastest.
pub struct Grid(pub Vec<Vec<f64>>);

impl Grid {
    pub fn of(statement: &Statement, machine: &Machine) -> Result<Self> {
        let (mut axes, mut total) = (Vec::new(), 1.0);
        for (varied, values) in &statement.grid {
            let (name, number) = (&varied.column.variable.name, |id| machine.constant(id));
            let (first, step, count) = match *values {
                Values::List(ref list) => (0.0, 0.0, list.len() as f64),
                Values::Spread([first, last], count) => {
                    (number(first), (number(last) - number(first)) / (count - 1) as f64, count as f64)
                }
                Values::Stepped([first, last], step) if number(step) != 0.0 => {
                    let (span, step) = (number(last) - number(first), number(step).abs());
                    (number(first), step.copysign(span), (span.abs() / step + ROUND_OFF).floor() + 1.0)
                }
                Values::Stepped(..) => return Err(format!("the step of `{name}` is zero").into()),
            };
            total *= count;
            if total > MOST_POINTS as f64 {
                return Err(format!("with `{name}`, the grid has more than {MOST_POINTS} points").into());
            }
            let values: Vec<f64> = match values {
                Values::List(list) => list.iter().copied().map(number).collect(),
                _ => (0..count as usize).map(|index| first + step * index as f64).collect(),
            };
            if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
                return Err(format!("the values of `{name}` are not finite").into());
            }
            axes.push(values);
        }
        Ok(Self(axes))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }

    /// For each `over`: its values, the point's place among them, and how many points lie between two of them.
    fn places(&self, point: usize) -> impl DoubleEndedIterator<Item = (&[f64], usize, usize)> {
        self.0.iter().enumerate().map(move |(index, values)| {
            let stride: usize = self.0[index + 1..].iter().map(Vec::len).product();
            (&values[..], point / stride % values.len(), stride)
        })
    }

    pub fn values(&self, point: usize) -> Vec<f64> {
        self.places(point).map(|(values, place, _)| values[place]).collect()
    }

    /// The nearest in the table come last.
    fn neighbours(&self, point: usize) -> impl Iterator<Item = usize> {
        let sides = self.places(point).flat_map(move |(values, place, stride)| {
            [(place > 0).then(|| point - stride), (place + 1 < values.len()).then_some(point + stride)]
        });
        sides.flatten()
    }

    /// Spreads from neighbour to neighbour. A point that no neighbour leads
    /// to is tried from `home`.
    pub fn walk(&self, balance: &mut Balance<'_>, home: &Pose, progress: &Progress) -> Result<Vec<Option<Pose>>> {
        let (mut poses, mut found) = (vec![None; self.count()], 0);
        for seed in 0..poses.len() {
            let mut ways = vec![(None, seed)];
            while let Some((from, point)) = ways.pop() {
                progress.check()?;
                if poses[point].is_some() {
                    continue;
                }
                poses[point] = match from.and_then(|from: usize| poses[from].as_ref()) {
                    Some(neighbour) => balance.reach(neighbour, &self.values(point)),
                    None => balance.seek(home, &self.values(point)),
                };
                if poses[point].is_some() {
                    ways.extend(self.neighbours(point).filter(|&it| poses[it].is_none()).map(|it| (Some(point), it)));
                    found += 1;
                }
                progress.reach(0.5 * found.max(seed) as f64 / poses.len() as f64);
            }
        }
        Ok(poses)
    }
}
