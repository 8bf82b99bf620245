//! What can be set: a model's parameters and inputs, and a part's fields.

use flatmech_layout::Datum;

use super::{definitions, table_params};
use crate::check::Checker;
use crate::check::checked::Exposed;
use crate::check::checker::declared_as;
use crate::check::value::{Function, Loose, Value};
use crate::dimension::Dimension;
use crate::expand::Scoped;
use crate::feedback::{Checked, Reported};
use crate::graph::Reads;
use crate::ids::BindingId;
use crate::model::{Choice, Leaf};
use crate::source::Span;
use crate::syntax::ast::{Declared, Expr, Field};
use crate::term::Term;

pub fn default_value<'a>(
    checker: &mut Checker<'_, 'a>,
    value: &Value<'a>,
    span: Span,
) -> Checked<(Vec<f64>, Dimension)> {
    let (terms, dimension) = value.numbers().ok_or_else(|| checker.mismatch(span, "a number or a vector", value))?;
    let message = match terms.iter().map(|term| term.literal()).collect() {
        Some(values) => return Ok((values, dimension.unwrap_or_default())),
        None if terms.iter().all(|term| term.reads().only(Reads::PARAM)) => {
            "a default may not depend on a parameter, as it would go stale when that is set; use `let`"
        }
        None => "a default must be known at build time; use `let`",
    };
    Err(checker.error(span, message))
}

/// The value that an including file or a part gives in place of a default, which it must be like.
fn in_place_of<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    own: Value<'a>,
    given: Option<Scoped<'a, Expr>>,
) -> Checked<Value<'a>> {
    let Some(Scoped { scope, syntax }) = given else { return Ok(own) };
    let (expr, what) = (syntax.without_guess().0, format!("`{}`", checker.binding(binding).name));
    checker.within(scope, |checker| {
        let value = checker.evaluate_as_written(expr)?;
        let [wanted, found] = [&own, &value].map(|value| std::mem::discriminant(&value.clone().settled()));
        if wanted != found {
            return Err(
                checker.error(expr.span, format!("{what} needs {}, found {}", own.describe(), value.describe()))
            );
        }
        match (own.numbers(), value.numbers()) {
            (Some((_, Some(wanted))), Some((terms, found))) => {
                checker.fit(expr, found, wanted, &what)?;
                Ok(Value::of_numbers(terms, Some(declared_as(wanted, found))).written_as(&value))
            }
            _ => Ok(value),
        }
    })
}

pub fn input<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    default: &'a Expr,
    fields: &'a [Field],
    given: Option<Scoped<'a, Expr>>,
) -> Checked<Value<'a>> {
    let value = checker.evaluate(default).and_then(|own| in_place_of(checker, binding, own, given))?;
    if given.is_some() && follows_others(&value) {
        return Ok(value);
    }
    let (defaults, dimension) = default_value(checker, &value, default.span)?;
    if let Ok(Some(range)) = input_range(checker, binding, fields, &defaults, dimension) {
        checker.interface.input_ranges.insert(binding, range);
    }
    let first = checker.interface.inputs.len();
    let inputs = definitions::expose(checker, binding, &defaults, dimension, |checker, i| {
        checker.symbols.leaf(Leaf::Input(first + i))
    });
    Ok(extend(&mut checker.interface.inputs, inputs, dimension))
}

fn input_range<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    fields: &'a [Field],
    defaults: &[f64],
    dimension: Dimension,
) -> Checked<Option<[f64; 2]>> {
    if fields.is_empty() {
        return Ok(None);
    }
    let fields = checker.reporter.fields("input", checker.binding(binding).span, fields, &["min", "max"]);
    let [min, max] = ["min", "max"].map(|name| {
        let end = fields.get(name).ok_or_else(|| checker.reporter.missing(&fields, name))?;
        checker.literal(end, dimension, &format!("`{name}`"))
    });
    let (min, max) = (min?, max?);
    if !(min < max && (max - min).is_finite()) {
        return Err(checker.error(fields.span_of("max"), "`max` must be above `min`, and both must be finite"));
    }
    if !defaults.iter().all(|default| (min..=max).contains(default)) {
        return Err(checker.error(fields.span, "an input's default must lie between its `min` and its `max`"));
    }
    Ok(Some([min, max]))
}

