//! What a filter doubts before its first reading.

use flatmech_layout::{Description, Reduced};

use super::belief::Arrays;
use super::covariance::{add_multiple, is_finite, update};
use super::reduction::indices;
use super::tuning::of_state;
use super::{Transition, Tuning};
use crate::Simulation;
use crate::engine::displacement;
use crate::model::Solver;

/// The share of its spread by which a parameter is changed, to see how the start follows it.
const NUDGE: f64 = 0.01;
/// In metres per second squared: how far from rest a machine is whose weights are a tenth off.
const IMBALANCE: f64 = 1.0;

impl Arrays<'_> {
    pub fn doubt_start<S: Solver>(&mut self, simulation: &Simulation<S>, reduced: &Reduced, tuning: &Tuning) {
        let (description, size) = (simulation.description(), reduced.size());
        let independent = indices(self.known.independent);
        let speeds = independent.clone().map(|index| tuning.speed_spread / tuning.arm(&description.unknowns[index]));
        let states = description.unknowns[reduced.layout.state_rows()].iter();
        let states = states.map(|unknown| of_state(unknown, tuning.pressure_spread, tuning.state_spread));
        for (entry, spread) in independent.map(|_| tuning.position_spread).chain(speeds).chain(states).enumerate() {
            self.known.covariance[entry * size + entry] = spread * spread;
        }
        if description.at_rest && tuning.transition == Transition::Full {
            self.expect_balance(description, reduced, tuning);
        }
        let estimated = reduced.extra_states().zip(description.estimated.iter()).filter(|_| tuning.estimate_params);
        for (entry, estimated) in estimated {
            self.scratch.error.fill(0.0);
            self.scratch.error[entry] = estimated.spread;
            if simulation.time() == 0.0 && description.params[estimated.param].guess_size.is_none() {
                self.follow_param(simulation, reduced, estimated.param, NUDGE * estimated.spread);
            }
            for (row, share) in self.scratch.error.iter().enumerate() {
                add_multiple(size, &mut self.known.covariance[row * size..], self.scratch.error, *share);
            }
        }
        self.known.noise_share[0] = 1.0;
        self.known.point.copy_from_slice(simulation.point());
    }

    /// A machine that starts at rest is not far out of balance, whatever its pose. Without this, the spread of a position
    /// would stand for a stiff rope or tyre that is stretched by as much, and the first readings would set that ringing.
    fn expect_balance(&mut self, description: &Description, reduced: &Reduced, tuning: &Tuning) {
        let (Self { known, scratch }, size) = (self, reduced.size());
        for (row, coordinate) in reduced.speeds().zip(indices(known.independent)) {
            let slopes = &known.local[reduced.dynamics()][row * size..][..size];
            if is_finite(slopes) {
                let spread = IMBALANCE / tuning.arm(&description.unknowns[coordinate]);
                update(|| size, slopes, (0.0, spread), known.covariance, scratch.error, scratch.row);
            }
        }
    }

    /// Sets the error to what the start would be off by, were a parameter off by its spread. A heavier load starts at
    /// a higher pressure, so the first reading of that already weighs it.
    fn follow_param<S: Solver>(&mut self, simulation: &Simulation<S>, reduced: &Reduced, param: usize, nudge: f64) {
        let (description, layout) = (simulation.description(), &reduced.layout);
        let (from, to) = (&mut *self.known.point, &mut *self.scratch.prior_point);
        for (point, change) in [(&mut *from, 0.0), (&mut *to, nudge)] {
            point[layout.param_slots()].copy_from_slice(simulation.param_values());
            point[param] += change;
            let Ok(started) = simulation.started_with(&point[layout.param_slots()]) else { return };
            point.copy_from_slice(started.point());
        }
        let positions = indices(self.known.independent).map(|index| displacement(description, [from, to], index));
        let speeds = indices(self.known.independent).map(|index| layout.speeds().start + index);
        let slots = speeds.chain(layout.state_slots()).chain(description.estimated.iter().map(|it| it.param));
        let changes = positions.chain(slots.map(|slot| to[slot] - from[slot]));
        self.scratch.error.iter_mut().zip(changes).for_each(|(error, change)| *error = change / NUDGE);
    }
}
