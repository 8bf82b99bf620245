//! Reads a model's files and takes them through the stages.

use std::io;
use std::sync::{Arc, LazyLock};

use crate::check::checked::Coordinates;
use crate::feedback::Feedback;
use crate::graph::Graph;
use crate::model::Model;
use crate::source::{Diagnostic, Errors, File, Span, built_in, is_built_in, suggest};
use crate::syntax::ast::{Document, StatementKind};
use crate::syntax::{parse_file, sheet};
use crate::{check, limits, lower};

/// The part library is the first file of every model, and the model's own text the second.
pub(crate) const LIBRARY: usize = 0;
pub(crate) const ROOT: usize = 1;

/// The parts that every model has.
pub const LIBRARY_TEXT: &str = concat!(
    include_str!("../library/lines.mech"),
    include_str!("../library/accumulator.mech"),
    include_str!("../library/directional_valves.mech"),
    include_str!("../library/spools.mech"),
    include_str!("../library/pilot_valves.mech"),
    include_str!("../library/pressure_valves.mech"),
    include_str!("../library/flow_valves.mech"),
    include_str!("../library/conditioning.mech"),
    include_str!("../library/pumps.mech"),
    include_str!("../library/controls.mech"),
    include_str!("../library/actuators.mech"),
    include_str!("../library/mechanics.mech"),
    include_str!("../library/ropes.mech"),
    include_str!("../library/friction.mech"),
    include_str!("../library/driveline.mech"),
    include_str!("../library/engines.mech"),
    include_str!("../library/electric.mech"),
    include_str!("../library/contact.mech"),
    include_str!("../library/tracks.mech"),
    include_str!("../library/footing.mech"),
);

/// Parsing the library takes longer than checking a small model, so all models share one tree of it.
static LIBRARY_DOCUMENT: LazyLock<(Arc<Document>, Vec<Diagnostic>)> = LazyLock::new(|| {
    let mut errors = Vec::new();
    (Arc::new(parse_file(LIBRARY, LIBRARY_TEXT, &mut errors)), errors)
});

/// Components that a model has only if it asks for them, by these names.
pub const BUILT_IN_FILES: [(&str, &str); 3] = [
    ("flatmech:assemblies", include_str!("../library/assemblies.mech")),
    ("flatmech:sheets", include_str!("../library/sheets.mech")),
    ("flatmech:vehicle_parts", include_str!("../library/vehicle_parts.mech")),
];

/// Gives the text of a file that a model names.
pub type Reader<'r> = &'r (dyn Fn(&str) -> io::Result<String> + Sync);

/// Checks a model. Every error is returned, in the order of the text.
pub fn compile(name: &str, root: File, read: Reader<'_>) -> Result<Model, Errors> {
    compile_in(Coordinates::Joint, name, root, read)
}

impl Model {
    /// The same model in absolute coordinates, if it does not choose, and sparse code would gain by those.
    pub fn for_generated_code(&self) -> Option<Self> {
        let root = self.sources().first().filter(|_| self.summary.prefers_absolute)?.clone();
        let read = |path: &str| text_among(self.sources(), path);
        let mut model = compile_in(Coordinates::Absolute, &self.description.name, root, &read).ok()?;
        // They may have been renamed since.
        model.description.outputs = self.description.outputs.clone();
        Some(model)
    }
}

/// The text of one of some files.
pub fn text_among(files: &[File], path: &str) -> io::Result<String> {
    files.iter().find(|file| file.path == path).map(|file| file.text.clone()).ok_or(io::ErrorKind::NotFound.into())
}

/// `coordinates` serve unless the model chooses.
fn compile_in(coordinates: Coordinates, name: &str, root: File, read: Reader<'_>) -> Result<Model, Errors> {
    with_deep_stack(|| {
        let Loaded { files, documents, errors, .. } = load(root, read);
        let (graph, mut feedback) = (Graph::default(), Feedback { files: &files, errors, notes: None });
        match check::check(&graph, &documents, &mut feedback) {
            Some(approved) => Ok(lower::lower(name, &files, approved, coordinates)),
            None => Err(Errors { list: in_order(feedback.errors), files }),
        }
    })
}