fn dimension_of<'a>(checker: &mut Checker<'_, 'a>, declared: &'a Declared) -> Checked<Dimension> {
    match declared {
        Declared::Unit(unit) | Declared::Difference(unit) | Declared::Function(unit) => Ok(unit.dimension),
        Declared::Like(expr) => Ok(checker.numbers(expr)?.1.unwrap_or_default().as_implied()),
    }
}

pub fn model_param<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    declared: Option<&'a Declared>,
    default: &'a Expr,
    given: Option<Scoped<'a, Expr>>,
) -> Checked<Value<'a>> {
    let own = checker.evaluate_as_written(default.without_guess().0)?;
    let value = in_place_of(checker, binding, own, given)?;
    let (default, guessed) = given.map_or(default, |given| given.syntax).without_guess();
    if given.is_some() && follows_others(&value) {
        return Ok(value);
    }
    // A switch or a choice may decide which statements the model has, so it is fixed when that is built.
    if let (Some(setting), None, false) = (setting_of(&value), declared, guessed) {
        let (name, doc) = (checker.binding(binding).name.clone(), checker.binding(binding).doc.to_owned());
        let among =
            if matches!(value, Value::Truth(_)) { vec!["false".to_owned(), "true".to_owned()] } else { Vec::new() };
        checker.interface.choices.push(Choice { name, doc, is_switch: !among.is_empty(), setting, among });
        return Ok(value);
    }
    if let Some(Declared::Function(unit)) = declared {
        checker.function_of(
            value.clone(),
            (unit.dimension, checker.names.text(checker.binding(binding).span)),
            default.span,
        )?;
    }
    if let (Value::Function(Function::Table(table)), None | Some(Declared::Function(_)), false) =
        (&value, declared, guessed)
    {
        return table_params::table_param(checker, binding, table, default.span);
    }
    let (defaults, mut dimension) = default_value(checker, &value, default.span)?;
    if let Some(declared) = declared {
        let found = defaults.iter().any(|value| *value != 0.0).then_some(dimension);
        let declared = dimension_of(checker, declared)?;
        checker.fit(default, found, declared, "this parameter")?;
        dimension = declared_as(declared, found);
    }
    let first = checker.interface.params.len();
    let mut params = definitions::expose(checker, binding, &defaults, dimension, |checker, i| {
        checker.symbols.leaf(Leaf::Param(first + i))
    });
    params.iter_mut().filter(|_| guessed).for_each(|param| mark_guessed(param, dimension));
    Ok(extend(&mut checker.interface.params, params, dimension).written_as(&value))
}

/// A component's `param`: what the part gives, held to the declared unit or to the default's.
pub fn part_field<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    declared: Option<&'a Declared>,
    default: Option<&'a Expr>,
    given: Option<Scoped<'a, Expr>>,
) -> Checked<Value<'a>> {
    let span = checker.binding(binding).span;
    if checker.names.scopes[checker.scope].instance.is_none() {
        return Err(checker.error(span, "a component's `param` cannot stand inside `for`"));
    }
    let fallback = default.map(|default| checker.evaluate(default.without_guess().0)).transpose()?;
    let wanted: Loose = match declared {
        Some(declared) => Some(dimension_of(checker, declared)?),
        None => fallback.as_ref().and_then(|value| value.numbers()?.1),
    };
    // A missing field was reported with the part.
    let source = given.or(default.map(|default| checker.here(default))).ok_or(Reported)?;
    let what = format!("`{}`", checker.names.text(span));
    let value = checker.within(source.scope, |checker| {
        let value = checker.evaluate_as_written(source.syntax.without_guess().0)?;
        if let Some(Declared::Function(unit)) = declared {
            return checker.function_of(value, (unit.dimension, checker.names.text(span)), source.syntax.span);
        }
        // Any list may stand for another, of whatever length.
        let kind = |value: &Value<'a>| value.items().is_none().then(|| std::mem::discriminant(value));
        match (value.numbers(), wanted, &fallback) {
            (_, _, Some(fallback)) if kind(fallback) != kind(&value) => Err(checker.error(
                source.syntax.span,
                format!("{what} needs {}, found {}", fallback.describe(), value.describe()),
            )),
            (Some((terms, found)), Some(wanted), _) => {
                checker.fit(source.syntax, found, wanted, &what)?;
                match (declared, terms) {
                    (Some(Declared::Difference(_)), &[term]) => checker.difference(term, found, source.syntax, &what),
                    _ => Ok(Value::of_numbers(terms, Some(declared_as(wanted, found))).written_as(&value)),
                }
            }
            (None, Some(wanted), _) => {
                let span = source.syntax.span;
                let items = value.items().ok_or_else(|| checker.mismatch(span, &wanted.describe(), &value))?;
                for item in items.iter() {
                    let (_, found) = item.numbers().ok_or_else(|| checker.mismatch(span, &wanted.describe(), item))?;
                    checker.fit(source.syntax, found, wanted, &what)?;
                }
                Ok(value)
            }
            _ => Ok(value),
        }
    })?;
    if !checker.names.is_exposed(binding) {
        return Ok(value);
    }
    let value = exposed_field(checker, binding, &value, matches!(declared, Some(Declared::Difference(_))))?;
    let dimension = value.numbers().and_then(|numbers| numbers.1).unwrap_or_default();
    let guessed = source.syntax.without_guess().1;
    let own = checker.interface.params.iter_mut().filter(|param| guessed && param.binding == binding);
    own.for_each(|param| mark_guessed(param, dimension));
    Ok(value)
}

