//! Conditions that a model's values must meet.

use flatmech_layout::Text;

use super::Checker;
use super::checked::{Requirement, Watch};
use crate::load::LIBRARY;
use crate::expand::{Scoped};
use crate::feedback::{Checked};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{Demand, Expr, ExprKind, Operator, Statement, StatementKind};
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    fn requirement(&self, holds: Term<'a>, span: Span, owner: &str, message: &str) -> Requirement<'a> {
        let owner = if owner.is_empty() { self.names.part_name(self.scope) } else { owner };
        let description = flatmech_layout::Requirement { owner: Text::copy(owner), message: Text::copy(message) };
        let diagnostic = Diagnostic::new(self.reporter.shown_at(span), description.to_string());
        Requirement { holds, is_stated: false, diagnostic, description }
    }

    /// Demands a condition of a named owner, or with an empty name, of the current part.
    pub(super) fn require(&mut self, holds: Term<'a>, span: Span, owner: &str, message: &str) {
        if holds.literal() != Some(1.0) {
            self.drafts.requirements.push(self.requirement(holds, span, owner, message));
        }
    }

    /// The same for a condition that has no name of its own, so that a run which breaks it can tell where it stands.
    pub(super) fn require_with_line(&mut self, holds: Term<'a>, span: Span, message: &str) {
        if holds.literal() != Some(1.0) {
            let mut requirement = self.requirement(holds, span, "", message);
            if let Some(line) = self.names.line_of(span) {
                requirement.description.message = Text::copy(&format!("{message}, at {line}"));
            }
            self.drafts.requirements.push(requirement);
        }
    }

    /// Warns, once, of something that the model does not ask for.
    pub(super) fn caution(&mut self, span: Span, owner: &str, message: &str) {
        let unmet = self.requirement(Term::Literal(0.0), span, owner, message);
        if self.drafts.expectations.iter().all(|known| known.diagnostic.message != unmet.diagnostic.message) {
            self.drafts.expectations.push(unmet);
        }
    }

    fn condition(&mut self, statement: &'a Statement) -> Checked<()> {
        let (condition, message, demand) = match &statement.kind {
            StatementKind::Require { condition, message, demand: Demand::Watch } => {
                return self.watch(condition, message);
            }
            StatementKind::Require { condition, message, demand } => (condition, message, demand),
            StatementKind::When(condition, assignments) => return self.when(condition, assignments),
            StatementKind::Stop(condition) => return self.stop(condition),
            StatementKind::Study(study) => return self.study(study, &statement.doc),
            _ => return Ok(()),
        };
        let holds = self.truth(condition)?;
        let span = self.names.culprit(self.scope, condition).unwrap_or(condition.span);
        match demand {
            Demand::Require if holds.literal() == Some(1.0) => {}
            Demand::Require => {
                let is_stated = statement.span.file != LIBRARY;
                self.drafts.requirements.push(Requirement { is_stated, ..self.requirement(holds, span, "", message) });
            }
            _ => self.drafts.expectations.push(self.requirement(holds, span, "", message)),
        }
        Ok(())
    }

    /// It takes a comparison and not just any condition, so that the warning can tell how bad things got.
    fn watch(&mut self, condition: &'a Expr, message: &str) -> Checked<()> {
        use Operator::{AtLeast, AtMost, Greater, Less};
        let ExprKind::Binary(operator @ (Less | AtMost | Greater | AtLeast), sides) = &condition.kind else {
            let complaint = "`watch` takes one comparison of a value with its limit, such as `line.pressure < 250 bar`";
            return Err(self.error(condition.span, complaint));
        };
        let (left, right) = (self.any_number(&sides[0]), self.any_number(&sides[1]));
        let ((value, first), (limit, second)) = (left?, right?);
        let dimension = self.agree(first, second, sides[1].span, "both sides of a comparison")?.unwrap_or_default();
        let owner: String = match (self.names.part_name(self.scope), &sides[0].kind) {
            ("", ExprKind::Name(_) | ExprKind::Member(..)) => {
                self.names.text(sides[0].span).split_whitespace().collect()
            }
            (part, _) => part.to_owned(),
        };
        let excess = if matches!(operator, Less | AtMost) { value - limit } else { limit - value };
        self.marker.mark_bends([excess], condition.span);
        if excess.literal().is_none_or(|excess| excess > 0.0) {
            self.drafts.watches.push(Watch::stated(&owner, message, (value, dimension), excess));
        }
        Ok(())
    }

    pub(super) fn check_conditions(&mut self, conditions: Vec<Scoped<'a, Statement>>) {
        for Scoped { scope, syntax } in conditions {
            self.within(scope, |this| this.condition(syntax)).ok();
        }
    }
}
