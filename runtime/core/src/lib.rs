//! The engine that starts and steps a model, the Kalman filter, batches, and the generic solver.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead, which re-exports its public part.
#![no_std]

#[cfg(feature = "std")]
#[macro_use]
extern crate std;

mod arrays;
#[cfg(feature = "std")]
mod balance;
#[cfg(feature = "batch")]
pub mod batch;
#[cfg(feature = "generic")]
mod compare;
mod dispatch;
mod engine;
#[cfg(feature = "std")]
mod erased;
mod error;
mod estimation;
mod event;
#[cfg(feature = "generic")]
pub mod generic;
pub mod ground;
mod math;
mod model;
mod real;
mod reports;
mod settings;
mod simulation;
mod state;
#[cfg(feature = "store")]
mod store;
mod system;
#[cfg(feature = "generic")]
pub mod units;
mod variable;
mod warning;

#[cfg(feature = "std")]
pub use balance::{Balance, Entry, Metered};
#[cfg(feature = "generic")]
pub use compare::{Comparison, compare};
pub use error::{Error, ErrorKind};
pub use estimation::{Filter, Innovation, Transition, Tuning};
pub use event::Event;
#[cfg(feature = "generic")]
pub use generic::{
    linearization::{Linearization, Mode},
    response::{Margin, Response},
};
pub use model::{Model, Sensed, Solver};
pub use reports::{Energy, Statistics};
pub use settings::Settings;
pub use simulation::Simulation;
#[cfg(feature = "store")]
pub use store::RestoreError;
pub use variable::Variable;
pub use warning::{Warning, WarningKind};

/// What generated code and flatmech's own crates call. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "generic")]
    pub use crate::engine::{Drift, Follower, Sight, Strides};
    pub use crate::engine::{Feed, Observer, Structure, Substep, steps_in};
    #[cfg(feature = "std")]
    pub use crate::erased::Erased;
    #[cfg(feature = "generic")]
    pub use crate::estimation::smoothing::{Hindsight, Revision};
    pub use crate::estimation::{BAND, longest_lag, whole_turns};
    pub use crate::event::events_at;
    #[cfg(feature = "generic")]
    pub use crate::generic::derivative::{Adjoint, Derived, Origin, Tape, usual_size};
    #[cfg(feature = "generic")]
    pub use crate::generic::{by_name::find, differenced::Differenced, plant::Independent};
    pub use crate::model::{Record, Sourced};
    #[cfg(feature = "std")]
    pub use crate::state::state_names;
    pub use crate::system::{Arithmetic, System};

    pub mod generated {
        #[cfg(feature = "batch")]
        pub use crate::batch::lanes::Lanes;
        pub use crate::engine::{memory_length, scratch_length};
        pub use crate::estimation::{belief_length, room_length};
        pub use crate::model::Generated;
        pub use crate::system::{Arithmetic, Sizes, sized, sized_mut};
        pub use flatmech_layout::*;
    }

    #[cfg(feature = "batch")]
    pub mod lanes {
        pub use crate::batch::group::{Runner, in_lanes};
        pub use crate::batch::lanes::*;
    }

    #[cfg(feature = "batch")]
    pub mod group {
        pub use crate::batch::group::{Driver, Job, Plan, Runner};
        pub use crate::batch::lanes::WIDTH;
    }

    pub mod math {
        pub use crate::math::*;
    }
}
