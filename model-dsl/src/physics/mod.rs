//! Formulas whose results a model's own laws can read, so that checking needs them as well as lowering.
//!
//! They take terms and give terms. They know no names, and cannot fail.

pub mod beam;
mod cantilever;
pub mod cavitation;
pub mod compression;
pub mod contact;
pub mod edge;
pub mod flexible;
pub mod oil;
mod overlap;
