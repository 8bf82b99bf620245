//! Watches oil that is ideal by default for the three things in which real oil differs.
//!
//! Each is a rate that the engine sums over the run, so that a passing moment raises no warning.

use std::collections::BTreeMap;

use flatmech_layout::{Subject, Text};

use super::circuit::continuity;
use crate::check::Laws;
use crate::check::checked::{CheckedModel, Circuit, Watch};
use crate::dimension::Dimension;
use crate::graph::Reads;
use crate::ids::{IdVec, StateId, VolumeId};
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// The share of a machine's work, or of its losses, that may be wrong.
const SHARE: f64 = 0.1;
/// In watts. Less than this is a machine at rest.
const LEAST_POWER: f64 = 0.1;

pub fn watches<'a>(model: &CheckedModel<'a>, symbols: &mut Symbols<'a>) -> Vec<Watch<'a>> {
    let circuit = &model.circuit;
    if circuit.laws != Laws::Unstated {
        return Vec::new();
    }
    let rates =
        [(Subject::Atmosphere, missing_atmosphere(model)), (Subject::LaminarRange, wrong_laminar_range(circuit))];
    let rates = rates.into_iter().map(|(subject, rate)| (subject, "fluid", rate));
    let sealed = sealed_groups(circuit).into_iter().map(|group| {
        (Subject::LostMass, circuit.volumes[group[0]].name.as_str(), pressure_decay(model, &group, symbols))
    });
    let watches = rates.chain(sealed).filter(|(.., rate)| rate.literal().is_none_or(|rate| rate > 0.0));
    let watches = watches.map(|(subject, owner, rate)| {
        let (owner, message, unit) = (Text::copy(owner), Text::new(""), Text::new(""));
        Watch { value: rate, excess: rate, description: flatmech_layout::Watch { subject, owner, message, unit } }
    });
    watches.collect()
}

/// The power of the atmosphere on the rods, less the allowed share of all the power that passes through the machine.
fn missing_atmosphere<'a>(model: &CheckedModel<'a>) -> Term<'a> {
    let circuit = &model.circuit;
    // A model with a tank at zero counts its pressures from the atmosphere, and so needs none outside.
    let sources = circuit.volumes.iter().filter(|volume| volume.oil.is_none() && !volume.is_in_library);
    let sources = sources.map(|source| source.pressure).filter(|pressure| pressure.reads().is_fixed());
    let atmosphere = sources.fold(Term::Literal(ATMOSPHERE), Term::min);
    if circuit.states_ambient || atmosphere.is_zero() {
        return Term::zero();
    }
    // The room that each part's chambers make together is what its rod pushes aside outside.
    let mut growths: BTreeMap<&str, Term<'a>> = BTreeMap::new();
    for volume in circuit.volumes.iter().filter(|volume| !volume.pressure.is_zero()) {
        for chamber in &volume.chambers {
            let growth = growths.entry(&chamber.part).or_insert(Term::zero());
            *growth = *growth + chamber.by_time;
        }
    }
    let missing = atmosphere * growths.into_values().map(Term::abs).sum();
    // What one account gives, another takes.
    let passing = model.accounts.iter().map(|account| account.taken.abs()).sum::<Term<'a>>() * Term::Literal(0.5);
    if missing.is_zero() { missing } else { missing - Term::Literal(SHARE) * passing - Term::Literal(LEAST_POWER) }
}

/// How far the edges' losses are from those on real oil, less the allowed share of all losses.
fn wrong_laminar_range<'a>(circuit: &Circuit<'a>) -> Term<'a> {
    if circuit.passages.is_empty() {
        return Term::zero();
    }
    let errors = circuit.passages.iter().map(|passage| {
        let (edge, opening, drop) = (passage.edge, passage.opening, passage.drop);
        ((edge.real_flow(opening, drop, circuit.viscosity) - edge.ideal_flow(opening, drop)) * drop).abs()
    });
    let losses = circuit.flows.iter().map(|flow| {
        let [from, to] = flow.ends.map(|end| circuit.volumes[end].pressure);
        (flow.rate * (from - to)).max(Term::zero())
    });
    errors.sum::<Term<'a>>() - Term::Literal(SHARE) * losses.sum::<Term<'a>>() - Term::Literal(LEAST_POWER)
}

/// The groups of volumes that exchange oil with one another, but with no source other than an accumulator's.
fn sealed_groups(circuit: &Circuit<'_>) -> Vec<Vec<VolumeId>> {
    let mut leaders: IdVec<VolumeId, VolumeId> = circuit.volumes.ids().collect();
    for flow in &circuit.flows {
        let [kept, merged] = flow.ends.map(|end| leaders[end]);
        circuit.volumes.ids().for_each(|id| leaders[id] = if leaders[id] == merged { kept } else { leaders[id] });
    }
    let groups = circuit.volumes.ids().filter(|&id| leaders[id] == id);
    let groups = groups.map(|leader| circuit.volumes.ids().filter(|&id| leaders[id] == leader).collect::<Vec<_>>());
    let holds_oil = |&id: &VolumeId| {
        let volume = &circuit.volumes[id];
        volume.oil.is_some() || volume.is_in_library && volume.pressure.reads().any(Reads::STATE)
    };
    groups.filter(|group| group.len() > 1 && group.iter().all(holds_oil)).collect()
}

/// The share of its pressure that a sealed group loses in a second, because oil does not swell as it is throttled.
fn pressure_decay<'a>(model: &CheckedModel<'a>, group: &[VolumeId], symbols: &mut Symbols<'a>) -> Term<'a> {
    let circuit = &model.circuit;
    let (mut capacity, mut pressure, mut compressibility) = (Term::zero(), Term::Literal(ATMOSPHERE), Term::zero());
    for volume in group.iter().map(|&id| &circuit.volumes[id]) {
        pressure = pressure.max(volume.pressure);
        if let Some(oil) = &volume.oil {
            capacity = capacity + continuity(circuit, volume, oil, Term::zero()).capacity;
            compressibility = oil.compressibility;
            continue;
        }
        // Gas at the same pressure gives about this much.
        for leaf in symbols.leaves_of([volume.pressure]) {
            if matches!(leaf, Leaf::State(state) if model.states[StateId(state)].dimension == Dimension::VOLUME) {
                capacity = capacity + symbols.leaf(leaf).abs() / volume.pressure.max(Term::Literal(ATMOSPHERE));
            }
        }
    }
    let lost = circuit.flows.iter().filter(|flow| group.contains(&flow.ends[0])).map(|flow| {
        let [from, to] = flow.ends.map(|end| circuit.volumes[end].pressure);
        flow.rate * (from - to) * compressibility
    });
    lost.sum::<Term<'a>>() / (capacity * pressure)
}
