//! Books the power of every flow, chamber, source, force and drive to the part that it belongs to.
//!
//! What one part of the machine hands to another is neither supplied nor useful, so such accounts are settled
//! against each other here.

use std::collections::BTreeMap;

use flatmech_layout::Remainder;

use crate::check::checked::{self, Account, Circuit};
use crate::check::drafts::Push;
use crate::check::hydraulics::losses;
use crate::check::library::parts;
use crate::check::{Checker, TOP};
use crate::dimension::Dimension;
use crate::expand::MODEL;
use crate::graph::Id;
use crate::ids::{IdVec, ScopeId, VolumeId};
use crate::load::LIBRARY;
use crate::model::{FrameVector, Leaf};
use crate::scalar::Scalar;
use crate::term::Term;

/// The library's electric parts, each with the sign that makes its `electric_power` a draw.
const ELECTRIC: [(&str, f64); 3] = [("pm_motor", 1.0), ("generator", -1.0), ("battery", -1.0)];

/// The accounts, each with the part that it is of. What stands outside all parts has one for each name.
#[derive(Default)]
struct Books<'a>(Vec<(ScopeId, Account<'a>)>);

impl<'a> Books<'a> {
    fn take(&mut self, account: usize, power: Term<'a>) {
        self.0[account].1.taken = self.0[account].1.taken + power;
    }
}

/// The account of the outermost part that answers for all inside it, or else that of the innermost. `name` serves
/// outside all parts.
fn account_of<'a>(checker: &mut Checker<'_, 'a>, books: &mut Books<'a>, scope: ScopeId, name: &str) -> usize {
    let (home, around) = (checker.names.home(scope), checker.names.parts_around(scope));
    let mut answers =
        |part| checker.names.is_from_library(part) || parts::stated(checker, part, "loss", Dimension::POWER).is_some();
    let part = around.into_iter().find(|&part| answers(part)).unwrap_or(home);
    let name = if part == MODEL { name } else { checker.names.part_name(part) };
    let known = books.0.iter().rposition(|(known, account)| *known == part && account.name == name);
    known.unwrap_or_else(|| {
        let (name, zero) = (name.to_owned(), Term::zero());
        books.0.push((part, Account { name, taken: zero, lost: zero, stored: zero, remainder: Remainder::Work }));
        books.0.len() - 1
    })
}

pub fn accounts<'a>(
    checker: &mut Checker<'_, 'a>,
    circuit: &Circuit<'a>,
    loads: &[checked::Load<'a>],
) -> Vec<Account<'a>> {
    let mut books = Books::default();
    book_oil(checker, &mut books, circuit);
    let hydraulic = books.0.len();
    book_forces(checker, &mut books, loads);
    book_electricity(checker, &mut books);
    books.0.iter_mut().filter(|(part, _)| *part != MODEL).for_each(|(part, account)| {
        account.stored = parts::stated(checker, *part, "energy", Dimension::ENERGY).unwrap_or(Term::zero());
        match parts::stated(checker, *part, "loss", Dimension::POWER) {
            Some(loss) => account.lost = loss,
            None if checker.names.is_from_library(*part) => account.remainder = Remainder::Lost,
            None => {}
        }
    });
    settle_shafts(checker, &mut books, hydraulic);
    let accounts = books.0.into_iter().map(|(_, account)| account);
    accounts.filter(|account| !account.taken.is_zero()).collect()
}

