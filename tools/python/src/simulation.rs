//! A simulation that Python steps. Its calls are made millions of times, so none of them passes through Python code.

use std::collections::HashMap;

use flatmech_core::internal::{Feed, find, steps_in};
use flatmech_core::{Error, Warning, generic};
use flatmech_layout::Variable;
use flatmech_study::Progress;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyList};

use crate::analysis::linear;
use crate::failure::{of_run, of_study, warn};
use crate::model::Value;
use crate::setup::{Setup, seconds};
use crate::soil::{Ground, Site, Soil, whole_steps};
use crate::watch::watched;

/// Steps between two looks at the warnings, which cost about as much as a small model's step.
const WARNING_PERIOD: u64 = 32;
/// Steps between two looks at whether to stop. A shorter advance is not worth a thread.
const STRETCH: u64 = 256;

pub type Plain = flatmech_core::Simulation<generic::Model>;

/// Moves on by `duration`, in stretches between which it can be stopped.
fn advance(simulation: &mut Plain, duration: f64, progress: &Progress) -> Result<(), flatmech_study::Error> {
    let step = simulation.settings().step;
    let stretches = if duration.is_finite() { steps_in(duration, step).0.saturating_sub(1) / STRETCH } else { 0 };
    for _ in 0..stretches {
        progress.check()?;
        simulation.advance(STRETCH as f64 * step)?;
        if simulation.has_stopped() {
            return Ok(());
        }
    }
    Ok(simulation.advance(duration - (stretches * STRETCH) as f64 * step)?)
}

/// The warnings that have been given, so that each is given once.
#[derive(Clone, Default)]
pub struct Told(Vec<Warning>);

impl Told {
    pub fn news(&mut self, simulation: &Plain) -> Vec<String> {
        let new: Vec<Warning> =
            simulation.warnings().filter(|it| self.0.iter().all(|told| !told.is_like(it))).collect();
        self.0.extend(new.iter().cloned());
        new.iter().map(ToString::to_string).collect()
    }
}

#[pyclass(module = "flatmech")]
pub struct Simulation {
    plain: Plain,
    pub ground: Option<Ground>,
    /// The parameters that it began with. Those that it has now may allow no start.
    first_params: Vec<f64>,
    /// The package's own model, which pickles.
    #[pyo3(get)]
    model: Py<PyAny>,
    /// The place of each output, and their values unless a step has made them stale.
    places: HashMap<String, usize>,
    outputs: Vec<f64>,
    is_stale: bool,
    told: Told,
}

#[derive(Clone, Copy)]
enum Kind {
    Params,
    Inputs,
    Outputs,
    State,
}

fn view(simulation: Py<Simulation>, kind: Kind) -> Values {
    Values { simulation, kind }
}

impl Simulation {
    fn take_step(&mut self, py: Python<'_>, feed: Feed<'_>) -> PyResult<()> {
        let result = match (&mut self.ground, feed) {
            (Some(ground), _) => ground.step(&mut self.plain, 1, feed, &Progress::default()).map_err(of_study),
            (None, Feed::Cycle) => self.plain.step_cycle().map_err(of_run),
            (None, _) => self.plain.step().map_err(of_run),
        };
        self.is_stale = true;
        if result.is_err() || self.plain.statistics().steps % WARNING_PERIOD == 1 {
            warn(py, self.told.news(&self.plain))?;
        }
        result
    }

    fn variables(&self, kind: Kind) -> &[Variable] {
        let description = self.plain.description();
        match kind {
            Kind::Params => &description.params,
            Kind::Inputs => &description.inputs,
            Kind::Outputs => &description.outputs,
            Kind::State => &[],
        }
    }

