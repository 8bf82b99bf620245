//! The file of parameters that `fit --out` writes and `--params` reads.

use std::path::Path;

use flatmech_core::internal::find;
use flatmech_layout::Description;

use crate::Failure;
use crate::log::{Dialect, LogFlags, Numbers, Reading, cells};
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
        let (mut given, mut numbers, mut doubt) = (Vec::new(), Numbers::new(dialect), None);
        for row in rows[header + 1..].iter().filter(|row| !(row.concat().is_empty() || row[0].starts_with('#'))) {
            let cell = |index: Option<usize>| index.and_then(|index| row.get(index)).map_or("", String::as_str);
            let (name, value, unit) = (cell(Some(name)), cell(Some(value)), cell(unit));
            let fault = |message: &str| format!("`{shown}`, the row of `{}`: {message}", name.escape_debug());
            let param = find("parameter", name, &description.params).map_err(|error| format!("`{shown}`: {error}"))?;
            if row.iter().skip(rows[header].len()).any(|cell| !cell.is_empty()) {
                return Err(fault("it has more cells than there are titles").into());
            }
            if given.contains(&param) {
                return Err(fault("it is given twice").into());
            }
            let number = match numbers.read(value) {
                Reading::Sure(number) if number.is_finite() => number,
                Reading::Doubtful(number) => {
                    let advice = "write it with no thousands separator, or with another number of decimals";
                    doubt.get_or_insert(fault(&format!(
                        "`{value}` is ambiguous, as its mark may part thousands; {advice}"
                    )));
                    number
                }
                Reading::Ambiguous(message) => return Err(fault(&message).into()),
                _ => return Err(fault("its value is not a plain number").into()),
            };
            let text = format!("{number:e} {unit}");
            values[param] = value_of(&description.params[param], &text).map_err(|message| fault(&message))?;
            given.push(param);
        }
        if let Some(doubt) = doubt.filter(|_| !numbers.is_settled) {
            return Err(doubt.into());
        }
        return if given.is_empty() { Err(format!("`{shown}` has no rows under its header").into()) } else { Ok(()) };
    }
    Err(format!("`{shown}` has no header with the columns `name` and `value`, as `fit --out` writes it").into())
}
