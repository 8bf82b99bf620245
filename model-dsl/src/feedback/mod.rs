//! What the stages tell of a model's text: its errors, and an editor's notes.

mod notes;
mod words;

pub use notes::{CURSOR, Category, Notes, Offer};
pub use words::Fields;

use crate::limits;
use crate::load::LIBRARY;
use crate::source::{Diagnostic, File, Span};
use crate::syntax::ast::Word;

/// Proof that an error has been recorded, so that what depends on it stays quiet.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

pub struct Feedback<'a> {
    pub files: &'a [File],
    pub errors: Vec<Diagnostic>,
    /// They are taken only for an editor.
    pub notes: Option<Notes>,
}

impl<'a> Feedback<'a> {
    pub fn text(&self, span: Span) -> &'a str {
        &self.files[span.file].text[span.start..span.end]
    }

    pub fn reporter<'r>(&'r mut self, caller: Option<&'r Caller>) -> Reporter<'r, 'a> {
        Reporter { feedback: self, caller }
    }
}

/// The user's part that has led into the library. An error in there is laid at that part.
pub struct Caller {
    span: Span,
    /// The kinds of part on the way, as in "in `ram`: in `cylinder`: ".
    lead: String,
}

impl Caller {
    /// That of all inside a part of this kind.
    pub fn of_part(kind: &Word, outer: Option<&Self>) -> Self {
        let Diagnostic { span, message, .. } = Self::shown(outer, kind.span, format!("in `{}`: ", kind.text));
        Self { span, lead: message }
    }

    fn shown(caller: Option<&Self>, span: Span, message: String) -> Diagnostic {
        match caller.filter(|_| span.file == LIBRARY) {
            Some(Self { span, lead }) => Diagnostic::new(*span, format!("{lead}{message}")),
            None => Diagnostic::new(span, message),
        }
    }
}

/// Records errors as they are seen from one place in the model.
pub struct Reporter<'r, 'a> {
    pub feedback: &'r mut Feedback<'a>,
    pub caller: Option<&'r Caller>,
}

impl Reporter<'_, '_> {
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        let (diagnostic, errors) = (Caller::shown(self.caller, span, message.into()), &mut self.feedback.errors);
        if errors.len() <= limits::ERRORS && !errors.contains(&diagnostic) {
            errors.push(diagnostic);
        }
        Reported
    }

    /// Records the errors that were found earlier in some text, now that the model turns out to use it.
    pub fn raise(&mut self, faults: &[Diagnostic]) -> Reported {
        faults.iter().for_each(|fault| _ = self.error(fault.span, &fault.message));
        Reported
    }

    /// Where a span is shown to the user.
    pub fn shown_at(&self, span: Span) -> Span {
        Caller::shown(self.caller, span, String::new()).span
    }
}
