//! An objective or a limit, as functions of a run's rows that an optimiser can follow.

use flatmech_layout::{Description, Variable};

use super::design::{DURATION, duration_variable};
use crate::Table;
use crate::error::Result;
use crate::statistic::{Kind, Statistic};
use crate::values::value_of;

/// The peak that is highest changes from one design to the next. So a peak that is held down is held in each of so many
/// parts of the run.
const WINDOWS: usize = 16;

/// A number, and its slopes by some cells of the run, each with its row and column.
pub struct Measure {
    pub value: f64,
    pub weights: Vec<(usize, usize, f64)>,
}

/// A statistic that is to be small, times its sign.
#[derive(Clone)]
pub struct Goal {
    pub variable: Variable,
    /// Without a column's statistic, it is the duration.
    kind: Option<(Kind, usize)>,
    pub sign: f64,
    /// What the statistic may reach, if this is a limit.
    pub bound: f64,
}

impl Goal {
    pub fn read(description: &Description, text: &str, sign: f64) -> Result<Self> {
        let (variable, kind) = match text.trim() {
            DURATION => (duration_variable(), None),
            text => match Statistic::read(description, text)
                .map_err(|message| format!("the statistic {text}: {message}"))?
            {
                Statistic { kind: Kind::Warnings, .. } => {
                    return Err("the count of warnings cannot be optimised".into());
                }
                statistic => (statistic.variable(description), Some((statistic.kind, 1 + statistic.output))),
            },
        };
        Ok(Self { variable, kind, sign, bound: 0.0 })
    }

    /// One goal for an inequality, and two for an equation.
    pub fn of_limit(description: &Description, text: &str) -> Result<Vec<Self>> {
        let forms: [(&str, &[f64]); 5] =
            [("==", &[1.0, -1.0]), ("<=", &[1.0]), (">=", &[-1.0]), ("<", &[1.0]), (">", &[-1.0])];
        let split = forms.into_iter().find_map(|(sign, signs)| Some((text.split_once(sign)?, signs)));
        let ((statistic, bound), signs) =
            split.ok_or_else(|| format!("the limit {text}: expected such as max:p < 200 bar, with <, > or =="))?;
        let goal = Self::read(description, statistic, 1.0)?;
        let bound = value_of(&goal.variable, bound.trim()).map_err(|message| format!("the limit {text}: {message}"))?;
        Ok(signs.iter().map(|&sign| Self { sign, bound, ..goal.clone() }).collect())
    }

    /// How many measures it has. The largest is the one that counts.
    pub fn count(&self) -> usize {
        match self.kind {
            Some((Kind::Max, _)) if self.sign > 0.0 => WINDOWS,
            Some((Kind::Min, _)) if self.sign < 0.0 => WINDOWS,
            _ => 1,
        }
    }

    /// How large the statistic is in a run, or its output's range if that is more.
    pub fn size(&self, table: &Table) -> f64 {
        let range = self.kind.filter(|it| !matches!(it.0, Kind::Reach(_))).map_or(0.0, |(_, column)| {
            let values = table.columns[column].iter().copied();
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        });
        self.measures(table).iter().map(|measure| measure.value.abs()).fold(range, f64::max)
    }

    /// The statistic itself.
    pub fn value(&self, table: &Table) -> f64 {
        self.sign * self.measures(table).iter().map(|measure| measure.value).fold(f64::MIN, f64::max)
    }

    /// Each is times the sign.
    pub fn measures(&self, table: &Table) -> Vec<Measure> {
        let (times, count) = (&table.columns[0], self.count());
        let measures = (0..count).map(|window| {
            let rows = window * (times.len() - 1) / count..(window + 1) * (times.len() - 1) / count + 1;
            let (kind, column) = self.kind.unwrap_or((Kind::Final, 0));
            let Measure { value, weights } = measure(kind, times, &table.columns[column], column, rows);
            Measure {
                value: self.sign * value,
                weights: weights.into_iter().map(|(row, at, it)| (row, at, self.sign * it)).collect(),
            }
        });
        measures.collect()
    }
}

fn measure(kind: Kind, times: &[f64], values: &[f64], column: usize, rows: std::ops::Range<usize>) -> Measure {
    let cell = |row: usize| Measure { value: values[row], weights: vec![(row, column, 1.0)] };
    let (last, by_value) = (rows.end - 1, |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]));
    // A row's share of the run, by the trapezoidal rule.
    let share = |row: usize| 0.5 * (times[last.min(row + 1)] - times[row.saturating_sub(1)]) / (times[last] - times[0]);
    match kind {
        Kind::Min => cell(rows.min_by(by_value).unwrap_or(last)),
        Kind::Max => cell(rows.max_by(by_value).unwrap_or(last)),
        Kind::Final | Kind::Warnings => cell(last),
        Kind::Mean => {
            let value = rows.clone().map(|row| share(row) * values[row]).sum();
            Measure { value, weights: rows.map(|row| (row, column, share(row))).collect() }
        }
        Kind::Rms => {
            let value = rows.clone().map(|row| share(row) * values[row].powi(2)).sum::<f64>().sqrt();
            Measure {
                value,
                weights: rows
                    .map(|row| (row, column, share(row) * values[row] / value.max(f64::MIN_POSITIVE)))
                    .collect(),
            }
        }
        Kind::Reach(level) => {
            let Some(row) = (0..last).find(|&row| {
                (values[row] - level) * (values[row + 1] - level) <= 0.0 && values[row] != values[row + 1]
            }) else {
                // A run that falls short counts as late by how far it does, so that the search knows which way to go.
                let nearest = rows
                    .min_by(|a, b| (values[*a] - level).abs().total_cmp(&(values[*b] - level).abs()))
                    .unwrap_or(last);
                let slope = times[last] / (values[0] - level);
                return Measure {
                    value: times[last] + slope * (values[nearest] - level),
                    weights: vec![(nearest, column, slope)],
                };
            };
            let pace = (times[row + 1] - times[row]) / (values[row + 1] - values[row]);
            let part = (level - values[row]) / (values[row + 1] - values[row]);
            let weights = vec![(row, column, -pace * (1.0 - part)), (row + 1, column, -pace * part)];
            Measure { value: times[row] + pace * (level - values[row]), weights }
        }
    }
}
