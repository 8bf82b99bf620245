//! The traits that `mechanism!` implements.

use core::fmt::Debug;

use flatmech_layout::Description;

use crate::engine::{Control, Feed, Phase, Scratch, State, Unfinished};
use crate::real::Real;
use crate::simulation::plain_step;
use crate::system::{Arithmetic, Phases, Sizes, System};

/// A model compiled by `mechanism!`, which alone implements this trait.
pub trait Model: Generated + Sourced {
    /// What can be set at run time.
    type Params: Record;
    /// What can be set between steps.
    type Inputs: Record;
    /// What the model reports.
    type Outputs: Record;
}

/// A [`Model`] with at least one `sensor`.
pub trait Sensed: Model {
    /// What its sensors read at one time.
    type Readings: Record;
}

/// What a [`Simulation`](crate::Simulation) can run: any generated [`Model`], or a model on the
/// generic solver. Use it as a bound; it cannot be implemented outside flatmech.
pub trait Solver: System + Clone + Send + 'static {
    #[doc(hidden)]
    type Memory: Buffer;
    #[doc(hidden)]
    type Scratch: Buffer;
    #[doc(hidden)]
    type Belief: Buffer;
    #[doc(hidden)]
    type Room: Buffer;
    /// The inputs as the user has set them.
    #[doc(hidden)]
    type Pending: Clone + Send;

    /// The independent coordinates for which the filter has generated code.
    #[doc(hidden)]
    fn independent(&self) -> Option<&[usize]>;
    /// Whether a tangent serves several steps, unless the settings say otherwise.
    #[doc(hidden)]
    fn reuses_tangent(&self) -> bool;
    #[doc(hidden)]
    fn default_inputs(&self) -> Self::Pending;
    #[doc(hidden)]
    fn with_inputs<T>(pending: &mut Self::Pending, job: impl FnOnce(&mut [f64]) -> T) -> T;
    /// Takes a step if that needs no more than Newton's method.
    #[doc(hidden)]
    #[inline]
    fn plain_step(
        &self,
        memory: &mut [f64],
        control: &mut Control,
        feed: Feed<'_>,
        inputs: &mut [f64],
    ) -> Result<(), Unfinished> {
        plain_step(self, memory, control, feed, inputs)
    }
}

pub trait Generated: Arithmetic<f64> + Copy + Default + Send + Sync + 'static {
    type Memory: Buffer;
    type Scratch: Buffer;
    type Belief: Buffer;
    type Room: Buffer;
    const INDEPENDENT: Option<&'static [usize]>;
    const DESCRIPTION: &'static Description;
    const SIZES: Sizes;
    const NEUTRAL: &'static [bool];
    const PATTERN: &'static [(u16, u16)];
}

pub trait Sourced {
    /// The path and text of each of the model's files, its main one first.
    const SOURCES: &'static [(&'static str, &'static str)];
    /// Runs cases in SIMD lanes, for a model marked `#[batch]`.
    #[cfg(feature = "batch")]
    const IN_LANES: Option<crate::batch::group::Runner> = None;
}

/// A generated struct of numbers.
pub trait Record: Copy + Debug + Default + PartialEq + Send + Sync {
    type Values: Buffer;
    fn to_values(&self) -> Self::Values;
    fn from_values(values: &Self::Values) -> Self;
}

/// An array, or for the generic solver a vector.
pub trait Buffer: AsRef<[f64]> + AsMut<[f64]> + Clone + Send {
    fn zeroed(length: usize) -> Self;
}

impl<const N: usize> Buffer for [f64; N] {
    #[inline(always)]
    fn zeroed(_: usize) -> Self {
        [0.0; N]
    }
}

/// With a constant layout, the compiler unrolls the loops.
impl<M: Model + Arithmetic<R>, R: Real> Phases<R> for M {
    #[cfg_attr(not(for_size), inline(always))]
    fn phase<'m>(
        &self,
        phase: Phase,
        given: &[R],
        state: &mut State<&'m mut [R]>,
        scratch: &mut Scratch<&'m mut [R]>,
    ) -> R {
        // One check then stands for that of each slot.
        let length = M::DESCRIPTION.layout.point();
        assert!(state.point.len() == length && scratch.saved.len() == length, "the layout gives the arrays");
        phase.in_loops(self, M::DESCRIPTION, given, state, scratch)
    }
}

impl<M: Model> System for M {
    #[inline(always)]
    fn description(&self) -> &Description {
        M::DESCRIPTION
    }

    #[inline(always)]
    fn sizes(&self) -> Sizes {
        M::SIZES
    }

    #[inline(always)]
    fn neutral(&self) -> &[bool] {
        M::NEUTRAL
    }

    fn entry(&self, index: usize) -> (usize, usize) {
        (M::PATTERN[index].0.into(), M::PATTERN[index].1.into())
    }
}

impl<M: Model> Solver for M {
    type Memory = <M as Generated>::Memory;
    type Scratch = <M as Generated>::Scratch;
    type Belief = <M as Generated>::Belief;
    type Room = <M as Generated>::Room;
    type Pending = M::Inputs;

    #[inline(always)]
    fn independent(&self) -> Option<&[usize]> {
        M::INDEPENDENT
    }

    fn reuses_tangent(&self) -> bool {
        true
    }

    fn default_inputs(&self) -> M::Inputs {
        M::Inputs::default()
    }

    #[inline(always)]
    fn with_inputs<T>(pending: &mut M::Inputs, job: impl FnOnce(&mut [f64]) -> T) -> T {
        let mut values = pending.to_values();
        let result = job(values.as_mut());
        *pending = M::Inputs::from_values(&values);
        result
    }
}
