//! Takes the engine's plain step in SIMD lanes. A lane that needs more takes that step alone.

use std::prelude::rust_2024::*;

use flatmech_layout::Query;

use super::group::{Driver, Job};
use super::lanes::{Lanes, WIDTH};
use crate::engine::{Clock, Control, Engine, Feed, Scratch, State, Work};
use crate::real::Real;
use crate::system::Arithmetic;
use crate::{Error, Model, Simulation, Solver, Warning};

type Mask = <Lanes as Real>::Mask;

pub struct Stepper<M: Model> {
    memory: Vec<Lanes>,
    control: Control<Lanes>,
    pub inputs: Vec<Lanes>,
    /// For each lane, the simulation that takes its hard steps. A lane without one idles on a copy of another.
    cases: Vec<Option<Simulation<M>>>,
}

impl<M: Model + Arithmetic<Lanes>> Stepper<M> {
    const STATE: usize = State::length(&M::DESCRIPTION.layout, &M::SIZES);
    const LENGTH: usize = Self::STATE + Scratch::length(&M::DESCRIPTION.layout, &M::SIZES, WIDTH);

    pub fn new(cases: Vec<Option<Simulation<M>>>) -> Option<Self> {
        let first = cases.iter().flatten().next()?;
        let across = |read: &dyn Fn(&Simulation<M>) -> f64| {
            Lanes::from_array(core::array::from_fn(|lane| read(cases[lane].as_ref().unwrap_or(first))))
        };
        let mut memory: Vec<Lanes> = (0..Self::STATE).map(|slot| across(&|case| case.memory.as_ref()[slot])).collect();
        memory.resize(Self::LENGTH, Lanes::ZERO);
        let mut control = Control::new(first.settings());
        control.rank = across(&|case| case.control.rank);
        control.given_energy = across(&|case| case.control.given_energy);
        let inputs = Work::new(&M::default(), &mut memory).state.point[M::DESCRIPTION.layout.input_slots()].to_vec();
        Some(Self { memory, control, inputs, cases })
    }

    pub fn is_running(&self, lane: usize) -> bool {
        self.cases[lane].is_some()
    }

    pub fn time(&self) -> f64 {
        self.control.clock.now()
    }

    #[inline(always)]
    pub fn query(&self, query: Query, answer: &mut [Lanes]) {
        let State { point, constants, .. } = State::cut(&mut &*self.memory, &M::DESCRIPTION.layout, &M::SIZES);
        M::default().query(query, constants, point, answer);
    }

