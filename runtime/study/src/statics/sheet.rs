//! The table that a `study` gives.

use flatmech_core::generic::Model;
use flatmech_dsl::statics::{Column, Study as Statement, Varied};
use flatmech_dsl::{Unit, shown_unit};

use super::balance::Balance;
use super::capacity::{Cause, Rated};
use super::grid::Grid;
use super::machine::Machine;
use super::plan::Plan;
use super::tape::Tape;

/// The result of a `study`, with a row for each point of its grid. From row to row, the last `over` changes fastest.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// The study's name.
    pub name: String,
    /// Its `///` comment.
    pub doc: String,
    /// Each `over`, the `largest` parameter, the unknowns of `solve`, and the outputs.
    pub titles: Vec<String>,
    /// The values under each title, in SI. Out of reach, all but those of the grid are NaN.
    pub columns: Vec<Vec<f64>>,
    /// With `largest`, the limit that governs in each row, or `out of reach`, `no balance` or `no limit`.
    pub limits: Option<Vec<String>>,
    /// How many values each `over` has.
    pub shape: Vec<usize>,
    /// The reasons to doubt it.
    pub warnings: Vec<String>,
    model: Model,
    described: Vec<Column>,
    units: Vec<(String, Unit)>,
    /// Each row's variables, from which the tape gives the whole point.
    poses: Vec<Option<Vec<f64>>>,
    point: Tape,
    start: Vec<f64>,
}

/// Where a column of a [`Sheet`] is least and greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extreme {
    /// The column's place.
    pub column: usize,
    /// The row of its least value.
    pub least: usize,
    /// The row of its greatest.
    pub greatest: usize,
}

impl Sheet {
    /// What stands for the limit in a row that the machine cannot reach.
    pub const OUT_OF_REACH: &str = "out of reach";

    pub(super) fn new(model: &Model, statement: &Statement, machine: &Machine, plan: &Plan, grid: &Grid) -> Self {
        let as_written = |varied: &Varied| {
            let written = varied.param.and_then(|param| machine.model.scene.written_units[param].as_deref());
            let mut column = varied.column.clone();
            column.variable.shown_unit = written.map(flatmech_layout::Text::copy);
            column
        };
        let set = statement.grid.iter().map(|over| &over.0).chain(&statement.largest).map(as_written);
        let described = Vec::from_iter(set.chain(plan.columns.iter().cloned()));
        Self {
            name: statement.name.clone(),
            doc: statement.doc.clone(),
            titles: described.iter().map(|column| column.variable.name.to_string()).collect(),
            columns: vec![Vec::new(); described.len()],
            limits: statement.largest.as_ref().map(|_| Vec::new()),
            shape: grid.0.iter().map(Vec::len).collect(),
            warnings: Vec::new(),
            model: model.clone(),
            described,
            units: Vec::new(),
            poses: Vec::new(),
            point: plan.point.clone(),
            start: machine.start.clone(),
        }
    }

    pub(super) fn add(
        &mut self,
        statement: &Statement,
        place: &[f64],
        rated: Option<Rated>,
        balance: &mut Balance<'_>,
    ) {
        let mut row = place.to_vec();
        if let Some(Rated { pose, load, .. }) = &rated {
            row.extend(self.limits.as_ref().map(|_| *load));
            row.extend(balance.read(&balance.plan().results, pose));
        }
        row.resize(self.columns.len(), f64::NAN);
        self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        let limit = match rated.as_ref().map(|rated| rated.cause) {
            Some(Cause::Limit(index)) => &statement.limits[index].name,
            Some(Cause::Collapse) => "no balance",
            Some(Cause::Nothing) => "no limit",
            None => Self::OUT_OF_REACH,
        };
        self.limits.iter_mut().for_each(|limits| limits.push(limit.to_owned()));
        self.poses.push(rated.map(|rated| rated.pose.values));
    }

    pub(super) fn finished(mut self) -> Self {
        let units = self.described.iter().zip(&self.columns).map(|(column, values)| {
            let size = values.iter().filter(|value| value.is_finite()).fold(0.0, |size: f64, it| size.max(it.abs()));
            let (name, unit) = shown_unit(&column.variable, size);
            (name.to_owned(), unit)
        });
        self.units = units.collect();
        if self.poses.iter().all(Option::is_none) {
            self.warnings.push(format!(
                "no point of `{}` is in reach; check its grid against the strokes, and that the machine does not start at a dead centre",
                self.name
            ));
        }
        self
    }

