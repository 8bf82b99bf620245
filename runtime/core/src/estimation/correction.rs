//! Weighs readings against the prediction, and moves the simulation by the error that they show.

use core::f64::consts::{PI, TAU};

use flatmech_layout::{Datum, Description, Query, Reduced};

use super::belief::{Arrays, Belief, width};
use super::consistency::{self, TALLY};
use super::covariance::{Width, is_finite, update, variance};
use crate::engine::Work;
use crate::engine::dense::dot;
use crate::error::Fault;
use crate::model::Solver;
use crate::{Simulation, math};

/// After this many readings in a row outside the gate, it is the estimate that is wrong.
const MOST_GATED: f64 = 9.0;
/// These three are shares of a coordinate's usual size. A longer move is made in parts, so that
/// the loops stay on their branch.
const STRIDE: f64 = 0.1;
/// After a longer move, or with a wider gap, the local model is taken anew.
const SHORT_MOVE: f64 = 1e-2;
const NARROW_GAP: f64 = 1e-6;
/// Together these span ten usual sizes, or more than a turn.
const MOST_STRIDES: usize = 100;
/// Newton's method closes the loops in three or four, if it can at all.
const CLOSING_ITERATIONS: usize = 12;
/// An encoder that wraps reads within a turn of zero, but for its noise.
const WIDEST_WRAPPED: f64 = 1.02 * TAU;
/// An innovation within this many standard deviations needs no wrapping to explain it.
const PLAUSIBLE: f64 = 3.0;
const OUT_OF_REACH: Fault =
    Fault::Setting("the readings ask for a state that the model cannot reach; check their units, or set a gate");

impl<S: Solver> Belief<S> {
    /// If it fails, the state and the covariance are as they were.
    #[inline(never)]
    pub fn correct<const PLAIN: bool>(
        &mut self,
        simulation: &mut Simulation<S>,
        readings: &[f64],
    ) -> Result<(), Fault> {
        let reduced = self.reduced::<PLAIN>(&simulation.solver);
        if self.stale && readings.iter().any(|reading| reading.is_finite()) {
            self.linearise(simulation.view(), true);
        }
        let width = width::<PLAIN>(&simulation.solver, self.rank);
        let (mut arrays, now) = (Arrays::new(&reduced, self.memory.as_mut()), simulation.time());
        if !arrays.weigh(simulation.description(), &reduced, width, (now, readings), self.tuning.gate) {
            return Ok(());
        }
        Arrays::new(&reduced, self.memory.as_mut()).scratch.prior_point.copy_from_slice(simulation.point());
        let moved = self.move_state::<PLAIN>(simulation);
        let (scheme, tolerance) = (simulation.control.scheme, simulation.control.settings.tolerance);
        self.stale = true;
        let (Arrays { known, scratch }, mut work) = (Arrays::new(&reduced, self.memory.as_mut()), simulation.work());
        if !moved {
            known.covariance.copy_from_slice(scratch.prior_covariance);
            work.state.point.copy_from_slice(scratch.prior_point);
            work.prepare();
            self.linearise(simulation.view(), false);
            return Err(OUT_OF_REACH);
        }
        if let Some(tolerance) = tolerance {
            work.allow_for_jump(scratch.prior_point, tolerance);
        }
        if scheme.is_damped() {
            work.scratch.saved.copy_from_slice(scratch.prior_point);
            work.carry_jump(&scheme);
        }
        Ok(())
    }

    /// Whether it could.
    #[inline(never)]
    fn move_state<const PLAIN: bool>(&mut self, simulation: &mut Simulation<S>) -> bool {
        let reduced = &self.reduced::<PLAIN>(&simulation.solver);
        for _ in 0..MOST_STRIDES {
            let mut work = simulation.work();
            let (length, share) = Arrays::new(reduced, self.memory.as_mut()).stride(reduced, &mut work);
            let mut far = length > SHORT_MOVE;
            for iteration in 0.. {
                let mut work = simulation.work();
                work.evaluate();
                let gaps = reduced.layout.gap_rows().zip(reduced.layout.closure_rows());
                let unknowns = &work.description().unknowns;
                far |= gaps.fold(false, |wide, (gap, row)| {
                    wide | (work.scratch.rows[gap].abs() > NARROW_GAP * unknowns[row].size)
                });
                if far {
                    self.linearise(simulation.view(), false);
                }
                let mut work = simulation.work();
                Arrays::new(reduced, self.memory.as_mut()).settle(reduced, &mut work);
                if !is_finite(work.state.point) || iteration == CLOSING_ITERATIONS {
                    return false;
                }
                if !core::mem::take(&mut far) {
                    break;
                }
            }
            if share == 1.0 {
                return true;
            }
        }
        false
    }
}

