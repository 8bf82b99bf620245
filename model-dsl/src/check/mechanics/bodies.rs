//! Bodies and frames.

use super::flexible::{self, BEAM_FIELDS, REDUCED_FIELDS};
use super::masses;
use crate::check::Checker;
use crate::check::structure::{Body, Frame};
use crate::check::value::Value;
use crate::dimension::Dimension as D;
use crate::feedback::{Checked, Fields};
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{BindingId, FrameId};
use crate::model::FrameVector;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Construct, Expr, ExprKind, Word};
use crate::term::Term;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Rigid,
    Cuboid,
    Beam,
    FlexibleBeam,
    Reduced,
}

/// Each kind of body, with its fields.
const KINDS: [(&str, (Kind, &[&str])); 5] = [
    ("rigid", (Kind::Rigid, &["mass", "center", "inertia"])),
    ("cuboid", (Kind::Cuboid, &["mass", "size"])),
    ("beam", (Kind::Beam, &["mass", "length"])),
    ("flexible_beam", (Kind::FlexibleBeam, BEAM_FIELDS)),
    ("reduced", (Kind::Reduced, REDUCED_FIELDS)),
];

const VECTORS: [(&str, FrameVector, D); 8] = [
    ("position", FrameVector::Linear(0), D::LENGTH),
    ("velocity", FrameVector::Linear(1), D::SPEED),
    ("acceleration", FrameVector::Linear(2), D::ACCELERATION),
    ("angular_velocity", FrameVector::Angular(1), D::ANGLE.per(D::TIME)),
    ("angular_acceleration", FrameVector::Angular(2), D::ANGLE.per(D::TIME).per(D::TIME)),
    ("x_axis", FrameVector::Axis(0), D::NONE),
    ("y_axis", FrameVector::Axis(1), D::NONE),
    ("z_axis", FrameVector::Axis(2), D::NONE),
];

/// How far, against its trace, an inertia may miss being possible, so that rounded figures pass.
const ROUNDING: f64 = 1e-3;
/// What the sine and cosine of a few quarter turns miss a whole number by.
const ROUND_OFF: f64 = 1e-15;

pub fn frame<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<FrameId> {
    match checker.evaluate(expr)? {
        Value::Frame(frame) => Ok(frame),
        other @ Value::Vector(..) => Err(checker.mismatch(expr.span, "a frame, such as `ground.at(..)`", &other)),
        other => Err(checker.mismatch(expr.span, "a frame", &other)),
    }
}

