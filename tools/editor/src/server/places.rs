//! How the protocol names a file, and a place in it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

/// The path of a file. A text that is on no disk goes by its address.
pub fn path_of(uri: &str) -> String {
    let Some(rest) = uri.strip_prefix("file://") else { return uri.to_owned() };
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    let path = match rest.strip_prefix('/') {
        Some(from_drive) if cfg!(windows) => from_drive.to_owned(),
        Some(_) => rest.into_owned(),
        None => format!("//{rest}"),
    };
    PathBuf::from_iter(Path::new(&path).components()).to_string_lossy().into_owned()
}

pub fn uri_of(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED))
}

/// The protocol counts lines from 0, ends them with `\n`, `\r\n` or `\r`, and counts their units of UTF-16.
pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Self { text, starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    pub fn line_and_column(&self, byte: usize) -> (usize, usize) {
        let line = self.starts.partition_point(|&start| start <= byte) - 1;
        (line, self.text[self.starts[line]..byte].encode_utf16().count())
    }

    pub fn range(&self, bytes: Range<usize>) -> Value {
        let [start, end] = [bytes.start, bytes.end].map(|byte| {
            let (line, character) = self.line_and_column(byte);
            json!({ "line": line, "character": character })
        });
        json!({ "start": start, "end": end })
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn byte(&self, position: &Value) -> Option<usize> {
        let [line, column] = ["line", "character"].map(|key| usize::try_from(position[key].as_u64()?).ok());
        let (start, column) = (self.starts.get(line?).copied().unwrap_or(self.text.len()), column?);
        let mut units = 0;
        let length = self.text[start..].find(|character: char| {
            units += character.len_utf16();
            units > column || matches!(character, '\n' | '\r')
        });
        Some(length.map_or(self.text.len(), |length| start + length))
    }
}
