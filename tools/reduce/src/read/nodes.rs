//! A table of node positions.

use std::collections::HashMap;

use super::{Parsed, quoted, real};

const NUMBER_TITLES: [&str; 6] = ["node", "id", "number", "label", "node id", "node number"];

/// The column of the node's number, and of each coordinate.
type Columns = (Option<usize>, [Option<usize>; 3]);

fn cells(text: &str, separator: Option<u8>) -> Vec<String> {
    let Some(separator) = separator else { return text.split_whitespace().map(str::to_owned).collect() };
    let mut reader = csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(text.as_bytes());
    let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
    let mut cells: Vec<String> = record.iter().map(|cell| cell.trim().to_owned()).collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

fn titled(cells: &[String], line: usize) -> Parsed<Columns> {
    let find = |titles: &[&str]| {
        let mut found = (0..cells.len()).filter(|&k| titles.iter().any(|title| cells[k].eq_ignore_ascii_case(title)));
        match (found.next(), found.next()) {
            (_, Some(second)) => Err((line, format!("{} repeats an earlier column", quoted(&cells[second])))),
            (first, None) => Ok(first),
        }
    };
    let (number, coordinates) = (find(&NUMBER_TITLES)?, [find(&["x"])?, find(&["y"])?, find(&["z"])?]);
    // A misspelt title would otherwise renumber the nodes, or flatten the body.
    let is_other = |k: &usize| !cells[*k].is_empty() && number != Some(*k) && !coordinates.contains(&Some(*k));
    match (0..cells.len()).find(is_other).filter(|_| number.is_none() || coordinates.contains(&None)) {
        Some(other) => Err((line, format!("expected the titles node, x, y and z, found {}", quoted(&cells[other])))),
        None => Ok((number, coordinates)),
    }
}

/// Of an input deck of Abaqus or CalculiX, the lines under `*NODE`, each in its place. Any other text stays as it is.
pub fn node_cards(text: &str) -> Parsed<String> {
    let keyword = |line: &str| {
        let card = line.trim().strip_prefix('*').filter(|card| !card.starts_with('*'))?;
        Some(card.split(',').next()?.trim().to_ascii_lowercase())
    };
    if text.lines().all(|line| keyword(line).is_none()) {
        return Ok(text.to_owned());
    }
    let (mut under, mut cards) = (String::new(), String::new());
    for (number, line) in (1..).zip(text.lines()) {
        under = keyword(line).unwrap_or(under);
        if !line.trim_start().starts_with('*') && !line.trim().is_empty() {
            match &*under {
                // A coordinate that is left out is zero, and what follows the third is a shell's normal.
                "node" => {
                    cards +=
                        &Vec::from_iter(line.trim().trim_end_matches(',').split(',').chain(["0"; 3]).take(4)).join(",")
                }
                "instance" | "system" => {
                    return Err((number, format!("this `*{under}` moves the nodes; give their positions as a table")));
                }
                _ => {}
            }
        }
        cards += "\n";
    }
    Ok(cards)
}

pub fn table(text: &str) -> Parsed<Vec<(u64, [f64; 3])>> {
    let is_content = |text: &str| !text.trim_start().starts_with(['#', '%']) && text.contains(char::is_alphanumeric);
    let mut lines = (1..).zip(text.lines()).filter(|line| is_content(line.1)).peekable();
    let &(line, first) = lines.peek().ok_or((1, "the file holds no nodes".to_owned()))?;
    let separator = [b';', b'\t', b','].into_iter().find(|&separator| first.contains(char::from(separator)));
    // Beside another separator, a comma is a decimal mark.
    let number =
        |cell: &str, line| real(&if separator == Some(b',') { cell.to_owned() } else { cell.replace(',', ".") }, line);
    let head = cells(first, separator);
    let has_titles = head.iter().all(|cell| number(cell, line).is_err());
    let (numbered, coordinates): Columns = match head.len() {
        _ if has_titles => lines.next().map_or(Ok(Columns::default()), |_| titled(&head, line))?,
        3 => (None, [Some(0), Some(1), Some(2)]),
        4 => (Some(0), [Some(1), Some(2), Some(3)]),
        count => {
            return Err((
                line,
                format!("without titles a row is `node, x, y, z` or `x, y, z`, but this has {count} cells"),
            ));
        }
    };
    let (mut nodes, mut seen) = (Vec::new(), HashMap::new());
    for (line, text) in lines {
        let row = cells(text, separator);
        let cell = |column: usize| match row.get(column).filter(|_| row.len() <= head.len()) {
            Some(cell) => number(cell, line),
            None => Err((line, format!("expected {} cells, found {}", head.len(), row.len()))),
        };
        let label = numbered.map_or(Ok(nodes.len() as f64 + 1.0), cell)?;
        if label < 0.0 || label.fract() != 0.0 {
            return Err((line, format!("a node's number must be whole, not {label}")));
        }
        if let Some(earlier) = seen.insert(label as u64, line) {
            return Err((line, format!("node {label} is already on line {earlier}")));
        }
        let [x, y, z] = coordinates.map(|column| column.map_or(Ok(0.0), cell));
        nodes.push((label as u64, [x?, y?, z?]));
    }
    if nodes.is_empty() { Err((line, "the file holds no nodes".to_owned())) } else { Ok(nodes) }
}
