//! Hands the engine's calls to whichever arithmetic a model has.

use std::prelude::rust_2024::*;

use flatmech_layout::{Description, Query};

use super::Model;
use super::interpreter::Interpreter;
use crate::Solver;
use crate::model::Buffer;
use crate::system::{Arithmetic, Sizes, System};

#[derive(Clone)]
pub enum Backend {
    Interpreted(Box<Interpreter>),
    #[cfg(feature = "jit")]
    Compiled(std::sync::Arc<super::compiled::Compiled>),
}

/// What `$compiled` gives of machine code, and otherwise what `$interpreted` gives.
macro_rules! either {
    ($model:expr, $interpreter:pat => $interpreted:expr, $code:pat => $compiled:expr) => {
        match &$model.backend {
            Backend::Interpreted($interpreter) => $interpreted,
            #[cfg(feature = "jit")]
            Backend::Compiled($code) => $compiled,
        }
    };
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $name(&self, $($argument: $type),*) {
            either!(self, it => it.$name($($argument),*), it => it.$name($($argument),*));
        }
    )*};
}

impl Arithmetic<f64> for Model {
    forward! {
        prepare(constants: &mut [f64], point: &[f64]);
        evaluate(constants: &[f64], point: &[f64], rows: &mut [f64]);
        linearise(constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]);
        approximate(constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]);
        factor(constants: &[f64], point: &[f64], entries: &[f64], factors: &mut [f64]);
        solve(constants: &[f64], point: &[f64], factors: &[f64], given: &[f64], solution: &mut [f64]);
        project(constants: &[f64], point: &[f64], factors: &[f64], gaps: &[f64], solution: &mut [f64]);
        partials(constants: &[f64], point: &[f64], partials: &mut [f64]);
        slopes(constants: &[f64], point: &[f64], slopes: &mut [f64]);
        local(constants: &[f64], point: &[f64], local: &mut [f64]);
        query(query: Query, constants: &[f64], point: &[f64], answer: &mut [f64]);
    }
}

impl System for Model {
    #[inline]
    fn description(&self) -> &Description {
        &self.checked.description
    }

    #[inline]
    fn sizes(&self) -> Sizes {
        either!(self, it => it.sizes(), it => it.sizes)
    }

    fn neutral(&self) -> &[bool] {
        either!(self, _ => &[], it => &it.neutral)
    }

    fn entry(&self, index: usize) -> (usize, usize) {
        let size = self.description().layout.unknowns();
        either!(self, _ => (index % size, index / size), it => it.code.plan().pattern[index])
    }
}

impl Buffer for Vec<f64> {
    fn zeroed(length: usize) -> Self {
        vec![0.0; length]
    }
}

impl Solver for Model {
    type Memory = Vec<f64>;
    type Scratch = Vec<f64>;
    type Belief = Vec<f64>;
    type Room = Vec<f64>;
    type Pending = Vec<f64>;

    fn independent(&self) -> Option<&[usize]> {
        either!(self, _ => None, it => it.code.plan().independent.as_deref())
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
}
