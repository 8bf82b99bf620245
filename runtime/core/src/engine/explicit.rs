//! The classical Runge-Kutta method, on the acceleration-level forms.

use flatmech_layout::{Integrator, Layout};

use super::Engine;
use crate::arrays::arrays;
use crate::error::Fault;
use crate::system::System;

/// The step's own error estimate may be this many tolerances, in a pressure or a state, and in the
/// travel that a speed makes in one step. An unstable step passes them within a few more.
const STATE_LIMIT: f64 = 1e5;
const TRAVEL_LIMIT: f64 = 10.0;

arrays! {
    /// A slope holds the rates of the positions, the speeds and the states.
    struct Stages(layout: &Layout) {
        slope: 2 * layout.coordinates + layout.states,
        /// The weighted sum of the slopes so far.
        mean: 2 * layout.coordinates + layout.states,
    }
}

#[inline(always)]
pub const fn room(layout: &Layout) -> usize {
    if matches!(layout.integrator, Integrator::Rk4) { Stages::length(layout) } else { 0 }
}

impl<S: System + ?Sized> Engine<'_, S> {
    #[cfg_attr(not(for_size), inline(always))]
    pub(super) fn runge_kutta(&mut self, end: f64) -> Result<(), Fault> {
        let room = core::mem::take(&mut self.work.scratch.for_runge_kutta);
        let result = self.stages(end, room);
        self.work.scratch.for_runge_kutta = room;
        // The start has already shown that the equations can be solved, so it is the step that blew up.
        result.map_err(|fault| match fault {
            _ if self.is_near_singular() => Fault::Singular(self.work.layout().closure_rows().start),
            Fault::NotFinite(index) | Fault::NoInertia(index) => Fault::Unstable(index),
            other => other,
        })
    }

    #[inline(always)]
    fn stages(&mut self, end: f64, mut room: &mut [f64]) -> Result<(), Fault> {
        let (layout, step) = (self.work.layout(), self.control.scheme.step);
        let (count, start) = (layout.coordinates, self.work.state.point[layout.time()]);
        let Stages { slope, mean } = Stages::cut(&mut room, layout);
        mean.fill(0.0);
        self.work.scratch.displacement.fill(0.0);
        // The last pass moves to the end of the step, and finds the next step's first slope.
        for (stage, (weight, reach)) in [(1.0, 0.5), (2.0, 0.5), (2.0, 1.0), (1.0, 1.0)].into_iter().enumerate() {
            self.read_slope(slope);
            mean.iter_mut().zip(&*slope).for_each(|(mean, slope)| *mean += weight / 6.0 * slope);
            let along = if stage == 3 { &*mean } else { &*slope };
            self.work.restore();
            self.work.state.point[layout.time()] = if reach == 1.0 { end } else { start + reach * step };
            for (slot, slope) in layout.speeds().chain(layout.state_slots()).zip(&along[count..]) {
                self.work.state.point[slot] += reach * step * slope;
            }
            (0..count).for_each(|index| self.work.scratch.displacement[index] = reach * step * along[index]);
            self.work.displace(1.0);
            self.settle_accelerations()?;
            self.work.refresh_rates();
        }
        self.work.check_finite()?;
        // The last two slopes are at the same time, and their difference is a third-order error estimate.
        let speeds =
            layout.force_rows().zip(layout.accelerations()).map(|(row, slot)| (row, slot, step / TRAVEL_LIMIT));
        let states = layout.state_rows().zip(layout.rates()).map(|(row, slot)| (row, slot, 1.0 / STATE_LIMIT));
        let errors = speeds.chain(states).zip(&slope[count..]).map(|((row, slot, scale), last)| {
            (row, (self.work.state.point[slot] - last).abs() * step / 6.0 * self.work.state.weights[row] * scale)
        });
        errors
            .filter(|error| error.1 > 1.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(Ok(()), |(row, _)| Err(Fault::Unstable(row)))
    }

    /// The rates of the positions, speeds and states. A ball's is that of its rotation vector since
    /// the start of the step, which is the displacement; that keeps the method's order.
    #[inline(always)]
    fn read_slope(&self, slope: &mut [f64]) {
        let layout = self.work.layout();
        let slots = (layout.speeds().start..layout.accelerations().end).chain(layout.rates());
        slope.iter_mut().zip(slots).for_each(|(slope, slot)| *slope = self.work.state.point[slot]);
        for &first in self.work.description().balls.iter() {
            let turn = &self.work.scratch.displacement[first..first + 3];
            let cross = |v: &[f64]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| turn[i] * v[j] - turn[j] * v[i]);
            let once = cross(&slope[first..]);
            let twice = cross(&once);
            (0..3).for_each(|k| slope[first + k] += once[k] / 2.0 + twice[k] / 12.0);
        }
    }
}
