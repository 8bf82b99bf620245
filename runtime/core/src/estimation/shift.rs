//! Moves a simulation by an error of its state, and closes its loops again.

use flatmech_layout::{Query, Reduced};

use super::PLAUSIBLE;
use super::belief::{Arrays, Belief};
use super::covariance::is_finite;
use crate::Simulation;
use crate::engine::Work;
use crate::engine::dense::dot;
use crate::model::Solver;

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
/// How often a shift is cut short. Once is enough, unless a sensor's law bends both ways.
const MOST_CUTS: usize = 4;

#[derive(PartialEq)]
enum Move {
    Made,
    /// The loops cannot close a single stride away, so a coordinate is near the end of its travel.
    Blocked,
    TooFar,
}

impl<S: Solver> Belief<S> {
    /// Moves the state by the scratch's `error`, and tells whether it could. If not, the state is as it was.
    #[inline(never)]
    pub fn shift<const PLAIN: bool>(&mut self, simulation: &mut Simulation<S>) -> bool {
        let reduced = self.reduced::<PLAIN>(&simulation.solver);
        let Arrays { known, scratch } = Arrays::new(&reduced, self.memory.as_mut());
        scratch.prior_point.copy_from_slice(simulation.point());
        scratch.sensed_before.copy_from_slice(&known.local[reduced.readings()]);
        for (sensor, change) in scratch.sensed_changes.iter_mut().enumerate() {
            *change = dot(&known.local[reduced.sensing()][sensor * reduced.size()..], scratch.error).abs();
        }
        let (mut share, mut cuts) = (1.0, 0);
        loop {
            let outcome = self.move_state::<PLAIN>(simulation, share);
            let arrays = Arrays::new(&reduced, self.memory.as_mut());
            simulation.query(Query::Sensors, arrays.scratch.sensed);
            let cut = if outcome == Move::Made { arrays.overshoot() } else { 0.25 };
            if outcome == Move::Made && (cut == 1.0 || cuts == MOST_CUTS) {
                self.stale = true;
                return true;
            }
            let mut work = simulation.work();
            work.state.point.copy_from_slice(arrays.scratch.prior_point);
            work.prepare();
            self.linearise(simulation.view(), false);
            if outcome == Move::TooFar || cuts == MOST_CUTS {
                return false;
            }
            (share, cuts) = (share * cut, cuts + 1);
        }
    }

    /// Moves it by a share of the error.
    #[inline(never)]
    fn move_state<const PLAIN: bool>(&mut self, simulation: &mut Simulation<S>, share: f64) -> Move {
        let reduced = &self.reduced::<PLAIN>(&simulation.solver);
        let scratch = Arrays::new(reduced, self.memory.as_mut()).scratch;
        scratch.error_left.iter_mut().zip(&*scratch.error).for_each(|(left, error)| *left = share * error);
        for stride in 0..MOST_STRIDES {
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
                    return if stride == 0 && share == 1.0 { Move::Blocked } else { Move::TooFar };
                }
                if !core::mem::take(&mut far) {
                    break;
                }
            }
            if share == 1.0 {
                return Move::Made;
            }
        }
        Move::TooFar
    }
}

impl Arrays<'_> {
    /// The share of a move that would take no sensor further than was meant. A pressure hardly follows its state while
    /// there is a void, so the linear model asks for a move that goes far beyond filling that.
    #[inline(always)]
    fn overshoot(&self) -> f64 {
        let (readings, noises) = self.scratch.sensed.split_at(self.scratch.sensed_before.len());
        (0..readings.len()).fold(1.0, |share, sensor| {
            let (change, meant) =
                ((readings[sensor] - self.scratch.sensed_before[sensor]).abs(), self.scratch.sensed_changes[sensor]);
            if change > meant + PLAUSIBLE * noises[sensor] {
                ((meant + noises[sensor]) / change).min(share)
            } else {
                share
            }
        })
    }

    /// Moves the point by as much of the error as one stride may. Gives the whole move's length, and that share.
    #[inline(always)]
    fn stride<S: Solver>(&mut self, reduced: &Reduced, work: &mut Work<'_, S, f64>) -> (f64, f64) {
        let (description, layout, size) = (work.description(), &reduced.layout, reduced.size());
        let follow =
            |row: usize| dot(&self.known.local[reduced.following()][row * size..][..size], self.scratch.error_left);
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
            .for_each(|(slot, entry)| work.state.point[slot] += share * self.scratch.error_left[entry]);
        let params = || description.estimated.iter().map(|estimated| estimated.param).zip(reduced.extra_states());
        if params().any(|(_, entry)| self.scratch.error_left[entry] != 0.0) {
            for ((slot, entry), prior) in params().zip(&mut *self.scratch.prior_params) {
                *prior = work.state.point[slot];
                work.state.point[slot] += share * self.scratch.error_left[entry];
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
        self.scratch.error_left.iter_mut().for_each(|error| *error *= 1.0 - share);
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
