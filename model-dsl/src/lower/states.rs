//! The equations of pressures, works and other first-order states, and of sampled signals.

use super::forces::Forces;
use crate::check::checked::{CheckedModel, Flow, Oil, Sample};
use crate::ids::{IdVec, StateId};
use crate::model::Leaf;
use crate::scalar::{Scalar, Unary};
use crate::symbols::Symbols;
use crate::term::Term;

/// The least oil, in cubic metres, that a volume holds when its pistons have pushed all out.
const FILM: f64 = 1e-9;
/// The share of a period that lets a step which lands on it, but for round-off, take the sample.
const SAMPLE_MARGIN: f64 = 1e-6;

/// A state's equation: `capacity * rate = inflow`.
pub struct Balance<'a> {
    pub capacity: Term<'a>,
    pub inflow: Term<'a>,
}

pub type Balances<'a> = IdVec<StateId, Balance<'a>>;

pub fn balances<'a>(model: &CheckedModel<'a>, forces: &Forces<'a>, symbols: &mut Symbols<'a>) -> Balances<'a> {
    let mut balances =
        model.states.map(|state| Balance { capacity: Term::one(), inflow: state.rate.unwrap_or(Term::zero()) });
    for &(work, power) in &forces.powers {
        balances[work].inflow = balances[work].inflow + power;
    }
    let mut inflows = model.volumes.map(|_| Term::zero());
    for &Flow { ends: [from, to], rate, .. } in &model.flows {
        inflows[from] = inflows[from] - rate;
        inflows[to] = inflows[to] + rate;
    }
    for (id, volume) in model.volumes.entries() {
        if let Some(oil) = &volume.oil {
            balances[oil.state] = continuity(oil, symbols.state(oil.state), inflows[id]);
        }
    }
    balances
}

/// The continuity equation of a lumped volume: what flows in compresses the oil, widens the walls, or fills the
/// room that the chambers make.
fn continuity<'a>(oil: &Oil<'a>, state: Term<'a>, inflow: Term<'a>) -> Balance<'a> {
    let (mut size, mut walls) = (oil.own.size.max(Term::Literal(FILM)), oil.own.size * oil.own.wall_compliance);
    let (mut by_state, mut by_time) = (Term::zero(), Term::zero());
    for chamber in &oil.chambers {
        let added = chamber.space.size.max(Term::zero());
        (size, walls) = (size + added, walls + added * chamber.space.wall_compliance);
        (by_state, by_time) = (by_state + chamber.by_state, by_time + chamber.by_time);
    }
    let (capacity, filling) = match oil.aeration {
        Some(aeration) => (aeration.capacity(state, size, oil.compressibility, walls), aeration.filling(state)),
        None => (size * oil.compressibility + walls, Term::one()),
    };
    Balance { capacity: capacity + filling * by_state, inflow: inflow - filling * by_time }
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
