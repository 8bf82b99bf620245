//! Conditions that a model's values must meet.

use flatmech_layout::Text;

use crate::check::Checker;
use crate::check::checked::Requirement;
use crate::source::{Diagnostic, Span};
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    pub fn requirement(&self, holds: Term<'a>, span: Span, owner: &str, message: &str) -> Requirement<'a> {
        let owner = if owner.is_empty() { self.names.part_name(self.scope) } else { owner };
        let description = flatmech_layout::Requirement { owner: Text::copy(owner), message: Text::copy(message) };
        let diagnostic = Diagnostic::new(self.reporter.shown_at(span), description.to_string());
        Requirement { holds, is_stated: false, diagnostic, description }
    }

    /// Demands a condition of a named owner, or with an empty name, of the current part.
    pub fn require(&mut self, holds: Term<'a>, span: Span, owner: &str, message: &str) {
        if holds.literal() != Some(1.0) {
            self.drafts.requirements.push(self.requirement(holds, span, owner, message));
        }
    }

    /// The same for a condition that has no name of its own, so that a run which breaks it can tell where it stands.
    pub fn require_with_line(&mut self, holds: Term<'a>, span: Span, message: &str) {
        if holds.literal() != Some(1.0) {
            let mut requirement = self.requirement(holds, span, "", message);
            if let Some(line) = self.names.line_of(span) {
                requirement.description.message = Text::copy(&format!("{message}, at {line}"));
            }
            self.drafts.requirements.push(requirement);
        }
    }

    /// Warns, once, of something that the model does not ask for.
    pub fn caution(&mut self, span: Span, owner: &str, message: &str) {
        let unmet = self.requirement(Term::Literal(0.0), span, owner, message);
        if self.drafts.expectations.iter().all(|known| known.diagnostic.message != unmet.diagnostic.message) {
            self.drafts.expectations.push(unmet);
        }
    }
}