fn book_oil<'a>(checker: &mut Checker<'_, 'a>, books: &mut Books<'a>, circuit: &Circuit<'a>) {
    for (index, flow) in circuit.flows.iter().enumerate() {
        let Ok([taken, lost]) = losses::flow_powers(checker, index, TOP) else { continue };
        let name = flow.ends.map(|end| circuit.volumes[end].name.as_str()).join(" -> ");
        let account = account_of(checker, books, checker.drafts.flows[index].rate.scope, &name);
        books.take(account, taken);
        books.0[account].1.lost = books.0[account].1.lost + lost;
    }
    let tanks = tanks(checker, circuit);
    for (id, volume) in circuit.volumes.entries() {
        let (gauge, mut swept) = (volume.pressure - circuit.ambient, Term::zero());
        for (index, chamber) in volume.chambers.iter().enumerate() {
            let rate = volume.oil.as_ref().map_or(Term::zero(), |oil| checker.symbols.leaf(Leaf::Rate(oil.state.0)));
            let growth = chamber.by_time + chamber.by_state * rate;
            // A chamber and the force of its piston then share an account.
            let name = axis_under(checker, chamber.space.size).unwrap_or_else(|| volume.name.clone());
            let account = account_of(checker, books, checker.drafts.volumes[id].chambers[index].1.scope, &name);
            books.take(account, gauge * growth);
            swept = swept + growth;
        }
        if volume.oil.is_some() {
            continue;
        }
        let (account, inflow) =
            (account_of(checker, books, checker.drafts.volumes[id].scope, &volume.name), circuit.inflow(id));
        books.take(account, inflow * circuit.enthalpy(volume) - gauge * swept);
        // A source stands for a pump that draws on the tank, and so supplies only what it adds to the tank's pressure.
        if let Some(tank) = tanks[id] {
            let drawn = (swept * circuit.relative_density(volume) - inflow) * circuit.enthalpy(&circuit.volumes[tank]);
            let lender = account_of(checker, books, checker.drafts.volumes[tank].scope, &circuit.volumes[tank].name);
            books.take(account, drawn);
            books.take(lender, -drawn);
            if books.0[lender].0 == MODEL {
                books.0[lender].1.remainder = Remainder::Returned;
            }
        }
    }
}

/// For each of the model's own sources, the tank of its circuit: the source there whose pressure is the lowest.
/// A pump's case has one too, if it drains to it.
fn tanks<'a>(checker: &Checker<'_, 'a>, circuit: &Circuit<'a>) -> IdVec<VolumeId, Option<VolumeId>> {
    let (volumes, mut circuits) = (&checker.drafts.volumes, IdVec::<VolumeId, _>::from_iter(circuit.volumes.ids()));
    let chambers = volumes.entries().flat_map(|(id, volume)| volume.chambers.iter().map(move |it| (it.1.scope, id)));
    let mut first_in_part = BTreeMap::new();
    let pistons = chambers.map(|(scope, id)| [*first_in_part.entry(scope).or_insert(id), id]);
    for ends in circuit.flows.iter().map(|flow| flow.ends).chain(pistons) {
        let [kept, merged] = ends.map(|end| circuits[end]);
        volumes.ids().for_each(|id| circuits[id] = if circuits[id] == merged { kept } else { circuits[id] });
    }
    let is_own_source = |id: &VolumeId| volumes[*id].state.is_none() && volumes[*id].span.file != LIBRARY;
    let nodes = volumes.map(|volume| checker.symbols.graph.id(volume.pressure));
    let values = checker.interface.defaults(checker.symbols);
    let pressure = |id: &VolumeId| values[nodes[*id].index()];
    let tank_of = |source: VolumeId| {
        let others = volumes.ids().filter(|id| is_own_source(id) && circuits[*id] == circuits[source]);
        others.filter(|id| pressure(id).is_finite()).min_by(|a, b| pressure(a).total_cmp(&pressure(b)))
    };
    let is_drain = |id: VolumeId, tank: &VolumeId| volumes[id].chambers.is_empty() && pressure(&id) == pressure(tank);
    volumes.ids().map(|id| tank_of(id).filter(|tank| is_own_source(&id) || is_drain(id, tank))).collect()
}

