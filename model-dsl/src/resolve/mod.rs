//! Names: which exist, in which scope, and which statement defines each.
//!
//! This stage expands parts, repetitions and included files into [`Names`]. It knows nothing of values or units.
//! Where the text's shape hangs on a number, as in a bound of `for`, it asks through [`Constants`].

mod arguments;
mod expand;
mod names;
mod notes;
mod variants;

pub use arguments::Fields;
pub use expand::{Constants, Unnamed, expand};
pub use names::{Binding, FUNCTIONS, MODEL, Names, Origin, PortKind, SENSOR, Scoped};
pub use notes::{CURSOR, Category, Notes, Offer};

use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::load::LIBRARY;
use crate::source::{Diagnostic, File, Span, suggest};
use crate::syntax::ast::Word;
use names::Scope;

/// The names that cannot be defined anew,
const RESERVED: [&str; 6] = ["pi", "time", "true", "false", "ground", "fluid"];
/// and the one that a model's own may hide.
const ENERGY: &str = "energy";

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
        if RESERVED.contains(&key.as_str()) || key == "if" {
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

    /// All the names `stem[0]`, `stem[1]` and so on in a scope, by their index.
    pub fn family(&mut self, scope: ScopeId, stem: &str) -> Vec<BindingId> {
        let (scope, prefix) = (&mut self.names.scopes[scope], format!("{stem}["));
        let members = scope.names.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix));
        let mut members: Vec<_> = members.map(|(key, &binding)| (key.len(), binding)).collect();
        // The keys of one length are in order already.
        members.sort_by_key(|member| member.0);
        scope.closed.extend(members.first().map(|_| stem.to_owned()));
        members.into_iter().map(|member| member.1).collect()
    }

    /// Reports a name that is neither in sight nor built in.
    pub fn unknown_name(&mut self, key: &str, span: Span) -> Reported {
        self.offer_names(span, Category::Name, &Vec::from_iter(self.names.enclosing(self.scope)));
        self.offer(span, Category::Name, RESERVED.into_iter().chain([ENERGY]));
        let functions = Vec::from_iter(self.names.functions.iter().map(|(&name, closure)| (name, Some(closure.span))));
        self.offer_defined(span, Category::Function, functions);
        // Advice takes a look at every name, so none is sought for an error that will not be shown.
        // In the library, a name is missing only if the loop that declares it has had an error.
        if self.errors.len() > limits::ERRORS || span.file == LIBRARY && !self.errors.is_empty() {
            return Reported;
        }
        let scopes = &self.names.scopes;
        if scopes[MODEL].names.contains_key(key) {
            return self
                .error(span, format!("a component cannot see `{key}` outside it; pass it as a port or a field"));
        }
        let visible = self.names.enclosing(self.scope).flat_map(|scope| scopes[scope].names.keys());
        let advice = suggest(key, visible.map(String::as_str).chain(RESERVED).chain([ENERGY]));
        let advice = if advice.ends_with('?') { advice.as_str() } else { "" };
        self.error(span, format!("unknown name `{key}`{advice}"))
    }

    /// A name inside a part.
    pub fn member(&mut self, part: ScopeId, key: String, span: Span) -> Checked<BindingId> {
        let Scope { names, prefix, .. } = &self.names.scopes[part];
        if let Some(&binding) = names.get(&key) {
            return Ok(binding);
        }
        let offered = names.iter().filter(|(_, binding)| !self.names.bindings[**binding].is_port());
        let known: Vec<String> = offered.map(|(name, _)| name.clone()).collect();
        let (owner, advice) = (prefix.trim_end_matches('.'), suggest(&key, known.iter().map(String::as_str)));
        let message = format!("`{owner}` has no `{key}`{advice}");
        self.offer_names(span, Category::Member, &[part]);
        Err(self.error(span, message))
    }
}
