//! A table whose values are parameters. Those of `area` are `area_0`, `area_1` and so on, and in a map `area_0_0`.

use std::rc::Rc;

use flatmech_layout::Text;

use super::{definitions, params};
use crate::check::Checker;
use crate::check::value::{Function, Loose, Table, Value};
use crate::feedback::Checked;
use crate::ids::BindingId;
use crate::model::{Leaf, TableParam};
use crate::source::Span;

/// Such a table compares its argument with every point, and a fit has a column for each.
const MOST_VALUES: usize = 1000;

pub fn table_param<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    table: &Table<'a>,
    span: Span,
) -> Checked<Value<'a>> {
    let name = definitions::variable_name(checker, binding);
    let mut param = TableParam { name: name.clone(), values: Vec::new() };
    let value = expose_table(checker, (binding, table.result(), span), table, (&name, &[]), &mut param)?;
    checker.interface.tables.push(param);
    Ok(value)
}

/// `keys` are those of the rows that this table stands in.
fn expose_table<'a>(
    checker: &mut Checker<'_, 'a>,
    whole @ (binding, dimension, span): (BindingId, Loose, Span),
    table: &Table<'a>,
    (name, keys): (&str, &[f64]),
    param: &mut TableParam,
) -> Checked<Value<'a>> {
    let mut points = Vec::new();
    for (index, (key, entry)) in table.points.iter().enumerate() {
        let place = params::default_value(checker, &Value::Number(*key, None), span)?.0;
        let (name, keys) = (format!("{name}_{index}"), [keys, &place].concat());
        if let Value::Function(Function::Table(row)) = entry {
            points.push((*key, expose_table(checker, whole, row, (&name, &keys), param)?));
            continue;
        }
        if param.values.len() == MOST_VALUES {
            return Err(checker.error(span, format!("a table that is a `param` may have at most {MOST_VALUES} values")));
        }
        let (default, first) = (params::default_value(checker, entry, span)?.0, checker.interface.params.len());
        let dimension = dimension.unwrap_or_default();
        for mut exposed in definitions::expose(checker, binding, &default[..1], dimension, |checker, _| {
            checker.symbols.leaf(Leaf::Param(first))
        }) {
            exposed.variable.name = Text::copy(&name);
            points.push((*key, Value::of(exposed.term, dimension)));
            checker.interface.params.push(exposed);
        }
        param.values.push((name, keys));
    }
    Ok(Value::Function(Function::Table(Rc::new(Table { points, ..*table }))))
}
