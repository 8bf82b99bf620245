//! Whether the joints hang every body on the ground, each by one path.

use crate::check::structure::{Body, Structure};
use crate::ids::{BodyId, IdVec, JointId};
use crate::source::Diagnostic;

/// The tree's joints, parents first, and whatever keeps the bodies from forming a tree.
/// If a joint was lost to an error, a body may only seem to be loose.
pub fn spanning_tree(structure: &Structure<'_>, mut joint_lost: bool) -> (Vec<JointId>, Vec<Diagnostic>) {
    let Structure { bodies, frames, joints, .. } = structure;
    let mut in_tree: Vec<JointId> = joints.ids().filter(|&joint| !joints[joint].is_cut).collect();
    in_tree.sort_by_key(|&joint| joints[joint].span);
    let (mut hangs_on, mut children) = (bodies.map(|_| None), bodies.map(|_| Vec::new()));
    let (mut on_ground, mut errors) = (Vec::new(), Vec::new());
    for joint in in_tree {
        let (name, [parent, child]) = (&joints[joint].name, joints[joint].frames.map(|frame| frames[frame].body));
        let message = match child.map(|child| (child, hangs_on[child])) {
            Some((child, None)) => {
                hangs_on[child] = Some(joint);
                parent.map_or(&mut on_ground, |parent| &mut children[parent]).push((joint, child));
                continue;
            }
            Some((child, Some(first))) => {
                let (body, first) = (&bodies[child].name, &joints[first].name);
                format!(
                    "`{body}` already hangs on `{first}`, so `{name}` closes a loop; write `cut {name}` in place of `joint {name}`"
                )
            }
            None => format!(
                "the ground cannot be a joint's second frame; swap the frames, or if this closes a loop, write `cut {name}`"
            ),
        };
        errors.push(Diagnostic::new(joints[joint].span, message));
        joint_lost |= child.is_none();
    }
    let (mut order, mut reached) = (Vec::new(), bodies.map(|_| false));
    let mut pending: Vec<(JointId, BodyId)> = on_ground.into_iter().rev().collect();
    while let Some((joint, body)) = pending.pop() {
        order.push(joint);
        reached[body] = true;
        pending.extend(children[body].iter().rev());
    }
    if !joint_lost {
        errors.extend(loose_bodies(bodies, &hangs_on, &reached));
    }
    (order, errors)
}

fn loose_bodies(
    bodies: &IdVec<BodyId, Body<'_>>,
    hangs_on: &IdVec<BodyId, Option<JointId>>,
    reached: &IdVec<BodyId, bool>,
) -> Vec<Diagnostic> {
    let loose = bodies.entries().filter(|&(body, _)| !reached[body]);
    let (jointless, ringed): (Vec<_>, Vec<_>) = loose.partition(|&(body, _)| hangs_on[body].is_none());
    if let ([], [(_, Body { name, span, .. }), ..]) = (&jointless[..], &ringed[..]) {
        let message =
            format!("the joints of `{name}` form a ring that never reaches the ground; make one of them a `cut`");
        return vec![Diagnostic::new(*span, message)];
    }
    let errors = jointless.into_iter().map(|(_, Body { name, span, .. })| {
        let message =
            format!("`{name}` has no joint; add one with `{name}` as its second frame, such as `free(ground, {name})`");
        Diagnostic::new(*span, message)
    });
    errors.collect()
}
