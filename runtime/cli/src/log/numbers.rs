//! Reads numbers with either decimal mark, and notices when a file leaves open which one it uses.

use super::source::Dialect;

pub struct Numbers {
    /// Whether the file's numbers have decimal commas, once one has shown it.
    commas: Option<bool>,
    /// The mark that files with this delimiter more often put between thousands.
    grouping: char,
    /// Whether some number has shown that mark to be a decimal one.
    pub is_settled: bool,
}

pub enum Reading {
    Sure(f64),
    /// Its mark may part thousands, unless another number shows otherwise.
    Doubtful(f64),
    Ambiguous(String),
    Unreadable,
}

/// As much of a cell as a message shows.
pub fn shown(text: &str) -> String {
    text.chars().take(40).collect::<String>().escape_debug().to_string()
}

impl Numbers {
    pub fn new(dialect: Dialect) -> Self {
        Self { commas: None, grouping: if dialect.delimiter == b';' { '.' } else { ',' }, is_settled: false }
    }

    /// An empty cell is NaN.
    pub fn read(&mut self, text: &str) -> Reading {
        let has_comma = text.contains(',');
        let parsed = if has_comma { text.replace(',', ".").parse() } else { text.parse::<f64>() };
        let parts = text.trim_start_matches('-').split_once(self.grouping);
        if let Some((whole, rest)) = parts {
            self.is_settled |= rest.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
        }
        match parsed {
            _ if text.is_empty() => Reading::Sure(f64::NAN),
            Ok(_) if text.contains([',', '.']) && *self.commas.get_or_insert(has_comma) != has_comma => {
                let marks = if has_comma { "points" } else { "commas" };
                let advice = "save the file with one decimal mark, and no thousands separator";
                Reading::Ambiguous(format!(
                    "`{}` is ambiguous, as earlier numbers have decimal {marks}; {advice}",
                    shown(text)
                ))
            }
            Ok(value) if value.is_infinite() => Reading::Unreadable,
            Ok(value) if parts.is_some() && !self.is_settled => Reading::Doubtful(value),
            Ok(value) => Reading::Sure(value),
            Err(_) => Reading::Unreadable,
        }
    }
}
