//! The `solid` statement, and what the library's `contact` asks of a pair of solids.

use super::Checker;
use super::marks::Obstacle;
use super::shapes::{BOX, CAPSULE, SPHERE};
use super::structure::{Figure, Shape};
use super::value::Value;
use crate::dimension::Dimension as D;
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{BindingId, FrameId};
use crate::model::FrameVector;
use crate::physics::contact::{self, Form, Push, Resultant, Touch};
use crate::feedback::{Checked};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Construct, Expr};
use crate::term::Term;

/// The share of the thinner of two solids by which one step may drive them together. Past a half, they would be
/// pushed out on the far side.
const PENETRATION: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub struct Solid<'a> {
    pub frame: FrameId,
    pub form: Form<'a>,
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn define_solid(&mut self, binding: BindingId, construct: &'a Construct) -> Checked<Value<'a>> {
        let word = &construct.kind;
        let (kind, (figure, known)) = self.reporter.kind(word, "solid", &[BOX, CAPSULE, SPHERE])?;
        let fields = self.reporter.fields(kind, word.span, &construct.fields, known);
        let (ports, size) = (self.reporter.match_ports(construct, &["frame"]), self.extent(figure, &fields));
        let (frame, size, name) = (self.frame(ports?[0])?, size?, self.binding(binding).name.clone());
        let half = (size * Term::Literal(0.5)).0;
        let is_thick = Term::zero().less(half[0].min(half[1]).min(half[2]));
        self.require(is_thick, fields.span_of(known[0]), &name, "a solid's size must be positive");
        let frame = self.along_axis(frame, &fields)?;
        let (form, shapes) = match figure {
            Figure::Box => (Form::Box(half), vec![(frame, figure, size)]),
            Figure::Cylinder => {
                let (message, reach) = ("a capsule cannot be shorter than its diameter", half[2] - half[0]);
                self.require(half[0].at_most(half[2]), fields.span_of("length"), &name, message);
                let [one, other] = [-reach, reach].map(|end| {
                    let place = Pose { origin: Vector::unit(2) * end, ..Pose::identity() };
                    (self.structure.placed(frame, place), Figure::Sphere, Vector([size.0[0]; 3]))
                });
                (
                    Form::Capsule(half[0], reach),
                    vec![(frame, figure, Vector([size.0[0], size.0[0], reach + reach])), one, other],
                )
            }
            _ => (Form::Sphere(half[0]), vec![(frame, figure, size)]),
        };
        if let Some(color) = fields.get("color") {
            let color = Some(self.color(color)?);
            let shapes =
                shapes.into_iter().map(|(frame, figure, size)| Shape { frame, figure, size, color, file: None });
            self.structure.shapes.extend(shapes);
        }
        Ok(Value::Solid(Solid { frame, form }))
    }

    pub(super) fn solid(&mut self, expr: &'a Expr) -> Checked<Solid<'a>> {
        let value = self.evaluate(expr)?;
        self.as_solid(value, expr.span)
    }

    /// Those of a list and of the lists in it, or one alone.
    pub(super) fn solids(&mut self, expr: &'a Expr) -> Checked<Vec<Solid<'a>>> {
        let (mut pending, mut solids) = (vec![self.evaluate(expr)?], Vec::new());
        while let Some(value) = pending.pop() {
            self.spend(1, expr.span)?;
            match value {
                Value::List(items) => pending.extend(items.iter().rev().cloned()),
                other => solids.push(self.as_solid(other, expr.span)?),
            }
        }
        Ok(solids)
    }

    fn as_solid(&mut self, value: Value<'a>, span: Span) -> Checked<Solid<'a>> {
        match value {
            Value::Solid(solid) => Ok(solid),
            Value::Frame(frame) if self.structure.is_ground(frame) => Ok(Solid { frame, form: Form::Ground }),
            // A whole model that stands on another still touches the true ground.
            Value::Frame(_) if self.is_mount(&value) => {
                let ground = self.structure.ground();
                self.as_solid(ground, span)
            }
            other => Err(self.mismatch(span, "a `solid` or `ground`", &other)),
        }
    }

    /// `pairs(a, b)`: each solid of one group with each of the other, once, unless the two are on one body.
    pub(super) fn pairs(&mut self, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        let (firsts, seconds, mut pairs) = (self.solids(&arguments[0])?, self.solids(&arguments[1])?, Vec::new());
        for (a, b) in firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| (a, b))) {
            self.spend(1 + pairs.len(), arguments[0].span)?;
            let [one, other] = [a, b].map(|solid| &self.structure.frames[solid.frame]);
            if (one.body, one.node) != (other.body, other.node) && !pairs.contains(&[a, b]) && !pairs.contains(&[b, a])
            {
                pairs.push([a, b]);
            }
        }
        Ok(Value::List(pairs.into_iter().map(|pair| Value::List(pair.map(Value::Solid).into())).collect()))
    }

    fn is_mount(&self, value: &Value<'a>) -> bool {
        let mount = self.names.mount_of(self.scope).and_then(|mount| self.values.known(mount));
        matches!((mount, value), (Some(Value::Frame(mount)), Value::Frame(frame)) if mount == frame)
    }

    fn pose_of(&mut self, frame: FrameId) -> Pose<Term<'a>> {
        let rotation = Matrix([0, 1, 2].map(|k| self.frame_vector(frame, FrameVector::Axis(k))));
        Pose { rotation, origin: self.frame_vector(frame, FrameVector::Linear(0)) }
    }

    /// Where two solids touch, each point with its grip.
    fn touches(&mut self, a: Solid<'a>, b: Solid<'a>, span: Span) -> Checked<Vec<(Touch<Term<'a>>, Term<'a>)>> {
        let (first, second) = (self.pose_of(a.frame), self.pose_of(b.frame));
        contact::touches((a.form, first), (b.form, second), &mut |point| self.surface(point, span))
    }

    /// `pressing(a, b, |depth, speed| load)`: the sum of a normal law over the points where two solids touch.
    pub(super) fn pressing(&mut self, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
        let (a, b, law) = (self.solid(&arguments[0]), self.solid(&arguments[1]), self.evaluate(&arguments[2]));
        let (a, b, law) = (a?, b?, law?);
        self.keep_apart([a.frame, b.frame], span)?;
        let [[origin, velocity, spin], other] = [a, b].map(|solid| {
            [FrameVector::Linear(0), FrameVector::Linear(1), FrameVector::Angular(1)]
                .map(|vector| self.frame_vector(solid.frame, vector))
        });
        // Everything is taken about the first solid's origin, and relative to the second.
        let (velocity, spin) = (velocity - other[1] - other[2].cross(origin - other[0]), spin - other[2]);
        if let Some(gap) = contact::clearance((a.form, self.pose_of(a.frame)), (b.form, self.pose_of(b.frame))) {
            self.marker.marks.solids.push(Obstacle { gap, slack: thickness([a, b]) * Term::Literal(PENETRATION) });
        }
        let (mut pushes, mut deepest) = (Vec::new(), Term::zero());
        for (Touch { point, normal, depth, share }, grip) in self.touches(a, b, span)? {
            let (arm, depth) = (point - origin, depth.max(Term::zero()));
            let speed = -normal.dot(velocity) - normal.cross(spin).dot(arm);
            let given = [(Value::of(depth, D::LENGTH), span), (Value::of(speed, D::SPEED), span)];
            let load = self.apply(&law, &given, span)?;
            pushes.push(Push { load: share * self.as_number(&load, span)?.0, arm, normal, grip });
            deepest = deepest.max(Term::zero().if_less(share, depth, Term::zero()));
        }
        let Resultant { load, force, torque, center, normal, spread } = Resultant::of(&pushes);
        // Whatever is read only while they are near is skipped while they are not.
        let near = contact::are_near((a.form, self.pose_of(a.frame)), (b.form, self.pose_of(b.frame)));
        let number = |term, dimension| Value::of(near.choose(term, Term::zero()), dimension);
        let vector = |vector: Vector<Term<'a>>, dimension| {
            Value::Vector(vector.map(|term| near.choose(term, Term::zero())), Some(dimension))
        };
        let members = [
            ("near", Value::Truth(near)),
            ("load", number(load, D::FORCE)),
            ("grip", number(pushes.iter().map(|push| push.load * push.grip).sum(), D::FORCE)),
            ("depth", number(deepest, D::LENGTH)),
            ("spread", number(spread, D::LENGTH.times(D::LENGTH))),
            ("normal", vector(normal, D::NONE)),
            ("arm", vector(center, D::LENGTH)),
            ("velocity", vector(velocity + spin.cross(center), D::SPEED)),
            ("spin", vector(spin, D::FREQUENCY)),
            ("force", vector(force, D::FORCE)),
            ("torque", vector(torque, D::TORQUE)),
        ];
        Ok(Value::Record("a contact", members.into()))
    }

    /// `thickness(a, b)`: the least size of two solids.
    pub(super) fn thickness(&mut self, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        Ok(Value::of(thickness([self.solid(&arguments[0])?, self.solid(&arguments[1])?]), D::LENGTH))
    }

    /// `moving_mass(a, b)`: the mass of the lighter of the bodies that carry two solids.
    pub(super) fn moving_mass(&mut self, arguments: &'a [Expr]) -> Checked<Value<'a>> {
        let solids = [self.solid(&arguments[0])?, self.solid(&arguments[1])?];
        let bodies = solids.into_iter().filter_map(|solid| self.structure.frames[solid.frame].body);
        let mass = bodies.map(|body| self.structure.bodies[body].mass).reduce(Term::min);
        Ok(Value::of(mass.unwrap_or(Term::one()), D::MASS))
    }
}

fn thickness(solids: [Solid<'_>; 2]) -> Term<'_> {
    let halves = solids.into_iter().filter_map(|solid| match solid.form {
        Form::Ground => None,
        Form::Sphere(radius) | Form::Capsule(radius, _) => Some(radius),
        Form::Box([x, y, z]) => Some(x.min(y).min(z)),
    });
    halves.reduce(Term::min).map_or(Term::one(), |half| half + half)
}
