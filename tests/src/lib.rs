//! What the tests and benchmarks share.

pub mod kalman_paper;
mod reference;
mod timing;

pub use reference::Reference;
pub use timing::{Race, cycle_steps, figure};

use flatmech::Simulation;
use flatmech::generic::Model;

/// Starts a model's text on the generic solver.
///
/// # Panics
/// If it has errors, or cannot start.
#[track_caller]
#[must_use]
pub fn start(text: &str) -> Simulation<Model> {
    Model::parse(text).expect("the model is sound").start(&[]).expect("the model starts")
}

/// # Panics
/// If `found` is not within `tolerance` of `expected`.
#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

/// The Rust in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
}
