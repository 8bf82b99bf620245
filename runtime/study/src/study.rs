use std::path::Path;
use std::sync::Arc;

use flatmech_core::generic::Model;
use flatmech_core::internal::{Strides, find};
use flatmech_core::{Settings, Simulation};
use flatmech_layout::{Datum, Description, Text, Variable};

use crate::error::Result;
use crate::log::{Log, Source, Wanted};
use crate::params_file::read_params;
use crate::wording::{Advice, Remedy};
use crate::{Found, Progress, beginning};

/// Compiling a kernel and starting a large model both need more than a thread's usual stack.
pub const STACK_BYTES: usize = 64 << 20;

/// What follows a signal's name in that of its offset.
pub const OFFSET: &str = ".offset";

/// A model with its parameters and settings, ready to be run, swept or fitted.
#[derive(Clone, Debug)]
pub struct Study {
    model: Model,
    params: Vec<f64>,
    /// By how much a sensor or an output reads above the model, for those that do.
    offsets: Vec<(String, f64)>,
    /// What a file of parameters holds for single logs.
    stored: Vec<Found>,
    /// How the model is solved.
    pub settings: Settings,
    /// Whether every step is one of the clock's, as in [`Simulation::step`]. Without it, a run takes strides as long
    /// as the tolerance allows wherever it is smooth, and its rows are interpolated.
    pub clocked: bool,
    /// How long a run lasts, in seconds. Without it, a run lasts as long as its log, or else as the model's cycle.
    pub duration: Option<f64>,
    /// The time between a run's rows, or between the samples of a sweep's statistics. Without it, each step has a row, and statistics see each substep.
    pub every: Option<f64>,
    /// How many threads a sweep, a fit or a validation uses. Without it, there is one for each core.
    pub threads: Option<usize>,
    /// Clone it before the study begins, to watch or stop it.
    pub progress: Progress,
    #[doc(hidden)]
    pub advice: Advice,
}

impl Study {
    /// With the model's own parameters and settings.
    #[must_use]
    pub fn new(model: Model) -> Self {
        let description = &model.checked().description;
        Self {
            params: description.params.iter().map(|param| param.default).collect(),
            settings: Settings::of(description, model.is_compiled()),
            offsets: Vec::new(),
            stored: Vec::new(),
            model,
            clocked: false,
            duration: None,
            every: None,
            threads: None,
            progress: Progress::default(),
            advice: Remedy::plain,
        }
    }

    /// The model.
    #[must_use]
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Every parameter, in the order of [`Model::param_list`].
    #[must_use]
    pub fn param_values(&self) -> &[f64] {
        &self.params
    }

    /// The same, to be changed.
    pub fn param_values_mut(&mut self) -> &mut [f64] {
        &mut self.params
    }

