//! The Newton loop of [`crate::engine`] in lanes. Each of its decisions becomes a mask, so that a
//! lane does the same arithmetic whatever its neighbours need.

use std::prelude::rust_2024::*;

use flatmech_layout::Query;

use super::lanes::{Lanes, WIDTH};
use crate::engine::{LONGEST_LIFE, PLAIN_ITERATIONS, Scheme, TIDY_PERIOD, Work, longest_travel, memory_length};
use crate::system::Arithmetic;
use crate::{Error, Model, Simulation};

/// All bits set in each lane where something holds.
type Mask = Lanes;

pub struct Stepper<M: Model> {
    memory: Vec<Lanes>,
    pub inputs: Vec<Lanes>,
    /// For each lane, the simulation that takes its hard steps. A lane without one idles on a copy of another.
    cases: Vec<Option<Simulation<M>>>,
    spare_factors: Vec<Lanes>,
    scheme: Scheme,
    steps: u64,
    reuse: bool,
    redundant: Mask,
    /// The number of the step at which each lane takes a new tangent, and how its old one is serving.
    expiry: Lanes,
    usual_iterations: Lanes,
    debt: Lanes,
}

#[inline(always)]
fn blend(mask: Mask, target: &mut [Lanes], source: &[Lanes]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target = mask.select(*source, *target));
}

#[inline(always)]
fn differs(a: &[Lanes], b: &[Lanes]) -> Mask {
    a.iter().zip(b).fold(Lanes::ZERO, |mask, (a, b)| mask | !a.simd_eq(*b))
}

impl<M: Model + Arithmetic<Lanes>> Stepper<M> {
    const LENGTH: usize = memory_length(&M::DESCRIPTION.layout, &M::SIZES);

    pub fn new(cases: Vec<Option<Simulation<M>>>) -> Option<Self> {
        let first = cases.iter().flatten().next()?;
        let across = |read: &dyn Fn(&Simulation<M>) -> f64| {
            Lanes::from_array(core::array::from_fn(|lane| read(cases[lane].as_ref().unwrap_or(first))))
        };
        let memory: Vec<Lanes> = (0..Self::LENGTH).map(|slot| across(&|case| case.memory.as_ref()[slot])).collect();
        let layout = &M::DESCRIPTION.layout;
        Some(Self {
            inputs: memory[layout.input_slots()].to_vec(),
            memory,
            spare_factors: vec![Lanes::ZERO; M::SIZES.factors],
            scheme: first.control.scheme,
            steps: 0,
            reuse: first.settings().reuse_tangent,
            redundant: across(&|case| case.structure().independent_constraints as f64)
                .simd_lt(layout.constraints as f64),
            expiry: Lanes::ZERO,
            usual_iterations: Lanes::ZERO,
            debt: Lanes::ZERO,
            cases,
        })
    }

    pub fn time(&self) -> f64 {
        self.steps as i64 as f64 * self.scheme.step
    }

    #[inline(always)]
    pub fn query(&self, query: Query, answer: &mut [Lanes]) {
        let (point, constants) = self.memory.split_at(M::DESCRIPTION.layout.point());
        M::default().query(query, constants, point, answer);
    }

    /// Takes a step in every lane, and tells whether any case is still running.
    #[inline(always)]
    pub fn step(&mut self, follow_cycle: bool, fail: &mut dyn FnMut(usize, Error)) -> bool {
        let hard = self.plain_step(follow_cycle);
        !hard.any() || self.step_alone(hard, fail)
    }

