//! What both versions of FMI ask of a co-simulation unit, in safe Rust.

use std::any::TypeId;

use flatmech_core::internal::{Erased, System};
use flatmech_core::{Error, Model, Simulation, Warning};
use flatmech_layout::Description;

use crate::Slot;

/// A communication step this close to a whole number of ours differs only by the importer's round-off.
const ROUND_OFF: f64 = 1e-6;
/// However late the time, an importer's clock may differ from the unit's by at most this share of a step,
const LARGEST_SLIP: f64 = 0.01;
/// unless the time itself is rounded by more. That is a few units in its last place.
const TIME_ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A state as bytes is this signature, the version, and [`Stored`] in postcard's wire format.
const SIGNATURE: &[u8] = b"flatmech unit\n";
const VERSION: u8 = 1;
/// The time and the stop time; the step; the parameters and the inputs as they were set; whether the parameters have
/// changed, and whether the unit is initialised; and the simulation's own bytes.
type Stored = ((f64, Option<f64>), f64, [Vec<f64>; 2], [bool; 2], Option<Vec<u8>>);

pub type Outcome<T = ()> = Result<T, String>;

/// A copy of one is a saved state.
#[derive(Clone)]
pub struct Unit {
    model: Erased,
    /// Tells the states of one model from another's.
    pub kind: TypeId,
    /// The importer's time. The model's own starts at zero, wherever this does.
    time: f64,
    stop: Option<f64>,
    step: f64,
    /// As they were set. The simulation takes them up when it is next needed, so that parameters
    /// set one by one are checked together.
    params: Vec<f64>,
    inputs: Vec<f64>,
    params_changed: bool,
    initialised: bool,
    simulation: Option<Simulation<Erased>>,
    logged: Vec<Warning>,
}

fn message(error: Error) -> String {
    error.to_string()
}

impl Unit {
    pub fn of<M: Model>() -> Self {
        Self::new(Erased::of::<M>(), TypeId::of::<M>())
    }

    fn new(model: Erased, kind: TypeId) -> Self {
        let Description { params, inputs, step, .. } = model.description();
        let [params, inputs] = [params, inputs].map(|list| list.iter().map(|variable| variable.default).collect());
        Self {
            model,
            kind,
            time: 0.0,
            stop: None,
            step: *step,
            params,
            inputs,
            params_changed: false,
            initialised: false,
            simulation: None,
            logged: Vec::new(),
        }
    }

    fn slot(&self, reference: u32) -> Outcome<Slot> {
        Slot::at(self.model.description(), reference)
            .ok_or_else(|| format!("no variable has the value reference {reference}"))
    }

    fn simulation(&mut self) -> Outcome<&mut Simulation<Erased>> {
        let simulation = match &mut self.simulation {
            Some(simulation) => simulation,
            absent => {
                let mut simulation =
                    Simulation::start_under(self.model, &self.params, Some(&self.inputs)).map_err(message)?;
                let mut settings = simulation.settings();
                if settings.step != self.step {
                    settings.step = self.step;
                    simulation.set_settings(settings).map_err(message)?;
                }
                absent.insert(simulation)
            }
        };
        if self.params_changed {
            simulation.set_param_values(&self.params).map_err(message)?;
            self.params_changed = false;
        }
        simulation.set_input_values(&self.inputs);
        Ok(simulation)
    }

    /// The outputs under the inputs as they are set now. Asking changes nothing that follows.
    fn outputs(&mut self) -> Outcome<Vec<f64>> {
        let (layout, inputs) = (self.model.description().layout, self.inputs.clone());
        let (simulation, mut outputs) = (self.simulation()?, vec![0.0; layout.outputs]);
        if simulation.point()[layout.input_slots()] == inputs {
            simulation.output_values(&mut outputs);
        } else {
            let mut ahead = simulation.clone();
            ahead.apply_inputs().map_err(message)?;
            ahead.output_values(&mut outputs);
        }
        Ok(outputs)
    }

    pub fn get(&mut self, references: &[u32], values: &mut [f64]) -> Outcome {
        let mut outputs = Vec::new();
        for (&reference, value) in references.iter().zip(values) {
            *value = match self.slot(reference)? {
                Slot::Time => self.time,
                Slot::Step => self.step,
                Slot::Param(index) => self.params[index],
                Slot::Input(index) => self.inputs[index],
                Slot::Solved(index) => self.simulation()?.param_values()[index],
                Slot::Output(index) => {
                    if outputs.is_empty() {
                        outputs = self.outputs()?;
                    }
                    outputs[index]
                }
            };
        }
        Ok(())
    }

    pub fn set(&mut self, references: &[u32], values: &[f64]) -> Outcome {
        for (&reference, &value) in references.iter().zip(values) {
            match self.slot(reference)? {
                Slot::Input(index) if self.initialised || self.inputs[index] == value => self.inputs[index] = value,
                Slot::Input(index) => (self.inputs[index], self.simulation) = (value, None),
                Slot::Param(index) if self.initialised => {
                    self.params_changed |= std::mem::replace(&mut self.params[index], value) != value;
                }
                Slot::Param(index) => (self.params[index], self.simulation) = (value, None),
                Slot::Step if !self.initialised => (self.step, self.simulation) = (value, None),
                slot => return Err(format!("`{}` cannot be set now", slot.name(self.model.description()))),
            }
        }
        Ok(())
    }

