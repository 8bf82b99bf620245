//! Derivatives in several directions at once. Each register's are side by side, so that they fill SIMD instructions.

use std::ops::Range;
use std::prelude::rust_2024::*;

use flatmech_codegen::Transfer;

use crate::dispatch::dispatch4;

#[derive(Clone)]
pub struct Registers {
    pub width: usize,
    values: Vec<f64>,
}

/// Adds a multiple of some values to others, which lie apart from them.
#[inline(always)]
fn add(values: &mut [f64], to: usize, from: usize, count: usize, weight: f64) {
    let [to, from] = values.get_disjoint_mut([to..to + count, from..from + count]).expect("the registers lie apart");
    to.iter_mut().zip(from).for_each(|(to, from)| *to += weight * *from);
}

/// A slope with no value does no harm to a derivative that is zero, as in a branch that nothing asks after.
#[inline(always)]
fn transfer(values: &mut [f64], width: usize, [to, from]: [u32; 2], coefficient: f64) {
    let [to, from] = [to, from].map(|register| register as usize * width);
    if to == from {
        values[to..to + width].iter_mut().for_each(|value| *value *= coefficient);
    } else if !coefficient.is_finite() {
        (0..width).for_each(|k| values[to + k] += if values[from + k] == 0.0 { 0.0 } else { f64::NAN });
    } else if width == 1 {
        values[to] += coefficient * values[from];
    } else if coefficient != 0.0 {
        add(values, to, from, width, coefficient);
    }
}

impl Registers {
    pub fn new(count: usize, width: usize) -> Self {
        Self { width, values: vec![0.0; count * width] }
    }

    pub fn resize(&mut self, count: usize) {
        self.values.resize(count * self.width, 0.0);
    }

    pub fn rows(&self, registers: Range<usize>) -> &[f64] {
        &self.values[registers.start * self.width..registers.end * self.width]
    }

    pub fn rows_mut(&mut self, registers: Range<usize>) -> &mut [f64] {
        &mut self.values[registers.start * self.width..registers.end * self.width]
    }

    pub fn is_zero(&self, registers: Range<usize>) -> bool {
        self.rows(registers).iter().all(|value| *value == 0.0)
    }

    /// A factor of zero clears them, whatever they hold.
    pub fn scale(&mut self, registers: Range<usize>, factor: f64) {
        match factor {
            0.0 => self.rows_mut(registers).fill(0.0),
            _ => self.rows_mut(registers).iter_mut().for_each(|value| *value *= factor),
        }
    }

    /// Adds a multiple of some registers to as many others, from `to` on.
    pub fn add(&mut self, to: usize, from: Range<usize>, weight: f64) {
        add(&mut self.values, to * self.width, from.start * self.width, from.len() * self.width, weight);
    }

    /// Makes the transfers in their order, or transposed from the last to the first.
    pub fn transfer<const BACK: bool>(&mut self, transfers: &[Transfer], coefficients: &[f64]) {
        #[inline(always)]
        fn each<const BACK: bool>(values: &mut [f64], width: usize, transfers: &[Transfer], coefficients: &[f64]) {
            let steps = transfers.iter().zip(coefficients);
            if BACK {
                for (step, &coefficient) in steps.rev() {
                    transfer(values, width, [step.from, step.to], coefficient);
                }
            } else {
                for (step, &coefficient) in steps {
                    transfer(values, width, [step.to, step.from], coefficient);
                }
            }
        }
        match self.width {
            1 => each::<BACK>(&mut self.values, 1, transfers, coefficients),
            width => dispatch4(&mut self.values[..], width, transfers, coefficients, each::<BACK>),
        }
    }
}
