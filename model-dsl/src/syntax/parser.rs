//! The parser's cursor, and its recovery from errors.

use super::ast::{Document, Statement, Word};
use super::lexer::{Token, lex};
use super::reading::Role;
use super::statement::keywords;
use crate::limits;
use crate::source::{Diagnostic, Span};

pub type Parsed<T> = Result<T, Diagnostic>;

pub struct Parser<'t> {
    text: &'t str,
    tokens: Vec<(Token<'t>, Span)>,
    /// What each token has turned out to be, where its own text does not tell.
    roles: Vec<Option<Role>>,
    /// Where each statement lies.
    pub extents: Vec<Span>,
    /// Each `///` line, with the index of the token that follows it.
    docs: Vec<(usize, &'t str)>,
    file_doc: Vec<&'t str>,
    pub at: usize,
    pub depth: usize,
    /// Operators and members in the current statement's longest chain.
    pub chain: usize,
    pub sheets: Vec<Word>,
    pub errors: Vec<Diagnostic>,
}

pub fn parse_file(file: usize, text: &str, errors: &mut Vec<Diagnostic>) -> Document {
    let mut parser = Parser::new(file, text);
    let statements = parser.file();
    errors.append(&mut parser.errors);
    Document { doc: join_doc(parser.file_doc), statements, sheets: parser.sheets, table: None }
}

fn join_doc<'t>(lines: impl IntoIterator<Item = &'t str>) -> String {
    let lines: Vec<&str> = lines.into_iter().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
    lines.join("\n")
}

impl<'t> Parser<'t> {
    pub fn new(file: usize, text: &'t str) -> Self {
        let (mut errors, mut tokens, mut docs, mut file_doc) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (token, span) in lex(file, text, &mut errors) {
            match token {
                Token::Doc(line) => docs.push((tokens.len(), line)),
                Token::FileDoc(line) => file_doc.push(line),
                _ => tokens.push((token, span)),
            }
        }
        let (roles, extents, sheets) = (vec![None; tokens.len()], Vec::new(), Vec::new());
        Self { text, tokens, roles, extents, docs, file_doc, at: 0, depth: 0, chain: 0, sheets, errors }
    }

    /// The statements of a whole file.
    pub fn file(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        while *self.peek() != Token::End && self.errors.len() <= limits::ERRORS {
            statements.extend(self.statements());
            if self.eat("}") {
                self.errors.push(Diagnostic::new(self.previous(), "this `}` closes nothing"));
            }
        }
        statements
    }

    /// Notes what the last token is for.
    pub fn mark(&mut self, role: Role) {
        self.mark_from(self.at - 1, role);
    }

    /// The same for all tokens from one on.
    pub fn mark_from(&mut self, first: usize, role: Role) {
        self.roles[first..self.at].fill(Some(role));
    }

    /// A clause that begins with a word and a name begins with its keyword.
    pub fn mark_clause(&mut self, first: usize) {
        if let [(Token::Word(_), _), (Token::Word(_), _), ..] = self.tokens[first..self.at]
            && self.roles[first + 1].is_none()
        {
            self.roles[first] = Some(Role::Keyword);
        }
    }

    /// What was noted of the token that starts at a byte.
    pub fn role_at(&self, byte: usize) -> Option<Role> {
        let index = self.tokens.partition_point(|token| token.1.start < byte);
        self.tokens.get(index).filter(|token| token.1.start == byte).and_then(|_| self.roles[index])
    }

    pub fn peek(&self) -> &Token<'t> {
        self.ahead(0)
    }

    pub fn ahead(&self, count: usize) -> &Token<'t> {
        &self.tokens[(self.at + count).min(self.tokens.len() - 1)].0
    }

    pub fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    pub fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].1
    }

    pub fn advance(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len() - 1);
    }

    /// The doc comment before the next token.
    pub fn doc(&self) -> String {
        let first = self.docs.partition_point(|doc| doc.0 < self.at);
        join_doc(self.docs[first..].iter().take_while(|doc| doc.0 == self.at).map(|doc| doc.1))
    }

    /// Whether the next token is this symbol or word.
    pub fn sees(&self, text: &str) -> bool {
        matches!(*self.peek(), Token::Symbol(next) | Token::Word(next) if next == text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        if seen {
            self.advance();
            if text.starts_with(char::is_alphabetic) {
                self.mark(Role::Keyword);
            }
        }
        seen
    }

    pub fn eat_as(&mut self, text: &str, role: Role) -> bool {
        let seen = self.eat(text);
        if seen {
            self.mark(role);
        }
        seen
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.peek() {
            Token::Word(text) => format!("`{text}`"),
            Token::Symbol(text) => format!("`{text}`"),
            Token::Number(_) => "a number".to_owned(),
            Token::End => "the end".to_owned(),
            _ => "text".to_owned(),
        };
        Diagnostic::new(self.span(), format!("expected {what}, found {found}"))
    }

    pub fn word(&mut self, what: &str) -> Parsed<Word> {
        let Token::Word(text) = *self.peek() else { return Err(self.expected(what)) };
        self.advance();
        Ok(Word { text: text.to_owned(), span: self.previous() })
    }

    pub fn text(&mut self, what: &str) -> Parsed<Word> {
        let Token::Text(text) = self.peek().clone() else { return Err(self.expected(what)) };
        self.advance();
        Ok(Word { text, span: self.previous() })
    }

    /// Items between commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.sees(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::NESTING {
            return Err(Diagnostic::new(self.span(), format!("nesting goes deeper than {} levels", limits::NESTING)));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Counts one more link of a chain, each of which makes the tree one level deeper.
    pub fn lengthen_chain(&mut self) -> Parsed<()> {
        self.chain += 1;
        match self.chain > limits::CHAIN {
            true => Err(Diagnostic::new(self.span(), format!("more than {} operators in a row", limits::CHAIN))),
            false => Ok(()),
        }
    }

    /// Whether a line begins here as only a statement can: with its keyword, and a word or a path.
    fn sees_new_statement(&self) -> bool {
        matches!(self.ahead(1), Token::Word(_) | Token::Text(_))
            && keywords().any(|keyword| keyword != "if" && self.sees(keyword))
            && self.text[self.previous().end..self.span().start].contains(['\n', '\r'])
    }

    /// Skips the rest of the statement that began at token `start`.
    pub fn recover(&mut self, start: usize) {
        let failed_at = self.at;
        let is_block =
            matches!(self.tokens[start].0, Token::Word("component" | "for" | "if" | "when" | "sequence" | "study"));
        let mut open = 0;
        self.at = start;
        loop {
            match self.peek() {
                Token::End => return,
                // A statement that is only half written may have taken the next one's keyword for a name.
                _ if self.at > start
                    && self.at + 1 >= failed_at
                    && (open == 0 || !is_block)
                    && self.sees_new_statement() =>
                {
                    return;
                }
                Token::Symbol("}") if open == 0 => return,
                Token::Symbol("}") if open == 1 && is_block && self.at >= failed_at => return self.advance(),
                Token::Symbol("}") => open -= 1,
                Token::Symbol("{") => open += 1,
                Token::Symbol(";") if self.at >= failed_at && (open == 0 || !is_block) => return self.advance(),
                _ => {}
            }
            self.advance();
        }
    }
}
