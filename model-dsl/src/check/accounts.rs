//! Books the power of every flow, chamber, source, force and drive to the part that it belongs to.

use std::collections::BTreeSet;

use super::checked::{self, Account, Circuit};
use super::value::Value;
use super::{Checker, TOP};
use crate::dimension::Dimension;
use crate::ids::{BindingId, ScopeId};
use crate::load::LIBRARY;
use crate::model::{FrameVector, Leaf};
use crate::resolve::{Checked, MODEL};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;

/// The accounts, each with the part that it is of. What stands outside all parts has one for each name.
#[derive(Default)]
struct Books<'a>(Vec<(ScopeId, Account<'a>)>);

impl<'a> Checker<'a> {
    /// The parts that a scope lies in, from the outermost.
    fn parts_around(&self, scope: ScopeId) -> Vec<ScopeId> {
        let names = &self.resolver.names;
        let outward = std::iter::successors(Some(names.home(scope)), |&part| {
            names.instance_of(part).map(|instance| names.home(instance.outer))
        });
        let mut parts: Vec<ScopeId> = outward.filter(|&part| part != MODEL).collect();
        parts.reverse();
        parts
    }

    fn is_from_library(&self, part: ScopeId) -> bool {
        self.resolver.names.instance_of(part).is_some_and(|instance| instance.component.file == LIBRARY)
    }

