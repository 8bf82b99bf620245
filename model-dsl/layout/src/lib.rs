//! What the compiler and the runtime agree on: where each number of a model lives, and what it is called.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

mod description;
mod events;
pub mod lookup;
mod method;
mod point;
mod reduced;
pub mod rim;
mod shared;

pub use description::{
    ATMOSPHERE, Account, CycleReads, DEFAULT_STEP, DEFAULT_TOLERANCE, Datum, Description, Estimated, Remainder,
    Requirement, Role, Subject, TOLERANCES, USUAL_ACCELERATION, Unknown, Variable, Watch,
};
pub use events::{Crossing, Delay, Effect, Horizon, Lag, Switch, Trigger, When};
pub use method::{Integrator, Method, Substeps};
pub use point::{Breakpoints, Layout, POINT_RANGES, PROBE, Query, SURFACE};
pub use reduced::Reduced;
pub use shared::{List, Shared, Text};
