//! Flexible bodies and their nodes.

mod beam;
mod reduced;

use super::axes;
use crate::check::Checker;
use crate::check::checked::ModalDamper;
use crate::check::structure::Measure;
use crate::feedback::Checked;
use crate::ids::FrameId;
use crate::physics::flexible::{Flexible, Nodes};
use crate::source::Span;
pub use beam::{BEAM_FIELDS, flexible_beam};
pub use reduced::{REDUCED_FIELDS, check_version, reduced};

pub fn listed_node(checker: &mut Checker<'_, '_>, frame: FrameId, index: usize, span: Span) -> Checked<FrameId> {
    let found = match checker.structure.flexible(frame) {
        Some((body, Flexible { nodes: Nodes::Listed(nodes), .. })) => Some(body).zip(nodes.get(index).cloned()),
        _ => None,
    };
    let (body, node) = found.ok_or_else(|| checker.error(span, format!("this body lists no node {index}")))?;
    Ok(checker.structure.node_frame(body, node))
}

/// Gives each damped mode a measure. Its work counts as the body's.
pub fn modal_dampers(checker: &mut Checker<'_, '_>) -> Vec<ModalDamper> {
    let mut dampers = Vec::new();
    for body in checker.structure.bodies.ids() {
        let damped = checker.structure.bodies[body].flexible.as_ref().filter(|flexible| !flexible.damping.is_zero());
        for mode in 0..damped.map_or(0, |flexible| flexible.modes.len()) {
            let measure = checker.structure.measures.push(Measure::Mode(body, mode));
            dampers.push(ModalDamper { body, mode, measure, work: axes::body_work_state(checker, body) });
        }
    }
    dampers
}
