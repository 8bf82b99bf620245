//! The length of a line across a hinge, at any angle of that hinge.

use super::axes;
use crate::check::Checker;
use crate::check::structure::{Freedom, Measure, Movement, Structure};
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::expand::Origin;
use crate::feedback::Checked;
use crate::geometry::{Matrix, Vector};
use crate::ids::FrameId;
use crate::mechanism::Relation;
use crate::source::Span;
use crate::syntax::ast::{Definition, Expr};
use crate::term::Term;

impl<'a> Structure<'a> {
    /// The axis of the hinge whose parent and child carry two frames, and where each is in the hinge's frame on its side.
    fn seen_from_hinge(&self, ends: [FrameId; 2]) -> Option<(Vector<Term<'a>>, [Vector<Term<'a>>; 2])> {
        let bodies = |frames: [FrameId; 2]| frames.map(|frame| self.frames[frame].body);
        let mut joints = self.joints.iter().filter(|joint| bodies(joint.frames) == bodies(ends));
        joints.find_map(|joint| {
            let [Freedom { movement: Movement::Hinge, direction, .. }] = joint.freedoms[..] else { return None };
            let seen = |side: usize| self.unbent(joint.frames[side]).inverse().locate(self.unbent(ends[side]).origin);
            Some((direction, [0, 1].map(seen)))
        })
    }
}

/// `length_at(line, angle)`. A flexible body counts as straight.
pub fn length_at<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr], at: Span) -> Checked<Value<'a>> {
    let (line, angle) = (axes::axis(checker, &arguments[0])?, checker.any_number(&arguments[1])?.0);
    define_joints(checker, at)?;
    let hinged = match checker.structure.measures[checker.drafts.axes[line].measure] {
        Measure::Between(Relation::Distance, [a, b]) => {
            checker.structure.seen_from_hinge([a, b]).or(checker.structure.seen_from_hinge([b, a]))
        }
        _ => None,
    };
    let Some((axis, [on_parent, on_child])) = hinged else {
        let message = "stops can be angles only on a `distance` between the two bodies of a `revolute` joint";
        return Err(checker.error(at, message));
    };
    Ok(Value::of((Matrix::turned(axis, angle).apply(on_child) - on_parent).norm(), Dimension::LENGTH))
}

/// A joint may stand later in the text than the line that crosses it.
fn define_joints(checker: &mut Checker<'_, '_>, at: Span) -> Checked<()> {
    for id in checker.names.bindings.ids() {
        let is_joint =
            matches!(checker.binding(id).origin, Origin::Definition(Definition::Joint(_) | Definition::Cut(_), _));
        if is_joint && !checker.open_bindings.contains(&id) {
            checker.value_of(id, at)?;
        }
    }
    Ok(())
}
