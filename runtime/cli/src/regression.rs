//! Fits parameters to a log by Levenberg and Marquardt's method, on exact sensitivities.
//!
//! Each signal is weighted by its own residuals, which is the likeliest fit when the size of each
//! one's noise is unknown. A run keeps only sums, so memory does not grow with the log.

use flatmech_core::generic::{Model, Sensitivities};
use flatmech_core::internal::{find, steps_in};
use flatmech_core::{Error, Settings};
use flatmech_layout::Variable;
use nalgebra::{DMatrix, DVector};

use crate::Failure;
use crate::log::LogSource;
use crate::replay::{Follower, LogSummary};
use crate::summary::short;

const MOST_ITERATIONS: usize = 60;
const FIRST_DAMPING: f64 = 1e-4;
const MOST_DAMPING: f64 = 1e6;
/// The search ends when its next move is this many standard errors long, squared.
const SETTLED: f64 = 1e-2;
/// No signal counts as more exact than this share of its own size, which is about the solver's error.
const FINEST: f64 = 1e-5;
/// The least eigenvalue of a scaled normal matrix that still tells its parameters apart.
const DISTINCT: f64 = 1e-12;

pub struct Problem<'a> {
    model: &'a Model,
    adjust: &'a (dyn Fn(Settings) -> Settings + Sync),
    duration: f64,
    pub summary: LogSummary,
    /// The signals that the log may hold, and the place of each among the sensors and then the outputs.
    pub variables: Vec<Variable>,
    signals: Vec<usize>,
    pub chosen: Vec<usize>,
}

/// Hears of the share of one pass through the log that is done, and may stop the fit.
type Tick<'t> = &'t dyn Fn(f64) -> Result<(), Failure>;

pub struct Solution {
    /// All of the model's.
    pub params: Vec<f64>,
    /// Of the chosen ones.
    pub covariance: DMatrix<f64>,
    /// Each signal's number of samples, and its root mean square residual.
    pub residuals: Vec<(u64, f64)>,
    pub iterations: usize,
    /// The warnings of the run with the fitted values. Those of trials on the way do not matter.
    pub doubts: Vec<String>,
}

/// One signal's sums over a run. All but `plain` are in units of the sensor's noise, if it has one.
#[derive(Clone)]
struct Sums {
    count: u64,
    plain: f64,
    residuals: f64,
    samples: f64,
    gradient: DVector<f64>,
    normal: DMatrix<f64>,
}

impl Sums {
    fn variance(&self) -> f64 {
        ((self.residuals + FINEST * FINEST * self.samples) / self.count.max(1) as f64).max(1e-100)
    }
}

/// The normal equations with a unit diagonal, and each parameter's scale.
struct Scaled {
    normal: DMatrix<f64>,
    gradient: DVector<f64>,
    scales: DVector<f64>,
}

struct Pass<'a> {
    run: Sensitivities,
    signals: &'a [usize],
    sums: Vec<Sums>,
}

impl Follower for Pass<'_> {
    fn follow(&mut self, duration: f64, inputs: &[f64]) -> Result<(), Error> {
        self.run.advance_holding(duration, inputs)
    }

    fn observe(&mut self, samples: &[f64]) -> Result<(), Error> {
        let (readings, noises) = self.run.sensor_values().split_at(self.run.sensor_values().len() / 2);
        let mut expected = [readings, &vec![0.0; self.run.simulation().output_list().len()]].concat();
        self.run.simulation().output_values(&mut expected[readings.len()..]);
        for ((sums, &signal), sample) in self.sums.iter_mut().zip(self.signals).zip(samples).filter(|it| !it.1.is_nan())
        {
            let (residual, noise) = (sample - expected[signal], noises.get(signal).unwrap_or(&1.0));
            let slopes = DVector::from_iterator(sums.gradient.len(), self.run.signal_slopes(signal)) / *noise;
            sums.count += 1;
            sums.plain += residual * residual;
            sums.residuals += (residual / noise).powi(2);
            sums.samples += (sample / noise).powi(2);
            sums.gradient.axpy(residual / noise, &slopes, 1.0);
            sums.normal.ger(1.0, &slopes, &slopes, 1.0);
        }
        Ok(())
    }
}

/// Twice the negative logarithm of the likelihood, but for a constant.
fn cost(sums: &[Sums]) -> f64 {
    sums.iter().map(|sums| sums.count as f64 * sums.variance().ln()).sum()
}

impl<'a> Problem<'a> {
    /// Without `names`, it fits the parameters that the model marks with `estimate`.
    pub fn new(
        model: &'a Model,
        log: LogSource,
        names: &[String],
        adjust: &'a (dyn Fn(Settings) -> Settings + Sync),
        duration: Option<f64>,
    ) -> Result<Self, Failure> {
        let (description, mut chosen) = (&model.checked().description, Vec::new());
        for name in names {
            let param = find("parameter", name, &description.params)?;
            chosen.extend((!chosen.contains(&param)).then_some(param));
        }
        if chosen.is_empty() {
            // The start solves for a guess anew in each run.
            let marked = description.estimated.iter().map(|estimated| estimated.param);
            chosen.extend(marked.filter(|&param| description.params[param].guess_size.is_none()));
        }
        if chosen.is_empty() {
            return Err("name the parameters to fit, as in --estimate mass,friction".into());
        }
        let all = description.sensors.iter().chain(description.outputs.iter()).enumerate();
        let is_first = |(index, signal): &(usize, &Variable)| {
            *index < description.sensors.len() || description.sensors.iter().all(|sensor| sensor.name != signal.name)
        };
        let (signals, variables): (Vec<usize>, Vec<_>) =
            all.filter(is_first).map(|(index, it)| (index, it.clone())).unzip();
        let summary = LogSummary::of(log, description, &variables)?;
        Ok(Self { model, adjust, duration: duration.unwrap_or(summary.duration), summary, variables, signals, chosen })
    }

