//! The cost of a fit: how unlikely the logs are, given some values of the unknowns.
//!
//! Each signal is weighted by its own residuals, which is the likeliest fit when the size of its noise is unknown.

use flatmech_core::generic::Model;
use flatmech_core::internal::{Independent, steps_in};
use flatmech_core::{Settings, Simulation};

use super::unknowns::Unknown;
use crate::Failure;
use crate::comparison::{Comparison, Sample};
use crate::log::LogSummary;
use crate::replay::{Replay, Stored};

/// The degrees of freedom of Student's t, which is the robust loss. Lange, Little and Taylor (1989) advise 4.
pub const FREEDOM: f64 = 4.0;
const SCALE_ITERATIONS: usize = 20;
/// No signal counts as more exact than this share of its swing, which is about the solver's error. In a short window
/// the share is larger, so that a signal which has not yet moved cannot outweigh the others.
const FINEST: f64 = 1e-4;
const FINEST_IN_WINDOW: f64 = 1e-2;
/// Steps between two looks at whether the fit is to stop.
const LOOK_PERIOD: u64 = 4096;

/// Hears of the share of the fit that is done, if that is known, and may stop it.
pub type Tick<'t> = &'t (dyn Fn(Option<f64>) -> Result<(), Failure> + Sync);

pub struct Problem<'a> {
    pub model: &'a Model,
    pub settings: Settings,
    /// Every parameter, as it was given.
    pub params: &'a [f64],
    pub logs: Vec<(LogSummary, Stored)>,
    /// The parameters to fit, and after them each log's starting state.
    pub unknowns: Vec<Unknown>,
    pub param_count: usize,
    pub states: Vec<Independent>,
    pub is_robust: bool,
    /// For each signal, how much it moves in the logs, in units of its sensor's noise.
    pub swings: Vec<f64>,
    pub tick: Tick<'a>,
}

/// A part of the problem.
#[derive(Clone)]
pub struct Scope {
    /// How many of the unknowns, from the first, may change.
    pub free: usize,
    /// How long each log is followed.
    pub durations: Vec<f64>,
    pub is_whole: bool,
}

/// A run through each log.
#[derive(Clone)]
pub struct Trial {
    pub values: Vec<f64>,
    pub samples: Vec<Sample>,
    /// Where each log's samples end.
    pub ends: Vec<usize>,
    /// For each sample, the reciprocal of its variance. The robust loss lowers that of an outlier.
    pub weights: Vec<f64>,
    /// Twice the negative logarithm of the likelihood, but for a constant.
    pub cost: f64,
    pub warnings: Vec<String>,
}

impl Problem<'_> {
    pub fn params_at(&self, values: &[f64]) -> Vec<f64> {
        let mut params = self.params.to_vec();
        self.unknowns
            .iter()
            .zip(values)
            .for_each(|(unknown, value)| unknown.param().into_iter().for_each(|at| params[at] = *value));
        params
    }

    pub fn start(&self, values: &[f64], log: usize) -> Result<Simulation<Model>, Failure> {
        let mut simulation = Simulation::start(self.model.clone(), &self.params_at(values))?;
        simulation.set_settings(self.settings)?;
        let moves = &values[self.param_count + log * self.states.len()..][..self.states.len()];
        Ok(if moves.iter().all(|amount| *amount == 0.0) {
            simulation
        } else {
            simulation.moved(&self.states, moves)?
        })
    }

    pub fn run(&self, values: &[f64], scope: &Scope) -> Result<Trial, Failure> {
        let (mut samples, mut ends, mut warnings, step) = (Vec::new(), Vec::new(), Vec::new(), self.settings.step);
        for (index, ((log, stored), &duration)) in self.logs.iter().zip(&scope.durations).enumerate() {
            let mut comparison = Comparison::new(Box::new(self.start(values, index)?), log);
            let mut replay = Replay::begin(log, Some(stored), step, &mut comparison)?;
            let (steps, whole) = steps_in(duration, step);
            for count in 1..=steps {
                replay.advance((count == steps && !whole).then_some(duration - replay.now), &mut comparison)?;
                if count.is_multiple_of(LOOK_PERIOD) {
                    (self.tick)(None)?;
                }
            }
            warnings.extend(
                comparison.simulation.warnings_after(duration).iter().map(|warning| log.clock.warning(warning)),
            );
            warnings.extend(comparison.warnings());
            samples.append(&mut comparison.samples);
            ends.push(samples.len());
        }
        let (weights, misfit) = self.weigh(&samples, if scope.is_whole { FINEST } else { FINEST_IN_WINDOW });
        // A start that the log does not show stays near the model's own.
        let doubt = self
            .unknowns
            .iter()
            .zip(values)
            .skip(self.param_count)
            .map(|(unknown, value)| (value / unknown.size).powi(2));
        match misfit + doubt.sum::<f64>() {
            cost if cost.is_finite() => Ok(Trial { values: values.to_vec(), samples, ends, weights, cost, warnings }),
            _ => Err("the model's signals are not finite".into()),
        }
    }

    /// Gives each sample's weight, and the cost of them all.
    fn weigh(&self, samples: &[Sample], finest: f64) -> (Vec<f64>, f64) {
        let mut counts = vec![0.0; self.swings.len()];
        samples.iter().for_each(|sample| counts[sample.signal] += 1.0);
        let square = |sample: &Sample| {
            (sample.residual() / sample.noise).powi(2)
                + (finest * self.swings.get(sample.signal).unwrap_or(&0.0)).powi(2)
                + 1e-100
        };
        let share = |square: f64, variance: f64| {
            if self.is_robust { (FREEDOM + 1.0) / (FREEDOM + square / variance) } else { 1.0 }
        };
        let mut variances = vec![f64::INFINITY; counts.len()];
        for _ in 0..if self.is_robust { SCALE_ITERATIONS } else { 1 } {
            // Dividing by the shares and not the count has the same fixed point, and reaches it sooner (Kent and others, 1994).
            let mut sums = vec![[0.0; 2]; counts.len()];
            for sample in samples {
                let (sum, share) = (&mut sums[sample.signal], share(square(sample), variances[sample.signal]));
                *sum = [sum[0] + share * square(sample), sum[1] + share];
            }
            variances = sums.iter().map(|sum| sum[0] / sum[1]).collect();
        }
        let mut cost: f64 =
            counts.iter().zip(&variances).filter(|it| *it.0 > 0.0).map(|(count, variance)| count * variance.ln()).sum();
        if self.is_robust {
            cost += samples
                .iter()
                .map(|it| (FREEDOM + 1.0) * (square(it) / variances[it.signal] / FREEDOM).ln_1p())
                .sum::<f64>();
        }
        let weight =
            |it: &Sample| share(square(it), variances[it.signal]) / (variances[it.signal] * it.noise * it.noise);
        (samples.iter().map(weight).collect(), cost)
    }
}

impl Trial {
    /// The places of each log's samples.
    pub fn logs(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        [0].iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }

    /// One signal's samples, by their places.
    pub fn places(&self, signal: usize) -> Vec<usize> {
        (0..self.samples.len()).filter(|&place| self.samples[place].signal == signal).collect()
    }
}

pub fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (count, squares) = values.fold((0.0, 0.0), |(count, squares), value| (count + 1.0, squares + value * value));
    if count > 0.0 { f64::sqrt(squares / count) } else { 0.0 }
}