pub fn body<'a>(checker: &mut Checker<'_, 'a>, binding: BindingId, construct: &'a Construct) -> Checked<Value<'a>> {
    let (word, name) = (&construct.kind, checker.binding(binding).name.clone());
    let (_, (kind, known)) = checker.reporter.kind(word, "body", &KINDS)?;
    if kind == Kind::Reduced {
        flexible::check_version(checker, construct)?;
    }
    checker.reporter.match_ports(construct, &[]).ok();
    let fields = checker.reporter.fields(&word.text, word.span, &construct.fields, known);
    let (zero, mass) = (Term::zero(), checker.needed_field(&fields, "mass", D::MASS));
    checker.require(zero.at_most(mass), fields.span_of("mass"), &name, "the mass cannot be negative");
    let twelfth = mass / Term::Literal(12.0);
    let mut size = None;
    let (center, inertia, tip) = match kind {
        Kind::Beam | Kind::FlexibleBeam => {
            let length = checker.needed_field(&fields, "length", D::LENGTH);
            checker.require(zero.less(length), fields.span_of("length"), &name, "the length must be positive");
            let across = twelfth * length * length;
            let roll = checker.fixed_field(&fields, "roll_inertia", D::INERTIA).unwrap_or(zero);
            checker.require(zero.at_most(roll), fields.span_of("roll_inertia"), &name, "an inertia cannot be negative");
            (Vector([length * Term::Literal(0.5), zero, zero]), Matrix::diagonal([roll, across, across]), Some(length))
        }
        Kind::Cuboid => {
            let sides = checker
                .fixed_vector_field(&fields, "size", D::LENGTH)
                .ok_or_else(|| checker.reporter.missing(&fields, "size"))?;
            let [x, y, z] = size.insert(sides).0;
            checker.require(zero.at_most(x.min(y).min(z)), fields.span_of("size"), &name, "a side cannot be negative");
            (
                Vector::zero(),
                Matrix::diagonal([y * y + z * z, x * x + z * z, x * x + y * y].map(|sum| twelfth * sum)),
                None,
            )
        }
        Kind::Rigid | Kind::Reduced => {
            let center = checker.fixed_vector_field(&fields, "center", D::LENGTH).unwrap_or(Vector::zero());
            let inertia = inertia(checker, &fields).unwrap_or(Matrix::diagonal([zero; 3]));
            // A mesh of beams or plates may leave out the inertia of their thickness about some axes.
            if kind == Kind::Rigid {
                let message = "no body can have this inertia: no principal moment may be negative or exceed the sum of the other two";
                checker.require(is_possible(inertia), fields.span_of("inertia"), &name, message);
            }
            (center, inertia, None)
        }
    };
    let flexible = match (kind, tip) {
        (Kind::FlexibleBeam, Some(length)) => {
            Some(flexible::flexible_beam(checker, &fields, &name, [mass, length, inertia.0[0].0[0]])?)
        }
        (Kind::Reduced, _) => Some(flexible::reduced(checker, &fields, &name)?),
        _ => None,
    };
    let body = checker.structure.bodies.push(Body {
        name,
        span: checker.reporter.shown_at(checker.binding(binding).span),
        mass,
        center,
        inertia,
        size,
        flexible,
    });
    Ok(Value::Frame(checker.structure.frames.push(Frame { body: Some(body), node: None, pose: Pose::identity(), tip })))
}

fn inertia<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>) -> Option<Matrix<Term<'a>>> {
    let expr = fields.get("inertia")?;
    let inertia = if let ExprKind::Record(entries) = &expr.kind {
        const ENTRIES: [&str; 6] = ["xx", "yy", "zz", "xy", "xz", "yz"];
        let entries = checker.reporter.fields("inertia", expr.span, entries, &ENTRIES);
        let [xx, yy, zz, xy, xz, yz] =
            ENTRIES.map(|name| checker.fixed_field(&entries, name, D::INERTIA).unwrap_or(Term::zero()));
        Matrix([Vector([xx, xy, xz]), Vector([xy, yy, yz]), Vector([xz, yz, zz])])
    } else {
        let (terms, found) = checker.numbers(expr).ok()?;
        checker
            .fit(expr, found, D::INERTIA, "`inertia`")
            .and_then(|()| checker.keep_fixed(&terms, expr.span, "`inertia`"))
            .ok()?;
        Matrix::diagonal([0, 1, 2].map(|i| terms[i % terms.len()]))
    };
    Some(inertia)
}

/// A unit vector from a direction of any length and unit.
pub fn direction<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr, owner: &str) -> Checked<Vector<Term<'a>>> {
    let vector = match checker.evaluate(expr)? {
        Value::Vector(vector, _) => vector,
        other => return Err(checker.mismatch(expr.span, "a direction such as `[0, 0, 1]`", &other)),
    };
    checker.keep_fixed(&vector.0, expr.span, "a direction")?;
    if vector.norm().is_zero() {
        return Err(checker.error(expr.span, "a direction cannot be zero"));
    }
    checker.require(Term::zero().less(vector.norm()), expr.span, owner, "a direction cannot be zero");
    Ok(vector.normalized())
}

