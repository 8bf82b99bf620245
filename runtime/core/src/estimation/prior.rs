//! What a filter doubts before its first reading.

use flatmech_layout::{Datum, Description, Reduced};

use super::belief::Arrays;
use super::covariance::{is_finite, update};
use super::reduction::indices;
use super::tuning::of_state;
use super::{Transition, Tuning, whole_turns};
use crate::engine::displacement;
use crate::model::Solver;
use crate::{Simulation, math};

/// The share of its spread by which a parameter is changed, to see how the start follows it.
const NUDGE: f64 = 0.01;
/// In metres per second squared: how far from rest a machine is whose weights are a tenth off.
const IMBALANCE: f64 = 1.0;
/// In seconds: a first reading that comes this soon still shows the start.
const EARLY: f64 = 0.1;
/// Enough for the secants to come within the doubt that one reading leaves.
const SECANTS: usize = 4;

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
        let follows = simulation.time() == 0.0 && estimated.clone().next().is_some() && self.note_start(simulation);
        for (entry, estimated) in estimated {
            self.scratch.error.fill(0.0);
            self.scratch.error[entry] = estimated.spread;
            if follows {
                self.follow_param(simulation, reduced, estimated.param, [NUDGE * estimated.spread, estimated.spread]);
            }
            add_square(self.known.covariance, self.scratch.error, 1.0);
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

    /// A start is far from linear in its parameters: under a lighter load, other lines are empty or hold the pressure. So
    /// the tangent gives way to the secant to where the first readings put each parameter.
    #[cold]
    pub fn follow_far<S: Solver>(&mut self, simulation: &Simulation<S>, reduced: &Reduced, readings: &[f64]) {
        let (description, size) = (simulation.description(), reduced.size());
        let follows = simulation.time() <= EARLY && reduced.extras > 0 && self.note_start(simulation);
        for _ in (0..SECANTS).filter(|_| follows) {
            let Self { known, scratch } = self;
            scratch.prior_covariance.copy_from_slice(known.covariance);
            scratch.error.fill(0.0);
            for (sensor, reading) in readings.iter().enumerate() {
                let [expected, noise] = [reduced.readings(), reduced.noises()].map(|it| known.local[it][sensor]);
                let is_angle = description.sensors[sensor].datum == Datum::Angle;
                let innovation = reading - expected + if is_angle { whole_turns(*reading, expected) } else { 0.0 };
                let slopes = &known.local[reduced.sensing()][sensor * size..][..size];
                if innovation.is_finite() && noise > 0.0 {
                    update(|| size, slopes, (innovation, noise), scratch.prior_covariance, scratch.error, scratch.gain);
                }
            }
            scratch.error_left.copy_from_slice(scratch.error);
            for (entry, estimated) in reduced.extra_states().zip(description.estimated.iter()) {
                let (change, spread) =
                    (self.scratch.error_left[entry], math::sqrt(self.known.covariance[entry * size + entry]));
                if change.abs() > NUDGE * spread
                    && self.follow_param(simulation, reduced, estimated.param, [change, spread])
                {
                    self.scratch.row.copy_from_slice(&self.known.covariance[entry * size..][..size]);
                    add_square(self.known.covariance, self.scratch.row, -1.0 / (spread * spread));
                    add_square(self.known.covariance, self.scratch.error, 1.0);
                }
            }
        }
        self.known.point.copy_from_slice(simulation.point());
    }

    /// Keeps the point at which the present parameters start, for [`Self::follow_param`]. Tells whether they do.
    fn note_start<S: Solver>(&mut self, simulation: &Simulation<S>) -> bool {
        let started = simulation.started_with(simulation.param_values());
        started.map(|started| self.known.point.copy_from_slice(started.point())).is_ok()
    }

    /// Sets the error to what the start would be off by, were a parameter off by its spread, going by a change of that. A
    /// heavier load starts at a higher pressure, so the first reading of that already weighs it. Tells whether it could.
    fn follow_param<S: Solver>(
        &mut self,
        simulation: &Simulation<S>,
        reduced: &Reduced,
        param: usize,
        [change, spread]: [f64; 2],
    ) -> bool {
        let (description, layout) = (simulation.description(), &reduced.layout);
        if description.params[param].guess_size.is_some() {
            return false;
        }
        let params = &mut self.scratch.prior_point[layout.param_slots()];
        params.copy_from_slice(simulation.param_values());
        params[param] += change;
        let Ok(started) = simulation.started_with(params) else { return false };
        let (from, to) = (&*self.known.point, started.point());
        let positions = indices(self.known.independent).map(|index| displacement(description, [from, to], index));
        let speeds = indices(self.known.independent).map(|index| layout.speeds().start + index);
        let slots = speeds.chain(layout.state_slots()).chain(description.estimated.iter().map(|it| it.param));
        let moves = positions.chain(slots.map(|slot| to[slot] - from[slot]));
        self.scratch.error.iter_mut().zip(moves).for_each(|(error, moved)| *error = moved * (spread / change));
        true
    }
}

/// Adds a multiple of a vector's product with itself to a matrix, which stays exactly symmetric.
fn add_square(matrix: &mut [f64], vector: &[f64], weight: f64) {
    for (row, own) in matrix.chunks_mut(vector.len()).zip(vector) {
        row.iter_mut().zip(vector).for_each(|(entry, other)| *entry += own * other * weight);
    }
}
