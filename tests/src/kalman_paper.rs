//! The experiment of Jaiswal and others, "State estimator based on an indirect Kalman filter for a
//! hydraulically actuated multibody system" (2022).

use flatmech::{Error, Filter, Simulation, Tuning};
use flatmech_models::estimator_four_bar::{Model, Outputs, Params};

/// The noise of the encoder, the gyroscope and the three pressure sensors.
pub const NOISES: [f64; 5] = [1.745e-2, 9.839e-4, 0.15e5, 0.15e5, 0.15e5];
/// Which of them each of the paper's sets has (its Table 3).
const SETS: [[bool; 5]; 4] = [
    [true, false, true, true, true],
    [true, true, true, true, true],
    [true, true, true, true, false],
    [true, true, true, false, true],
];
/// The steps in the cycle.
pub const STEPS: usize = 6000;

/// A draw from the standard normal distribution.
pub fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// The five quantities that the sensors measure.
#[must_use]
pub fn measured(outputs: Outputs) -> [f64; 5] {
    [outputs.angle, outputs.rate, outputs.p1, outputs.p2, outputs.p3]
}

/// Their true values at the start and after each step.
///
/// # Panics
/// If the model fails.
#[must_use]
pub fn truth() -> Vec<[f64; 5]> {
    let mut machine = Simulation::<Model>::new(Params::default()).expect("the model starts");
    let start = measured(machine.outputs());
    let steps =
        (0..STEPS).map(|_| machine.step_cycle().map(|()| measured(machine.outputs())).expect("the step succeeds"));
    [start].into_iter().chain(steps).collect()
}

/// True values as the sensors read them.
pub fn noisy(truth: &[f64; 5], random: &mut fastrand::Rng) -> [f64; 5] {
    std::array::from_fn(|i| truth[i] + NOISES[i] * normal(random))
}

/// A filter on the model with the errors of the paper's Table 2.
///
/// # Panics
/// If the tuning is out of range.
#[must_use]
pub fn wrong_model(tuning: Tuning) -> Filter<Model> {
    let start_angle = 71_f64.to_radians();
    let params = Params { g: 8.81, pump_pressure: 5.6e6, start_angle, start_pressure: 3e6, ..Params::default() };
    Filter::new(Simulation::new(params).expect("the model starts"), tuning).expect("the tuning is valid")
}

/// The root mean square errors of the five quantities, in percent of each one's largest true
/// value, averaged over the seeds from 0. Sets count from 1. The first readings come at t = 0, and
/// every step counts from then on, after its correction if it has one.
///
/// # Errors
/// If the filter fails for any seed.
pub fn errors(truth: &[[f64; 5]], tuning: Tuning, set: usize, hertz: usize, seeds: u64) -> Result<[f64; 5], Error> {
    let largest: [f64; 5] = std::array::from_fn(|i| truth.iter().fold(0.0, |largest, row| row[i].abs().max(largest)));
    let mut mean = [0.0; 5];
    for seed in 0..seeds {
        let (mut filter, mut random, mut squares) = (wrong_model(tuning), fastrand::Rng::with_seed(seed), [0.0; 5]);
        for (step, row) in truth.iter().enumerate() {
            if step > 0 {
                filter.step_cycle()?;
            }
            let readings = noisy(row, &mut random);
            if step.is_multiple_of(1000 / hertz) {
                let fitted: [f64; 5] = std::array::from_fn(|i| if SETS[set - 1][i] { readings[i] } else { f64::NAN });
                filter.correct_values(&fitted)?;
            }
            let estimate = measured(filter.outputs());
            (0..5).for_each(|i| squares[i] += (estimate[i] - row[i]).powi(2));
        }
        (0..5).for_each(|i| mean[i] += 100.0 * (squares[i] / truth.len() as f64).sqrt() / largest[i] / seeds as f64);
    }
    Ok(mean)
}
