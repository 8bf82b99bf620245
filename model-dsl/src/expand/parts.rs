//! Gives each part a scope, and declares its ports and its statements there.

use super::names::{Instance, Scope};
use super::{Expander, Origin, Scoped};
use crate::feedback::{Caller, Checked};
use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::resolve::{Kind, Part};
use crate::source::Span;
use crate::syntax::ast::{Construct, Definition, StatementKind, Word};

impl<'a> Expander<'_, 'a> {
    pub(super) fn instantiate(&mut self, binding: BindingId, construct: &'a Construct) -> Checked<ScopeId> {
        let (references, caller, outer) = (&self.names.references, self.names.caller(self.scope), self.scope);
        let reported = self.feedback.reporter(caller).raise(references.faults(construct.kind.span));
        let Part { kind, ports } = references.part(construct).cloned().ok_or(reported)?;
        let caller = Some(Caller::of_part(&construct.kind, caller));
        self.check_nesting(&construct.kind, kind.defined())?;

        let is_model = matches!(kind, Kind::Model { .. });
        let instance = Some(Instance { construct, component: kind.defined(), outer, is_model });
        let prefix = format!("{}.", self.names.bindings[binding].name);
        let inside = self.names.scopes.push(Scope { instance, caller, prefix, ..Scope::default() });
        let ports =
            ports.into_iter().map(|(name, kind, syntax)| (name, Origin::Port(kind, Scoped { scope: outer, syntax })));
        self.within(inside, |this| {
            match kind {
                Kind::Component(component) => {
                    ports.for_each(|(name, origin)| _ = this.bind_word(&name, origin));
                    this.declare_all(&component.body)?;
                }
                // Its one port takes the place of the built-in ground, and its fields are new values for its parameters.
                Kind::Model { file, .. } => {
                    ports.for_each(|(name, origin)| _ = this.names.add(inside, name.text, name.span, "", origin));
                    for field in &construct.fields {
                        let path = Word {
                            text: this.within(outer, |this| this.key(&field.name))?,
                            span: field.name.word.span,
                        };
                        this.note_value(&path, Scoped { scope: outer, syntax: &field.value });
                    }
                    this.declare_file(file, &mut Vec::new());
                }
            }
            Ok(inside)
        })
    }

    /// Refuses a part that would lie inside itself, or too deep. `defined` is where its kind is.
    fn check_nesting(&mut self, kind: &Word, defined: Span) -> Checked<()> {
        let names = &self.names;
        let around =
            Vec::from_iter(std::iter::successors(names.instance_of(self.scope), |it| names.instance_of(it.outer)));
        if around.iter().any(|instance| instance.component == defined) {
            return Err(self.error(kind.span, format!("the component `{}` contains itself", kind.text)));
        }
        if around.len() >= limits::NESTING {
            return Err(self.error(kind.span, format!("parts are nested deeper than {} levels", limits::NESTING)));
        }
        Ok(())
    }

    /// Makes a parameter of the model of each field that a component's study changes, unless its part gives that.
    pub(super) fn expose_studied_fields(&mut self) {
        for &Scoped { scope, syntax } in &self.unnamed.conditions {
            let StatementKind::Study(study) = &syntax.kind else { continue };
            for target in study.varied() {
                if let Some(field) = self.names.binding_named(scope, target)
                    && !self.names.is_in_model(scope)
                    && matches!(self.names.bindings[field].origin, Origin::Definition(Definition::Param(..), None))
                {
                    self.names.bindings[field].is_exposed = true;
                }
            }
        }
    }
}
