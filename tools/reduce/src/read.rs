//! The user's files.

mod harwell_boeing;
mod matrix_market;
mod nodes;
mod triplets;

use std::path::Path;

use crate::Result;
use crate::sparse::Symmetric;

const MOST_ROWS: usize = 2_000_000;
/// How far two mirrored entries may differ, as a share of their diagonal entries' geometric mean.
const ASYMMETRY: f64 = 1e-6;

/// What is wrong with a file, and on which line.
type Parsed<T> = std::result::Result<T, (usize, String)>;

/// A row's node, and its freedom counted from zero.
pub type Label = (u64, usize);

/// A matrix, with what each row stands for if its files say.
pub struct Labelled {
    pub matrix: Symmetric,
    pub labels: Option<Vec<Label>>,
}

/// An entry as a file gives it, with its row and column counted from zero.
struct Entry {
    row: usize,
    column: usize,
    value: f64,
    line: usize,
}

/// A square matrix as a file gives it.
struct Listing {
    size: usize,
    /// Whether each entry also stands for its mirror image.
    mirrored: bool,
    entries: Vec<Entry>,
    labels: Option<Vec<Label>>,
}

fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Parsed<T>) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))?;
    // Only comments and titles hold more than ASCII.
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    match text.trim_start_matches('\u{feff}') {
        text if text.trim().is_empty() => Err(format!("`{}` is empty", path.display())),
        text if text.contains('\0') => {
            Err(format!("`{}` is not plain text; unpack it, or save it as UTF-8", path.display()))
        }
        text => parse(text).map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display())),
    }
}

/// Reads a real symmetric matrix in any form, which its content tells.
pub fn matrix(path: &Path, warnings: &mut Vec<String>) -> Result<Symmetric> {
    labelled(path, warnings).map(|read| read.matrix)
}

pub fn labelled(path: &Path, warnings: &mut Vec<String>) -> Result<Labelled> {
    let mut read = parse_file(path, |text| {
        let mut listing = match text.trim_start().starts_with('%') {
            true => matrix_market::listing(text)?,
            false if triplets::begins(text) => triplets::listing(text)?,
            false => return Ok(Labelled { matrix: harwell_boeing::listing(text)?.symmetric()?, labels: None }),
        };
        if !text.ends_with(char::is_whitespace) {
            let doubt = "if it was cut short, its last entry is wrong";
            warnings.push(format!("`{}` ends without a line break; {doubt}", path.display()));
        }
        Ok(Labelled { labels: listing.labels.take(), matrix: listing.symmetric()? })
    })?;
    // CalculiX writes `job.sti`, `job.mas` and `job.dof`.
    let (is_calculix, rows) =
        (path.extension().is_some_and(|it| it == "sti" || it == "mas"), path.with_extension("dof"));
    if is_calculix && rows.is_file() {
        let (labels, size) = (parse_file(&rows, triplets::labels)?, read.matrix.size());
        if labels.len() != size {
            return Err(format!(
                "`{}` has {size} rows, but `{}` names {}",
                path.display(),
                rows.display(),
                labels.len()
            ));
        }
        read.labels = Some(labels);
    }
    Ok(read)
}

/// Each node's number and position.
pub fn nodes(path: &Path) -> Result<Vec<(u64, [f64; 3])>> {
    parse_file(path, |text| nodes::table(&nodes::node_cards(text)?))
}

/// A piece of a file, short and safe enough for a message.
fn quoted(text: &str) -> String {
    format!("`{}`", text.trim().chars().take(40).collect::<String>().escape_debug())
}

fn whole(text: &str, line: usize) -> Parsed<usize> {
    text.trim().parse().map_err(|_| (line, format!("expected a whole number, found {}", quoted(text))))
}

/// Fortran writes an exponent with `D`, and one of three digits with no letter at all.
fn real(text: &str, line: usize) -> Parsed<f64> {
    let mut plain = text.trim().replace(['D', 'd', 'E'], "e");
    if let Some(sign) =
        plain.rfind(['+', '-']).filter(|&sign| sign > 0 && sign + 4 == plain.len() && !plain.contains('e'))
    {
        plain.insert(sign, 'e');
    }
    let value = plain.parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| (line, format!("expected a finite number, found {}", quoted(text))))
}

fn square(rows: usize, columns: usize, line: usize) -> Parsed<usize> {
    match rows {
        _ if rows != columns => Err((line, format!("the matrix is {rows} by {columns}, not square"))),
        1..=MOST_ROWS => Ok(rows),
        _ => Err((line, format!("the matrix has {rows} rows, and must have from 1 to {MOST_ROWS}"))),
    }
}

/// A row or column that a file counts from one.
fn index(number: usize, size: usize, line: usize) -> Parsed<usize> {
    match (1..=size).contains(&number) {
        true => Ok(number - 1),
        false => Err((line, format!("the index {number} lies outside the matrix, which runs from 1 to {size}"))),
    }
}

impl Listing {
    fn symmetric(self) -> Parsed<Symmetric> {
        let given = Symmetric::new(self.size, self.entries.iter().map(|entry| (entry.row, entry.column, entry.value)));
        for &Entry { row, column, line, .. } in &self.entries {
            let (value, mirror, (i, j)) = (given.get(row, column), given.get(column, row), (row + 1, column + 1));
            let scale = (given.get(row, row) * given.get(column, column)).abs().sqrt().max(value.abs());
            let cause = match self.mirrored {
                _ if row == column && value < 0.0 => format!("the diagonal entry ({i}, {j}) is negative"),
                true if row != column && value != 0.0 && mirror != 0.0 => {
                    format!("a symmetric file holds one triangle, but this has both ({i}, {j}) and ({j}, {i})")
                }
                false if (value - mirror).abs() > ASYMMETRY * scale => {
                    format!("the matrix is not symmetric: ({i}, {j}) is {value:e}, but ({j}, {i}) is {mirror:e}")
                }
                _ => continue,
            };
            return Err((line, cause));
        }
        let both = given.entries().flat_map(|(row, column, value)| {
            let value = if self.mirrored && row != column { value } else { value / 2.0 };
            [(row, column, value), (column, row, value)]
        });
        Ok(Symmetric::new(self.size, both))
    }
}
