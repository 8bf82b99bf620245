//! What a stride, which may be many steps long, must not pass over.

use std::collections::HashSet;

use flatmech_layout::{CycleReads, PROBE};

use super::events::{approach, rate};
use crate::check::checked::CheckedModel;
use crate::geometry::Vector;
use crate::graph::{Node, Reads};
use crate::model::{FrameVector, Leaf};
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;

/// In radians, or in units of a `floor`.
const LONGEST_PHASE: f64 = 0.4;
/// In metres: how far a point may travel over uneven ground. A wheel feels ahead, and may go by half its radius more.
const LONGEST_TRAVEL: f64 = 0.05;

/// The values whose zeros matter.
pub fn values<'a>(model: &CheckedModel<'a>, symbols: &Symbols<'a>) -> Vec<Term<'a>> {
    let (marks, mut seen) = (&model.marks, HashSet::new());
    let all = marks.bends.iter().copied().chain(marks.solids.iter().map(|solid| solid.gap));
    let moving = all.filter(|value| !value.reads().only(Reads::HELD) && !value.reads().any(Reads::REACTION));
    moving.filter(|value| seen.insert(symbols.graph.id(value.abs()))).collect()
}

/// The answer to `Query::Bends`.
pub fn answer<'a>(model: &CheckedModel<'a>, bends: &[Term<'a>], symbols: &mut Symbols<'a>) -> Vec<Term<'a>> {
    let mut pace = Term::zero();
    for &phase in &model.marks.phases {
        pace = pace.max(rate(phase, symbols).abs() / Term::Literal(LONGEST_PHASE));
    }
    // A step holds its inputs, so the peaks of the cycle's own tables limit only strides.
    let mut seen = HashSet::new();
    for id in symbols.nodes_under(model.cycle.iter().copied()) {
        if let Node::IfLess([argument, ..]) | Node::Lookup(_, argument) = symbols.graph.node(id)
            && symbols.graph.term(argument).reads().any(Reads::MOTION | Reads::STATE)
            && let Some(peaks) = model.marks.peaks.get(&argument).filter(|_| seen.insert(argument))
        {
            pace = peaks.iter().fold(pace, |pace, &peak| pace.max(approach(peak, symbols)));
        }
    }
    let is_uneven = model.structure.terrain.is_some_and(|terrain| terrain.height.is_some());
    for probe in model.structure.ground_probes.iter().filter(|_| is_uneven) {
        let speed = Vector([0, 1, 2].map(|k| rate(probe[k], symbols))).norm();
        pace = pace.max(speed / (probe[PROBE - 1] * Term::Literal(0.5) + Term::Literal(LONGEST_TRAVEL)));
    }
    bends.iter().flat_map(|&value| [value, rate(value, symbols)]).chain([pace]).collect()
}

pub fn cycle_reads<'a>(model: &CheckedModel<'a>, symbols: &Symbols<'a>) -> CycleReads {
    let is_set = |input: usize| model.cycle[input] != model.interface.inputs[input].term;
    let leaves = symbols.leaves_of((0..model.cycle.len()).filter(|&input| is_set(input)).map(|it| model.cycle[it]));
    let reads = leaves.into_iter().map(|leaf| match leaf {
        Leaf::Input(input) if is_set(input) => CycleReads::Itself,
        Leaf::Measure(_, 2) | Leaf::Frame(_, FrameVector::Linear(2) | FrameVector::Angular(2), _) => CycleReads::Itself,
        Leaf::Multiplier(_) | Leaf::Rate(_) | Leaf::Reaction(..) => CycleReads::Itself,
        _ if leaf.reads().any(Reads::MOTION | Reads::STATE) => CycleReads::State,
        _ => CycleReads::Time,
    });
    reads.max().unwrap_or(CycleReads::Time)
}