    /// Sets one parameter, in SI. `NAME.offset` is by how much a log's column reads above that sensor or output.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn set_param(&mut self, name: &str, value: f64) -> Result<()> {
        self.stored.retain(|stored| stored.name != name);
        if let Some(signal) = self.offset_signal(name).map(|signal| signal.name.to_string()) {
            self.offsets.retain(|offset| offset.0 != signal);
            self.offsets.push((signal, value));
        } else {
            let index = find("parameter", name, &self.description().params)?;
            self.params[index] = value;
        }
        Ok(())
    }

    /// The sensor or the output whose offset this is.
    pub(crate) fn offset_signal(&self, name: &str) -> Option<&Variable> {
        let (description, signal) = (self.description(), name.strip_suffix(OFFSET)?);
        description.sensors.iter().chain(description.outputs.iter()).find(|it| *it.name == *signal)
    }

    pub(crate) fn offset(&self, signal: &str) -> f64 {
        self.offsets.iter().find(|offset| offset.0 == signal).map_or(0.0, |offset| offset.1)
    }

    /// The parameter, the offset or the value of a start that bears this name.
    #[doc(hidden)]
    pub fn variable(&self, name: &str) -> Result<Variable> {
        let (description, own) = (self.description(), Text::copy(name));
        match (self.offset_signal(name), name.strip_prefix(beginning::PREFIX)) {
            (Some(signal), _) => Ok(Variable { name: own, default: 0.0, datum: Datum::Difference, ..signal.clone() }),
            (_, Some(state)) => beginning::variable(description, state),
            _ => Ok(description.params[find("parameter", name, &description.params)?].clone()),
        }
    }

    /// All that has been set to anything but its default.
    #[doc(hidden)]
    #[must_use]
    pub fn changes(&self) -> Vec<Found> {
        let params = self.description().params.iter().zip(&self.params).filter(|it| it.0.default != *it.1);
        let offsets = self.offsets.iter().filter_map(|(name, value)| {
            Some(Found::new(&self.variable(&format!("{name}{OFFSET}")).ok()?, *value, None))
        });
        params.map(|(param, value)| Found::new(param, *value, None)).chain(offsets).chain(self.stored.clone()).collect()
    }

    /// Takes the values in a file that `flatmech fit` has written. One that belongs to a single log holds for any log whose
    /// path ends as the stored one does, or the other way round.
    ///
    /// # Errors
    /// If the file cannot be read, or does not suit the model. Nothing is changed then.
    pub fn load_params(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.take_found(&read_params(path.as_ref(), self)?)
    }

    /// Takes the values that a fit has found, as [`Self::load_params`] would from its file.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn take_found(&mut self, found: &[Found]) -> Result<()> {
        let (own, shared): (Vec<&Found>, Vec<&Found>) = found.iter().partition(|it| it.log.is_some());
        shared.into_iter().try_for_each(|it| self.set_param(&it.name, it.value))?;
        self.stored.extend(own.into_iter().cloned());
        Ok(())
    }

    /// A simulation at its start.
    ///
    /// # Errors
    /// If a setting is out of range, or the model cannot start.
    pub fn start(&self) -> Result<Simulation<Model>> {
        self.start_with(&self.params)
    }

    #[doc(hidden)]
    pub fn start_with(&self, params: &[f64]) -> Result<Simulation<Model>> {
        let mut simulation = Simulation::start(self.model.clone(), params)?;
        simulation.set_settings(self.settings)?;
        Ok(simulation)
    }

    #[doc(hidden)]
    #[must_use]
    pub fn description(&self) -> &Description {
        &self.model.checked().description
    }

    /// Refuses at once what would make every run fail.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let is_time = |time: Option<f64>| time.is_none_or(|time| time > 0.0 && time.is_finite());
        match self.settings.complaint(self.description()) {
            Some(complaint) => Err(complaint.into()),
            None if is_time(self.duration) && is_time(self.every) => Ok(()),
            None => Err("a time must be positive and finite".into()),
        }
    }

    /// For a run that keeps to the clock.
    pub(crate) fn read_rows(&self, source: &Source, wanted: Wanted) -> Result<Log> {
        let mut log = Log::read(source, self.description(), wanted, self.advice)?;
        let is_same = |stored: &String| {
            let [own, stored] = [source.path(), Path::new(stored)].map(|it| it.strip_prefix(".").unwrap_or(it));
            own.ends_with(stored) || stored.ends_with(own)
        };
        // A start that is asked for overrules the stored one.
        let is_wanted = |stored: &&Found| source.start.is_none() || !stored.name.starts_with(beginning::PREFIX);
        let stored = self.stored.iter().filter(|stored| stored.log.as_ref().is_some_and(is_same)).filter(is_wanted);
        log.own.splice(..0, stored.map(|stored| (stored.name.clone(), stored.value)));
        log.own.iter().try_for_each(|(name, _)| self.variable(name).map(drop))?;
        Ok(log)
    }

    pub(crate) fn read(&self, source: &Source, wanted: Wanted) -> Result<Arc<Log>> {
        let (mut log, step) = (self.read_rows(source, wanted)?, self.settings.step);
        if let Some(tolerance) = self.settings.tolerance.filter(|_| self.strides().is_some()) {
            log.find_stretches(step, tolerance, Strides::least_stretch(step));
        }
        Ok(Arc::new(log))
    }

    /// The same for one of a sweep's cases, whose varied parameters overrule the log's own.
    pub(crate) fn for_case(&self, params: &[f64], log: Option<&Log>) -> Result<Self> {
        let mut study = self.for_log(log)?;
        let varied = study.params.iter_mut().zip(params).zip(&self.params).filter(|((_, own), usual)| own != usual);
        varied.for_each(|((param, own), _)| *param = *own);
        Ok(study)
    }

    /// The same study with a log's own parameters and offsets.
    pub(crate) fn for_log(&self, log: Option<&Log>) -> Result<Self> {
        let (mut study, own) = (self.clone(), log.into_iter().flat_map(|log| &log.own));
        own.filter(|it| !it.0.starts_with(beginning::PREFIX))
            .try_for_each(|(name, value)| study.set_param(name, *value))?;
        Ok(study)
    }

    pub(crate) fn strides(&self) -> Option<Strides> {
        Strides::new(self.description(), self.settings).filter(|_| !self.clocked)
    }

    /// A log of one row only sets the inputs.
    pub(crate) fn duration_with(&self, log: Option<&Log>) -> Result<f64> {
        let logged = log.map(|log| log.duration);
        let duration = self.duration.or(logged.filter(|logged| *logged > 0.0)).or(self.description().duration);
        let remedy = (self.advice)(Remedy::GiveDuration);
        Ok(duration.ok_or_else(|| format!("the model has no `cycle {{ duration: .. }}`; {remedy}"))?)
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.filter(|count| *count > 0).unwrap_or_else(cores)
    }
}
