//! Model text, places in it, and messages about those places.

use std::fmt;
use std::path::{Component, Path, PathBuf};

/// One text of a model.
#[derive(Clone, Debug)]
pub struct File {
    /// What messages call it. Paths in the text are relative to its folder.
    pub path: String,
    /// Its content.
    pub text: String,
}

impl File {
    /// A file from its path and content.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }

    /// The path of a file that this one names.
    pub(crate) fn sibling(&self, relative: &str) -> String {
        if is_built_in(relative) {
            return relative.to_owned();
        }
        if is_built_in(&self.path) {
            return built_in(relative);
        }
        let mut path = PathBuf::new();
        for component in Path::new(&self.path).parent().unwrap_or(Path::new("")).join(relative).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
                other => path.push(other),
            }
        }
        path.to_string_lossy().into_owned()
    }
}

/// Whether a path names a file that comes with flatmech, and so is on no disk.
pub fn is_built_in(path: &str) -> bool {
    path.starts_with("flatmech:")
}

/// What a model calls one of the shipped models' files, whose names all differ.
pub(crate) fn built_in(path: &str) -> String {
    format!("flatmech:{}", Path::new(path).file_stem().unwrap_or_default().display())
}

/// A run of bytes in one of a model's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file's index, in the order of loading.
    pub file: usize,
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    pub(crate) fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }
}

/// Something wrong with a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The offending text.
    pub span: Span,
    /// The cause, and the cure where there is one.
    pub message: String,
}

impl Diagnostic {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    /// The message with its place, as data.
    pub fn locate<'d>(&'d self, files: &'d [File]) -> Located<'d> {
        let File { path, text } = &files[self.span.file];
        let before = &text[..self.span.start];
        let (line, column) = (before.matches('\n').count() + 1, last_line(before).chars().count() + 1);
        Located { path, line, column, message: &self.message }
    }

    /// The message with its file, line and column, above the marked line.
    pub fn render(&self, files: &[File]) -> String {
        const CONTEXT: usize = 100;
        let (Located { path, line, column, message }, text) = (self.locate(files), &files[self.span.file].text);
        let (before, after) = text.split_at(self.span.start);
        let lead: Vec<char> = last_line(before).chars().collect();
        let shown = &lead[lead.len().saturating_sub(CONTEXT)..];
        let rest: String = after.lines().next().unwrap_or("").chars().take(CONTEXT).collect();
        let width = text[self.span.start..self.span.end].chars().count().min(rest.chars().count()).max(1);
        let excerpt = (shown.iter().collect::<String>() + &rest).replace(char::is_control, " ");
        let marks = " ".repeat(shown.len()) + &"^".repeat(width);
        format!("{path}:{line}:{column}: {message}\n    {excerpt}\n    {marks}")
    }
}

/// The last line of a text, without a byte order mark.
fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or("").trim_start_matches('\u{feff}')
}

/// A message, and where the text that it is about begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Located<'d> {
    /// The file's path.
    pub path: &'d str,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The cause, and the cure where there is one.
    pub message: &'d str,
}

/// Every error found in a model.
#[derive(Clone, Debug)]
pub struct Errors {
    /// The files that were read.
    pub files: Vec<File>,
    /// The errors, in the order of the text.
    pub list: Vec<Diagnostic>,
}

impl Errors {
    /// Each error with its place.
    pub fn located(&self) -> impl ExactSizeIterator<Item = Located<'_>> {
        self.list.iter().map(|error| error.locate(&self.files))
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<String> = self.list.iter().map(|error| error.render(&self.files)).collect();
        f.write_str(&rendered.join("\n"))
    }
}

impl std::error::Error for Errors {}

/// The end of a message about a name that does not exist: the nearest name that does, or else a
/// short list of them all.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let distance = |name: &str| match wrong.len().abs_diff(name.len()) {
        0..4 => 2 * strsim::osa_distance(&wrong.to_lowercase(), &name.to_lowercase()),
        _ if wrong.len() > 3 && name.contains(wrong) => 3,
        _ => usize::MAX,
    };
    match known.iter().map(|name| (distance(name), *name)).min() {
        Some((distance, name)) if distance <= 2 * ((wrong.len() + 1) / 3) => format!("; did you mean `{name}`?"),
        Some(_) if known.len() <= 16 => format!("; expected `{}`", known.join("`, `")),
        _ => String::new(),
    }
}

/// The same where the known names are no short list of choices, so that only a near one is worth telling.
pub(crate) fn suggest_nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    Some(suggest(wrong, known)).filter(|advice| advice.ends_with('?')).unwrap_or_default()
}
