//! The length of a line across a hinge, at any angle of that hinge.

use super::Checker;
use super::structure::Structure;
use super::structure::{Freedom, Measure, Movement};
use super::value::Value;
use crate::dimension::Dimension;
use crate::geometry::{Matrix, Vector};
use crate::ids::FrameId;
use crate::mechanism::Relation;
use crate::expand::{Origin};
use crate::feedback::{Checked};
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

impl<'a> Checker<'_, 'a> {
    /// `length_at(line, angle)`. A flexible body counts as straight.
    pub(super) fn length_at(&mut self, arguments: &'a [Expr], at: Span) -> Checked<Value<'a>> {
        let (line, angle) = (self.axis(&arguments[0])?, self.any_number(&arguments[1])?.0);
        self.define_joints(at)?;
        let hinged = match self.structure.measures[self.drafts.axes[line].measure] {
            Measure::Between(Relation::Distance, [a, b]) => {
                self.structure.seen_from_hinge([a, b]).or(self.structure.seen_from_hinge([b, a]))
            }
            _ => None,
        };
        let Some((axis, [on_parent, on_child])) = hinged else {
            let message = "stops can be angles only on a `distance` between the two bodies of a `revolute` joint";
            return Err(self.error(at, message));
        };
        Ok(Value::of((Matrix::turned(axis, angle).apply(on_child) - on_parent).norm(), Dimension::LENGTH))
    }

    /// A joint may stand later in the text than the line that crosses it.
    fn define_joints(&mut self, at: Span) -> Checked<()> {
        for id in self.names.bindings.ids() {
            let is_joint =
                matches!(self.binding(id).origin, Origin::Definition(Definition::Joint(_) | Definition::Cut(_), _));
            if is_joint && !self.open_bindings.contains(&id) {
                self.value_of(id, at)?;
            }
        }
        Ok(())
    }
}