/// A parameter of the model in place of a part's field. Its default is what the field would have been.
fn exposed_field<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    value: &Value<'a>,
    is_difference: bool,
) -> Checked<Value<'a>> {
    let (name, span) = (checker.binding(binding).name.clone(), checker.binding(binding).span);
    if let Value::Function(Function::Table(table)) = value {
        return table_params::table_param(checker, binding, table, span);
    }
    let refusal = |reason: &str| format!("`{name}` cannot be a parameter, as it {reason}");
    let (terms, dimension) =
        value.numbers().ok_or_else(|| checker.error(span, refusal(&format!("is {}", value.describe()))))?;
    if !terms.iter().all(|term| term.reads().only(Reads::PARAM)) {
        return Err(checker.error(span, refusal("follows an input or the machine's state")));
    }
    let (nodes, dimension) =
        (Vec::from_iter(terms.iter().map(|&it| checker.symbols.graph.id(it))), dimension.unwrap_or_default());
    let values = checker.interface.defaults(checker.symbols);
    let (defaults, first) =
        (Vec::from_iter(nodes.iter().map(|node| values[node.index()])), checker.interface.params.len());
    let mut params = definitions::expose(checker, binding, &defaults, dimension, |checker, i| {
        checker.symbols.leaf(Leaf::Param(first + i))
    });
    params.iter_mut().filter(|_| is_difference).for_each(|param| param.variable.datum = Datum::Difference);
    Ok(extend(&mut checker.interface.params, params, dimension).written_as(value))
}

/// Holds a parameter that is text to the choices that it lists.
pub fn choose_among<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    value: Value<'a>,
    fields: &'a [Field],
    at: Span,
) -> Checked<Value<'a>> {
    let Some(list) = checker.reporter.fields("param", checker.binding(binding).span, fields, &["among"]).get("among")
    else {
        return Ok(value);
    };
    let mut texts = Vec::new();
    for item in checker.list(list)?.iter().chain([&value]) {
        let Value::Text(text) = item else { return Err(checker.mismatch(list.span, "text, as each choice is", item)) };
        texts.push(*text);
    }
    let (name, chosen) = (checker.binding(binding).name.clone(), texts.pop().unwrap_or_default());
    if !texts.contains(&chosen) {
        let choices = Vec::from_iter(texts.iter().map(|text| format!("\"{text}\""))).join(", ");
        return Err(checker.error(at, format!("`{name}` cannot be \"{chosen}\"; it is one of {choices}")));
    }
    let own = checker.interface.choices.iter_mut().filter(|choice| choice.name == name);
    own.for_each(|choice| choice.among = texts.iter().map(|&text| text.to_owned()).collect());
    Ok(value)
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
