//! Weighs readings against the prediction, and moves the simulation by the error that they show.

use flatmech_layout::{Query, Reduced};

use super::belief::{Arrays, Belief, width};
use super::covariance::{Width, is_finite, update, variance};
use crate::Simulation;
use crate::engine::Work;
use crate::engine::dense::dot;
use crate::error::Fault;
use crate::model::Solver;

/// After this many readings in a row outside the gate, it is the estimate that is wrong.
const MOST_GATED: f64 = 9.0;
/// These three are shares of a coordinate's usual size. A longer move is made in parts, so that
/// the loops stay on their branch.
const STRIDE: f64 = 0.1;
/// After a longer move, or with a wider gap, the local model is taken anew.
const SHORT_MOVE: f64 = 1e-2;
const NARROW_GAP: f64 = 1e-6;
const MOST_STRIDES: usize = 100;
const CLOSING_ITERATIONS: usize = 12;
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
        if !Arrays::new(&reduced, self.memory.as_mut()).weigh(&reduced, width, readings, self.tuning.gate) {
            return Ok(());
        }
        let work = Work::new(&simulation.solver, simulation.memory.as_mut());
        work.iterate.copy_from_slice(work.point);
        let moved = self.move_state::<PLAIN>(simulation);
        self.stale = true;
        let mut work = Work::new(&simulation.solver, simulation.memory.as_mut());
        if !moved {
            let arrays = Arrays::new(&reduced, self.memory.as_mut());
            arrays.covariance.copy_from_slice(arrays.staged);
            work.point.copy_from_slice(work.iterate);
            work.prepare();
            self.linearise(simulation.view(), false);
            return Err(OUT_OF_REACH);
        }
        if simulation.control.scheme.is_damped() {
            work.saved[reduced.layout.time()..].copy_from_slice(&work.iterate[reduced.layout.time()..]);
            work.carry_jump();
        }
        Ok(())
    }

    /// Whether it could.
    #[inline(never)]
    fn move_state<const PLAIN: bool>(&mut self, simulation: &mut Simulation<S>) -> bool {
        let reduced = &self.reduced::<PLAIN>(&simulation.solver);
        for _ in 0..MOST_STRIDES {
            let mut work = Work::new(&simulation.solver, simulation.memory.as_mut());
            let (length, share) = Arrays::new(reduced, self.memory.as_mut()).stride(reduced, &mut work);
            let mut far = length > SHORT_MOVE;
            for iteration in 0.. {
                let mut work = Work::new(&simulation.solver, simulation.memory.as_mut());
                work.evaluate();
                let gaps = reduced.layout.gap_rows().zip(reduced.layout.closure_rows());
                let unknowns = &work.description().unknowns;
                far |= gaps
                    .fold(false, |wide, (gap, row)| wide | (work.rows[gap].abs() > NARROW_GAP * unknowns[row].size));
                if far {
                    self.linearise(simulation.view(), false);
                }
                let mut work = Work::new(&simulation.solver, simulation.memory.as_mut());
                Arrays::new(reduced, self.memory.as_mut()).settle(reduced, &mut work);
                if !is_finite(work.point) || iteration == CLOSING_ITERATIONS {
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
    fn weigh(&mut self, reduced: &Reduced, width: impl Width, readings: &[f64], gate: Option<f64>) -> bool {
        let (size, mut used) = (reduced.size(), false);
        self.staged.copy_from_slice(self.covariance);
        self.error.fill(0.0);
        for sensor in 0..reduced.layout.sensors {
            let slopes = &self.local[reduced.sensing()][sensor * size..][..size];
            let (expected, noise) = (self.local[reduced.readings()][sensor], self.local[reduced.noises()][sensor]);
            let (innovation, record) = (readings[sensor] - expected, &mut self.innovations[3 * sensor..][..3]);
            record[0] = f64::NAN;
            if !innovation.is_finite() {
                continue;
            }
            let variance = variance(size, slopes, self.staged) + noise * noise;
            if !(variance > 0.0 && variance.is_finite()) {
                continue;
            }
            let outside = gate.is_some_and(|gate| innovation * innovation > gate * gate * variance);
            record.copy_from_slice(&[innovation, variance, if outside { record[2] + 1.0 } else { 0.0 }]);
            if is_gated(record) {
                continue;
            }
            update(width, slopes, (innovation, noise), self.covariance, self.error, self.spare);
            used = true;
        }
        used
    }

    /// Moves the point by as much of the error as one stride may. Gives the whole move's length, and that share.
    #[inline(always)]
    fn stride<S: Solver>(&mut self, reduced: &Reduced, work: &mut Work<'_, S, f64>) -> (f64, f64) {
        let (description, layout, size) = (work.description(), &reduced.layout, reduced.size());
        let follow = |row: usize| dot(&self.local[reduced.following()][row * size..][..size], self.error);
        let mut length: f64 = 0.0;
        for index in layout.force_rows() {
            work.correction[index] = follow(index);
            length = length.max(work.correction[index].abs() * (1.0 / description.unknowns[index].size));
        }
        let share = if length > STRIDE && layout.constraints > 0 { STRIDE / length } else { 1.0 };
        work.displace(share);
        layout.speeds().zip(layout.by_speeds()).for_each(|(slot, row)| work.point[slot] += share * follow(row));
        layout
            .state_slots()
            .zip(reduced.states())
            .for_each(|(slot, entry)| work.point[slot] += share * self.error[entry]);
        let params = || description.estimated.iter().map(|estimated| estimated.param).zip(reduced.extra_states());
        if params().any(|(_, entry)| self.error[entry] != 0.0) {
            for (slot, entry) in params() {
                self.spare[entry] = work.point[slot];
                work.point[slot] += share * self.error[entry];
            }
            work.prepare();
            // A mass stays positive, and a friction within what its part requires.
            if (0.0..description.param_requirements as f64).contains(&work.ask(Query::Requirements)) {
                params().for_each(|(slot, entry)| work.point[slot] = self.spare[entry]);
                work.prepare();
            }
        }
        self.error.iter_mut().for_each(|error| *error *= 1.0 - share);
        (length, share)
    }

    /// One Newton iteration, from rows just evaluated, on all that follows from the state: dependent
    /// positions and speeds, accelerations, multipliers and rates.
    #[inline(always)]
    fn settle<S: Solver>(&mut self, reduced: &Reduced, work: &mut Work<'_, S, f64>) {
        let (layout, count) = (&reduced.layout, reduced.layout.unknowns());
        if layout.constraints > 0 {
            for index in layout.force_rows() {
                let opening = &self.local[reduced.opening()][index * layout.constraints..][..layout.constraints];
                work.correction[index] = dot(opening, &work.rows[layout.gap_rows()]);
                work.point[layout.speeds().start + index] -= dot(opening, &work.rows[layout.gap_speed_rows()]);
            }
            work.displace(-1.0);
        }
        work.rows.copy_within(layout.gap_acceleration_rows(), layout.closure_rows().start);
        for unknown in 0..count {
            let slot = layout.speeds().start + reduced.balance_column(unknown) - layout.by_speeds().start;
            work.point[slot] -=
                dot(&self.local[reduced.unbalancing()][unknown * count..][..count], &work.rows[..count]);
        }
    }
}

/// Whether a sensor's last reading was left out, from its three numbers among the innovations.
#[inline(always)]
pub fn is_gated(record: &[f64]) -> bool {
    (1.0..=MOST_GATED).contains(&record[2])
}