    /// How many rows there are.
    #[must_use]
    pub fn rows(&self) -> usize {
        self.poses.len()
    }

    /// Whether the machine can take a row's pose.
    #[must_use]
    pub fn is_reached(&self, row: usize) -> bool {
        self.poses[row].is_some()
    }

    /// The values under a title.
    #[must_use]
    pub fn column(&self, title: &str) -> Option<&[f64]> {
        Some(&self.columns[self.titles.iter().position(|it| it == title)?])
    }

    /// Those of each column that is not the grid's, and has any value.
    #[must_use]
    pub fn extremes(&self) -> Vec<Extreme> {
        let extremes = self.columns.iter().enumerate().skip(self.shape.len()).filter_map(|(column, values)| {
            let rows = || (0..values.len()).filter(|&row| !values[row].is_nan());
            let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
            Some(Extreme { column, least: rows().min_by(order)?, greatest: rows().max_by(order)? })
        });
        extremes.collect()
    }

    /// The unit in which people read a column.
    #[doc(hidden)]
    #[must_use]
    pub fn unit(&self, column: usize) -> &str {
        &self.units[column].0
    }

    /// A cell in that unit, to four digits of its column's largest. It is empty if it has no value.
    #[doc(hidden)]
    pub fn cells(&self, column: usize) -> impl Fn(usize) -> String {
        let value = move |row: usize| self.units[column].1.express(self.columns[column][row]);
        let size =
            (0..self.rows()).map(value).filter(|it| it.is_finite()).fold(0.0, |size: f64, it| size.max(it.abs()));
        // What rounds up to a power of ten counts as that.
        let decimals = (3.0 - (size / 0.99995).log10().floor()).clamp(0.0, 6.0) as usize;
        move |row| match format!("{:.decimals$}", value(row)) {
            _ if value(row).is_nan() => String::new(),
            text if text.parse() == Ok(0.0) => "0".to_owned(),
            text if column < self.shape.len() && decimals > 0 => {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            text => text,
        }
    }

    /// A row's point of the grid, in words.
    #[doc(hidden)]
    pub fn places(&self) -> impl Fn(usize) -> String {
        let cells = Vec::from_iter((0..self.shape.len()).map(|column| self.cells(column)));
        move |row| {
            let parts = cells
                .iter()
                .enumerate()
                .map(|(it, cell)| format!("{} {} {}", self.titles[it], cell(row), self.unit(it)));
            Vec::from_iter(parts.map(|part| part.trim_end().to_owned())).join(", ")
        }
    }

    /// The limits that govern anywhere, each with the letter that marks it in a chart.
    #[doc(hidden)]
    #[must_use]
    pub fn marks(&self) -> Vec<(&str, char)> {
        let mut marks: Vec<(&str, char)> = Vec::new();
        for limit in self.limits.iter().flatten().filter(|limit| *limit != Self::OUT_OF_REACH) {
            if marks.iter().all(|mark| mark.0 != limit) {
                let mut letters = limit.chars().filter(char::is_ascii_alphabetic).chain('a'..='z');
                marks.push((limit, letters.find(|letter| marks.iter().all(|mark| mark.1 != *letter)).unwrap_or('*')));
            }
        }
        marks
    }

    /// The model whose points [`Self::point`] gives.
    #[doc(hidden)]
    #[must_use]
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The solver's point in a row that is reached, and otherwise at the start.
    #[doc(hidden)]
    #[must_use]
    pub fn point(&self, row: Option<usize>) -> Vec<f64> {
        row.and_then(|row| self.poses[row].as_ref()).map_or_else(|| self.start.clone(), |values| self.point.at(values))
    }

    /// The first of the three columns of each output that is a position.
    #[doc(hidden)]
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let is_first = |it: &usize| self.titles[*it].ends_with(".x") && &*self.described[*it].variable.unit == "m";
        (self.shape.len()..self.titles.len().saturating_sub(2))
            .filter(is_first)
            .filter(|it| self.titles[it + 2].ends_with(".z"))
    }
}
