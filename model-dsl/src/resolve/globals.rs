//! What a model's files share: components, functions, whole models, and the names at the top.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::parts::{Kind, PortKind};
use super::sight::Declarations;
use crate::feedback::Reporter;
use crate::load::{LIBRARY, ROOT};
use crate::source::{File, Span, is_built_in};
use crate::syntax::ast::{Component, Document, Expr, Import, StatementKind, Word};

#[derive(Default)]
pub struct Globals<'a> {
    /// The library's components, those of the files that come with flatmech, and the model's own. Each hide those before.
    components: [BTreeMap<&'a str, &'a Component>; 3],
    /// The whole models that may be parts, by the file that names them and that name. Each has the name's place, and its own file.
    models: BTreeMap<(usize, &'a str), (Span, usize)>,
    /// The closure of each `function`.
    pub functions: BTreeMap<&'a str, &'a Expr>,
    /// For each file whose statements are part of a model, the names at the top of that model.
    pub tops: BTreeMap<usize, Rc<Declarations<'a>>>,
}

impl<'a> Globals<'a> {
    pub fn of(documents: &'a [Arc<Document>], reporter: &mut Reporter<'_, 'a>) -> Self {
        let mut globals = Self::default();
        for statement in documents.iter().flat_map(|document| &document.statements) {
            match &statement.kind {
                StatementKind::Component(component) => globals.add_component(component, reporter),
                StatementKind::Function(name, closure) => globals.add_function(name, closure, reporter),
                StatementKind::Import(path, Import::Model(name)) => {
                    let Some(file) = file_at(reporter.feedback.files, path) else { continue };
                    if globals.models.insert((name.span.file, &name.text), (name.span, file)).is_some() {
                        reporter.error(name.span, format!("two models have the name `{}`", name.text));
                    }
                }
                _ => {}
            }
        }
        globals.find_tops(documents, reporter.feedback.files);
        globals
    }

    fn add_component(&mut self, component: &'a Component, reporter: &mut Reporter<'_, 'a>) {
        let Word { text, span } = &component.name;
        let is_own = !is_built_in(&reporter.feedback.files[span.file].path);
        let rank = if span.file == LIBRARY { 0 } else { 1 + usize::from(is_own) };
        if self.components[rank].insert(text, component).is_some() {
            reporter.error(*span, format!("the component `{text}` is defined twice"));
        }
        for (_, kind) in &component.ports {
            reporter.kind(kind, "port", &PortKind::NAMED).ok();
        }
    }

    fn add_function(&mut self, name: &'a Word, closure: &'a Expr, reporter: &mut Reporter<'_, 'a>) {
        if self.functions.insert(&name.text, closure).is_some() {
            reporter.error(name.span, format!("the function `{}` is defined twice", name.text));
        }
    }

    /// A file sees the names of all that are included with it. It may be included in several models.
    fn find_tops(&mut self, documents: &'a [Arc<Document>], files: &[File]) {
        let roots = BTreeSet::from_iter(self.models.values().map(|model| model.1).chain([ROOT]));
        let mut company = BTreeMap::<usize, BTreeSet<usize>>::new();
        for root in roots {
            let (mut whole, mut waiting) = (BTreeSet::from([root]), vec![root]);
            while let Some(file) = waiting.pop() {
                let included = documents[file].statements.iter().filter_map(|statement| match &statement.kind {
                    StatementKind::Import(path, Import::Statements(_)) => file_at(files, path),
                    _ => None,
                });
                waiting.extend(included.filter(|&file| whole.insert(file)));
            }
            whole.iter().for_each(|&file| company.entry(file).or_default().extend(&whole));
        }
        let mut known = BTreeMap::new();
        for (file, others) in company {
            let top = known.entry(others).or_insert_with_key(|others| {
                Rc::new(Declarations::of(others.iter().flat_map(|&other| &documents[other].statements)))
            });
            self.tops.insert(file, top.clone());
        }
    }

    /// What a `part` statement in some file makes of a word. The library sees only its own components.
    pub fn kind(&self, Word { text, span }: &Word) -> Option<Kind<'a>> {
        let model = self.models.get(&(span.file, text.as_str())).map(|&(named, file)| Kind::Model { named, file });
        let visible = &self.components[..if span.file == LIBRARY { 1 } else { 3 }];
        model.or_else(|| visible.iter().rev().find_map(|it| it.get(text.as_str())).map(|it| Kind::Component(it)))
    }

    /// All the words that it takes, each with its definition.
    pub fn kinds(&self, file: usize) -> BTreeMap<&'a str, Option<Span>> {
        let components = self.components.iter().flatten().map(|(&name, it)| (name, Some(it.name.span)));
        let models = self.models.iter().filter(|(named, _)| named.0 == file);
        components.chain(models.map(|(named, model)| (named.1, Some(model.0)))).collect()
    }
}

/// The file that a path names, unless it could not be read.
pub fn file_at(files: &[File], path: &Word) -> Option<usize> {
    let path = files[path.span.file].sibling(&path.text);
    files.iter().position(|file| file.path == path)
}
