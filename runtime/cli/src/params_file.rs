//! The file of parameters that `fit --out` writes and `--params` reads.

use std::path::Path;

use flatmech_core::internal::find;
use flatmech_layout::Description;

use crate::Failure;
use crate::log::{Dialect, LogFlags, cells};
use crate::options::value_of;

pub const TITLES: [&str; 4] = ["name", "value", "standard_error", "unit"];
const MOST_BYTES: u64 = 1 << 24;

/// Puts the file's values among `values`.
pub fn read(path: &Path, description: &Description, values: &mut [f64]) -> Result<(), Failure> {
    let (source, shown) = (LogFlags::default().of(path), path.display());
    for dialect in Dialect::all() {
        let rows =
            source.rows(dialect, MOST_BYTES)?.into_byte_records().map(|record| record.map(|record| cells(&record)));
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let column = |row: &[String], title: &str| row.iter().position(|cell| cell.eq_ignore_ascii_case(title));
        let mut headers = rows.iter().enumerate().filter(|(_, row)| !row.concat().contains('\r'));
        let header =
            headers.find_map(|(at, row)| Some((at, column(row, "name")?, column(row, "value")?, column(row, "unit"))));
        let Some((header, name, value, unit)) = header else { continue };
        let mut given = Vec::new();
        for row in rows[header + 1..].iter().filter(|row| !(row.concat().is_empty() || row[0].starts_with('#'))) {
            let cell = |index: Option<usize>| index.and_then(|index| row.get(index)).map_or("", String::as_str);
            let (name, value, unit) = (cell(Some(name)), cell(Some(value)), cell(unit));
            let fault = |message: &str| format!("`{shown}`, the row of `{}`: {message}", name.escape_debug());
            let param = find("parameter", name, &description.params).map_err(|error| format!("`{shown}`: {error}"))?;
            let has_thousands =
                value.rsplit_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && !whole.starts_with('0'));
            let complaint = match () {
                () if row.iter().skip(rows[header].len()).any(|cell| !cell.is_empty()) => {
                    "it has more cells than there are titles"
                }
                () if given.contains(&param) => "it is given twice",
                () if has_thousands => "its comma may part thousands; write the value with a decimal point",
                () if !value.replace(',', ".").parse().is_ok_and(f64::is_finite) => "its value is not a plain number",
                () => "",
            };
            if !complaint.is_empty() {
                return Err(fault(complaint).into());
            }
            let text = format!("{} {unit}", value.replace(',', "."));
            values[param] = value_of(&description.params[param], &text).map_err(|message| fault(&message))?;
            given.push(param);
        }
        return if given.is_empty() { Err(format!("`{shown}` has no rows under its header").into()) } else { Ok(()) };
    }
    Err(format!("`{shown}` has no header with the columns `name` and `value`, as `fit --out` writes it").into())
}
