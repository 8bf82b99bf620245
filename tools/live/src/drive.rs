//! One run of a machine in a scene. It knows no clock, so the same inputs at the same steps give the same bits.

use std::fmt::Display;

use flatmech::Warning;
use flatmech::view::{Circuit, Scenery};
use serde::Serialize;
use serde_json::{Value, json};

use crate::command::note;
use crate::machine::Simulation;
use crate::scene::{Control, Params, Reader, Rules};
use crate::signals::{Digest, Signals};
use crate::site::{Picture, Site};
use crate::{Error, Machine, Scene};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// For the operator to press Start.
    Waiting,
    Running,
    /// At the scene's goal.
    Won,
    /// By another of the scene's rules, or at the end of a replay.
    Stopped,
    Failed,
}

pub struct Drive {
    simulation: Simulation,
    scenery: Scenery,
    circuit: Option<Circuit>,
    site: Option<Site>,
    inputs: Vec<f64>,
    /// The place of the time among the signals, which the outputs precede.
    clock: usize,
    history: Digest,
    /// The warnings of the text and the start, and those of the run that have been printed.
    first_warnings: Vec<String>,
    printed: Option<Vec<Warning>>,
    pub params: Params,
    pub controls: Vec<Control>,
    pub signals: Signals,
    pub rules: Rules,
    /// What the page needs to know of the machine and the scene.
    pub outfit: Value,
    /// With a failed one, so that a replay fails as well.
    pub steps: u64,
    pub phase: Phase,
    /// Why it has ended.
    pub message: String,
}

/// The inputs at evenly spaced times of the model's cycle, if it has one.
fn cycle_samples(simulation: &Simulation) -> Vec<Vec<f64>> {
    const SAMPLES: u32 = 500;
    let Some(duration) = simulation.cycle_duration() else { return Vec::new() };
    (0..=SAMPLES).map(|k| simulation.cycle_inputs(duration * f64::from(k) / f64::from(SAMPLES))).collect()
}

impl Drive {
    pub fn start(machine: &Machine, scene: &Scene, params: &Params) -> Result<Self, Error> {
        let named: Vec<(&str, f64)> = params.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        let simulation = machine.model.start(&named)?;
        let (scenery, circuit) = (Scenery::new(&machine.model, &simulation), Circuit::new(&machine.model, &simulation));
        let mut signals = Signals::default();
        for output in simulation.output_list() {
            signals.add_output(&output);
        }
        simulation.output_values(&mut signals.values);
        let clock = signals.add("time", "s", "Since the start of this drive");

        let values = simulation.param_list().zip(simulation.param_values().iter().copied()).collect();
        let mut reader = Reader { scene, params: values, signals: &mut signals };
        let site = reader.site(&simulation)?;
        let rules = reader.rules()?;
        let mut free: Vec<_> = simulation.input_list().enumerate().collect();
        free.retain(|(_, input)| site.as_ref().is_none_or(|site| !site.sets(input.name)));
        let controls = reader.controls(&free, machine.model.input_ranges(), &cycle_samples(&simulation))?;
        let outfit = json!({
            "title": scene.title().unwrap_or(machine.model.name()),
            "brief": scene.brief().unwrap_or(machine.model.doc()),
            "solver": machine.solver(),
            "step": simulation.settings().step,
            "scenery": scenery.to_json(),
            "circuit": circuit.as_ref().map(Circuit::to_json),
            "camera": reader.camera(&scenery)?,
            "site": site.as_ref().map(|site| &site.plan),
            "gauges": reader.gauges()?,
            "signals": reader.signals.list,
            "controls": controls,
            "terms": rules.terms,
            "params": params,
        });
        Ok(Self {
            inputs: simulation.input_list().map(|input| input.default).collect(),
            first_warnings: [
                machine.model.text_warnings(),
                machine.model.start_warnings(simulation.point()),
                scenery.warnings().to_vec(),
            ]
            .concat(),
            printed: None,
            simulation,
            scenery,
            circuit,
            site,
            clock,
            history: Digest::default(),
            params: params.clone(),
            controls,
            signals,
            rules,
            outfit,
            steps: 0,
            phase: Phase::Running,
            message: String::new(),
        })
    }

