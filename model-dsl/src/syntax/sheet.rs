//! Reads the CSV file of a `table "file.csv"` into the syntax of a `table { .. }`.

use super::ast::{Document, Expr, ExprKind, Points};
use super::{parse_title_unit, split_title};
use crate::dialect::{Dialect, Numbers, cells, number, shown};
use crate::source::{Diagnostic, Span};
use crate::units::Unit;

type Read<T> = Result<T, Diagnostic>;

struct Row {
    cells: Vec<String>,
    span: Span,
}

/// A point: its arguments and then its value, each as it is written and with its unit.
type Point = (Vec<(f64, Unit)>, Span);

pub fn parse(file: usize, text: &str, errors: &mut Vec<Diagnostic>) -> Document {
    let table = points(file, text).and_then(|mut points| {
        let arguments = |point: &Point| point.0.iter().map(|cell| cell.0).take(point.0.len() - 1).collect::<Vec<f64>>();
        points.sort_by(|a, b| arguments(a).partial_cmp(&arguments(b)).unwrap_or(std::cmp::Ordering::Equal));
        nest(&points, 0)
    });
    Document { table: table.map_err(|error| errors.push(error)).ok(), ..Document::default() }
}

/// The rows that are neither blank nor comments.
fn rows(file: usize, text: &str, dialect: Dialect) -> Vec<Row> {
    let rows = dialect.rows(text.as_bytes()).into_byte_records().flatten().map(|record| {
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let line = text.get(from..).unwrap_or_default().trim_start_matches(['\r', '\n', '\u{feff}']);
        let start = text.len() - line.len();
        let mut cells = cells(&record);
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Row { cells, span: Span { file, start, end: start + line.find(['\r', '\n']).unwrap_or(line.len()) } }
    });
    rows.filter(|row| row.cells.first().is_some_and(|cell| !cell.starts_with("# "))).collect()
}

fn points(file: usize, text: &str) -> Read<Vec<Point>> {
    let tried = Dialect::all().map(|dialect| (rows(file, text, dialect), dialect));
    let tried = tried.filter(|(rows, dialect)| rows.first().is_some_and(|row| dialect.ends_row(&row.cells)));
    let mut tables = tried.filter_map(|(mut rows, dialect)| {
        // The titles stand just above the first numbers, and anything above them is a heading.
        let first = rows.iter().position(|row| row.cells.len() > 1 && number(&row.cells[0]).is_some());
        let after_remark = || rows.iter().position(|row| row.cells.len() > 2 && number(&row.cells[1]).is_some());
        let first = first.or_else(after_remark)?;
        Some((rows.split_off(first), rows.pop(), dialect))
    });
    let complaint = "a table needs a row of titles such as `stroke [mm],area [mm^2]`, and rows of numbers under it";
    let Some((mut rows, Some(mut titles), dialect)) = tables.next() else {
        return Err(Diagnostic::new(Span { file, start: 0, end: 0 }, complaint));
    };
    drop_remarks(&mut titles, &mut rows);
    let unit = |text: &str| parse_title_unit(text).map_err(|message| Diagnostic::new(titles.span, message));
    let columns: Option<Vec<f64>> = titles.cells.iter().skip(1).map(|cell| number(cell)).collect();
    let names: Vec<&str> = match &columns {
        Some(_) => titles.cells.iter().take(1).flat_map(|corner| corner.split('\\')).map(str::trim).collect(),
        None => titles.cells.iter().map(String::as_str).collect(),
    };
    if names.len() != 3 && (columns.is_some() || names.len() != 2) {
        let message = "expected two columns for a curve, or three for a map; a map may also be a grid, \
                       with a corner such as `speed [rpm] \\ drop [bar] \\ efficiency [%]`";
        return Err(Diagnostic::new(titles.span, message));
    }
    let units = names.into_iter().map(|name| unit(split_title(name).1)).collect::<Read<Vec<Unit>>>()?;
    refuse_doubtful_marks(&titles, &rows, dialect)?;

    let mut points = Vec::new();
    for Row { cells, span } in &rows {
        if cells.len() > titles.cells.len() || columns.is_none() && cells.len() < titles.cells.len() {
            return Err(Diagnostic::new(
                *span,
                format!("there are {} cells under {} titles", cells.len(), titles.cells.len()),
            ));
        }
        let read = |cell: &String| {
            number(cell).ok_or_else(|| Diagnostic::new(*span, format!("cannot read `{}` as a number", shown(cell))))
        };
        let mut add =
            |numbers: Vec<f64>| points.push((numbers.into_iter().zip(units.iter().copied()).collect(), *span));
        match &columns {
            None => add(cells.iter().map(read).collect::<Read<_>>()?),
            // A data sheet's grid is empty where the part may not run.
            Some(columns) => {
                for (column, cell) in columns.iter().zip(&cells[1..]).filter(|(_, cell)| !cell.is_empty()) {
                    add(vec![read(&cells[0])?, *column, read(cell)?]);
                }
            }
        }
    }
    Ok(points)
}

/// Takes out each column that has neither a unit nor a number.
fn drop_remarks(titles: &mut Row, rows: &mut [Row]) {
    let width = rows.iter().chain([&*titles]).map(|row| row.cells.len()).max().unwrap_or(0);
    for column in (0..width).rev() {
        let has_unit = titles.cells.get(column).is_some_and(|title| !split_title(title).1.is_empty());
        let has_number = |row: &Row| row.cells.get(column).is_some_and(|cell| number(cell).is_some());
        if !(has_unit || has_number(titles) || rows.iter().any(has_number)) {
            rows.iter_mut()
                .chain([&mut *titles])
                .filter(|row| column < row.cells.len())
                .for_each(|row| _ = row.cells.remove(column));
        }
    }
}

fn refuse_doubtful_marks(titles: &Row, rows: &[Row], dialect: Dialect) -> Read<()> {
    let mut numbers = Numbers::new(dialect);
    for Row { cells, span } in std::iter::once(titles).chain(rows) {
        for cell in cells.iter().filter(|cell| number(cell).is_some()) {
            numbers.read(cell, || *span).map_err(|misreading| Diagnostic::new(*span, misreading.message))?;
        }
    }
    numbers.doubt().map_or(Ok(()), |(span, message)| Err(Diagnostic::new(span, message)))
}

/// The table over one argument and those after it, from points that are in order.
fn nest(points: &[Point], argument: usize) -> Read<Expr> {
    let (cells, span) = &points[0];
    let literal = |(cells, span): &Point| Expr {
        kind: ExprKind::Number(cells[argument].0, Some(cells[argument].1)),
        span: *span,
    };
    if argument + 1 == cells.len() {
        return match points.iter().find(|point| point.0[argument].0 != cells[argument].0) {
            Some(other) => Err(Diagnostic::new(other.1, "this point is given twice, with different values")),
            None => Ok(literal(&points[0])),
        };
    }
    let groups = points.chunk_by(|a, b| a.0[argument].0 == b.0[argument].0);
    let entries = groups.map(|group| Ok([literal(&group[0]), nest(group, argument + 1)?]));
    Ok(Expr { kind: ExprKind::Points(Points::Table, entries.collect::<Read<_>>()?), span: *span })
}
