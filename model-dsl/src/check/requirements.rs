//! Conditions that a model's values must meet.

use flatmech_layout::Text;

use super::drafts::{Requirement, Scoped};
use super::scope::Origin;
use super::{Checked, Checker};
use crate::graph::Reads;
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::source::Span;
use crate::syntax::ast::{Expr, Statement, StatementKind};
use crate::term::Term;

impl<'a> Checker<'a> {
    fn requirement(&self, holds: Term<'a>, span: Span, owner: &str, message: &str) -> Requirement<'a> {
        let owner = if owner.is_empty() { self.scopes[self.scope].prefix.trim_end_matches('.') } else { owner };
        let description = flatmech_layout::Requirement { owner: Text::copy(owner), message: Text::copy(message) };
        let mut diagnostic = self.diagnostic(span, String::new());
        diagnostic.message = description.to_string();
        Requirement { holds, diagnostic, description }
    }

    /// Demands a condition of a named owner, or with an empty name, of the current part.
    pub(super) fn require(&mut self, holds: Term<'a>, span: Span, owner: &str, message: &str) {
        if holds.literal() != Some(1.0) {
            self.drafts.requirements.push(self.requirement(holds, span, owner, message));
        }
    }

    /// The user's field that a component's condition is about, or else the condition itself.
    fn culprit(&self, scope: usize, expr: &'a Expr) -> Option<Span> {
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

    fn condition(&mut self, statement: &'a Statement) -> Checked<()> {
        let StatementKind::Require { condition, message, binding } = &statement.kind else { return Ok(()) };
        let holds = self.truth(condition)?;
        let span = self.culprit(self.scope, condition).unwrap_or(condition.span);
        match binding {
            true => self.require(holds, span, "", message),
            false => self.drafts.expectations.push(self.requirement(holds, span, "", message)),
        }
        Ok(())
    }

    pub(super) fn check_conditions(&mut self) {
        for Scoped { scope, syntax } in std::mem::take(&mut self.drafts.conditions) {
            self.within(scope, |this| this.condition(syntax)).ok();
        }
    }

    /// The value of every node at the default parameters and inputs; NaN if it needs more.
    pub(super) fn defaults(&self) -> Vec<f64> {
        self.graph.nodes().evaluate(|number| match self.leaves[number as usize] {
            Leaf::Param(index) => self.drafts.params[index].variable.default,
            Leaf::Input(index) => self.drafts.inputs[index].variable.default,
            _ => f64::NAN,
        })
    }

    /// Reports each requirement that the default parameters break.
    pub(super) fn check_defaults(&mut self) {
        let decided =
            self.drafts.requirements.iter().filter(|requirement| requirement.holds.reads().only(Reads::PARAM));
        let decided: Vec<_> =
            decided.map(|requirement| (self.graph.id(requirement.holds), requirement.diagnostic.clone())).collect();
        let values = self.defaults();
        for (_, diagnostic) in decided.into_iter().filter(|(holds, _)| values[holds.index()] < 0.5) {
            self.error(diagnostic.span, diagnostic.message);
        }
    }

    /// The index of the first requirement that fails among those chosen, or -1.
    pub(super) fn first_failure(&self, chosen: impl Fn(Reads) -> bool) -> Term<'a> {
        let numbered = self
            .drafts
            .requirements
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, requirement)| chosen(requirement.holds.reads()));
        numbered.fold(Term::Literal(-1.0), |later, (index, requirement)| {
            requirement.holds.choose(later, Term::Literal(index as f64))
        })
    }
}