/// The name of the first axis whose position a term reads.
fn axis_under<'a>(checker: &Checker<'_, 'a>, term: Term<'a>) -> Option<String> {
    let leaves = checker.symbols.leaves_of([term]);
    let axis = checker.drafts.axes.iter().find(|axis| leaves.contains(&Leaf::Measure(axis.measure.0, 0)))?;
    Some(axis.name.clone())
}

/// A force outside all parts that keeps in proportion to another is its reaction, and joins its account.
fn book_forces<'a>(checker: &mut Checker<'_, 'a>, books: &mut Books<'a>, loads: &[checked::Load<'a>]) {
    let mut forces: Vec<(ScopeId, String, Vec<Id>, Term<'a>)> = Vec::new();
    for Push { scope, named, along, force } in std::mem::take(&mut checker.drafts.pushes) {
        let power = force * checker.symbols.measure(checker.drafts.axes[along].measure, 1);
        forces.push((scope, checker.drafts.axes[named].name.clone(), Vec::from_iter(force.course()), power));
    }
    for load in loads {
        let motion = if load.is_torque { FrameVector::Angular(1) } else { FrameVector::Linear(1) };
        let power = load.vector.dot(checker.symbols.site_vector(load.site, motion));
        let courses = load.vector.0.into_iter().filter_map(Term::course).collect();
        forces.push((load.scope, checker.drafts.states[load.work].name.clone(), courses, power));
    }
    forces.sort_by_key(|force| checker.names.home(force.0) == MODEL);
    let mut owners = BTreeMap::new();
    for (scope, name, courses, power) in forces {
        let is_loose = checker.names.home(scope) == MODEL && !courses.is_empty();
        let action = owners.get(&courses).copied().filter(|_| is_loose);
        let account = action.unwrap_or_else(|| account_of(checker, books, scope, &name));
        owners.entry(courses).or_insert(account);
        books.take(account, -power);
    }
}

/// A lone motor or generator is on the mains. Otherwise they all share one line, and only its net power comes from outside.
fn book_electricity<'a>(checker: &mut Checker<'_, 'a>, books: &mut Books<'a>) {
    let parts = ELECTRIC
        .iter()
        .flat_map(|&(kind, sign)| checker.names.library_parts(kind).into_iter().map(move |part| (part, sign)));
    let (parts, batteries) = (Vec::from_iter(parts), checker.names.library_parts("battery"));
    if parts.len() < 2 && batteries.is_empty() {
        return;
    }
    for (part, sign) in parts {
        let Some(power) = parts::stated(checker, part, "electric_power", Dimension::POWER) else { continue };
        let (account, line) = (account_of(checker, books, part, ""), account_of(checker, books, MODEL, "electricity"));
        books.take(account, Term::Literal(sign) * power);
        books.take(line, Term::Literal(-sign) * power);
        if batteries.contains(&books.0[account].0) {
            books.0[account].1.remainder = Remainder::Stored;
        }
    }
}

/// A force that passes a pump's `torque` to a shaft is what drives the pump, so the two are settled against each other.
fn settle_shafts<'a>(checker: &mut Checker<'_, 'a>, books: &mut Books<'a>, hydraulic: usize) {
    let graph = checker.symbols.graph;
    for pump in 0..hydraulic {
        let (part, Account { taken, lost, remainder, .. }) = books.0[pump];
        let torque =
            parts::stated(checker, part, "torque", Dimension::TORQUE).filter(|torque| torque.literal().is_none());
        let Some(torque) = torque.filter(|_| checker.names.is_from_library(part) && remainder == Remainder::Work)
        else {
            continue;
        };
        let ids = [graph.id(torque), graph.id(-torque)];
        let reads = |term| checker.symbols.nodes_under([term]).iter().any(|id| ids.contains(id));
        let mut own = books.0.iter_mut().filter(|(part, _)| !checker.names.is_from_library(*part));
        if let Some((_, shaft)) = own.find(|(_, account)| reads(account.taken)) {
            shaft.taken = shaft.taken + taken - lost;
            books.0[pump].1.taken = lost;
        }
    }
}
