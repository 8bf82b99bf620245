//! The cases of a sweep. Each is a function of its number alone, so any shard can make its own.

use flatmech_core::internal::find;

use crate::Study;
use crate::error::Result;

const MOST_CASES: u64 = 1_000_000_000;

/// The values that one parameter takes, in SI.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// Each of these.
    List(Vec<f64>),
    /// From the first to the second, in so many even points.
    Grid(f64, f64, u64),
    /// Any between these two, in random cases.
    Range(f64, f64),
}

impl Values {
    fn count(&self) -> u64 {
        match *self {
            Self::List(ref values) => values.len() as u64,
            Self::Grid(.., count) => count,
            Self::Range(..) => 1 << f64::MANTISSA_DIGITS,
        }
    }

    fn at(&self, place: u64) -> f64 {
        let last = self.count() - 1;
        match *self {
            Self::List(ref values) => values[place as usize],
            Self::Grid(_, high, _) | Self::Range(_, high) if place == last => high,
            Self::Grid(low, high, _) | Self::Range(low, high) => low + (high - low) * place as f64 / last as f64,
        }
    }
}

#[derive(Clone, Debug)]
enum Choice {
    Grid,
    Random {
        seed: u64,
    },
    /// The varied parameters' values in each case.
    Listed(Vec<Vec<f64>>),
}

/// The parameters of each case in a sweep. Those that do not vary are the study's.
#[derive(Clone, Debug)]
pub struct Cases {
    count: u64,
    base: Vec<f64>,
    varied: Vec<usize>,
    axes: Vec<Values>,
    choice: Choice,
}

impl Cases {
    /// Every combination of the values, with the last parameter varying fastest.
    ///
    /// # Errors
    /// If a name is unknown or repeated, some values have no count, or there are more than 10⁹ cases.
    pub fn grid(study: &Study, axes: &[(&str, Values)]) -> Result<Self> {
        if let Some((name, _)) = axes.iter().find(|axis| matches!(axis.1, Values::Range(..))) {
            return Err(format!("the range of `{name}` has no count, so it can only give random cases").into());
        }
        Self::on_axes(study, axes, axes.iter().map(|axis| axis.1.count()).fold(1, u64::saturating_mul), Choice::Grid)
    }

    /// So many cases, with each parameter drawn evenly from its values. A seed gives the same cases in every release.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or there are more than 10⁹ cases.
    pub fn random(study: &Study, axes: &[(&str, Values)], count: u64, seed: u64) -> Result<Self> {
        Self::on_axes(study, axes, count, Choice::Random { seed })
    }

    /// One case for each row, which has a value for each of the names.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or a row has another length.
    pub fn listed(study: &Study, names: &[&str], rows: Vec<Vec<f64>>) -> Result<Self> {
        if let Some(case) = rows.iter().position(|row| row.len() != names.len()) {
            return Err(format!("case {case} has {} values for {} parameters", rows[case].len(), names.len()).into());
        }
        Self::new(study, names, Vec::new(), rows.len() as u64, Choice::Listed(rows))
    }

    fn on_axes(study: &Study, axes: &[(&str, Values)], count: u64, choice: Choice) -> Result<Self> {
        let (names, axes): (Vec<&str>, Vec<Values>) = axes.iter().cloned().unzip();
        for (name, values) in names.iter().zip(&axes) {
            match values {
                Values::List(values) if values.is_empty() => return Err(format!("`{name}` has no values").into()),
                Values::Grid(_, _, ..2) => {
                    return Err(format!("the grid of `{name}` needs a count of 2 or more").into());
                }
                _ => {}
            }
        }
        Self::new(study, &names, axes, count, choice)
    }

    fn new(study: &Study, names: &[&str], axes: Vec<Values>, count: u64, choice: Choice) -> Result<Self> {
        let mut varied = Vec::new();
        for name in names {
            let param = find("parameter", name, &study.description().params)?;
            if varied.contains(&param) {
                return Err(format!("`{name}` is varied twice").into());
            }
            varied.push(param);
        }
        if count > MOST_CASES {
            return Err(format!("a sweep may have at most {MOST_CASES} cases").into());
        }
        Ok(Self { count, base: study.param_values().to_vec(), varied, axes, choice })
    }

    /// How many there are.
    #[must_use]
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The places of the parameters that vary, among all of the model's.
    #[must_use]
    pub fn varied(&self) -> &[usize] {
        &self.varied
    }

    /// Every parameter of one case.
    pub(super) fn params(&self, case: u64) -> Vec<f64> {
        let (mut params, mut rest) = (self.base.clone(), case);
        for (index, &param) in self.varied.iter().enumerate().rev() {
            let at = |place: u64| self.axes[index].at(place % self.axes[index].count());
            params[param] = match &self.choice {
                Choice::Listed(rows) => rows[case as usize][index],
                Choice::Random { seed } => at(scramble(scramble(scramble(*seed) ^ case) ^ index as u64)),
                Choice::Grid => {
                    let later = rest / self.axes[index].count();
                    at(std::mem::replace(&mut rest, later))
                }
            };
        }
        params
    }
}

/// SplitMix64's step. It is spelled out so that a seed gives the same cases in every release.
fn scramble(value: u64) -> u64 {
    let mixed = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}