    pub fn is_time(&self, reference: u32) -> bool {
        matches!(self.slot(reference), Ok(Slot::Time))
    }

    /// What some variables would be at this instant, if one had another value.
    pub fn values_with(&self, known: u32, value: f64, references: &[u32]) -> Outcome<Vec<f64>> {
        let (mut copy, mut values) = (self.clone(), vec![0.0; references.len()]);
        if self.is_time(known) {
            copy.time = value;
        } else {
            copy.set(&[known], &[value])?;
        }
        let delay = copy.time - self.time;
        let simulation = copy.simulation()?;
        simulation.apply_inputs().and_then(|()| simulation.settle_after(delay)).map_err(message)?;
        copy.get(references, &mut values).map(|()| values)
    }

    pub fn set_span(&mut self, start: f64, stop: Option<f64>) -> Outcome {
        if self.initialised {
            return Err("the unit has been initialised already; reset it first".to_owned());
        }
        (self.time, self.stop) = (start, stop);
        Ok(())
    }

    pub fn initialise(&mut self) -> Outcome {
        self.simulation()?;
        self.initialised = true;
        Ok(())
    }

    pub fn step(&mut self, from: f64, length: f64) -> Outcome {
        if !self.initialised {
            return Err("the unit must be initialised before it steps".to_owned());
        }
        let rounding = TIME_ROUNDING * self.time.abs();
        let slip = (ROUND_OFF * self.step.max(self.time.abs())).min(LARGEST_SLIP * self.step).max(rounding);
        let is_now = (from - self.time).abs() <= slip;
        if !is_now {
            return Err(format!("the step starts at {from} s, but the unit is at {} s", self.time));
        }
        if let Some(stop) = self.stop.filter(|stop| length.is_finite() && from + length > stop + slip) {
            return Err(format!("the step ends at {} s, which is past the stop time of {stop} s", from + length));
        }
        let whole = (length / self.step + 0.5).floor() * self.step;
        let is_whole = whole > 0.0 && (length - whole).abs() <= (ROUND_OFF * self.step).max(rounding);
        let duration = if is_whole { whole } else { length };
        let simulation = self.simulation()?;
        let (before, result) = (simulation.time(), simulation.advance(duration));
        self.time =
            from + if result.is_ok() && !simulation.has_stopped() { length } else { simulation.time() - before };
        result.map_err(message)
    }

    /// Whether a `stop when` has ended the run.
    pub fn has_stopped(&self) -> bool {
        self.simulation.as_ref().is_some_and(Simulation::has_stopped)
    }

    /// The warnings that have arisen since the last call.
    pub fn new_warnings(&mut self) -> Vec<Warning> {
        let all = self.simulation.iter().flat_map(|simulation| simulation.warnings());
        let new: Vec<Warning> = all.filter(|new| !self.logged.iter().any(|old| old.is_like(new))).collect();
        self.logged.extend_from_slice(&new);
        new
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    /// The same model, as it was when it was made.
    pub fn afresh(&self) -> Self {
        Self::new(self.model, self.kind)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (values, flags) = ([self.params.clone(), self.inputs.clone()], [self.params_changed, self.initialised]);
        let stored: Stored =
            ((self.time, self.stop), self.step, values, flags, self.simulation.as_ref().map(|it| it.to_bytes()));
        [SIGNATURE, &[VERSION], &postcard::to_allocvec(&stored).expect("numbers always encode")].concat()
    }

    /// The unit of the same model that was stored.
    pub fn restored(&self, bytes: &[u8]) -> Outcome<Self> {
        let ((time, stop), step, [params, inputs], [params_changed, initialised], simulation): Stored =
            match bytes.strip_prefix(SIGNATURE) {
                Some([VERSION, body @ ..]) => {
                    postcard::from_bytes(body).map_err(|_| "the state is cut short or damaged")?
                }
                Some([later, ..]) => {
                    return Err(format!("the state is in version {later} of the format; this unit reads {VERSION}"));
                }
                _ => return Err("these bytes are not the state of a flatmech unit".to_owned()),
            };
        if [params.len(), inputs.len()] != [self.params.len(), self.inputs.len()] {
            return Err("the state is from another model".to_owned());
        }
        let mut unit = Self { time, stop, step, params, inputs, initialised, ..self.afresh() };
        if let Some(bytes) = simulation {
            // Any simulation of the model will do to restore into. Parameters that were tuned may not be able to start one.
            unit.simulation = self.simulation.clone().or_else(|| self.afresh().simulation().ok().cloned());
            unit.simulation()?.restore(&bytes).map_err(|error| error.to_string())?;
            unit.new_warnings();
        }
        Ok(Self { params_changed, ..unit })
    }
}
