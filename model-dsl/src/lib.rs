//! What a flatmech model is and means: its syntax, units and checks, and its equations of motion.
//!
//! [`compile`] turns text into a checked [`Model`], and [`Equations`] evaluates that model over any
//! [`Scalar`]. Compiling runs `syntax`, `resolve`, `expand`, `check` and `lower`, and each uses only those before it.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead.

pub mod analysis;
mod check;
mod customary;
pub mod dialect;
mod dimension;
mod dual;
mod equations;
mod expand;
mod feedback;
pub mod geometry;
pub mod graph;
mod grid;
mod ids;
pub mod limits;
mod load;
mod lower;
pub mod mechanism;
mod modal;
mod model;
mod physics;
mod resolve;
mod scalar;
pub mod scene;
mod seeds;
mod series;
mod source;
pub mod statics;
mod symbols;
mod syntax;
mod term;
mod units;

pub use check::field_name;
pub use customary::{customary_unit, logged_units, shown_unit};
pub use dimension::Dimension;
pub use dual::Dual;
pub use equations::{Equations, Placements};
pub use load::{Reader, compile, read_text, text_among, with_deep_stack};
pub use model::{Choice, FrameVector, Leaf, Model, Program, Summary, TableParam};
pub use scalar::{Binary, Lookup, Scalar, Unary};
pub use seeds::seeds;
pub use source::{Diagnostic, Errors, File, Located, Span, is_built_in, suggest};
pub use syntax::{Quantity, parse_quantity, parse_title_unit, parse_unit, quoted, split_title};
pub use term::Term;
pub use units::Unit;
