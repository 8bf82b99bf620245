//! The header that dSPACE ControlDesk writes. Each of its rows has a label in its first cell, and the time has no title.

/// The titles, and the number of rows above the samples, if the rows are such a header.
pub fn header(rows: &[Vec<String>]) -> Option<(Vec<String>, usize)> {
    let place = |label: &str| rows.iter().position(|row| row.first().is_some_and(|cell| cell == label));
    let (samples, paths) = (place("trace_values")?, &rows[place("path")?]);
    let unit = |column: usize| rows[place("trace_units")?].get(column).filter(|unit| !unit.is_empty());
    let titles = paths.iter().enumerate().map(|(column, path)| match (column, unit(column)) {
        (0, _) => String::new(),
        (1, _) => "t".to_owned(),
        (_, None) => path.clone(),
        (_, Some(unit)) => format!("{path} [{unit}]"),
    });
    Some((titles.collect(), samples))
}
