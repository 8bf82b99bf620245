//! Joints and cuts.

use super::Checker;
use super::structure::Structure;
use super::structure::{Freedom, Joint, Measure, Movement};
use super::value::Value;
use crate::dimension::Dimension;
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{AxisId, BindingId, FrameId, JointId, MeasureId};
use crate::mechanism::Relation;
use crate::model::FrameVector;
use crate::feedback::{Checked, Fields};
use crate::scalar::Scalar;
use crate::syntax::ast::{Construct, Expr, ExprKind, Word};
use crate::term::Term;
use Movement::{Ball, Hinge, Slide};
use Relation::{Along, Offset, Tilt};

/// A kind of joint, in axes whose z is its `axis` and whose x is its `second_axis`.
pub struct Kind {
    pub name: &'static str,
    /// If it takes an `axis`, the axis of its frames that serves when none is given.
    default_axis: Option<usize>,
    has_second_axis: bool,
    /// Whether it slides along its parent, which must be a beam, and follows that as it bends.
    pub follows_beam: bool,
    /// From parent to child: each freedom's label, its movement, and the axis that it uses.
    freedoms: &'static [(&'static str, Movement, usize)],
    /// What it holds at zero as a cut.
    locks: &'static [Relation],
    /// The axes that must then point the same way in both frames, which the locks alone allow to flip.
    aligned: &'static [usize],
}

const PLAIN: Kind = Kind {
    name: "",
    default_axis: None,
    has_second_axis: false,
    follows_beam: false,
    freedoms: &[],
    locks: &[],
    aligned: &[],
};

static KINDS: [Kind; 9] = [
    Kind {
        name: "revolute",
        default_axis: Some(2),
        freedoms: &[("", Hinge, 2)],
        locks: &[Offset(0), Offset(1), Offset(2), Tilt(0, 2), Tilt(1, 2)],
        aligned: &[2],
        ..PLAIN
    },
    Kind {
        name: "prismatic",
        default_axis: Some(0),
        freedoms: &[("", Slide, 2)],
        locks: &[Along(0), Along(1), Tilt(0, 2), Tilt(1, 2), Tilt(0, 1)],
        aligned: &[0, 2],
        ..PLAIN
    },
    Kind { name: "telescopic", follows_beam: true, freedoms: &[("", Slide, 0)], ..PLAIN },
    Kind {
        name: "fixed",
        locks: &[Offset(0), Offset(1), Offset(2), Tilt(0, 2), Tilt(1, 2), Tilt(0, 1)],
        aligned: &[0, 2],
        ..PLAIN
    },
    Kind {
        name: "universal",
        default_axis: Some(2),
        has_second_axis: true,
        freedoms: &[("first", Hinge, 2), ("second", Hinge, 0)],
        locks: &[Offset(0), Offset(1), Offset(2), Tilt(2, 0)],
        ..PLAIN
    },
    Kind { name: "spherical", freedoms: &[("", Ball, 2)], locks: &[Offset(0), Offset(1), Offset(2)], ..PLAIN },
    Kind {
        name: "cylindrical",
        default_axis: Some(2),
        freedoms: &[("slide", Slide, 2), ("turn", Hinge, 2)],
        locks: &[Along(0), Along(1), Tilt(0, 2), Tilt(1, 2)],
        aligned: &[2],
        ..PLAIN
    },
    Kind {
        name: "planar",
        default_axis: Some(2),
        freedoms: &[("x", Slide, 0), ("y", Slide, 1), ("turn", Hinge, 2)],
        locks: &[Along(2), Tilt(0, 2), Tilt(1, 2)],
        aligned: &[2],
        ..PLAIN
    },
    Kind { name: "free", freedoms: &[("x", Slide, 0), ("y", Slide, 1), ("z", Slide, 2), ("turn", Ball, 2)], ..PLAIN },
];

/// The largest cosine between two axes that count as square. Directions written with six digits pass.
const SQUARE_COSINE: f64 = 1e-6;

type PerFreedom<'a> = Vec<Option<Vec<Term<'a>>>>;