pub fn frame_method<'a>(
    checker: &mut Checker<'_, 'a>,
    frame: FrameId,
    method: &Word,
    arguments: &'a [Expr],
) -> Checked<Value<'a>> {
    let known = checker.structure.frame_methods(frame);
    let wanted = [1, 2, 1][checker.reporter.pick(method, "a frame", known)?];
    checker.reporter.expect_arguments(&format!("`{}`", method.text), wanted, arguments.len(), method.span)?;
    Ok(Value::Frame(if method.text == "at" {
        let point = checker.fixed_vector(&arguments[0], D::LENGTH, "`at`")?;
        checker.structure.shifted(frame, point)
    } else if method.text == "node" {
        let index = checker.count(&arguments[0], "a node's index")?;
        flexible::listed_node(checker, frame, index, arguments[0].span)?
    } else {
        let (axis, angle) =
            (direction(checker, &arguments[0], ""), checker.fixed_number(&arguments[1], D::ANGLE, "`turned`"));
        // A quarter turn must give exact zeros, or a flat model would stop folding down.
        let exact = |entry: Term<'a>| match entry.literal() {
            Some(value) if (value - value.round()).abs() < ROUND_OFF => Term::Literal(value.round()),
            _ => entry,
        };
        checker.structure.placed(frame, Pose::rotated(Matrix::turned(axis?, angle?).map(exact)))
    }))
}

pub fn frame_vector<'a>(checker: &mut Checker<'_, 'a>, frame: FrameId, vector: FrameVector) -> Vector<Term<'a>> {
    match (checker.structure.frames[frame], vector) {
        (Frame { body: None, pose, .. }, FrameVector::Linear(0)) => pose.origin,
        (Frame { body: None, pose, .. }, FrameVector::Axis(axis)) => pose.rotation.0[axis],
        (Frame { body: None, .. }, _) => Vector::zero(),
        _ => {
            let site = checker.structure.probe(frame);
            checker.symbols.site_vector(site, vector)
        }
    }
}

pub fn frame_member<'a>(checker: &mut Checker<'_, 'a>, frame: FrameId, word: &Word) -> Checked<Value<'a>> {
    let tip = checker.structure.frames[frame].tip;
    match (VECTORS.iter().find(|vector| vector.0 == word.text), tip) {
        (Some(&(_, vector, dimension)), _) => Ok(Value::Vector(frame_vector(checker, frame, vector), Some(dimension))),
        (None, Some(length)) if word.text == "tip" => {
            Ok(Value::Frame(checker.structure.shifted(frame, Vector::unit(0) * length)))
        }
        (None, None) if word.text == "tip" => Err(checker.error(word.span, "only a `beam` has a `tip`; use `.at(..)`")),
        _ if masses::MEMBERS.contains(&word.text.as_str()) => masses::mass_member(checker, frame, word),
        _ => Err(checker.reporter.no_member(
            word,
            "a frame",
            VECTORS.iter().map(|vector| vector.0).chain(masses::MEMBERS).chain(tip.map(|_| "tip")),
        )),
    }
}

/// Refuses two frames that cannot move against each other.
pub fn keep_apart(checker: &mut Checker<'_, '_>, [a, b]: [FrameId; 2], span: Span) -> Checked<()> {
    match (checker.structure.frames[a].body, checker.structure.frames[b].body) {
        (a, b) if a != b => Ok(()),
        _ if checker.structure.frames[a].node != checker.structure.frames[b].node => Ok(()),
        (Some(body), _) => {
            Err(checker.error(span, format!("both frames are on `{}`", checker.structure.bodies[body].name)))
        }
        (None, _) => Err(checker.error(span, "both frames are on the ground")),
    }
}

/// Whether the second moment of the mass, `trace / 2 - inertia`, has no negative principal minor.
fn is_possible(inertia: Matrix<Term<'_>>) -> Term<'_> {
    let half = inertia.trace() * Term::Literal(0.5 + ROUNDING);
    let [x, y, z] = [0, 1, 2].map(|i| Vector::unit(i) * half - inertia.0[i]);
    let minors = [x.0[0], y.0[1], z.0[2], y.cross(z).0[0], z.cross(x).0[1], x.cross(y).0[2], x.dot(y.cross(z))];
    Term::zero().at_most(minors.into_iter().fold(half, Term::min))
}
