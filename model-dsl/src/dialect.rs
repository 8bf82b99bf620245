//! The dialects of CSV, for tables, logs and files of parameters alike.

use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator, Trim};

/// The bytes between two cells, and after a row.
#[derive(Clone, Copy)]
pub struct Dialect {
    delimiter: u8,
    terminator: u8,
}

impl Dialect {
    /// In the order in which to try them. A file with commas between its cells may have the other marks in a title,
    /// but hardly the other way round.
    pub fn all() -> impl Iterator<Item = Self> {
        b"\n\r".iter().flat_map(|&terminator| b"\t;,".map(|delimiter| Self { delimiter, terminator }))
    }

    /// With every row ended alike, the reader's count of lines is always one past the row just read.
    pub fn rows<R: Read>(self, text: R) -> Reader<R> {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(Trim::All);
        builder.delimiter(self.delimiter).terminator(Terminator::Any(self.terminator)).from_reader(text)
    }

    /// Whether these cells are one row, and not many that end in another way.
    pub fn ends_row(self, cells: &[String]) -> bool {
        !cells.iter().any(|cell| cell.contains(if self.terminator == b'\n' { '\r' } else { '\n' }))
    }
}

pub fn cells(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}

/// As much of a cell as a message shows.
pub fn shown(cell: &str) -> String {
    cell.chars().take(40).collect::<String>().escape_debug().to_string()
}

fn parse(cell: &str) -> Option<f64> {
    if cell.contains(',') { cell.replace(',', ".").parse().ok() } else { cell.parse().ok() }
}

/// A finite number with either decimal mark, whatever the rest of its file has.
pub fn number(cell: &str) -> Option<f64> {
    parse(cell).filter(|number| number.is_finite())
}

pub struct Misreading {
    pub message: String,
    /// Whether it casts doubt on the numbers before it too.
    pub is_ambiguous: bool,
}

/// Reads the numbers of one file, and notices when it leaves open which decimal mark it uses.
pub struct Numbers<Place> {
    /// Whether the file's numbers have decimal commas, once one has shown it.
    commas: Option<bool>,
    /// The mark that files with this delimiter more often put between thousands.
    grouping: char,
    /// Whether some number has shown that mark to be a decimal one.
    is_settled: bool,
    /// The first number in which it may part thousands.
    doubtful: Option<(Place, String)>,
}

impl<Place> Numbers<Place> {
    pub fn new(dialect: Dialect) -> Self {
        let grouping = if dialect.delimiter == b';' { '.' } else { ',' };
        Self { commas: None, grouping, is_settled: false, doubtful: None }
    }

    /// An empty cell is NaN.
    pub fn read(&mut self, cell: &str, place: impl FnOnce() -> Place) -> Result<f64, Misreading> {
        if cell.is_empty() {
            return Ok(f64::NAN);
        }
        let unreadable =
            || Misreading { message: format!("cannot read `{}` as a number", shown(cell)), is_ambiguous: false };
        let (number, has_comma) =
            (parse(cell).filter(|it| !it.is_infinite()).ok_or_else(unreadable)?, cell.contains(','));
        if cell.contains([',', '.']) && *self.commas.get_or_insert(has_comma) != has_comma {
            let marks = if has_comma { "points" } else { "commas" };
            let advice = "save the file with one decimal mark, and no thousands separator";
            let message = format!("`{}` is ambiguous, as earlier numbers have decimal {marks}; {advice}", shown(cell));
            return Err(Misreading { message, is_ambiguous: true });
        }
        if let Some((whole, rest)) = cell.trim_start_matches('-').split_once(self.grouping) {
            self.is_settled |= rest.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
            self.doubtful.get_or_insert_with(|| (place(), shown(cell)));
        }
        Ok(number)
    }

    /// At the end of the file, any number that could be read in two ways, and what to say of it.
    pub fn doubt(&mut self) -> Option<(Place, String)> {
        let (place, cell) = self.doubtful.take().filter(|_| !self.is_settled)?;
        let advice = "save the file with no thousands separator, or with another number of decimals";
        Some((place, format!("`{cell}` is ambiguous, as its mark may part thousands; {advice}")))
    }
}
