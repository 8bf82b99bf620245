//! Keeps the doubt about each pressure and speed within what the machine allows, which a linear model knows nothing of.

use flatmech_layout::{Description, Reduced, Role};

use super::belief::Arrays;
use super::covariance::{Weighed, add_multiple, subtract};
use super::reduction::indices;
use super::tape::Tape;
use crate::math;

/// The variance of a value that may lie anywhere from 0 to 1.
const UNIFORM: f64 = 1.0 / 12.0;

impl Arrays<'_> {
    /// A valve that hunts is unstable in the linear model, but the circuit bounds it. So a pressure's variance grows
    /// only until the pressure could be anywhere in the circuit's range. What goes with the excess is taken out of the
    /// other states too, which keeps their balance. The parameters gain nothing, since nothing was measured.
    ///
    /// So is a load that bounces, whose every touch would make a greater speed of the doubt about its place. A speed's
    /// doubt grows only to that speed itself, or to its usual size.
    pub fn bound_variances(&mut self, description: &Description, reduced: &Reduced, tape: &mut Tape) {
        let (Self { known, scratch }, layout, size) = (self, &reduced.layout, reduced.size());
        let states = known.point[layout.state_slots()].iter().zip(&description.unknowns[layout.state_rows()]);
        let pressures = reduced.states().zip(states).filter(|(_, (_, unknown))| unknown.role == Role::Pressure);
        let range = pressures.clone().fold(0.0, |range, (_, (value, unknown))| value.max(unknown.size).max(range));
        let speeds = reduced.speeds().zip(indices(known.independent)).map(|(entry, index)| {
            (entry, known.point[layout.speeds().start + index].abs().max(description.unknowns[index].size))
        });
        let speeds = speeds.map(|(entry, spread)| (entry, spread * spread));
        for (entry, most) in pressures.map(|(entry, _)| (entry, UNIFORM * range * range)).chain(speeds) {
            let variance = known.covariance[entry * size + entry];
            let most = scratch.prior_variances[entry].max(most);
            if variance > most {
                scratch.row.copy_from_slice(&known.covariance[entry * size..][..size]);
                scratch.gain.fill(0.0);
                add_multiple(
                    reduced.moving(),
                    scratch.gain,
                    scratch.row,
                    (1.0 - math::sqrt(most / variance)) / variance,
                );
                subtract(size, scratch.gain, (variance, scratch.row), known.covariance);
                let recent = known.recent[entry];
                add_multiple(size, known.recent, scratch.gain, -recent);
                scratch.row.fill(0.0);
                scratch.row[entry] = 1.0;
                tape.update(scratch.row, scratch.gain, Weighed { innovation: 0.0, variance: f64::INFINITY });
            }
        }
    }
}
