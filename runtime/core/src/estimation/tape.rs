//! What a filter has done to its error, for a smoother to go back over. Unless one asks, nothing is kept.
#![cfg_attr(not(feature = "generic"), allow(unused_variables, reason = "there is no smoother without that feature"))]

#[cfg(feature = "generic")]
use std::prelude::rust_2024::*;

use super::covariance::Weighed;

#[cfg(feature = "generic")]
#[derive(Clone)]
pub enum Entry {
    /// The error went through the map whose transpose this is.
    Map(Vec<f64>),
    /// It lost `gain` times a value that has these `slopes` by it.
    Update { slopes: Vec<f64>, gain: Vec<f64>, weighed: Weighed },
    /// An estimate that is to be revised. `rows` holds the covariance of each output and parameter with the error.
    Mark { time: f64, covariance: Vec<f64>, rows: Vec<f64>, variances: Vec<f64> },
}

#[derive(Clone, Default)]
pub struct Tape {
    #[cfg(feature = "generic")]
    pub entries: Option<Vec<Entry>>,
}

impl Tape {
    #[inline(always)]
    pub fn map(&mut self, transposed: &[f64]) {
        #[cfg(feature = "generic")]
        if let Some(entries) = &mut self.entries {
            entries.push(Entry::Map(transposed.to_vec()));
        }
    }

    #[inline(always)]
    pub fn update(&mut self, slopes: &[f64], gain: &[f64], weighed: Weighed) {
        #[cfg(feature = "generic")]
        if let Some(entries) = &mut self.entries {
            entries.push(Entry::Update { slopes: slopes.to_vec(), gain: gain.to_vec(), weighed });
        }
    }
}