    /// Gives the lanes that could not take the step. Their saved points are still good.
    #[inline(never)]
    fn plain_step(&mut self, follow_cycle: bool) -> Mask {
        let (system, description, scheme) = (M::default(), M::DESCRIPTION, self.scheme);
        let (layout, number) = (&description.layout, self.steps as i64 as f64);
        let (mut work, inputs) =
            (Work::new(&system, &mut self.memory[..Self::LENGTH]), &mut self.inputs[..layout.inputs]);
        if follow_cycle {
            work.follow_cycle(scheme.step, inputs);
        }
        let mut hard = take_inputs(&mut work, inputs, &scheme);
        work.save();
        work.predict(&scheme, (number + 1.0) * scheme.step, true);

        let mut renew = self.expiry.simd_le(number);
        if layout.constraints > 0 && self.redundant.any() {
            let due = description.reads_reactions || self.steps.is_multiple_of(TIDY_PERIOD);
            for slot in layout.multipliers() {
                work.point[slot] =
                    self.redundant.select(if due { Lanes::ZERO } else { work.saved[slot] }, work.point[slot]);
            }
            renew |= if due { self.redundant } else { Lanes::ZERO };
        }
        let (mut active, mut renewed, mut iterations, mut previous) =
            (!hard, Lanes::ZERO, Lanes::ZERO, Lanes::splat(f64::INFINITY));
        let gaps = layout.gap_rows().start..layout.rows();
        for iteration in 1..=PLAIN_ITERATIONS {
            renew &= active;
            if renew.any() {
                work.linearise();
                let spare = &mut self.spare_factors[..M::SIZES.factors];
                system.factor(work.constants, work.point, work.entries, spare);
                blend(renew, work.factors, spare);
                renewed |= renew;
            } else {
                work.evaluate();
            }
            work.solve();
            let miss = work.miss();
            let (converged, closer) = (miss.simd_le(1.0), miss.simd_lt(previous));
            // A lane that an old tangent leads away drops its correction, and one that a new tangent does is hard.
            hard |= active & !converged & !closer & renew;
            iterations += active & Lanes::ONE;
            let moving = active & (converged | closer);
            if !moving.all() {
                work.correction.iter_mut().for_each(|correction| *correction &= moving);
            }
            work.correct(Lanes::ONE, scheme.gain);
            // The projection needs each lane's own last gaps.
            blend(active, &mut work.iterate[..gaps.len()], &work.rows[gaps.clone()]);
            active &= !converged & !hard;
            if !active.any() {
                break;
            }
            (renew, previous) =
                (!(miss * miss).simd_le(previous) | !closer, closer.select(miss, Lanes::splat(f64::INFINITY)));
            hard |= if iteration == PLAIN_ITERATIONS { active } else { Lanes::ZERO };
        }
        work.note_trend();
        if layout.constraints > 0 {
            work.rows[gaps.clone()].copy_from_slice(&work.iterate[..gaps.len()]);
            work.project(scheme.gain);
        }
        work.advance_lag(&scheme);

        self.debt += (iterations - self.usual_iterations).max(Lanes::ZERO) * M::SIZES.iteration_cost as f64;
        self.expiry &= self.debt.simd_lt(M::SIZES.tangent_cost as f64) | renewed;
        if renewed.any() {
            let fastest = work.fastest() * scheme.step;
            let travel = self.redundant.select(Lanes::splat(longest_travel(true)), Lanes::splat(longest_travel(false)));
            // Lives end on multiples of powers of two, so that neighbours tend to renew together.
            let (mut expiry, mut life) = (Lanes::ZERO, 2);
            while self.reuse && life <= LONGEST_LIFE {
                let end = Lanes::splat(((self.steps / life + 1) * life) as i64 as f64);
                (expiry, life) = ((fastest * life as f64).simd_le(travel).select(end, expiry), 2 * life);
            }
            self.expiry = renewed.select(expiry & iterations.simd_le(2.0), self.expiry);
            self.usual_iterations = renewed.select(iterations, self.usual_iterations);
            self.debt &= !renewed;
        }
        self.steps += 1;
        if self.steps.is_multiple_of(TIDY_PERIOD) {
            work.tidy();
        }
        hard
    }

    /// Takes the step again for each hard lane, with all that a lone simulation can do to recover.
    #[cold]
    fn step_alone(&mut self, hard: Mask, fail: &mut dyn FnMut(usize, Error)) -> bool {
        let (layout, system) = (&M::DESCRIPTION.layout, M::default());
        let lanes = || (0..WIDTH).filter(move |lane| hard.to_bitmask() >> lane & 1 == 1);
        for lane in lanes() {
            let Some(case) = &mut self.cases[lane] else { continue };
            let saved = Work::new(&system, &mut self.memory).saved;
            (layout.time()..layout.point()).for_each(|slot| case.memory.as_mut()[slot] = saved[slot].as_array()[lane]);
            case.set_input_values(&self.inputs.iter().map(|input| input.as_array()[lane]).collect::<Vec<f64>>());
            // Setting them anew restarts its clock and its history from the point.
            match case.set_settings(case.settings()).and_then(|()| case.step()) {
                Ok(()) => self
                    .memory
                    .iter_mut()
                    .zip(case.memory.as_ref())
                    .for_each(|(all, own)| all.as_mut_array()[lane] = *own),
                Err(error) => {
                    self.cases[lane] = None;
                    fail(lane, error);
                }
            }
        }
        self.expiry &= !hard;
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

/// Takes the inputs and samples. Gives the lanes whose inputs are bad, which it leaves as they were.
#[inline(always)]
fn take_inputs<M: Model + Arithmetic<Lanes>>(work: &mut Work<'_, M, Lanes>, inputs: &[Lanes], scheme: &Scheme) -> Mask {
    let layout = work.layout();
    let mut jumped = differs(&work.point[layout.input_slots()], inputs);
    if !jumped.any() && layout.samples == 0 {
        return Lanes::ZERO;
    }
    work.save();
    work.point[layout.input_slots()].copy_from_slice(inputs);
    let mut bad = inputs.iter().fold(work.ask(Query::InputLimits).simd_ge(0.0), |bad, input| bad | !input.is_finite());
    let held = &mut work.origin[layout.sample_slots()];
    work.system.query(Query::Samples, work.constants, work.point, held);
    jumped |= differs(held, &work.point[layout.sample_slots()]);
    work.point[layout.sample_slots()].copy_from_slice(held);
    if jumped.any() {
        if work.description().anything_pushes() {
            work.evaluate();
            work.correct_accelerations(scheme.gain);
        }
        work.refresh_rates();
        bad |= jumped
            & work.point[layout.accelerations().start..]
                .iter()
                .fold(Lanes::ZERO, |bad, value| bad | !value.is_finite());
    }
    blend(bad | !jumped, &mut work.point[layout.time()..], &work.saved[layout.time()..]);
    if scheme.is_damped() {
        work.carry_jump();
    }
    bad
}
