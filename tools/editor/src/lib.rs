//! What helps in writing a model: the language server, the formatter, and the manual of each part.
//!
//! All three work from [`flatmech_dsl::analysis`], so they know no rule of the language themselves. Only `server`
//! knows the protocol.
//!
//! This crate is internal to flatmech. Use the commands `flatmech lsp`, `flatmech fmt` and `flatmech doc` instead.

mod format;
mod manual;
mod server;
mod statement;

pub use format::format;
pub use manual::{Field, Part, describe_part, library, list_parts};
pub use server::{serve, serve_on};

/// Why a command could not do its work.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
