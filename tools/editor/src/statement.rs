//! A statement as its tokens show it, whether it parses or not.

use std::ops::Range;

use flatmech_dsl::analysis::{Lexeme, Reading, Role, one_line, takes_name};

#[derive(Clone, Copy)]
pub struct Statement<'r> {
    reading: &'r Reading<'r>,
    index: usize,
}

pub fn is_word(token: &Lexeme<'_>) -> bool {
    token.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

pub fn opens(token: &Lexeme<'_>) -> bool {
    matches!(token.text, "(" | "[" | "{")
}

pub fn closes(token: &Lexeme<'_>) -> bool {
    matches!(token.text, ")" | "]" | "}")
}

impl<'r> Statement<'r> {
    /// Those at the top of a file.
    pub fn top(reading: &'r Reading<'r>) -> impl Iterator<Item = Self> {
        Self::siblings(reading, 0, reading.tokens.len())
    }

    /// The innermost one that holds a byte.
    pub fn at(reading: &'r Reading<'r>, byte: usize) -> Option<Self> {
        (0..reading.statements.len()).rev().map(|index| Self { reading, index }).find(|it| it.bytes().contains(&byte))
    }

    /// Those in its blocks.
    pub fn children(self) -> impl Iterator<Item = Self> {
        Self::siblings(self.reading, self.index + 1, self.range().end)
    }

    fn siblings(reading: &'r Reading<'r>, first: usize, end: usize) -> impl Iterator<Item = Self> {
        let all = &reading.statements;
        let after = move |&index: &usize| {
            let own = all.get(index)?;
            Some(all.partition_point(|other| other.start < own.end))
        };
        std::iter::successors(Some(first), after)
            .take_while(move |&index| all.get(index).is_some_and(|own| own.start < end))
            .map(move |index| Self { reading, index })
    }

    fn range(self) -> Range<usize> {
        self.reading.statements[self.index].clone()
    }

    pub fn bytes(self) -> Range<usize> {
        let Range { start, end } = self.range();
        self.reading.tokens[start].start..self.reading.tokens[end - 1].end()
    }

    /// Its tokens, without the comments.
    pub fn code(self) -> impl Iterator<Item = Lexeme<'r>> {
        self.reading.tokens[self.range()].iter().copied().filter(|token| token.role != Role::Comment)
    }

    /// The same up to its block or its `;`.
    pub fn head(self) -> Vec<Lexeme<'r>> {
        self.code().take_while(|token| token.role != Role::Block && token.text != ";").collect()
    }

    /// From its keyword on, which in a `replace` is the second.
    fn proper(self) -> impl Iterator<Item = Lexeme<'r>> {
        self.code().skip_while(|token| token.text == "replace")
    }

    pub fn keyword(self) -> &'r str {
        self.proper().next().map_or("", |token| token.text)
    }

    /// The word that it defines.
    pub fn name(self) -> Option<Lexeme<'r>> {
        self.proper().nth(1).filter(|token| is_word(token) && takes_name(self.keyword()))
    }

    /// The `///` lines above it.
    pub fn doc(self) -> String {
        let above = self.reading.tokens[..self.range().start].iter().rev();
        let comments = above.take_while(|token| token.role == Role::Comment);
        let lines = comments.filter_map(|token| token.text.strip_prefix("///")).filter(|line| !line.starts_with('/'));
        let mut lines = Vec::from_iter(lines.map(str::trim));
        lines.reverse();
        lines.join("\n")
    }

    /// Its head on one line, cut short if it is long.
    pub fn summary(self) -> String {
        const MOST_TOKENS: usize = 60;
        let head = self.head();
        let line = one_line(&head[..head.len().min(MOST_TOKENS)]).replace(",)", ")").replace(", }", " }");
        if head.len() > MOST_TOKENS { line + " ..." } else { line }
    }
}
