//! The front end for editors: it gives what it understood beside its errors, and lowers nothing.

use crate::check;
use crate::feedback::Feedback;
pub use crate::feedback::{CURSOR, Category, Notes, Offer};
use crate::graph::Graph;
use crate::load::{self, Loaded, ROOT, Reader, in_order, with_deep_stack};
use crate::source::{Diagnostic, File, Span};
pub use crate::syntax::{Lexeme, Reading, Role, keywords, one_line, takes_name};
pub use crate::units::unit_names;
pub use load::{BUILT_IN_FILES, LIBRARY_TEXT};

/// All that the front end makes of a model.
pub struct Analysis {
    /// The library, the model's own text, and the files that it names.
    pub files: Vec<File>,
    /// The errors that [`compile`](crate::compile) gives.
    pub errors: Vec<Diagnostic>,
    /// The warnings of a model that has no errors.
    pub warnings: Vec<Diagnostic>,
    /// What each piece of text means.
    pub notes: Notes,
    /// Each path in the text, with the file that it names.
    paths: Vec<(Span, usize)>,
}

impl Analysis {
    /// The index of the part library among the files.
    pub const LIBRARY: usize = load::LIBRARY;
    /// The index of the model's own text.
    pub const ROOT: usize = ROOT;

    /// Checks a model as far as its errors allow.
    pub fn of(root: File, read: Reader<'_>) -> Self {
        with_deep_stack(|| {
            let Loaded { files, documents, paths, errors } = load::load(root, read);
            let (graph, mut feedback) =
                (Graph::default(), Feedback { files: &files, errors, notes: Some(Notes::default()) });
            paths.iter().for_each(|&(path, file)| feedback.note_definition(path, Span { file, start: 0, end: 0 }));
            let warnings = check::check(&graph, &documents, &mut feedback).map(|it| it.findings.warnings);
            let (errors, notes) = (in_order(feedback.errors), feedback.notes.unwrap_or_default());
            Self { files, errors, warnings: warnings.unwrap_or_default(), notes, paths }
        })
    }

    /// The path in one file that leads to another, directly or through further files.
    pub fn path_to(&self, mut file: usize, from: usize) -> Option<Span> {
        loop {
            // The first path to a file lies in an earlier one, so this ends.
            let &(path, _) = self.paths.iter().find(|(path, named)| *named == file && path.file < file)?;
            if path.file == from {
                return Some(path);
            }
            file = path.file;
        }
    }
}
