//! Runs a flatmech model against the wall clock, with an operator in a browser.
//!
//! ```no_run
//! flatmech::mechanism! {
//!     mod cart {
//!         input push = 0 N;
//!         body cart = cuboid { mass: 2 kg, size: [0.4, 0.2, 0.2] m };
//!         joint rail = prismatic(ground, cart);
//!         force rail = push;
//!         output speed = rail.speed;
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     flatmech_live::cli::<cart::Model>()
//! }
//! ```
//!
//! [`cli`] takes the flags of `flatmech live`, and [`Server`] does the same inside a larger program. Scenes,
//! recordings and the leaderboard are described in the repository's `docs/live.md`.

mod clock;
mod command;
mod drive;
mod error;
mod leaderboard;
mod machine;
mod pace;
mod recording;
mod scene;
mod seat;
mod server;
mod session;
mod signals;
mod site;

pub use command::{Options, cli, run};
pub use error::Error;
pub use machine::Machine;
pub use scene::Scene;
pub use server::Server;
