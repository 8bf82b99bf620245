//! What parts say of their own energy, and the heat that the circuit makes.

use std::collections::BTreeSet;

use super::volumes;
use crate::check::Checker;
use crate::check::drafts::Drafts;
use crate::check::library::parts;
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::expand::MODEL;
use crate::feedback::Checked;
use crate::ids::ScopeId;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;

impl<'a> Drafts<'a> {
    /// The scope of each flow, with its number, and of each chamber.
    fn oil_users(&self) -> Vec<(ScopeId, Option<usize>)> {
        let flows = self.flows.iter().enumerate().map(|(index, flow)| (flow.rate.scope, Some(index)));
        let chambers = self.volumes.iter().flat_map(|volume| &volume.chambers);
        flows.chain(chambers.map(|chamber| (chamber.1.scope, None))).collect()
    }
}

/// Whether a part that states no `loss` has one all the same.
pub fn may_lose_in_oil(checker: &Checker<'_, '_>, part: ScopeId) -> bool {
    !checker.drafts.connected
        || checker.drafts.oil_users().iter().any(|user| checker.names.parts_around(user.0).contains(&part))
}

/// The power that turns into heat in the hydraulic parts and the flows within a part, or within the whole model.
pub fn loss_in_oil<'a>(checker: &mut Checker<'_, 'a>, within: ScopeId, used_at: Span) -> Checked<Value<'a>> {
    if !checker.drafts.connected {
        return Err(checker.error(used_at, "a loss cannot shape the model itself; use it in a law or an output"));
    }
    let (mut sum, mut counted) = (Term::zero(), BTreeSet::new());
    for (scope, flow) in checker.drafts.oil_users() {
        let around = [vec![MODEL], checker.names.parts_around(scope)].concat();
        let Some(depth) = around.iter().position(|&part| part == within) else { continue };
        let mut inner = around[depth + 1..].iter();
        match (inner.find_map(|&part| Some((part, parts::stated(checker, part, "loss", Dimension::POWER)?))), flow) {
            (Some((part, loss)), _) if counted.insert(part) => sum = sum + loss,
            (None, Some(flow)) => sum = sum + flow_powers(checker, flow, used_at)?[1],
            _ => {}
        }
    }
    Ok(Value::of(sum, Dimension::POWER))
}

/// What a flow takes from the oil, and what of that is lost. A model's own flow may also pump, and then loses nothing.
pub fn flow_powers<'a>(checker: &mut Checker<'_, 'a>, index: usize, used_at: Span) -> Checked<[Term<'a>; 2]> {
    let [from, to] = checker.drafts.flows[index].ends.map(|end| checker.drafts.volumes[end].pressure);
    let taken = volumes::flow_rate(checker, index, used_at)? * (from - to);
    Ok([
        taken,
        if checker.names.is_from_library(checker.drafts.flows[index].rate.scope) {
            taken
        } else {
            taken.max(Term::zero())
        },
    ])
}
