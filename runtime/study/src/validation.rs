//! Holds a model against logs that it was not fitted to.

use std::fmt;
use std::sync::Arc;

use flatmech_dsl::shown_unit;
use flatmech_layout::Variable;

use crate::beginning::{FirstRow, has_stored_start};
use crate::error::Result;
use crate::log::{Log, Wanted};
use crate::run::{Course, Machine, Residuals, worded};
use crate::{Source, Start, Study};

/// About as many points as a plot is wide.
const PLOTTED: usize = 600;

/// How far a model is from some logs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// In their order.
    pub logs: Vec<Checked>,
}

/// How far it is from one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The log's path or name.
    pub name: String,
    /// Whether the run began from the log's first row.
    pub is_from_first_row: bool,
    /// One for each signal that it holds.
    pub signals: Vec<Misfit>,
    /// The reasons to doubt the run.
    pub warnings: Vec<String>,
    /// Why it did not reach the log's end. It then has no signals.
    pub failure: Option<String>,
}

/// The model less the measurement, in SI.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Misfit {
    /// The sensor or the output.
    pub name: String,
    /// The root mean square.
    pub rms: f64,
    /// The mean.
    pub mean: f64,
    /// The largest in size.
    pub worst: f64,
    #[doc(hidden)]
    pub variable: Variable,
    /// The time, the measurement and the model's value where the two differ most, in each short piece of the log.
    #[doc(hidden)]
    pub points: Vec<[f64; 3]>,
}

impl Study {
    /// Runs the model on each log, across threads. One that says nothing of its start begins from its first row, if that
    /// is off the model's own start.
    ///
    /// # Errors
    /// If a log cannot be read. A run that fails is only listed as such.
    pub fn validate(&self, logs: &[Source]) -> Result<Validation> {
        let logs = self.read_measured(logs)?;
        let durations: Vec<f64> = logs.iter().map(|log| self.duration_within(log)).collect();
        let logs = self.in_parallel(&durations, |index| {
            let name = logs[index].path.display().to_string();
            let mut checked =
                Checked { name, is_from_first_row: false, signals: Vec::new(), warnings: Vec::new(), failure: None };
            checked.failure = self.check_against(&logs[index], &mut checked).err().map(|error| error.to_string());
            self.progress.reach(self.progress.share() + durations[index] / durations.iter().sum::<f64>());
            self.progress.check().map(|()| checked)
        })?;
        Ok(Validation { logs })
    }

    /// Reads logs that must be whole, and hold measurements.
    pub(crate) fn read_measured(&self, logs: &[Source]) -> Result<Vec<Arc<Log>>> {
        self.check()?;
        if logs.is_empty() {
            return Err("give at least one log".into());
        }
        self.in_parallel(&vec![1.0; logs.len()], |index| {
            self.read(&logs[index], Wanted::Measurements).and_then(|log| log.check_whole().map(|()| log))
        })
    }

    pub(crate) fn duration_within(&self, log: &Log) -> f64 {
        self.duration.map_or(log.duration, |duration| duration.min(log.duration))
    }

    fn check_against(&self, log: &Arc<Log>, checked: &mut Checked) -> Result<()> {
        let (own, duration) = (self.for_log(Some(log))?, self.duration_within(log));
        let mut origin = own.origin_for(Some(log), &[])?;
        let is_open = log.start.is_none_or(|start| start == Start::Fitted) && !has_stored_start(log);
        checked.is_from_first_row = log.start == Some(Start::FirstRow);
        if is_open && FirstRow::of(&own, log).is_off(&origin.simulation) {
            let states = crate::beginning::States::of(&origin.simulation)?;
            (origin, checked.is_from_first_row) =
                (own.placed(&states, origin, (log, Some(Start::FirstRow)), &Default::default())?, true);
        }
        let far = own.far_start(&origin.simulation, log).filter(|_| has_stored_start(log));
        let mut course =
            Course::new(&own, Machine::Plain(origin.simulation), Some(log.clone()), duration, self.progress.of_part())?;
        let mut each = vec![(Residuals::default(), Vec::<[f64; 3]>::new()); log.signals.len()];
        let piece = |time: f64| (time / duration * PLOTTED as f64) as usize;
        let outcome = course.each_sample(|sample, _| {
            let ((residuals, points), point) =
                (&mut each[sample.signal], [sample.time, sample.measured, sample.measured - sample.residual]);
            residuals.add(sample, -sample.residual);
            match points.last_mut().filter(|last| piece(last[0]) == piece(sample.time)) {
                Some(last) if (last[1] - last[2]).abs() < sample.residual.abs() => *last = point,
                Some(_) => {}
                None => points.push(point),
            }
        });
        checked.warnings =
            far.into_iter().chain(course.warnings().map(|warning| worded(&warning, Some(log)))).collect();
        checked.warnings.extend(course.comparison.iter().flat_map(|comparison| comparison.warnings()));
        outcome?;
        let misfits = log.signals.iter().zip(each).filter(|it| it.1.0.count > 0).map(|(signal, (own, points))| {
            let (name, variable) = (signal.variable.name.to_string(), signal.variable.clone());
            Misfit { name, rms: own.rms(), mean: own.mean(), worst: own.worst.0, variable, points }
        });
        checked.signals = misfits.collect();
        Ok(())
    }
}

