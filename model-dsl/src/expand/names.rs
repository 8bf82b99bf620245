//! The tables that expanding fills.

use std::collections::BTreeMap;
use std::path::Path;

use crate::feedback::Caller;
use crate::ids::{BindingId, IdVec, ScopeId};
use crate::resolve::{PortKind, References};
use crate::source::{Diagnostic, File, Located, Span};
use crate::syntax::ast::{Construct, Definition, Expr, Field, Setting};

/// The scope of the model's own statements.
pub const MODEL: ScopeId = ScopeId(0);
/// The empty scope around each `function`, which therefore sees only its arguments.
pub const FUNCTIONS: ScopeId = ScopeId(1);
/// Leads a sensor's name in its scope, so that it may share the name of the output that it measures.
pub const SENSOR: &str = "sensor ";

/// A piece of syntax, with the scope that its names belong to.
pub struct Scoped<'a, T: ?Sized> {
    pub scope: ScopeId,
    pub syntax: &'a T,
}

impl<T: ?Sized> Clone for Scoped<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Scoped<'_, T> {}

/// The part that a scope is the inside of.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub construct: &'a Construct,
    /// Where the component is defined, which tells components apart.
    pub component: Span,
    /// Where the part is declared.
    pub outer: ScopeId,
    /// Whether it is a whole model, which stands on a frame in place of the ground.
    pub is_model: bool,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub names: BTreeMap<String, BindingId>,
    /// The scope around a loop's body. A part has none: it sees nothing outside.
    pub parent: Option<ScopeId>,
    pub instance: Option<Instance<'a>>,
    pub caller: Option<Caller>,
    /// What stands before and after its names in messages, as in `boom.pin[2]`.
    pub prefix: String,
    pub suffix: String,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// A statement, with what the part's fields give for it.
    Definition(&'a Definition, Option<Scoped<'a, Expr>>),
    /// A port, with its argument. It has no kind if the component names an unknown one.
    Port(Option<PortKind>, Scoped<'a, Expr>),
    /// The counter of a `for`, in one round.
    Counter(usize),
    /// The item of a list, in one round of a `for`.
    Item(Scoped<'a, Expr>, usize),
}

pub struct Binding<'a> {
    /// The full name.
    pub name: String,
    pub span: Span,
    pub doc: &'a str,
    pub scope: ScopeId,
    pub origin: Origin<'a>,
    /// A part's own scope, once it has been expanded.
    pub inside: Option<ScopeId>,
    /// Whether it is a part's field that the model has asked for as a parameter.
    pub is_exposed: bool,
}

impl<'a> Binding<'a> {
    pub fn definition(&self) -> Option<&'a Definition> {
        if let Origin::Definition(definition, _) = self.origin { Some(definition) } else { None }
    }

    pub fn is_port(&self) -> bool {
        matches!(self.origin, Origin::Port(..))
    }
}

