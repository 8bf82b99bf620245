//! The generic solver's arithmetic: the equations on plain numbers, and their tangent by differences.

use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flatmech_dsl::Equations;
use flatmech_layout::Query;

use super::differences::Differences;
use super::exact::{Exact, unit_change};
use super::factors;
use crate::system::{Arithmetic, Sizes};

pub struct Interpreter {
    checked: Arc<flatmech_dsl::Model>,
    /// Each simulation has its own copy, so the lock is only ever waited for by threads that read one together.
    scratch: Mutex<Scratch>,
}

#[derive(Clone)]
struct Scratch {
    equations: Equations<f64>,
    differences: Differences,
    right_hand_side: Vec<f64>,
    /// The parameters and initial values that the equations were last prepared for.
    prepared_for: Option<Vec<f64>>,
}

impl Clone for Interpreter {
    fn clone(&self) -> Self {
        Self { checked: self.checked.clone(), scratch: Mutex::new(self.scratch().clone()) }
    }
}

impl Interpreter {
    pub fn new(checked: Arc<flatmech_dsl::Model>) -> Self {
        let scratch = Scratch {
            equations: Equations::new(&checked),
            differences: Differences::new(&checked),
            prepared_for: None,
            right_hand_side: vec![0.0; checked.description.layout.unknowns()],
        };
        Self { checked, scratch: Mutex::new(scratch) }
    }

    fn scratch(&self) -> MutexGuard<'_, Scratch> {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn sizes(&self) -> Sizes {
        let (constants, size) =
            (self.checked.description.layout.constraints, self.checked.description.layout.unknowns());
        Sizes {
            constants,
            entries: size * size,
            factors: factors::room(size),
            iteration_cost: 1,
            tangent_cost: size,
            is_lean: false,
        }
    }
}

impl Arithmetic<f64> for Interpreter {
    fn prepare(&self, compliances: &mut [f64], point: &[f64]) {
        let Scratch { equations, prepared_for, .. } = &mut *self.scratch();
        let fixed = &point[..self.checked.description.layout.gain()];
        if prepared_for.as_deref() == Some(fixed) {
            equations.prepare_step(&self.checked, point);
        } else {
            equations.prepare(&self.checked, point);
            *prepared_for = Some(fixed.to_vec());
        }
        compliances
            .iter_mut()
            .zip(&self.checked.compliances)
            .for_each(|(compliance, &id)| *compliance = equations.value(id));
    }

    fn evaluate(&self, _: &[f64], point: &[f64], rows: &mut [f64]) {
        self.scratch().equations.evaluate(&self.checked, point, rows);
    }

    fn linearise(&self, _: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]) {
        let Scratch { equations, differences, .. } = &mut *self.scratch();
        let evaluate = &mut |point: &[f64], rows: &mut [f64]| equations.evaluate(&self.checked, point, rows);
        differences.tangent(&self.checked.description, point, rows, entries, evaluate);
    }

    fn factor(&self, compliances: &[f64], point: &[f64], entries: &[f64], factors: &mut [f64]) {
        factors::factor(
            &self.checked.description,
            point[self.checked.description.layout.gain()],
            compliances,
            entries,
            factors,
        );
    }

    fn solve(&self, _: &[f64], _: &[f64], factors: &[f64], given: &[f64], solution: &mut [f64]) {
        solution.copy_from_slice(given);
        factors::solve(factors, solution);
    }

    fn project(&self, _: &[f64], _: &[f64], factors: &[f64], gaps: &[f64], solution: &mut [f64]) {
        let (column, layout) = (&mut self.scratch().right_hand_side, &self.checked.description.layout);
        column.fill(0.0);
        column[layout.closure_rows()].copy_from_slice(gaps);
        factors::solve(factors, column);
        solution.copy_from_slice(&column[..layout.closure_rows().end]);
    }

    fn partials(&self, _: &[f64], point: &[f64], partials: &mut [f64]) {
        let Scratch { equations, differences, .. } = &mut *self.scratch();
        let evaluate = &mut |point: &[f64], rows: &mut [f64]| equations.evaluate(&self.checked, point, rows);
        differences.partials(&self.checked.description, point, partials, evaluate);
    }

    fn slopes(&self, _: &[f64], point: &[f64], slopes: &mut [f64]) {
        let estimated = self.checked.description.estimated.iter();
        let extras: Vec<Vec<f64>> = estimated.map(|estimated| unit_change(&self.checked, estimated.param)).collect();
        Exact::new(&self.checked).slopes(&self.checked, point, &extras, slopes);
    }

    fn query(&self, query: Query, _: &[f64], point: &[f64], answer: &mut [f64]) {
        self.scratch().equations.run(&self.checked, self.checked.program(query), point, answer);
    }
}
