//! The tables that resolving fills.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::ids::{BindingId, IdVec, ScopeId};
use crate::load::LIBRARY;
use crate::source::{Diagnostic, File, Located, Span};
use crate::syntax::ast::{Component, Construct, Definition, Expr, Field, Setting};

/// The scope of the model's own statements.
pub const MODEL: ScopeId = ScopeId(0);
/// The empty scope around each `function`, which therefore sees only its arguments.
pub const FUNCTIONS: ScopeId = ScopeId(1);
/// The name of the frame on which a whole model stands, where it is a part.
pub const MOUNT: &str = "base";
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
    /// The indexed names that have been read together as a list, and so can take no more members.
    pub closed: BTreeSet<String>,
    /// The scope around a loop's body or a function's. A part has none: it sees nothing outside.
    pub parent: Option<ScopeId>,
    pub instance: Option<Instance<'a>>,
    /// What stands before and after its names in messages, as in `boom.pin[2]`.
    pub prefix: String,
    pub suffix: String,
}

#[derive(Clone, Copy)]
pub enum PortKind {
    Volume,
    Axis,
    Frame,
    Solid,
    /// A list of solids, or one alone.
    Solids,
}

impl PortKind {
    pub const NAMED: [(&str, Self); 5] = [
        ("volume", Self::Volume),
        ("axis", Self::Axis),
        ("frame", Self::Frame),
        ("solid", Self::Solid),
        ("solids", Self::Solids),
    ];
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
    /// A function's argument, in one call.
    Argument,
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
    /// Whether it is a part's field that has been made a parameter of the model.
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
    /// The library's components, those of the files that come with flatmech, and the model's own. Each hide those before.
    pub components: [BTreeMap<&'a str, &'a Component>; 3],
    /// The closure of each `function`.
    pub functions: BTreeMap<&'a str, &'a Expr>,
    pub scopes: IdVec<ScopeId, Scope<'a>>,
    pub bindings: IdVec<BindingId, Binding<'a>>,
    pub settings: Settings<'a>,
}

impl<'a> Names<'a> {
    pub(super) fn new(files: &'a [File]) -> Self {
        let scopes = IdVec::from_iter([Scope::default(), Scope::default()]);
        Self {
            files,
            components: Default::default(),
            functions: BTreeMap::new(),
            scopes,
            bindings: IdVec::default(),
            settings: Settings::default(),
        }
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

    pub(super) fn diagnostic(&self, mut scope: ScopeId, mut span: Span, mut message: String) -> Diagnostic {
        while let Some(instance) = self.instance_of(scope).filter(|_| span.file == LIBRARY) {
            (span, scope) = (instance.construct.kind.span, instance.outer);
            message = format!("in `{}`: {message}", instance.construct.kind.text);
        }
        Diagnostic::new(span, message)
    }
}
