//! From text to a syntax tree.

pub(crate) mod ast;
mod expression;
pub mod lexer;
mod parser;
mod quantity;
mod statement;

pub(crate) use parser::parse_file;
pub use quantity::{Quantity, parse_quantity, parse_unit};
