//! What the check asks about parts and their names. None of it needs a value.

use super::{Binding, MODEL, Names, Origin};
use crate::ids::{BindingId, ScopeId};
use crate::load::LIBRARY;
use crate::source::{Span, is_built_in};
use crate::syntax::ast::{Definition, Expr};

impl<'a> Names<'a> {
    /// The parts that a scope lies in, from the outermost.
    pub fn parts_around(&self, scope: ScopeId) -> Vec<ScopeId> {
        let outward = std::iter::successors(Some(self.home(scope)), |&part| {
            self.instance_of(part).map(|instance| self.home(instance.outer))
        });
        let mut parts: Vec<ScopeId> = outward.filter(|&part| part != MODEL).collect();
        parts.reverse();
        parts
    }

    pub fn is_from_library(&self, part: ScopeId) -> bool {
        self.instance_of(part).is_some_and(|instance| instance.component.file == LIBRARY)
    }

    /// The inside of each part of a kind that the library has.
    pub fn library_parts(&self, kind: &str) -> Vec<ScopeId> {
        let scopes = self.scopes.entries().filter(|(_, scope)| {
            scope.instance.is_some_and(|part| part.component.file == LIBRARY && part.construct.kind.text == kind)
        });
        scopes.map(|(id, _)| id).collect()
    }

    /// The user's field that a component's condition is about, or else the condition itself.
    pub fn culprit(&self, scope: ScopeId, expr: &'a Expr) -> Option<Span> {
        let mut names = Vec::new();
        expr.names(&mut names);
        let given = names.into_iter().find_map(|name| {
            match self.bindings[*self.scopes[self.home(scope)].names.get(name)?].origin {
                Origin::Definition(_, given) => given,
                _ => None,
            }
        });
        given
            .and_then(|given| self.culprit(given.scope, given.syntax))
            .or((expr.span.file != LIBRARY).then_some(expr.span))
    }

    /// Whether a part's field is a parameter of the model. A `guess` is one, as the start can solve only for those.
    pub fn is_exposed(&self, binding: BindingId) -> bool {
        let Binding { scope, origin, is_exposed, .. } = self.bindings[binding];
        let Origin::Definition(Definition::Param(_, default, _), given) = origin else { return false };
        let value = given.map(|given| given.syntax).or(default.as_ref());
        is_exposed || !self.is_in_model(scope) && value.is_some_and(|value| value.without_guess().1)
    }

    pub fn is_users(&self, span: Span) -> bool {
        span.file != LIBRARY && !is_built_in(&self.files[span.file].path)
    }

    /// A field as it is written. Nothing is evaluated, so the others are free to read a pressure.
    pub fn fluid_field(&self, name: &str) -> Option<&'a Expr> {
        let &(_, fields) = self.settings.fluid.last()?;
        fields.iter().find(|field| field.name.word.text == name).map(|field| &field.value)
    }
}
