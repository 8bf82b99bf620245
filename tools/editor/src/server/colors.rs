//! The kind of each token, by which an editor colours it.

use flatmech_dsl::analysis::{Lexeme, Reading, Role};
use serde_json::{Value, json};

use super::places::Lines;

const KINDS: [&str; 9] =
    ["comment", "keyword", "class", "type", "number", "string", "function", "property", "variable"];

pub fn legend() -> Value {
    json!({ "tokenTypes": KINDS, "tokenModifiers": [] })
}

fn kind(before: Option<&Lexeme<'_>>, token: &Lexeme<'_>, after: Option<&Lexeme<'_>>) -> Option<&'static str> {
    let is = |other: Option<&Lexeme<'_>>, text: &str| other.is_some_and(|other| other.text == text);
    Some(match token.role {
        Role::Comment => "comment",
        Role::Keyword => "keyword",
        Role::Kind => "class",
        Role::Unit => "type",
        Role::Number => "number",
        Role::Text => "string",
        Role::Name if before.is_some_and(|before| before.text == "component") => "class",
        Role::Name if is(after, "(") => "function",
        Role::Name if is(before, ".") || is(after, ":") => "property",
        Role::Name => "variable",
        Role::Prefix | Role::Block | Role::Symbol | Role::Unreadable => return None,
    })
}

/// Five numbers for each token: its line and column from those of the last, its length, its kind, and no modifiers.
pub fn of(text: &str) -> Value {
    let (tokens, lines) = (Reading::of(text).tokens, Lines::of(text));
    let (mut data, mut last) = (Vec::new(), (0, 0));
    for (index, token) in tokens.iter().enumerate() {
        let kind = kind(tokens[..index].last(), token, tokens.get(index + 1));
        let Some(kind) = KINDS.iter().position(|&known| Some(known) == kind) else { continue };
        // Not every editor takes a token of several lines.
        let mut start = token.start;
        for piece in token.text.split(['\n', '\r']) {
            if !piece.is_empty() {
                let (line, column) = lines.line_and_column(start);
                let step = if line == last.0 { column - last.1 } else { column };
                data.extend([line - last.0, step, piece.encode_utf16().count(), kind, 0]);
                last = (line, column);
            }
            start += piece.len() + 1;
        }
    }
    json!({ "data": data })
}
