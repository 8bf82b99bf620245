//! Reads the CSV file of a `table "file.csv"` into the syntax of a `table { .. }`.

use csv::{ReaderBuilder, Trim};

use super::ast::{Document, Expr, ExprKind, Points};
use super::{parse_title_unit, split_title};
use crate::source::{Diagnostic, Span};
use crate::units::Unit;

/// A file with commas between its cells may have the others in a title, but hardly the other way round.
const DELIMITERS: [u8; 3] = *b"\t;,";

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
fn rows(file: usize, text: &str, delimiter: u8) -> Vec<Row> {
    let mut builder = ReaderBuilder::new();
    let reader =
        builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter).from_reader(text.as_bytes());
    let rows = reader.into_records().flatten().map(|record| {
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let line = text.get(from..).unwrap_or_default().trim_start_matches(['\r', '\n', '\u{feff}']);
        let start = text.len() - line.len();
        let mut cells: Vec<String> = record.iter().map(str::to_owned).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Row { cells, span: Span { file, start, end: start + line.find(['\r', '\n']).unwrap_or(line.len()) } }
    });
    rows.filter(|row| row.cells.first().is_some_and(|cell| !cell.starts_with("# "))).collect()
}

fn points(file: usize, text: &str) -> Read<Vec<Point>> {
    let tried = DELIMITERS.into_iter().map(|delimiter| (rows(file, text, delimiter), delimiter));
    let mut tables = tried.filter_map(|(mut rows, delimiter)| {
        // The titles stand just above the first numbers, and anything above them is a heading.
        let first = rows.iter().position(|row| row.cells.len() > 1 && number(&row.cells[0]).is_some());
        let after_remark = || rows.iter().position(|row| row.cells.len() > 2 && number(&row.cells[1]).is_some());
        let first = first.or_else(after_remark)?;
        Some((rows.split_off(first), rows.pop(), delimiter))
    });
    let complaint = "a table needs a row of titles such as `stroke [mm],area [mm^2]`, and rows of numbers under it";
    let Some((mut rows, Some(mut titles), delimiter)) = tables.next() else {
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
    refuse_doubtful_marks(&titles, &rows, if delimiter == b';' { ['.', ','] } else { [',', '.'] })?;

    let mut points = Vec::new();
    for Row { cells, span } in &rows {
        if cells.len() > titles.cells.len() || columns.is_none() && cells.len() < titles.cells.len() {
            return Err(Diagnostic::new(
                *span,
                format!("there are {} cells under {} titles", cells.len(), titles.cells.len()),
            ));
        }
        let read = |cell: &String| {
            let shown = || cell.chars().take(40).collect::<String>().escape_debug().to_string();
            number(cell).ok_or_else(|| Diagnostic::new(*span, format!("cannot read `{}` as a number", shown())))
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

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// A mark before three digits may part thousands. The mark that files with this delimiter more often use for that is
/// trusted only if some number shows it to be a decimal one, and no file may use both marks.
fn refuse_doubtful_marks(titles: &Row, rows: &[Row], [grouping, decimal]: [char; 2]) -> Read<()> {
    let cells = || {
        let rows = std::iter::once(titles).chain(rows);
        rows.flat_map(|row| row.cells.iter().filter(|cell| number(cell).is_some()).map(|cell| (cell, row.span)))
    };
    let is_decimal = |cell: &str| {
        let parts = cell.trim_start_matches('-').split_once(grouping);
        parts.is_some_and(|(whole, rest)| rest.len() != 3 || whole.len() > 3 || whole.starts_with('0'))
    };
    match cells().find(|(cell, _)| cell.contains(grouping)) {
        Some((cell, span))
            if cells().any(|(cell, _)| cell.contains(decimal)) || !cells().any(|(cell, _)| is_decimal(cell)) =>
        {
            let advice = "save the table with one decimal mark, and no thousands separator";
            Err(Diagnostic::new(span, format!("`{cell}` is ambiguous; {advice}")))
        }
        _ => Ok(()),
    }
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
