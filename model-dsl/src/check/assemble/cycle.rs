//! The `cycle`: the inputs as functions of time.

use crate::check::Checker;
use crate::check::variables::settings;
use crate::dimension::Dimension;
use crate::expand::{MODEL, Names, Origin};
use crate::feedback::{Category, Checked};
use crate::ids::BindingId;
use crate::model::Leaf;
use crate::scalar::{Lookup, Scalar, Unary};
use crate::source::suggest;
use crate::syntax::ast::{Definition, Expr, ExprKind, Field, Points};
use crate::term::{Term, interpolate};

/// This lies far above any use, and only stops a slip of the pen from stalling a run.
const MAX_REPEATS: usize = 1_000_000;

fn is_input(origin: Origin<'_>) -> bool {
    matches!(origin, Origin::Definition(Definition::Input(..) | Definition::Invalid, _))
}

fn input_named(names: &Names<'_>, key: &str) -> Option<BindingId> {
    names.scopes[MODEL].names.get(key).copied().filter(|&binding| is_input(names.bindings[binding].origin))
}

/// The cycle's duration, and what it asks of each input.
pub fn cycle<'a>(checker: &mut Checker<'_, 'a>) -> (Option<f64>, Vec<Term<'a>>) {
    let mut values: Vec<Term<'a>> = checker.interface.inputs.iter().map(|input| input.term).collect();
    let Some(&(_, fields)) = checker.names.settings.cycle.last() else { return (None, values) };
    let (mut duration, mut repeat, mut seen) = (None, None, Vec::new());
    for field in fields {
        let Ok(key) = checker.key(&field.name) else { continue };
        if seen.contains(&key) {
            checker.error(field.name.word.span, format!("the field `{key}` is given twice"));
        } else if key == "duration" {
            duration = settings::positive(checker, &field.value, Dimension::TIME, "duration");
        } else if key == "repeat" && input_named(checker.names, &key).is_none() {
            repeat = Some(&field.value);
        } else {
            cycle_input(checker, &key, field, &mut values).ok();
        }
        seen.push(key);
    }
    match (repeat, duration) {
        (Some(repeat), Some(period)) => repeated(checker, repeat, period, &values),
        (Some(repeat), None) if !seen.iter().any(|key| key == "duration") => {
            checker.error(repeat.span, "a cycle needs a `duration` to repeat");
            (None, values)
        }
        _ => (duration, values),
    }
}

/// A cycle whose time starts anew after each period, and the length of `count` of them.
fn repeated<'a>(
    checker: &mut Checker<'_, 'a>,
    count: &'a Expr,
    period: f64,
    values: &[Term<'a>],
) -> (Option<f64>, Vec<Term<'a>>) {
    let count = match checker.names.text(count.span) {
        "false" => return (Some(period), values.to_vec()),
        "true" => 1,
        _ => settings::bounded_count(checker, count, "repeat", MAX_REPEATS).unwrap_or(1),
    };
    let (time, length) = (checker.symbols.leaf(Leaf::Time), Term::Literal(period));
    let within = time - length * (time / length).unary(Unary::Floor);
    (
        Some(period * count as f64),
        values.iter().map(|&value| checker.symbols.replace(value, Leaf::Time, within)).collect(),
    )
}

fn cycle_input<'a>(
    checker: &mut Checker<'_, 'a>,
    key: &str,
    Field { name, value }: &'a Field,
    values: &mut [Term<'a>],
) -> Checked<()> {
    let Some(binding) = input_named(checker.names, key) else {
        let inputs = checker
            .names
            .bindings
            .iter()
            .filter(|binding| is_input(binding.origin))
            .map(|binding| (binding.name.clone(), Some(binding.span)));
        let known = Vec::from_iter(inputs.chain(["duration", "repeat"].map(|field| (field.to_owned(), None))));
        checker.reporter.feedback.offer_defined(name.word.span, Category::Field, known.iter().map(|it| (&*it.0, it.1)));
        let message = format!("`{key}` is not an input{}", suggest(key, known.iter().map(|it| &*it.0)));
        return Err(checker.error(name.word.span, message));
    };
    checker.reporter.feedback.note_definition(name.word.span, checker.binding(binding).span);
    let input = checker.value_of(binding, name.word.span)?;
    let Some((components, Some(dimension))) = input.numbers() else { return Ok(()) };
    let (first, what) =
        (checker.interface.inputs.iter().take_while(|input| input.binding != binding).count(), format!("`{key}`"));
    match &value.kind {
        _ if components.len() == 3 => {
            values[first..first + 3].copy_from_slice(&checker.vector(value, dimension, &what)?.0)
        }
        ExprKind::Points(kind, entries) => {
            let table = checker.table(entries, value.span)?;
            checker.fit(&entries[entries.len() - 1][0], table.argument, Dimension::TIME, "a point of a cycle")?;
            let mut points = Vec::new();
            for ([_, entry], (time, _)) in entries.iter().zip(&table.points) {
                points.push((*time, checker.number(entry, dimension, &what)?));
            }
            let (time, default) = (checker.symbols.leaf(Leaf::Time), checker.interface.inputs[first].variable.default);
            values[first] = match (kind, table.as_data().filter(|(grid, _)| grid.axes.len() == 1)) {
                (Points::Steps, Some((grid, _))) => {
                    let reached = time.look_up(&Lookup::Search(grid.axes[0][..].into()));
                    reached.look_up(&Lookup::Pick([default].into_iter().chain(grid.values).collect()))
                }
                (Points::Steps, None) => (points.into_iter())
                    .fold(Term::Literal(default), |before, (from, level)| time.if_less(from, before, level)),
                (_, Some((grid, _))) => grid.interpolate(&[time]),
                (_, None) => interpolate(&points, time),
            };
        }
        _ => values[first] = checker.number(value, dimension, &what)?,
    }
    Ok(())
}
