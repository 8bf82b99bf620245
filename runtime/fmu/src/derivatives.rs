//! How outputs follow inputs, parameters and the time at one instant.
//!
//! A unit holds its model as machine code alone, so these are central differences, extrapolated to a step of zero.

use crate::unit::{Outcome, Unit};

/// The first step is this share of the value, and each later one this share of the last.
const FIRST: f64 = 1e-3;
const SHRINKING: f64 = 0.25;
/// Enough to come down to any usual size from 1 in SI, which is all that a value of zero has to go by.
const MOST_STEPS: i32 = 20;
/// The share of a derivative that its error must come under, to end the search early.
const EXACT: f64 = 1e-9;
/// What round-off and the solver leave in a value, as a share of it.
const NOISE: f64 = 1e-14;

/// Each unknown's slope over a step, and how far round-off may have put that off.
fn differences(unit: &Unit, unknowns: &[u32], (known, now): (u32, f64), step: f64) -> Outcome<Vec<[f64; 2]>> {
    let at = |value: f64| unit.values_with(known, value, unknowns).map(|values| (value, values));
    // At the edge of what a `require` allows, the difference is taken to one side.
    let ((from, before), (to, after)) = match [now - step, now + step].map(at) {
        [Ok(below), Ok(above)] => (below, above),
        [Ok(side), Err(_)] | [Err(_), Ok(side)] => (at(now)?, side),
        [Err(cause), Err(_)] => return Err(cause),
    };
    Ok(before
        .into_iter()
        .zip(after)
        .map(|(before, after)| [(after - before) / (to - from), NOISE * after.abs() / step])
        .collect())
}

/// Of Richardson's extrapolations over ever shorter steps, the one that differs least from the one before.
fn slopes(unit: &Unit, unknowns: &[u32], known: u32) -> Outcome<Vec<f64>> {
    let mut now = [0.0];
    unit.clone().get(&[known], &mut now)?;
    let size = if now[0] == 0.0 || unit.is_time(known) { 1.0 } else { now[0].abs() };
    // For each unknown: the last difference and extrapolation, and the best extrapolation with its error.
    let (mut found, mut outcome) =
        (vec![[f64::NAN, f64::NAN, f64::NAN, f64::INFINITY]; unknowns.len()], Err(String::new()));
    for level in 0..MOST_STEPS {
        let differences = match differences(unit, unknowns, (known, now[0]), FIRST * size * SHRINKING.powi(level)) {
            Ok(differences) => differences,
            Err(cause) => {
                outcome = outcome.or(Err(cause));
                continue;
            }
        };
        let mut is_done = true;
        for ([last, extrapolated, best, least], [slope, noise]) in found.iter_mut().zip(differences) {
            let next = slope + (slope - *last) / (SHRINKING.powi(-2) - 1.0);
            let error = (next - *extrapolated).abs() + noise;
            if error < *least || best.is_nan() {
                (*best, *least) = (next, error.min(*least));
            }
            (*last, *extrapolated) = (slope, next);
            is_done &= *least <= EXACT * best.abs() || *least <= noise;
        }
        outcome = Ok(());
        if is_done {
            break;
        }
    }
    outcome.map(|()| found.into_iter().map(|own| own[2]).collect())
}

/// Writes the change of each unknown when the knowns change as the seed says.
pub fn directional(unit: &Unit, unknowns: &[u32], knowns: &[u32], seed: &[f64], changes: &mut [f64]) -> Outcome {
    changes.fill(0.0);
    for (&known, &weight) in knowns.iter().zip(seed) {
        changes.iter_mut().zip(slopes(unit, unknowns, known)?).for_each(|(change, slope)| *change += weight * slope);
    }
    Ok(())
}
