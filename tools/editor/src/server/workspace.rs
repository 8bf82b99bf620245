//! The open files, and what the front end makes of them. An open file's text stands in for what is on the disk.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flatmech_dsl::analysis::Analysis;
use flatmech_dsl::{File, Span, is_built_in, read_text};
use serde_json::{Value, json};

use super::places::{Lines, path_of, uri_of};
use crate::Failure;

pub struct Document {
    pub uri: String,
    pub path: String,
    pub text: String,
    pub version: Option<i64>,
}

pub struct Workspace {
    /// By path.
    documents: BTreeMap<String, Document>,
    /// Each of those as a model of its own, unless that is out of date.
    checks: BTreeMap<String, Analysis>,
    /// Where the files that come with flatmech are written, for an editor to open.
    folder: PathBuf,
}

/// A file's index among those of a model.
pub fn index_in(analysis: &Analysis, path: &str) -> Option<usize> {
    analysis.files.iter().position(|file| file.path == path)
}

impl Workspace {
    pub fn new(folder: &Path) -> Self {
        Self { documents: BTreeMap::new(), checks: BTreeMap::new(), folder: folder.to_owned() }
    }

    pub fn document(&self, uri: &str) -> Option<&Document> {
        self.documents.get(&path_of(uri))
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    pub fn edit(&mut self, uri: &str, text: &str, version: Option<i64>) {
        let path = path_of(uri);
        self.checks.retain(|_, check| index_in(check, &path).is_none());
        self.documents.insert(path.clone(), Document { uri: uri.to_owned(), path, text: text.to_owned(), version });
    }

    pub fn close(&mut self, uri: &str) {
        self.documents.remove(&path_of(uri));
        self.forget_checks();
    }

    /// For when any file on the disk may have changed, come or gone.
    pub fn forget_checks(&mut self) {
        self.checks.clear();
    }

    /// Brings the checks up to date, and tells whether any was not.
    pub fn check(&mut self) -> bool {
        let stale = self.documents().filter(|document| !self.checks.contains_key(&document.path));
        let fresh = Vec::from_iter(stale.map(|it| (it.path.clone(), self.analyse(it, &it.path, &it.text))));
        let is_new = !fresh.is_empty();
        self.checks.extend(fresh);
        is_new
    }

    /// The check of the model that a file belongs to. That is the file itself, unless it has errors on its own and an
    /// open model includes it, which may define what it lacks.
    pub fn model_of(&self, document: &Document) -> &Analysis {
        let own = &self.checks[&document.path];
        let includes = |check: &&Analysis| {
            index_in(check, &document.path).is_some_and(|it| it != Analysis::ROOT && check.notes.included.contains(&it))
        };
        let includers = self.checks.values().filter(includes).filter(|_| !own.errors.is_empty());
        includers.min_by_key(|check| check.errors.len()).unwrap_or(own)
    }

    /// That model as it would be with another text in the file, and the file's index in it.
    pub fn model_with(&self, document: &Document, text: &str) -> Option<(Analysis, usize)> {
        let root = &self.documents[&self.model_of(document).files[Analysis::ROOT].path];
        let analysis = self.analyse(root, &document.path, text);
        index_in(&analysis, &document.path).map(|index| (analysis, index))
    }

    fn analyse(&self, root: &Document, changed: &str, text: &str) -> Analysis {
        let read = |path: &str| match self.documents.get(path) {
            _ if path == changed => Ok(text.to_owned()),
            Some(document) => Ok(document.text.clone()),
            // A path is read as it is typed, and a pipe or a device would never end.
            None if !std::fs::metadata(path)?.is_file() => Err(io::Error::other("it is not a file")),
            // Editors do not count a byte order mark.
            None => Ok(read_text(path)?.trim_start_matches('\u{feff}').to_owned()),
        };
        Analysis::of(File::new(&root.path, if root.path == changed { text } else { &root.text }), &read)
    }

    /// Whether a file is a copy of one that comes with flatmech.
    pub fn is_copy(&self, document: &Document) -> bool {
        Path::new(&document.path).starts_with(&self.folder)
    }

    /// A place that an editor can open.
    pub fn location(&self, analysis: &Analysis, span: Span) -> Result<Value, Failure> {
        let File { path, text } = &analysis.files[span.file];
        let uri = match self.documents.get(path) {
            Some(document) => document.uri.clone(),
            None if span.file == Analysis::LIBRARY => uri_of(&self.copy("library", text)?),
            None if is_built_in(path) => uri_of(&self.copy(path.trim_start_matches("flatmech:"), text)?),
            None => uri_of(Path::new(path)),
        };
        Ok(json!({ "uri": uri, "range": Lines::of(text).range(span.start..span.end) }))
    }

    /// Each text has a folder of its own, so that several versions of flatmech can share the cache.
    fn copy(&self, name: &str, text: &str) -> Result<PathBuf, Failure> {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let folder = self.folder.join(format!("{:016x}", hasher.finish()));
        let path = folder.join(format!("{name}.mech"));
        let write = || -> io::Result<()> {
            std::fs::create_dir_all(&folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(text.as_bytes())?;
            let file = draft.persist(&path)?;
            let mut permissions = file.metadata()?.permissions();
            permissions.set_readonly(true);
            file.set_permissions(permissions)
        };
        if !path.exists() {
            write().map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
        }
        Ok(path)
    }
}
