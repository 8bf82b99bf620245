//! Derivatives of laws, for the oil that a chamber displaces and the speed that a drive asks for.

use std::collections::HashMap;

use flatmech_layout::Role;

use super::Checker;
use crate::ids::StateId;
use crate::model::Leaf;
use crate::feedback::{Checked};
use crate::source::Span;
use crate::term::Term;

impl<'a> Checker<'_, 'a> {
    /// The derivative in the direction that `slope` gives for each leaf.
    pub(super) fn derivative(
        &mut self,
        term: Term<'a>,
        span: Span,
        mut slope: impl FnMut(&mut Self, Leaf) -> Checked<Term<'a>>,
    ) -> Checked<Term<'a>> {
        self.spend(self.symbols.nodes_under([term]).len(), span)?;
        let slopes = self.symbols.leaves_of([term]).into_iter().map(|leaf| Ok((leaf, slope(self, leaf)?)));
        let slopes = slopes.collect::<Checked<HashMap<Leaf, Term<'a>>>>()?;
        Ok(self.symbols.derivative(term, &slopes))
    }

    pub(super) fn partial(&mut self, term: Term<'a>, by: Leaf, span: Span) -> Checked<Term<'a>> {
        self.derivative(term, span, |_, leaf| Ok(Term::Literal(f64::from(leaf == by))))
    }

    /// The derivative in time. Inputs and samples are held during a step, so they add nothing.
    pub(super) fn rate(&mut self, term: Term<'a>, span: Span, what: &str) -> Checked<Term<'a>> {
        self.derivative(term, span, |this, leaf| this.rate_of_leaf(leaf, span, what))
    }

    pub(super) fn rate_of_leaf(&mut self, leaf: Leaf, span: Span, what: &str) -> Checked<Term<'a>> {
        if let Some(rate) = self.symbols.rate_of(leaf) {
            return Ok(rate);
        }
        Ok(match leaf {
            Leaf::State(index) if self.drafts.states[StateId(index)].role == Role::State && self.drafts.connected => {
                self.der(StateId(index), span)?
            }
            _ => {
                let message = format!(
                    "{what} is differentiated in time, so it can follow only time, positions, speeds and `state`s"
                );
                return Err(self.error(span, message));
            }
        })
    }
}
