//! Finds commas that were meant as decimal points. Only in a vector can one pass without an error.

use crate::source::{Diagnostic, Span};
use crate::syntax::lexer::{Token, lex};

/// A bracket that is still open.
#[derive(Default)]
struct List {
    is_vector: bool,
    is_gravity: bool,
    /// Whether one of its commas has a space after it, so that one without stands out.
    is_spaced: bool,
    /// Each two whole numbers with nothing but a comma between them.
    pairs: Vec<Span>,
}

pub fn decimal_commas(file: usize, text: &str) -> Vec<Diagnostic> {
    let (tokens, mut open, mut found) = (lex(file, text, &mut Vec::new()), Vec::<List>::new(), Vec::new());
    let is_whole = |span: Span| span.start < span.end && text[span.start..span.end].bytes().all(|b| b.is_ascii_digit());
    for window in tokens.windows(3) {
        let [(previous, before), (Token::Symbol(symbol), here), (_, after)] = window else { continue };
        match (*symbol, open.last_mut()) {
            ("[" | "(" | "{", _) => {
                let is_gravity = *previous == Token::Word("gravity");
                open.push(List { is_vector: *symbol == "[", is_gravity, ..List::default() });
            }
            (",", Some(list)) if here.end < after.start => list.is_spaced = true,
            (",", Some(list))
                if list.is_vector && before.end == here.start && is_whole(*before) && is_whole(*after) =>
            {
                list.pairs.push(before.to(*after));
            }
            ("]" | ")" | "}", _) => found.extend(open.pop().iter().flat_map(|list| list.suspects(text))),
            _ => {}
        }
    }
    found
}

impl List {
    fn suspects(&self, text: &str) -> Vec<Diagnostic> {
        let suspect = |&span: &Span| {
            let pair = &text[span.start..span.end];
            let (whole, fraction) = pair.split_once(',')?;
            // Nobody writes `05` for five, or `1,0` for one.
            let stands_out = self.is_spaced || fraction.starts_with('0') || self.is_gravity && whole == "9";
            let message = format!(
                "`{pair}` is read as two numbers; write `{whole}.{fraction}` for one, or put a space after the comma"
            );
            (stands_out && fraction != "0").then(|| Diagnostic::new(span, message))
        };
        self.pairs.iter().filter_map(suspect).collect()
    }
}
