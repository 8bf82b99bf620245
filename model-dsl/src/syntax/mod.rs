//! From text to a syntax tree.

pub(crate) mod ast;
mod expression;
pub mod lexer;
mod parser;
mod quantity;
mod reading;
pub(crate) mod sheet;
mod statement;
pub(crate) mod study;
mod title;

pub(crate) use parser::parse_file;
pub use quantity::{Quantity, parse_quantity, parse_unit};
pub(crate) use reading::spelled;
pub use reading::{Lexeme, Reading, Role, one_line};
pub use statement::{keywords, takes_name};
pub use title::{parse_title_unit, split_title};

/// Text as a model writes it.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
