//! Flexible bodies and their nodes.

mod beam;
mod reduced;

use super::Checker;
use super::checked::ModalDamper;
use super::structure::{Frame, Measure};
use crate::geometry::{Pose, Vector};
use crate::ids::{BodyId, FrameId};
use crate::physics::flexible::{Flexible, Node, Nodes};
use crate::resolve::Checked;
use crate::source::Span;
use crate::term::Term;
pub use beam::BEAM_FIELDS;
pub use reduced::REDUCED_FIELDS;

impl<'a> Checker<'_, 'a> {
    fn flexible(&self, frame: FrameId) -> Option<(BodyId, &Flexible<'a>)> {
        let body = self.structure.frames[frame].body?;
        Some((body, self.structure.bodies[body].flexible.as_ref()?))
    }

    /// The frame of a node. One that never moves is a plain frame on the body.
    fn node_frame(&mut self, body: BodyId, node: Node<'a>) -> FrameId {
        let mut frame = Frame { body: Some(body), node: None, pose: Pose::shifted(node.position), tip: None };
        if node.deflections.iter().flatten().any(|part| part.vector.0.iter().any(|term| !term.is_zero())) {
            let nodes = &mut self.structure.nodes;
            let known = nodes.ids().find(|&known| nodes[known].0 == body && nodes[known].1.is_like(&node));
            let index = known.unwrap_or_else(|| nodes.push((body, node)));
            frame = Frame { node: Some(index), pose: Pose::identity(), ..frame };
        }
        self.structure.frames.push(frame)
    }

    /// The frame at a point of another. A point of a flexible beam rides on the nearest cross-section.
    pub(super) fn shifted(&mut self, frame: FrameId, point: Vector<Term<'a>>) -> FrameId {
        match (self.flexible(frame), self.structure.frames[frame].tip) {
            (Some((body, Flexible { nodes: Nodes::Along(beam), .. })), Some(_)) => {
                let node = beam.node(point.0[0]);
                let arm = point - node.position;
                let section = self.node_frame(body, node);
                self.placed(section, Pose::shifted(arm))
            }
            _ => self.placed(frame, Pose::shifted(point)),
        }
    }

    pub(super) fn has_listed_nodes(&self, frame: FrameId) -> bool {
        matches!(self.flexible(frame), Some((_, Flexible { nodes: Nodes::Listed(_), .. })))
    }

    pub(super) fn listed_node(&mut self, frame: FrameId, index: usize, span: Span) -> Checked<FrameId> {
        let found = match self.flexible(frame) {
            Some((body, Flexible { nodes: Nodes::Listed(nodes), .. })) => Some(body).zip(nodes.get(index).cloned()),
            _ => None,
        };
        let (body, node) = found.ok_or_else(|| self.error(span, format!("this body lists no node {index}")))?;
        Ok(self.node_frame(body, node))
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
