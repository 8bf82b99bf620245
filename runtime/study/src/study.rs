use std::path::Path;
use std::sync::Arc;

use flatmech_core::generic::Model;
use flatmech_core::internal::{Strides, find};
use flatmech_core::{Settings, Simulation};
use flatmech_layout::Description;

use crate::Progress;
use crate::error::Result;
use crate::log::{Log, Source, Wanted};
use crate::params_file::read_params;
use crate::wording::{Advice, Remedy};

/// Compiling a kernel and starting a large model both need more than a thread's usual stack.
pub const STACK_BYTES: usize = 64 << 20;

/// A model with its parameters and settings, ready to be run, swept or fitted.
#[derive(Clone, Debug)]
pub struct Study {
    model: Model,
    params: Vec<f64>,
    /// How the model is solved.
    pub settings: Settings,
    /// Whether every step is one of the clock's, as in [`Simulation::step`]. Without it, a run takes strides as long
    /// as the tolerance allows wherever it is smooth, and its rows are interpolated.
    pub clocked: bool,
    /// How long a run lasts, in seconds. Without it, a run lasts as long as its log, or else as the model's cycle.
    pub duration: Option<f64>,
    /// The time between a run's rows, or between the samples of a sweep's statistics. Without it, each step has a row, and statistics see each substep.
    pub every: Option<f64>,
    /// How many threads a sweep or a fit uses. Without it, there is one for each core.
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

    /// Sets one parameter, in SI.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn set_param(&mut self, name: &str, value: f64) -> Result<()> {
        let index = find("parameter", name, &self.description().params)?;
        self.params[index] = value;
        Ok(())
    }

    /// Takes the parameters in a file that `flatmech fit` has written.
    ///
    /// # Errors
    /// If the file cannot be read, or does not suit the model. Nothing is changed then.
    pub fn load_params(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let given = read_params(path.as_ref(), self.description())?;
        given.into_iter().for_each(|(index, value)| self.params[index] = value);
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

    pub(crate) fn read(&self, source: &Source, wanted: Wanted) -> Result<Arc<Log>> {
        let (mut log, step) = (Log::read(source, self.description(), wanted, self.advice)?, self.settings.step);
        if let Some(tolerance) = self.settings.tolerance.filter(|_| self.strides().is_some()) {
            log.find_stretches(step, tolerance, Strides::least_stretch(step));
        }
        Ok(Arc::new(log))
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