/// The errors that are shown.
pub(crate) fn in_order(mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    errors.sort_by_key(|error| error.span);
    errors.dedup();
    errors.truncate(limits::ERRORS);
    errors
}

/// A model's files, each with its syntax.
pub(crate) struct Loaded {
    pub files: Vec<File>,
    pub documents: Vec<Arc<Document>>,
    /// Each path in the text, with the file that it names.
    pub paths: Vec<(Span, usize)>,
    pub errors: Vec<Diagnostic>,
}

pub(crate) fn load(root: File, read: Reader<'_>) -> Loaded {
    let (library, errors) = LIBRARY_DOCUMENT.clone();
    let (files, documents) = (vec![File::new("<library>", LIBRARY_TEXT)], vec![library]);
    let mut loader = Loader { read, files, documents, paths: Vec::new(), open: Vec::new(), errors };
    loader.add(root, parse_file);
    let Loader { files, documents, paths, errors, .. } = loader;
    Loaded { files, documents, paths, errors }
}

/// Runs a job on a stack deep enough for any model within the limits.
pub fn with_deep_stack<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, job);
        thread.expect("the system starts a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Reads the text of the file with some index.
type Parse = fn(usize, &str, &mut Vec<Diagnostic>) -> Document;

struct Loader<'r> {
    read: Reader<'r>,
    files: Vec<File>,
    documents: Vec<Arc<Document>>,
    paths: Vec<(Span, usize)>,
    /// The files being loaded, outermost first.
    open: Vec<usize>,
    errors: Vec<Diagnostic>,
}

impl Loader<'_> {
    fn add(&mut self, file: File, parse: Parse) {
        let index = self.files.len();
        let document = if file.text.len() > limits::FILE_BYTES {
            let message = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
            self.errors.push(Diagnostic::new(Span { file: index, start: 0, end: 0 }, message));
            Document::default()
        } else {
            parse(index, &file.text, &mut self.errors)
        };
        let imports = document.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Import(path, _) => Some((file.sibling(&path.text), path.span, parse_file as Parse)),
            _ => None,
        });
        let sheets = document.sheets.iter().map(|path| (file.sibling(&path.text), path.span, sheet::parse as Parse));
        let imports: Vec<(String, Span, Parse)> = imports.chain(sheets).collect();
        self.files.push(file);
        self.documents.push(Arc::new(document));
        self.open.push(index);
        for (path, span, parse) in imports {
            let file = self.files.iter().position(|file| file.path == path).unwrap_or(self.files.len());
            match self.import(path, parse) {
                Ok(()) => self.paths.push((span, file)),
                Err(message) => self.errors.push(Diagnostic::new(span, message)),
            }
        }
        self.open.pop();
    }

    fn import(&mut self, path: String, parse: Parse) -> Result<(), String> {
        match self.files.iter().position(|file| file.path == path) {
            Some(index) if self.open.contains(&index) => Err(format!("`{path}` ends up importing itself")),
            Some(_) => Ok(()),
            None if self.files.len() > limits::FILES => {
                Err(format!("a model may have at most {} files", limits::FILES))
            }
            None if is_built_in(&path) => {
                let shipped = flatmech_model_texts::FILES.iter().map(|&(path, text)| (built_in(path), text));
                let all = Vec::from_iter(
                    BUILT_IN_FILES.map(|(path, text)| (path.to_owned(), text)).into_iter().chain(shipped),
                );
                let unknown =
                    || format!("there is no `{path}`{}", suggest(&path, all.iter().map(|file| file.0.as_str())));
                let (_, text) = all.iter().find(|file| file.0 == path).ok_or_else(unknown)?;
                self.add(File::new(path, *text), parse);
                Ok(())
            }
            None => {
                let text = (self.read)(&path).map_err(|error| format!("cannot read `{path}`: {error}"))?;
                self.add(File { path, text }, parse);
                Ok(())
            }
        }
    }
}

/// A model's file. A stray byte in a comment does no harm, and elsewhere the parser points at it.
pub fn read_text(path: impl AsRef<std::path::Path>) -> std::io::Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned())
}
