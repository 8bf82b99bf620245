//! Derivatives of laws, for the oil that a chamber displaces and the speed that a drive asks for.

use std::collections::HashMap;

use flatmech_layout::Role;

use super::states;
use crate::check::Checker;
use crate::feedback::Checked;
use crate::ids::StateId;
use crate::model::Leaf;
use crate::source::Span;
use crate::term::Term;

/// The derivative in the direction that `slope` gives for each leaf.
pub fn derivative<'a>(
    checker: &mut Checker<'_, 'a>,
    term: Term<'a>,
    span: Span,
    mut slope: impl FnMut(&mut Checker<'_, 'a>, Leaf) -> Checked<Term<'a>>,
) -> Checked<Term<'a>> {
    checker.spend(checker.symbols.nodes_under([term]).len(), span)?;
    let slopes = checker.symbols.leaves_of([term]).into_iter().map(|leaf| Ok((leaf, slope(checker, leaf)?)));
    let slopes = slopes.collect::<Checked<HashMap<Leaf, Term<'a>>>>()?;
    Ok(checker.symbols.derivative(term, &slopes))
}

pub fn partial<'a>(checker: &mut Checker<'_, 'a>, term: Term<'a>, by: Leaf, span: Span) -> Checked<Term<'a>> {
    derivative(checker, term, span, |_, leaf| Ok(Term::Literal(f64::from(leaf == by))))
}

/// The derivative in time. Inputs and samples are held during a step, so they add nothing.
pub fn rate<'a>(checker: &mut Checker<'_, 'a>, term: Term<'a>, span: Span, what: &str) -> Checked<Term<'a>> {
    derivative(checker, term, span, |checker, leaf| rate_of_leaf(checker, leaf, span, what))
}

pub fn rate_of_leaf<'a>(checker: &mut Checker<'_, 'a>, leaf: Leaf, span: Span, what: &str) -> Checked<Term<'a>> {
    if let Some(rate) = checker.symbols.rate_of(leaf) {
        return Ok(rate);
    }
    Ok(match leaf {
        Leaf::State(index) if checker.drafts.states[StateId(index)].role == Role::State && checker.drafts.connected => {
            states::der(checker, StateId(index), span)?
        }
        _ => {
            let message =
                format!("{what} is differentiated in time, so it can follow only time, positions, speeds and `state`s");
            return Err(checker.error(span, message));
        }
    })
}
