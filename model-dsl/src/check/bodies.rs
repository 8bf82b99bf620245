//! Bodies and frames.

use super::flexible::{BEAM_FIELDS, REDUCED_FIELDS};
use super::structure::{Body, Frame};
use super::value::Value;
use super::{Checker, masses};
use crate::dimension::Dimension as D;
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{BindingId, FrameId};
use crate::model::FrameVector;
use crate::feedback::{Checked, Fields};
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

impl<'a> Checker<'_, 'a> {
    pub(super) fn frame(&mut self, expr: &'a Expr) -> Checked<FrameId> {
        match self.evaluate(expr)? {
            Value::Frame(frame) => Ok(frame),
            other @ Value::Vector(..) => Err(self.mismatch(expr.span, "a frame, such as `ground.at(..)`", &other)),
            other => Err(self.mismatch(expr.span, "a frame", &other)),
        }
    }

    pub(super) fn body(&mut self, binding: BindingId, construct: &'a Construct) -> Checked<Value<'a>> {
        let (word, name) = (&construct.kind, self.binding(binding).name.clone());
        let (_, (kind, known)) = self.reporter.kind(word, "body", &KINDS)?;
        if kind == Kind::Reduced {
            self.check_version(construct)?;
        }
        self.reporter.match_ports(construct, &[]).ok();
        let fields = self.reporter.fields(&word.text, word.span, &construct.fields, known);
        let (zero, mass) = (Term::zero(), self.needed_field(&fields, "mass", D::MASS));
        self.require(zero.at_most(mass), fields.span_of("mass"), &name, "the mass cannot be negative");
        let twelfth = mass / Term::Literal(12.0);
        let mut size = None;
        let (center, inertia, tip) = match kind {
            Kind::Beam | Kind::FlexibleBeam => {
                let length = self.needed_field(&fields, "length", D::LENGTH);
                self.require(zero.less(length), fields.span_of("length"), &name, "the length must be positive");
                let across = twelfth * length * length;
                let roll = self.fixed_field(&fields, "roll_inertia", D::INERTIA).unwrap_or(zero);
                self.require(
                    zero.at_most(roll),
                    fields.span_of("roll_inertia"),
                    &name,
                    "an inertia cannot be negative",
                );
                (
                    Vector([length * Term::Literal(0.5), zero, zero]),
                    Matrix::diagonal([roll, across, across]),
                    Some(length),
                )
            }
            Kind::Cuboid => {
                let sides = self
                    .fixed_vector_field(&fields, "size", D::LENGTH)
                    .ok_or_else(|| self.reporter.missing(&fields, "size"))?;
                let [x, y, z] = size.insert(sides).0;
                self.require(zero.at_most(x.min(y).min(z)), fields.span_of("size"), &name, "a side cannot be negative");
                (
                    Vector::zero(),
                    Matrix::diagonal([y * y + z * z, x * x + z * z, x * x + y * y].map(|sum| twelfth * sum)),
                    None,
                )
            }
            Kind::Rigid | Kind::Reduced => {
                let center = self.fixed_vector_field(&fields, "center", D::LENGTH).unwrap_or(Vector::zero());
                let inertia = self.inertia(&fields).unwrap_or(Matrix::diagonal([zero; 3]));
                // A mesh of beams or plates may leave out the inertia of their thickness about some axes.
                if kind == Kind::Rigid {
                    let message = "no body can have this inertia: no principal moment may be negative or exceed the sum of the other two";
                    self.require(is_possible(inertia), fields.span_of("inertia"), &name, message);
                }
                (center, inertia, None)
            }
        };
        let flexible = match (kind, tip) {
            (Kind::FlexibleBeam, Some(length)) => {
                Some(self.flexible_beam(&fields, &name, [mass, length, inertia.0[0].0[0]])?)
            }
            (Kind::Reduced, _) => Some(self.reduced(&fields, &name)?),
            _ => None,
        };
        let body = self.structure.bodies.push(Body {
            name,
            span: self.reporter.shown_at(self.binding(binding).span),
            mass,
            center,
            inertia,
            size,
            flexible,
        });
        Ok(Value::Frame(self.structure.frames.push(Frame {
            body: Some(body),
            node: None,
            pose: Pose::identity(),
            tip,
        })))
    }

    fn inertia(&mut self, fields: &Fields<'a>) -> Option<Matrix<Term<'a>>> {
        let expr = fields.get("inertia")?;
        let inertia = if let ExprKind::Record(entries) = &expr.kind {
            const ENTRIES: [&str; 6] = ["xx", "yy", "zz", "xy", "xz", "yz"];
            let entries = self.reporter.fields("inertia", expr.span, entries, &ENTRIES);
            let [xx, yy, zz, xy, xz, yz] =
                ENTRIES.map(|name| self.fixed_field(&entries, name, D::INERTIA).unwrap_or(Term::zero()));
            Matrix([Vector([xx, xy, xz]), Vector([xy, yy, yz]), Vector([xz, yz, zz])])
        } else {
            let (terms, found) = self.numbers(expr).ok()?;
            self.fit(expr, found, D::INERTIA, "`inertia`")
                .and_then(|()| self.keep_fixed(&terms, expr.span, "`inertia`"))
                .ok()?;
            Matrix::diagonal([0, 1, 2].map(|i| terms[i % terms.len()]))
        };
        Some(inertia)
    }

    /// A unit vector from a direction of any length and unit.
    pub(super) fn direction(&mut self, expr: &'a Expr, owner: &str) -> Checked<Vector<Term<'a>>> {
        let vector = match self.evaluate(expr)? {
            Value::Vector(vector, _) => vector,
            other => return Err(self.mismatch(expr.span, "a direction such as `[0, 0, 1]`", &other)),
        };
        self.keep_fixed(&vector.0, expr.span, "a direction")?;
        if vector.norm().is_zero() {
            return Err(self.error(expr.span, "a direction cannot be zero"));
        }
        self.require(Term::zero().less(vector.norm()), expr.span, owner, "a direction cannot be zero");
        Ok(vector.normalized())
    }

    pub(super) fn frame_method(&mut self, frame: FrameId, method: &Word, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        let known = self.structure.frame_methods(frame);
        let wanted = [1, 2, 1][self.reporter.pick(method, "a frame", known)?];
        self.reporter.expect_arguments(&format!("`{}`", method.text), wanted, arguments.len(), method.span)?;
        Ok(Value::Frame(if method.text == "at" {
            let point = self.fixed_vector(&arguments[0], D::LENGTH, "`at`")?;
            self.structure.shifted(frame, point)
        } else if method.text == "node" {
            let index = self.count(&arguments[0], "a node's index")?;
            self.listed_node(frame, index, arguments[0].span)?
        } else {
            let (axis, angle) =
                (self.direction(&arguments[0], ""), self.fixed_number(&arguments[1], D::ANGLE, "`turned`"));
            // A quarter turn must give exact zeros, or a flat model would stop folding down.
            let exact = |entry: Term<'a>| match entry.literal() {
                Some(value) if (value - value.round()).abs() < ROUND_OFF => Term::Literal(value.round()),
                _ => entry,
            };
            self.structure.placed(frame, Pose::rotated(Matrix::turned(axis?, angle?).map(exact)))
        }))
    }

    pub(super) fn frame_vector(&mut self, frame: FrameId, vector: FrameVector) -> Vector<Term<'a>> {
        match (self.structure.frames[frame], vector) {
            (Frame { body: None, pose, .. }, FrameVector::Linear(0)) => pose.origin,
            (Frame { body: None, pose, .. }, FrameVector::Axis(axis)) => pose.rotation.0[axis],
            (Frame { body: None, .. }, _) => Vector::zero(),
            _ => {
                let site = self.structure.probe(frame);
                self.symbols.site_vector(site, vector)
            }
        }
    }

    pub(super) fn frame_member(&mut self, frame: FrameId, word: &Word) -> Checked<Value<'a>> {
        let tip = self.structure.frames[frame].tip;
        match (VECTORS.iter().find(|vector| vector.0 == word.text), tip) {
            (Some(&(_, vector, dimension)), _) => Ok(Value::Vector(self.frame_vector(frame, vector), Some(dimension))),
            (None, Some(length)) if word.text == "tip" => {
                Ok(Value::Frame(self.structure.shifted(frame, Vector::unit(0) * length)))
            }
            (None, None) if word.text == "tip" => {
                Err(self.error(word.span, "only a `beam` has a `tip`; use `.at(..)`"))
            }
            _ if masses::MEMBERS.contains(&word.text.as_str()) => self.mass_member(frame, word),
            _ => Err(self.reporter.no_member(
                word,
                "a frame",
                VECTORS.iter().map(|vector| vector.0).chain(masses::MEMBERS).chain(tip.map(|_| "tip")),
            )),
        }
    }

    /// Refuses two frames that cannot move against each other.
    pub(super) fn keep_apart(&mut self, [a, b]: [FrameId; 2], span: Span) -> Checked<()> {
        match (self.structure.frames[a].body, self.structure.frames[b].body) {
            (a, b) if a != b => Ok(()),
            _ if self.structure.frames[a].node != self.structure.frames[b].node => Ok(()),
            (Some(body), _) => {
                Err(self.error(span, format!("both frames are on `{}`", self.structure.bodies[body].name)))
            }
            (None, _) => Err(self.error(span, "both frames are on the ground")),
        }
    }
}

/// Whether the second moment of the mass, `trace / 2 - inertia`, has no negative principal minor.
fn is_possible(inertia: Matrix<Term<'_>>) -> Term<'_> {
    let half = inertia.trace() * Term::Literal(0.5 + ROUNDING);
    let [x, y, z] = [0, 1, 2].map(|i| Vector::unit(i) * half - inertia.0[i]);
    let minors = [x.0[0], y.0[1], z.0[2], y.cross(z).0[0], z.cross(x).0[1], x.cross(y).0[2], x.dot(y.cross(z))];
    Term::zero().at_most(minors.into_iter().fold(half, Term::min))
}