    /// Gives each signal's sums, and the run's warnings.
    fn run(&self, params: &[f64], tick: Tick<'_>) -> Result<(Vec<Sums>, Vec<String>), Failure> {
        let (mut run, count) = (Sensitivities::start(self.model, params, &self.chosen)?, self.chosen.len());
        run.set_settings((self.adjust)(run.simulation().settings()))?;
        let (step, duration) = (run.simulation().settings().step, self.duration);
        let (gradient, normal) = (DVector::zeros(count), DMatrix::zeros(count, count));
        let sums =
            vec![Sums { count: 0, plain: 0.0, residuals: 0.0, samples: 0.0, gradient, normal }; self.signals.len()];
        let mut doubts = self.model.start_warnings(run.simulation().point());
        let mut pass = Pass { run, signals: &self.signals, sums };
        let (mut replay, (steps, whole)) = (self.summary.replay(step, &mut pass)?, steps_in(duration, step));
        for index in 1..=steps {
            replay.advance((index == steps && !whole).then_some(duration - replay.now), &mut pass)?;
            tick(index as f64 / steps as f64)?;
        }
        doubts.extend(pass.run.simulation().warnings_after(duration).map(|warning| warning.to_string()));
        match cost(&pass.sums).is_finite() && pass.sums.iter().all(|sums| sums.normal.sum().is_finite()) {
            true => Ok((pass.sums, doubts)),
            false => Err("the residuals or their derivatives are not finite".into()),
        }
    }

    fn name(&self, index: usize) -> &str {
        &self.model.checked().description.params[self.chosen[index]].name
    }

    fn normal_equations(&self, sums: &[Sums]) -> Result<Scaled, Failure> {
        let normal: DMatrix<f64> = sums.iter().map(|sums| &sums.normal / sums.variance()).sum();
        let gradient: DVector<f64> = sums.iter().map(|sums| &sums.gradient / sums.variance()).sum();
        if let Some(idle) = normal.diagonal().iter().position(|entry| *entry == 0.0) {
            return Err(format!("nothing in the log depends on `{}`, so it cannot be fitted", self.name(idle)).into());
        }
        let scales = normal.diagonal().map(|entry| entry.sqrt().recip());
        let normal = normal.component_mul(&(&scales * scales.transpose()));
        let spectrum = normal.clone().symmetric_eigen();
        let weakest = spectrum.eigenvalues.imin();
        if spectrum.eigenvalues[weakest] < DISTINCT {
            let tangled = (0..scales.len()).filter(|&index| spectrum.eigenvectors[(index, weakest)].abs() > 0.01);
            let names: Vec<&str> = tangled.map(|index| self.name(index)).collect();
            return Err(format!("the log cannot tell `{}` apart; fit fewer of them", names.join("` and `")).into());
        }
        Ok(Scaled { normal, gradient: gradient.component_mul(&scales), scales })
    }

    pub fn solve(&self, mut params: Vec<f64>, tick: Tick<'_>) -> Result<Solution, Failure> {
        let ((mut sums, mut doubts), mut damping, count) = (self.run(&params, tick)?, FIRST_DAMPING, self.chosen.len());
        let samples = sums.iter().map(|sums| sums.count).sum::<u64>() as f64;
        if samples <= count as f64 {
            return Err(format!("{samples} samples are too few to fit {count} parameters").into());
        }
        let mut obstacle = String::new();
        for iterations in 0..MOST_ITERATIONS {
            tick(0.0)?;
            let Scaled { normal, gradient, scales } = self.normal_equations(&sums)?;
            let inverse = |damping: f64| {
                (&normal + DMatrix::identity(count, count) * damping)
                    .try_inverse()
                    .ok_or("the normal equations are singular")
            };
            // The solver's own error can stop the descent a little short, which is harmless within a standard error.
            let remaining = gradient.dot(&(inverse(0.0)? * &gradient));
            if remaining < SETTLED || remaining < 1.0 && damping > 1.0 {
                let covariance =
                    inverse(0.0)?.component_mul(&(&scales * scales.transpose())) * (samples / (samples - count as f64));
                let residuals = sums.iter().map(|sums| (sums.count, (sums.plain / sums.count as f64).sqrt())).collect();
                return Ok(Solution { params, covariance, residuals, iterations, doubts });
            }
            if damping > MOST_DAMPING {
                break;
            }
            let (change, mut trial) = ((inverse(damping)? * &gradient).component_mul(&scales), params.clone());
            self.chosen.iter().zip(&change).for_each(|(&param, change)| trial[param] += change);
            match self.run(&trial, tick) {
                Ok(better) if cost(&better.0) < cost(&sums) => {
                    (params, (sums, doubts), damping) = (trial, better, damping / 10.0)
                }
                worse => {
                    obstacle = worse.err().map_or(String::new(), |failure| format!("; a step further, {failure}"));
                    damping = (10.0 * damping).max(0.1);
                }
            }
        }
        let reached = (0..count).map(|index| format!("{} = {}", self.name(index), short(params[self.chosen[index]])));
        Err(format!("the fit does not converge; it stopped at {}{obstacle}", reached.collect::<Vec<_>>().join(", "))
            .into())
    }
}
