//! What the text under the cursor is, and where it is defined.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use flatmech_dsl::Span;
use flatmech_dsl::analysis::{Analysis, Reading, Role};
use serde_json::{Value, json};

use super::places::Lines;
use super::trials::with_trials;
use super::workspace::{Document, Workspace};
use crate::Failure;
use crate::manual::Part;
use crate::statement::{Statement, is_word};

/// A token, and the model that it stands in.
struct Subject {
    analysis: Analysis,
    span: Span,
    /// Whether it is the name that its statement defines.
    is_defining: bool,
}

impl Subject {
    /// A cursor just after a word is still on it.
    fn at(workspace: &Workspace, document: &Document, byte: usize) -> Option<Self> {
        let reading = Reading::of(&document.text);
        let touched =
            reading.tokens.iter().filter(|it| it.role != Role::Comment && (it.start..=it.end()).contains(&byte));
        let token = touched.max_by_key(|token| is_word(token))?;
        let name = Statement::at(&reading, token.start).and_then(Statement::name);
        let (analysis, file) = workspace.model_with(document, &with_trials(&document.text))?;
        let span = Span { file, start: token.start, end: token.end() };
        Some(Self { analysis, span, is_defining: name.is_some_and(|name| name.start == token.start) })
    }

    /// The smallest noted place around the token.
    fn innermost<'n, T>(&self, notes: &'n BTreeMap<Span, T>) -> Option<(Range<usize>, &'n T)> {
        let Span { file, start, end } = self.span;
        let around = notes.iter().filter(|(span, _)| span.file == file && span.start <= start && end <= span.end);
        around.min_by_key(|(span, _)| span.end - span.start).map(|(span, note)| (span.start..span.end, note))
    }

    fn definitions(&self) -> BTreeSet<Span> {
        let noted = self.innermost(&self.analysis.notes.definitions).map(|(_, spans)| spans.clone());
        noted.unwrap_or_else(|| self.is_defining.then_some(self.span).into_iter().collect())
    }
}

pub fn definitions(workspace: &Workspace, document: &Document, byte: usize) -> Result<Value, Failure> {
    let Some(subject) = Subject::at(workspace, document, byte) else { return Ok(Value::Null) };
    subject.definitions().into_iter().map(|span| workspace.location(&subject.analysis, span)).collect()
}

/// It is plain text, so that whatever a comment holds is shown as it is written.
pub fn hover(workspace: &Workspace, document: &Document, byte: usize) -> Value {
    let Some(subject) = Subject::at(workspace, document, byte) else { return Value::Null };
    let (Analysis { files, notes, .. }, Span { start, end, .. }) = (&subject.analysis, subject.span);
    // A path's definition is the empty start of its file.
    let defined = subject.definitions().into_iter().filter(|span| span.start < span.end);
    let mut paragraphs = Vec::from_iter(defined.filter_map(|span| {
        let (title, doc) = describe(&Reading::of(&files[span.file].text), span)?;
        Some(format!("{title}\n\n{doc}").trim_end().to_owned())
    }));
    let value = subject.innermost(&notes.values).filter(|(bytes, _)| bytes.end <= document.text.len());
    let mut bytes = start..end;
    if let Some((expression, kinds)) = value {
        let kinds = Vec::from_iter(kinds.iter().map(String::as_str)).join(", or ");
        paragraphs.push(format!("This is {kinds}."));
        bytes = expression;
    }
    if paragraphs.is_empty() {
        return Value::Null;
    }
    let contents = json!({ "kind": "plaintext", "value": paragraphs.join("\n\n") });
    json!({ "contents": contents, "range": Lines::of(&document.text).range(bytes) })
}

/// A line that shows how a name is defined, and what its comment says.
pub fn describe(reading: &Reading<'_>, name: Span) -> Option<(String, String)> {
    let statement = Statement::at(reading, name.start)?;
    let is_own = statement.name().is_some_and(|own| own.start == name.start);
    Some(match Part::of(statement, reading.text).filter(|_| is_own) {
        Some(part) => {
            part.overview().split_once('\n').map(|(title, rest)| (title.to_owned(), rest.trim().to_owned()))?
        }
        None => (statement.summary(), if is_own { statement.doc() } else { String::new() }),
    })
}
