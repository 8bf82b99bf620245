//! One attempt at a stride. It is the step's own Newton problem, with another prediction and another gain.
//!
//! The history holds each coordinate's move from the present pose, the speeds, the multipliers and the states.

use core::convert::Infallible;

use flatmech_layout::{CycleReads, Layout};

use super::super::accuracy::{each_integrated, noise};
use super::super::breakpoints::instant;
use super::super::scheme::Scheme;
use super::super::{Feed, GAP_ALLOWANCE, POSITION_ROUND_OFF, Work, displace};
use super::differences::CHUNK;
use super::limits::LIMITS;
use super::{Drift, Engine, Strides};
use crate::generic::Model;

pub const fn width(layout: &Layout) -> usize {
    (layout.coordinates + layout.unknowns()).next_multiple_of(CHUNK)
}

/// Copies as far as the shorter goes.
#[inline(always)]
fn copy(to: &mut [f64], from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

/// What sets the inputs at any time in a stretch.
pub struct Inputs<'i> {
    pub feed: Feed<'i>,
    pub drift: Option<Drift<'i>>,
    /// As the program or the cycle last set them.
    pub pending: &'i mut [f64],
}

impl Inputs<'_> {
    /// Finds them for the point, `delay` after its time.
    #[inline(always)]
    pub fn find(&mut self, work: &mut Work<'_, Model, f64>, delay: f64) {
        work.feed_inputs(self.feed, 2.0 * delay, self.pending);
        self.drift.inspect(|drift| drift(work.now(), self.pending));
    }

    /// Puts those in the point that it has been reached with.
    #[inline(always)]
    pub fn put(&mut self, work: &mut Work<'_, Model, f64>, step: f64) {
        self.find(work, -instant(work.now(), step));
        let slots = work.layout().input_slots();
        work.state.point[slots].copy_from_slice(self.pending);
    }
}

impl Strides {
    /// Reads the values and the rates from a point.
    pub(super) fn read(&mut self, layout: &Layout, point: &[f64]) {
        let count = layout.coordinates;
        self.values[..count].fill(0.0);
        self.values[count..2 * count].copy_from_slice(&point[layout.speeds()]);
        copy(&mut self.values[2 * count..], &point[layout.multipliers().start..layout.state_slots().end]);
        self.rates[..2 * count].copy_from_slice(&point[layout.speeds().start..layout.accelerations().end]);
        self.rates[2 * count..][..layout.constraints].fill(0.0);
        copy(&mut self.rates[2 * count + layout.constraints..], &point[layout.rates()]);
    }