/// The statements that a model makes once, each with its keyword's span. The last of a kind holds, as those of
/// included files come before those of the file that includes them.
#[derive(Default)]
pub struct Settings<'a> {
    pub gravity: Vec<(Span, &'a Expr)>,
    pub terrain: Vec<(Span, &'a [Field])>,
    pub fluid: Vec<(Span, &'a [Field])>,
    pub solver: Vec<(Span, &'a [Field])>,
    pub cycle: Vec<(Span, &'a [Field])>,
    pub at_rest: Vec<(Span, ())>,
}

impl<'a> Settings<'a> {
    /// Adds a statement, and tells whether its file has already made one of that kind.
    pub(super) fn add(&mut self, span: Span, setting: &'a Setting) -> bool {
        fn add<T>(list: &mut Vec<(Span, T)>, span: Span, content: T) -> bool {
            let repeated = list.last().is_some_and(|last| last.0.file == span.file);
            list.push((span, content));
            repeated
        }
        match setting {
            Setting::Gravity(vector) => add(&mut self.gravity, span, vector),
            Setting::Terrain(fields) => add(&mut self.terrain, span, fields),
            Setting::Fluid(fields) => add(&mut self.fluid, span, fields),
            Setting::Solver(fields) => add(&mut self.solver, span, fields),
            Setting::Cycle(fields) => add(&mut self.cycle, span, fields),
            Setting::AtRest => add(&mut self.at_rest, span, ()),
        }
    }
}

pub struct Names<'a> {
    pub files: &'a [File],
    pub references: References<'a>,
    pub scopes: IdVec<ScopeId, Scope<'a>>,
    pub bindings: IdVec<BindingId, Binding<'a>>,
    pub settings: Settings<'a>,
}

impl<'a> Names<'a> {
    pub(super) fn new(files: &'a [File], references: References<'a>) -> Self {
        let scopes = IdVec::from_iter([Scope::default(), Scope::default()]);
        Self { files, references, scopes, bindings: IdVec::default(), settings: Settings::default() }
    }

    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The model's or the part's scope that holds this one.
    pub fn home(&self, scope: ScopeId) -> ScopeId {
        self.enclosing(scope).last().unwrap_or(scope)
    }

    pub fn instance_of(&self, scope: ScopeId) -> Option<Instance<'a>> {
        self.scopes[self.home(scope)].instance
    }

    /// Whether a scope's parameters and inputs are the model's own: those at its top, and those of a whole model in it.
    pub fn is_in_model(&self, scope: ScopeId) -> bool {
        self.instance_of(scope).is_none_or(|instance| instance.is_model)
    }

    /// The port that stands for the ground in a scope, if that lies in a whole model that is a part.
    pub fn mount_of(&self, scope: ScopeId) -> Option<BindingId> {
        let outward =
            std::iter::successors(Some(self.home(scope)), |&part| Some(self.home(self.instance_of(part)?.outer)));
        outward
            .map(|part| &self.scopes[part])
            .find(|part| part.instance.is_some_and(|it| it.is_model))?
            .names
            .get("ground")
            .copied()
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.files[span.file].text[span.start..span.end]
    }

    /// A place as `pump.csv:3`, unless its text is no file, as the library and a macro's are not. It leaves out the
    /// folder, so that generated code is the same wherever it is made.
    pub fn line_of(&self, span: Span) -> Option<String> {
        let place = Diagnostic::new(span, "");
        let Located { path, line, .. } = place.locate(self.files);
        let name = Path::new(path).file_name().filter(|_| !path.starts_with('<'))?;
        Some(format!("{}:{line}", name.display()))
    }

    pub fn caller(&self, scope: ScopeId) -> Option<&Caller> {
        self.scopes[self.home(scope)].caller.as_ref()
    }

    /// The scope that holds a name which is declared in this one. One with an index belongs to the whole model or part.
    pub(super) fn owner(&self, scope: ScopeId, key: &str) -> ScopeId {
        if key.ends_with(']') { self.home(scope) } else { scope }
    }

    /// The full name that it gets.
    pub fn path_of(&self, scope: ScopeId, key: &str) -> String {
        let Scope { prefix, suffix, .. } = &self.scopes[self.owner(scope, key)];
        format!("{prefix}{key}{suffix}")
    }

    pub(super) fn add(
        &mut self,
        scope: ScopeId,
        key: String,
        span: Span,
        doc: &'a str,
        origin: Origin<'a>,
    ) -> BindingId {
        let (name, owner) = (self.path_of(scope, &key), self.owner(scope, &key));
        let binding = self.bindings.push(Binding { name, span, doc, scope, origin, inside: None, is_exposed: false });
        self.scopes[owner].names.insert(key, binding);
        binding
    }

    /// The name of the part that a scope lies in; empty outside any.
    pub fn part_name(&self, scope: ScopeId) -> &str {
        self.scopes[scope].prefix.trim_end_matches('.')
    }
}

/// A name as scopes hold it, with its index worked out.
pub fn key(name: &str, index: Option<usize>) -> String {
    index.map_or_else(|| name.to_owned(), |index| format!("{name}[{index}]"))
}
