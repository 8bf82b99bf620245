//! Looks for the parameters that would explain a filter's innovations, were they estimated.
//!
//! It runs the filter again with each parameter changed a little, and takes the share of the innovations that the
//! change points along. That is the score test of the parameter.

use flatmech_core::internal::steps_in;
use flatmech_core::{Error, Innovation};
use flatmech_layout::Description;

use crate::estimate::{Estimating, Launch};
use crate::log::LogSummary;
use crate::replay::{Follower, Replay};

/// The share of a parameter by which it is changed, or of its usual size if it is zero.
const NUDGE: f64 = 0.02;
/// In standard deviations. A change that moves the innovations less drowns in the solver's error.
const LEAST_EFFECT: f64 = 1e-3;
const LEAST_SHARE: f64 = 0.2;
const MOST_NAMED: usize = 3;
/// The arithmetic that the search may take, which is some seconds' worth, and that of a step besides its covariance.
const BUDGET: f64 = 1e10;
const STEP_COST: f64 = 1e4;

struct Listener {
    filter: Box<dyn Estimating>,
    /// In their standard deviations.
    innovations: Vec<f64>,
}

impl Follower for Listener {
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
        self.filter.follow(duration, inputs)
    }

    fn observe(&mut self, readings: &[f64]) -> Result<(), Error> {
        self.filter.observe(readings)?;
        let scaled = |Innovation { value, spread, gated, .. }| if gated { 0.0 } else { value / spread };
        self.filter.each_innovation(&mut |_, innovation| self.innovations.push(scaled(innovation)));
        Ok(())
    }
}

/// `since` is the time by which the innovations had gone wrong, and `end` that at which the filter stopped.
pub fn what_to_estimate(
    description: &Description,
    (begin, params): Launch<'_>,
    log: &LogSummary,
    [since, end]: [f64; 2],
) -> Option<String> {
    let is_free = |param: &usize| description.estimated.iter().all(|estimated| estimated.param != *param);
    let candidates: Vec<usize> = (0..params.len()).filter(is_free).collect();
    let (step, size) = (
        begin(params).ok()?.running().settings().step,
        description.layout.filter(description.layout.constraints).size(),
    );
    let duration = end.min(step * BUDGET / ((candidates.len() + 1) as f64 * (STEP_COST + (size as f64).powi(3))));
    let innovations = |params: &[f64]| {
        let mut listener = Listener { filter: begin(params).ok()?, innovations: Vec::new() };
        let mut replay = Replay::begin(log, None, step, &mut listener).ok()?;
        (0..steps_in(duration, step).0).try_for_each(|_| replay.advance(None, &mut listener)).ok()?;
        Some(listener.innovations)
    };
    let found = (duration >= since).then(|| innovations(params))??;
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let explained = |param: usize| {
        let usual = flatmech_dsl::parse_unit(&description.params[param].unit).ok()?.dimension.usual_size();
        let mut changed = params.to_vec();
        changed[param] += NUDGE * if params[param] == 0.0 { usual } else { params[param] };
        let effect: Vec<f64> = innovations(&changed)?.iter().zip(&found).map(|(new, old)| new - old).collect();
        let share = dot(&effect, &found).powi(2) / (dot(&effect, &effect) * dot(&found, &found));
        (dot(&effect, &effect) > LEAST_EFFECT.powi(2) * found.len() as f64 && share > LEAST_SHARE)
            .then_some((param, share))
    };
    let mut best: Vec<(usize, f64)> = candidates.into_iter().filter_map(explained).collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    let named = best
        .iter()
        .take(MOST_NAMED)
        .map(|&(param, share)| format!("`{}` {:.0}%", description.params[param].name, 100.0 * share));
    let named: Vec<String> = named.collect();
    Some(match named.is_empty() {
        true => "no one parameter explains the innovations; look for a force, a flow or a delay that the model lacks"
            .to_owned(),
        false => format!(
            "try to estimate one more parameter; each of these would explain a share of the innovations: {}",
            named.join(", ")
        ),
    })
}