    /// Writes them to the point, which must stand at the history's end, and moves that on by a `span` of time.
    #[inline(always)]
    pub(super) fn write(&mut self, work: &mut Work<'_, Model, f64>, span: f64) {
        let (description, layout, point) = (work.description(), work.layout(), &mut *work.state.point);
        let count = layout.coordinates;
        for &first in description.balls.iter() {
            // Turns about changing axes do not simply add. This is the second term of Magnus's series.
            let (old, new) = (&point[layout.speeds()][first..], &self.values[count + first..]);
            let cross = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| old[i] * new[j] - old[j] * new[i]);
            (0..3).for_each(|k| self.values[first + k] += span * span / 12.0 * cross[k]);
        }
        displace(description, point, &self.values[..count], 1.0);
        point[layout.speeds()].copy_from_slice(&self.values[count..2 * count]);
        copy(&mut point[layout.multipliers().start..layout.state_slots().end], &self.values[2 * count..]);
        point[layout.accelerations()].copy_from_slice(&self.rates[count..2 * count]);
        copy(&mut point[layout.rates()], &self.rates[2 * count + layout.constraints..]);
    }

    /// The share of the tolerance that a stride of the present length may use.
    #[inline(always)]
    pub(super) fn share(&self, step: f64) -> f64 {
        let shortness = LIMITS.short * step / self.history.length;
        (LIMITS.share * shortness * shortness).clamp(LIMITS.least_share, LIMITS.share)
    }

    /// Sets the error that is allowed in each value, from the largest that it has been.
    #[inline(always)]
    pub(super) fn weigh(&mut self, engine: &mut Engine<'_>) {
        let (work, gain) = (&mut engine.work, self.history.gain());
        let (layout, unknowns) = (work.layout(), &work.description().unknowns[..]);
        work.share_speed_ranges();
        let tolerance = (self.tolerance * self.share(engine.control.clock.step)).max(LIMITS.least_tolerance);
        each_integrated(
            layout,
            #[inline(always)]
            |row, value, _| {
                let range = work.arrays().range(row, value);
                work.state.ranges[row] = range;
                self.weights[layout.coordinates + row] = 1.0 / (tolerance * range + noise(&unknowns[row], gain));
            },
        );
        for row in layout.force_rows() {
            // A position's range is how far its joint would go in a second.
            let range = work.state.ranges[row].min(unknowns[row].size);
            self.weights[row] = 1.0 / (tolerance * range).max(POSITION_ROUND_OFF);
        }
    }

    /// Tells Newton's method the gain, and how closely to solve.
    #[inline(always)]
    fn use_gain(&self, engine: &mut Engine<'_>, gain: f64) {
        let (layout, scheme) = (engine.work.layout(), Scheme::backward_euler(1.0 / gain));
        if scheme.gain != engine.control.scheme.gain {
            engine.control.scheme = scheme;
            engine.work.set_gain(scheme.gain);
            engine.control.tangent.expire(true);
        }
        let (of_moves, of_rest) = self.weights.split_at(layout.coordinates);
        let weights = &mut *engine.work.state.weights;
        weights.iter_mut().zip(of_rest).for_each(|(weight, own)| *weight = own / LIMITS.newton_share);
        for (weight, of_move) in weights.iter_mut().zip(of_moves) {
            *weight = (*weight * gain).max(of_move / LIMITS.newton_share).min(1.0 / POSITION_ROUND_OFF);
        }
        weights[layout.closure_rows()].fill(1.0 / (GAP_ALLOWANCE * engine.control.settings.position_tolerance));
    }

    /// Solves from the saved point to the time `end`. Gives the error in tolerances, which is infinite if it fails.
    /// It leaves the history as it is.
    #[inline(always)]
    pub(super) fn attempt(&mut self, engine: &mut Engine<'_>, inputs: &mut Inputs<'_>, end: f64) -> f64 {
        let (layout, step) = (engine.work.layout(), engine.control.clock.step);
        let (count, length) = (layout.coordinates, self.history.length);
        self.use_gain(engine, self.history.gain());
        let gain = engine.control.scheme.gain;
        // The nearer a singular pose, the sooner a tangent is out of date.
        engine.control.tangent.expire(layout.projects_speeds() && end >= engine.work.state.next_look[0]);
        self.history.at(1.0, &mut self.values, &mut self.rates);
        // The speeds are predicted better than the rates of the moves, so the moves give way.
        for index in 0..count {
            self.values[index] += (self.values[count + index] - self.rates[index]) / gain;
        }
        self.write(&mut engine.work, length);
        engine.work.state.point[layout.time()] = end;
        let (mut is_first, feeds_back) = (true, engine.work.description().cycle_reads == CycleReads::State);
        let Ok(is_solved) = engine.iterate(true, LIMITS.wear_share * length, |engine| {
            if core::mem::take(&mut is_first) || feeds_back {
                inputs.put(&mut engine.work, step);
            }
            Ok::<_, Infallible>(())
        });
        if !is_solved {
            return f64::INFINITY;
        }
        let (of_moves, of_rest) = self.corrections.split_at_mut(count);
        let speeds = engine.work.state.point[layout.speeds()].iter().zip(&self.rates);
        of_moves.iter_mut().zip(speeds).for_each(|(moved, (speed, predicted))| *moved = (speed - predicted) / gain);
        engine.work.project(gain, false);
        let point = &*engine.work.state.point;
        let (of_speeds, of_states) = of_rest.split_at_mut(count);
        let (speeds, states) = (&point[layout.speeds()], &point[layout.multipliers().start..layout.state_slots().end]);
        for (corrections, solved, first) in [(of_speeds, speeds, count), (of_states, states, 2 * count)] {
            let changes = solved.iter().zip(&self.values[first..]).map(|(solved, predicted)| solved - predicted);
            corrections.iter_mut().zip(changes).for_each(|(correction, change)| *correction = change);
        }
        self.size(&self.corrections) / (self.history.order + 1) as f64
    }

    /// The largest of some changes, in tolerances.
    #[inline(always)]
    pub(super) fn size(&self, changes: &[f64]) -> f64 {
        // Without its sign, a number's bits are in its order, and those of NaN come last.
        let mut largest = [0; CHUNK];
        for (changes, weights) in changes.as_chunks::<CHUNK>().0.iter().zip(self.weights.as_chunks::<CHUNK>().0) {
            (0..CHUNK).for_each(|k| largest[k] = largest[k].max((changes[k] * weights[k]).abs().to_bits() as i64));
        }
        let largest = largest.into_iter().fold(0, i64::max);
        f64::from_bits(largest.min(f64::INFINITY.to_bits() as i64) as u64)
    }
}
