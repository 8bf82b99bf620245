//! What is built on a model's derivatives in independent coordinates. The filter allocates nothing.
//!
//! The estimate is always a state of the whole model, stepped as any other is. Only its doubt is linear:
//! 1. `prior` sets the covariance at the start.
//! 2. `prediction` carries it after the simulation, and adds the `noise`.
//! 3. `correction` weighs the readings, from which `noise` learns how good the model is.
//! 4. `shift` moves the state by the error that they show.

mod bands;
mod belief;
mod bounds;
mod consistency;
mod correction;
pub mod covariance;
mod filter;
mod noise;
mod prediction;
mod prior;
pub mod reduction;
mod shift;
#[cfg(feature = "generic")]
pub mod smoothing;
mod tape;
mod tuning;

pub use belief::{belief_length, room_length};
pub use correction::whole_turns;
pub use filter::{Filter, Innovation};
pub use prediction::longest_lag;
pub use tuning::{Transition, Tuning};

/// Half the width of the band that holds 95% of a normal distribution, in standard deviations.
pub const BAND: f64 = 1.959_963_984_540_054;
/// A difference within this many standard deviations needs no explanation but chance.
const PLAUSIBLE: f64 = 3.0;
