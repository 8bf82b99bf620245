//! Closes the loops of sampled signals and dead times in a continuous linear model.
//!
//! With a period T, the hold becomes 1/(1 + sT/2 + s²T²/12), from the second-order Padé form of its delay. A value
//! that the next sample reads is carried by Tustin's rule. Both are good to 2% up to a tenth of the sampling rate.
//!
//! A dead time becomes its Padé form, with the Legendre moments of the signal over the lag as states (Voelker, Kajić
//! and Eliasmith, 2019).

use std::prelude::rust_2024::*;

use nalgebra::DMatrix;

use super::plant::Plant;

/// The states of a dead time. Its gain and phase are then good to 1% for up to one and a quarter periods in the lag.
const MOMENTS: usize = 8;

/// The columns of both matrices are the states, then the inputs.
pub struct Closed {
    /// The names of the states that follow the plant's own.
    pub added: Vec<String>,
    pub rates: DMatrix<f64>,
    pub outputs: DMatrix<f64>,
}

/// Gives nothing if a sample flips its own sign each time, as Tustin's rule puts that at an infinite frequency.
pub fn close(plant: &Plant, names: &[String]) -> Option<Closed> {
    let (own, responsive) = (plant.states.len(), plant.responsive_samples());
    let (samples, delays): (Vec<usize>, Vec<usize>) = responsive.into_iter().partition(|&held| held < plant.samples);
    let signals = plant.taken.select_rows(&delays);
    let reads =
        |matrix: &DMatrix<f64>, sample: usize| matrix.column(plant.held.start + sample).iter().any(|it| *it != 0.0);
    let taken = plant.taken.select_rows(&samples);
    let those = |test: &dyn Fn(usize) -> bool| (0..samples.len()).filter(|&at| test(samples[at])).collect::<Vec<_>>();
    let held = those(&|sample| reads(&plant.rates, sample) || reads(&plant.outputs, sample) || reads(&signals, sample));
    let recalled = those(&|sample| reads(&taken, sample));
    let (first_memory, first_moment) = (own + 2 * held.len(), own + 2 * held.len() + recalled.len());
    let size = first_moment + MOMENTS * delays.len();

    // Each of the plant's columns in terms of the new ones.
    let mut seen = DMatrix::<f64>::zeros(plant.held.end, size + plant.inputs.len());
    (0..own).chain(size..seen.ncols()).enumerate().for_each(|(old, new)| seen[(old, new)] = 1.0);
    for (first, &delay) in (first_moment..).step_by(MOMENTS).zip(&delays) {
        (first..first + MOMENTS).for_each(|moment| seen[(plant.held.start + delay, moment)] = 1.0);
    }
    // By Tustin's rule, a sample's value before this one is twice its memory less its new value.
    let (mut earlier, mut coupling) = (seen.clone(), DMatrix::<f64>::identity(samples.len(), samples.len()));
    for (memory, &at) in (first_memory..).zip(&recalled) {
        let column = plant.held.start + samples[at];
        earlier[(column, memory)] = 2.0;
        (0..samples.len()).for_each(|row| coupling[(row, at)] += taken[(row, column)]);
    }
    let new_values: DMatrix<f64> = coupling.try_inverse()? * taken * earlier;
    (own..).step_by(2).zip(&held).for_each(|(hold, &at)| seen[(plant.held.start + samples[at], hold)] = 1.0);

    let (mut rates, mut added) = ((&plant.rates * &seen).resize_vertically(size, 0.0), Vec::new());
    let mut follow = |row: usize, at: usize, (lagging, gain): (usize, f64)| {
        (0..rates.ncols()).for_each(|column| rates[(row, column)] = gain * new_values[(at, column)]);
        rates[(row, lagging)] -= gain;
    };
    let period = |at: usize| plant.periods[samples[at]];
    for (hold, &at) in (own..).step_by(2).zip(&held) {
        follow(hold + 1, at, (hold, 12.0 / (period(at) * period(at))));
        added.extend([names[samples[at]].clone(), format!("{}.rate", names[samples[at]])]);
    }
    for (memory, &at) in (first_memory..).zip(&recalled) {
        follow(memory, at, (memory, 2.0 / period(at)));
        added.push(format!("{}.memory", names[samples[at]]));
    }
    for (hold, &at) in (own..).step_by(2).zip(&held) {
        (rates[(hold, hold + 1)], rates[(hold + 1, hold + 1)]) = (1.0, -6.0 / period(at));
    }
    let signals = signals * &seen;
    for (at, (first, &delay)) in (first_moment..).step_by(MOMENTS).zip(&delays).enumerate() {
        let sign = |power: usize| if power.is_multiple_of(2) { 1.0 } else { -1.0 };
        for i in 0..MOMENTS {
            let gain = (2 * i + 1) as f64 / plant.periods[delay];
            rates.set_row(first + i, &(signals.row(at) * (gain * sign(i))));
            (0..MOMENTS).for_each(|j| rates[(first + i, first + j)] -= gain * if i < j { 1.0 } else { sign(i - j) });
            added.push(format!("{}.moment[{i}]", names[delay]));
        }
    }
    Some(Closed { added, rates, outputs: &plant.outputs * seen })
}
