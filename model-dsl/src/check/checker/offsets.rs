//! Keeps gauge pressures and temperatures in degrees from being taken for differences.
//!
//! A value in `barg` or `degC` is turned into an absolute one where it is written, which is wrong for a difference.
//! So its dimension remembers how it was written, for as long as that says what the value is.

use flatmech_layout::Datum;

use crate::check::Checker;
use crate::check::value::{Loose, Value};
use crate::dimension::Dimension;
use crate::feedback::Checked;
use crate::model::Leaf;
use crate::source::Span;
use crate::syntax::ast::{Expr, Operator};
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// The dimension of a parameter that is declared with one, and given a value of the same.
pub fn declared_as(declared: Dimension, found: Loose) -> Dimension {
    let is_temperature = declared == Dimension::TEMPERATURE && declared.has_offset();
    found
        .map_or(declared, |found| declared.given(found))
        .with_offset(is_temperature || found.is_some_and(Dimension::has_offset))
}

impl<'a> Checker<'_, 'a> {
    /// Whether a sum or a product of these operands still has an offset.
    pub fn offset_of_result(
        &mut self,
        operator: Operator,
        operands: [(Term<'a>, Loose); 2],
        span: Span,
    ) -> Checked<bool> {
        let [left, right] = operands.map(|(_, dimension)| dimension.is_some_and(Dimension::has_offset));
        // A temperature that moves was never meant as a difference.
        let is_written = operands.map(|(term, dimension)| {
            dimension.is_some_and(Dimension::has_offset) && term.reads().is_fixed() && self.names.is_users(span)
        });
        let is_temperature = operands.map(|(_, dimension)| dimension == Some(Dimension::TEMPERATURE));
        let [first, second] = [0, 1].map(|side| is_written[side] && is_temperature[side]);
        let complaint = match operator {
            Operator::Add if left && right && (first || second) => "this adds two temperatures",
            Operator::Mul if first || second => "this multiplies a temperature in degrees",
            Operator::Div if second && !left => "this divides by a temperature in degrees",
            Operator::Add if left && right && is_written == [true; 2] => {
                self.caution(
                    span,
                    "",
                    "this adds two gauge pressures, and so two atmospheres; write one in `bar`, not `barg`",
                );
                return Ok(false);
            }
            Operator::Add => return Ok(left != right),
            Operator::Sub => return Ok(left && !right),
            _ => return Ok(false),
        };
        let advice = "write a difference in `K`, or divide a temperature by `1 K` for its number of kelvins";
        Err(self.error(span, format!("{complaint}; {advice}")))
    }

    /// What a part gives for a field that is declared as a `difference`.
    pub fn difference(&mut self, term: Term<'a>, found: Loose, expr: &Expr, what: &str) -> Checked<Value<'a>> {
        let Some(found) = found else { return Ok(Value::Number(term, None)) };
        let term = match (found.has_offset() && self.names.is_users(expr.span), term.literal()) {
            (true, _) if found == Dimension::TEMPERATURE => {
                return Err(self.error(expr.span, format!("{what} is a difference of temperatures; write it in `K`")));
            }
            (true, Some(absolute)) => Term::Literal(absolute - ATMOSPHERE),
            // A program sets a parameter in pascals, so its atmosphere cannot be taken off behind its back.
            (true, None) => {
                let message =
                    format!("{what} is a difference, to which `barg` or `psig` adds an atmosphere; use `bar` or `psi`");
                self.caution(expr.span, "", &message);
                term
            }
            (false, _) => {
                if let Some(Leaf::Param(index)) =
                    self.symbols.as_leaf(self.symbols.graph.id(term)).filter(|_| !found.has_offset())
                {
                    self.interface.params[index].variable.datum = Datum::Difference;
                }
                term
            }
        };
        Ok(Value::of(term, found.with_offset(false)))
    }
}