    /// The length of a step, in seconds.
    pub fn step_length(&self) -> f64 {
        self.simulation.settings().step
    }

    pub fn time(&self) -> f64 {
        self.signals.values[self.clock]
    }

    /// Prints the warnings that are new, and gives them all.
    pub fn tell_warnings(&mut self) -> Vec<String> {
        let (now, printed) = (Vec::from_iter(self.simulation.warnings()), self.printed.take());
        let print = |warning: &dyn Display| note(&format!("warning: {warning}"));
        if printed.is_none() {
            self.first_warnings.iter().for_each(|warning| print(warning));
        }
        now.iter().filter(|new| !printed.iter().flatten().any(|old| old.is_like(new))).for_each(|new| print(new));
        let texts = self.first_warnings.iter().cloned().chain(now.iter().map(Warning::to_string)).collect();
        self.printed = Some(now);
        texts
    }

    pub fn poses(&self) -> Vec<f32> {
        self.scenery.poses(&self.simulation)
    }

    pub fn readings(&mut self) -> Vec<f32> {
        self.circuit.as_mut().map_or(Vec::new(), |circuit| circuit.readings(&self.simulation))
    }

    pub fn picture(&mut self) -> Option<Picture> {
        self.site.as_mut().map(Site::picture)
    }

    /// The names of the inputs that the controls set.
    pub fn control_names(&self) -> Vec<String> {
        let inputs = Vec::from_iter(self.simulation.input_list());
        self.controls.iter().map(|control| inputs[control.input].name.to_owned()).collect()
    }

    /// Where the controls stand.
    pub fn levers(&self) -> Vec<f64> {
        self.controls.iter().map(|control| self.inputs[control.input]).collect()
    }

    /// Takes one value for each control.
    pub fn set_levers(&mut self, levers: &[f64]) {
        for (control, value) in self.controls.iter().zip(levers) {
            self.inputs[control.input] = control.limit(*value);
        }
    }

    pub fn step(&mut self) {
        self.steps += 1;
        if let Some(site) = &mut self.site {
            let outputs = &self.signals.values[..self.clock];
            if let Err(error) = site.step(&mut self.simulation, outputs, &mut self.inputs) {
                return self.end(Phase::Failed, error.to_string());
            }
        } else {
            self.simulation.set_input_values(&self.inputs);
        }
        if let Err(error) = self.simulation.step() {
            return self.end(Phase::Failed, error.to_string());
        }
        let (values, time) = (&mut self.signals.values, self.simulation.time());
        self.simulation.output_values(&mut values[..self.clock]);
        values[self.clock] = time;
        if let Some(site) = &self.site {
            site.weigh(self.steps, values);
        }
        if let Some(stop) = self.rules.apply(time, self.simulation.settings().step, values) {
            (self.phase, self.message) = (if stop.goal { Phase::Won } else { Phase::Stopped }, stop.message.clone());
        }
        self.history.add(values.iter().copied());
        if let Some(bin) =
            self.site.as_ref().and_then(|site| site.struck_bin(values)).filter(|_| self.phase == Phase::Running)
        {
            self.end(Phase::Stopped, format!("A wheel has run into the {}.", self.signals.list[bin].name));
        }
    }

    pub fn end(&mut self, phase: Phase, message: String) {
        (self.phase, self.message) = (phase, message);
    }

    /// Stands for every signal at every step so far, and for the poses and the soil as they are now.
    pub fn digest(&self) -> String {
        let mut digest = self.history;
        digest.add(self.poses().into_iter().map(f64::from));
        if let Some(site) = &self.site {
            digest.add(site.numbers());
        }
        format!("{:016x}", digest.0)
    }
}