    /// Takes a step in every lane, and tells whether any case is still running.
    #[inline(always)]
    pub fn step(&mut self, follow_cycle: bool, jobs: &mut [Job<'_>]) -> bool {
        let feed = if follow_cycle { Feed::Cycle } else { Feed::Given };
        let hard = self.plain_step(feed);
        let running = !hard.any() || self.step_alone(hard, feed, jobs);
        self.watch();
        running
    }

    #[inline(never)]
    fn watch(&mut self) {
        Engine { work: Work::new(&M::default(), &mut self.memory[..Self::LENGTH]), control: &mut self.control }.watch();
    }

    /// Gives a lane's case what the lane has been warned of.
    fn hand_warnings(&mut self, lane: usize) {
        let Some(case) = &mut self.cases[lane] else { return };
        let (all, own) = (State::cut(&mut &*self.memory, &M::DESCRIPTION.layout, &M::SIZES), case.work().state);
        let pairs =
            own.warnings.iter_mut().zip(all.warnings).chain(own.energy_in_play.iter_mut().zip(all.energy_in_play));
        pairs.for_each(|(own, all)| *own = all.as_array()[lane]);
    }

    /// A lane's warnings at the end of a run; none if it has failed or stopped.
    pub fn warnings_after(&mut self, duration: f64, lane: usize) -> Vec<Warning> {
        self.hand_warnings(lane);
        self.cases[lane].iter().flat_map(|case| case.warnings_after(duration)).collect()
    }

    /// Gives the lanes that could not take the step. Their saved points are still good.
    #[inline(never)]
    fn plain_step(&mut self, feed: Feed<'_>) -> Mask {
        let (system, inputs) = (M::default(), &mut self.inputs[..M::DESCRIPTION.layout.inputs]);
        let work = Work::new(&system, &mut self.memory[..Self::LENGTH]);
        let mut engine = Engine { work, control: &mut self.control };
        engine.work.feed_inputs(feed, engine.control.clock.step, inputs);
        let split = engine.needs_controller(feed, inputs);
        let refused = split | engine.take_inputs_in_lanes(inputs, !split) | engine.is_event_near();
        engine.work.save();
        let Ok(solved) = engine.newton::<core::convert::Infallible>(engine.control.clock.next(), !refused, |_| Ok(()));
        let solved = solved & engine.is_within_tolerance() & !engine.is_event_due();
        engine.work.advance_lag_in(solved, &engine.control.scheme);
        engine.note_progress(solved);
        engine.finish_step();
        !solved
    }

    /// Takes the step again for each hard lane, with all that a lone simulation can do.
    #[cold]
    fn step_alone(&mut self, hard: Mask, feed: Feed<'_>, jobs: &mut [Job<'_>]) -> bool {
        let (layout, system) = (&M::DESCRIPTION.layout, M::default());
        let lanes = || (0..WIDTH).filter(move |lane| hard.to_bitmask() >> lane & 1 == 1);
        for lane in lanes() {
            let Some(case) = &mut self.cases[lane] else { continue };
            let state = case.memory.as_mut().iter_mut().zip(&self.memory[..Self::STATE]);
            state.for_each(|(own, all)| *own = all.as_array()[lane]);
            let (saved, own) = (Work::new(&system, &mut self.memory).scratch.saved, case.work().state.point);
            (layout.time()..layout.point()).for_each(|slot| own[slot] = saved[slot].as_array()[lane]);
            M::with_inputs(&mut case.inputs, |own| {
                own.iter_mut().zip(&self.inputs).for_each(|(own, all)| *own = all.as_array()[lane]);
            });
            let (clock, job) = (Clock { ticks: self.control.clock.ticks - 1, ..self.control.clock }, &mut jobs[lane]);
            match case.step_for_lane(clock, feed, job.driver) {
                Ok(()) if case.has_stopped() => {
                    job.update(case);
                    case.warnings().for_each(|warning| job.driver.warned(warning));
                    self.cases[lane] = None;
                }
                Ok(()) => {
                    let state = self.memory[..Self::STATE].iter_mut().zip(case.memory.as_ref());
                    state.for_each(|(all, own)| all.as_mut_array()[lane] = *own);
                    M::with_inputs(&mut case.inputs, |own| {
                        self.inputs.iter_mut().zip(own).for_each(|(all, own)| all.as_mut_array()[lane] = *own);
                    });
                }
                Err(error) => {
                    self.cases[lane] = None;
                    job.outcome = Err(error);
                }
            }
        }
        self.control.tangent.expire(hard);
        let Some(live) = self.cases.iter().position(Option::is_some) else { return false };
        for lane in lanes().filter(|&lane| self.cases[lane].is_none()) {
            self.memory
                .iter_mut()
                .chain(&mut self.inputs)
                .for_each(|all| all.as_mut_array()[lane] = all.as_array()[live]);
        }
        true
    }
}

impl<M: Model> Simulation<M> {
    /// Takes one step from a lane's state, and leaves a state that suits the lanes' whole steps.
    fn step_for_lane(&mut self, clock: Clock, feed: Feed<'_>, driver: &mut dyn Driver) -> Result<(), Error> {
        self.control.clock = clock;
        self.control.tangent.expire(true);
        self.work().repeat_changes();
        self.step_observed(feed, |_, substep| driver.passed(substep))?;
        self.with_engine(|engine| {
            engine.use_length(clock.step);
            Ok(())
        })
    }
}
