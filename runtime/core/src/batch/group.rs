//! Runs one thread's group of cases, in lanes or one after another.

use std::prelude::rust_2024::*;

use flatmech_layout::Query;

use super::lanes::{Lanes, WIDTH};
use super::stepper::Stepper;
use crate::engine::{Feed, Substep, steps_in};
use crate::error::Fault;
use crate::system::Arithmetic;
use crate::{Error, Model, Settings, Simulation, Solver, Warning};

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub duration: f64,
    pub period: f64,
    pub settings: Option<Settings>,
    pub follow_cycle: bool,
}

/// A case without its types.
pub trait Driver {
    fn update(&mut self, time: f64, outputs: &[f64], inputs: &mut [f64]);
    /// Called for each substep of a step that is split.
    fn passed(&mut self, _substep: Substep<'_>) {}
    /// Called for each warning, once the case has run to its end.
    fn warned(&mut self, warning: Warning);
}

pub struct Job<'d> {
    params: Vec<f64>,
    pub(super) driver: &'d mut dyn Driver,
    outputs: Vec<f64>,
    pub outcome: Result<(), Error>,
}

/// Runs up to [`WIDTH`] jobs.
pub type Runner = fn(&Plan, &mut [Job<'_>]);

pub fn runner<M: Model>() -> Runner {
    M::IN_LANES.unwrap_or(|plan, jobs| in_turn(&M::default(), plan, jobs))
}

impl<'d> Job<'d> {
    pub fn new(params: Vec<f64>, driver: &'d mut dyn Driver) -> Self {
        Self { params, driver, outputs: Vec::new(), outcome: Ok(()) }
    }

    /// Shows the driver a simulation, and lets it set the inputs.
    pub(super) fn update<S: Solver>(&mut self, simulation: &mut Simulation<S>) {
        let time = simulation.time();
        self.outputs.resize(simulation.description().layout.outputs, 0.0);
        simulation.output_values(&mut self.outputs);
        S::with_inputs(&mut simulation.inputs, |inputs| self.driver.update(time, &self.outputs, inputs));
    }

    fn run<S: Solver>(&mut self, solver: &S, plan: &Plan) -> Result<(), Error> {
        let (mut simulation, feed) =
            (self.start(solver, plan)?, if plan.follow_cycle { Feed::Cycle } else { Feed::Given });
        let step = simulation.settings().step;
        let (mut left, is_whole) = steps_in(plan.duration, step);
        for steps in plan.stretches(step) {
            self.update(&mut simulation);
            if simulation.has_stopped() {
                break;
            }
            for _ in 0..steps {
                left -= 1;
                let length = if left == 0 && !is_whole { plan.duration - simulation.time() } else { step };
                simulation.advance_showing_splits(length, feed, &mut |substep| self.driver.passed(substep))?;
                if simulation.has_stopped() {
                    break;
                }
            }
        }
        simulation.warnings_after(plan.duration).for_each(|warning| self.driver.warned(warning));
        Ok(())
    }

    fn start<S: Solver>(&self, solver: &S, plan: &Plan) -> Result<Simulation<S>, Error> {
        let mut simulation = Simulation::start(solver.clone(), &self.params)?;
        if !(plan.duration >= 0.0 && plan.duration.is_finite() && plan.period >= 0.0) {
            return Err(Error::new(
                Fault::Setting("a batch's duration and period must be finite and not negative"),
                solver.description(),
                0.0,
            ));
        }
        plan.settings.map_or(Ok(()), |settings| simulation.set_settings(settings)).map(|()| simulation)
    }
}

impl Plan {
    /// How many steps come after each update, down to none after the last.
    fn stretches(&self, step: f64) -> impl Iterator<Item = u64> + use<> {
        let (steps, stride) = (steps_in(self.duration, step).0, steps_in(self.period, step).0.max(1));
        (0..steps.div_ceil(stride)).map(move |stretch| stride.min(steps - stretch * stride)).chain([0])
    }
}

pub fn in_turn<S: Solver>(solver: &S, plan: &Plan, jobs: &mut [Job<'_>]) {
    jobs.iter_mut().for_each(|job| job.outcome = job.run(solver, plan));
}

/// Lanes take the plain steps of the default method. A case that needs more takes that one step alone.
pub fn in_lanes<M: Model + Arithmetic<Lanes>>(plan: &Plan, jobs: &mut [Job<'_>]) {
    let (layout, settings) = (&M::DESCRIPTION.layout, plan.settings.unwrap_or(Settings::of(M::DESCRIPTION, true)));
    let plain = layout.method.projects() && layout.has_one_tangent();
    if !plain || layout.delays > 0 || settings.max_iterations.is_some() || !steps_in(plan.duration, settings.step).1 {
        return in_turn(&M::default(), plan, jobs);
    }
    let mut cases: Vec<Option<Simulation<M>>> = jobs
        .iter_mut()
        .map(|job| job.start(&M::default(), plan).map_err(|error| job.outcome = Err(error)).ok())
        .collect();
    cases.resize_with(WIDTH, || None);
    let Some(mut stepper) = Stepper::new(cases) else { return };
    let mut outputs = vec![Lanes::ZERO; layout.outputs];
    let (mut own_outputs, mut own_inputs) = (vec![0.0; layout.outputs], vec![0.0; layout.inputs]);
    for steps in plan.stretches(settings.step) {
        stepper.query(Query::Outputs, &mut outputs);
        for (lane, job) in jobs.iter_mut().enumerate() {
            if !stepper.is_running(lane) {
                continue;
            }
            own_outputs.iter_mut().zip(&outputs).for_each(|(own, all)| *own = all.as_array()[lane]);
            own_inputs.iter_mut().zip(&stepper.inputs).for_each(|(own, all)| *own = all.as_array()[lane]);
            job.driver.update(stepper.time(), &own_outputs, &mut own_inputs);
            own_inputs.iter().zip(&mut stepper.inputs).for_each(|(own, all)| all.as_mut_array()[lane] = *own);
        }
        for _ in 0..steps {
            if !stepper.step(plan.follow_cycle, jobs) {
                return;
            }
        }
    }
    for (lane, job) in jobs.iter_mut().enumerate() {
        stepper.warnings_after(plan.duration, lane).into_iter().for_each(|warning| job.driver.warned(warning));
    }
}
