//! The Matrix Market exchange format, by coordinates or as a dense array.

use super::{Entry, Listing, Parsed, index, quoted, real, square, whole};

const EXAMPLE: &str = "`%%MatrixMarket matrix coordinate real symmetric`";

/// Whether the entries come as an array, and whether they are of one triangle.
fn banner(text: &str, line: usize) -> Parsed<(bool, bool)> {
    let lower = text.to_ascii_lowercase();
    let ["%%matrixmarket", "matrix", form, field, symmetry] = lower.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err((line, format!("expected a first line such as {EXAMPLE}")));
    };
    let choose = |word: &str, known: &[&str]| {
        let place = known.iter().position(|known| *known == word);
        place.ok_or_else(|| {
            (line, format!("a mass or stiffness matrix is `{}`, not {}", known.join("` or `"), quoted(word)))
        })
    };
    choose(field, &["real", "double", "integer"])?;
    Ok((choose(form, &["coordinate", "array"])? == 1, choose(symmetry, &["general", "symmetric"])? == 1))
}

fn words<'t, const N: usize>((line, text): (usize, &'t str), what: &str) -> Parsed<[&'t str; N]> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.try_into().map_err(|_| (line, format!("expected {what}, found {}", quoted(text))))
}

pub fn listing(text: &str) -> Parsed<Listing> {
    let mut lines = (1..).zip(text.lines()).filter(|line| !line.1.trim().is_empty());
    let (first, last) = (lines.next().unwrap_or((1, "")), text.lines().count());
    let (dense, mirrored) = banner(first.1, first.0)?;
    let mut lines = lines.filter(|line| !line.1.trim_start().starts_with('%'));
    let sizes = lines.next().ok_or((last, "the file ends before the matrix's size".to_owned()))?;
    let size_of = |rows, columns| square(whole(rows, sizes.0)?, whole(columns, sizes.0)?, sizes.0);
    let (size, count) = if dense {
        let size =
            words(sizes, "the numbers of rows and columns").and_then(|[rows, columns]| size_of(rows, columns))?;
        (size, if mirrored { size * (size + 1) / 2 } else { size * size })
    } else {
        let [rows, columns, count] = words(sizes, "the numbers of rows, columns and entries")?;
        (size_of(rows, columns)?, whole(count, sizes.0)?)
    };
    let mut places =
        (0..size).flat_map(|column| (if mirrored { column } else { 0 }..size).map(move |row| (row, column)));
    let mut entries = Vec::new();
    for found in 0..count {
        let next @ (line, _) =
            lines.next().ok_or_else(|| (last, format!("the file ends after {found} of its {count} entries")))?;
        let ((row, column), value) = if dense {
            (places.next().unwrap_or_default(), words::<1>(next, "one value")?[0])
        } else {
            let [row, column, value] = words(next, "a row, a column and a value")?;
            ((index(whole(row, line)?, size, line)?, index(whole(column, line)?, size, line)?), value)
        };
        entries.push(Entry { row, column, value: real(value, line)?, line });
    }
    match lines.next() {
        Some((line, _)) => {
            Err((line, format!("there are more entries than the {count} that line {} announces", sizes.0)))
        }
        None => Ok(Listing { size, mirrored, entries, labels: None }),
    }
}
