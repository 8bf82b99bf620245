//! The public face of the engine.

use core::fmt;

use flatmech_layout::{Description, Query, Role};

use crate::dispatch::dispatch5;
use crate::engine::{self, Control, Engine, Feed, Observer, Solution, State, Structure, Substep, Unfinished, Work};
use crate::error::{Error, Fault};
use crate::model::{Buffer, Model, Record, Solver};
use crate::system::System;
use crate::variable::{self, Variable};
use crate::{Energy, Settings, Statistics};

/// A running model.
///
/// Stepping a generated model never allocates or panics. When a step fails, the simulation keeps
/// its last good state. Cloning one saves that state.
#[derive(Clone)]
pub struct Simulation<S: Solver> {
    pub(crate) solver: S,
    pub(crate) memory: S::Memory,
    pub(crate) control: Control,
    pub(crate) inputs: S::Pending,
}

impl<M: Model> Simulation<M> {
    /// Assembles the mechanism, and balances it if the model says `start at_rest`.
    ///
    /// # Errors
    /// If a parameter is out of range, a loop cannot close, or a load cannot be held.
    pub fn new(params: M::Params) -> Result<Self, Error> {
        Self::start(M::default(), params.to_values().as_ref())
    }

    /// The parameters, with each `guess` as it was solved.
    #[must_use]
    pub fn params(&self) -> M::Params {
        let mut values = M::Params::default().to_values();
        values.as_mut().copy_from_slice(self.param_values());
        M::Params::from_values(&values)
    }

    /// Changes the parameters and keeps the state. A `guess` that is left as it was first given
    /// keeps its solved value, until it has once been set to something else.
    ///
    /// # Errors
    /// If a parameter is out of range, or a loop can no longer close. Nothing is changed then.
    pub fn set_params(&mut self, params: M::Params) -> Result<(), Error> {
        self.set_param_values(params.to_values().as_ref())
    }

    /// The inputs for the next step.
    #[must_use]
    pub fn inputs(&self) -> &M::Inputs {
        &self.inputs
    }

    /// The inputs for the next step, which stay until they are set again.
    pub fn inputs_mut(&mut self) -> &mut M::Inputs {
        &mut self.inputs
    }

    /// The outputs now, under the inputs of the last step.
    #[must_use]
    #[inline]
    pub fn outputs(&self) -> M::Outputs {
        let mut values = M::Outputs::default().to_values();
        self.query(Query::Outputs, values.as_mut());
        M::Outputs::from_values(&values)
    }
}

impl<S: Solver> Simulation<S> {
    #[doc(hidden)]
    pub fn start(solver: S, params: &[f64]) -> Result<Self, Error> {
        Self::start_under(solver, params, None)
    }

    /// With `inputs`, the start and its balance are under those in place of the defaults.
    #[doc(hidden)]
    pub fn start_under(solver: S, params: &[f64], inputs: Option<&[f64]>) -> Result<Self, Error> {
        let settings = Settings::of(solver.description(), solver.reuses_tangent());
        Self::start_with(solver, settings, params, (inputs, &[]), &mut |_| {})
    }