impl<'a> Structure<'a> {
    /// Lets a cut's angle start in the turn that is nearest to `angle`, unless it has a `guess`.
    pub(super) fn guess_turn(&mut self, axis: AxisId, angle: Term<'a>) {
        for joint in self.joints.ids() {
            let Joint { is_cut: true, freedoms, .. } = &mut self.joints[joint] else { continue };
            for freedom in freedoms.iter_mut().filter(|freedom| freedom.axis == Some(axis)) {
                freedom.guess.get_or_insert(vec![angle]);
            }
        }
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn joint(&mut self, binding: BindingId, construct: &'a Construct, is_cut: bool) -> Checked<Value<'a>> {
        let (word, name) = (&construct.kind, self.binding(binding).name.clone());
        let (_, kind) = self.reporter.kind(word, "joint", &KINDS.each_ref().map(|kind| (kind.name, kind)))?;
        let moves = !is_cut && !kind.freedoms.is_empty();
        let counts_turns = is_cut && !kind.has_second_axis && kind.freedoms.iter().any(|freedom| freedom.1 == Hinge);
        let known = [
            ("axis", kind.default_axis.is_some()),
            ("second_axis", kind.has_second_axis),
            ("start", moves),
            ("guess", moves || counts_turns),
            ("speed", moves),
        ];
        let known: Vec<&str> = known.into_iter().filter_map(|(field, known)| known.then_some(field)).collect();
        let owner = if is_cut { format!("cut {}", kind.name) } else { kind.name.to_owned() };
        let fields = self.reporter.fields(&owner, word.span, &construct.fields, &known);
        let axes = self.joint_axes(kind, &fields, &name).unwrap_or(Matrix::identity());
        let [starts, guesses, speeds] = ["start", "guess", "speed"].map(|field| self.per_freedom(kind, &fields, field));
        if starts.iter().zip(&guesses).any(|(start, guess)| start.is_some() && guess.is_some()) {
            self.error(fields.span_of("guess"), "a `start` is held, so it takes no `guess`");
        }
        if is_cut && kind.freedoms.iter().zip(&guesses).any(|(freedom, guess)| freedom.1 != Hinge && guess.is_some()) {
            self.error(
                fields.span_of("guess"),
                "a cut takes a `guess` only for its `turn`; guess the joints of its loop",
            );
        }
        let ports = self.reporter.match_ports(construct, &["parent", "child"])?;
        let frames = [self.frame(ports[0]), self.frame(ports[1])];
        let frames = [frames[0]?, frames[1]?];
        self.keep_apart(frames, ports[1].span)?;
        if kind.follows_beam && is_cut {
            return Err(self.error(word.span, "a `telescopic` joint cannot be a cut; cut the loop at another joint"));
        }
        if kind.follows_beam && self.structure.frames[frames[0]].tip.is_none() {
            return Err(
                self.error(ports[0].span, "a `telescopic` joint runs along a beam, so this must be the beam itself")
            );
        }

        let index = self.structure.joints.next_id();
        let squared = frames.map(|frame| self.structure.placed(frame, Pose::rotated(axes)));
        let mut freedoms = Vec::new();
        for (number, &(label, movement, axis)) in kind.freedoms.iter().enumerate() {
            let measure = match (movement, is_cut) {
                (Ball, _) => None,
                (_, false) => Some(Measure::Freedom(index, number)),
                (Slide, true) => Some(Measure::Between(Along(axis), squared)),
                (Hinge, true) => (!kind.has_second_axis).then_some(Measure::Between(Relation::Twist, squared)),
            };
            let axis_name = if label.is_empty() { name.clone() } else { format!("{name}.{label}") };
            let (start, guess, speed) = (starts[number].clone(), guesses[number].clone(), speeds[number].clone());
            let (direction, axis) =
                (axes.0[axis], measure.map(|measure| self.add_axis(axis_name, measure, movement == Hinge)));
            freedoms.push(Freedom { label, movement, direction, axis, start, guess, speed });
        }
        let locks = if is_cut { self.lock(kind, squared, &name, construct) } else { Vec::new() };
        let span = self.reporter.shown_at(self.binding(binding).span);
        self.structure.joints.push(Joint { name, span, kind, is_cut, frames, freedoms, locks });
        Ok(Value::Joint(index))
    }

    fn lock(&mut self, kind: &Kind, frames: [FrameId; 2], name: &str, construct: &Construct) -> Vec<MeasureId> {
        for &axis in kind.aligned {
            let [a, b] = frames.map(|frame| self.frame_vector(frame, FrameVector::Axis(axis)));
            let message =
                "the loop closed with its two frames facing opposite ways; give its joints a `guess` nearer the pose";
            self.require(Term::zero().less(a.dot(b)), construct.kind.span, name, message);
        }
        kind.locks.iter().map(|&relation| self.structure.measures.push(Measure::Between(relation, frames))).collect()
    }

    fn joint_axes(&mut self, kind: &Kind, fields: &Fields<'a>, joint: &str) -> Checked<Matrix<Term<'a>>> {
        let z = match fields.get("axis") {
            Some(axis) => self.direction(axis, joint)?,
            None => Vector::unit(kind.default_axis.unwrap_or(2)),
        };
        let Some(second) = fields.get("second_axis") else { return Ok(Matrix::with_z(z)) };
        let x = self.direction(second, joint)?;
        self.require(
            x.dot(z).abs().less(Term::Literal(SQUARE_COSINE)),
            second.span,
            joint,
            "`second_axis` must be at a right angle to `axis`",
        );
        Ok(Matrix([x, z.cross(x), z]))
    }

    /// A `start`, `guess` or `speed`: one value for a joint of one freedom, else values by label.
    fn per_freedom(&mut self, kind: &Kind, fields: &Fields<'a>, field: &str) -> PerFreedom<'a> {
        let labels: Vec<&str> = kind.freedoms.iter().map(|freedom| freedom.0).collect();
        let given: Vec<Option<&'a Expr>> = match fields.get(field).map(|expr| (expr, &expr.kind)) {
            Some((expr, _)) if labels.len() == 1 => vec![Some(expr)],
            Some((expr, ExprKind::Record(entries))) => {
                let entries = self.reporter.fields(kind.name, expr.span, entries, &labels);
                labels.iter().map(|label| entries.get(label)).collect()
            }
            Some((expr, _)) if labels.len() > 1 => {
                self.error(
                    expr.span,
                    format!("give a `{}` joint's `{field}` by name: `{{ {}: .. }}`", kind.name, labels.join(": .., ")),
                );
                vec![None; labels.len()]
            }
            _ => vec![None; labels.len()],
        };
        let what = format!("`{field}`");
        let values = kind.freedoms.iter().zip(given).map(|(&(_, movement, _), expr)| {
            let position = if movement == Slide { Dimension::LENGTH } else { Dimension::ANGLE };
            let dimension = if field == "speed" { position.per(Dimension::TIME) } else { position };
            match movement {
                Ball => self.fixed_vector(expr?, dimension, &what).ok().map(|vector| vector.0.to_vec()),
                _ => self.fixed_number(expr?, dimension, &what).ok().map(|term| vec![term]),
            }
        });
        values.collect()
    }

    pub(super) fn joint_member(&mut self, index: JointId, word: &Word) -> Checked<Value<'a>> {
        let Joint { kind, is_cut, freedoms, locks, .. } = self.structure.joints[index].clone();
        let mut known = if is_cut { vec!["reaction", "gap"] } else { vec!["reaction"] };
        match word.text.as_str() {
            "reaction" => Ok(Value::Reaction(self.reaction_of(index))),
            "gap" if is_cut => {
                let apart = locks.iter().zip(kind.locks).filter(|(_, relation)| !matches!(relation, Tilt(..)));
                let squares = apart.map(|(&measure, _)| self.symbols.measure(measure, 0)).map(|gap| gap * gap);
                Ok(Value::of(squares.sum::<Term<'a>>().sqrt(), Dimension::LENGTH))
            }
            label => match freedoms.iter().find(|freedom| freedom.label == label || freedom.label.is_empty()) {
                Some(Freedom { label: "", axis: Some(axis), .. }) => self.axis_member(*axis, word, &known),
                Some(Freedom { axis: Some(axis), .. }) => Ok(Value::Axis(*axis)),
                _ => {
                    known.extend(freedoms.iter().filter(|freedom| freedom.axis.is_some()).map(|freedom| freedom.label));
                    Err(self.reporter.no_member(word, &format!("a `{}` joint", kind.name), known))
                }
            },
        }
    }
}