/// An error to three digits, in the unit that people use for it.
fn rough(variable: &Variable, error: f64) -> String {
    let (name, unit) = shown_unit(variable, 1.0);
    let rounded: f64 = format!("{:.2e}", error / unit.scale).parse().unwrap_or(f64::NAN);
    let number = if (1e-4..1e6).contains(&rounded) { rounded.to_string() } else { format!("{rounded:e}") };
    format!("{number} {name}").trim_end().to_owned()
}

impl Validation {
    /// Each signal, with the mean of its root mean square errors over the logs that hold it.
    #[must_use]
    pub fn means(&self) -> Vec<(String, f64)> {
        let mean = |name: &str| {
            let own: Vec<f64> = self.misfits().filter(|it| it.name == name).map(|it| it.rms).collect();
            own.iter().sum::<f64>() / own.len() as f64
        };
        self.variables().into_iter().map(|variable| (variable.name.to_string(), mean(&variable.name))).collect()
    }

    fn misfits(&self) -> impl Iterator<Item = &Misfit> {
        self.logs.iter().flat_map(|log| &log.signals)
    }

    fn variables(&self) -> Vec<&Variable> {
        let first = self
            .misfits()
            .filter(|own| self.misfits().find(|it| it.name == own.name).is_some_and(|it| std::ptr::eq(it, *own)));
        first.map(|misfit| &misfit.variable).collect()
    }

    /// The root mean square errors as text in the usual units: a row of titles, one for each log, and one of means.
    #[doc(hidden)]
    #[must_use]
    pub fn cells(&self) -> Vec<Vec<String>> {
        let variables = self.variables();
        let row = |first: &str, start: &str, cell: &dyn Fn(usize, &Variable) -> String| {
            let cells = variables.iter().enumerate().map(|(index, variable)| cell(index, variable));
            Vec::from_iter([first, start].map(str::to_owned).into_iter().chain(cells))
        };
        let logs = self.logs.iter().map(|log| {
            row(&log.name, if log.is_from_first_row { "first row" } else { "as given" }, &|_, variable| {
                let own = log.signals.iter().find(|it| *it.name == *variable.name);
                own.map_or_else(
                    || if log.failure.is_some() { "failed" } else { "" }.to_owned(),
                    |own| rough(variable, own.rms),
                )
            })
        });
        let (titles, means) = (row("log", "start", &|_, variable| variable.name.to_string()), self.means());
        [titles]
            .into_iter()
            .chain(logs)
            .chain([row("mean", "", &|index, variable| rough(variable, means[index].1))])
            .collect()
    }

    /// Each log's failure and warnings, under its name.
    #[must_use]
    pub fn warnings(&self) -> Vec<String> {
        let each = self
            .logs
            .iter()
            .flat_map(|log| log.failure.iter().chain(&log.warnings).map(move |text| format!("`{}`: {text}", log.name)));
        each.collect()
    }
}

/// The table of root mean square errors.
impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.cells();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        rows.iter().try_for_each(|row| {
            let cells = row
                .iter()
                .enumerate()
                .map(|(at, cell)| format!("  {:1$}", cell.replace(char::is_control, " "), width(at)));
            writeln!(f, "{}", cells.collect::<String>().trim_end())
        })
    }
}
