//! The cases of a sweep. Each is a function of its number alone, so any shard can make its own.

use flatmech_layout::{Description, Variable};

use crate::options::{assignment, value_of};

const MOST_CASES: u64 = 1_000_000_000;

enum Values {
    List(Vec<f64>),
    /// The ends, and for a grid the number of points.
    Range(f64, f64, Option<u64>),
}

impl Values {
    fn read(param: &Variable, text: &str) -> Result<Self, String> {
        let Some((low, rest)) = text.split_once("..") else {
            return text.split(',').map(|value| value_of(param, value)).collect::<Result<_, _>>().map(Self::List);
        };
        let (high, count) = rest.split_once(':').map_or((rest, None), |(high, count)| (high, Some(count)));
        let count = count.map(|count| {
            count.trim().parse().ok().filter(|count| *count >= 2).ok_or("a grid needs a count of 2 or more")
        });
        Ok(Self::Range(value_of(param, low)?, value_of(param, high)?, count.transpose()?))
    }

    fn count(&self) -> Option<u64> {
        match self {
            Self::List(values) => Some(values.len() as u64),
            Self::Range(.., count) => *count,
        }
    }

    /// The value at a place among `count`.
    fn at(&self, place: u64, count: u64) -> f64 {
        match *self {
            Self::List(ref values) => values[place as usize],
            Self::Range(_, high, _) if place + 1 == count => high,
            Self::Range(low, high, _) => low + (high - low) * place as f64 / (count - 1) as f64,
        }
    }
}

pub struct Cases {
    pub count: u64,
    base: Vec<f64>,
    axes: Vec<(usize, Values)>,
    seed: Option<u64>,
}

impl Cases {
    /// `random` is a count and a seed.
    pub fn new(
        description: &Description,
        base: Vec<f64>,
        flags: &[String],
        random: Option<(u64, u64)>,
    ) -> Result<Self, String> {
        let mut axes: Vec<(usize, Values)> = Vec::new();
        for flag in flags {
            let axis = assignment(description, flag).and_then(|(param, text)| {
                match Values::read(&description.params[param], text)? {
                    _ if axes.iter().any(|axis| axis.0 == param) => Err("this parameter is varied twice".to_owned()),
                    Values::Range(.., None) if random.is_none() => {
                        Err("give the range a count, as in LOW..HIGH:11, or use --random".to_owned())
                    }
                    values => Ok((param, values)),
                }
            });
            axes.push(axis.map_err(|message| format!("--vary {flag}: {message}"))?);
        }
        let grid = axes.iter().filter_map(|axis| axis.1.count()).fold(1, u64::saturating_mul);
        match random.map_or(grid, |(count, _)| count) {
            count @ ..=MOST_CASES => Ok(Self { count, base, axes, seed: random.map(|(_, seed)| seed) }),
            _ => Err(format!("a sweep may have at most {MOST_CASES} cases")),
        }
    }

    /// The parameters that vary.
    pub fn varied(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|axis| axis.0)
    }

    /// Every parameter of one case. In a grid, the last parameter varies fastest.
    pub fn params(&self, case: u64) -> Vec<f64> {
        let (mut params, mut rest) = (self.base.clone(), case);
        for (index, (param, values)) in self.axes.iter().enumerate().rev() {
            let count = values.count().unwrap_or(1 << 53);
            let drawn = self.seed.map(|seed| scramble(scramble(scramble(seed) ^ case) ^ index as u64));
            params[*param] = values.at(drawn.unwrap_or(rest) % count, count);
            rest /= count;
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
