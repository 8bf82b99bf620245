//! Once every name is known: connects each `force`, `flow` and the like to its target, evaluates what no definition
//! has needed, and gathers the [`CheckedModel`]. No expression leads back here.

mod accounts;
mod actions;
mod conditions;
mod cycle;
mod network;
mod ranges;
mod studies;

use super::Checker;
use super::checked::CheckedModel;
use super::mechanics::{axes, flexible, terrain};
use super::variables::{events, settings, states};
use crate::expand::Unnamed;
use crate::model::Leaf;

pub fn assemble<'a>(
    checker: &mut Checker<'_, 'a>,
    Unnamed { actions, conditions }: Unnamed<'a>,
    doc: &'a str,
) -> CheckedModel<'a> {
    actions::connect(checker, actions);
    for (id, binding) in checker.names.bindings.entries() {
        checker.value_of(id, binding.span).ok();
    }
    sort_variables(checker);
    conditions::check(checker, conditions);
    finish(checker, doc)
}

/// Evaluates the laws that no definition has needed, and hands over all that is known.
fn finish<'a>(checker: &mut Checker<'_, 'a>, doc: &'a str) -> CheckedModel<'a> {
    terrain::check_terrain(checker);
    let (gravity, solver, (duration, cycle)) =
        (settings::gravity(checker), settings::solver(checker), cycle::cycle(checker));
    let (samples, circuit) = (states::samples(checker), network::circuit(checker));
    states::check_ders(checker);
    let loads = axes::frame_loads(checker);
    axes::check_axis_forces(checker);
    let dampers = flexible::modal_dampers(checker);
    ranges::watch_ranges(checker);
    let accounts = accounts::accounts(checker, &circuit, &loads);
    checker.interface.estimate_guesses();
    let (whens, statics) = (events::whens(checker), studies::statics(checker));
    checker.structure.terrain = terrain::drawn_terrain(checker);
    CheckedModel {
        doc,
        structure: std::mem::take(checker.structure),
        interface: std::mem::take(checker.interface),
        gravity,
        axes: checker.drafts.axes(),
        loads,
        dampers,
        drives: std::mem::take(&mut checker.drafts.constraints),
        states: checker.drafts.states(),
        circuit,
        accounts,
        initials: std::mem::take(&mut checker.drafts.initials),
        samples,
        discretes: std::mem::take(&mut checker.drafts.discretes),
        whens,
        delays: std::mem::take(&mut checker.drafts.delays),
        marks: std::mem::take(&mut checker.marker.marks),
        requirements: std::mem::take(&mut checker.drafts.requirements),
        expectations: std::mem::take(&mut checker.drafts.expectations),
        watches: std::mem::take(&mut checker.drafts.watches),
        statics,
        solver,
        cycle,
        duration,
        at_rest: !checker.names.settings.at_rest.is_empty(),
    }
}

/// Puts the parameters and the inputs in the order of the text, whatever order they were first read in.
fn sort_variables(checker: &mut Checker<'_, '_>) {
    let [params, inputs] = [&mut checker.interface.params, &mut checker.interface.inputs].map(|list| {
        let mut order: Vec<usize> = (0..list.len()).collect();
        order.sort_by_key(|&old| list[old].binding);
        let mut places = vec![0; list.len()];
        order.into_iter().enumerate().for_each(|(new, old)| places[old] = new);
        list.sort_by_key(|exposed| exposed.binding);
        places
    });
    checker.symbols.rename(|leaf| match leaf {
        Leaf::Param(index) => Leaf::Param(params[index]),
        Leaf::Input(index) => Leaf::Input(inputs[index]),
        other => other,
    });
    checker.interface.estimated.iter_mut().for_each(|estimated| estimated.param = params[estimated.param]);
}
