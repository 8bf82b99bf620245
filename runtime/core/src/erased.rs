//! A generated model without its type, so that whatever holds one is compiled once for all models.

use std::prelude::rust_2024::*;

use flatmech_layout::{Description, Query};

use crate::engine::{Control, Feed, Phase, Scratch, State, Unfinished};
use crate::model::Buffer;
use crate::system::{Arithmetic, Phases, Sizes, System};
use crate::{Model, Solver};

type Step = fn(&mut [f64], &mut Control, Feed<'_>, &mut [f64]) -> Result<(), Unfinished>;
type Slopes = fn(&[f64], &[f64], &mut [f64]);

/// Its ordinary step is still the model's own, with constant sizes.
#[derive(Clone, Copy)]
pub struct Erased {
    system: &'static (dyn System + Sync),
    step: Step,
    slopes: Slopes,
    local: Slopes,
    independent: Option<&'static [usize]>,
}

impl Erased {
    #[must_use]
    pub fn of<M: Model>() -> Self {
        Self {
            // A model has no size, so nothing is allocated.
            system: Box::leak(Box::<M>::default()),
            step: |memory, control, feed, inputs| M::default().plain_step(memory, control, feed, inputs),
            slopes: |constants, point, slopes| M::default().slopes(constants, point, slopes),
            local: |constants, point, local| M::default().local(constants, point, local),
            independent: M::INDEPENDENT,
        }
    }
}

/// Writes the methods of [`Arithmetic`] that `dyn System` has, each of which `$pass` hands on.
macro_rules! pass_arithmetic {
    ($pass:ident) => {
        $pass! {
            prepare(constants: &mut [f64], point: &[f64]);
            evaluate(constants: &[f64], point: &[f64], rows: &mut [f64]);
            linearise(constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]);
            approximate(constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]);
            factor(constants: &[f64], point: &[f64], entries: &[f64], factors: &mut [f64]);
            solve(constants: &[f64], point: &[f64], factors: &[f64], given: &[f64], solution: &mut [f64]);
            project(constants: &[f64], point: &[f64], factors: &[f64], gaps: &[f64], solution: &mut [f64]);
            partials(constants: &[f64], point: &[f64], partials: &mut [f64]);
            query(query: Query, constants: &[f64], point: &[f64], answer: &mut [f64]);
        }
    };
}
#[cfg(feature = "generic")]
pub(crate) use pass_arithmetic;

macro_rules! to_system {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $name(&self, $($argument: $type),*) {
            self.system.$name($($argument),*);
        }
    )*};
}

impl Arithmetic<f64> for Erased {
    pass_arithmetic!(to_system);

    fn slopes(&self, constants: &[f64], point: &[f64], slopes: &mut [f64]) {
        (self.slopes)(constants, point, slopes);
    }

    fn local(&self, constants: &[f64], point: &[f64], local: &mut [f64]) {
        (self.local)(constants, point, local);
    }
}

impl Phases<f64> for Erased {
    #[inline]
    fn phase<'m>(
        &self,
        phase: Phase,
        given: &[f64],
        state: &mut State<&'m mut [f64]>,
        scratch: &mut Scratch<&'m mut [f64]>,
    ) -> f64 {
        self.system.phase(phase, given, state, scratch)
    }
}

impl System for Erased {
    fn description(&self) -> &Description {
        self.system.description()
    }

    fn sizes(&self) -> Sizes {
        self.system.sizes()
    }

    fn neutral(&self) -> &[bool] {
        self.system.neutral()
    }

    fn entry(&self, index: usize) -> (usize, usize) {
        self.system.entry(index)
    }
}

impl Buffer for Vec<f64> {
    fn zeroed(length: usize) -> Self {
        vec![0.0; length]
    }
}

impl Solver for Erased {
    type Memory = Vec<f64>;
    type Scratch = Vec<f64>;
    type Belief = Vec<f64>;
    type Room = Vec<f64>;
    type Pending = Vec<f64>;

    fn independent(&self) -> Option<&[usize]> {
        self.independent
    }

    fn reuses_tangent(&self) -> bool {
        true
    }

    fn default_inputs(&self) -> Vec<f64> {
        self.description().inputs.iter().map(|input| input.default).collect()
    }

    fn with_inputs<T>(pending: &mut Vec<f64>, job: impl FnOnce(&mut [f64]) -> T) -> T {
        job(pending)
    }

    #[inline]
    fn plain_step(
        &self,
        memory: &mut [f64],
        control: &mut Control,
        feed: Feed<'_>,
        inputs: &mut [f64],
    ) -> Result<(), Unfinished> {
        (self.step)(memory, control, feed, inputs)
    }
}
