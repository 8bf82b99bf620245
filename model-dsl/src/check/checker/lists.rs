//! Lists: what stands in brackets, indexed names taken together, and the functions of them.

use std::rc::Rc;

use crate::check::Checker;
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::feedback::Checked;
use crate::geometry::Vector;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::Expr;
use crate::term::Term;
use crate::units::Unit;

impl<'a> Checker<'_, 'a> {
    /// Two or three numbers in brackets are a vector, and anything else there is a list.
    pub fn bracketed(&mut self, items: &'a [Expr], unit: Option<Unit>) -> Checked<Value<'a>> {
        let values = Vec::from_iter(items.iter().map(|item| self.evaluate_as_written(item)));
        let values: Vec<Value<'a>> = values.into_iter().collect::<Checked<_>>()?;
        if unit.is_none() && !values.iter().any(|value| matches!(value, Value::Number(..))) {
            return Ok(Value::List(values.into()));
        }
        let (mut terms, mut dimension, mut owns) = (Vec::new(), unit.map(|_| Dimension::NONE), Vec::new());
        let what = if (2..=3).contains(&items.len()) { "a vector's components" } else { "a list's numbers" };
        for (item, value) in items.iter().zip(values) {
            let (term, own) = self.as_number(&value, item.span)?;
            dimension = self.agree(dimension, own, item.span, what)?;
            owns.extend(own);
            terms.push(match (unit, term.literal()) {
                (Some(unit), Some(number)) => Term::Literal(unit.to_si(number)),
                (Some(unit), None) => term * Term::Literal(unit.scale) + Term::Literal(unit.offset),
                (None, _) => term,
            });
        }
        // A component that lacks the others' angle speaks for the whole.
        let lacking = owns.into_iter().find(|own| dimension.is_some_and(|whole| whole.angle_slip(*own).is_some()));
        let dimension = unit.map(|unit| unit.dimension).or(lacking).or(dimension);
        Ok(match terms[..] {
            [x, y] => Value::Pair(Vector([x, y, Term::zero()]), dimension),
            [x, y, z] => Value::Vector(Vector([x, y, z]), dimension),
            _ => Value::List(terms.into_iter().map(|term| Value::Number(term, dimension)).collect()),
        })
    }

    pub fn list(&mut self, expr: &'a Expr) -> Checked<Rc<[Value<'a>]>> {
        let value = self.evaluate_as_written(expr)?;
        let items = value.items().ok_or_else(|| self.mismatch(expr.span, "a list", &value))?;
        Ok(items)
    }

    pub fn item(&mut self, whole: &Value<'a>, index: &'a Expr, span: Span) -> Checked<Value<'a>> {
        let items = whole.items().ok_or_else(|| self.mismatch(span, "a list before an index", whole))?;
        let (place, count) = (self.count(index, "an index")?, items.len());
        let message = || format!("the list has {count} items, which count from 0, so it has none at {place}");
        items.get(place).cloned().ok_or_else(|| self.error(index.span, message()))
    }

    /// `sum(list)`, of numbers or of vectors.
    pub fn sum(&mut self, list: &'a Expr) -> Checked<Value<'a>> {
        let (items, mut sums, mut dimension) = (self.list(list)?, Vec::new(), None);
        self.spend(items.len(), list.span)?;
        for item in items.iter() {
            let numbers = item.numbers().filter(|(terms, _)| sums.is_empty() || terms.len() == sums.len());
            let (terms, own) = numbers.ok_or_else(|| self.mismatch(list.span, "all numbers or all vectors", item))?;
            dimension = self.agree(dimension, own, list.span, "the items of a sum")?;
            sums.resize(terms.len(), Term::zero());
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = *sum + *term);
        }
        Ok(if sums.is_empty() { Value::Number(Term::zero(), None) } else { Value::of_numbers(&sums, dimension) })
    }

    /// `min` or `max`, of its arguments or of one list.
    pub fn extreme(&mut self, name: &str, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
        let values: Vec<(Value<'a>, Span)> = match arguments {
            [list] => self.list(list)?.iter().map(|item| (item.clone(), list.span)).collect(),
            _ => self.evaluate_all(arguments)?.into_iter().zip(arguments.iter().map(|it| it.span)).collect(),
        };
        self.spend(values.len(), span)?;
        let (mut found, mut dimension) = (None::<Term<'a>>, None);
        for (value, at) in &values {
            let (term, own) = self.as_number(value, *at)?;
            dimension = self.agree(dimension, own, *at, &format!("the arguments of `{name}`"))?;
            self.marker.mark_bends(found.map(|found| found - term), values[0].1);
            found = Some(found.map_or(term, |found| if name == "min" { found.min(term) } else { found.max(term) }));
        }
        let found = found.ok_or_else(|| self.error(span, format!("`{name}` needs at least one number")))?;
        Ok(Value::Number(found, dimension))
    }
}
