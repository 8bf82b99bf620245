//! Reads a table at some arguments.

use super::Checker;
use super::value::{Function, Loose, Table, Value, unify};
use crate::grid::{FEW_POINTS, Grid};
use crate::resolve::Checked;
use crate::source::Span;
use crate::term::interpolate;

/// Copying this many points as data takes about as long as evaluating an expression.
const POINTS_PER_EVALUATION: usize = 64;
const ARGUMENT: &str = "a table's points and its argument";

impl Table<'_> {
    /// The table as data, if it is made of plain numbers and its rows have the same keys. With it come the dimensions
    /// of its axes, and then that of its values.
    fn grid(&self) -> Option<(Grid, Vec<Loose>)> {
        let keys = self.points.iter().map(|point| point.0.literal()).collect::<Option<Vec<f64>>>()?;
        let mut rows = self.points.iter().map(|point| match &point.1 {
            Value::Number(value, own) => Some((Grid { axes: Vec::new(), values: vec![value.literal()?] }, vec![*own])),
            Value::Function(Function::Table(row)) => row.grid(),
            _ => None,
        });
        let (mut grid, mut dimensions) = rows.next()??;
        for row in rows {
            let (row, own) = row.filter(|row| row.0.axes == grid.axes)?;
            dimensions = dimensions.into_iter().zip(own).map(|(a, b)| unify(a, b)).collect::<Option<_>>()?;
            grid.values.extend(row.values);
        }
        let is_rising = keys.len() > 1 && keys.is_sorted_by(|a, b| a < b);
        grid.axes.insert(0, keys);
        dimensions.insert(0, self.argument);
        is_rising.then_some((grid, dimensions))
    }

    /// The same, if that is worth it.
    pub(super) fn as_data(&self) -> Option<(Grid, Vec<Loose>)> {
        self.grid().filter(|(grid, _)| grid.values.len() > FEW_POINTS)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn read_table(
        &mut self,
        table: &Table<'a>,
        arguments: &[(Value<'a>, Span)],
        span: Span,
    ) -> Checked<Value<'a>> {
        let Some((grid, dimensions)) = table.as_data().filter(|(grid, _)| grid.axes.len() == arguments.len()) else {
            return self.read_each_point(table, arguments, span);
        };
        self.spend(grid.values.len() / POINTS_PER_EVALUATION, span)?;
        let mut at = Vec::new();
        for ((argument, span), dimension) in arguments.iter().zip(&dimensions) {
            let (x, found) = self.as_number(argument, *span)?;
            self.agree(*dimension, found, *span, ARGUMENT)?;
            self.mark_grid_peaks(&grid, at.len(), x);
            at.push(x);
        }
        Ok(Value::Number(grid.interpolate(&at), dimensions[at.len()]))
    }

    fn read_each_point(
        &mut self,
        table: &Table<'a>,
        arguments: &[(Value<'a>, Span)],
        span: Span,
    ) -> Checked<Value<'a>> {
        self.spend(table.points.len(), span)?;
        let Some(((argument, at), rest)) = arguments.split_first() else {
            return Err(self.error(span, "this table needs one more argument"));
        };
        let (x, found) = self.as_number(argument, *at)?;
        self.agree(table.argument, found, *at, ARGUMENT)?;
        let (mut points, mut result) = (Vec::new(), None);
        for (key, entry) in &table.points {
            let is_leaf = rest.is_empty() && !matches!(entry, Value::Function(_));
            let value = if is_leaf { entry.clone() } else { self.apply(entry, rest, span)? };
            let (y, dimension) = self.as_number(&value, span)?;
            result = self.agree(result, dimension, span, "a table's values")?;
            points.push((*key, y));
        }
        self.mark_peaks(&points, x);
        Ok(Value::Number(interpolate(&points, x), result))
    }
}
