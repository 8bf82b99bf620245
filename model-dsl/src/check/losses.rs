//! What parts say of their own energy, and the heat that the circuit makes.

use std::collections::BTreeSet;

use super::Checker;
use super::drafts::Drafts;
use super::value::Value;
use crate::dimension::Dimension;
use crate::ids::ScopeId;
use crate::expand::{MODEL};
use crate::feedback::{Checked};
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

impl<'a> Checker<'_, 'a> {
    /// A name in a part, if it has one of this dimension.
    pub(super) fn stated(&mut self, part: ScopeId, name: &str, dimension: Dimension) -> Option<Term<'a>> {
        let binding = *self.names.scopes[part].names.get(name)?;
        match self.value_of(binding, self.binding(binding).span) {
            Ok(Value::Number(term, found)) if found == Some(dimension) => Some(term),
            _ => None,
        }
    }

    /// One number of each of those.
    pub(super) fn library_members(&mut self, kind: &str, name: &str, used_at: Span) -> Checked<Vec<Term<'a>>> {
        let member = |part: ScopeId| self.names.scopes[part].names.get(name).copied();
        let bindings: Vec<_> = self.names.library_parts(kind).into_iter().filter_map(member).collect();
        let number = |binding| self.value_of(binding, used_at).and_then(|value| self.as_number(&value, used_at));
        bindings.into_iter().map(number).map(|number| Ok(number?.0)).collect()
    }

    /// Whether a part that states no `loss` has one all the same.
    pub(super) fn may_lose_in_oil(&self, part: ScopeId) -> bool {
        !self.drafts.connected
            || self.drafts.oil_users().iter().any(|user| self.names.parts_around(user.0).contains(&part))
    }

    /// The power that turns into heat in the hydraulic parts and the flows within a part, or within the whole model.
    pub(super) fn loss_in_oil(&mut self, within: ScopeId, used_at: Span) -> Checked<Value<'a>> {
        if !self.drafts.connected {
            return Err(self.error(used_at, "a loss cannot shape the model itself; use it in a law or an output"));
        }
        let (mut sum, mut counted) = (Term::zero(), BTreeSet::new());
        for (scope, flow) in self.drafts.oil_users() {
            let around = [vec![MODEL], self.names.parts_around(scope)].concat();
            let Some(depth) = around.iter().position(|&part| part == within) else { continue };
            let mut inner = around[depth + 1..].iter();
            match (inner.find_map(|&part| Some((part, self.stated(part, "loss", Dimension::POWER)?))), flow) {
                (Some((part, loss)), _) if counted.insert(part) => sum = sum + loss,
                (None, Some(flow)) => sum = sum + self.flow_powers(flow, used_at)?[1],
                _ => {}
            }
        }
        Ok(Value::of(sum, Dimension::POWER))
    }

    /// What a flow takes from the oil, and what of that is lost. A model's own flow may also pump, and then loses nothing.
    pub(super) fn flow_powers(&mut self, index: usize, used_at: Span) -> Checked<[Term<'a>; 2]> {
        let [from, to] = self.drafts.flows[index].ends.map(|end| self.drafts.volumes[end].pressure);
        let taken = self.flow_rate(index, used_at)? * (from - to);
        Ok([
            taken,
            if self.names.is_from_library(self.drafts.flows[index].rate.scope) {
                taken
            } else {
                taken.max(Term::zero())
            },
        ])
    }
}
