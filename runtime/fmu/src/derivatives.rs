//! How outputs follow inputs and parameters at one instant, by central differences on copies of the unit.

use crate::unit::{Outcome, Unit};

/// The share of a value by which it is moved. The error from curvature is about its square.
const SHIFT: f64 = 1e-4;
/// A value that is near zero counts as this large, in SI.
const LEAST_SIZE: f64 = 1e-3;

/// Writes the change of each unknown when the knowns change as the seed says.
pub fn directional(unit: &Unit, unknowns: &[u32], knowns: &[u32], seed: &[f64], changes: &mut [f64]) -> Outcome {
    let values_at = |known: u32, value: f64| {
        let (mut copy, mut values) = (unit.clone(), vec![0.0; unknowns.len()]);
        copy.set(&[known], &[value])?;
        copy.get(unknowns, &mut values).map(|()| (value, values))
    };
    changes.fill(0.0);
    for (&known, &weight) in knowns.iter().zip(seed) {
        let mut now = [0.0];
        unit.clone().get(&[known], &mut now)?;
        let shift = SHIFT * now[0].abs().max(LEAST_SIZE);
        // At the edge of what a `require` allows, the difference is taken to one side.
        let ((from, before), (to, after)) = match [-shift, shift].map(|shift| values_at(known, now[0] + shift)) {
            [Ok(below), Ok(above)] => (below, above),
            [Ok(side), Err(_)] | [Err(_), Ok(side)] => (values_at(known, now[0])?, side),
            [Err(cause), Err(_)] => return Err(cause),
        };
        for ((change, before), after) in changes.iter_mut().zip(before).zip(after) {
            *change += weight * (after - before) / (to - from);
        }
    }
    Ok(())
}
