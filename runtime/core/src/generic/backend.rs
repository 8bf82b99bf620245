//! Hands the engine's calls to whichever arithmetic a model has.

use std::prelude::rust_2024::*;

use flatmech_layout::{Description, Query};

use super::Model;
use super::interpreter::Interpreter;
use crate::Solver;
use crate::engine::{Control, Feed, Phase, Scratch, State, Unfinished};
use crate::erased::{Erased, pass_arithmetic};
use crate::simulation::plain_step;
use crate::system::{Arithmetic, Phases, Sizes, System};

#[derive(Clone)]
pub enum Backend {
    Interpreted(Box<Interpreter>),
    #[cfg(feature = "jit")]
    Compiled(std::sync::Arc<super::compiled::Compiled>),
    Generated(Generated),
}

/// What the macro has written for a model.
#[derive(Clone)]
pub struct Generated {
    pub code: Erased,
    #[cfg(feature = "batch")]
    pub in_lanes: Option<crate::batch::group::Runner>,
}

/// One expression for the interpreter, one for code made at run time, and one for the macro's.
macro_rules! by_backend {
    ($model:expr, $it:ident => $interpreted:expr, $compiled:expr, $generated:expr) => {
        match &$model.backend {
            #[allow(unused_variables)]
            Backend::Interpreted($it) => $interpreted,
            #[cfg(feature = "jit")]
            Backend::Compiled($it) => $compiled,
            Backend::Generated(Generated { code: $it, .. }) => $generated,
        }
    };
}

macro_rules! to_backend {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $name(&self, $($argument: $type),*) {
            by_backend!(self, it => it.$name($($argument),*), it.$name($($argument),*), it.$name($($argument),*));
        }
    )*};
}

impl Arithmetic<f64> for Model {
    pass_arithmetic!(to_backend);
    to_backend! {
        slopes(constants: &[f64], point: &[f64], slopes: &mut [f64]);
        local(constants: &[f64], point: &[f64], local: &mut [f64]);
    }
}

impl Phases<f64> for Model {
    #[inline(always)]
    fn phase<'m>(
        &self,
        phase: Phase,
        given: &[f64],
        state: &mut State<&'m mut [f64]>,
        scratch: &mut Scratch<&'m mut [f64]>,
    ) -> f64 {
        match &self.backend {
            #[cfg(feature = "jit")]
            Backend::Compiled(it) if it.is_small => it.phase(phase, self.description(), given, state, scratch),
            Backend::Generated(it) => it.code.phase(phase, given, state, scratch),
            _ => phase.in_loops(self, self.description(), given, state, scratch),
        }
    }
}

impl System for Model {
    #[inline]
    fn description(&self) -> &Description {
        &self.checked.description
    }

    #[inline]
    fn sizes(&self) -> Sizes {
        by_backend!(self, it => it.sizes(), it.sizes, it.sizes())
    }

    fn neutral(&self) -> &[bool] {
        by_backend!(self, it => &[], &it.neutral, it.neutral())
    }

    fn entry(&self, index: usize) -> (usize, usize) {
        let size = self.description().layout.unknowns();
        by_backend!(self, it => (index % size, index / size), it.code.plan().pattern[index], it.entry(index))
    }
}

impl Solver for Model {
    type Memory = Vec<f64>;
    type Scratch = Vec<f64>;
    type Belief = Vec<f64>;
    type Room = Vec<f64>;
    type Pending = Vec<f64>;

    fn independent(&self) -> Option<&[usize]> {
        by_backend!(self, it => None, it.code.plan().independent.as_deref(), it.independent())
    }

    fn reuses_tangent(&self) -> bool {
        self.is_compiled()
    }

    fn default_inputs(&self) -> Vec<f64> {
        self.description().inputs.iter().map(|input| input.default).collect()
    }

    fn with_inputs<T>(pending: &mut Vec<f64>, job: impl FnOnce(&mut [f64]) -> T) -> T {
        job(pending)
    }

    #[inline(never)]
    fn plain_step(
        &self,
        memory: &mut [f64],
        control: &mut Control,
        feed: Feed<'_>,
        inputs: &mut [f64],
    ) -> Result<(), Unfinished> {
        match &self.backend {
            Backend::Generated(generated) => generated.code.plain_step(memory, control, feed, inputs),
            _ => plain_step(self, memory, control, feed, inputs),
        }
    }
}
