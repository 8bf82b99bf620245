//! The process noise: how far the model may be wrong, and what the readings say of that.

use flatmech_layout::{Description, Estimated, Reduced, Role};

use super::belief::{Arrays, Knowledge};
use super::covariance::{Weighed, add_multiple};
use super::prediction::longest_lag;
use super::reduction::indices;
use super::tuning::of_state;
use super::{Transition, Tuning};
use crate::engine::dense::dot;
use crate::math;
use crate::system::{System, View};

/// How far one reading moves the logarithm of the noise's share, for each unit of its score. Chance then scatters
/// the noise by about a sixth.
const LEARNING_RATE: f64 = 0.1;

impl Arrays<'_> {
    /// Adds what a span of time brings.
    #[inline(always)]
    pub fn add_noise<S: System>(&mut self, view: View<'_, S>, reduced: &Reduced, tuning: &Tuning, span: f64) {
        let (description, layout, size) = (view.system.description(), &reduced.layout, reduced.size());
        let Knowledge { covariance, local, independent, point: before, noise_share, .. } = &mut self.known;
        let (speeds, dynamics) = (&view.point[layout.speeds()], &local[reduced.dynamics()]);
        // A covariance that lags misses what happens meanwhile, and the more so the more has changed.
        let lag = longest_lag(size, tuning);
        let pace = |slot: usize| if lag > 0.0 { (view.point[slot] - before[slot]).abs() / span.max(lag) } else { 0.0 };
        let mut add = |entry: usize, noise: f64| covariance[entry * size + entry] += noise * noise * span;
        let share = math::sqrt(noise_share[0]);
        for (entry, index) in reduced.speeds().zip(indices(independent)) {
            let least = tuning.speed_noise * (share / tuning.arm(&description.unknowns[index])).min(1.0);
            add(entry, least + share.min(1.0) * tuning.flow_noise * pace(layout.speeds().start + index));
        }
        for ((entry, slot), unknown) in
            reduced.states().zip(layout.state_slots()).zip(&description.unknowns[layout.state_rows()])
        {
            let displacing = reduced.speeds().zip(indices(independent)).filter(|_| unknown.role == Role::Pressure);
            let displaced: f64 =
                displacing.map(|(column, at)| (dynamics[entry * size + column] * speeds[at]).abs()).sum();
            let least = of_state(unknown, tuning.pressure_noise, tuning.state_noise);
            add(entry, share.min(1.0) * (least + tuning.flow_noise * (displaced + pace(slot))));
        }
        if tuning.transition == Transition::Paper {
            let variance = tuning.speed_noise * tuning.speed_noise * span * noise_share[0];
            for (position, speed) in reduced.positions().zip(reduced.speeds()) {
                covariance[position * size + position] += variance * span * span / 3.0;
                covariance[position * size + speed] += variance * span / 2.0;
                covariance[speed * size + position] += variance * span / 2.0;
            }
        }
        for (entry, Estimated { spread, drift, .. }) in reduced.extra_states().zip(description.estimated.iter()) {
            // While nothing shows a parameter, it gets no more doubtful than it was at first, or than a second makes it.
            let (variance, most) = (&mut covariance[entry * size + entry], spread.max(*drift));
            if tuning.estimate_params && *variance < most * most {
                *variance += drift * drift * span;
            }
        }
    }
}

/// The least and the most of the noise's share. Beyond 1, only hinges with long arms get more, until they have the whole
/// speed noise. A force that the model lacks would otherwise be put down to a lighter and lighter load.
#[inline(always)]
pub fn shares(description: &Description, tuning: &Tuning) -> [f64; 2] {
    let arms = description.unknowns[description.layout.force_rows()].iter().map(|unknown| tuning.arm(unknown));
    [tuning.least_noise, if tuning.least_noise < 1.0 { arms.fold(1.0, f64::max) } else { 1.0 }]
}

/// Climbs a reading's log-likelihood, as if the whole covariance grew with the noise. More noise is likelier if the
/// innovation goes the way of the `recent` corrections, which were then too timid, or is larger than expected.
/// See Ljung and Söderström, Theory and Practice of Recursive Identification, on prediction error methods.
#[inline(always)]
pub fn learn(
    (share, [least, most]): (&mut f64, [f64; 2]),
    recent: &mut [f64],
    [slopes, gain]: [&[f64]; 2],
    Weighed { innovation, variance }: Weighed,
) {
    let (foreseen, taken) = (dot(slopes, recent), dot(slopes, gain));
    let score = innovation * foreseen / variance + 0.5 * (innovation * innovation / variance - 1.0) * taken;
    *share = (*share * math::exp(LEARNING_RATE * score)).min(most * most).max(least * least);
    add_multiple(recent.len(), recent, gain, innovation * (1.0 - taken) - foreseen);
}
