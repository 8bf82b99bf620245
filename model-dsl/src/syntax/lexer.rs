//! From text to tokens. Rust's own lexer will not do: it refuses `0bar`.

use std::ops::Range;

use crate::limits;
use crate::source::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'t> {
    Word(&'t str),
    Number(f64),
    Text(String),
    Symbol(&'static str),
    /// A `///` line.
    Doc(&'t str),
    /// A `//!` line.
    FileDoc(&'t str),
    End,
}

const SYMBOLS: [&str; 30] = [
    "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "..", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "=", "<",
    ">", "+", "-", "*", "/", "^", "!", "|", "%",
];

/// The tokens that the parser reads.
pub fn lex<'t>(file: usize, text: &'t str, errors: &mut Vec<Diagnostic>) -> Vec<(Token<'t>, Span)> {
    let mut tokens = Vec::new();
    for (bytes, token) in scan(text) {
        let span = Span { file, start: bytes.start, end: bytes.end };
        match token {
            _ if errors.len() > limits::ERRORS => break,
            Ok(Some(token)) => tokens.push((token, span)),
            Ok(None) => {}
            Err(message) => errors.push(Diagnostic::new(span, message)),
        }
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, Span { file, start: end, end }));
    tokens
}

/// A token, or nothing for a plain comment, or a complaint.
type Piece<'t> = Result<Option<Token<'t>>, String>;
type Lexed<'t> = (usize, Piece<'t>);

/// All of a text but its white space, piece by piece.
pub fn scan(text: &str) -> impl Iterator<Item = (Range<usize>, Piece<'_>)> {
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    std::iter::from_fn(move || {
        let (start, (length, piece)) = (text.len() - rest.len(), (!rest.is_empty()).then(|| next(rest))?);
        rest = rest[length..].trim_start();
        Some((start..start + length, piece))
    })
}

fn next(rest: &str) -> Lexed<'_> {
    let first = rest.chars().next().unwrap_or(' ');
    if rest.starts_with("//") {
        let line = rest.split(['\n', '\r']).next().unwrap_or(rest);
        let doc = line.strip_prefix("///").filter(|doc| !doc.starts_with('/')).map(Token::Doc);
        (line.len(), Ok(doc.or(line.strip_prefix("//!").map(Token::FileDoc))))
    } else if let Some(comment) = rest.strip_prefix("/*") {
        comment.find("*/").map_or((rest.len(), Err("this comment never ends".to_owned())), |end| (end + 4, Ok(None)))
    } else if first == '"' {
        string(rest)
    } else if first.is_ascii_digit() {
        number(rest)
    } else if first.is_alphabetic() || first == '_' {
        let length = rest.find(|c: char| !(c.is_alphabetic() || c.is_ascii_digit() || c == '_')).unwrap_or(rest.len());
        match length > limits::NAME_LENGTH {
            true => (length, Err(format!("a name may have at most {} characters", limits::NAME_LENGTH))),
            false => (length, Ok(Some(Token::Word(&rest[..length])))),
        }
    } else if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
        (symbol.len(), Ok(Some(if symbol == "%" { Token::Word("percent") } else { Token::Symbol(symbol) })))
    } else {
        let advice = match first {
            '°' => "; write `deg`",
            '−' | '–' => "; write a plain `-`",
            '²' | '³' => "; write the power with `^`, as in `[m^2]`",
            '“' | '”' => "; write a plain `\"`",
            '#' => "; comments start with `//`",
            _ => "",
        };
        (first.len_utf8(), Err(format!("unexpected character {first:?}{advice}")))
    }
}

fn number(rest: &str) -> Lexed<'_> {
    let digits = |from: usize| from + rest[from..].bytes().take_while(|b| b.is_ascii_digit() || *b == b'_').count();
    let mut end = digits(0);
    if rest[end..].starts_with('.') && !rest[end + 1..].starts_with(|c: char| c == '.' || c.is_alphabetic()) {
        end = digits(end + 1);
    }
    if rest[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(rest[end + 1..].starts_with(['+', '-']));
        if rest[exponent..].starts_with(|c: char| c.is_ascii_digit()) {
            end = digits(exponent);
        }
    }
    match rest[..end].replace('_', "").parse::<f64>() {
        Ok(value) if value.is_finite() => (end, Ok(Some(Token::Number(value)))),
        _ => (end, Err("this number is too large".to_owned())),
    }
}

fn string(rest: &str) -> Lexed<'_> {
    let line = rest.lines().next().unwrap_or(rest);
    let mut text = String::new();
    let mut characters = line.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return (at + 1, Ok(Some(Token::Text(text)))),
            '\\' => text.push(characters.next_if(|next| matches!(next.1, '"' | '\\')).map_or('\\', |next| next.1)),
            _ => text.push(character),
        }
    }
    (line.len(), Err("this text has no closing `\"` on its line".to_owned()))
}
