//! A table whose values are parameters. Those of `area` are `area_0`, `area_1` and so on, and in a map `area_0_0`.

use std::rc::Rc;

use flatmech_layout::Text;

use super::Checker;
use super::value::{Function, Loose, Table, Value};
use crate::ids::BindingId;
use crate::model::{Leaf, TableParam};
use crate::feedback::{Checked};
use crate::source::Span;

/// Such a table compares its argument with every point, and a fit has a column for each.
const MOST_VALUES: usize = 1000;

impl<'a> Checker<'_, 'a> {
    pub(super) fn table_param(&mut self, binding: BindingId, table: &Table<'a>, span: Span) -> Checked<Value<'a>> {
        let name = self.variable_name(binding);
        let mut param = TableParam { name: name.clone(), values: Vec::new() };
        let value = self.expose_table((binding, table.result(), span), table, (&name, &[]), &mut param)?;
        self.interface.tables.push(param);
        Ok(value)
    }

    /// `keys` are those of the rows that this table stands in.
    fn expose_table(
        &mut self,
        whole @ (binding, dimension, span): (BindingId, Loose, Span),
        table: &Table<'a>,
        (name, keys): (&str, &[f64]),
        param: &mut TableParam,
    ) -> Checked<Value<'a>> {
        let mut points = Vec::new();
        for (index, (key, entry)) in table.points.iter().enumerate() {
            let place = self.default_value(&Value::Number(*key, None), span)?.0;
            let (name, keys) = (format!("{name}_{index}"), [keys, &place].concat());
            if let Value::Function(Function::Table(row)) = entry {
                points.push((*key, self.expose_table(whole, row, (&name, &keys), param)?));
                continue;
            }
            if param.values.len() == MOST_VALUES {
                return Err(
                    self.error(span, format!("a table that is a `param` may have at most {MOST_VALUES} values"))
                );
            }
            let (default, first) = (self.default_value(entry, span)?.0, self.interface.params.len());
            let dimension = dimension.unwrap_or_default();
            for mut exposed in
                self.expose(binding, &default[..1], dimension, |this, _| this.symbols.leaf(Leaf::Param(first)))
            {
                exposed.variable.name = Text::copy(&name);
                points.push((*key, Value::of(exposed.term, dimension)));
                self.interface.params.push(exposed);
            }
            param.values.push((name, keys));
        }
        Ok(Value::Function(Function::Table(Rc::new(Table { points, ..*table }))))
    }
}
