//! One run of a model, plain or under a filter, with its rows, notes and warnings.

mod advice;
mod comparison;
mod course;
mod estimation;
mod events;
mod extremes;
mod machine;
mod residuals;
mod smoothing;
mod table;
mod undefined;

use std::sync::Arc;

use flatmech_core::generic::Model;
use flatmech_core::internal::{BAND, Substep, steps_in};
use flatmech_core::{Balance, Filter, Metered, Simulation, Tuning};
use flatmech_layout::Variable;

pub use course::{Course, caution, worded};
pub use estimation::{estimate_statements, tuning_field};
use events::Events;
pub use extremes::Extremes;
pub use machine::Machine;
pub use residuals::Residuals;
use smoothing::Revisions;
pub use table::Table;
use undefined::Undefined;

use crate::error::Result;
use crate::log::{Log, Signal, Wanted};
use crate::wording::{Caution, Remedy, difference, round_time};
use crate::{Source, Study};

/// How much is kept of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Rows,
    /// Also the outputs at every substep, their extremes and the energy balance, which slows the run.
    Full,
}

impl Study {
    /// Runs the model. An input that the log does not hold follows the model's cycle.
    ///
    /// # Errors
    /// If the log cannot be read, the model cannot start, or a step fails.
    pub fn run(&self, log: Option<&Source>) -> Result<Table> {
        self.begin(log, Detail::Rows)?.table()
    }

    /// Follows a log of the model's sensors and inputs with a filter.
    ///
    /// # Errors
    /// As [`Self::run`], or if the log holds none of the sensors.
    pub fn estimate(&self, log: &Source, tuning: Tuning) -> Result<Table> {
        self.begin_estimate(log, tuning, Detail::Rows)?.table()
    }

    /// The same, with each row revised by the readings that come after it.
    ///
    /// # Errors
    /// As [`Self::estimate`].
    pub fn smooth(&self, log: &Source, tuning: Tuning) -> Result<Table> {
        self.begin_estimate(log, tuning, Detail::Rows)?.smoothed(true).table()
    }

    #[doc(hidden)]
    pub fn begin(&self, log: Option<&Source>, detail: Detail) -> Result<Run<'_>> {
        self.check()?;
        let log = log.map(|source| self.read(source, Wanted::AnyMeasurements)).transpose()?;
        Run::plain(self, self.param_values(), log, self.row_steps()?, detail)
    }

    #[doc(hidden)]
    pub fn begin_estimate(&self, log: &Source, tuning: Tuning, detail: Detail) -> Result<Run<'_>> {
        self.check()?;
        let log = Arc::new(self.read_rows(log, Wanted::Sensors)?);
        let own = self.for_log(Some(&log))?;
        let machine = Machine::Filtered(Filter::new(own.start_for(Some(&log))?, tuning)?);
        let duration = self.duration.unwrap_or(log.duration);
        let course = Course::new(&own, machine, Some(log), duration, self.progress.clone())?;
        Ok(Run { tuning: Some(tuning), ..Run::new(self, course, self.row_steps()?, detail) })
    }

    /// The simulation after so long in the cycle, with some inputs held, and how that went. Its warnings join those
    /// of the start in `warnings`.
    #[doc(hidden)]
    pub fn follow(&self, time: f64, held: &[Option<f64>], warnings: &mut Vec<String>) -> Result<Simulation<Model>> {
        let mut course = Course::new(self, Machine::Plain(self.start()?), None, time, self.progress.clone())?;
        warnings.extend(self.model().start_warnings(course.simulation().point()));
        course.held.copy_from_slice(held);
        let outcome = course.each_sample(|_, _| {});
        let mut simulation = course.simulation().clone();
        warnings.extend(simulation.warnings().map(|warning| warning.to_string()));
        outcome?;
        if time == 0.0 && held.iter().any(Option::is_some) {
            simulation.hold_inputs(held)?;
        }
        Ok(simulation)
    }

    /// The steps between two rows.
    pub(crate) fn row_steps(&self) -> Result<u64> {
        let step = self.settings.step;
        let (steps @ 1.., true) = self.every.map_or((1, true), |every| steps_in(every, step)) else {
            let remedy = (self.advice)(Remedy::MatchStep);
            return Err(format!("the time between rows must be a whole number of steps of {step} s; {remedy}").into());
        };
        Ok(steps)
    }
}

/// A run under way. Each call of [`Self::advance`] brings it to its next moment, the first of which is the start.
pub struct Run<'s> {
    study: &'s Study,
    pub(crate) course: Course,
    row_steps: u64,
    detail: Detail,
    has_begun: bool,
    outputs: Vec<f64>,
    undefined: Undefined,
    pub extremes: Extremes,
    pub events: Events,
    /// In full detail: the time and the outputs at each end of a substep that lay inside the last step.
    inside: Vec<f64>,
    /// For each of the log's signals. A filter's are in their standard deviations.
    residuals: Vec<Residuals>,
    tuning: Option<Tuning>,
    is_smoothed: bool,
    revisions: Option<Revisions>,
    /// The machine as they have it now, and its bands.
    revised: Option<(Simulation<Model>, Vec<f64>)>,
    /// Each `expect` that fails at the start.
    pub start_warnings: Vec<String>,
}

