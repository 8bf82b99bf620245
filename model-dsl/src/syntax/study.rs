//! The `study` statement.

use super::ast::{Definition, Expr, Field, Word};
use super::parser::{Parsed, Parser};
use crate::source::{Diagnostic, Span, suggest};
use crate::units::Unit;

const CLAUSES: [&str; 6] = ["over", "solve", "largest", "limit", "output", "without"];

#[derive(Debug)]
pub struct Study {
    pub name: Word,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub enum Values {
    /// None are written, so they are those of a cylinder's stroke.
    Stroke,
    List(Expr),
    Range([Expr; 2]),
}

#[derive(Debug)]
pub enum Clause {
    Over(Expr, Values, Vec<Field>),
    /// The unknowns, and the equations joined by `&&`.
    Solve(Vec<Expr>, Expr),
    Largest(Expr),
    Limit(Word, Expr, Vec<Field>),
    /// With the unit in which it is shown.
    Output(Word, Expr, Option<(Unit, Span)>),
    WithoutGravity,
}

impl Study {
    /// All that it changes.
    pub fn varied(&self) -> impl Iterator<Item = &Expr> {
        self.clauses.iter().flat_map(|clause| match clause {
            Clause::Over(target, ..) | Clause::Largest(target) => std::slice::from_ref(target),
            Clause::Solve(unknowns, _) => unknowns,
            _ => &[],
        })
    }
}

impl Parser<'_> {
    pub(super) fn study(&mut self) -> Parsed<Study> {
        Ok(Study { name: self.word("the study's name")?, clauses: self.clauses(Self::study_clause)? })
    }

    fn study_clause(&mut self) -> Parsed<Clause> {
        let keyword = self.word("`over`, `solve`, `largest`, `limit` or `output`")?;
        Ok(match keyword.text.as_str() {
            "over" => {
                let target = self.postfixed()?;
                let values = match self.sees("=").then(|| self.assigned()).transpose()? {
                    Some(first) if self.eat("..") => Values::Range([first, self.expression()?]),
                    Some(list) => Values::List(list),
                    None => Values::Stroke,
                };
                Clause::Over(target, values, self.optional_fields()?)
            }
            "solve" => Clause::Solve(self.list("for", Self::postfixed)?, self.expression()?),
            "largest" => Clause::Largest(self.postfixed()?),
            "limit" => Clause::Limit(self.word("the limit's name")?, self.assigned()?, self.optional_fields()?),
            "output" => match (self.word("a name")?, self.definition("output")?) {
                (name, Definition::Output(value, unit)) => Clause::Output(name, value, unit),
                _ => return Err(self.expected("an output")),
            },
            "without" => self.expect("gravity").map(|()| Clause::WithoutGravity)?,
            word => {
                return Err(Diagnostic::new(
                    keyword.span,
                    format!("a study has no `{word}`{}", suggest(word, CLAUSES)),
                ));
            }
        })
    }
}
