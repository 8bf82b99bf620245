//! The `solid` statement, and what the library's `contact` asks of a pair of solids.

use super::shapes::{self, BOX, CAPSULE, SPHERE};
use super::{bodies, terrain};
use crate::check::Checker;
use crate::check::marks::Obstacle;
use crate::check::structure::{Figure, Shape};
use crate::check::value::Value;
use crate::dimension::Dimension as D;
use crate::feedback::Checked;
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{BindingId, FrameId};
use crate::model::FrameVector;
use crate::physics::contact::{self, Form, Push, Resultant, Touch};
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

pub fn define_solid<'a>(
    checker: &mut Checker<'_, 'a>,
    binding: BindingId,
    construct: &'a Construct,
) -> Checked<Value<'a>> {
    let word = &construct.kind;
    let (kind, (figure, known)) = checker.reporter.kind(word, "solid", &[BOX, CAPSULE, SPHERE])?;
    let fields = checker.reporter.fields(kind, word.span, &construct.fields, known);
    let (ports, size) = (checker.reporter.match_ports(construct, &["frame"]), shapes::extent(checker, figure, &fields));
    let (frame, size, name) = (bodies::frame(checker, ports?[0])?, size?, checker.binding(binding).name.clone());
    let half = (size * Term::Literal(0.5)).0;
    let is_thick = Term::zero().less(half[0].min(half[1]).min(half[2]));
    checker.require(is_thick, fields.span_of(known[0]), &name, "a solid's size must be positive");
    let frame = shapes::along_axis(checker, frame, &fields)?;
    let (form, shapes) = match figure {
        Figure::Box => (Form::Box(half), vec![(frame, figure, size)]),
        Figure::Cylinder => {
            let (message, reach) = ("a capsule cannot be shorter than its diameter", half[2] - half[0]);
            checker.require(half[0].at_most(half[2]), fields.span_of("length"), &name, message);
            let [one, other] = [-reach, reach].map(|end| {
                let place = Pose { origin: Vector::unit(2) * end, ..Pose::identity() };
                (checker.structure.placed(frame, place), Figure::Sphere, Vector([size.0[0]; 3]))
            });
            (
                Form::Capsule(half[0], reach),
                vec![(frame, figure, Vector([size.0[0], size.0[0], reach + reach])), one, other],
            )
        }
        _ => (Form::Sphere(half[0]), vec![(frame, figure, size)]),
    };
    if let Some(color) = fields.get("color") {
        let color = Some(shapes::color(checker, color)?);
        let shapes = shapes.into_iter().map(|(frame, figure, size)| Shape { frame, figure, size, color, file: None });
        checker.structure.shapes.extend(shapes);
    }
    Ok(Value::Solid(Solid { frame, form }))
}

pub fn solid<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<Solid<'a>> {
    let value = checker.evaluate(expr)?;
    as_solid(checker, value, expr.span)
}

/// Those of a list and of the lists in it, or one alone.
pub fn solids<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<Vec<Solid<'a>>> {
    let (mut pending, mut solids) = (vec![checker.evaluate(expr)?], Vec::new());
    while let Some(value) = pending.pop() {
        checker.spend(1, expr.span)?;
        match value {
            Value::List(items) => pending.extend(items.iter().rev().cloned()),
            other => solids.push(as_solid(checker, other, expr.span)?),
        }
    }
    Ok(solids)
}

fn as_solid<'a>(checker: &mut Checker<'_, 'a>, value: Value<'a>, span: Span) -> Checked<Solid<'a>> {
    match value {
        Value::Solid(solid) => Ok(solid),
        Value::Frame(frame) if checker.structure.is_ground(frame) => Ok(Solid { frame, form: Form::Ground }),
        // A whole model that stands on another still touches the true ground.
        Value::Frame(_) if is_mount(checker, &value) => {
            let ground = checker.structure.ground();
            as_solid(checker, ground, span)
        }
        other => Err(checker.mismatch(span, "a `solid` or `ground`", &other)),
    }
}

/// `pairs(a, b)`: each solid of one group with each of the other, once, unless the two are on one body.
pub fn pairs<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr]) -> Checked<Value<'a>> {
    let (firsts, seconds, mut pairs) = (solids(checker, &arguments[0])?, solids(checker, &arguments[1])?, Vec::new());
    for (a, b) in firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| (a, b))) {
        checker.spend(1 + pairs.len(), arguments[0].span)?;
        let [one, other] = [a, b].map(|solid| &checker.structure.frames[solid.frame]);
        if (one.body, one.node) != (other.body, other.node) && !pairs.contains(&[a, b]) && !pairs.contains(&[b, a]) {
            pairs.push([a, b]);
        }
    }
    Ok(Value::List(pairs.into_iter().map(|pair| Value::List(pair.map(Value::Solid).into())).collect()))
}

