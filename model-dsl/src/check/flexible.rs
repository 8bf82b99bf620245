//! Flexible bodies and their nodes.

mod beam;
mod reduced;

use super::Checker;
use super::checked::ModalDamper;
use super::structure::Measure;
use crate::ids::FrameId;
use crate::physics::flexible::{Flexible, Nodes};
use crate::feedback::{Checked};
use crate::source::Span;
pub use beam::BEAM_FIELDS;
pub use reduced::REDUCED_FIELDS;

impl<'a> Checker<'_, 'a> {
    pub(super) fn listed_node(&mut self, frame: FrameId, index: usize, span: Span) -> Checked<FrameId> {
        let found = match self.structure.flexible(frame) {
            Some((body, Flexible { nodes: Nodes::Listed(nodes), .. })) => Some(body).zip(nodes.get(index).cloned()),
            _ => None,
        };
        let (body, node) = found.ok_or_else(|| self.error(span, format!("this body lists no node {index}")))?;
        Ok(self.structure.node_frame(body, node))
    }

    /// Gives each damped mode a measure. Its work counts as the body's.
    pub(super) fn modal_dampers(&mut self) -> Vec<ModalDamper> {
        let mut dampers = Vec::new();
        for body in self.structure.bodies.ids() {
            let damped = self.structure.bodies[body].flexible.as_ref().filter(|flexible| !flexible.damping.is_zero());
            for mode in 0..damped.map_or(0, |flexible| flexible.modes.len()) {
                let measure = self.structure.measures.push(Measure::Mode(body, mode));
                dampers.push(ModalDamper { body, mode, measure, work: self.body_work_state(body) });
            }
        }
        dampers
    }
}