impl<'s> Run<'s> {
    pub(crate) fn plain(
        study: &'s Study,
        params: &[f64],
        log: Option<Arc<Log>>,
        row_steps: u64,
        detail: Detail,
    ) -> Result<Self> {
        let (duration, own) = (study.duration_with(log.as_deref())?, study.for_case(params, log.as_deref())?);
        let simulation = own.start_for(log.as_deref())?;
        let far = log.as_ref().and_then(|log| own.far_start(&simulation, log));
        let machine = match detail {
            Detail::Rows => Machine::Plain(simulation),
            Detail::Full => Machine::Metered(Metered::new(simulation)),
        };
        let mut run =
            Self::new(study, Course::new(&own, machine, log, duration, study.progress.clone())?, row_steps, detail);
        run.start_warnings.extend(far);
        Ok(run)
    }

    pub(crate) fn new(study: &'s Study, mut course: Course, row_steps: u64, detail: Detail) -> Self {
        (course.every, course.shows_strides) = (row_steps, detail == Detail::Full);
        let outputs = study.description().outputs.len();
        Self {
            study,
            row_steps,
            detail,
            has_begun: false,
            outputs: vec![0.0; outputs],
            undefined: Undefined::new(outputs),
            extremes: Extremes::new(outputs),
            events: Events::default(),
            inside: Vec::new(),
            residuals: vec![Residuals::default(); course.log().map_or(0, |log| log.signals.len())],
            tuning: None,
            is_smoothed: false,
            revisions: None,
            revised: None,
            start_warnings: study.model().start_warnings(course.simulation().point()),
            course,
        }
    }

    /// Has an estimate show each moment in hindsight. Its first moment then waits for the whole log to be followed.
    #[must_use]
    pub fn smoothed(self, is_smoothed: bool) -> Self {
        Self { is_smoothed, ..self }
    }

    /// Follows it to its end, and gives its rows.
    fn table(mut self) -> Result<Table> {
        let (table, outcome) = Table::of(&mut self, |_| {});
        outcome.map(|()| table)
    }

    /// Makes each step of the clock a moment, and not only each row, even where strides cover many.
    pub fn visit_every_step(&mut self) {
        self.course.every = 1;
    }