    fn output(&mut self, name: &str) -> Result<f64, Error> {
        let Some(&place) = self.places.get(name) else { return self.plain.output(name) };
        if std::mem::take(&mut self.is_stale) {
            self.plain.output_values(&mut self.outputs);
        }
        Ok(self.outputs[place])
    }
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        py: Python<'_>,
        setup: &Setup,
        model: Py<PyAny>,
        stored: Option<&[u8]>,
        site: Option<&Site>,
    ) -> PyResult<Self> {
        // A stored state brings its own parameters, so any start will do for it.
        let Setup(study) = setup;
        let defaults: Vec<f64> = study.description().params.iter().map(|param| param.default).collect();
        let start = |params: &[f64]| study.start_with(params).map(|plain| (plain, params.to_vec()));
        let started =
            py.detach(|| start(study.param_values()).or_else(|error| stored.map_or(Err(error), |_| start(&defaults))));
        let ((mut plain, first_params), mut told) = (started.map_err(of_study)?, Told::default());
        let ground = py.detach(|| site.map(|site| Ground::under(&mut plain, site)).transpose()).map_err(of_study)?;
        if let Some(bytes) = stored {
            plain.restore(bytes).map_err(|error| PyValueError::new_err(error.to_string()))?;
            told.news(&plain);
        } else {
            warn(py, [study.model().start_warnings(plain.point()), told.news(&plain)].concat())?;
        }
        let places: HashMap<String, usize> = plain.output_list().map(|it| it.name.to_owned()).zip(0..).collect();
        let outputs = vec![0.0; plain.output_list().len()];
        Ok(Self { plain, ground, first_params, model, places, outputs, is_stale: true, told })
    }

    /// Takes one step, with the inputs as they stand.
    fn step(&mut self, py: Python<'_>) -> PyResult<()> {
        self.take_step(py, Feed::Given)
    }

    /// Takes one step, with the inputs of the model's cycle.
    fn step_cycle(&mut self, py: Python<'_>) -> PyResult<()> {
        self.take_step(py, Feed::Cycle)
    }

    /// Moves on by exactly this time, with the inputs as they stand.
    fn advance(&mut self, py: Python<'_>, duration: &Bound<'_, PyAny>) -> PyResult<()> {
        let duration = duration.extract().or_else(|_| seconds(&duration.extract::<String>()?))?;
        self.is_stale = true;
        let plain = &mut self.plain;
        let result = if let Some(ground) = &mut self.ground {
            let (steps, progress) = (whole_steps(plain, duration).map_err(of_study)?, Progress::default());
            let mut go = || ground.step(plain, steps, Feed::Given, &progress);
            if steps <= STRETCH { py.detach(&mut go).map_err(of_study) } else { watched(py, &progress, None, go) }
        } else if duration <= STRETCH as f64 * plain.settings().step {
            py.detach(|| plain.advance(duration)).map_err(of_run)
        } else {
            let progress = Progress::default();
            watched(py, &progress, None, || advance(plain, duration, &progress))
        };
        warn(py, self.told.news(&self.plain)).and(result)
    }

    /// The linear model at the present state, and the inputs of the last step.
    fn linearize<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let parts = py.detach(|| linear(&self.plain)).map_err(of_run)?;
        py.import("flatmech.results")?.call_method1("linearization", (parts,))
    }

    /// The simulated time, in seconds.
    #[getter]
    fn time(&self) -> f64 {
        self.plain.time()
    }

    /// Whether a `stop when` has ended the run.
    #[getter]
    fn has_stopped(&self) -> bool {
        self.plain.has_stopped()
    }

    /// Each event that has fired: its name, how often it has, and when it last did.
    #[getter]
    fn events(&self) -> Vec<(String, u64, f64)> {
        self.plain.events().map(|event| (event.name.to_owned(), event.count, event.time)).collect()
    }

    /// The reasons to doubt the run so far.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.plain.warnings().map(|warning| warning.to_string()).collect()
    }

    /// The parameters. Setting one keeps the state.
    #[getter]
    fn params(this: Py<Self>) -> Values {
        view(this, Kind::Params)
    }

    /// The inputs for the next step.
    #[getter]
    fn inputs(this: Py<Self>) -> Values {
        view(this, Kind::Inputs)
    }

    /// The outputs now.
    #[getter]
    fn outputs(this: Py<Self>) -> Values {
        view(this, Kind::Outputs)
    }

    /// Positions, speeds, pressures and states, in SI. Setting one moves other joints to close the loops.
    #[getter]
    fn state(this: Py<Self>) -> Values {
        view(this, Kind::State)
    }

    /// Its soil, if it was started on a site.
    #[getter]
    fn soil(this: Bound<'_, Self>) -> PyResult<Option<Soil>> {
        let has_soil = this.try_borrow()?.ground.is_some();
        Ok(has_soil.then(|| Soil(this.unbind())))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        if self.ground.is_some() {
            return Err(PyTypeError::new_err(
                "a simulation on soil cannot be pickled or copied, as the soil would be lost",
            ));
        }
        let arguments = (&self.model, &self.first_params, PyBytes::new(py, &self.plain.to_bytes()));
        Ok((py.import("flatmech.model")?.getattr("_restore_simulation")?, arguments.into_pyobject(py)?.into_any()))
    }

    fn __repr__(&self) -> String {
        format!("<flatmech.Simulation of {:?} at {} s>", &*self.plain.description().name, self.plain.time())
    }
}

/// Some of a simulation's numbers, by name.
#[pyclass(frozen, mapping, module = "flatmech._native")]
pub struct Values {
    simulation: Py<Simulation>,
    kind: Kind,
}

#[pymethods]
impl Values {
    fn __getitem__(&self, py: Python<'_>, name: &str) -> PyResult<f64> {
        let mut simulation = self.simulation.try_borrow_mut(py)?;
        let value = match self.kind {
            Kind::Outputs => simulation.output(name),
            Kind::Params => simulation.plain.param(name),
            Kind::Inputs => simulation.plain.input(name),
            Kind::State => simulation.plain.state(name),
        };
        value.map_err(of_run)
    }

    fn __setitem__(&self, py: Python<'_>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let simulation = &mut *self.simulation.try_borrow_mut(py)?;
        let variables = simulation.variables(self.kind);
        let read = |kind| {
            let variable = &variables[find(kind, name, variables).map_err(of_run)?];
            value.extract::<Value>()?.of(variable).map_err(of_study)
        };
        let result = match self.kind {
            Kind::Outputs => return Err(PyTypeError::new_err("an output cannot be set")),
            Kind::Params => read("parameter").map(|value| simulation.plain.set_param(name, value)),
            Kind::Inputs => read("input").map(|value| simulation.plain.set_input(name, value)),
            Kind::State => value.extract().map(|value| simulation.plain.set_state(&[(name, value)])),
        };
        simulation.is_stale = true;
        result?.map_err(of_run)
    }

    fn keys(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let simulation = self.simulation.try_borrow(py)?;
        Ok(match self.kind {
            Kind::State => simulation.plain.state_names(),
            kind => simulation.variables(kind).iter().map(|variable| variable.name.to_string()).collect(),
        })
    }

    fn items(&self, py: Python<'_>) -> PyResult<Vec<(String, f64)>> {
        self.keys(py)?.into_iter().map(|name| self.__getitem__(py, &name).map(|value| (name, value))).collect()
    }

    fn values(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        Ok(self.items(py)?.into_iter().map(|item| item.1).collect())
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.keys(py)?.len())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys(py)?)?.try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let items: Vec<String> = self.items(py)?.iter().map(|(name, value)| format!("'{name}': {value:?}")).collect();
        Ok(format!("{{{}}}", items.join(", ")))
    }
}
