//! What each name in the text refers to. This needs only the text, and is done before anything is evaluated.
//!
//! All the text is read once, whether the model uses it or not: each component, both branches of each `if`, and each
//! function. So a name that is unknown is only noted here. It becomes an error where the model turns out to use it,
//! and otherwise a warning.

mod built_in;
mod globals;
mod parts;
mod sight;
mod walk;

pub use built_in::{BuiltIn, ELAPSED, OF_A_PURE_NUMBER, arity};
pub use globals::file_at;
pub use parts::{Kind, Part, PortKind};

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use crate::feedback::{Feedback, Reporter};
use crate::load::{LIBRARY, LIBRARY_DOCUMENT, ROOT, library_file};
use crate::source::{Diagnostic, File, Span};
use crate::syntax::ast::{Construct, Document, Expr, Name};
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

/// What some files refer to, by the place of each word.
#[derive(Default)]
struct Table<'a> {
    names: HashMap<Span, Vec<Referent<'a>>>,
    parts: HashMap<Span, Part<'a>>,
    /// What is wrong with a name or a part.
    faults: BTreeMap<Span, Vec<Diagnostic>>,
    /// The names that the statement around them may take as plain words.
    words: HashSet<Span>,
    /// The definitions that some name refers to.
    mentioned: HashSet<Span>,
}

/// The library sees nothing of a model, so all models share what it refers to.
static OF_LIBRARY: LazyLock<Table<'static>> = LazyLock::new(|| {
    static FILES: LazyLock<[File; 1]> = LazyLock::new(|| [library_file()]);
    let mut feedback = Feedback { files: &*FILES, errors: Vec::new(), notes: None };
    Resolver::run(std::slice::from_ref(&LIBRARY_DOCUMENT.0), LIBRARY, &mut feedback)
});

pub struct References<'a> {
    library: &'a Table<'a>,
    own: Table<'a>,
}

pub fn resolve<'a>(documents: &'a [Arc<Document>], feedback: &mut Feedback<'a>) -> References<'a> {
    References { library: &OF_LIBRARY, own: Resolver::run(documents, ROOT, feedback) }
}

impl<'a> References<'a> {
    fn table(&self, word: Span) -> &Table<'a> {
        if word.file == LIBRARY { self.library } else { &self.own }
    }

    /// What a name may stand for. A definition inside an `if` may be missing, so the first that exists holds.
    pub fn referents(&self, name: &Name) -> &[Referent<'a>] {
        self.table(name.word.span).names.get(&name.word.span).map_or(&[], Vec::as_slice)
    }

    /// What a `part` statement makes, unless its faults leave nothing to trust.
    pub fn part(&self, construct: &Construct) -> Option<&Part<'a>> {
        self.table(construct.kind.span).parts.get(&construct.kind.span)
    }

    /// What is wrong with the name, or with the part, whose first word is here.
    pub fn faults(&self, word: Span) -> &[Diagnostic] {
        self.table(word).faults.get(&word).map_or(&[], Vec::as_slice)
    }

    /// All that is wrong, wherever it stands.
    pub fn all_faults(&self) -> impl Iterator<Item = &Diagnostic> {
        self.library.faults_of_names().chain(self.own.faults_of_names())
    }

    /// Whether any text outside the library refers to a definition.
    pub fn is_mentioned(&self, definition: Span) -> bool {
        self.own.mentioned.contains(&definition)
    }
}

impl Table<'_> {
    fn faults_of_names(&self) -> impl Iterator<Item = &Diagnostic> {
        self.faults.iter().filter(|(word, _)| !self.words.contains(word)).flat_map(|(_, faults)| faults)
    }
}

struct Resolver<'r, 'a> {
    globals: &'r Globals<'a>,
    feedback: &'r mut Feedback<'a>,
    sight: Sight<'a>,
    table: Table<'a>,
}

impl<'a> Resolver<'_, 'a> {
    /// Resolves the files from `first` on.
    fn run(documents: &'a [Arc<Document>], first: usize, feedback: &mut Feedback<'a>) -> Table<'a> {
        let globals = Globals::of(documents, &mut feedback.reporter(None));
        let mut resolver = Resolver { globals: &globals, feedback, sight: Sight::default(), table: Table::default() };
        documents.iter().enumerate().skip(first).for_each(|(file, document)| resolver.file(file, document));
        resolver.table
    }

    /// Does a job whose errors are kept as the faults of a word.
    fn noting_faults<T>(&mut self, word: Span, job: impl FnOnce(&mut Reporter<'_, 'a>) -> T) -> T {
        let errors = std::mem::take(&mut self.feedback.errors);
        let result = job(&mut self.feedback.reporter(None));
        let faults = std::mem::replace(&mut self.feedback.errors, errors);
        self.table.faults.extend((!faults.is_empty()).then_some((word, faults)));
        result
    }
}
