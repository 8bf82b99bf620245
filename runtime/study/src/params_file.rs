//! The file of parameters that a fit writes.

use std::path::Path;

use flatmech_dsl::dialect::{Dialect, Numbers};
use flatmech_layout::Variable;

use crate::Study;
use crate::error::Result;
use crate::log::Source;
use crate::values::value_of;

pub const PARAMS_TITLES: [&str; 5] = ["name", "value", "standard_error", "unit", "log"];
const MOST_BYTES: u64 = 1 << 24;

/// A value that a fit or an optimisation has found. It is one row of a file of parameters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// A parameter, a signal's `NAME.offset`, or a value of the start such as `start:pin.position`.
    pub name: String,
    /// In SI.
    pub value: f64,
    /// It is known only once a fit has ended.
    pub standard_error: Option<f64>,
    /// The SI unit.
    pub unit: String,
    /// The log for which alone it holds, if it does.
    pub log: Option<String>,
}

impl Found {
    pub(crate) fn new(variable: &Variable, value: f64, log: Option<String>) -> Self {
        Self { name: variable.name.to_string(), value, standard_error: None, unit: variable.unit.to_string(), log }
    }
}

/// The file's header, the rows under it that hold something, and the places of its two chief columns.
struct Sheet {
    dialect: Dialect,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    name: usize,
    value: usize,
}

fn column(row: &[String], title: &str) -> Option<usize> {
    row.iter().position(|cell| cell.eq_ignore_ascii_case(title))
}

fn read_sheet(path: &Path) -> Result<Sheet> {
    for dialect in Dialect::all() {
        let mut rows = Source::file(path).first_rows(dialect, MOST_BYTES, usize::MAX)?.into_iter();
        let header = rows
            .by_ref()
            .filter(|row| dialect.ends_row(row))
            .find_map(|row| Some((column(&row, "name")?, column(&row, "value")?, row)));
        if let Some((name, value, header)) = header {
            let rows = rows.filter(|row| !(row.concat().is_empty() || row[0].starts_with('#'))).collect();
            return Ok(Sheet { dialect, header, rows, name, value });
        }
    }
    Err(format!("`{}` has no header with the columns `name` and `value`, as a fit writes it", path.display()).into())
}

/// The names in a file of parameters, some of which may be parts' fields.
pub fn param_names(path: &Path) -> Result<Vec<String>> {
    let sheet = read_sheet(path)?;
    Ok(sheet.rows.into_iter().filter_map(|row| row.into_iter().nth(sheet.name)).collect())
}

pub fn read_params(path: &Path, study: &Study) -> Result<Vec<Found>> {
    let (Sheet { dialect, header, rows, name, value }, shown) = (read_sheet(path)?, path.display());
    let [unit, log] = ["unit", "log"].map(|title| column(&header, title));
    let (mut given, mut numbers) = (Vec::<Found>::new(), Numbers::new(dialect));
    let fault = |name: &str, message: &str| format!("`{shown}`, the row of `{}`: {message}", name.escape_debug());
    for row in &rows {
        let cell = |index: Option<usize>| index.and_then(|index| row.get(index)).map_or("", String::as_str);
        let (name, value, unit) = (cell(Some(name)), cell(Some(value)), cell(unit));
        let variable = study.variable(name).map_err(|error| format!("`{shown}`: {error}"))?;
        let log = Some(cell(log).to_owned()).filter(|log| !log.is_empty());
        if log.is_none() && name.starts_with(crate::beginning::PREFIX) {
            return Err(fault(name, "a value of the start needs its `log`").into());
        }
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(fault(name, "it has more cells than there are titles").into());
        }
        if given.iter().any(|earlier| earlier.name == name && earlier.log == log) {
            return Err(fault(name, "it is given twice").into());
        }
        let number = numbers.read(value, || name).map_err(|misreading| fault(name, &misreading.message))?;
        if number.is_nan() {
            return Err(fault(name, "it has no value").into());
        }
        let value = value_of(&variable, &format!("{number:e} {unit}"));
        given.push(Found::new(&variable, value.map_err(|message| fault(name, &message))?, log));
    }
    match numbers.doubt() {
        Some((name, message)) => Err(fault(name, &message).into()),
        None if given.is_empty() => Err(format!("`{shown}` has no rows under its header").into()),
        None => Ok(given),
    }
}
