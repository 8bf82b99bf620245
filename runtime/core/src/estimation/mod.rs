//! What is built on a model's derivatives in independent coordinates. The filter allocates nothing.

mod belief;
mod consistency;
mod correction;
pub mod covariance;
mod filter;
pub mod reduction;
mod tuning;

pub use belief::{belief_length, room_length};
pub use correction::whole_turns;
pub use filter::{Filter, Innovation};
pub use tuning::{Transition, Tuning};

/// Half the width of the band that holds 95% of a normal distribution, in standard deviations.
pub const BAND: f64 = 1.959_963_984_540_054;
