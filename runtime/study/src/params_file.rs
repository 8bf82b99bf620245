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

pub fn read_params(path: &Path, study: &Study) -> Result<Vec<Found>> {
    let (source, shown) = (Source::file(path), path.display());
    for dialect in Dialect::all() {
        let rows = source.first_rows(dialect, MOST_BYTES, usize::MAX)?;
        let column = |row: &[String], title: &str| row.iter().position(|cell| cell.eq_ignore_ascii_case(title));
        let mut headers = rows.iter().enumerate().filter(|(_, row)| dialect.ends_row(row));
        let header = headers.find_map(|(at, row)| Some((at, column(row, "name")?, column(row, "value")?)));
        let Some((header, name, value)) = header else { continue };
        let [unit, log] = ["unit", "log"].map(|title| column(&rows[header], title));
        let (mut given, mut numbers) = (Vec::<Found>::new(), Numbers::new(dialect));
        let fault = |name: &str, message: &str| format!("`{shown}`, the row of `{}`: {message}", name.escape_debug());
        for row in rows[header + 1..].iter().filter(|row| !(row.concat().is_empty() || row[0].starts_with('#'))) {
            let cell = |index: Option<usize>| index.and_then(|index| row.get(index)).map_or("", String::as_str);
            let (name, value, unit) = (cell(Some(name)), cell(Some(value)), cell(unit));
            let variable = study.variable(name).map_err(|error| format!("`{shown}`: {error}"))?;
            let log = Some(cell(log).to_owned()).filter(|log| !log.is_empty());
            if log.is_none() && name.starts_with(crate::beginning::PREFIX) {
                return Err(fault(name, "a value of the start needs its `log`").into());
            }
            if row.iter().skip(rows[header].len()).any(|cell| !cell.is_empty()) {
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
        return match numbers.doubt() {
            Some((name, message)) => Err(fault(name, &message).into()),
            None if given.is_empty() => Err(format!("`{shown}` has no rows under its header").into()),
            None => Ok(given),
        };
    }
    Err(format!("`{shown}` has no header with the columns `name` and `value`, as a fit writes it").into())
}
