//! What is built on a model's derivatives in independent coordinates. The filter allocates nothing.

mod belief;
mod correction;
mod covariance;
mod filter;
mod reduction;
mod tuning;

pub use belief::{belief_length, room_length};
pub use filter::{Filter, Innovation};
pub use tuning::{Transition, Tuning};
