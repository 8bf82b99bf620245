//! Conditions that a model's values must meet.

use flatmech_layout::Text;

use super::Checker;
use super::checked::Requirement;
use crate::ids::ScopeId;
use crate::load::LIBRARY;
use crate::resolve::{Checked, Origin, Scoped};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{Expr, Statement, StatementKind};
use crate::term::Term;

impl<'a> Checker<'a> {
    fn requirement(&self, holds: Term<'a>, span: Span, owner: &str, message: &str) -> Requirement<'a> {
        let owner = if owner.is_empty() {
            self.resolver.names.scopes[self.resolver.scope].prefix.trim_end_matches('.')
        } else {
            owner
        };
        let description = flatmech_layout::Requirement { owner: Text::copy(owner), message: Text::copy(message) };
        let diagnostic = Diagnostic::new(self.resolver.shown_at(span), description.to_string());
        Requirement { holds, diagnostic, description }
    }

    /// Demands a condition of a named owner, or with an empty name, of the current part.
    pub(super) fn require(&mut self, holds: Term<'a>, span: Span, owner: &str, message: &str) {
        if holds.literal() != Some(1.0) {
            self.drafts.requirements.push(self.requirement(holds, span, owner, message));
        }
    }

    /// The user's field that a component's condition is about, or else the condition itself.
    fn culprit(&self, scope: ScopeId, expr: &'a Expr) -> Option<Span> {
        let mut names = Vec::new();
        expr.names(&mut names);
        let given = names.into_iter().find_map(|name| {
            match self.resolver.names.bindings
                [*self.resolver.names.scopes[self.resolver.names.home(scope)].names.get(name)?]
            .origin
            {
                Origin::Definition(_, given) => given,
                _ => None,
            }
        });
        given
            .and_then(|given| self.culprit(given.scope, given.syntax))
            .or((expr.span.file != LIBRARY).then_some(expr.span))
    }

    fn condition(&mut self, statement: &'a Statement) -> Checked<()> {
        let StatementKind::Require { condition, message, binding } = &statement.kind else { return Ok(()) };
        let holds = self.truth(condition)?;
        let span = self.culprit(self.resolver.scope, condition).unwrap_or(condition.span);
        match binding {
            true => self.require(holds, span, "", message),
            false => self.drafts.expectations.push(self.requirement(holds, span, "", message)),
        }
        Ok(())
    }

    pub(super) fn check_conditions(&mut self, conditions: Vec<Scoped<'a, Statement>>) {
        for Scoped { scope, syntax } in conditions {
            self.within(scope, |this| this.condition(syntax)).ok();
        }
    }
}
