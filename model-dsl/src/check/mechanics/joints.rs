//! Joints and cuts.

use super::{axes, bodies, masses};
use crate::check::Checker;
use crate::check::structure::{Freedom, Joint, Measure, Movement, Structure};
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::feedback::{Checked, Fields};
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{AxisId, BindingId, FrameId, JointId, MeasureId};
use crate::mechanism::Relation;
use crate::model::FrameVector;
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
    pub fn guess_turn(&mut self, axis: AxisId, angle: Term<'a>) {
        for joint in self.joints.ids() {
            let Joint { is_cut: true, freedoms, .. } = &mut self.joints[joint] else { continue };
            for freedom in freedoms.iter_mut().filter(|freedom| freedom.axis == Some(axis)) {
                freedom.guess.get_or_insert(vec![angle]);
            }
        }
    }
}

pub fn joint<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    construct: &'a Construct,
    is_cut: bool,
) -> Checked<Value<'a>> {
    let (word, name) = (&construct.kind, checker.binding(binding).name.clone());
    let (_, kind) = checker.reporter.kind(word, "joint", &KINDS.each_ref().map(|kind| (kind.name, kind)))?;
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
    let fields = checker.reporter.fields(&owner, word.span, &construct.fields, &known);
    let axes = joint_axes(checker, kind, &fields, &name).unwrap_or(Matrix::identity());
    let [starts, guesses, speeds] = ["start", "guess", "speed"].map(|field| per_freedom(checker, kind, &fields, field));
    if starts.iter().zip(&guesses).any(|(start, guess)| start.is_some() && guess.is_some()) {
        checker.error(fields.span_of("guess"), "a `start` is held, so it takes no `guess`");
    }
    if is_cut && kind.freedoms.iter().zip(&guesses).any(|(freedom, guess)| freedom.1 != Hinge && guess.is_some()) {
        checker
            .error(fields.span_of("guess"), "a cut takes a `guess` only for its `turn`; guess the joints of its loop");
    }
    let ports = checker.reporter.match_ports(construct, &["parent", "child"])?;
    let frames = [bodies::frame(checker, ports[0]), bodies::frame(checker, ports[1])];
    let frames = [frames[0]?, frames[1]?];
    bodies::keep_apart(checker, frames, ports[1].span)?;
    if kind.follows_beam && is_cut {
        return Err(checker.error(word.span, "a `telescopic` joint cannot be a cut; cut the loop at another joint"));
    }
    if kind.follows_beam && checker.structure.frames[frames[0]].tip.is_none() {
        return Err(
            checker.error(ports[0].span, "a `telescopic` joint runs along a beam, so this must be the beam itself")
        );
    }

    let index = checker.structure.joints.next_id();
    let squared = frames.map(|frame| checker.structure.placed(frame, Pose::rotated(axes)));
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
            (axes.0[axis], measure.map(|measure| axes::add_axis(checker, axis_name, measure, movement == Hinge)));
        freedoms.push(Freedom { label, movement, direction, axis, start, guess, speed });
    }
    let locks = if is_cut { lock(checker, kind, squared, &name, construct) } else { Vec::new() };
    let span = checker.reporter.shown_at(checker.binding(binding).span);
    checker.structure.joints.push(Joint { name, span, kind, is_cut, frames, freedoms, locks });
    Ok(Value::Joint(index))
}

fn lock(
    checker: &mut Checker<'_, '_>,
    kind: &Kind,
    frames: [FrameId; 2],
    name: &str,
    construct: &Construct,
) -> Vec<MeasureId> {
    for &axis in kind.aligned {
        let [a, b] = frames.map(|frame| bodies::frame_vector(checker, frame, FrameVector::Axis(axis)));
        let message =
            "the loop closed with its two frames facing opposite ways; give its joints a `guess` nearer the pose";
        checker.require(Term::zero().less(a.dot(b)), construct.kind.span, name, message);
    }
    kind.locks.iter().map(|&relation| checker.structure.measures.push(Measure::Between(relation, frames))).collect()
}

fn joint_axes<'a>(
    checker: &mut Checker<'_, 'a>,
    kind: &Kind,
    fields: &Fields<'a>,
    joint: &str,
) -> Checked<Matrix<Term<'a>>> {
    let z = match fields.get("axis") {
        Some(axis) => bodies::direction(checker, axis, joint)?,
        None => Vector::unit(kind.default_axis.unwrap_or(2)),
    };
    let Some(second) = fields.get("second_axis") else { return Ok(Matrix::with_z(z)) };
    let x = bodies::direction(checker, second, joint)?;
    checker.require(
        x.dot(z).abs().less(Term::Literal(SQUARE_COSINE)),
        second.span,
        joint,
        "`second_axis` must be at a right angle to `axis`",
    );
    Ok(Matrix([x, z.cross(x), z]))
}

/// A `start`, `guess` or `speed`: one value for a joint of one freedom, else values by label.
fn per_freedom<'a>(checker: &mut Checker<'_, 'a>, kind: &Kind, fields: &Fields<'a>, field: &str) -> PerFreedom<'a> {
    let labels: Vec<&str> = kind.freedoms.iter().map(|freedom| freedom.0).collect();
    let given: Vec<Option<&'a Expr>> = match fields.get(field).map(|expr| (expr, &expr.kind)) {
        Some((expr, _)) if labels.len() == 1 => vec![Some(expr)],
        Some((expr, ExprKind::Record(entries))) => {
            let entries = checker.reporter.fields(kind.name, expr.span, entries, &labels);
            labels.iter().map(|label| entries.get(label)).collect()
        }
        Some((expr, _)) if labels.len() > 1 => {
            checker.error(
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
            Ball => checker.fixed_vector(expr?, dimension, &what).ok().map(|vector| vector.0.to_vec()),
            _ => checker.fixed_number(expr?, dimension, &what).ok().map(|term| vec![term]),
        }
    });
    values.collect()
}

pub fn member<'a>(checker: &mut Checker<'_, 'a>, index: JointId, word: &Word) -> Checked<Value<'a>> {
    let Joint { kind, is_cut, freedoms, locks, .. } = checker.structure.joints[index].clone();
    let mut known = if is_cut { vec!["reaction", "gap"] } else { vec!["reaction"] };
    match word.text.as_str() {
        "reaction" => Ok(Value::Reaction(masses::reaction_of(checker, index))),
        "gap" if is_cut => {
            let apart = locks.iter().zip(kind.locks).filter(|(_, relation)| !matches!(relation, Tilt(..)));
            let squares = apart.map(|(&measure, _)| checker.symbols.measure(measure, 0)).map(|gap| gap * gap);
            Ok(Value::of(squares.sum::<Term<'a>>().sqrt(), Dimension::LENGTH))
        }
        label => match freedoms.iter().find(|freedom| freedom.label == label || freedom.label.is_empty()) {
            Some(Freedom { label: "", axis: Some(axis), .. }) => axes::member(checker, *axis, word, &known),
            Some(Freedom { axis: Some(axis), .. }) => Ok(Value::Axis(*axis)),
            _ => {
                known.extend(freedoms.iter().filter(|freedom| freedom.axis.is_some()).map(|freedom| freedom.label));
                Err(checker.reporter.no_member(word, &format!("a `{}` joint", kind.name), known))
            }
        },
    }
}
