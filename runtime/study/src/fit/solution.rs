//! Sets a fit up, and judges where it ends.

use flatmech_dsl::shown_unit;
use flatmech_layout::Variable;

use super::descent::{Minimum, Quadratic, limits, reach};
use super::problem::{Problem, Scope, Trial};
use super::search::Search;
use super::series::{Series, rms};
use super::slopes::Nudges;
use super::uncertainty::{Undetermined, covariance};
use super::unknowns::Unknown;
use super::{Fit, Fitted, Start};
use crate::error::Result;
use crate::log::{Signal, Wanted};
use crate::run::worded;
use crate::wording::{Remedy, difference, listed, short, shown};
use crate::{Source, Study};

/// Residuals this many times the declared noise get a warning.
const FAR_ABOVE_NOISE: f64 = 3.0;
/// A residual is a spike if it is this many times the median one, and its neighbours are not.
const SPIKE: f32 = 15.0;
/// A fit has not converged if its next step is longer than this many standard errors, and this share of the value.
const UNSETTLED: (f64, f64) = (3.0, 0.01);
/// Parameters that are correlated more than this get a note.
const ALIKE: f64 = 0.99;

impl Study {
    /// Fits parameters to logs of the model's sensors, outputs and inputs, starting from the study's own values.
    ///
    /// # Errors
    /// If a log cannot be read, the model cannot run with the first values, or the logs do not determine the parameters.
    pub fn fit(&self, logs: &[Source], fit: &Fit) -> Result<Fitted> {
        self.check()?;
        let unknowns = Unknown::params(self, fit)?;
        let read = |source| self.read(source, Wanted::Measurements).and_then(|log| log.check_whole().map(|()| log));
        let logs = logs.iter().map(read).collect::<Result<Vec<_>>>()?;
        if logs.is_empty() {
            return Err("give at least one log".into());
        }
        let durations = logs.iter().map(|log| self.duration.map_or(log.duration, |it| it.min(log.duration))).collect();
        let (param_count, states, swings) = (unknowns.len(), Vec::new(), Vec::new());
        let mut problem = Problem { study: self, logs, unknowns, param_count, states, is_robust: fit.robust, swings };
        let (whole, first) = (Scope { free: param_count, durations, is_whole: true }, problem.first_values());

        // A first guess may be far off, so only the fitted run can say more of a log's units than its first row does.
        let mut warnings = Vec::new();
        for log in 0..problem.logs.len() {
            warnings.extend(problem.course(&first, &whole, log)?.comparison.iter().flat_map(|it| it.first_warnings()));
        }
        let samples = problem.measure_swings(&whole).map_err(|error| {
            format!("the fit cannot begin, as the run with {} fails: {error}", problem.reached(&first))
        })?;
        if samples <= param_count {
            return Err(format!("{samples} samples are too few to fit {param_count} parameters").into());
        }
        problem.add_starts(fit.start)?;
        let found = Search::new(&problem, &whole).run(fit.start);
        let judged = found.and_then(|(minimum, free)| problem.judge(minimum, &Scope { free, ..whole }));
        self.progress.check()?;
        // A log in the wrong unit is the true cause of whatever follows.
        let mut fitted =
            judged.map_err(|error| warnings.iter().fold(error.to_string(), |text, it| format!("{text}; {it}")))?;
        fitted.warnings.retain(|warning| !warnings.contains(warning));
        warnings.append(&mut fitted.warnings);
        Ok(Fitted { warnings, ..fitted })
    }
}

