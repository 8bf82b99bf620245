//! A step's arithmetic between its decisions. It is written once, as loops over a model's layout, and each model runs
//! it unrolled: the macro's by its constant layout, and a file's as machine code that is traced from these loops.
//! Whole steps, substeps and strides all call that same code.

use flatmech_layout::{Description, Layout};

use super::work::{Scratch, State, Work};
use crate::real::{Number, Real};
use crate::system::{Arithmetic, Phases, System};

/// [`Arrays::run`] shows what each is given, and what it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Predict {
        extrapolates: bool,
        is_damped: bool,
    },
    /// Finds the correction, and its squared norm.
    Solve,
    Correct,
    /// A step's own projection also notes the trend.
    Project {
        is_of_step: bool,
    },
    Excess,
    LargestError,
    NoteProgress,
}

/// The two right-hand sides that the factors are used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linear {
    Newton,
    Projection,
}

/// Solves with the constants, the point, the factors and a right-hand side, as a model's kernel does.
pub trait Kernels<R>: Fn(Linear, [&[R]; 4], &mut [R]) {}
impl<R, F: Fn(Linear, [&[R]; 4], &mut [R])> Kernels<R> for F {}

/// What the phases work on.
pub struct Arrays<'a, 'm, R> {
    pub description: &'a Description,
    pub state: &'a mut State<&'m mut [R]>,
    pub scratch: &'a mut Scratch<&'m mut [R]>,
}

impl Phase {
    #[inline(always)]
    pub fn in_loops<'m, R: Number>(
        self,
        model: &impl Arithmetic<R>,
        description: &Description,
        given: &[R],
        state: &mut State<&'m mut [R]>,
        scratch: &mut Scratch<&'m mut [R]>,
    ) -> R {
        Arrays { description, state, scratch }.run(
            self,
            given,
            #[inline(always)]
            |system, [constants, point, factors, given], solution| match system {
                Linear::Newton => model.solve(constants, point, factors, given, solution),
                Linear::Projection => model.project(constants, point, factors, given, solution),
            },
        )
    }
}

#[cfg(feature = "jit")]
impl Phase {
    pub const COUNT: usize = 11;

    #[inline(always)]
    pub fn index(self) -> usize {
        match self {
            Self::Predict { extrapolates, is_damped } => 2 * usize::from(extrapolates) + usize::from(is_damped),
            Self::Solve => 4,
            Self::Correct => 5,
            Self::Project { is_of_step } => 6 + usize::from(is_of_step),
            Self::Excess => 8,
            Self::LargestError => 9,
            Self::NoteProgress => 10,
        }
    }

    /// Hands `job` the arrays that it reads or writes.
    #[inline(always)]
    pub fn with_arrays<'m, R, T>(
        self,
        state: &mut State<&'m mut [R]>,
        scratch: &mut Scratch<&'m mut [R]>,
        job: impl FnOnce(&mut [&mut [R]]) -> T,
    ) -> T {
        let State { point, constants, factors, weights, change, trend, defects, .. } = state;
        let Scratch { saved, rows, correction, displacement, next_defects, .. } = scratch;
        match self {
            Self::Predict { is_damped: false, .. } => job(&mut [point, trend, defects, displacement]),
            Self::Predict { is_damped: true, .. } => job(&mut [
                point,
                trend,
                displacement,
                state.lagged_speeds,
                state.lagged_accelerations,
                state.lagged_rates,
            ]),
            Self::Solve => job(&mut [point, constants, factors, weights, rows, correction]),
            Self::Correct => job(&mut [point, correction]),
            Self::Project { is_of_step: false } => job(&mut [point, constants, factors, rows, correction]),
            Self::Project { is_of_step: true } => {
                job(&mut [point, constants, factors, rows, correction, saved, change, trend, defects, next_defects])
            }
            Self::Excess => job(&mut [point, saved, state.rate_changes, state.ranges]),
            Self::LargestError => job(&mut [point, saved, state.rate_changes, state.ranges, scratch.worst_row]),
            Self::NoteProgress => job(&mut [point, saved, state.rate_changes, state.ranges, state.speed_changes]),
        }
    }
}

impl<'a, R: Number> Arrays<'a, '_, R> {
    #[inline(always)]
    pub fn layout(&self) -> &'a Layout {
        &self.description.layout
    }

    #[inline(always)]
    pub fn run(&mut self, phase: Phase, given: &[R], kernels: impl Fn(Linear, [&[R]; 4], &mut [R])) -> R {
        match phase {
            Phase::Predict { extrapolates, is_damped } => {
                self.predict(given[0], given[1], [given[2], given[3], given[4]], extrapolates, is_damped)
            }
            Phase::Solve => {
                let (State { constants, point, factors, .. }, count) = (&*self.state, self.layout().unknowns());
                let read: [&[R]; 4] = [constants, point, factors, &self.scratch.rows[..count]];
                kernels(Linear::Newton, read, self.scratch.correction);
                self.squared_norm()
            }
            Phase::Correct => self.correct(R::of(1.0), given[0]),
            Phase::Project { is_of_step } => {
                if is_of_step {
                    self.note_trend();
                }
                if self.layout().projects_speeds() {
                    self.project(given[0], is_of_step, &kernels);
                }
                R::of(0.0)
            }
            Phase::Excess => self.excess(given[0]),
            Phase::LargestError => self.largest_unfiltered_error(given[0], given[1]),
            Phase::NoteProgress => {
                self.note_progress(|new, _| new);
                R::of(0.0)
            }
        }
    }
}

impl<'m, S: System + Phases<R> + ?Sized, R: Real> Work<'m, S, R> {
    #[inline(always)]
    pub fn phase(&mut self, phase: Phase, given: &[R]) -> R {
        self.system.phase(phase, given, &mut self.state, &mut self.scratch)
    }

    /// For the parts of phases that other methods need alone.
    #[inline(always)]
    pub fn arrays(&mut self) -> Arrays<'_, 'm, R> {
        Arrays { description: self.description(), state: &mut self.state, scratch: &mut self.scratch }
    }
}
