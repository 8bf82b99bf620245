//! Runs one thread's group of cases, in lanes or one after another.

use std::prelude::rust_2024::*;

use flatmech_layout::{Integrator, Query, Substeps};

use super::lanes::{Lanes, WIDTH};
use super::stepper::Stepper;
use crate::engine::steps_in;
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
    /// Called for each warning, once the case has run to its end.
    fn warned(&mut self, warning: Warning);
}

pub struct Job<'d> {
    params: Vec<f64>,
    driver: &'d mut dyn Driver,
    pub outcome: Result<(), Error>,
}

/// Runs up to [`WIDTH`] jobs.
pub type Runner = fn(&Plan, &mut [Job<'_>]);

pub fn runner<M: Model>() -> Runner {
    M::IN_LANES.unwrap_or(|plan, jobs| in_turn(&M::default(), plan, jobs))
}

impl<'d> Job<'d> {
    pub fn new(params: Vec<f64>, driver: &'d mut dyn Driver) -> Self {
        Self { params, driver, outcome: Ok(()) }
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
    let mut outputs = vec![0.0; solver.description().layout.outputs];
    for job in jobs {
        job.outcome = job.start(solver, plan).and_then(|mut simulation| {
            let take = |it: &mut Simulation<S>| if plan.follow_cycle { it.step_cycle() } else { it.step() };
            let (mut left, is_whole) = steps_in(plan.duration, simulation.settings().step);
            plan.stretches(simulation.settings().step).try_for_each(|steps| {
                let time = simulation.time();
                simulation.output_values(&mut outputs);
                S::with_inputs(&mut simulation.inputs, |inputs| job.driver.update(time, &outputs, inputs));
                (0..steps).try_for_each(|_| {
                    left -= 1;
                    match left == 0 && !is_whole {
                        true => simulation.advance_by(plan.duration - simulation.time(), take),
                        false => take(&mut simulation),
                    }
                })
            })?;
            simulation.warnings_after(plan.duration).for_each(|warning| job.driver.warned(warning));
            Ok(())
        });
    }
}

/// Lanes take the plain steps of the default method. A case that needs more takes that one step alone.
pub fn in_lanes<M: Model + Arithmetic<Lanes>>(plan: &Plan, jobs: &mut [Job<'_>]) {
    let (layout, settings) = (&M::DESCRIPTION.layout, plan.settings.unwrap_or(Settings::of(M::DESCRIPTION, true)));
    let plain =
        layout.method.projects() && layout.integrator == Integrator::Implicit && layout.substeps == Substeps::Unified;
    if !plain || settings.max_iterations.is_some() || !steps_in(plan.duration, settings.step).1 {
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
        for (lane, job) in jobs.iter_mut().enumerate().filter(|(_, job)| job.outcome.is_ok()) {
            own_outputs.iter_mut().zip(&outputs).for_each(|(own, all)| *own = all.as_array()[lane]);
            own_inputs.iter_mut().zip(&stepper.inputs).for_each(|(own, all)| *own = all.as_array()[lane]);
            job.driver.update(stepper.time(), &own_outputs, &mut own_inputs);
            own_inputs.iter().zip(&mut stepper.inputs).for_each(|(own, all)| all.as_mut_array()[lane] = *own);
        }
        for _ in 0..steps {
            if !stepper.step(plan.follow_cycle, &mut |lane, error| jobs[lane].outcome = Err(error)) {
                return;
            }
        }
    }
    for (lane, job) in jobs.iter_mut().enumerate() {
        stepper.warnings_after(plan.duration, lane).into_iter().for_each(|warning| job.driver.warned(warning));
    }
}
