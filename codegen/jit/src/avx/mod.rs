//! Machine code for x86-64 with AVX, in the System V convention.
//!
//! A kernel is one long run of arithmetic, so all its uses of a value are known ahead. That allows one quick pass which
//! always frees the register that is needed last (Belady's rule).

mod encoding;
mod operations;
mod registers;

use flatmech_codegen::{Kernel, Plan};

use crate::Math;

pub const ALIGNMENT: u64 = 16;

pub fn kernel(plan: &Plan, kernel: &Kernel, math: Math) -> Vec<u8> {
    registers::allocate(operations::Program::of(plan, kernel, math))
}
