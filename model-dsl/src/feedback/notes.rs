//! What an editor wants to know of a model, noted while that is checked.

use std::collections::{BTreeMap, BTreeSet};

use super::Feedback;
use crate::load::LIBRARY;
use crate::source::Span;

/// A word that nothing defines. Wherever it stands, the front end notes the words that it would have taken there.
pub const CURSOR: &str = "flatmechcursor";

/// What kind of word a place takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    /// A component, or a built-in kind of body, joint, shape or port.
    Kind,
    /// A field in braces.
    Field,
    /// What follows a dot.
    Member,
    /// A name that is in sight.
    Name,
    /// A function.
    Function,
    /// One of a setting's choices.
    Choice,
}

/// A word that may stand in place of [`CURSOR`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offer {
    /// The word.
    pub word: String,
    /// What it is.
    pub category: Category,
    /// Its name in the statement that defines it, unless it is built in.
    pub defined: Option<Span>,
}

/// All that was understood of the text outside the library. One place may mean several things, in several parts or rounds.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Where each word or path is defined.
    pub definitions: BTreeMap<Span, BTreeSet<Span>>,
    /// What each expression and each defined name is, in words such as "a pressure (Pa)".
    pub values: BTreeMap<Span, BTreeSet<String>>,
    /// What may stand in place of each [`CURSOR`].
    pub offers: BTreeMap<Span, BTreeSet<Offer>>,
    /// The files whose statements are part of the model.
    pub included: BTreeSet<usize>,
}

impl Feedback<'_> {
    fn notes_on(&mut self, span: Span) -> Option<&mut Notes> {
        self.notes.as_mut().filter(|_| span.file != LIBRARY)
    }

    pub fn note_definition(&mut self, used: Span, defined: Span) {
        if let Some(notes) = self.notes_on(used) {
            notes.definitions.entry(used).or_default().insert(defined);
        }
    }

    pub fn note_value(&mut self, span: Span, describe: impl FnOnce() -> String) {
        if let Some(notes) = self.notes_on(span) {
            notes.values.entry(span).or_default().insert(describe());
        }
    }

    pub fn is_cursor(&self, span: Span) -> bool {
        self.notes.is_some() && self.text(span) == CURSOR
    }

    /// Notes words that may stand at a place, each with its definition.
    pub fn offer_defined<'w>(
        &mut self,
        span: Span,
        category: Category,
        words: impl IntoIterator<Item = (&'w str, Option<Span>)>,
    ) {
        if self.is_cursor(span)
            && let Some(notes) = self.notes_on(span)
        {
            let offers = words.into_iter().map(|(word, defined)| Offer { word: word.to_owned(), category, defined });
            notes.offers.entry(span).or_default().extend(offers);
        }
    }

    /// The same for words that are built in.
    pub fn offer<'w>(&mut self, span: Span, category: Category, words: impl IntoIterator<Item = &'w str>) {
        self.offer_defined(span, category, words.into_iter().map(|word| (word, None)));
    }
}
