//! Makes frames on the bodies and on the ground. None of this reads the text.

use crate::check::structure::{Frame, Structure};
use crate::check::value::Value;
use crate::geometry::{Pose, Vector};
use crate::ids::{BodyId, FrameId};
use crate::physics::flexible::{Flexible, Node, Nodes};
use crate::term::Term;

impl<'a> Structure<'a> {
    pub fn ground(&mut self) -> Value<'a> {
        Value::Frame(self.frames.push(Frame { body: None, node: None, pose: Pose::identity(), tip: None }))
    }

    /// A frame placed in another.
    pub fn placed(&mut self, frame: FrameId, inner: Pose<Term<'a>>) -> FrameId {
        let Frame { body, node, pose, .. } = self.frames[frame];
        self.frames.push(Frame { body, node, pose: pose.then(&inner), tip: None })
    }

    pub fn is_ground(&self, frame: FrameId) -> bool {
        let (frame, ground) = (self.frames[frame], Pose::<Term<'a>>::identity());
        frame.body.is_none()
            && frame.pose.origin.0 == ground.origin.0
            && frame.pose.rotation.0.map(|axis| axis.0) == ground.rotation.0.map(|axis| axis.0)
    }

    /// The site at which the ground sees a frame.
    pub fn probe(&mut self, frame: FrameId) -> usize {
        self.probes.iter().position(|&known| known == frame).unwrap_or_else(|| {
            self.probes.push(frame);
            self.probes.len() - 1
        })
    }

    pub fn flexible(&self, frame: FrameId) -> Option<(BodyId, &Flexible<'a>)> {
        let body = self.frames[frame].body?;
        Some((body, self.bodies[body].flexible.as_ref()?))
    }

    /// The frame of a node. One that never moves is a plain frame on the body.
    pub fn node_frame(&mut self, body: BodyId, node: Node<'a>) -> FrameId {
        let mut frame = Frame { body: Some(body), node: None, pose: Pose::shifted(node.position), tip: None };
        if node.deflections.iter().flatten().any(|part| part.vector.0.iter().any(|term| !term.is_zero())) {
            let nodes = &mut self.nodes;
            let known = nodes.ids().find(|&known| nodes[known].0 == body && nodes[known].1.is_like(&node));
            let index = known.unwrap_or_else(|| nodes.push((body, node)));
            frame = Frame { node: Some(index), pose: Pose::identity(), ..frame };
        }
        self.frames.push(frame)
    }

    /// The frame at a point of another. A point of a flexible beam rides on the nearest cross-section.
    pub fn shifted(&mut self, frame: FrameId, point: Vector<Term<'a>>) -> FrameId {
        match (self.flexible(frame), self.frames[frame].tip) {
            (Some((body, Flexible { nodes: Nodes::Along(beam), .. })), Some(_)) => {
                let node = beam.node(point.0[0]);
                let arm = point - node.position;
                let section = self.node_frame(body, node);
                self.placed(section, Pose::shifted(arm))
            }
            _ => self.placed(frame, Pose::shifted(point)),
        }
    }

    pub fn has_listed_nodes(&self, frame: FrameId) -> bool {
        matches!(self.flexible(frame), Some((_, Flexible { nodes: Nodes::Listed(_), .. })))
    }

    pub fn frame_methods(&self, frame: FrameId) -> &'static [&'static str] {
        &["at", "turned", "node"][..2 + usize::from(self.has_listed_nodes(frame))]
    }

    /// A frame's pose in its body.
    pub fn unbent(&self, frame: FrameId) -> Pose<Term<'a>> {
        let frame = self.frames[frame];
        frame.node.map_or(frame.pose, |node| Pose::shifted(self.nodes[node].1.position).then(&frame.pose))
    }
}
