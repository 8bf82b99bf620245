//! The lists of entries that Abaqus and CalculiX write, which have no header.

use std::collections::BTreeSet;

use super::{Entry, Label, Listing, MOST_ROWS, Parsed, index, quoted, real, square, whole};

/// Each line that is not a comment or a keyword, with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty() && !text.trim_start().starts_with('*'))
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty()).collect()
}

/// Whether a text begins with `row column value`, or with `node, freedom, node, freedom, value`.
pub fn begins(text: &str) -> bool {
    lines(text).next().is_some_and(|(line, text)| {
        let words = words(text);
        matches!(words.len(), 3 | 5) && words.iter().all(|word| real(word, line).is_ok())
    })
}

fn label(node: &str, freedom: &str, line: usize) -> Parsed<Label> {
    if node.starts_with('-') {
        let remedy = "mesh the body with solid elements, or with beams and shells that need none";
        return Err((line, format!("node {node} is one that the program has added, and has no position; {remedy}")));
    }
    match whole(freedom, line)? {
        freedom @ 1..=6 => Ok((whole(node, line)? as u64, freedom - 1)),
        other => Err((line, format!("freedom {other} is not a displacement or a rotation, which are 1 to 6"))),
    }
}

pub fn listing(text: &str) -> Parsed<Listing> {
    let (first, is_labelled) = lines(text).next().map_or((1, false), |(line, text)| (line, words(text).len() == 5));
    let (mut entries, mut places) = (Vec::new(), Vec::new());
    for (line, text) in lines(text) {
        let (row, column, value) = match words(text)[..] {
            [row, column, value] if !is_labelled => {
                (index(whole(row, line)?, MOST_ROWS, line)?, index(whole(column, line)?, MOST_ROWS, line)?, value)
            }
            [node, freedom, other_node, other_freedom, value] if is_labelled => {
                places.push([label(node, freedom, line)?, label(other_node, other_freedom, line)?]);
                (0, 0, value)
            }
            _ => return Err((line, format!("expected an entry like that on line {first}, found {}", quoted(text)))),
        };
        entries.push(Entry { row, column, value: real(value, line)?, line });
    }
    let labels = Vec::from_iter(BTreeSet::from_iter(places.iter().flatten().copied()));
    for (entry, place) in entries.iter_mut().zip(places) {
        [entry.row, entry.column] = place.map(|label| labels.partition_point(|other| *other < label));
    }
    let size = entries.iter().map(|entry| entry.row.max(entry.column) + 1).max().unwrap_or(0);
    let mirrored = entries.iter().all(|it| it.row <= it.column) || entries.iter().all(|it| it.row >= it.column);
    Ok(Listing { size: square(size, size, first)?, mirrored, entries, labels: is_labelled.then_some(labels) })
}

/// CalculiX's `.dof` file, which has `node.freedom` for each row.
pub fn labels(text: &str) -> Parsed<Vec<Label>> {
    let labels = lines(text).map(|(line, text)| match text.trim().split_once('.') {
        Some((node, freedom)) => label(node, freedom, line),
        None => Err((line, format!("expected a node and its freedom, as in `12.3`, found {}", quoted(text)))),
    });
    labels.collect()
}