    /// Tells whether there was another moment.
    pub fn advance(&mut self) -> Result<bool> {
        let (description, count) = (self.study.description(), self.outputs.len());
        self.inside.clear();
        let mut observe = |substep: Substep<'_>| {
            self.events.note(description, substep.start);
            if self.detail == Detail::Full && !substep.is_last && !self.is_smoothed {
                substep.outputs(&mut self.outputs);
                self.inside.extend([substep.time()].iter().chain(&self.outputs));
            }
        };
        let has_moved = !std::mem::replace(&mut self.has_begun, true) || self.course.advance(&mut observe)?;
        self.events.note(description, self.course.simulation().point());
        if !has_moved {
            return Ok(false);
        }
        self.inside.chunks(1 + count).for_each(|moment| self.extremes.widen(&moment[1..]));
        for sample in self.course.samples() {
            let residual = if self.is_estimate() { sample.residual / sample.noise } else { sample.residual };
            self.residuals[sample.signal].add(sample, residual);
        }
        if self.is_row() || self.detail == Detail::Full {
            if let Some(filter) = self.course.machine.filter().filter(|_| self.is_smoothed) {
                let revision = self.revisions.get_or_insert_with(|| Revisions::of(&self.course)).at(filter.time());
                self.revised = Some((filter.revised(revision), revision.bands.clone()));
            }
            let shown = self.revised.as_ref().map_or(self.course.simulation(), |revised| &revised.0);
            shown.output_values(&mut self.outputs);
            self.undefined.note(self.course.now(), &self.outputs);
        }
        if self.detail == Detail::Full {
            self.extremes.note(&self.course, &self.outputs);
        }
        Ok(true)
    }

    pub fn is_row(&self) -> bool {
        self.row_steps == 1 || self.course.is_at_multiple_of(self.row_steps)
    }

    pub fn is_estimate(&self) -> bool {
        self.tuning.is_some()
    }

    pub fn model(&self) -> &Model {
        self.study.model()
    }

    pub fn simulation(&self) -> &Simulation<Model> {
        self.revised.as_ref().map_or(self.course.simulation(), |revised| &revised.0)
    }

    /// The band of each output and then of each estimated parameter, if this is an estimate.
    fn bands(&self) -> Option<Vec<f64>> {
        let revised = self.revised.as_ref().map(|revised| revised.1.clone());
        revised.or_else(|| self.course.machine.filter().map(estimation::bands))
    }

    pub fn log(&self) -> Option<&Log> {
        self.course.log().map(|log| &**log)
    }

    pub fn outputs(&self) -> &[f64] {
        &self.outputs
    }

    /// The time and the outputs at each end of a substep inside the last step.
    pub fn inside(&self) -> impl Iterator<Item = (f64, &[f64])> {
        self.inside.chunks(1 + self.outputs.len()).map(|moment| (moment[0], &moment[1..]))
    }

    /// The events so far, each with its time as the rows have it.
    pub fn event_list(&self) -> Vec<(f64, String)> {
        let origin = self.log().map_or(0.0, |log| log.clock.origin);
        self.events.listed.iter().map(|(time, name)| (origin + time, name.clone())).collect()
    }

    /// `t`, the outputs, and whatever a filter adds. Its innovations come last.
    pub fn titles(&self) -> Vec<String> {
        let outputs = self.simulation().output_list().map(|output| output.name.to_owned());
        let of_filter = self.course.machine.filter().map(estimation::titles).unwrap_or_default();
        ["t".to_owned()].into_iter().chain(outputs).chain(of_filter).collect()
    }

    /// What stands under the titles now.
    pub fn row(&self) -> impl Iterator<Item = Option<f64>> {
        let time = round_time(self.log().map_or(0.0, |log| log.clock.origin) + self.course.now());
        let of_filter = self.bands().map(|bands| estimation::cells(self.simulation(), &bands, self.course.samples()));
        [time].into_iter().chain(self.outputs.iter().copied()).map(Some).chain(of_filter.unwrap_or_default())
    }

    /// The standard deviation of each output and then of each estimated parameter, if this is an estimate.
    pub fn deviations(&self) -> Vec<f64> {
        self.bands().into_iter().flatten().map(|band| band / BAND).collect()
    }

    /// The log's signals that have readings, each with its place.
    fn measured(&self) -> impl Iterator<Item = (usize, &Signal)> {
        self.log().into_iter().flat_map(|log| log.signals.iter().enumerate()).filter(|it| it.1.count > 0)
    }

    /// What the log has measured.
    pub fn compared(&self) -> Vec<Variable> {
        self.measured().map(|(_, signal)| signal.variable.clone()).collect()
    }

    /// For each of those, the model's value now, and the log's in the last step or NaN.
    pub fn comparisons(&self) -> Vec<f64> {
        let mut predictions = Vec::new();
        if self.measured().next().is_some() {
            Signal::predictions(self.simulation(), &mut predictions);
        }
        let latest = |index: usize| self.course.samples().iter().rfind(|sample| sample.signal == index);
        let pair = |(index, signal): (usize, &Signal)| {
            [predictions[signal.place], latest(index).map_or(f64::NAN, |sample| sample.measured)]
        };
        self.measured().flat_map(pair).collect()
    }

    pub fn balance(&self) -> Option<Balance> {
        if let Machine::Metered(metered) = &self.course.machine { Some(metered.balance()) } else { None }
    }

    /// Those that have arisen since the start.
    pub fn warnings(&self) -> Vec<Caution> {
        let log = self.course.log();
        let mut warnings: Vec<Caution> = self.course.warnings().map(|warning| caution(&warning, log)).collect();
        let of_log = self.course.comparison.as_ref().map(|comparison| comparison.warnings()).unwrap_or_default();
        let of_sensors: Vec<_> = self.course.machine.filter().into_iter().flat_map(Filter::sensor_warnings).collect();
        // A log in the wrong unit needs no other explanation.
        let since = of_sensors.iter().map(|warning| warning.time).reduce(f64::min).filter(|_| of_log.is_empty());
        let advice = since.and_then(|since| {
            advice::what_to_estimate(
                self.study,
                self.tuning.zip(self.course.machine.filter().map(Filter::noise_share))?,
                log?,
                [since, self.course.now()],
            )
        });
        warnings.extend(of_log.into_iter().map(Caution::from));
        warnings.extend(of_sensors.iter().map(|warning| caution(warning, log)).chain(advice.map(Caution::from)));
        [warnings, self.undefined.warnings(&self.course)].concat()
    }

    /// How the log was read, and how well the run agrees with it.
    pub fn notes(&self) -> String {
        let Some(log) = self.log() else { return String::new() };
        if let Some(filter) = self.course.machine.filter() {
            return log.notes.clone() + &estimation::notes(filter, &self.residuals);
        }
        let compared = log.signals.iter().zip(&self.residuals).filter(|it| it.1.count > 0);
        let lines = compared.map(|(Signal { variable, .. }, own)| {
            let [rms, mean, worst] = [own.rms(), -own.mean(), -own.worst.0].map(|error| difference(variable, error));
            let when = self.course.shown_time(own.worst.1);
            format!("  error         {}: {rms} rms, {mean} mean, at worst {worst} at {when}\n", variable.name)
        });
        log.notes.clone() + &lines.collect::<String>()
    }
}