    /// A name in a part, if it has one of this dimension.
    fn stated(&mut self, part: ScopeId, name: &str, dimension: Dimension) -> Option<Term<'a>> {
        let binding = *self.resolver.names.scopes[part].names.get(name)?;
        match self.value_of(binding, self.binding(binding).span) {
            Ok(Value::Number(term, found)) if found == Some(dimension) => Some(term),
            _ => None,
        }
    }

    /// One number of each part of a kind that the library has.
    pub(super) fn library_members(&mut self, kind: &str, name: &str, used_at: Span) -> Checked<Vec<Term<'a>>> {
        let scopes = self.resolver.names.scopes.iter().filter(|scope| {
            scope.instance.is_some_and(|part| part.component.file == LIBRARY && part.construct.kind.text == kind)
        });
        let bindings: Vec<BindingId> = scopes.filter_map(|scope| scope.names.get(name).copied()).collect();
        let number = |binding| self.value_of(binding, used_at).and_then(|value| self.as_number(&value, used_at));
        bindings.into_iter().map(number).map(|number| Ok(number?.0)).collect()
    }

    /// The scope of each flow, with its number, and of each chamber.
    fn oil_users(&self) -> Vec<(ScopeId, Option<usize>)> {
        let flows = self.drafts.flows.iter().enumerate().map(|(index, flow)| (flow.rate.scope, Some(index)));
        let chambers = self.drafts.volumes.iter().flat_map(|volume| &volume.chambers);
        flows.chain(chambers.map(|chamber| (chamber.1.scope, None))).collect()
    }

    /// Whether a part that states no `loss` has one all the same.
    pub(super) fn may_lose_in_oil(&self, part: ScopeId) -> bool {
        !self.drafts.connected || self.oil_users().iter().any(|user| self.parts_around(user.0).contains(&part))
    }

    /// The power that turns into heat in the hydraulic parts and the flows within a part, or within the whole model.
    pub(super) fn loss_in_oil(&mut self, within: ScopeId, used_at: Span) -> Checked<Value<'a>> {
        if !self.drafts.connected {
            return Err(self.error(used_at, "a loss cannot shape the model itself; use it in a law or an output"));
        }
        let (mut sum, mut counted) = (Term::zero(), BTreeSet::new());
        for (scope, flow) in self.oil_users() {
            let around = [vec![MODEL], self.parts_around(scope)].concat();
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
    fn flow_powers(&mut self, index: usize, used_at: Span) -> Checked<[Term<'a>; 2]> {
        let [from, to] = self.drafts.flows[index].ends.map(|end| self.drafts.volumes[end].pressure);
        let taken = self.flow_rate(index, used_at)? * (from - to);
        Ok([
            taken,
            if self.is_from_library(self.drafts.flows[index].rate.scope) { taken } else { taken.max(Term::zero()) },
        ])
    }

    /// The account of the outermost part that answers for all inside it, or else that of the innermost. `name` serves
    /// outside all parts.
    fn account<'b>(&mut self, books: &'b mut Books<'a>, scope: ScopeId, name: &str) -> &'b mut Account<'a> {
        let (home, around) = (self.resolver.names.home(scope), self.parts_around(scope));
        let mut answers = |part| self.is_from_library(part) || self.stated(part, "loss", Dimension::POWER).is_some();
        let part = around.into_iter().find(|&part| answers(part)).unwrap_or(home);
        let name = if part == MODEL { name } else { self.resolver.names.scopes[part].prefix.trim_end_matches('.') };
        let known = books.0.iter().rposition(|(known, account)| *known == part && account.name == name);
        let index = known.unwrap_or_else(|| {
            let zero = Term::zero();
            books
                .0
                .push((part, Account { name: name.to_owned(), taken: zero, lost: zero, stored: zero, passive: false }));
            books.0.len() - 1
        });
        &mut books.0[index].1
    }

    pub(super) fn accounts(&mut self, circuit: &Circuit<'a>, loads: &[checked::Load<'a>]) -> Vec<Account<'a>> {
        let mut books = Books::default();
        self.book_oil(&mut books, circuit);
        let hydraulic = books.0.len();
        self.book_forces(&mut books, loads);
        books.0.iter_mut().filter(|(part, _)| *part != MODEL).for_each(|(part, account)| {
            account.stored = self.stated(*part, "energy", Dimension::ENERGY).unwrap_or(Term::zero());
            match self.stated(*part, "loss", Dimension::POWER) {
                Some(loss) => account.lost = loss,
                None if self.is_from_library(*part) => (account.lost, account.passive) = (Term::zero(), true),
                None => {}
            }
        });
        self.settle_shafts(&mut books, hydraulic);
        let accounts = books.0.into_iter().map(|(_, account)| account);
        accounts.filter(|account| !account.taken.is_zero()).collect()
    }

    fn book_oil(&mut self, books: &mut Books<'a>, circuit: &Circuit<'a>) {
        for (index, flow) in circuit.flows.iter().enumerate() {
            let Ok([taken, lost]) = self.flow_powers(index, TOP) else { continue };
            let name = flow.ends.map(|end| circuit.volumes[end].name.as_str()).join(" -> ");
            let account = self.account(books, self.drafts.flows[index].rate.scope, &name);
            (account.taken, account.lost) = (account.taken + taken, account.lost + lost);
        }
        for (id, volume) in circuit.volumes.entries() {
            let (gauge, mut swept) = (volume.pressure - circuit.ambient, Term::zero());
            for (index, chamber) in volume.chambers.iter().enumerate() {
                let rate = volume.oil.as_ref().map_or(Term::zero(), |oil| self.symbols.leaf(Leaf::Rate(oil.state.0)));
                let growth = chamber.by_time + chamber.by_state * rate;
                // A chamber and the force of its piston then share an account.
                let name = self.axis_under(chamber.space.size).unwrap_or_else(|| volume.name.clone());
                let account = self.account(books, self.drafts.volumes[id].chambers[index].1.scope, &name);
                (account.taken, swept) = (account.taken + gauge * growth, swept + growth);
            }
            if volume.oil.is_none() {
                let account = self.account(books, self.drafts.volumes[id].scope, &volume.name);
                account.taken = account.taken + circuit.carried_into(id) - gauge * swept;
            }
        }
    }

    /// The name of the first axis whose position a term reads.
    fn axis_under(&self, term: Term<'a>) -> Option<String> {
        let leaves = self.symbols.leaves_of([term]);
        let axis = self.drafts.axes.iter().find(|axis| leaves.contains(&Leaf::Measure(axis.measure.0, 0)))?;
        Some(axis.name.clone())
    }

    fn book_forces(&mut self, books: &mut Books<'a>, loads: &[checked::Load<'a>]) {
        for (scope, axis, force) in std::mem::take(&mut self.drafts.pushes) {
            let (name, speed) =
                (self.drafts.axes[axis].name.clone(), self.symbols.measure(self.drafts.axes[axis].measure, 1));
            let account = self.account(books, scope, &name);
            account.taken = account.taken - force * speed;
        }
        for load in loads {
            let motion = if load.is_torque { FrameVector::Angular(1) } else { FrameVector::Linear(1) };
            let power = load.vector.dot(self.symbols.site_vector(load.site, motion));
            let account = self.account(books, load.scope, &self.drafts.states[load.work].name.clone());
            account.taken = account.taken - power;
        }
    }

    /// A force that passes a pump's `torque` to a shaft is what drives the pump, so the two are settled against each other.
    fn settle_shafts(&mut self, books: &mut Books<'a>, hydraulic: usize) {
        let graph = self.symbols.graph;
        for pump in 0..hydraulic {
            let (part, Account { taken, lost, passive, .. }) = books.0[pump];
            let torque = self.stated(part, "torque", Dimension::TORQUE).filter(|torque| torque.literal().is_none());
            let Some(torque) = torque.filter(|_| self.is_from_library(part) && !passive) else { continue };
            let ids = [graph.id(torque), graph.id(-torque)];
            let reads = |term| self.symbols.nodes_under([term]).iter().any(|id| ids.contains(id));
            let mut own = books.0.iter_mut().filter(|(part, _)| !self.is_from_library(*part));
            if let Some((_, shaft)) = own.find(|(_, account)| reads(account.taken)) {
                shaft.taken = shaft.taken + taken - lost;
                books.0[pump].1.taken = lost;
            }
        }
    }
}
