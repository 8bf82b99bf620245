//! Evaluates expressions, and holds them to what their place needs.

use std::rc::Rc;

use crate::check::Checker;
use crate::check::value::{Closure, Function, Loose, Value, agreed, describe_dimension};
use crate::dimension::Dimension;
use crate::expand::Scoped;
use crate::feedback::{Checked, Reported};
use crate::geometry::Vector;
use crate::graph::Reads;
use crate::limits;
use crate::resolve::file_at;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Points};
use crate::term::Term;
use crate::units::Unit;

impl<'a> Checker<'_, 'a> {
    pub fn evaluate(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        self.evaluate_as_written(expr).map(Value::settled)
    }

    /// The same for a value that may yet be read as a list.
    pub fn evaluate_as_written(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        self.spend(1, expr.span)?;
        if self.depth >= 2 * limits::CHAIN {
            self.values.give_up();
            return Err(self.error(expr.span, format!("more than {} definitions lean on one another", limits::CHAIN)));
        }
        self.depth += 1;
        let value = self.evaluate_kind(expr);
        self.depth -= 1;
        let value = value?;
        self.reporter.feedback.note_value(expr.span, || value.describe());
        let finite = |term: &Term<'a>| term.literal().is_none_or(f64::is_finite);
        match value.numbers().is_none_or(|(terms, _)| terms.iter().all(finite)) {
            true => Ok(value),
            false => Err(self.error(expr.span, "this is not a finite number")),
        }
    }

    /// Counts work against the limit, which functions that call functions could otherwise explode.
    pub fn spend(&mut self, amount: usize, span: Span) -> Checked<()> {
        if self.values.evaluations > limits::EVALUATIONS {
            return Err(Reported);
        }
        self.values.evaluations += amount;
        match self.values.evaluations > limits::EVALUATIONS {
            true => {
                Err(self.error(span, format!("the model expands to more than {} expressions", limits::EVALUATIONS)))
            }
            false => Ok(()),
        }
    }

    fn evaluate_kind(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        match &expr.kind {
            ExprKind::Number(0.0, None) => Ok(Value::Number(Term::zero(), None)),
            ExprKind::Number(number, unit) => {
                let unit = unit.unwrap_or(Unit::ONE.as_written());
                Ok(Value::of(Term::Literal(unit.to_si(*number)), unit.dimension))
            }
            ExprKind::Text(text) => Ok(Value::Text(text)),
            ExprKind::Vector(items, unit) => self.bracketed(items, *unit),
            ExprKind::Name(name) => self.look_up(name),
            ExprKind::Member(owner, name) => {
                let owner = self.evaluate(owner)?;
                self.member(owner, name)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, expr.span),
            ExprKind::Neg(operand) => {
                let (terms, dimension) = self.numbers(operand)?;
                Ok(Value::of_numbers(&terms.into_iter().map(|term| -term).collect::<Vec<_>>(), dimension))
            }
            ExprKind::Not(operand) => Ok(Value::Truth(self.truth(operand)?.choose(Term::zero(), Term::one()))),
            ExprKind::Binary(operator, operands) => self.operate(*operator, operands, expr.span),
            ExprKind::If(parts) => self.conditional(parts),
            ExprKind::Closure(parameters, body) => {
                let (scope, around) = (self.scope, self.arguments.clone());
                Ok(Value::Function(Function::Closure(Closure { parameters, body, scope, around, promise: None })))
            }
            ExprKind::Points(Points::Table, points) => {
                Ok(Value::Function(Function::Table(Rc::new(self.table(points, expr.span)?))))
            }
            ExprKind::Sheet(path) => {
                // A file that could not be read has had its error.
                let document = &self.documents[file_at(self.names.files, path).ok_or(Reported)?];
                match &document.table {
                    Some(table) => self.evaluate(table),
                    None if document.statements.is_empty() => Err(Reported),
                    None => Err(self.error(path.span, "this file is part of the model, and no table")),
                }
            }
            ExprKind::Points(..) => {
                Err(self
                    .error(expr.span, "`steps` and `ramps` belong in `cycle`; elsewhere, call a `table` with `time`"))
            }
            ExprKind::Record(_) => Err(self.error(expr.span, "expected a value, found a list of fields")),
        }
    }

    /// Evaluates them all, so that one error does not hide the next.
    pub fn evaluate_all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Checked<Vec<Value<'a>>> {
        exprs.into_iter().map(|expr| self.evaluate(expr)).collect::<Vec<_>>().into_iter().collect()
    }

    fn conditional(&mut self, [condition, then, otherwise]: &'a [Expr; 3]) -> Checked<Value<'a>> {
        let holds = self.truth(condition);
        // The branch not taken may name what does not exist, such as the link before the first.
        if let Some(holds) = holds.ok().and_then(Term::literal) {
            return self.evaluate_as_written(if holds > 0.5 { then } else { otherwise });
        }
        let (branches, holds) = (self.evaluate_all([then, otherwise])?, holds?);
        if let [Value::Truth(a), Value::Truth(b)] = branches[..] {
            return Ok(Value::Truth(holds.choose(a, b)));
        }
        match (branches[0].numbers(), branches[1].numbers()) {
            (Some((a, first)), Some((b, second))) if a.len() == b.len() => {
                let chosen: Vec<Term<'a>> = a.iter().zip(b).map(|(a, b)| holds.choose(*a, *b)).collect();
                Ok(Value::of_numbers(&chosen, self.agree(first, second, otherwise.span, "both branches")?))
            }
            _ => {
                let [a, b] = [0, 1].map(|i| branches[i].describe());
                Err(self.error(otherwise.span, format!("cannot choose between {a} and {b} while the model runs")))
            }
        }
    }

    pub fn agree(&mut self, a: Loose, b: Loose, span: Span, what: &str) -> Checked<Loose> {
        agreed(a, b, what).map_err(|message| self.error(span, message))
    }

    pub fn mismatch(&mut self, span: Span, wanted: &str, found: &Value<'a>) -> Reported {
        self.error(span, format!("expected {wanted}, found {}", found.describe()))
    }

    pub fn as_number(&mut self, value: &Value<'a>, span: Span) -> Checked<(Term<'a>, Loose)> {
        match *value {
            Value::Number(term, dimension) => Ok((term, dimension)),
            _ => Err(self.mismatch(span, "a number", value)),
        }
    }

    pub fn any_number(&mut self, expr: &'a Expr) -> Checked<(Term<'a>, Loose)> {
        let value = self.evaluate(expr)?;
        self.as_number(&value, expr.span)
    }

    /// The components of a number or a vector.
    pub fn numbers(&mut self, expr: &'a Expr) -> Checked<(Vec<Term<'a>>, Loose)> {
        let value = self.evaluate(expr)?;
        let numbers = value.numbers().map(|(terms, dimension)| (terms.to_vec(), dimension));
        numbers.ok_or_else(|| self.mismatch(expr.span, "a number or a vector", &value))
    }

    pub fn truth(&mut self, expr: &'a Expr) -> Checked<Term<'a>> {
        match self.evaluate(expr)? {
            Value::Truth(holds) => Ok(holds),
            other => Err(self.mismatch(expr.span, "a condition", &other)),
        }
    }

    /// Checks that what `expr` gave has the wanted dimension, and counts turning in the same way.
    pub fn fit(&mut self, expr: &Expr, found: Loose, wanted: Dimension, what: &str) -> Checked<()> {
        let text = self.names.text(expr.span);
        if found.is_some_and(|found| found != wanted) {
            let unit = wanted.to_string();
            let advice = match (&expr.kind, unit.contains(['/', '*', '^'])) {
                _ if found != Some(Dimension::NONE) => String::new(),
                (ExprKind::Number(_, None) | ExprKind::Vector(_, None), true) => {
                    format!("; add a unit, as in `{text} [{unit}]`")
                }
                (ExprKind::Number(_, None) | ExprKind::Vector(_, None), false) => {
                    format!("; add a unit, as in `{text} {unit}`")
                }
                _ => String::new(),
            };
            let message = format!("{what} needs {}, found {}{advice}", wanted.describe(), describe_dimension(found));
            return Err(self.error(expr.span, message));
        }
        match found.and_then(|found| wanted.angle_slip(found)) {
            Some(slip) if !matches!(expr.kind, ExprKind::Number(0.0, _)) => {
                Err(self.error(expr.span, format!("{what} {}", wanted.explain(slip))))
            }
            _ => Ok(()),
        }
    }

    pub fn number(&mut self, expr: &'a Expr, wanted: Dimension, what: &str) -> Checked<Term<'a>> {
        let (term, found) = self.any_number(expr)?;
        self.fit(expr, found, wanted, what).map(|()| term)
    }

    pub fn vector(&mut self, expr: &'a Expr, wanted: Dimension, what: &str) -> Checked<Vector<Term<'a>>> {
        match self.evaluate(expr)? {
            Value::Vector(vector, found) => self.fit(expr, found, wanted, what).map(|()| vector),
            Value::Number(_, None) => Ok(Vector::zero()),
            other => {
                Err(self
                    .error(expr.span, format!("{what} needs a vector such as `[x, y, z]`, found {}", other.describe())))
            }
        }
    }

    pub fn keep_fixed(&mut self, terms: &[Term<'a>], span: Span, what: &str) -> Checked<()> {
        match terms.iter().all(|term| term.reads().is_fixed()) {
            true => Ok(()),
            false => Err(self
                .error(span, format!("{what} cannot change while the model runs; it may depend only on parameters"))),
        }
    }

    pub fn fixed_number(&mut self, expr: &'a Expr, wanted: Dimension, what: &str) -> Checked<Term<'a>> {
        let term = self.number(expr, wanted, what)?;
        self.keep_fixed(&[term], expr.span, what).map(|()| term)
    }

    pub fn fixed_vector(&mut self, expr: &'a Expr, wanted: Dimension, what: &str) -> Checked<Vector<Term<'a>>> {
        let vector = self.vector(expr, wanted, what)?;
        self.keep_fixed(&vector.0, expr.span, what).map(|()| vector)
    }

    pub fn keep_off_reactions(&mut self, terms: &[Term<'a>], span: Span, what: &str) -> Checked<()> {
        match terms.iter().any(|term| term.reads().any(Reads::REACTION)) {
            true => Err(self.error(
                span,
                format!("{what} cannot read a reaction, which follows from all forces; `sample` it first"),
            )),
            false => Ok(()),
        }
    }

    /// The right-hand side of a statement that enters the equations of motion.
    pub fn law(&mut self, expr: Scoped<'a, Expr>, wanted: Dimension, what: &str) -> Term<'a> {
        let term = self.within(expr.scope, |this| {
            let term = this.number(expr.syntax, wanted, what)?;
            this.keep_off_reactions(&[term], expr.syntax.span, what).map(|()| term)
        });
        self.or_invalid(term)
    }
}
