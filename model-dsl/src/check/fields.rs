//! The `{ name: value }` lists of built-in statements.

use super::{Checked, Checker, Reported};
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::source::{Span, suggest};
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

pub struct Fields<'a> {
    owner: String,
    /// Where a missing field is reported.
    pub span: Span,
    list: &'a [Field],
    /// Whether a name was unknown. It may be a missing field misspelt, which needs no second error.
    pub misspelt: bool,
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Expr> {
        self.list.iter().find(|field| field.name.word.text == name).map(|field| &field.value)
    }

    /// Where a field's value stands, or else its owner.
    pub fn span_of(&self, name: &str) -> Span {
        self.get(name).map_or(self.span, |value| value.span)
    }
}

impl<'a> Checker<'a> {
    /// Reports unknown and repeated names.
    pub(super) fn fields(&mut self, owner: &str, span: Span, list: &'a [Field], known: &[&str]) -> Fields<'a> {
        let (mut misspelt, mut seen) = (false, Vec::new());
        for Field { name, .. } in list {
            let word = &name.word;
            if !known.contains(&word.text.as_str()) || name.index.is_some() {
                self.error(
                    word.span,
                    format!("`{owner}` has no field `{}`{}", word.text, suggest(&word.text, known.iter().copied())),
                );
                misspelt = true;
            } else if seen.contains(&&word.text) {
                self.error(word.span, format!("the field `{}` is given twice", word.text));
            } else {
                seen.push(&word.text);
            }
        }
        Fields { owner: owner.to_owned(), span, list, misspelt }
    }

    pub(super) fn missing(&mut self, fields: &Fields<'a>, name: &str) -> Reported {
        if fields.misspelt { Reported } else { self.error(fields.span, format!("`{}` needs `{name}`", fields.owner)) }
    }

    /// A field that may vary in time, if it is given.
    pub(super) fn varying_field(&mut self, fields: &Fields<'a>, name: &str, dimension: Dimension) -> Option<Term<'a>> {
        let term = self.number(fields.get(name)?, dimension, &format!("`{name}`"));
        Some(self.or_invalid(term))
    }

    /// A field that stays the same from step to step, if it is given.
    pub(super) fn fixed_field(&mut self, fields: &Fields<'a>, name: &str, dimension: Dimension) -> Option<Term<'a>> {
        let term = self.fixed_number(fields.get(name)?, dimension, &format!("`{name}`"));
        Some(self.or_invalid(term))
    }

    pub(super) fn fixed_vector_field(
        &mut self,
        fields: &Fields<'a>,
        name: &str,
        dimension: Dimension,
    ) -> Option<Vector<Term<'a>>> {
        let vector = self.fixed_vector(fields.get(name)?, dimension, &format!("`{name}`"));
        Some(vector.unwrap_or_else(|reported| Vector([self.or_invalid(Err(reported)); 3])))
    }

    /// A fixed field that must be given.
    pub(super) fn needed_field(&mut self, fields: &Fields<'a>, name: &str, dimension: Dimension) -> Term<'a> {
        let term = self.fixed_field(fields, name, dimension).ok_or_else(|| self.missing(fields, name));
        self.or_invalid(term)
    }

    /// A value that must be known at build time.
    pub(super) fn literal(&mut self, expr: &'a Expr, dimension: Dimension, what: &str) -> Checked<f64> {
        let term = self.number(expr, dimension, what)?;
        term.literal()
            .ok_or_else(|| self.error(expr.span, format!("{what} must be known at build time; use `let`, not `param`")))
    }

    pub(super) fn count(&mut self, expr: &'a Expr, what: &str) -> Checked<usize> {
        match self.literal(expr, Dimension::NONE, what)? {
            value if value >= 0.0 && (value - value.round()).abs() < 1e-9 => Ok(value.round() as usize),
            value => Err(self.error(expr.span, format!("{what} must be a whole number from 0 up, not {value}"))),
        }
    }
}
