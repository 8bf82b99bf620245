//! Revises a filter's estimates by the readings that came after them.
//!
//! This is the modified Bryson-Frazier smoother, which needs no inverse of the covariance. See Bierman, Factorization
//! Methods for Discrete Sequential Estimation, chapter X.

use std::prelude::rust_2024::*;

use super::belief::Arrays;
use super::covariance::{Weighed, add_multiple, apply, subtract, transform, variance};
use super::tape::Entry;
use super::{BAND, Filter};
use crate::Simulation;
use crate::engine::dense::dot;
use crate::generic::Model;

/// What the later readings say of the error at some time: the slope of their log-likelihood, and its curvature.
pub struct Hindsight {
    slope: Vec<f64>,
    curvature: Vec<f64>,
}

/// How the estimate at one time changes in hindsight.
pub struct Revision {
    pub time: f64,
    error: Vec<f64>,
    /// Of each output, and then of each estimated parameter.
    pub bands: Vec<f64>,
}

impl Hindsight {
    /// At the end of the readings.
    #[must_use]
    pub fn none(filter: &Filter<Model>) -> Self {
        let (covariance, size) = filter.covariance();
        Self { slope: vec![0.0; size], curvature: vec![0.0; covariance.len()] }
    }

    /// Goes back over a filter's tape from its last mark, and adds a revision for each mark.
    pub fn rewind(&mut self, filter: &mut Filter<Model>, revisions: &mut Vec<Revision>) {
        let (size, entries) = (self.slope.len(), filter.belief.tape.entries.take().unwrap_or_default());
        let [mut half, mut map] = [(); 2].map(|()| vec![0.0; size * size]);
        let mut row = vec![0.0; size];
        for entry in entries.into_iter().rev().skip_while(|entry| !matches!(entry, Entry::Mark { .. })) {
            match entry {
                Entry::Map(transposed) => {
                    transform(|| size, &transposed, &mut self.curvature, &mut half, &mut map);
                    apply(|| size, &map, &mut self.slope, &mut row);
                }
                Entry::Update { slopes, gain, weighed: Weighed { innovation, variance } } => {
                    let mut curved = gain.clone();
                    apply(|| size, &self.curvature, &mut curved, &mut row);
                    subtract(size, &slopes, (dot(&gain, &curved) + 1.0 / variance, &curved), &mut self.curvature);
                    let pull = innovation / variance - dot(&gain, &self.slope);
                    add_multiple(size, &mut self.slope, &slopes, pull);
                }
                Entry::Mark { time, covariance, rows, variances } => {
                    let mut error = self.slope.clone();
                    apply(|| size, &covariance, &mut error, &mut row);
                    let explained = (0..variances.len()).map(|at| variance(size, &rows[at * size..], &self.curvature));
                    let bands = variances.iter().zip(explained).map(|(own, less)| BAND * (own - less).max(0.0).sqrt());
                    revisions.push(Revision { time, error, bands: bands.collect() });
                }
            }
        }
    }
}

#[doc(hidden)]
impl Filter<Model> {
    /// Keeps a tape from now on, which begins with a mark.
    pub fn start_tape(&mut self) {
        self.belief.tape.entries = Some(Vec::new());
        self.mark();
    }

    /// Marks the estimate on the tape, unless the covariance is as it was at the last mark.
    pub fn mark(&mut self) {
        if self.belief.tape.entries.as_ref().is_none_or(|entries| matches!(entries.last(), Some(Entry::Mark { .. }))) {
            return;
        }
        let ((covariance, size), mut rows, mut variances) = (self.covariance(), Vec::new(), Vec::new());
        self.belief.each_output_slopes(self.simulation.view(), &mut |_, slopes| {
            let mut row = slopes.to_vec();
            apply(|| size, covariance, &mut row, &mut vec![0.0; size]);
            variances.push(dot(slopes, &row));
            rows.extend(row);
        });
        for entry in self.belief.reduced::<false>(&self.simulation.solver).extra_states() {
            variances.push(covariance[entry * size + entry]);
            rows.extend(&covariance[entry * size..][..size]);
        }
        let mark = Entry::Mark { time: self.time(), covariance: covariance.to_vec(), rows, variances };
        self.belief.tape.entries.get_or_insert_default().push(mark);
    }

    /// The estimated machine in hindsight. It stays as it is if the model cannot reach that.
    #[must_use]
    pub fn revised(&self, revision: &Revision) -> Simulation<Model> {
        let Self { mut simulation, mut belief } = self.clone();
        if belief.stale || belief.lag > 0.0 {
            belief.linearise(simulation.view(), false);
        }
        let reduced = belief.reduced::<false>(&simulation.solver);
        Arrays::new(&reduced, belief.memory.as_mut()).scratch.error.copy_from_slice(&revision.error);
        belief.shift::<false>(&mut simulation);
        simulation
    }
}
