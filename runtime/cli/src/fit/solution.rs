//! Sets a fit up, and judges where it ends.

use flatmech_core::generic::Model;
use flatmech_core::{Settings, Simulation};
use flatmech_dsl::shown_unit;
use flatmech_layout::Variable;
use nalgebra::DMatrix;

use super::descent::{Minimum, Quadratic, limits, reach};
use super::problem::{Problem, Scope, Tick, Trial, rms};
use super::search::{Search, Start};
use super::slopes::Slopes;
use super::uncertainty::{Undetermined, covariance};
use super::unknowns::Unknown;
use crate::Failure;
use crate::comparison::{Errors, difference};
use crate::log::{LogSource, LogSummary, Signal, Wanted, listed};
use crate::replay::Stored;
use crate::summary::short;

/// A signal's swing is at least this share of its size, so that one which stands still has a scale too.
const LEAST_SWING: f64 = 1e-2;
/// Residuals this many times the declared noise get a warning.
const FAR_ABOVE_NOISE: f64 = 3.0;
/// A residual is a spike if it is this many times the median one, and its neighbours are not.
const SPIKE: f64 = 15.0;
/// A fit has not converged if its next step is longer than this many standard errors, and this share of the value.
const UNSETTLED: (f64, f64) = (3.0, 0.01);
/// Parameters that are correlated more than this get a note.
const ALIKE: f64 = 0.99;

pub struct Request<'a> {
    pub model: &'a Model,
    pub settings: Settings,
    pub params: &'a [f64],
    pub logs: Vec<LogSource>,
    /// Each is `NAME` or `NAME=LOW..HIGH`.
    pub estimate: &'a [String],
    pub duration: Option<f64>,
    /// Without one, the start is fitted if the logs call for that.
    pub start: Option<Start>,
    pub is_robust: bool,
}

pub struct Solution {
    /// All of the model's, and the places of the fitted ones.
    pub params: Vec<f64>,
    pub fitted: Vec<usize>,
    pub covariance: DMatrix<f64>,
    /// The root mean square residual of each signal that the logs hold.
    pub residuals: Vec<(String, f64)>,
    pub iterations: usize,
    /// Those of the run with the fitted values. Those of trials on the way do not matter.
    pub warnings: Vec<String>,
    pub summary: String,
}

impl Request<'_> {
    pub fn solve(self, tick: Tick<'_>) -> Result<Solution, Failure> {
        let Self { model, settings, params, .. } = self;
        let description = &model.checked().description;
        let mut unknowns = Unknown::params(description, params, self.estimate)?;
        let read = |source| {
            let log = LogSummary::of_whole(source, description, Wanted::Measurements)?;
            Stored::of(&log).map(|stored| (log, stored))
        };
        let logs = self.logs.into_iter().map(read).collect::<Result<Vec<_>, Failure>>()?;
        let durations =
            logs.iter().map(|(log, _)| self.duration.map_or(log.duration, |it| it.min(log.duration))).collect();
        let (param_count, swings) =
            (unknowns.len(), vec![0.0; logs.first().ok_or("give at least one log")?.0.signals.len()]);
        let mut first = params.to_vec();
        unknowns.iter().for_each(|unknown| unknown.param().into_iter().for_each(|param| first[param] = unknown.first));

        let start = Simulation::start(model.clone(), &first)?;
        // A first guess may be far off, so only the fitted run can say more of a log's units than its first row does.
        let mut warnings: Vec<String> = logs.iter().flat_map(|(log, _)| log.warnings_at(&start)).collect();
        let states = match self.start {
            Some(Start::Model) => Vec::new(),
            Some(Start::Fitted) => start.independent_states()?,
            None => start.independent_states().unwrap_or_default(),
        };
        let mut values = vec![0.0; start.state_count()];
        start.state_values(&mut values);
        unknowns.extend(
            logs.iter()
                .flat_map(|_| states.iter().map(|state| Unknown::start(description, state, values[state.index]))),
        );
        let mut problem = Problem {
            model,
            settings,
            params,
            logs,
            unknowns,
            param_count,
            states,
            is_robust: self.is_robust,
            swings,
            tick,
        };
        let whole = Scope { free: param_count, durations, is_whole: true };

        let values: Vec<f64> = problem.unknowns.iter().map(|unknown| unknown.first).collect();
        let first = problem.run(&values, &whole).map_err(|failure| {
            format!("the fit cannot begin, as the run with {} fails: {failure}", problem.reached(&values))
        })?;
        if first.samples.len() <= param_count {
            return Err(format!("{} samples are too few to fit {param_count} parameters", first.samples.len()).into());
        }
        problem.swings = (0..problem.swings.len()).map(|signal| swing(&first, signal)).collect();
        let judged = Search::new(&problem, &whole, &first)
            .run(self.start)
            .and_then(|(minimum, free)| problem.judge(minimum, &Scope { free, ..whole }));
        // A log in the wrong unit is the true cause of whatever follows.
        let mut solution =
            judged.map_err(|failure| warnings.iter().fold(failure.to_string(), |text, it| format!("{text}; {it}")))?;
        solution.warnings.retain(|warning| !warnings.contains(warning));
        warnings.append(&mut solution.warnings);
        Ok(Solution { warnings, ..solution })
    }
}

