//! Makes a table of its points, and reads it at some arguments.

use crate::check::Checker;
use crate::check::value::{Function, Loose, Table, Value, agreed, unify};
use crate::feedback::{Checked, Reported};
use crate::grid::{FEW_POINTS, Grid};
use crate::source::Span;
use crate::syntax::ast::Expr;
use crate::term::{Term, interpolate};

/// Copying this many points as data takes about as long as evaluating an expression.
const POINTS_PER_EVALUATION: usize = 64;

impl Table<'_> {
    /// The dimension of its values, which a plain zero does not tell.
    pub fn result(&self) -> Loose {
        self.points.iter().find_map(|point| match &point.1 {
            Value::Function(Function::Table(row)) => row.result(),
            value => value.numbers()?.1,
        })
    }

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
    pub fn as_data(&self) -> Option<(Grid, Vec<Loose>)> {
        self.grid().filter(|(grid, _)| grid.values.len() > FEW_POINTS)
    }
}

impl<'a> Checker<'_, 'a> {
    pub fn table(&mut self, points: &'a [[Expr; 2]], span: Span) -> Checked<Table<'a>> {
        if points.is_empty() {
            return Err(self.error(span, "this needs at least one point, as in `{ 1 s => 10 V }`"));
        }
        let values = self.evaluate_all(points.iter().flatten())?;
        let (mut table, mut result) = (Table { span, argument: None, points: Vec::new() }, None);
        for ([key, entry], pair) in points.iter().zip(values.chunks(2)) {
            let (x, dimension) = self.as_number(&pair[0], key.span)?;
            table.argument = self.agree(table.argument, dimension, key.span, "the points before `=>`")?;
            if !matches!(pair[1], Value::Function(_)) {
                let (_, dimension) = self.as_number(&pair[1], entry.span)?;
                result = self.agree(result, dimension, entry.span, "the values after `=>`")?;
            }
            if let Some(&(before, _)) = table.points.last() {
                self.require_with_line(before.less(x), key.span, "the points must be in rising order");
            }
            table.points.push((x, pair[1].clone()));
        }
        Ok(table)
    }

    /// An error in reading a table, which may stand far from there, or in a file of its own.
    pub fn table_error(&mut self, table: &Table<'a>, span: Span, message: &str) -> Reported {
        let line = self.names.line_of(table.span);
        self.error(span, line.map_or(message.to_owned(), |line| format!("{message}; the table is at {line}")))
    }

    /// A number at which to read a table, along an axis of this dimension.
    fn table_argument(
        &mut self,
        table: &Table<'a>,
        axis: Loose,
        (value, span): &(Value<'a>, Span),
    ) -> Checked<Term<'a>> {
        let (x, found) = self.as_number(value, *span)?;
        let agreement = agreed(axis, found, "a table's points and its argument");
        agreement.map(|_| x).map_err(|message| self.table_error(table, *span, &message))
    }

    pub fn read_table(&mut self, table: &Table<'a>, arguments: &[(Value<'a>, Span)], span: Span) -> Checked<Value<'a>> {
        let Some((grid, dimensions)) = table.as_data().filter(|(grid, _)| grid.axes.len() == arguments.len()) else {
            return self.read_each_point(table, arguments, span);
        };
        self.spend(grid.values.len() / POINTS_PER_EVALUATION, span)?;
        let mut at = Vec::new();
        for (argument, dimension) in arguments.iter().zip(&dimensions) {
            let x = self.table_argument(table, *dimension, argument)?;
            self.marker.mark_grid_peaks(&grid, at.len(), x);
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
        let Some((argument, rest)) = arguments.split_first() else {
            return Err(self.table_error(table, span, "this table needs one more argument"));
        };
        let x = self.table_argument(table, table.argument, argument)?;
        let (mut points, mut result) = (Vec::new(), None);
        for (key, entry) in &table.points {
            let value = match entry {
                Value::Function(_) => self.apply(entry, rest, span)?,
                _ if rest.is_empty() => entry.clone(),
                _ => return Err(self.table_error(table, span, "this table is given too many arguments")),
            };
            let (y, dimension) = self.as_number(&value, span)?;
            result = agreed(result, dimension, "a table's values").map_err(|it| self.table_error(table, span, &it))?;
            points.push((*key, y));
        }
        self.marker.mark_peaks(&points, x);
        Ok(Value::Number(interpolate(&points, x), result))
    }
}