    /// Shows where each search of the start has ended.
    #[cfg(feature = "generic")]
    pub(crate) fn start_observed(
        solver: S,
        params: &[f64],
        observe: &mut dyn FnMut(Solution<'_>),
    ) -> Result<Self, Error> {
        let settings = Settings::of(solver.description(), solver.reuses_tangent());
        Self::start_with(solver, settings, params, (None, &[]), observe)
    }

    /// `ground` is what the program has laid under the probes, if anything.
    fn start_with(
        solver: S,
        settings: Settings,
        params: &[f64],
        (inputs, ground): (Option<&[f64]>, &[f64]),
        observe: &mut dyn FnMut(Solution<'_>),
    ) -> Result<Self, Error> {
        let layout = &solver.description().layout;
        let mut memory = S::Memory::zeroed(engine::memory_length(layout, &solver.sizes()));
        Work::new(&solver, memory.as_mut()).state.point[layout.ground_slots()][..ground.len()].copy_from_slice(ground);
        let mut simulation = Self { inputs: solver.default_inputs(), solver, memory, control: Control::new(settings) };
        simulation.with_scratch(|engine, scratch| engine.start(params, inputs, scratch, observe))?;
        inputs.inspect(|inputs| simulation.set_input_values(inputs));
        Ok(simulation)
    }

    pub(crate) fn started_again(&self, ground: &[f64]) -> Result<Self, Error> {
        Self::start_with(self.solver.clone(), self.settings(), self.param_values(), (None, ground), &mut |_| {})
    }

    /// A new start with other parameters, under the same inputs and on the same ground.
    pub(crate) fn started_with(&self, params: &[f64]) -> Result<Self, Error> {
        let (layout, point) = (&self.description().layout, self.point());
        let (inputs, ground) = (&point[layout.input_slots()], &point[layout.ground_slots()]);
        Self::start_with(self.solver.clone(), self.settings(), params, (Some(inputs), ground), &mut |_| {})
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn description(&self) -> &Description {
        self.solver.description()
    }

    #[inline(always)]
    pub(crate) fn arrays(&self) -> State<&[f64]> {
        State::cut(&mut self.memory.as_ref(), &self.description().layout, &self.solver.sizes())
    }

    #[inline(always)]
    pub(crate) fn work(&mut self) -> Work<'_, S, f64> {
        Work::new(&self.solver, self.memory.as_mut())
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn point(&self) -> &[f64] {
        self.arrays().point
    }

    #[inline(always)]
    pub(crate) fn query(&self, query: Query, answer: &mut [f64]) {
        let State { point, constants, .. } = self.arrays();
        self.solver.query(query, constants, point, answer);
    }

    /// Runs a rare job through the one copy of the engine that all models share.
    pub(crate) fn with_engine<T>(
        &mut self,
        job: impl FnOnce(&mut Engine<'_, dyn System>) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let solver: &dyn System = &self.solver;
        let result = job(&mut Engine { work: Work::new(solver, self.memory.as_mut()), control: &mut self.control });
        result.map_err(|fault| self.error(fault))
    }

    pub(crate) fn with_scratch<T>(
        &mut self,
        job: impl FnOnce(&mut Engine<'_, dyn System>, &mut [f64]) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let mut scratch =
            S::Scratch::zeroed(engine::scratch_length(&self.description().layout, self.description().at_rest));
        self.with_engine(|engine| job(engine, scratch.as_mut()))
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        Error::new(fault, self.description(), self.time())
    }

    /// Takes one step with the inputs as they stand.
    ///
    /// # Errors
    /// If an input is out of range, a `require` is broken, the step cannot be solved, or the run [has stopped](Self::has_stopped).
    #[inline]
    pub fn step(&mut self) -> Result<(), Error> {
        self.step_fed(Feed::Given)
    }

    #[inline(always)]
    pub(crate) fn step_fed(&mut self, feed: Feed<'_>) -> Result<(), Error> {
        self.try_plain_step(feed).or_else(|unfinished| self.complete_step(unfinished, feed, &mut |_, _| {}))
    }

    /// Takes a step, and shows each of its accepted substeps to `observe`. If it then fails, those are undone.
    #[inline(always)]
    pub(crate) fn step_observed(
        &mut self,
        feed: Feed<'_>,
        mut observe: impl FnMut(&S, Substep<'_>),
    ) -> Result<(), Error> {
        if let Err(unfinished) = self.try_plain_step(feed) {
            return self.complete_step(unfinished, feed, &mut observe);
        }
        let (length, mut work) = (self.control.clock.step, self.work());
        work.saved_point();
        let (constants, start, end) = (work.state.constants, work.scratch.saved, work.state.point);
        observe(work.system, Substep { system: work.system, constants, start, end, length, is_last: true });
        Ok(())
    }

    #[inline(always)]
    fn try_plain_step(&mut self, feed: Feed<'_>) -> Result<(), Unfinished> {
        let Self { solver, memory, control, inputs } = self;
        S::with_inputs(inputs, |inputs| solver.plain_step(memory.as_mut(), control, feed, inputs))
    }

    #[cold]
    fn complete_step(
        &mut self,
        unfinished: Unfinished,
        feed: Feed<'_>,
        observe: &mut dyn FnMut(&S, Substep<'_>),
    ) -> Result<(), Error> {
        let mut observe = |substep: Substep<'_>| observe(&self.solver, substep);
        let solver: &dyn System = &self.solver;
        let mut engine = Engine { work: Work::new(solver, self.memory.as_mut()), control: &mut self.control };
        let result =
            S::with_inputs(&mut self.inputs, |inputs| engine.complete_step(unfinished, feed, inputs, &mut observe));
        result.map(|()| engine.watch()).map_err(|fault| self.error(fault))
    }

    /// Sets the inputs from the model's `cycle`, as they are at the middle of the step or of each of its substeps,
    /// and takes the step.
    ///
    /// # Errors
    /// As [`Self::step`].
    #[inline]
    pub fn step_cycle(&mut self) -> Result<(), Error> {
        self.step_fed(Feed::Cycle)
    }

    /// Moves on by exactly `duration` seconds, in equal steps no longer than the set one. A `stop when` ends it early.
    ///
    /// # Errors
    /// As [`Self::step`], or if the duration is negative or not finite.
    pub fn advance(&mut self, duration: f64) -> Result<(), Error> {
        self.advance_by(duration, Self::step)
    }

    /// As [`Self::advance`], with the inputs of the model's `cycle`.
    #[doc(hidden)]
    pub fn advance_cycle(&mut self, duration: f64) -> Result<(), Error> {
        self.advance_by(duration, Self::step_cycle)
    }

    /// As [`Self::advance`], with the inputs from this feed.
    #[doc(hidden)]
    pub fn advance_fed(&mut self, duration: f64, feed: Feed<'_>) -> Result<(), Error> {
        self.advance_by(duration, |simulation| simulation.step_fed(feed))
    }

    /// The same, showing each accepted substep to `observe`.
    #[doc(hidden)]
    pub fn advance_observed(&mut self, duration: f64, feed: Feed<'_>, observe: Observer<'_>) -> Result<(), Error> {
        self.advance_by(duration, |simulation| simulation.step_observed(feed, |_, substep| observe(substep)))
    }

    /// The same, but for the steps that are taken whole and plainly, which then cost no more than unobserved.
    #[doc(hidden)]
    pub fn advance_showing_splits(
        &mut self,
        duration: f64,
        feed: Feed<'_>,
        observe: Observer<'_>,
    ) -> Result<(), Error> {
        self.advance_by(duration, |it| {
            it.try_plain_step(feed)
                .or_else(|unfinished| it.complete_step(unfinished, feed, &mut |_, substep| observe(substep)))
        })
    }

    /// Lets the inputs as they stand act at once, without a step.
    #[doc(hidden)]
    pub fn apply_inputs(&mut self) -> Result<(), Error> {
        let mut pending = self.inputs.clone();
        S::with_inputs(&mut pending, |inputs| self.with_engine(|engine| engine.apply_inputs(inputs)))
    }

    /// Moves the time alone by so much, and solves the drives and the accelerations anew, to round-off.
    #[doc(hidden)]
    pub fn settle_after(&mut self, delay: f64) -> Result<(), Error> {
        self.change(|engine, scratch| {
            engine.work.state.point[engine.work.layout().time()] += delay;
            engine.reassemble(scratch, delay != 0.0, &|_| true)
        })
    }

    /// Lets some inputs act at once, as [`Self::apply_inputs`] does.
    #[doc(hidden)]
    pub fn hold_inputs(&mut self, held: &[Option<f64>]) -> Result<(), Error> {
        S::with_inputs(&mut self.inputs, |inputs| {
            inputs.iter_mut().zip(held).for_each(|(input, held)| *input = held.unwrap_or(*input));
        });
        self.apply_inputs()
    }

    pub(crate) fn advance_by(
        &mut self,
        duration: f64,
        mut step: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !(duration >= 0.0 && duration.is_finite()) {
            return Err(self.error(Fault::Setting("a duration must be finite and not negative")));
        }
        let usual = self.control.settings.step;
        if duration == usual {
            return step(self);
        }
        let (steps, whole) = engine::steps_in(duration, usual);
        if whole {
            return self.repeat(steps, step);
        }
        let use_step = |simulation: &mut Self, length| {
            simulation.with_engine(|engine| {
                engine.use_step(length);
                Ok(())
            })
        };
        use_step(self, duration / steps as f64)?;
        let result = self.repeat(steps, step);
        use_step(self, usual).and(result)
    }

    fn repeat(&mut self, count: u64, mut step: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        for _ in 0..count {
            step(self)?;
            if self.has_stopped() {
                break;
            }
        }
        Ok(())
    }

    /// The simulated time, in seconds.
    #[must_use]
    #[inline]
    pub fn time(&self) -> f64 {
        self.point()[self.description().layout.time()]
    }

    /// The length of the model's `cycle`, in seconds.
    #[must_use]
    pub fn cycle_duration(&self) -> Option<f64> {
        self.description().duration
    }

    /// How the model is being solved.
    #[must_use]
    pub fn settings(&self) -> Settings {
        self.control.settings
    }

    /// Changes how the model is solved, from the next step on.
    ///
    /// # Errors
    /// If a setting is out of range. Nothing is changed then.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        self.with_engine(|engine| engine.set_settings(settings))
    }

    /// What the solver has done so far.
    #[must_use]
    pub fn statistics(&self) -> Statistics {
        self.control.statistics
    }

    /// The largest gap in any cut or drive, in metres or radians.
    #[must_use]
    pub fn loop_gap(&self) -> f64 {
        let mut gap = [0.0];
        self.query(Query::Gap, &mut gap);
        gap[0]
    }

    /// The energy balance.
    #[must_use]
    pub fn energy(&self) -> Energy {
        let mut held = [0.0; 2];
        self.query(Query::Energy, &mut held);
        let ([kinetic, potential], work) = (held, self.works().map(|(_, work)| work).sum());
        Energy { kinetic, potential, work, drift: kinetic + potential - self.control.given_energy - work }
    }

    /// The work done along each loaded axis, and by the loads on each body, in joules.
    pub fn works(&self) -> impl Iterator<Item = (&str, f64)> {
        let Description { layout, unknowns, .. } = self.description();
        let states = unknowns[layout.state_rows()].iter().zip(&self.point()[layout.state_slots()]);
        states.filter(|(state, _)| state.role == Role::Work).map(|(state, work)| (&*state.name, *work))
    }

    /// The parameters, in the order of [`Self::param_values`].
    pub fn param_list(&self) -> impl ExactSizeIterator<Item = Variable<'_>> {
        variable::list(&self.description().params)
    }

    /// The inputs, in the order of [`Self::set_input_values`].
    pub fn input_list(&self) -> impl ExactSizeIterator<Item = Variable<'_>> {
        variable::list(&self.description().inputs)
    }

    /// The outputs, in the order of [`Self::output_values`].
    pub fn output_list(&self) -> impl ExactSizeIterator<Item = Variable<'_>> {
        variable::list(&self.description().outputs)
    }

    /// Every parameter's value.
    #[must_use]
    pub fn param_values(&self) -> &[f64] {
        &self.point()[self.description().layout.param_slots()]
    }

    /// Changes every parameter, and keeps the state.
    ///
    /// # Errors
    /// If a parameter is out of range, or a loop can no longer close. Nothing is changed then.
    ///
    /// # Panics
    /// If there is not one value for each parameter.
    pub fn set_param_values(&mut self, values: &[f64]) -> Result<(), Error> {
        assert_eq!(values.len(), self.description().layout.params, "one value for each parameter");
        let mut wanted = self.clone();
        let State { point, given_params, .. } = self.arrays();
        for (index, param) in self.description().params.iter().enumerate() {
            let left_as_given = param.guess_size.is_some() && values[index] == given_params[index];
            wanted.work().state.point[index] = if left_as_given { point[index] } else { values[index] };
        }
        self.overrule_params(wanted.param_values())
    }

    /// Changes every parameter to just these values, be they guesses or not.
    pub(crate) fn overrule_params(&mut self, values: &[f64]) -> Result<(), Error> {
        self.change(|engine, scratch| engine.set_params(values, scratch))
    }

    /// Runs a job that either succeeds or changes nothing.
    pub(crate) fn change(
        &mut self,
        job: impl FnOnce(&mut Engine<'_, dyn System>, &mut [f64]) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        let mut changed = self.clone();
        changed.with_scratch(job)?;
        *self = changed;
        Ok(())
    }

    /// Sets every input for the next step.
    ///
    /// # Panics
    /// If there is not one value for each input.
    pub fn set_input_values(&mut self, values: &[f64]) {
        S::with_inputs(&mut self.inputs, |inputs| inputs.copy_from_slice(values));
    }

    /// Writes every input, as it stands for the next step.
    ///
    /// # Panics
    /// If there is not one place for each input.
    pub fn input_values(&mut self, values: &mut [f64]) {
        S::with_inputs(&mut self.inputs, |inputs| values.copy_from_slice(inputs));
    }

    /// Writes every output.
    ///
    /// # Panics
    /// If there is not one place for each output.
    pub fn output_values(&self, values: &mut [f64]) {
        assert_eq!(values.len(), self.description().layout.outputs, "one place for each output");
        self.query(Query::Outputs, values);
    }

    /// Writes what each sensor should read, and then each one's noise.
    #[doc(hidden)]
    pub fn sensor_values(&self, values: &mut [f64]) {
        self.query(Query::Sensors, values);
    }

    /// What the start found out about the mechanism.
    #[doc(hidden)]
    #[must_use]
    pub fn structure(&self) -> Structure<'_> {
        Structure::of(self.description(), self.arrays(), &self.control)
    }

    /// Hands `each` the row, column and value of the Newton system's residual (with no column) and
    /// Jacobian, after the unknowns have been moved by `shift`.
    #[doc(hidden)]
    pub fn newton_system(&self, shift: &[f64], mut each: impl FnMut(usize, Option<usize>, f64)) {
        let mut memory = self.memory.clone();
        let mut work = Work::new(&self.solver as &dyn System, memory.as_mut());
        work.scratch.correction.copy_from_slice(shift);
        work.correct_by(-1.0, self.control.scheme.gain);
        work.linearise();
        work.scratch.rows[..shift.len()].iter().enumerate().for_each(|(row, value)| each(row, None, *value));
        work.each_entry(|row, column, value| each(row, Some(column), value));
    }
}

/// The one place where a model's kernels are inlined into the Newton loop.
#[inline(never)]
pub(crate) fn plain_step<S: System>(
    solver: &S,
    memory: &mut [f64],
    control: &mut Control,
    feed: Feed<'_>,
    inputs: &mut [f64],
) -> Result<(), Unfinished> {
    dispatch5(
        solver,
        memory,
        control,
        feed,
        inputs,
        #[inline(always)]
        |solver, memory, control, feed, inputs| {
            // With constant lengths, the checks of all the arrays fold away.
            let layout = &solver.description().layout;
            let (memory, inputs) =
                (&mut memory[..engine::memory_length(layout, &solver.sizes())], &mut inputs[..layout.inputs]);
            // A build for size has no copy of the engine but the one that all models share.
            #[cfg(for_size)]
            let solver: &dyn System = solver;
            let mut engine = Engine { work: Work::new(solver, memory), control };
            engine.work.feed_inputs(feed, engine.control.clock.step, inputs);
            engine.step(feed, inputs).map(|()| engine.watch())
        },
    )
}

impl<S: Solver> fmt::Debug for Simulation<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("model", &self.description().name)
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}
