//! Looks for the parameters that would explain a filter's innovations, were they estimated.
//!
//! It runs the filter again with each parameter changed a little, and takes the share of the innovations that the
//! change points along. That is the score test of the parameter.

use std::sync::Arc;

use flatmech_core::internal::{longest_lag, usual_size};
use flatmech_core::{Filter, Tuning};

use super::course::Course;
use super::machine::Machine;
use crate::Study;
use crate::log::Log;

/// The share of a parameter by which it is changed, or of its usual size if it is zero.
const NUDGE: f64 = 0.02;
/// In standard deviations. A change that moves the innovations less drowns in the solver's error.
const LEAST_EFFECT: f64 = 1e-3;
const LEAST_SHARE: f64 = 0.2;
const MOST_NAMED: usize = 3;
/// The arithmetic that the search may take, which is some seconds' worth, and that of a step besides its covariance.
const BUDGET: f64 = 1e10;
const STEP_COST: f64 = 1e4;

/// `since` is the time by which the innovations had gone wrong, and `end` that at which the filter stopped.
pub fn what_to_estimate(
    study: &Study,
    (mut tuning, noise_share): (Tuning, f64),
    log: &Arc<Log>,
    [since, end]: [f64; 2],
) -> Option<String> {
    // A noise that followed each change would hide its effect.
    (tuning.least_noise, tuning.speed_noise) = (1.0, tuning.speed_noise * noise_share.max(1.0));
    let study = &study.for_log(Some(log)).ok()?;
    let (description, params, step) = (study.description(), study.param_values(), study.settings.step);
    let is_free = |param: &usize| description.estimated.iter().all(|estimated| estimated.param != *param);
    let candidates: Vec<usize> = (0..params.len()).filter(is_free).collect();
    let size = description.layout.filter(description.layout.constraints).size();
    let readings = log.signals.iter().map(|signal| signal.count).max().unwrap_or(0) as f64 / log.duration;
    let each_second =
        STEP_COST / step + (size as f64).powi(3) * readings.max(1.0 / longest_lag(size, &tuning).max(step));
    let duration = end.min(BUDGET / ((candidates.len() + 1) as f64 * each_second));
    // Each with its sensor, in its standard deviations.
    let innovations = |params: &[f64]| {
        let start = study.for_case(params, None).and_then(|case| case.start_for(Some(log)));
        let machine = Machine::Filtered(Filter::new(start.ok()?, tuning).ok()?);
        let mut course = Course::new(study, machine, Some(log.clone()), duration, study.progress.of_part()).ok()?;
        let mut innovations = Vec::new();
        let outcome = course
            .each_sample(|it, _| innovations.push((it.signal, if it.is_gated { 0.0 } else { it.residual / it.noise })));
        // A bad row at the end of the log does no harm.
        (outcome.is_ok() || course.has_ended()).then_some(innovations)
    };
    let found = (duration >= since).then(|| innovations(params))??;
    // The sensor that is furthest off must not drown the others.
    let mut sums = vec![[0.0; 2]; log.signals.len()];
    found.iter().for_each(|&(sensor, value)| sums[sensor] = [sums[sensor][0] + 1.0, sums[sensor][1] + value * value]);
    let weighted = |innovations: Vec<(usize, f64)>| -> Vec<f64> {
        let weight = |[count, squares]: [f64; 2]| (count / squares).sqrt().min(1.0);
        innovations.into_iter().map(|(sensor, value)| value * weight(sums[sensor])).collect()
    };
    let found = weighted(found);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let explained = |param: usize| {
        let usual = usual_size(&description.params[param]);
        let mut changed = params.to_vec();
        changed[param] += NUDGE * if params[param] == 0.0 { usual } else { params[param] };
        let effect: Vec<f64> =
            weighted(innovations(&changed)?).iter().zip(&found).map(|(new, old)| new - old).collect();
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
