//! What a frame tells of its body and of its whole machine: their masses, and what the ground bears.

use super::Checker;
use super::value::Value;
use crate::dimension::Dimension as D;
use crate::geometry::{Pose, Vector};
use crate::ids::{BodyId, FrameId, JointId};
use crate::model::{FrameVector, Leaf};
use crate::feedback::{Checked, Reported};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Definition, Word};
use crate::term::Term;

use super::drafts::Load;
use super::structure::Frame;

pub const MEMBERS: [&str; 5] = ["mass", "center_of_mass", "machine_mass", "machine_center", "support"];

impl<'a> Checker<'_, 'a> {
    pub(super) fn mass_member(&mut self, frame: FrameId, word: &Word) -> Checked<Value<'a>> {
        let (name, span) = (word.text.as_str(), word.span);
        let body = self.structure.frames[frame].body;
        let body = body.ok_or_else(|| self.error(span, format!("the ground has no `{name}`; ask a body for it")))?;
        match name {
            "mass" => return Ok(Value::of(self.structure.bodies[body].mass, D::MASS)),
            "center_of_mass" => return Ok(Value::Vector(self.center_of_mass(body), Some(D::LENGTH))),
            _ => {}
        }
        let (root, bodies) = self.machine_of(body, span)?;
        let mass: Term<'a> = bodies.iter().map(|&body| self.structure.bodies[body].mass).sum();
        match name {
            "machine_mass" => Ok(Value::of(mass, D::MASS)),
            "machine_center" => {
                let add = |sum, &body| sum + self.center_of_mass(body) * self.structure.bodies[body].mass;
                let moment = bodies.iter().fold(Vector::zero(), add);
                Ok(Value::Vector(moment * mass.reciprocal_or_zero(), Some(D::LENGTH)))
            }
            _ => self.support(frame, root, &bodies, span),
        }
    }

    fn center_of_mass(&mut self, body: BodyId) -> Vector<Term<'a>> {
        let pose = Pose::shifted(self.structure.bodies[body].center);
        let frame = self.structure.frames.push(Frame { body: Some(body), node: None, pose, tip: None });
        self.frame_vector(frame, FrameVector::Linear(0))
    }

    /// The joint by which a body's tree hangs on the ground, and all the bodies of that tree.
    fn machine_of(&mut self, body: BodyId, span: Span) -> Checked<(JointId, Vec<BodyId>)> {
        if !self.drafts.connected {
            return Err(
                self.error(span, "the whole machine cannot shape the model itself; use it in a law or an output")
            );
        }
        for binding in self.names.bindings.ids() {
            if matches!(self.binding(binding).definition(), Some(Definition::Joint(_))) {
                self.value_of(binding, span)?;
            }
        }
        let structure = &self.structure;
        let end = |joint: JointId, side: usize| structure.frames[structure.joints[joint].frames[side]].body;
        let mut carriers = structure.bodies.map(|_| None);
        for joint in structure.joints.ids().filter(|&joint| !structure.joints[joint].is_cut) {
            end(joint, 1).into_iter().for_each(|child| carriers[child] = Some(joint));
        }
        // Joints that form a ring, or a body without one, get their error from the review.
        let inward = |body: BodyId| std::iter::successors(carriers[body], |&joint| carriers[end(joint, 0)?]);
        let root = |body: BodyId| inward(body).take(structure.joints.len()).last();
        let own = root(body).ok_or(Reported)?;
        Ok((own, structure.bodies.ids().filter(|&other| root(other) == Some(own)).collect()))
    }

    /// What the ground exerts on a machine through its first joint and all its contacts, about a frame's origin.
    fn support(&mut self, about: FrameId, root: JointId, bodies: &[BodyId], span: Span) -> Checked<Value<'a>> {
        let reaction = self.reaction_of(root);
        let [force, torque] = [0, 1].map(|index| self.reaction_vector(reaction, index));
        let mut loads = vec![(self.structure.joints[root].frames[1], false, force), (about, true, torque)];
        for Load { frame, is_torque, value } in self.drafts.loads.clone() {
            if self.structure.frames[frame].body.is_some_and(|body| bodies.contains(&body)) {
                let dimension = if is_torque { D::TORQUE } else { D::FORCE };
                let vector =
                    self.within(value.scope, |this| this.vector(value.syntax, dimension, "a load at a frame"))?;
                let is_from_ground =
                    self.symbols.leaves_of(vector.0).iter().any(|leaf| matches!(leaf, Leaf::Ground(_)));
                loads.extend(is_from_ground.then_some((frame, is_torque, vector)));
            }
        }
        let origin = self.frame_vector(about, FrameVector::Linear(0));
        let (mut force, mut torque) = (Vector::zero(), Vector::zero());
        for (frame, is_torque, vector) in loads {
            let arm = self.frame_vector(frame, FrameVector::Linear(0)) - origin;
            (force, torque) =
                if is_torque { (force, torque + vector) } else { (force + vector, torque + arm.cross(vector)) };
        }
        self.spend(bodies.len(), span)?;
        let members =
            [("force", Value::Vector(force, Some(D::FORCE))), ("torque", Value::Vector(torque, Some(D::TORQUE)))];
        Ok(Value::Record("the support", members.into()))
    }

    /// A joint's place among the reactions that are read.
    pub(super) fn reaction_of(&mut self, joint: JointId) -> usize {
        let reactions = &mut self.structure.reactions;
        if !reactions.contains(&joint) {
            reactions.push(joint);
        }
        reactions.iter().take_while(|&&other| other != joint).count()
    }

    /// The force (0) or the torque (1), in ground axes.
    fn reaction_vector(&mut self, reaction: usize, index: usize) -> Vector<Term<'a>> {
        Vector([0, 1, 2].map(|k| self.symbols.leaf(Leaf::Reaction(reaction, 3 * index + k))))
    }

    pub(super) fn reaction_member(&mut self, reaction: usize, word: &Word) -> Checked<Value<'a>> {
        let index = self.reporter.pick(word, "a reaction", &["force", "torque", "local_force", "local_torque"])?;
        let mut vector = self.reaction_vector(reaction, index % 2);
        if index >= 2 {
            let frame = self.structure.joints[self.structure.reactions[reaction]].frames[1];
            vector = Vector([0, 1, 2].map(|k| self.frame_vector(frame, FrameVector::Axis(k)).dot(vector)));
        }
        Ok(Value::Vector(vector, Some([D::FORCE, D::TORQUE][index % 2])))
    }
}
