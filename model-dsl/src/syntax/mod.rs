//! From text to a syntax tree.

pub(crate) mod ast;
mod expression;
pub mod lexer;
mod parser;
mod quantity;
pub(crate) mod sheet;
mod statement;
pub(crate) mod study;
mod title;

pub(crate) use parser::parse_file;
pub use quantity::{Quantity, parse_quantity, parse_unit};
pub use title::{parse_title_unit, split_title};
