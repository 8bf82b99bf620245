//! Arithmetic, comparison and logic.

use crate::check::Checker;
use crate::check::value::{TURNS_AND_RADIANS, Value, describe_dimension, unify};
use crate::dimension::Dimension;
use crate::feedback::Checked;
use crate::scalar::{Binary, Scalar};
use crate::source::Span;
use crate::syntax::ast::{Expr, Operator};
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    pub fn operate(&mut self, operator: Operator, operands: &'a [Expr; 2], span: Span) -> Checked<Value<'a>> {
        let [left, right] = operands;
        match operator {
            Operator::And | Operator::Or => {
                let (a, b) = (self.truth(left), self.truth(right));
                let (a, b) = (a?, b?);
                Ok(Value::Truth(if operator == Operator::And {
                    a.choose(b, Term::zero())
                } else {
                    a.choose(Term::one(), b)
                }))
            }
            Operator::Add | Operator::Sub | Operator::Mul | Operator::Div => self.arithmetic(operator, operands, span),
            Operator::Pow => self.power(operands),
            _ => self.compare(operator, operands),
        }
    }

    fn arithmetic(&mut self, operator: Operator, [left, right]: &'a [Expr; 2], span: Span) -> Checked<Value<'a>> {
        let (a, b) = (self.numbers(left), self.numbers(right));
        let ((a, first), (b, second)) = (a?, b?);
        let offset = self.offset_of_result(operator, [(a[0], first), (b[0], second)], span)?;
        let (op, shapes_fit, dimension) = match operator {
            Operator::Mul => (
                Binary::Mul,
                a.len() == 1 || b.len() == 1,
                Some(first.unwrap_or_default().product(second.unwrap_or_default(), 1)),
            ),
            Operator::Div if b.iter().all(|term| term.is_zero()) => {
                return Err(self.error(right.span, "division by zero"));
            }
            Operator::Div => {
                (Binary::Div, b.len() == 1, Some(first.unwrap_or_default().product(second.unwrap_or_default(), -1)))
            }
            _ => {
                let (op, verb) =
                    if operator == Operator::Add { (Binary::Add, "add") } else { (Binary::Sub, "subtract") };
                let dimension = unify(first, second).ok_or_else(|| {
                    let (one, other) = (describe_dimension(first), describe_dimension(second));
                    let reason = if first == second { format!(": {TURNS_AND_RADIANS}") } else { String::new() };
                    self.error(right.span, format!("cannot {verb} {one} and {other}{reason}"))
                })?;
                (op, a.len() == b.len() || first.is_none() || second.is_none(), dimension)
            }
        };
        if !shapes_fit {
            let message = match op {
                Binary::Mul => "cannot multiply two vectors; use `dot` or `cross`",
                Binary::Div => "cannot divide by a vector",
                _ => "cannot add or subtract a number and a vector",
            };
            return Err(self.error(span, message));
        }
        let terms: Vec<Term<'a>> =
            (0..a.len().max(b.len())).map(|i| a[i % a.len()].binary(op, b[i % b.len()])).collect();
        Ok(Value::of_numbers(&terms, dimension.map(|dimension| dimension.with_offset(offset))))
    }

    fn power(&mut self, [left, right]: &'a [Expr; 2]) -> Checked<Value<'a>> {
        let (base, exponent) = (self.any_number(left), self.number(right, Dimension::NONE, "an exponent"));
        let ((base, dimension), exponent) = (base?, exponent?);
        let dimension = dimension.unwrap_or_default();
        let raised = match exponent.literal() {
            Some(exponent) => dimension.power(exponent),
            None => (dimension == Dimension::NONE).then_some(Dimension::NONE),
        };
        let message =
            || format!("{} can only be raised to a simple fraction; divide it by its unit first", dimension.describe());
        Ok(Value::of(base.binary(Binary::Pow, exponent), raised.ok_or_else(|| self.error(right.span, message()))?))
    }

    fn compare(&mut self, operator: Operator, operands: &'a [Expr; 2]) -> Checked<Value<'a>> {
        let values = self.evaluate_all(operands)?;
        let equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let (a, b) = match (&values[0], &values[1]) {
            (Value::Text(a), Value::Text(b)) if equality => (Term::Literal(f64::from(a == b)), Term::one()),
            (Value::Truth(a), Value::Truth(b)) if equality => (*a, *b),
            (a, b) => {
                let ((a, first), (b, second)) =
                    (self.as_number(a, operands[0].span)?, self.as_number(b, operands[1].span)?);
                let dimension = self.agree(first, second, operands[1].span, "both sides of a comparison")?;
                if !equality {
                    let sides = if matches!(operator, Operator::Less | Operator::AtLeast) { [a, b] } else { [b, a] };
                    self.marker.mark_comparison(sides, dimension.unwrap_or_default(), operands[0].span);
                }
                (a, b)
            }
        };
        Ok(Value::Truth(match operator {
            Operator::Less => a.less(b),
            Operator::Greater => b.less(a),
            Operator::AtMost => a.at_most(b),
            Operator::AtLeast => b.at_most(a),
            Operator::Equal => (a - b).abs().at_most(Term::zero()),
            _ => Term::zero().less((a - b).abs()),
        }))
    }
}
