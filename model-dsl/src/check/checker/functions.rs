//! Calls: built-in functions, closures and tables.

use crate::check::Checker;
use crate::check::hydraulics::oil;
use crate::check::library::intrinsics;
use crate::check::mechanics::{axes, bodies, terrain};
use crate::check::value::{Closure, Function, Loose, Value};
use crate::check::variables::rates;
use crate::dimension::Dimension;
use crate::expand::{Meaning, Origin};
use crate::feedback::Checked;
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::resolve::{OF_A_PURE_NUMBER, Referent, arity};
use crate::scalar::{Binary, Scalar, Unary};
use crate::source::Span;
use crate::syntax::ast::{Definition, Expr, ExprKind, Name, Word};
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    pub fn call(&mut self, callee: &'a Expr, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
        match &callee.kind {
            ExprKind::Member(owner, method) => {
                if let Value::Frame(frame) = self.evaluate(owner)? {
                    return bodies::frame_method(self, frame, &method.word, arguments);
                }
            }
            ExprKind::Name(name) if self.calls_built_in(name) => {
                return self.call_built_in(&name.word, arguments);
            }
            _ => {}
        }
        let function = self.evaluate(callee);
        let values = Vec::from_iter(arguments.iter().map(|it| Ok((self.evaluate_as_written(it)?, it.span))));
        let values: Vec<(Value<'a>, Span)> = values.into_iter().collect::<Checked<_>>()?;
        self.apply(&function?, &values, span)
    }

    /// A value of the model's own hides a built-in function only if it is a function too.
    fn calls_built_in(&mut self, name: &'a Name) -> bool {
        if !matches!(self.names.references.referents(name), [.., Referent::BuiltInFunction]) {
            return false;
        }
        let own = match self.names.meaning(self.scope, name, "") {
            None => return true,
            Some(_) if arity(&name.word.text).is_none() => return false,
            Some((Meaning::Argument { outward, place }, _)) => Ok(self.arguments.get(outward, place)),
            Some((Meaning::Binding(binding), _)) => {
                let may_be_function = self.binding(binding).definition().is_none_or(Definition::may_be_function);
                if !may_be_function || self.open_bindings.contains(&binding) {
                    return true;
                }
                self.value_of(binding, name.word.span)
            }
            Some(_) => return false,
        };
        !matches!(own, Ok(Value::Function(_)))
    }

    pub fn apply(&mut self, function: &Value<'a>, arguments: &[(Value<'a>, Span)], span: Span) -> Checked<Value<'a>> {
        match *function {
            Value::Function(Function::Closure(ref closure)) => {
                self.reporter.expect_arguments("this function", closure.parameters.len(), arguments.len(), span)?;
                if self.open_calls.iter().any(|open| open.is(closure)) {
                    return Err(self.error(span, "this function refers to itself"));
                }
                let arguments = closure.around.with(arguments.iter().map(|argument| argument.0.clone()).collect());
                self.open_calls.push(closure.clone());
                let value = self.within_call(closure.scope, arguments, |this| {
                    let value = this.evaluate(closure.body)?;
                    match closure.promise.and_then(|promise| breach(promise, value.numbers()?.1)) {
                        Some(message) => Err(this.error(closure.body.span, message)),
                        None => Ok(value),
                    }
                });
                self.open_calls.pop();
                value
            }
            Value::Function(Function::Table(ref table)) => self.read_table(table, arguments, span),
            _ => Err(self.mismatch(span, "a function or a table", function)),
        }
    }

    /// Holds what is given for a field to being a function or a table, with values of a dimension.
    pub fn function_of(&mut self, value: Value<'a>, promise: (Dimension, &'a str), span: Span) -> Checked<Value<'a>> {
        match value {
            Value::Function(Function::Closure(closure)) => Ok(Value::Function(Function::Closure(Closure {
                promise: closure.promise.or(Some(promise)),
                ..closure
            }))),
            Value::Function(Function::Table(ref table)) => match breach(promise, table.result()) {
                Some(message) => Err(self.table_error(table, span, &message)),
                None => Ok(value),
            },
            _ => {
                Err(self
                    .error(span, format!("`{}` needs a function or a table, found {}", promise.1, value.describe())))
            }
        }
    }

    fn call_built_in(&mut self, word: &Word, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        let name = word.text.as_str();
        if word.span.file == LIBRARY
            && let Some(value) = intrinsics::intrinsic(self, word, arguments)
        {
            return value;
        }
        let wanted = arity(name).ok_or_else(|| self.error(word.span, format!("unknown function `{name}`")))?;
        if matches!(name, "min" | "max") {
            return self.extreme(name, arguments, word.span);
        }
        let what = format!("`{name}`");
        self.reporter.expect_arguments(&what, wanted, arguments.len(), word.span)?;
        let first = &arguments[0];
        if let Some(&(_, op)) = OF_A_PURE_NUMBER.iter().find(|function| function.0 == name) {
            let result = match op {
                Unary::Asin | Unary::Acos => Dimension::ANGLE,
                // The rate of a sine is a cosine times radians in a second.
                Unary::Sin | Unary::Cos => Dimension::NONE.with_any_angle(),
                _ => Dimension::NONE,
            };
            let argument = self.number(first, Dimension::NONE, &what)?;
            return Ok(Value::of(self.marker.marked(op, argument, word.span), result));
        }
        match name {
            "floor" => {
                let argument = self.number(first, Dimension::NONE, &what)?;
                Ok(Value::of(self.marker.marked(Unary::Floor, argument, word.span), Dimension::NONE))
            }
            "root" => {
                let drop = self.number(first, Dimension::PRESSURE, &what)?;
                Ok(Value::Number(oil::root(self, drop), Dimension::PRESSURE.power(0.5)))
            }
            "norm" | "dot" | "cross" => self.vector_function(name, arguments),
            "initial" => self.initial(first),
            "rate" => {
                let (term, dimension) = self.any_number(first)?;
                Ok(Value::Number(
                    rates::rate(self, term, first.span, &what)?,
                    dimension.map(|d| d.product(Dimension::TIME, -1)),
                ))
            }
            "sum" => self.sum(first),
            "count" => Ok(Value::of(Term::Literal(self.length(first)? as f64), Dimension::NONE)),
            "given" => self.given(first),
            "terrain_at" => terrain::terrain_at(self, first),
            "distance" => axes::distance(self, arguments, word.span),
            "guess" => {
                Err(self.error(word.span, "`guess` can only be the whole start of a `state` or value of a `param`"))
            }
            _ => self.function_of_like_numbers(name, arguments),
        }
    }

    fn function_of_like_numbers(&mut self, name: &str, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        let (mut x, mut dimension): (Vec<Term<'a>>, Loose) = (Vec::new(), None);
        for (argument, value) in arguments.iter().zip(self.evaluate_all(arguments)?) {
            let (term, own) = self.as_number(&value, argument.span)?;
            dimension = self.agree(dimension, own, argument.span, &format!("the arguments of `{name}`"))?;
            x.push(term);
        }
        let (zero, one) = (Term::zero(), Term::one());
        let bends = match name {
            "abs" => vec![x[0]],
            "smoothstep" => vec![x[2] - x[0], x[2] - x[1]],
            _ => x[1..].iter().filter(|_| name == "clamp").map(|&limit| x[0] - limit).collect(),
        };
        self.marker.mark_bends(bends, arguments[0].span);
        Ok(match name {
            "sqrt" => {
                let root = dimension
                    .map(|d| d.power(0.5).ok_or_else(|| self.error(arguments[0].span, "this unit has no square root")));
                Value::Number(x[0].sqrt(), root.transpose()?)
            }
            "abs" => Value::Number(x[0].abs(), dimension),
            "mod" => {
                Value::Number(x[0] - x[1] * self.marker.marked(Unary::Floor, x[0] / x[1], arguments[0].span), dimension)
            }
            "clamp" => Value::Number(x[0].max(x[1]).min(x[2]), dimension),
            "sign" => {
                self.marker.mark_comparison([x[0], zero], dimension.unwrap_or_default(), arguments[0].span);
                Value::of(zero.if_less(x[0].abs(), x[0].if_less(zero, -one, one), zero), Dimension::NONE)
            }
            "atan2" => Value::of(x[0].binary(Binary::Atan2, x[1]), Dimension::ANGLE),
            _ => {
                let share = (x[2] - x[0]) / (x[1] - x[0]);
                let t = share.max(zero).min(one);
                let step = t * t * (Term::Literal(3.0) - Term::Literal(2.0) * t);
                self.drafts.smoothsteps.insert(self.symbols.graph.id(step), share);
                Value::of(step, Dimension::NONE)
            }
        })
    }

    fn vector_function(&mut self, name: &str, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        let mut vectors = Vec::new();
        for (argument, value) in arguments.iter().zip(self.evaluate_all(arguments)?) {
            let Value::Vector(vector, dimension) = value else {
                return Err(self.mismatch(argument.span, "a vector", &value));
            };
            vectors.push((vector, dimension.unwrap_or_default()));
        }
        let ((a, first), (b, second)) = (vectors[0], vectors[vectors.len() - 1]);
        Ok(match name {
            "norm" => Value::of(a.norm(), first),
            "dot" => Value::of(a.dot(b), first.product(second, 1)),
            _ => Value::Vector(a.cross(b), Some(first.product(second, 1))),
        })
    }

    fn initial(&mut self, argument: &'a Expr) -> Checked<Value<'a>> {
        let (mut terms, dimension) = self.numbers(argument)?;
        self.keep_off_reactions(&terms, argument.span, "`initial`")?;
        for term in terms.iter_mut().filter(|term| !term.reads().is_fixed()) {
            let index = self.drafts.initials.iter().position(|known| known == term).unwrap_or_else(|| {
                self.drafts.initials.push(*term);
                self.drafts.initials.len() - 1
            });
            *term = self.symbols.leaf(Leaf::Initial(index));
        }
        Ok(Value::of_numbers(&terms, dimension))
    }

    fn given(&mut self, argument: &'a Expr) -> Checked<Value<'a>> {
        let binding = self.names.binding_named(self.scope, argument);
        match binding.map(|binding| (self.binding(binding).origin, self.binding(binding).is_exposed)) {
            Some((Origin::Definition(_, given), is_exposed)) => {
                Ok(Value::Truth(Term::Literal(f64::from(given.is_some() || is_exposed))))
            }
            _ => Err(self.error(argument.span, "`given` takes the name of one of the component's own fields")),
        }
    }
}

/// What is wrong with a function's value, if it lacks the dimension that a field asks for.
fn breach((wanted, field): (Dimension, &str), found: Loose) -> Option<String> {
    let found = found.filter(|&found| found != wanted)?;
    Some(format!("the values of `{field}` must each be {}, but are {}", wanted.describe(), found.describe()))
}
