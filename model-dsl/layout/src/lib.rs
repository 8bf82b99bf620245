//! What the compiler and the runtime agree on: where each number of a model lives, and what it is called.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

mod description;
mod method;
mod point;
mod reduced;
pub mod rim;
mod shared;

pub use description::{
    ATMOSPHERE, Account, DEFAULT_STEP, DEFAULT_TOLERANCE, Datum, Description, Estimated, Remainder, Requirement, Role,
    Subject, TOLERANCES, USUAL_ACCELERATION, Unknown, Variable, Watch,
};
pub use method::{Integrator, Method, Substeps};
pub use point::{Breakpoints, Layout, PROBE, Query, SURFACE};
pub use reduced::Reduced;
pub use shared::{List, Shared, Text};
