//! What can be set: a model's parameters and inputs, and a part's fields.

use flatmech_layout::Datum;

use super::Checker;
use super::checked::Exposed;
use super::offsets::declared_as;
use super::value::{Function, Loose, Value};
use crate::dimension::Dimension;
use crate::graph::Reads;
use crate::ids::BindingId;
use crate::model::{Choice, Leaf};
use crate::expand::{Scoped};
use crate::feedback::{Checked, Reported};
use crate::source::Span;
use crate::syntax::ast::{Declared, Expr, Field};
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    pub(super) fn default_value(&mut self, value: &Value<'a>, span: Span) -> Checked<(Vec<f64>, Dimension)> {
        let (terms, dimension) = value.numbers().ok_or_else(|| self.mismatch(span, "a number or a vector", value))?;
        let message = match terms.iter().map(|term| term.literal()).collect() {
            Some(values) => return Ok((values, dimension.unwrap_or_default())),
            None if terms.iter().all(|term| term.reads().only(Reads::PARAM)) => {
                "a default may not depend on a parameter, as it would go stale when that is set; use `let`"
            }
            None => "a default must be known at build time; use `let`",
        };
        Err(self.error(span, message))
    }

    /// The value that an including file or a part gives in place of a default, which it must be like.
    fn in_place_of(
        &mut self,
        binding: BindingId,
        own: Value<'a>,
        given: Option<Scoped<'a, Expr>>,
    ) -> Checked<Value<'a>> {
        let Some(Scoped { scope, syntax }) = given else { return Ok(own) };
        let (expr, what) = (syntax.without_guess().0, format!("`{}`", self.binding(binding).name));
        self.within(scope, |this| {
            let value = this.evaluate_as_written(expr)?;
            let [wanted, found] = [&own, &value].map(|value| std::mem::discriminant(&value.clone().settled()));
            if wanted != found {
                return Err(
                    this.error(expr.span, format!("{what} needs {}, found {}", own.describe(), value.describe()))
                );
            }
            match (own.numbers(), value.numbers()) {
                (Some((_, Some(wanted))), Some((terms, found))) => {
                    this.fit(expr, found, wanted, &what)?;
                    Ok(Value::of_numbers(terms, Some(declared_as(wanted, found))).written_as(&value))
                }
                _ => Ok(value),
            }
        })
    }

    pub(super) fn input(
        &mut self,
        binding: BindingId,
        default: &'a Expr,
        fields: &'a [Field],
        given: Option<Scoped<'a, Expr>>,
    ) -> Checked<Value<'a>> {
        let value = self.evaluate(default).and_then(|own| self.in_place_of(binding, own, given))?;
        if given.is_some() && follows_others(&value) {
            return Ok(value);
        }
        let (defaults, dimension) = self.default_value(&value, default.span)?;
        if let Ok(Some(range)) = self.input_range(binding, fields, &defaults, dimension) {
            self.interface.input_ranges.insert(binding, range);
        }
        let first = self.interface.inputs.len();
        let inputs = self.expose(binding, &defaults, dimension, |this, i| this.symbols.leaf(Leaf::Input(first + i)));
        Ok(extend(&mut self.interface.inputs, inputs, dimension))
    }

    fn input_range(
        &mut self,
        binding: BindingId,
        fields: &'a [Field],
        defaults: &[f64],
        dimension: Dimension,
    ) -> Checked<Option<[f64; 2]>> {
        if fields.is_empty() {
            return Ok(None);
        }
        let fields = self.reporter.fields("input", self.binding(binding).span, fields, &["min", "max"]);
        let [min, max] = ["min", "max"].map(|name| {
            let end = fields.get(name).ok_or_else(|| self.reporter.missing(&fields, name))?;
            self.literal(end, dimension, &format!("`{name}`"))
        });
        let (min, max) = (min?, max?);
        if !(min < max && (max - min).is_finite()) {
            return Err(self.error(fields.span_of("max"), "`max` must be above `min`, and both must be finite"));
        }
        if !defaults.iter().all(|default| (min..=max).contains(default)) {
            return Err(self.error(fields.span, "an input's default must lie between its `min` and its `max`"));
        }
        Ok(Some([min, max]))
    }

    fn declared(&mut self, declared: &'a Declared) -> Checked<Dimension> {
        match declared {
            Declared::Unit(unit) | Declared::Difference(unit) | Declared::Function(unit) => Ok(unit.dimension),
            Declared::Like(expr) => Ok(self.numbers(expr)?.1.unwrap_or_default().as_implied()),
        }
    }

    pub(super) fn model_param(
        &mut self,
        binding: BindingId,
        declared: Option<&'a Declared>,
        default: &'a Expr,
        given: Option<Scoped<'a, Expr>>,
    ) -> Checked<Value<'a>> {
        let own = self.evaluate_as_written(default.without_guess().0)?;
        let value = self.in_place_of(binding, own, given)?;
        let (default, guessed) = given.map_or(default, |given| given.syntax).without_guess();
        if given.is_some() && follows_others(&value) {
            return Ok(value);
        }
        // A switch or a choice may decide which statements the model has, so it is fixed when that is built.
        if let (Some(setting), None, false) = (setting_of(&value), declared, guessed) {
            let (name, doc) = (self.binding(binding).name.clone(), self.binding(binding).doc.to_owned());
            let among =
                if matches!(value, Value::Truth(_)) { vec!["false".to_owned(), "true".to_owned()] } else { Vec::new() };
            self.interface.choices.push(Choice { name, doc, is_switch: !among.is_empty(), setting, among });
            return Ok(value);
        }
        if let Some(Declared::Function(unit)) = declared {
            self.function_of(value.clone(), (unit.dimension, self.names.text(self.binding(binding).span)), default.span)?;
        }
        if let (Value::Function(Function::Table(table)), None | Some(Declared::Function(_)), false) = (&value, declared, guessed) {
            return self.table_param(binding, table, default.span);
        }
        let (defaults, mut dimension) = self.default_value(&value, default.span)?;
        if let Some(declared) = declared {
            let found = defaults.iter().any(|value| *value != 0.0).then_some(dimension);
            let declared = self.declared(declared)?;
            self.fit(default, found, declared, "this parameter")?;
            dimension = declared_as(declared, found);
        }
        let first = self.interface.params.len();
        let mut params =
            self.expose(binding, &defaults, dimension, |this, i| this.symbols.leaf(Leaf::Param(first + i)));
        params.iter_mut().filter(|_| guessed).for_each(|param| mark_guessed(param, dimension));
        Ok(extend(&mut self.interface.params, params, dimension).written_as(&value))
    }

    /// A component's `param`: what the part gives, held to the declared unit or to the default's.
    pub(super) fn part_field(
        &mut self,
        binding: BindingId,
        declared: Option<&'a Declared>,
        default: Option<&'a Expr>,
        given: Option<Scoped<'a, Expr>>,
    ) -> Checked<Value<'a>> {
        let span = self.binding(binding).span;
        if self.names.scopes[self.scope].instance.is_none() {
            return Err(self.error(span, "a component's `param` cannot stand inside `for`"));
        }
        let fallback = default.map(|default| self.evaluate(default.without_guess().0)).transpose()?;
        let wanted: Loose = match declared {
            Some(declared) => Some(self.declared(declared)?),
            None => fallback.as_ref().and_then(|value| value.numbers()?.1),
        };
        // A missing field was reported with the part.
        let source = given.or(default.map(|default| self.here(default))).ok_or(Reported)?;
        let what = format!("`{}`", self.names.text(span));
        let value = self.within(source.scope, |this| {
            let value = this.evaluate_as_written(source.syntax.without_guess().0)?;
            if let Some(Declared::Function(unit)) = declared {
                return this.function_of(value, (unit.dimension, this.names.text(span)), source.syntax.span);
            }
            // Any list may stand for another, of whatever length.
            let kind = |value: &Value<'a>| value.items().is_none().then(|| std::mem::discriminant(value));
            match (value.numbers(), wanted, &fallback) {
                (_, _, Some(fallback)) if kind(fallback) != kind(&value) => Err(this.error(
                    source.syntax.span,
                    format!("{what} needs {}, found {}", fallback.describe(), value.describe()),
                )),
                (Some((terms, found)), Some(wanted), _) => {
                    this.fit(source.syntax, found, wanted, &what)?;
                    match (declared, terms) {
                        (Some(Declared::Difference(_)), &[term]) => this.difference(term, found, source.syntax, &what),
                        _ => Ok(Value::of_numbers(terms, Some(declared_as(wanted, found))).written_as(&value)),
                    }
                }
                (None, Some(wanted), _) => {
                    let span = source.syntax.span;
                    let items = value.items().ok_or_else(|| this.mismatch(span, &wanted.describe(), &value))?;
                    for item in items.iter() {
                        let (_, found) = item.numbers().ok_or_else(|| this.mismatch(span, &wanted.describe(), item))?;
                        this.fit(source.syntax, found, wanted, &what)?;
                    }
                    Ok(value)
                }
                _ => Ok(value),
            }
        })?;
        if !self.names.is_exposed(binding) {
            return Ok(value);
        }
        let value = self.exposed_field(binding, &value, matches!(declared, Some(Declared::Difference(_))))?;
        let dimension = value.numbers().and_then(|numbers| numbers.1).unwrap_or_default();
        let guessed = source.syntax.without_guess().1;
        let own = self.interface.params.iter_mut().filter(|param| guessed && param.binding == binding);
        own.for_each(|param| mark_guessed(param, dimension));
        Ok(value)
    }

    /// A parameter of the model in place of a part's field. Its default is what the field would have been.
    fn exposed_field(&mut self, binding: BindingId, value: &Value<'a>, is_difference: bool) -> Checked<Value<'a>> {
        let (name, span) = (self.binding(binding).name.clone(), self.binding(binding).span);
        if let Value::Function(Function::Table(table)) = value {
            return self.table_param(binding, table, span);
        }
        let refusal = |reason: &str| format!("`{name}` cannot be a parameter, as it {reason}");
        let (terms, dimension) =
            value.numbers().ok_or_else(|| self.error(span, refusal(&format!("is {}", value.describe()))))?;
        if !terms.iter().all(|term| term.reads().only(Reads::PARAM)) {
            return Err(self.error(span, refusal("follows an input or the machine's state")));
        }
        let (nodes, dimension) =
            (Vec::from_iter(terms.iter().map(|&it| self.symbols.graph.id(it))), dimension.unwrap_or_default());
        let values = self.interface.defaults(&self.symbols);
        let (defaults, first) =
            (Vec::from_iter(nodes.iter().map(|node| values[node.index()])), self.interface.params.len());
        let mut params =
            self.expose(binding, &defaults, dimension, |this, i| this.symbols.leaf(Leaf::Param(first + i)));
        params.iter_mut().filter(|_| is_difference).for_each(|param| param.variable.datum = Datum::Difference);
        Ok(extend(&mut self.interface.params, params, dimension).written_as(value))
    }

    /// Holds a parameter that is text to the choices that it lists.
    pub(super) fn choose_among(
        &mut self,
        binding: BindingId,
        value: Value<'a>,
        fields: &'a [Field],
        at: Span,
    ) -> Checked<Value<'a>> {
        let Some(list) = self.reporter.fields("param", self.binding(binding).span, fields, &["among"]).get("among")
        else {
            return Ok(value);
        };
        let mut texts = Vec::new();
        for item in self.list(list)?.iter().chain([&value]) {
            let Value::Text(text) = item else { return Err(self.mismatch(list.span, "text, as each choice is", item)) };
            texts.push(*text);
        }
        let (name, chosen) = (self.binding(binding).name.clone(), texts.pop().unwrap_or_default());
        if !texts.contains(&chosen) {
            let choices = Vec::from_iter(texts.iter().map(|text| format!("\"{text}\""))).join(", ");
            return Err(self.error(at, format!("`{name}` cannot be \"{chosen}\"; it is one of {choices}")));
        }
        let own = self.interface.choices.iter_mut().filter(|choice| choice.name == name);
        own.for_each(|choice| choice.among = texts.iter().map(|&text| text.to_owned()).collect());
        Ok(value)
    }
}

fn mark_guessed(Exposed { variable, .. }: &mut Exposed<'_>, dimension: Dimension) {
    variable.guess_size = Some(if variable.default == 0.0 { dimension.usual_size() } else { variable.default.abs() });
}

/// Whether a number or a vector depends on anything. Given for a parameter or an input, it ties that to the others.
fn follows_others(value: &Value<'_>) -> bool {
    let terms = if let Value::Truth(holds) = value {
        Some(std::slice::from_ref(holds))
    } else {
        value.numbers().map(|it| it.0)
    };
    terms.is_some_and(|terms| terms.iter().any(|term| term.literal().is_none()))
}

/// How a switch or a choice is set, in words.
fn setting_of(value: &Value<'_>) -> Option<String> {
    match value {
        Value::Truth(holds) => holds.literal().map(|holds| (holds > 0.5).to_string()),
        Value::Text(text) => Some((*text).to_owned()),
        _ => None,
    }
}

fn extend<'a>(list: &mut Vec<Exposed<'a>>, added: Vec<Exposed<'a>>, dimension: Dimension) -> Value<'a> {
    let terms: Vec<Term<'a>> = added.iter().map(|exposed| exposed.term).collect();
    list.extend(added);
    Value::of_numbers(&terms, Some(dimension))
}
