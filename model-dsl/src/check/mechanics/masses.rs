//! What a frame tells of its body and of its whole machine: their masses, and what the ground bears.

use super::bodies;
use crate::check::Checker;
use crate::check::drafts::Load;
use crate::check::structure::Frame;
use crate::check::value::Value;
use crate::dimension::Dimension as D;
use crate::feedback::{Checked, Reported};
use crate::geometry::{Pose, Vector};
use crate::ids::{BodyId, FrameId, JointId};
use crate::model::{FrameVector, Leaf};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Definition, Word};
use crate::term::Term;

pub const MEMBERS: [&str; 5] = ["mass", "center_of_mass", "machine_mass", "machine_center", "support"];

pub fn mass_member<'a>(checker: &mut Checker<'_, 'a>, frame: FrameId, word: &Word) -> Checked<Value<'a>> {
    let (name, span) = (word.text.as_str(), word.span);
    let body = checker.structure.frames[frame].body;
    let body = body.ok_or_else(|| checker.error(span, format!("the ground has no `{name}`; ask a body for it")))?;
    match name {
        "mass" => return Ok(Value::of(checker.structure.bodies[body].mass, D::MASS)),
        "center_of_mass" => return Ok(Value::Vector(center_of_mass(checker, body), Some(D::LENGTH))),
        _ => {}
    }
    let (root, bodies) = machine_of(checker, body, span)?;
    let mass: Term<'a> = bodies.iter().map(|&body| checker.structure.bodies[body].mass).sum();
    match name {
        "machine_mass" => Ok(Value::of(mass, D::MASS)),
        "machine_center" => {
            let add = |sum, &body| sum + center_of_mass(checker, body) * checker.structure.bodies[body].mass;
            let moment = bodies.iter().fold(Vector::zero(), add);
            Ok(Value::Vector(moment * mass.reciprocal_or_zero(), Some(D::LENGTH)))
        }
        _ => support(checker, frame, root, &bodies, span),
    }
}

fn center_of_mass<'a>(checker: &mut Checker<'_, 'a>, body: BodyId) -> Vector<Term<'a>> {
    let pose = Pose::shifted(checker.structure.bodies[body].center);
    let frame = checker.structure.frames.push(Frame { body: Some(body), node: None, pose, tip: None });
    bodies::frame_vector(checker, frame, FrameVector::Linear(0))
}

/// The joint by which a body's tree hangs on the ground, and all the bodies of that tree.
fn machine_of(checker: &mut Checker<'_, '_>, body: BodyId, span: Span) -> Checked<(JointId, Vec<BodyId>)> {
    if !checker.drafts.connected {
        return Err(
            checker.error(span, "the whole machine cannot shape the model itself; use it in a law or an output")
        );
    }
    for binding in checker.names.bindings.ids() {
        if matches!(checker.binding(binding).definition(), Some(Definition::Joint(_))) {
            checker.value_of(binding, span)?;
        }
    }
    let structure = &checker.structure;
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
fn support<'a>(
    checker: &mut Checker<'_, 'a>,
    about: FrameId,
    root: JointId,
    bodies: &[BodyId],
    span: Span,
) -> Checked<Value<'a>> {
    let reaction = reaction_of(checker, root);
    let [force, torque] = [0, 1].map(|index| reaction_vector(checker, reaction, index));
    let mut loads = vec![(checker.structure.joints[root].frames[1], false, force), (about, true, torque)];
    for Load { frame, is_torque, value } in checker.drafts.loads.clone() {
        if checker.structure.frames[frame].body.is_some_and(|body| bodies.contains(&body)) {
            let dimension = if is_torque { D::TORQUE } else { D::FORCE };
            let vector =
                checker.within(value.scope, |checker| checker.vector(value.syntax, dimension, "a load at a frame"))?;
            let is_from_ground = checker.symbols.leaves_of(vector.0).iter().any(|leaf| matches!(leaf, Leaf::Ground(_)));
            loads.extend(is_from_ground.then_some((frame, is_torque, vector)));
        }
    }
    let origin = bodies::frame_vector(checker, about, FrameVector::Linear(0));
    let (mut force, mut torque) = (Vector::zero(), Vector::zero());
    for (frame, is_torque, vector) in loads {
        let arm = bodies::frame_vector(checker, frame, FrameVector::Linear(0)) - origin;
        (force, torque) =
            if is_torque { (force, torque + vector) } else { (force + vector, torque + arm.cross(vector)) };
    }
    checker.spend(bodies.len(), span)?;
    let members = [("force", Value::Vector(force, Some(D::FORCE))), ("torque", Value::Vector(torque, Some(D::TORQUE)))];
    Ok(Value::Record("the support", members.into()))
}

/// A joint's place among the reactions that are read.
pub fn reaction_of(checker: &mut Checker<'_, '_>, joint: JointId) -> usize {
    let reactions = &mut checker.structure.reactions;
    if !reactions.contains(&joint) {
        reactions.push(joint);
    }
    reactions.iter().take_while(|&&other| other != joint).count()
}

/// The force (0) or the torque (1), in ground axes.
fn reaction_vector<'a>(checker: &mut Checker<'_, 'a>, reaction: usize, index: usize) -> Vector<Term<'a>> {
    Vector([0, 1, 2].map(|k| checker.symbols.leaf(Leaf::Reaction(reaction, 3 * index + k))))
}

pub fn reaction_member<'a>(checker: &mut Checker<'_, 'a>, reaction: usize, word: &Word) -> Checked<Value<'a>> {
    let index = checker.reporter.pick(word, "a reaction", &["force", "torque", "local_force", "local_torque"])?;
    let mut vector = reaction_vector(checker, reaction, index % 2);
    if index >= 2 {
        let frame = checker.structure.joints[checker.structure.reactions[reaction]].frames[1];
        vector = Vector([0, 1, 2].map(|k| bodies::frame_vector(checker, frame, FrameVector::Axis(k)).dot(vector)));
    }
    Ok(Value::Vector(vector, Some([D::FORCE, D::TORQUE][index % 2])))
}