fn is_mount<'a>(checker: &Checker<'_, 'a>, value: &Value<'a>) -> bool {
    let mount = checker.names.mount_of(checker.scope).and_then(|mount| checker.values.known(mount));
    matches!((mount, value), (Some(Value::Frame(mount)), Value::Frame(frame)) if mount == frame)
}

fn pose_of<'a>(checker: &mut Checker<'_, 'a>, frame: FrameId) -> Pose<Term<'a>> {
    let rotation = Matrix([0, 1, 2].map(|k| bodies::frame_vector(checker, frame, FrameVector::Axis(k))));
    Pose { rotation, origin: bodies::frame_vector(checker, frame, FrameVector::Linear(0)) }
}

/// Where two solids touch, each point with its grip.
fn touches<'a>(
    checker: &mut Checker<'_, 'a>,
    a: Solid<'a>,
    b: Solid<'a>,
    span: Span,
) -> Checked<Vec<(Touch<Term<'a>>, Term<'a>)>> {
    let (first, second) = (pose_of(checker, a.frame), pose_of(checker, b.frame));
    contact::touches((a.form, first), (b.form, second), &mut |point| terrain::surface(checker, point, span))
}

/// `pressing(a, b, |depth, speed| load)`: the sum of a normal law over the points where two solids touch.
pub fn pressing<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
    let (a, b, law) = (solid(checker, &arguments[0]), solid(checker, &arguments[1]), checker.evaluate(&arguments[2]));
    let (a, b, law) = (a?, b?, law?);
    bodies::keep_apart(checker, [a.frame, b.frame], span)?;
    let [[origin, velocity, spin], other] = [a, b].map(|solid| {
        [FrameVector::Linear(0), FrameVector::Linear(1), FrameVector::Angular(1)]
            .map(|vector| bodies::frame_vector(checker, solid.frame, vector))
    });
    // Everything is taken about the first solid's origin, and relative to the second.
    let (velocity, spin) = (velocity - other[1] - other[2].cross(origin - other[0]), spin - other[2]);
    if let Some(gap) = contact::clearance((a.form, pose_of(checker, a.frame)), (b.form, pose_of(checker, b.frame))) {
        checker.marker.marks.solids.push(Obstacle { gap, slack: least_size([a, b]) * Term::Literal(PENETRATION) });
    }
    let (mut pushes, mut deepest) = (Vec::new(), Term::zero());
    for (Touch { point, normal, depth, share }, grip) in touches(checker, a, b, span)? {
        let (arm, depth) = (point - origin, depth.max(Term::zero()));
        let speed = -normal.dot(velocity) - normal.cross(spin).dot(arm);
        let given = [(Value::of(depth, D::LENGTH), span), (Value::of(speed, D::SPEED), span)];
        let load = checker.apply(&law, &given, span)?;
        pushes.push(Push { load: share * checker.as_number(&load, span)?.0, arm, normal, grip });
        deepest = deepest.max(Term::zero().if_less(share, depth, Term::zero()));
    }
    let Resultant { load, force, torque, center, normal, spread } = Resultant::of(&pushes);
    // Whatever is read only while they are near is skipped while they are not.
    let near = contact::are_near((a.form, pose_of(checker, a.frame)), (b.form, pose_of(checker, b.frame)));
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
pub fn thickness<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr]) -> Checked<Value<'a>> {
    Ok(Value::of(least_size([solid(checker, &arguments[0])?, solid(checker, &arguments[1])?]), D::LENGTH))
}

/// `moving_mass(a, b)`: the mass of the lighter of the bodies that carry two solids.
pub fn moving_mass<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr]) -> Checked<Value<'a>> {
    let solids = [solid(checker, &arguments[0])?, solid(checker, &arguments[1])?];
    let bodies = solids.into_iter().filter_map(|solid| checker.structure.frames[solid.frame].body);
    let mass = bodies.map(|body| checker.structure.bodies[body].mass).reduce(Term::min);
    Ok(Value::of(mass.unwrap_or(Term::one()), D::MASS))
}

fn least_size(solids: [Solid<'_>; 2]) -> Term<'_> {
    let halves = solids.into_iter().filter_map(|solid| match solid.form {
        Form::Ground => None,
        Form::Sphere(radius) | Form::Capsule(radius, _) => Some(radius),
        Form::Box([x, y, z]) => Some(x.min(y).min(z)),
    });
    halves.reduce(Term::min).map_or(Term::one(), |half| half + half)
}
