//! Brings the accelerations, multipliers and rates into line with the state.

use flatmech_layout::{Integrator, Query, Role};

use super::Engine;
use super::work::Work;
use crate::error::Fault;
use crate::real::{Real, all_finite};
use crate::system::{Phases, System};

/// At this many times the step's gain, the step's tangent is the mass matrix to round-off: stiffness
/// then counts 1e-14 times as much as in a step.
const MASS_MATRIX_GAIN: f64 = 1e7;
/// The augmented Lagrangian gains about four digits in an iteration, and fewer near a singular pose.
const ITERATIONS: u32 = 30;
/// Enough of them to bring a speed to round-off.
const IMPULSE_ITERATIONS: u32 = 4;
/// The accelerations have settled when they change by this share, which is far below a step's error.
const SETTLED: f64 = 1e-9;
/// The mass matrix of a long chain is so ill-conditioned that round-off stops them short of that.
const ROUND_OFF: f64 = 1e-4;

impl<S: System + Phases<R> + ?Sized, R: Real> Work<'_, S, R> {
    #[cfg_attr(not(for_size), inline(always))]
    pub fn refresh_rates(&mut self) {
        let rates = self.layout().rates();
        self.find_rates();
        self.state.point[rates].copy_from_slice(self.scratch.rates);
    }

    /// One Newton iteration on the accelerations and multipliers alone, from rows just evaluated.
    #[inline(always)]
    pub fn correct_accelerations(&mut self, lanes: R::Mask, gain: f64) {
        let (layout, rows) = (self.layout(), &mut *self.scratch.rows);
        if layout.method.closes_positions() {
            for (row, gap) in layout.closure_rows().zip(layout.gap_acceleration_rows()) {
                rows[row] = rows[gap] * (1.0 / (gain * gain));
            }
        }
        rows[layout.state_rows()].fill(R::of(0.0));
        self.solve();
        self.confine_correction(lanes);
        self.arrays().subtract(layout.accelerations(), layout.force_rows(), R::of(gain * gain));
        self.arrays().subtract(layout.multipliers(), layout.closure_rows(), R::of(1.0));
    }

    /// The lanes in which the accelerations, multipliers and rates are all finite.
    #[inline(always)]
    pub fn has_finite_rates(&self) -> R::Mask {
        let (layout, point) = (self.layout(), &*self.state.point);
        all_finite(&point[layout.accelerations().start..layout.multipliers().end]) & all_finite(&point[layout.rates()])
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    #[inline(always)]
    pub fn check_finite(&self) -> Result<(), Fault> {
        if self.has_finite_rates() {
            return Ok(());
        }
        let point = &*self.state.point;
        let finite = self.highest_slots().take_while(move |&slot| point[slot].is_finite());
        Err(Fault::NotFinite(finite.count()))
    }

    /// Names the joint that is most likely to move nothing: the one with the least on the diagonal.
    #[inline(always)]
    fn lack_of_inertia(&self) -> Fault {
        let (unknowns, mut lightest) = (&self.description().unknowns, (0, f64::INFINITY));
        for coordinate in self.layout().force_rows() {
            let mut diagonal = 0.0;
            self.each_entry(|row, column, value| {
                diagonal += if (row, column) == (coordinate, coordinate) { value.abs() } else { 0.0 };
            });
            let share = diagonal / (unknowns[coordinate].force / unknowns[coordinate].size);
            lightest = if share < lightest.1 { (coordinate, share) } else { lightest };
        }
        Fault::NoInertia(lightest.0)
    }
}

impl<S: System + ?Sized> Engine<'_, S> {
    /// Solves for the accelerations and multipliers, with the state held.
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn settle_accelerations(&mut self) -> Result<(), Fault> {
        let (layout, usual) = (self.work.layout(), self.control.scheme.gain);
        if layout.integrator == Integrator::Rk4 {
            return self.solve_accelerations(usual);
        }
        self.work.set_gain(usual * MASS_MATRIX_GAIN);
        let result = self.solve_accelerations(usual * MASS_MATRIX_GAIN);
        self.work.set_gain(usual);
        self.control.tangent.expire(true);
        result
    }

    /// Where the speed of a drive has jumped, gives the other speeds the impulse that goes with that.
    pub(super) fn follow_drives(&mut self) {
        let (layout, usual) = (self.work.layout(), self.control.scheme.gain);
        if self.work.description().unknowns[layout.closure_rows()].iter().all(|unknown| unknown.role != Role::Drive) {
            return;
        }
        let energy = self.held_energy();
        self.work.set_gain(if layout.integrator == Integrator::Rk4 { usual } else { usual * MASS_MATRIX_GAIN });
        self.work.linearise();
        self.work.factor();
        for _ in 0..IMPULSE_ITERATIONS {
            self.work.scratch.rows[..layout.unknowns()].fill(0.0);
            self.work.scratch.rows.copy_within(layout.gap_speed_rows(), layout.closure_rows().start);
            self.work.solve();
            self.work.arrays().subtract(layout.speeds(), layout.force_rows(), 1.0);
            self.work.evaluate();
        }
        self.work.set_gain(usual);
        self.control.given_energy += self.held_energy() - energy;
    }

    pub fn held_energy(&self) -> f64 {
        let mut energy = [0.0; 2];
        self.work.system.query(Query::Energy, self.work.state.constants, self.work.state.point, &mut energy);
        energy[0] + energy[1]
    }

    #[cfg_attr(not(for_size), inline(always))]
    fn solve_accelerations(&mut self, gain: f64) -> Result<(), Fault> {
        let layout = self.work.layout();
        if self.is_redundant() {
            self.work.state.point[layout.multipliers()].fill(0.0);
        }
        self.work.linearise();
        self.work.factor();
        if let Some(row) = self.work.scratch.rows[layout.force_rows()].iter().position(|value| !value.is_finite()) {
            return Err(Fault::NotFinite(row));
        }
        // With an exact mass matrix and no penalty to iterate, the equations are linear.
        let linear =
            layout.integrator == Integrator::Rk4 && (!layout.method.iterates_multipliers() || layout.constraints == 0);
        let mut last_change = f64::INFINITY;
        for _ in 0..ITERATIONS {
            self.work.correct_accelerations(true, gain);
            let size = |values: &[f64]| values.iter().map(|value| value.abs()).sum::<f64>();
            let change = size(&self.work.scratch.correction[layout.force_rows()]) * gain * gain;
            if !change.is_finite() {
                break;
            }
            let share = if change < last_change { SETTLED } else { ROUND_OFF };
            if linear || change <= share * (1.0 + size(&self.work.state.point[layout.accelerations()])) {
                return Ok(());
            }
            last_change = change;
            self.work.evaluate();
        }
        Err(self.work.lack_of_inertia())
    }
}