fn swing(trial: &Trial, signal: usize) -> f64 {
    let values: Vec<f64> =
        trial.places(signal).iter().map(|&at| trial.samples[at].measured / trial.samples[at].noise).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    rms(values.iter().map(|value| value - mean)).max(LEAST_SWING * rms(values.iter().copied()))
}

/// A value in the unit that people use for it.
fn shown(variable: &Variable, value: f64) -> String {
    let (name, unit) = shown_unit(variable, value.abs());
    format!("{} {name}", short(unit.express(value))).trim_end().to_owned()
}

impl Problem<'_> {
    fn variable(&self, index: usize) -> &Variable {
        &self.model.checked().description.params[self.unknowns[index].param().unwrap_or_default()]
    }

    fn reached(&self, values: &[f64]) -> String {
        let each = (0..self.param_count)
            .map(|index| format!("{} = {}", self.unknowns[index].name, shown(self.variable(index), values[index])));
        each.collect::<Vec<_>>().join(", ")
    }

    /// An input without a column is the likeliest reason why a fit goes wrong.
    fn missing_inputs(&self) -> Option<String> {
        let (log, _) = self.logs.iter().find(|(log, _)| log.is_logged.contains(&false))?;
        let names: Vec<&str> = log.inputs.iter().zip(&log.is_logged).filter(|it| !it.1).map(|it| &*it.0.name).collect();
        let instead =
            if self.model.checked().description.duration.is_some() { "the model's cycle" } else { "the default" };
        let unused = if log.ignored.is_empty() {
            String::new()
        } else {
            format!("; if it is among {}, say so with --column", listed(&log.ignored))
        };
        Some(format!(
            "`{}` has no column for the input {}, so {instead} was used{unused}",
            log.source.path.display(),
            listed(&names)
        ))
    }

    fn refusal(&self, trial: &Trial, undetermined: Undetermined) -> String {
        let cause = match (undetermined, self.missing_inputs()) {
            (Undetermined::Idle(index), Some(missing)) => {
                format!("{missing}; without it, `{}` has no effect", self.unknowns[index].name)
            }
            (Undetermined::Idle(index), None) => {
                format!("nothing in the log depends on `{}`, so it cannot be fitted", self.unknowns[index].name)
            }
            (Undetermined::Tangled(indices), _) => {
                let names: Vec<&str> = indices.iter().map(|&index| self.unknowns[index].name.as_str()).collect();
                format!("the log cannot tell `{}` apart; fit fewer of them", names.join("` and `"))
            }
        };
        format!("{cause}; the fit stopped at {}", self.reached(&trial.values))
    }

    fn judge(&self, Minimum { trial, iterations, obstacle }: Minimum, scope: &Scope) -> Result<Solution, Failure> {
        let (mut nudges, count) = (Slopes::new(self), self.param_count);
        let mut slopes = nudges.at(&trial, scope, true)?;
        let quadratic = Quadratic::new(self, &trial, &nudges, &mut slopes);
        let scaled = covariance(self, &trial, &quadratic, &slopes).map_err(|cause| self.refusal(&trial, cause))?;
        let covariance =
            DMatrix::from_fn(count, count, |i, j| scaled[(i, j)] * quadratic.scales[i] * quadratic.scales[j]);
        let ends = reach(self, &trial.values, &quadratic.scales);
        let step = quadratic.step(f64::EPSILON, &limits(&ends, &trial.values, &quadratic.scales));
        let unsettled = (0..count).find(|&i| step[i].abs() > (UNSETTLED.0 * scaled[(i, i)].sqrt()).max(UNSETTLED.1));
        if let Some((_, obstacle)) = unsettled.zip(obstacle) {
            return Err(format!(
                "the fit does not converge; it stopped at {}; a step further, {obstacle}",
                self.reached(&trial.values)
            )
            .into());
        }

        let mut warnings = self.model.start_warnings(self.start(&trial.values, 0)?.point());
        warnings.extend(trial.warnings.iter().cloned());
        warnings.extend(unsettled.map(|index| {
            format!(
                "the fit stopped before `{}` had settled, as the cost is rough there; try a tighter tolerance",
                self.unknowns[index].name
            )
        }));
        let mut summary: String = self.logs.iter().map(|(log, _)| log.notes.as_str()).collect();
        let mut residuals = Vec::new();
        for (index, signal) in self.logs[0].0.signals.iter().enumerate() {
            let mut errors = Errors::default();
            trial.places(index).iter().for_each(|&at| errors.add(&trial.samples[at]));
            if errors.count > 0 {
                let (name, size) = (&signal.variable.name, difference(&signal.variable, errors.rms()));
                summary += &format!("  residual      {name}: {size} rms in {} samples\n", errors.count);
                residuals.push((name.to_string(), errors.rms()));
                warnings.extend(self.residual_warning(&trial, index, signal));
            }
        }
        for index in 0..count {
            let (variable, value, error) =
                (self.variable(index), trial.values[index], covariance[(index, index)].sqrt());
            let (name, spread) = (&variable.name, short(error / shown_unit(variable, value.abs()).1.scale));
            summary += &format!("  fitted        {name} = {}, standard error {spread}\n", shown(variable, value));
            if let Some(side) = ends[index].iter().position(|end| (end - value).abs() <= 1e-9 * quadratic.scales[index])
            {
                let side = ["lower", "upper"][side];
                warnings.push(format!(
                    "`{name}` ends on its {side} bound, {}; the log asks for a value beyond it",
                    shown(variable, value)
                ));
            } else if error > quadratic.scales[index] {
                warnings
                    .push(format!("the log says little about `{name}`, whose standard error is larger than its value"));
            }
            for other in (0..index)
                .filter(|&other| covariance[(index, other)].abs() > ALIKE * error * covariance[(other, other)].sqrt())
            {
                summary +=
                    &format!("  note          the log hardly tells `{name}` from `{}`\n", self.unknowns[other].name);
            }
        }
        for log in (0..self.logs.len()).filter(|_| scope.free > count) {
            let start = self.start(&trial.values, log)?;
            let mut values = vec![0.0; start.state_count()];
            start.state_values(&mut values);
            let each: Vec<String> =
                self.states.iter().map(|state| format!("{} = {}", state.name, short(values[state.index]))).collect();
            summary += &format!("  fitted start  {}, in SI\n", each.join(", "));
        }
        let fitted = self.unknowns.iter().filter_map(Unknown::param).collect();
        Ok(Solution {
            params: self.params_at(&trial.values),
            fitted,
            covariance,
            residuals,
            iterations,
            warnings,
            summary,
        })
    }

    fn residual_warning(&self, trial: &Trial, index: usize, signal: &Signal) -> Option<String> {
        let sizes: Vec<f64> = trial
            .places(index)
            .iter()
            .map(|&at| (trial.samples[at].residual() / trial.samples[at].noise).abs())
            .collect();
        let (mut sorted, name) = (sizes.clone(), &signal.variable.name);
        let median = *sorted.select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1;
        let spikes = sizes.windows(3).filter(|near| near[1] > SPIKE * median.max(near[0]).max(near[2]));
        let (spiked, size) = (spikes.map(|near| near[1] * near[1]).sum::<f64>(), rms(sizes.iter().copied()));
        if !self.is_robust && spiked > 0.5 * size * size * sizes.len() as f64 && size > 1e-3 * self.swings[index] {
            return Some(format!(
                "`{name}` has spikes, which pull the fit towards them; use a robust loss, with --robust"
            ));
        }
        // The median of a normal residual's size is 0.6745 of its standard deviation.
        let size = if self.is_robust { median / 0.6745 } else { size };
        (signal.noise.is_some() && size > FAR_ABOVE_NOISE).then(|| {
            let cause = self.missing_inputs().unwrap_or_else(|| "check the units, or fit more parameters".to_owned());
            format!(
                "the residuals of `{name}` are {size:.1} times its declared noise, so the model lacks something, and the \
                 fitted values may make up for that; {cause}"
            )
        })
    }
}
