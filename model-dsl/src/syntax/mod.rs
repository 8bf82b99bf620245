//! From text to a syntax tree.

pub(crate) mod ast;
mod expression;
pub mod lexer;
mod parser;
mod quantity;
pub(crate) mod sheet;
mod statement;

pub(crate) use parser::parse_file;
pub use quantity::{Quantity, parse_quantity, parse_title_unit, parse_unit, split_title};
