//! The equations of pressures, works and other first-order states, and of sampled signals.

use super::circuit::{continuity, inflows};
use super::forces::Forces;
use crate::check::checked::{CheckedModel, Sample};
use crate::ids::{IdVec, StateId};
use crate::model::Leaf;
use crate::scalar::{Scalar, Unary};
use crate::symbols::Symbols;
use crate::term::Term;

/// The share of a period that lets a step which lands on it, but for round-off, take the sample.
const SAMPLE_MARGIN: f64 = 1e-6;

/// A state's equation: `capacity * rate = inflow`.
pub struct Balance<'a> {
    pub capacity: Term<'a>,
    pub inflow: Term<'a>,
}

pub type Balances<'a> = IdVec<StateId, Balance<'a>>;

pub fn balances<'a>(model: &CheckedModel<'a>, forces: &Forces<'a>) -> Balances<'a> {
    let mut balances =
        model.states.map(|state| Balance { capacity: Term::one(), inflow: state.rate.unwrap_or(Term::zero()) });
    for &(work, power) in &forces.powers {
        balances[work].inflow = balances[work].inflow + power;
    }
    let inflows = inflows(&model.circuit);
    for (id, volume) in model.circuit.volumes.entries() {
        if let Some(oil) = &volume.oil {
            balances[oil.state] = continuity(&model.circuit, volume, oil, inflows[id]);
        }
    }
    balances
}

/// For each sampled signal, the value that it holds from now on, and the time of its next sample.
pub fn next_samples<'a>(model: &CheckedModel<'a>, symbols: &mut Symbols<'a>) -> Vec<Term<'a>> {
    let mut held = Vec::new();
    for (index, &Sample { value, period, .. }) in model.samples.iter().enumerate() {
        let [old, next] = [0, 1].map(|k| symbols.leaf(Leaf::Sample(2 * index + k)));
        let periods = symbols.leaf(Leaf::Time) / period + Term::Literal(SAMPLE_MARGIN);
        let following = (periods.unary(Unary::Floor) + Term::one()) * period;
        held.extend([(periods * period).if_less(next, old, value), following]);
    }
    held
}
