//! What one file changes in the files that it includes, by the full name of each thing changed.

use std::collections::BTreeMap;

use super::{Names, Scoped};
use crate::feedback::{CURSOR, Category, Feedback};
use crate::source::{Span, suggest_nearest};
use crate::syntax::ast::{Definition, Expr, Statement};

/// Changes of one kind, each with where it is asked for and whether it has been made.
pub struct Changes<T>(BTreeMap<String, (Span, T, bool)>);

impl<T> Default for Changes<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy> Changes<T> {
    /// The outermost file is read first, and its change holds.
    pub fn ask(&mut self, feedback: &mut Feedback<'_>, path: String, span: Span, change: T) {
        if self.0.get(&path).is_some_and(|first| first.0.file == span.file && first.0 != span) {
            feedback.reporter(None).error(span, format!("`{path}` is changed twice"));
        }
        self.0.entry(path).or_insert((span, change, false));
    }

    /// The change to what the statement at `target` defines.
    pub fn take(&mut self, path: &str, is_target: impl FnOnce(Span) -> bool) -> Option<T> {
        let (_, change, is_made) = self.0.get_mut(path).filter(|change| is_target(change.0))?;
        *is_made = true;
        Some(*change)
    }

    fn places(&self) -> impl Iterator<Item = (&str, Span)> {
        self.0.iter().map(|(path, change)| (path.as_str(), change.0))
    }

    /// Reports each change that found no definition of the kind.
    fn report(
        &self,
        names: &Names<'_>,
        feedback: &mut Feedback<'_>,
        what: &str,
        is_kind: impl Fn(&Definition) -> bool,
    ) {
        for (path, (span, ..)) in self.0.iter().filter(|(_, change)| !change.2) {
            let known = names.bindings.iter().filter(|binding| binding.definition().is_some_and(&is_kind));
            let advice = suggest_nearest(path, known.map(|binding| binding.name.as_str()).filter(|name| name != path));
            feedback.reporter(None).error(*span, format!("there is no {what} `{path}`{advice}"));
        }
    }
}

#[derive(Default)]
pub struct Variants<'a> {
    /// New values of parameters, inputs and fields.
    pub values: Changes<Scoped<'a, Expr>>,
    pub replacements: Changes<Scoped<'a, Statement>>,
    /// The fields that become parameters.
    pub exposed: Changes<()>,
}

impl Variants<'_> {
    /// Notes what each change names, or might name.
    pub fn note(&self, names: &Names<'_>, feedback: &mut Feedback<'_>) {
        if feedback.notes.is_none() {
            return;
        }
        let asked = self.values.places().chain(self.replacements.places()).chain(self.exposed.places());
        for (path, span) in asked {
            let bindings = names.bindings.iter();
            if let Some(defined) = bindings.clone().find(|it| it.name == path).map(|it| it.span) {
                feedback.note_definition(span, defined);
            } else if let Some(owner) = path.strip_suffix(CURSOR) {
                let settable = bindings.filter(|it| {
                    matches!(it.definition(), Some(Definition::Param(..) | Definition::Input(..) | Definition::Part(_)))
                });
                let own = settable.filter_map(|it| Some((it.name.strip_prefix(owner)?.to_owned(), it.span)));
                let own = Vec::from_iter(own.filter(|(name, _)| !name.contains('.')));
                let cursor = Span { start: span.end.saturating_sub(CURSOR.len()).max(span.start), ..span };
                feedback.offer_defined(cursor, Category::Field, own.iter().map(|it| (&*it.0, Some(it.1))));
            }
        }
    }

    pub fn report_unmade(&self, names: &Names<'_>, feedback: &mut Feedback<'_>) {
        self.values.report(names, feedback, "parameter or input", |it| {
            matches!(it, Definition::Param(..) | Definition::Input(..))
        });
        self.replacements.report(names, feedback, "included definition to replace of the name", |_| true);
        self.exposed.report(names, feedback, "field", |it| matches!(it, Definition::Param(..)));
    }
}
