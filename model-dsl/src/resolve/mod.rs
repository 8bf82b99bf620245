//! Names: which exist, in which scope, and which statement defines each.
//!
//! This stage expands parts, repetitions and included files into [`Names`]. It knows nothing of values or units.
//! Where the text's shape hangs on a number, as in a bound of `for`, it asks through [`Constants`].

mod arguments;
mod expand;
mod meaning;
mod names;
mod notes;
mod queries;
mod variants;

pub use arguments::Fields;
pub use expand::{Constants, Unnamed, expand};
pub use meaning::{BuiltIn, Meaning};
pub use names::{Binding, FUNCTIONS, MODEL, Names, Origin, PortKind, SENSOR, Scoped};
pub use notes::{CURSOR, Category, Notes, Offer};

use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::source::{Diagnostic, File, Span};
use crate::syntax::ast::Word;
use names::Scope;

/// Proof that an error has been recorded, so that what depends on it stays quiet.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

/// Declares and looks up names from one scope, and records errors as seen from there.
pub struct Resolver<'a> {
    pub names: Names<'a>,
    /// The scope in which names are looked up now.
    pub scope: ScopeId,
    pub errors: Vec<Diagnostic>,
    /// They are taken only for an editor.
    pub notes: Option<Notes>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a [File], errors: Vec<Diagnostic>) -> Self {
        Self { names: Names::new(files), scope: MODEL, errors, notes: None }
    }

    /// Records an error. One inside the library is laid at the user's part that led there.
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        let diagnostic = self.names.diagnostic(self.scope, span, message.into());
        if self.errors.len() <= limits::ERRORS && !self.errors.contains(&diagnostic) {
            self.errors.push(diagnostic);
        }
        Reported
    }

    /// Where a span is shown to the user: at the part that led there, if it lies in the library.
    pub fn shown_at(&self, span: Span) -> Span {
        self.names.diagnostic(self.scope, span, String::new()).span
    }

    pub fn here<T: ?Sized>(&self, syntax: &'a T) -> Scoped<'a, T> {
        Scoped { scope: self.scope, syntax }
    }

    /// A new scope inside `parent`, for the body of a loop or a function.
    pub fn inner_scope(&mut self, parent: ScopeId, suffix: &str) -> ScopeId {
        let outer = &self.names.scopes[parent];
        let (prefix, suffix) = (outer.prefix.clone(), outer.suffix.clone() + suffix);
        self.names.scopes.push(Scope { parent: Some(parent), prefix, suffix, ..Scope::default() })
    }

    /// Declares a name that no statement defines: a port, a counter or an argument.
    pub fn bind_word(&mut self, word: &Word, origin: Origin<'a>) -> Checked<BindingId> {
        self.bind(word.text.clone(), word.span, "", origin)
    }

    /// Declares a name. One with an index belongs to the whole model or part, not to its loop.
    fn bind(&mut self, key: String, span: Span, doc: &'a str, origin: Origin<'a>) -> Checked<BindingId> {
        let owner = if key.ends_with(']') { self.names.home(self.scope) } else { self.scope };
        if BuiltIn::is_reserved(&key) || key == "if" {
            return Err(self.error(span, format!("`{key}` is built in; choose another name")));
        }
        if let Some(&first) = self.names.scopes[owner].names.get(&key) {
            let first = self.names.bindings[first].span;
            let place = match first.file == span.file {
                true => String::new(),
                false => format!(", first in {}", self.names.files[first.file].path),
            };
            return Err(self.error(span, format!("`{key}` is defined twice{place}")));
        }
        if let Some((stem, _)) = key.split_once('[').filter(|it| self.names.scopes[owner].closed.contains(it.0)) {
            let message = format!("`{key}` comes after the list `{stem}` has been counted; move its loop further up");
            return Err(self.error(span, message));
        }
        Ok(self.bind_in(owner, key, span, doc, origin))
    }

    fn bind_in(&mut self, owner: ScopeId, key: String, span: Span, doc: &'a str, origin: Origin<'a>) -> BindingId {
        let Scope { prefix, suffix, names, .. } = &mut self.names.scopes[owner];
        let name = format!("{prefix}{key}{suffix}");
        let binding = self.names.bindings.push(Binding {
            name,
            span,
            doc,
            scope: self.scope,
            origin,
            inside: None,
            is_exposed: false,
        });
        names.insert(key, binding);
        binding
    }

    /// The full name that a name gets if it is declared here.
    fn path_of(&self, key: &str) -> String {
        let scope = &self.names.scopes[if key.ends_with(']') { self.names.home(self.scope) } else { self.scope }];
        format!("{}{key}{}", scope.prefix, scope.suffix)
    }

    pub fn find(&self, key: &str) -> Option<BindingId> {
        self.names.enclosing(self.scope).find_map(|scope| self.names.scopes[scope].names.get(key).copied())
    }
}
