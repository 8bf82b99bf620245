//! What each name in the text refers to. This needs only the text, and is done before anything is evaluated.
//!
//! All of a model's text is read once, whether it is used or not: each component, both branches of each `if`, and each
//! function. Of the library, only the components that this text leads to are. So a name that is unknown is only noted here.
//! It becomes an error where the model turns out to use it, and otherwise a warning.

mod built_in;
mod globals;
mod parts;
mod sight;
mod walk;

pub use built_in::{BuiltIn, ELAPSED, OF_A_PURE_NUMBER, arity};
pub use globals::file_at;
pub use parts::{Kind, Part, PortKind};

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::feedback::{Feedback, Reporter};
use crate::load::ROOT;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{Component, Construct, Document, Expr, Name};
use globals::Globals;
use sight::Sight;

/// What a name may stand for.
#[derive(Clone, Copy)]
pub enum Referent<'a> {
    /// A parameter of the function so many functions further out.
    Argument {
        outward: usize,
        place: usize,
    },
    /// A name without an index, of the block so many loops further out.
    Plain {
        outward: usize,
    },
    /// A name with an index, or all of them as a list. These belong to the whole model or part.
    Indexed,
    /// The closure of a `function`.
    Function(&'a Expr),
    BuiltIn(BuiltIn),
    BuiltInFunction,
}

/// What the text refers to, by the place of each word.
#[derive(Default)]
pub struct References<'a> {
    names: HashMap<Span, Vec<Referent<'a>>>,
    parts: HashMap<Span, Part<'a>>,
    /// What is wrong with a name or a part.
    faults: BTreeMap<Span, Vec<Diagnostic>>,
    /// The names that the statement around them may take as plain words.
    words: HashSet<Span>,
    /// The definitions that some name refers to.
    mentioned: HashSet<Span>,
}

pub fn resolve<'a>(documents: &'a [Arc<Document>], feedback: &mut Feedback<'a>) -> References<'a> {
    let globals = Globals::of(documents, &mut feedback.reporter(None));
    let (sight, found, reached, waiting) = Default::default();
    let mut resolver = Resolver { globals: &globals, feedback, sight, found, reached, waiting };
    documents.iter().enumerate().skip(ROOT).for_each(|(file, document)| resolver.file(file, document));
    while let Some(component) = resolver.waiting.pop() {
        resolver.component(component);
    }
    resolver.found
}

impl<'a> References<'a> {
    /// What a name may stand for. A definition inside an `if` may be missing, so the first that exists holds.
    pub fn referents(&self, name: &Name) -> &[Referent<'a>] {
        self.names.get(&name.word.span).map_or(&[], Vec::as_slice)
    }

    /// What a `part` statement makes, unless its faults leave nothing to trust.
    pub fn part(&self, construct: &Construct) -> Option<&Part<'a>> {
        self.parts.get(&construct.kind.span)
    }

    /// What is wrong with the name, or with the part, whose first word is here.
    pub fn faults(&self, word: Span) -> &[Diagnostic] {
        self.faults.get(&word).map_or(&[], Vec::as_slice)
    }

    /// All that is wrong, wherever it stands.
    pub fn all_faults(&self) -> impl Iterator<Item = &Diagnostic> {
        self.faults.iter().filter(|(word, _)| !self.words.contains(word)).flat_map(|(_, faults)| faults)
    }

    /// Whether any text refers to a definition.
    pub fn is_mentioned(&self, definition: Span) -> bool {
        self.mentioned.contains(&definition)
    }
}

struct Resolver<'r, 'a> {
    globals: &'r Globals<'a>,
    feedback: &'r mut Feedback<'a>,
    sight: Sight<'a>,
    found: References<'a>,
    /// The library's components that some part has named, and those of them that are yet to be read.
    reached: HashSet<Span>,
    waiting: Vec<&'a Component>,
}

impl<'a> Resolver<'_, 'a> {
    /// Does a job whose errors are kept as the faults of a word.
    fn noting_faults<T>(&mut self, word: Span, job: impl FnOnce(&mut Reporter<'_, 'a>) -> T) -> T {
        let errors = std::mem::take(&mut self.feedback.errors);
        let result = job(&mut self.feedback.reporter(None));
        let faults = std::mem::replace(&mut self.feedback.errors, errors);
        self.found.faults.extend((!faults.is_empty()).then_some((word, faults)));
        result
    }
}
