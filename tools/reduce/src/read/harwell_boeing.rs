//! The Harwell-Boeing exchange format: compressed columns, in fields that Fortran formats lay out.

use super::{Entry, Listing, Parsed, index, quoted, real, square, whole};

/// A format such as `(16I5)` or `(1P,4D20.12)`.
struct Format {
    per_line: usize,
    width: usize,
    /// The power of ten by which a value without an exponent was multiplied.
    scale: i32,
}

impl Format {
    fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_uppercase().replace([' ', ','], "");
        let (scale, rest) = text.split_once('P').unwrap_or(("0", &text));
        let (count, field) = rest.split_once(['I', 'E', 'D', 'F', 'G'])?;
        let width =
            field.trim_start_matches(['S', 'N']).split('.').next()?.parse::<u8>().ok().filter(|&width| width > 0)?;
        let per_line = if count.is_empty() { 1 } else { count.parse::<u16>().ok().filter(|&count| count > 0)? };
        Some(Self { per_line: per_line.into(), width: width.into(), scale: scale.parse().ok()? })
    }
}

struct Cards<'t> {
    lines: std::str::SplitInclusive<'t, char>,
    line: usize,
}

impl<'t> Cards<'t> {
    fn next(&mut self, place: impl FnOnce() -> String) -> Parsed<&'t str> {
        let card = self.lines.next().ok_or_else(|| (self.line, format!("the file ends {}", place())))?;
        self.line += 1;
        Ok(card)
    }

    fn header(&mut self) -> Parsed<&'t str> {
        self.next(|| "in its header".to_owned())
    }

    /// The next `count` fields, each with its line.
    fn fields(&mut self, format: &Format, count: usize, what: &str) -> Parsed<Vec<(&'t str, usize)>> {
        let mut fields = Vec::new();
        while fields.len() < count {
            let ending = |found: usize| format!("after {found} of its {count} {what}");
            let (card, wanted) = (self.next(|| ending(fields.len()))?, format.per_line.min(count - fields.len()));
            // Fields may touch. Where they do not, the spaces tell, as some writers miss their own widths.
            let mut found: Vec<&str> = card.split_whitespace().collect();
            let is_cut = !card.ends_with('\n') && card.len() < wanted * format.width;
            if found.len() != wanted || is_cut {
                let fixed = (0..wanted).map_while(|k| card.get(k * format.width..(k + 1) * format.width));
                found = fixed.filter(|field| !field.trim().is_empty()).collect();
            }
            match found.len() {
                found if is_cut => return Err((self.line, format!("the file ends {}", ending(fields.len() + found)))),
                found if found < wanted => return Err((self.line, format!("expected {wanted} {what}, found {found}"))),
                _ => fields.extend(found.into_iter().map(|field| (field, self.line))),
            }
        }
        Ok(fields)
    }
}

pub fn listing(text: &str) -> Parsed<Listing> {
    let mut cards = Cards { lines: text.split_inclusive('\n'), line: 0 };
    cards.header()?;
    let counts: Option<Vec<usize>> = cards.header()?.split_whitespace().map(|word| word.parse().ok()).collect();
    let Some(counts) = counts.filter(|counts| (4..=5).contains(&counts.len())) else {
        let cause = "this is neither Matrix Market, which starts with `%%MatrixMarket`, nor Harwell-Boeing, \
                     whose second line holds four or five counts of lines, nor a list of entries from Abaqus or CalculiX";
        return Err((2, cause.to_owned()));
    };
    let card = cards.header()?;
    let [kind, rows, columns, count, ..] = card.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err((
            3,
            format!("expected a type and the numbers of rows, columns and entries, found {}", quoted(card)),
        ));
    };
    let mirrored = match kind.to_ascii_uppercase().as_bytes() {
        [b'R' | b'I', symmetry @ (b'S' | b'U' | b'R'), b'A'] => *symmetry == b'S',
        _ => {
            return Err((
                3,
                format!("a mass or stiffness matrix is real and assembled, as `RSA` or `RUA`, not {}", quoted(kind)),
            ));
        }
    };
    let (size, count) = (square(whole(rows, 3)?, whole(columns, 3)?, 3)?, whole(count, 3)?);
    let card = cards.header()?;
    let formats = card.split('(').skip(1).take(3).map(|rest| Format::parse(rest.split_once(')')?.0));
    let Some([pointers, indices, values]) =
        formats.collect::<Option<Vec<_>>>().and_then(|all| <[_; 3]>::try_from(all).ok())
    else {
        return Err((4, format!("expected three formats such as `(16I5) (16I5) (4E20.12)`, found {}", quoted(card))));
    };
    if counts.get(4).is_some_and(|&right_hand_sides| right_hand_sides > 0) {
        cards.header()?;
    }

    let mut starts: Vec<usize> = Vec::new();
    for (field, line) in cards.fields(&pointers, size + 1, "column pointers")? {
        let (start, before) = (whole(field, line)?.wrapping_sub(1), starts.last().copied());
        if !before.map_or(0..=0, |before| before..=count).contains(&start) || starts.len() == size && start != count {
            return Err((
                line,
                format!(
                    "the column pointers must rise from 1 to one past the {count} entries, but one is {}",
                    quoted(field)
                ),
            ));
        }
        starts.push(start);
    }
    let columns = starts.windows(2).enumerate().flat_map(|(column, ends)| (ends[0]..ends[1]).map(move |_| column));
    let rows = cards.fields(&indices, count, "row indices")?;
    let entries =
        columns.zip(rows).zip(cards.fields(&values, count, "values")?).map(|((column, row), (field, line))| {
            let is_scaled = !field.trim().trim_start_matches(['+', '-']).contains(['E', 'e', 'D', 'd', '+', '-']);
            let value = real(field, line)? / 10f64.powi(if is_scaled { values.scale } else { 0 });
            Ok(Entry { row: index(whole(row.0, row.1)?, size, row.1)?, column, value, line })
        });
    Ok(Listing { size, mirrored, entries: entries.collect::<Parsed<_>>()?, labels: None })
}
