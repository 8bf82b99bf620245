//! The `{ name: value }` lists of built-in statements.

use crate::check::Checker;
use crate::dimension::Dimension;
use crate::feedback::{Checked, Fields};
use crate::geometry::Vector;
use crate::syntax::ast::Expr;
use crate::term::Term;

/// How far a count may be from a whole number, so that one such as `0.3 m / 0.1 m` passes.
const ROUND_OFF: f64 = 1e-9;

impl<'a> Checker<'_, 'a> {
    /// A field that may vary in time, if it is given.
    pub fn varying_field(&mut self, fields: &Fields<'a>, name: &str, dimension: Dimension) -> Option<Term<'a>> {
        let term = self.number(fields.get(name)?, dimension, &format!("`{name}`"));
        Some(self.or_invalid(term))
    }

    /// A field that stays the same from step to step, if it is given.
    pub fn fixed_field(&mut self, fields: &Fields<'a>, name: &str, dimension: Dimension) -> Option<Term<'a>> {
        let term = self.fixed_number(fields.get(name)?, dimension, &format!("`{name}`"));
        Some(self.or_invalid(term))
    }

    pub fn fixed_vector_field(
        &mut self,
        fields: &Fields<'a>,
        name: &str,
        dimension: Dimension,
    ) -> Option<Vector<Term<'a>>> {
        let vector = self.fixed_vector(fields.get(name)?, dimension, &format!("`{name}`"));
        Some(vector.unwrap_or_else(|reported| Vector([self.or_invalid(Err(reported)); 3])))
    }

    /// A fixed field that must be given.
    pub fn needed_field(&mut self, fields: &Fields<'a>, name: &str, dimension: Dimension) -> Term<'a> {
        let term = self.fixed_field(fields, name, dimension).ok_or_else(|| self.reporter.missing(fields, name));
        self.or_invalid(term)
    }

    /// A value that must be known at build time.
    pub fn literal(&mut self, expr: &'a Expr, dimension: Dimension, what: &str) -> Checked<f64> {
        let term = self.number(expr, dimension, what)?;
        term.literal()
            .ok_or_else(|| self.error(expr.span, format!("{what} must be known at build time; use `let`, not `param`")))
    }

    pub fn count(&mut self, expr: &'a Expr, what: &str) -> Checked<usize> {
        match self.literal(expr, Dimension::NONE, what)? {
            value if value >= 0.0 && (value - value.round()).abs() < ROUND_OFF => Ok(value.round() as usize),
            value => Err(self.error(expr.span, format!("{what} must be a whole number from 0 up, not {value}"))),
        }
    }
}