impl Problem<'_> {
    /// Adds the unknowns of each log's starting state.
    fn add_starts(&mut self, choice: Option<Start>) -> Result<()> {
        let start = self.start(&self.first_values(), 0)?;
        self.states = match choice {
            Some(Start::Model) => Vec::new(),
            Some(Start::Fitted) => start.independent_states()?,
            None => start.independent_states().unwrap_or_default(),
        };
        let mut values = vec![0.0; start.state_count()];
        start.state_values(&mut values);
        let own = self.states.iter().map(|state| Unknown::start(self.study.description(), state, values[state.index]));
        self.unknowns.extend(self.logs.iter().flat_map(|_| own.clone()));
        Ok(())
    }

    fn variable(&self, index: usize) -> &Variable {
        &self.study.description().params[self.unknowns[index].param().unwrap_or_default()]
    }

    fn reached(&self, values: &[f64]) -> String {
        let each = (0..self.param_count)
            .map(|index| format!("{} = {}", self.unknowns[index].name, shown(self.variable(index), values[index])));
        each.collect::<Vec<_>>().join(", ")
    }

    /// An input without a column is the likeliest reason why a fit goes wrong.
    fn missing_inputs(&self) -> Option<String> {
        let log = self.logs.iter().find(|log| !log.unlogged().is_empty())?;
        let instead = if self.study.description().duration.is_some() { "the model's cycle" } else { "the default" };
        let unused = match log.ignored.is_empty() {
            true => String::new(),
            false => format!("; if it is among {}, {}", listed(&log.ignored), (self.study.advice)(Remedy::NameColumns)),
        };
        let (path, names) = (log.path.display(), listed(&log.unlogged()));
        Some(format!("`{path}` has no column for the input {names}, so {instead} was used{unused}"))
    }

    /// Those of the run with the fitted values. Those of trials on the way do not matter.
    fn run_warnings(&self, values: &[f64], scope: &Scope) -> Result<Vec<String>> {
        let mut warnings = self.study.model().start_warnings(self.start(values, 0)?.point());
        for log in 0..self.logs.len() {
            let mut course = self.course(values, scope, log)?;
            course.each_sample(|_| {})?;
            warnings.extend(course.warnings().map(|warning| worded(&warning, course.log())));
            warnings.extend(course.comparison.iter().flat_map(|comparison| comparison.warnings()));
        }
        Ok(warnings)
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

    fn judge(&self, Minimum { trial, iterations, obstacle }: Minimum, scope: &Scope) -> Result<Fitted> {
        let (slopes, count) = (Nudges::new(self).slopes(&trial, scope, true)?, self.param_count);
        let quadratic = Quadratic::new(self, &slopes);
        let scaled = covariance(self, &quadratic, &slopes).map_err(|cause| self.refusal(&trial, cause))?;
        drop(slopes);
        let row = |i: usize| (0..count).map(|j| scaled[(i, j)] * quadratic.scales[i] * quadratic.scales[j]).collect();
        let covariance: Vec<Vec<f64>> = (0..count).map(row).collect();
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

        let mut warnings = self.run_warnings(&trial.values, scope)?;
        warnings.extend(unsettled.map(|index| {
            format!(
                "the fit stopped before `{}` had settled, as the cost is rough there; try a tighter tolerance",
                self.unknowns[index].name
            )
        }));
        let mut summary: String = self.logs.iter().map(|log| log.notes.as_str()).collect();
        let mut residuals = Vec::new();
        let signals = self.logs[0].signals.iter().zip(&trial.series).zip(&self.swings);
        for ((signal @ Signal { variable, .. }, series), &swing) in signals.filter(|it| !it.0.1.residuals.is_empty()) {
            let (size, count) = (rms(series.places().map(|at| series.residual(at))), series.residuals.len());
            summary +=
                &format!("  residual      {}: {} rms in {count} samples\n", variable.name, difference(variable, size));
            residuals.push((variable.name.to_string(), size));
            warnings.extend(self.residual_warning(signal, series, swing));
        }
        for index in 0..count {
            let (variable, value, error) = (self.variable(index), trial.values[index], covariance[index][index].sqrt());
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
                .filter(|&other| covariance[index][other].abs() > ALIKE * error * covariance[other][other].sqrt())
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
        let names = self.unknowns[..count].iter().map(|unknown| unknown.name.clone()).collect();
        let values = trial.values[..count].to_vec();
        Ok(Fitted { names, values, covariance, residuals, iterations, warnings, notes: summary })
    }

    fn residual_warning(&self, signal: &Signal, series: &Series, swing: f64) -> Option<String> {
        let sizes: Vec<f32> = series.scaled().map(|scaled| scaled.abs() as f32).collect();
        let (mut sorted, name) = (sizes.clone(), &signal.variable.name);
        let median = *sorted.select_nth_unstable_by(sizes.len() / 2, f32::total_cmp).1;
        let spikes = sizes.windows(3).filter(|near| near[1] > SPIKE * median.max(near[0]).max(near[2]));
        let (spiked, size) = (spikes.map(|near| f64::from(near[1]).powi(2)).sum::<f64>(), rms(series.scaled()));
        if !self.is_robust && spiked > 0.5 * size * size * sizes.len() as f64 && size > 1e-3 * swing {
            let remedy = (self.study.advice)(Remedy::DiscountSpikes);
            return Some(format!("`{name}` has spikes, which pull the fit towards them; {remedy}"));
        }
        // The median of a normal residual's size is 0.6745 of its standard deviation.
        let size = if self.is_robust { f64::from(median) / 0.6745 } else { size };
        (signal.noise.is_some() && size > FAR_ABOVE_NOISE).then(|| {
            let cause = self.missing_inputs().unwrap_or_else(|| "check the units, or fit more parameters".to_owned());
            format!(
                "the residuals of `{name}` are {size:.1} times its declared noise, so the model lacks something, and the \
                 fitted values may make up for that; {cause}"
            )
        })
    }
}
