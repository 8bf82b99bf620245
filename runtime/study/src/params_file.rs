//! The file of parameters that a fit writes.

use std::path::Path;

use flatmech_core::internal::find;
use flatmech_dsl::dialect::{Dialect, Numbers};
use flatmech_layout::Description;

use crate::error::Result;
use crate::log::Source;
use crate::values::value_of;

pub const PARAMS_TITLES: [&str; 4] = ["name", "value", "standard_error", "unit"];
const MOST_BYTES: u64 = 1 << 24;

/// The place and the value of each parameter in the file.
pub fn read_params(path: &Path, description: &Description) -> Result<Vec<(usize, f64)>> {
    let (source, shown) = (Source::file(path), path.display());
    for dialect in Dialect::all() {
        let rows = source.first_rows(dialect, MOST_BYTES, usize::MAX)?;
        let column = |row: &[String], title: &str| row.iter().position(|cell| cell.eq_ignore_ascii_case(title));
        let mut headers = rows.iter().enumerate().filter(|(_, row)| dialect.ends_row(row));
        let header =
            headers.find_map(|(at, row)| Some((at, column(row, "name")?, column(row, "value")?, column(row, "unit"))));
        let Some((header, name, value, unit)) = header else { continue };
        let (mut given, mut numbers) = (Vec::new(), Numbers::new(dialect));
        let fault = |name: &str, message: &str| format!("`{shown}`, the row of `{}`: {message}", name.escape_debug());
        for row in rows[header + 1..].iter().filter(|row| !(row.concat().is_empty() || row[0].starts_with('#'))) {
            let cell = |index: Option<usize>| index.and_then(|index| row.get(index)).map_or("", String::as_str);
            let (name, value, unit) = (cell(Some(name)), cell(Some(value)), cell(unit));
            let param = find("parameter", name, &description.params).map_err(|error| format!("`{shown}`: {error}"))?;
            if row.iter().skip(rows[header].len()).any(|cell| !cell.is_empty()) {
                return Err(fault(name, "it has more cells than there are titles").into());
            }
            if given.iter().any(|(earlier, _)| *earlier == param) {
                return Err(fault(name, "it is given twice").into());
            }
            let number = numbers.read(value, || name).map_err(|misreading| fault(name, &misreading.message))?;
            if number.is_nan() {
                return Err(fault(name, "it has no value").into());
            }
            let value = value_of(&description.params[param], &format!("{number:e} {unit}"));
            given.push((param, value.map_err(|message| fault(name, &message))?));
        }
        return match numbers.doubt() {
            Some((name, message)) => Err(fault(name, &message).into()),
            None if given.is_empty() => Err(format!("`{shown}` has no rows under its header").into()),
            None => Ok(given),
        };
    }
    Err(format!("`{shown}` has no header with the columns `name` and `value`, as a fit writes it").into())
}
