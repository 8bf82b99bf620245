//! A text as the parser read it: each token with what it is for, and where each statement lies. Nothing is left out,
//! whatever errors the text has, so this is what editors and the formatter work from.

use std::ops::Range;

use super::lexer::{Token, scan};
use super::parser::Parser;
use crate::load::with_deep_stack;
use crate::source::Diagnostic;

/// What a token is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A comment of any kind.
    Comment,
    /// A word of the language itself.
    Keyword,
    /// The kind of a part, a body, a joint or a port.
    Kind,
    /// Any other word.
    Name,
    /// A number, without its sign or its unit.
    Number,
    /// Text in quotes.
    Text,
    /// Any token of a unit, with its brackets.
    Unit,
    /// A symbol that begins a value: a sign, a function's first `|`, or a bracket that is no call or index.
    Prefix,
    /// A brace around statements or clauses.
    Block,
    /// Any other symbol.
    Symbol,
    /// What is no token.
    Unreadable,
}

/// A token in its place.
#[derive(Clone, Copy, Debug)]
pub struct Lexeme<'t> {
    /// As it is written.
    pub text: &'t str,
    /// Its first byte.
    pub start: usize,
    /// What it is for.
    pub role: Role,
}

impl Lexeme<'_> {
    /// The byte after its last.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether a space stands between this token and the next, in a line that is well formatted.
    pub fn is_apart_from(&self, next: &Self) -> bool {
        match (self.text, next.text) {
            // These would run together into other tokens.
            ("|", "|") if self.role == Role::Prefix => true,
            (number, "." | "..") if self.role == Role::Number && number.ends_with('.') => true,
            _ if self.role == Role::Unit && next.role == Role::Unit => false,
            _ if self.role == Role::Prefix => false,
            ("(" | "[" | "." | ".." | "^", _) | ("{", "}") => false,
            (_, "," | ";" | ":" | ")" | "]" | "." | ".." | "^") => false,
            (_, "%") => self.role != Role::Number,
            (_, "(" | "[" | "|") => next.role != Role::Symbol,
            _ => true,
        }
    }
}

/// One file's tokens and statements.
pub struct Reading<'t> {
    /// The whole text.
    pub text: &'t str,
    /// All of it but the white space.
    pub tokens: Vec<Lexeme<'t>>,
    /// The tokens of each statement, also of one that does not parse. A block comes before what it holds.
    pub statements: Vec<Range<usize>>,
    /// The errors of syntax, all in file 0.
    pub errors: Vec<Diagnostic>,
}

impl<'t> Reading<'t> {
    /// Reads a model's text.
    pub fn of(text: &'t str) -> Self {
        let mut parser = Parser::new(0, text);
        with_deep_stack(|| drop(parser.file()));
        let tokens = lexemes(text, &parser);
        let index = |byte: usize| tokens.partition_point(|token| token.start < byte);
        let mut statements = Vec::from_iter(parser.extents.iter().map(|span| index(span.start)..index(span.end)));
        statements.retain(|statement| !statement.is_empty());
        statements.sort_by_key(|statement| statement.start);
        Self { text, tokens, statements, errors: parser.errors }
    }
}

fn lexemes<'t>(text: &'t str, parser: &Parser<'t>) -> Vec<Lexeme<'t>> {
    let lexemes = scan(text).map(|(bytes, token)| {
        let role = parser.role_at(bytes.start).unwrap_or(match token {
            Ok(Some(Token::Word(_))) => Role::Name,
            Ok(Some(Token::Number(_))) => Role::Number,
            Ok(Some(Token::Text(_))) => Role::Text,
            Ok(Some(Token::Symbol(_))) => Role::Symbol,
            Ok(_) => Role::Comment,
            Err(_) => Role::Unreadable,
        });
        Lexeme { start: bytes.start, text: &text[bytes], role }
    });
    lexemes.collect()
}

/// Some tokens on one line, without their comments.
pub fn one_line(tokens: &[Lexeme<'_>]) -> String {
    let (mut line, mut last) = (String::new(), None::<&Lexeme<'_>>);
    for token in tokens.iter().filter(|token| token.role != Role::Comment) {
        if last.replace(token).is_some_and(|last| last.is_apart_from(token)) {
            line.push(' ');
        }
        line += token.text;
    }
    line
}

/// An expression's text in the one spelling that no layout changes.
pub(crate) fn spelled(expression: &str) -> String {
    let mut parser = Parser::new(0, expression);
    parser.expression().ok();
    one_line(&lexemes(expression, &parser))
}
