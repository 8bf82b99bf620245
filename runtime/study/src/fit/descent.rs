//! One descent, by the Levenberg-Marquardt method within bounds.

use super::problem::{Problem, Scope, Trial};
use super::quadratic::Quadratic;
use crate::error::Result;

const FIRST_DAMPING: f64 = 1e-2;
const LEAST_DAMPING: f64 = 1e-12;
const MOST_DAMPING: f64 = 1e6;
/// The descent ends when the cost can fall by no more than this for each unknown: a fifth of a standard error, squared.
const SETTLED: f64 = 0.04;

/// How thorough a descent is.
#[derive(Clone, Copy)]
pub struct Effort {
    iterations: usize,
    /// A fall of the cost, for each independent reading, that is not worth another iteration.
    negligible: f64,
}

impl Effort {
    pub const ROUGH: Self = Self { iterations: 8, negligible: 1e-2 };
    pub const FAIR: Self = Self { iterations: 30, negligible: 1e-3 };
    pub const FULL: Self = Self { iterations: 70, negligible: 1e-6 };
}

/// Where a descent stands.
#[derive(Clone)]
pub struct Minimum {
    pub trial: Trial,
    /// The logs' cost for each reading.
    pub misfit: f64,
    /// Whether even the most thorough descent would end here.
    pub is_settled: bool,
    /// Why the last run that it tried failed, if it did.
    pub obstacle: Option<String>,
}

/// The least and the greatest value that each free unknown may take next.
pub fn reach(problem: &Problem<'_>, values: &[f64], free: usize) -> Result<Vec<[f64; 2]>> {
    let each = problem.unknowns.iter().zip(values).take(free).map(|(unknown, &value)| {
        let study = problem.study_at(values, unknown.log)?;
        Ok(unknown.reach(value).map(|end| unknown.allowed(end, study.model(), study.param_values())))
    });
    each.collect()
}

/// The same as steps in their levels.
pub fn limits(problem: &Problem<'_>, ends: &[[f64; 2]], values: &[f64]) -> Vec<[f64; 2]> {
    let each = ends.iter().zip(values).zip(&problem.unknowns);
    each.map(|((ends, value), unknown)| ends.map(|end| unknown.level(end) - unknown.level(*value))).collect()
}

/// `goes_on` is shown the start and each better trial, and tells whether there is time for another iteration.
pub fn descend(
    problem: &Problem<'_>,
    values: &[f64],
    scope: &Scope,
    effort: Effort,
    goes_on: &mut dyn FnMut(&Minimum, bool) -> bool,
) -> Result<Minimum> {
    let mut trial = problem.run(values, scope, None)?;
    let mut minimum = Minimum { misfit: problem.reweigh(&mut trial, scope), trial, is_settled: false, obstacle: None };
    let settled = SETTLED * scope.free as f64;
    let (mut damping, mut has_time) = (FIRST_DAMPING, goes_on(&minimum, false));
    for _ in 0..effort.iterations {
        if !has_time {
            break;
        }
        let (trial, negligible) = (&minimum.trial, settled + effort.negligible * minimum.trial.worth());
        let (quadratic, ends) =
            (Quadratic::at(problem, trial, scope, false)?, reach(problem, &trial.values, scope.free)?);
        let limits = limits(problem, &ends, &trial.values);
        let hope = quadratic.fall(&quadratic.step(LEAST_DAMPING, &limits));
        let is_last = hope < negligible;
        damping = if is_last { LEAST_DAMPING } else { damping };
        let better = loop {
            let (step, mut values) = (quadratic.step(damping, &limits), trial.values.clone());
            for (index, (value, unknown)) in values.iter_mut().zip(&problem.unknowns).enumerate().take(scope.free) {
                let reached = limits[index].iter().position(|limit| *limit == step[index]);
                *value = reached.map_or(unknown.value(unknown.level(*value) + step[index]), |side| ends[index][side]);
            }
            let expected = quadratic.fall(&step);
            match problem.run(&values, scope, Some(&trial.worths)) {
                Ok(better) if better.cost < trial.cost => break Some((better, expected)),
                worse => minimum.obstacle = worse.err().map(|error| error.to_string()),
            }
            problem.study.progress.check()?;
            // Less damping than this has not shortened the step at all.
            while quadratic.step(damping, &limits).norm() > 0.5 * step.norm() && damping <= MOST_DAMPING {
                damping *= 3.0;
            }
            if is_last || damping > MOST_DAMPING || expected < negligible {
                break None;
            }
        };
        let Some((mut better, expected)) = better else {
            minimum.is_settled = hope < settled || negligible < 2.0 * settled;
            break;
        };
        let fall = trial.cost - better.cost;
        damping = (damping * if fall > 0.5 * expected { 0.1 } else { 1.0 }).max(LEAST_DAMPING);
        // A step that brings far less than was hoped for is at a kink, or in the solver's noise.
        let has_ended = is_last || fall < negligible.min(0.2 * hope);
        let is_settled = hope < settled || has_ended && negligible < 2.0 * settled;
        minimum = Minimum { misfit: problem.reweigh(&mut better, scope), trial: better, is_settled, obstacle: None };
        has_time = goes_on(&minimum, true) && !has_ended;
    }
    Ok(minimum)
}
