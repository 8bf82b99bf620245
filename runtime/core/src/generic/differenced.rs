//! A generated residual and factorisation with a forward-difference tangent. It shows, in the
//! benchmark, what the exact Jacobian alone is worth.

use std::cell::RefCell;
use std::prelude::rust_2024::*;

use flatmech_layout::{Description, Query};

use super::differences::Differences;
use crate::engine::{Phase, Scratch, State};
use crate::model::Record;
use crate::system::{Arithmetic, Phases, Sizes, System};
use crate::{Error, Model, Simulation, Solver};

#[derive(Clone)]
pub struct Differenced<M> {
    model: M,
    /// With room for the dense matrix.
    differences: RefCell<(Differences, Vec<f64>)>,
}

impl<M: Model> Differenced<M> {
    pub fn start(params: M::Params) -> Result<Simulation<Self>, Error> {
        let dense = vec![0.0; M::DESCRIPTION.layout.unknowns().pow(2)];
        let differences = RefCell::new((Differences::new(super::Model::of::<M>().checked()), dense));
        Simulation::start(Self { model: M::default(), differences }, params.to_values().as_ref())
    }
}

impl<M: Model> Arithmetic<f64> for Differenced<M> {
    fn linearise(&self, constants: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]) {
        let ((differences, dense), size) = (&mut *self.differences.borrow_mut(), M::DESCRIPTION.layout.unknowns());
        differences.tangent(M::DESCRIPTION, point, rows, dense, &mut |point, rows| {
            self.model.evaluate(constants, point, rows)
        });
        entries
            .iter_mut()
            .zip(M::PATTERN)
            .for_each(|(entry, &(row, column))| *entry = dense[usize::from(column) * size + usize::from(row)]);
    }

    fn prepare(&self, constants: &mut [f64], point: &[f64]) {
        self.model.prepare(constants, point);
    }

    #[inline(always)]
    fn evaluate(&self, constants: &[f64], point: &[f64], rows: &mut [f64]) {
        self.model.evaluate(constants, point, rows);
    }

    #[inline(always)]
    fn factor(&self, constants: &[f64], point: &[f64], entries: &[f64], factors: &mut [f64]) {
        self.model.factor(constants, point, entries, factors);
    }

    #[inline(always)]
    fn solve(&self, constants: &[f64], point: &[f64], factors: &[f64], given: &[f64], solution: &mut [f64]) {
        self.model.solve(constants, point, factors, given, solution);
    }

    #[inline(always)]
    fn project(&self, constants: &[f64], point: &[f64], factors: &[f64], gaps: &[f64], solution: &mut [f64]) {
        self.model.project(constants, point, factors, gaps, solution);
    }

    fn slopes(&self, constants: &[f64], point: &[f64], slopes: &mut [f64]) {
        self.model.slopes(constants, point, slopes);
    }

    #[inline(always)]
    fn query(&self, query: Query, constants: &[f64], point: &[f64], answer: &mut [f64]) {
        self.model.query(query, constants, point, answer);
    }
}

impl<M: Model> Phases<f64> for Differenced<M> {
    #[inline(always)]
    fn phase<'m>(
        &self,
        phase: Phase,
        given: &[f64],
        state: &mut State<&'m mut [f64]>,
        scratch: &mut Scratch<&'m mut [f64]>,
    ) -> f64 {
        self.model.phase(phase, given, state, scratch)
    }
}

impl<M: Model> System for Differenced<M> {
    #[inline(always)]
    fn description(&self) -> &Description {
        M::DESCRIPTION
    }

    #[inline(always)]
    fn sizes(&self) -> Sizes {
        M::SIZES
    }

    fn neutral(&self) -> &[bool] {
        M::NEUTRAL
    }

    fn entry(&self, index: usize) -> (usize, usize) {
        self.model.entry(index)
    }
}

impl<M: Model> Solver for Differenced<M> {
    type Memory = <M as Solver>::Memory;
    type Scratch = <M as Solver>::Scratch;
    type Belief = <M as Solver>::Belief;
    type Room = <M as Solver>::Room;
    type Pending = M::Inputs;

    fn independent(&self) -> Option<&[usize]> {
        None
    }

    fn reuses_tangent(&self) -> bool {
        false
    }

    fn default_inputs(&self) -> M::Inputs {
        self.model.default_inputs()
    }

    #[inline(always)]
    fn with_inputs<T>(pending: &mut M::Inputs, job: impl FnOnce(&mut [f64]) -> T) -> T {
        M::with_inputs(pending, job)
    }
}
