//! Weighs readings against the prediction.

use core::f64::consts::{PI, TAU};

use flatmech_layout::{Datum, Description, Reduced};

use super::belief::{Arrays, Belief, width};
use super::consistency::{self, TALLY};
use super::covariance::{Width, update, variance};
use super::tape::Tape;
use super::{PLAUSIBLE, Tuning, noise};
use crate::error::Fault;
use crate::model::Solver;
use crate::{Simulation, math};

/// After this many readings in a row outside the gate, it is the estimate that is wrong.
const MOST_GATED: f64 = 9.0;
/// An encoder that wraps reads within a turn of zero, but for its noise.
const WIDEST_WRAPPED: f64 = 1.02 * TAU;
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
        let has_readings = readings.iter().any(|reading| reading.is_finite());
        if has_readings && self.lag > 0.0 {
            self.catch_up(simulation.view())?;
        } else if has_readings && self.stale {
            self.linearise(simulation.view(), true);
        }
        let width = width::<PLAIN>(&simulation.solver, self.rank);
        let (mut arrays, now) = (Arrays::new(&reduced, self.memory.as_mut()), simulation.time());
        if has_readings && core::mem::take(&mut self.is_fresh) && self.tuning.estimate_params {
            arrays.follow_far(simulation, &reduced, readings);
        }
        let noise_share = arrays.known.noise_share[0];
        if !arrays.weigh(simulation.description(), &reduced, width, (now, readings), &self.tuning, &mut self.tape) {
            return Ok(());
        }
        let is_moved = self.shift::<PLAIN>(simulation);
        let (scheme, tolerance) = (simulation.control.scheme, simulation.control.settings.tolerance);
        let (Arrays { known, scratch }, mut work) = (Arrays::new(&reduced, self.memory.as_mut()), simulation.work());
        if !is_moved {
            known.covariance.copy_from_slice(scratch.prior_covariance);
            known.recent.fill(0.0);
            known.noise_share[0] = noise_share;
            return Err(OUT_OF_REACH);
        }
        known.point.copy_from_slice(work.state.point);
        if let Some(tolerance) = tolerance {
            work.allow_for_jump(scratch.prior_point, tolerance);
        }
        if scheme.is_damped() {
            work.scratch.saved.copy_from_slice(scratch.prior_point);
            work.carry_jump(&scheme);
        }
        Ok(())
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
        tuning: &Tuning,
        tape: &mut Tape,
    ) -> bool {
        let (size, mut used) = (reduced.size(), false);
        let (gate, shares) = (tuning.gate, noise::shares(description, tuning));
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
            let (error, gain) = (&mut *self.scratch.error, &mut *self.scratch.gain);
            let weighed = update(width, slopes, (innovation, noise), self.known.covariance, error, gain);
            noise::learn((&mut self.known.noise_share[0], shares), self.known.recent, [slopes, gain], weighed);
            tape.update(slopes, gain, weighed);
            used = true;
        }
        used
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