impl Arrays<'_> {
    /// Takes the readings one at a time, which needs no inverse and lets any be missing. Tells
    /// whether any was used.
    #[inline(always)]
    fn weigh(
        &mut self,
        description: &Description,
        reduced: &Reduced,
        width: impl Width,
        (time, readings): (f64, &[f64]),
        gate: Option<f64>,
    ) -> bool {
        let (size, mut used) = (reduced.size(), false);
        self.scratch.prior_covariance.copy_from_slice(self.known.covariance);
        self.scratch.error.fill(0.0);
        for sensor in 0..reduced.layout.sensors {
            let slopes = &self.known.local[reduced.sensing()][sensor * size..][..size];
            let (expected, noise) =
                (self.known.local[reduced.readings()][sensor], self.known.local[reduced.noises()][sensor]);
            let mut innovation = readings[sensor] - expected;
            self.known.innovations[sensor] = f64::NAN;
            if !innovation.is_finite() {
                continue;
            }
            let variance = variance(size, slopes, self.scratch.prior_covariance) + noise * noise;
            if !(variance > 0.0 && variance.is_finite()) {
                continue;
            }
            if description.sensors[sensor].datum == Datum::Angle
                && innovation * innovation > PLAUSIBLE * PLAUSIBLE * variance
            {
                innovation += whole_turns(readings[sensor], expected);
            }
            let widest = gate.unwrap_or(f64::MAX);
            let scaled = (innovation / math::sqrt(variance)).clamp(-widest, widest);
            consistency::add(&mut self.known.tallies[sensor * TALLY..][..TALLY], time, scaled);
            let outside = gate.is_some_and(|gate| innovation * innovation > gate * gate * variance);
            (self.known.innovations[sensor], self.known.innovation_variances[sensor]) = (innovation, variance);
            self.known.gated_counts[sensor] = if outside { self.known.gated_counts[sensor] + 1.0 } else { 0.0 };
            if is_gated(self.known.gated_counts[sensor]) {
                continue;
            }
            update(width, slopes, (innovation, noise), self.known.covariance, self.scratch.error, self.scratch.row);
            used = true;
        }
        used
    }

    /// Moves the point by as much of the error as one stride may. Gives the whole move's length, and that share.
    #[inline(always)]
    fn stride<S: Solver>(&mut self, reduced: &Reduced, work: &mut Work<'_, S, f64>) -> (f64, f64) {
        let (description, layout, size) = (work.description(), &reduced.layout, reduced.size());
        let follow = |row: usize| dot(&self.known.local[reduced.following()][row * size..][..size], self.scratch.error);
        let mut length: f64 = 0.0;
        for index in layout.force_rows() {
            work.scratch.displacement[index] = follow(index);
            length = length.max(work.scratch.displacement[index].abs() * (1.0 / description.unknowns[index].size));
        }
        let share = if length > STRIDE && layout.constraints > 0 { STRIDE / length } else { 1.0 };
        work.displace(share);
        layout.speeds().zip(layout.by_speeds()).for_each(|(slot, row)| work.state.point[slot] += share * follow(row));
        layout
            .state_slots()
            .zip(reduced.states())
            .for_each(|(slot, entry)| work.state.point[slot] += share * self.scratch.error[entry]);
        let params = || description.estimated.iter().map(|estimated| estimated.param).zip(reduced.extra_states());
        if params().any(|(_, entry)| self.scratch.error[entry] != 0.0) {
            for ((slot, entry), prior) in params().zip(&mut *self.scratch.prior_params) {
                *prior = work.state.point[slot];
                work.state.point[slot] += share * self.scratch.error[entry];
            }
            work.prepare();
            // A mass stays positive, and a friction within what its part requires.
            if (0.0..description.param_requirements as f64).contains(&work.ask(Query::Requirements)) {
                params()
                    .zip(&*self.scratch.prior_params)
                    .for_each(|((slot, _), prior)| work.state.point[slot] = *prior);
                work.prepare();
            }
        }
        self.scratch.error.iter_mut().for_each(|error| *error *= 1.0 - share);
        (length, share)
    }

    /// One Newton iteration, from rows just evaluated, on all that follows from the state: dependent
    /// positions and speeds, accelerations, multipliers and rates.
    #[inline(always)]
    fn settle<S: Solver>(&mut self, reduced: &Reduced, work: &mut Work<'_, S, f64>) {
        let (layout, count) = (&reduced.layout, reduced.layout.unknowns());
        if layout.constraints > 0 {
            for index in layout.force_rows() {
                let opening = &self.known.local[reduced.opening()][index * layout.constraints..][..layout.constraints];
                work.scratch.displacement[index] = dot(opening, &work.scratch.rows[layout.gap_rows()]);
                work.state.point[layout.speeds()][index] -= dot(opening, &work.scratch.rows[layout.gap_speed_rows()]);
            }
            work.displace(-1.0);
        }
        work.scratch.rows.copy_within(layout.gap_acceleration_rows(), layout.closure_rows().start);
        for (unknown, slot) in work.highest_slots().enumerate() {
            work.state.point[slot] -=
                dot(&self.known.local[reduced.unbalancing()][unknown * count..][..count], &work.scratch.rows[..count]);
        }
    }
}

/// Whether a sensor's last reading was left out, given how many in a row fell outside the gate.
#[inline(always)]
pub fn is_gated(count: f64) -> bool {
    (1.0..=MOST_GATED).contains(&count)
}

/// The whole turns to add to an angle's reading, if its encoder may have wrapped, to bring it nearest to what is expected.
#[inline(always)]
pub fn whole_turns(reading: f64, expected: f64) -> f64 {
    let is_wrapped = reading.abs() <= WIDEST_WRAPPED && (expected - reading).abs() > PI;
    if is_wrapped { TAU * math::floor((expected - reading) / TAU + 0.5) } else { 0.0 }
}
