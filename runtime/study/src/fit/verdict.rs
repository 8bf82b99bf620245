//! Judges where a fit has ended, and puts that in words.

use flatmech_dsl::shown_unit;

use super::Fitted;
use super::descent::{Minimum, limits, reach};
use super::problem::{Problem, Scope};
use super::quadratic::Quadratic;
use super::search::Search;
use super::series::{Series, rms};
use super::uncertainty::covariance;
use super::unknowns::{Kind, Unknown, table_of};
use crate::beginning::value_of;
use crate::error::Result;
use crate::log::Signal;
use crate::run::worded;
use crate::wording::{Remedy, difference, listed, short, shown};
use crate::{Found, Start};

/// Residuals this many times the declared noise get a warning.
const FAR_ABOVE_NOISE: f64 = 3.0;
/// A residual is a spike if it is this many times the median one, and its neighbours are not.
const SPIKE: f32 = 15.0;
/// A fit has not converged if its next step is longer than this many standard errors, and this share of the value.
const UNSETTLED: (f64, f64) = (3.0, 0.01);
/// Parameters that are correlated more than this get a note.
const ALIKE: f64 = 0.99;

impl Problem<'_> {
    fn log_name(&self, unknown: &Unknown) -> Option<String> {
        unknown.log.map(|log| self.cases[log].log.path.display().to_string())
    }

    /// An unknown's name, with the log to which alone it belongs.
    fn title(&self, index: usize) -> String {
        let unknown = &self.unknowns[index];
        self.log_name(unknown)
            .map_or(unknown.variable.name.to_string(), |log| format!("{} of {log}", unknown.variable.name))
    }

    pub fn reached(&self, values: &[f64]) -> String {
        let each = (0..self.param_count)
            .map(|at| format!("{} = {}", self.title(at), shown(&self.unknowns[at].variable, values[at])));
        each.collect::<Vec<_>>().join(", ")
    }

    /// The parameters and the offsets, then the whole of each start that has been fitted, and what each log was given.
    pub fn found(&self, values: &[f64]) -> Result<Vec<Found>> {
        let each = self.unknowns.iter().zip(values);
        let mut found: Vec<Found> = each
            .clone()
            .take(self.param_count)
            .map(|(it, value)| Found::new(&it.variable, *value, self.log_name(it)))
            .collect();
        for log in 0..self.cases.len() {
            let own = each.clone().skip(self.param_count).filter(|it| it.0.log == Some(log));
            if self.cases[log].log.start == Some(Start::Fitted) || own.clone().any(|it| *it.1 != 0.0) {
                let start = self.origin(&self.study_at(values, Some(log))?, values, log, 0)?.simulation;
                for (unknown, state) in own.map(|it| it.0).zip(&self.states.list) {
                    found.push(Found::new(
                        &unknown.variable,
                        start.shown_value(state, value_of(&start, state)),
                        self.log_name(unknown),
                    ));
                }
            }
        }
        for case in &self.cases {
            let log = Some(case.log.path.display().to_string());
            for (name, value) in &case.log.own {
                if found.iter().all(|it| it.name != *name || it.log != log) {
                    found.push(Found {
                        standard_error: Some(0.0),
                        ..Found::new(&self.study.variable(name)?, *value, log.clone())
                    });
                }
            }
        }
        Ok(found)
    }

    /// An input without a column is the likeliest reason why a fit goes wrong.
    fn missing_inputs(&self) -> Option<String> {
        let log = self.cases.iter().map(|case| &case.log).find(|log| !log.unlogged().is_empty())?;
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
        let logs = self.study.in_parallel(&scope.durations, |log| {
            let mut course = self.course(values, scope, log, 0)?;
            let mut warnings =
                if log == 0 { self.study.model().start_warnings(course.simulation().point()) } else { Vec::new() };
            course.each_sample(|_, _| {})?;
            let place = if self.cases.len() > 1 {
                format!("`{}`: ", self.cases[log].log.path.display())
            } else {
                String::new()
            };
            warnings.extend(course.warnings().map(|warning| place.clone() + &worded(&warning, course.log())));
            warnings.extend(course.comparison.iter().flat_map(|comparison| comparison.warnings()));
            Ok(warnings)
        })?;
        Ok(logs.concat())
    }

    pub fn judge(
        &self,
        Minimum { trial, obstacle, .. }: &Minimum,
        scope: &Scope,
        search: &Search<'_>,
    ) -> Result<Fitted> {
        let (quadratic, values, count) = (Quadratic::at(self, trial, scope, true)?, &trial.values, self.param_count);
        let (of_levels, pulls) = covariance(self, trial, &quadratic);
        let scale = |at: usize| self.unknowns[at].scale(values[at]);
        let covariance = |i: usize, j: usize| of_levels[(i, j)] * scale(i) * scale(j);
        let ends = reach(self, values, scope.free)?;
        let step = quadratic.step(f64::EPSILON, &limits(self, &ends, values));
        let unsettled = (0..count).find(|&i| step[i].abs() > (UNSETTLED.0 * of_levels[(i, i)].sqrt()).max(UNSETTLED.1));
        if let Some((_, obstacle)) = unsettled.zip(obstacle.as_ref()).filter(|_| !search.is_late) {
            return Err(format!(
                "the fit does not converge; it stopped at {}; a step further, {obstacle}",
                self.reached(values)
            )
            .into());
        }

        let mut warnings = self.run_warnings(values, scope)?;
        warnings.extend(unsettled.map(|index| match (search.is_late, self.title(index)) {
            (true, name) => format!("the time was up before `{name}` had settled; fit again from these values"),
            (false, name) => format!(
                "the fit stopped before `{name}` had settled, as the cost is rough there; try a tighter tolerance"
            ),
        }));
        let mut notes: String = self.cases.iter().map(|case| case.log.notes.as_str()).collect();
        let placed = self.cases.iter().filter(|case| case.is_from_first_row).count();
        if placed > 0 {
            notes += &format!("  start         from the first row, in {placed} of {} logs\n", self.cases.len());
        }
        let mut residuals = Vec::new();
        let signals = self.cases[0].log.signals.iter().zip(&trial.series).zip(&self.swings);
        for ((signal @ Signal { variable, .. }, series), &swing) in signals.filter(|it| it.0.1.len() > 0) {
            let size = rms(series.readings().map(|reading| reading[0]));
            notes += &format!(
                "  residual      {}: {} rms in {} samples\n",
                variable.name,
                difference(variable, size),
                series.len()
            );
            residuals.push((variable.name.to_string(), size));
            warnings.extend(self.residual_warning(signal, series, swing));
        }
        let mut found = self.found(values)?;
        for (index, unknown) in self.unknowns[..count].iter().enumerate() {
            let (name, value, error) =
                (self.title(index), shown(&unknown.variable, values[index]), covariance(index, index).sqrt());
            let spread = short(error / shown_unit(&unknown.variable, values[index].abs()).1.scale);
            notes += &format!("  fitted        {name} = {value}, standard error {spread}\n");
            found[index].standard_error = Some(error);
            // A table that begins at zero, as in a dead band, may well stay there.
            let may_press = !(table_of(self.study, &unknown.variable.name).is_some() && unknown.bounds[0] == 0.0);
            let place = pulls[index].and_then(|pull| {
                let on = ends[index].iter().position(|end| (end - values[index]).abs() <= 1e-9 * scale(index));
                // The prior is on a logarithm, and so keeps a value a little above zero.
                let is_near = may_press && values[index] + pull * scale(index) < unknown.bounds[0];
                match on {
                    Some(0) if may_press || values[index] != 0.0 => Some("on its lower"),
                    Some(1) => Some("on its upper"),
                    _ => is_near.then_some("near its lower"),
                }
            });
            if let Some(place) = place {
                warnings.push(format!("`{name}` ends {place} bound, {value}; the log asks for a value beyond it"));
            }
            for other in
                (0..index).filter(|&it| covariance(index, it).abs() > ALIKE * error * covariance(it, it).sqrt())
            {
                notes += &format!("  note          the log hardly tells `{name}` from `{}`\n", self.title(other));
            }
        }
        let starts = found[count..].iter().take_while(|it| it.standard_error.is_none()).count();
        for start in found[count..][..starts].chunk_by(|a, b| a.log == b.log) {
            let each =
                start.iter().map(|it| format!("{} = {}", &it.name[crate::beginning::PREFIX.len()..], short(it.value)));
            notes += &format!("  fitted start  {}, in SI\n", each.collect::<Vec<_>>().join(", "));
        }
        let undetermined: Vec<String> = (0..count).filter(|&at| pulls[at].is_none()).map(|at| self.title(at)).collect();
        if !undetermined.is_empty() {
            let (names, cause) =
                (listed(&undetermined), self.missing_inputs().map_or(String::new(), |it| format!("; {it}")));
            warnings.push(format!(
                "the logs do not determine {names}, so each stays as near its first value as they allow{cause}"
            ));
        }
        let shared =
            self.unknowns.iter().take_while(|it| it.log.is_none() && !matches!(it.kind, Kind::Start(_))).count();
        Ok(Fitted {
            names: found[..shared].iter().map(|it| it.name.clone()).collect(),
            values: values[..shared].to_vec(),
            covariance: (0..shared).map(|i| (0..shared).map(|j| covariance(i, j)).collect()).collect(),
            found,
            undetermined,
            residuals,
            iterations: search.iterations,
            warnings,
            notes,
        })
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
