//! Where two solids touch, and what the loads at those points add up to.

pub use super::overlap::Touch;
use super::overlap::{self, Cuboid};
use crate::geometry::{Pose, Vector};
use crate::scalar::Scalar;
use crate::term::Term;

#[derive(Clone, Copy, PartialEq)]
pub enum Form<'a> {
    Ground,
    /// With its radius.
    Sphere(Term<'a>),
    /// With its radius, and half the distance between the centres of its caps, along z.
    Capsule(Term<'a>, Term<'a>),
    /// With half its sides.
    Box([Term<'a>; 3]),
}

/// The ground near a point.
#[derive(Clone, Copy)]
pub struct Surface<'a> {
    pub normal: Vector<Term<'a>>,
    /// How far the point is above it, along the normal.
    pub clearance: Term<'a>,
    pub grip: Term<'a>,
}

/// The points of contact, each with its grip. `surface` gives the ground near a point.
pub fn touches<'a, E>(
    (a, first): (Form<'a>, Pose<Term<'a>>),
    (b, second): (Form<'a>, Pose<Term<'a>>),
    surface: &mut impl FnMut(Vector<Term<'a>>) -> Result<Surface<'a>, E>,
) -> Result<Vec<(Touch<Term<'a>>, Term<'a>)>, E> {
    let (cuboid, center) = (|pose, half| Cuboid { pose, half }, first.origin);
    let mut on_ground = |center, radius| {
        let Surface { normal, clearance, grip } = surface(center)?;
        Ok((Touch::of_sphere(center, radius, normal, clearance), grip))
    };
    let touches = match (a, b) {
        (Form::Sphere(radius), Form::Ground) => return Ok(vec![on_ground(center, radius)?]),
        (Form::Box(half), Form::Ground) => {
            let corners = cuboid(first, half).corners();
            return corners.into_iter().map(|corner| on_ground(corner, Term::zero())).collect();
        }
        (Form::Capsule(radius, half), Form::Ground) => {
            return [-half, half]
                .into_iter()
                .map(|end| on_ground(center + first.rotation.0[2] * end, radius))
                .collect();
        }
        (Form::Sphere(own), Form::Capsule(radius, half)) => {
            vec![Cuboid::line(second, half).touched_by(center, own).on_grown(radius)]
        }
        (Form::Capsule(own, length), Form::Capsule(radius, half)) => {
            Cuboid::line(second, half).touched_along(Cuboid::line(first, length), own, radius).into()
        }
        (Form::Capsule(own, length), Form::Box(half)) => {
            cuboid(second, half).touched_along(Cuboid::line(first, length), own, Term::zero()).into()
        }
        (Form::Sphere(own), Form::Sphere(other)) => vec![overlap::spheres((center, own), (second.origin, other))],
        (Form::Sphere(radius), Form::Box(half)) => vec![cuboid(second, half).touched_by(center, radius)],
        (Form::Box(own), Form::Box(other)) => overlap::boxes(cuboid(first, own), cuboid(second, other)),
        (Form::Ground, _) | (Form::Box(_) | Form::Capsule(..), Form::Sphere(_)) | (Form::Box(_), Form::Capsule(..)) => {
            let swapped = touches((b, second), (a, first), surface)?;
            return Ok(swapped.into_iter().map(|(touch, grip)| (touch.reversed(), grip)).collect());
        }
    };
    Ok(touches.into_iter().map(|touch| (touch, Term::one())).collect())
}

/// At most how far apart two solids are. Nothing passes through the ground, so that has none.
pub fn clearance<'a>(
    (a, first): (Form<'a>, Pose<Term<'a>>),
    (b, second): (Form<'a>, Pose<Term<'a>>),
) -> Option<Term<'a>> {
    match (a, b) {
        (Form::Ground, _) | (_, Form::Ground) => None,
        (Form::Box(own), Form::Box(other)) => {
            Some(overlap::clearance(Cuboid { pose: first, half: own }, Cuboid { pose: second, half: other }))
        }
        _ => touches((a, first), (b, second), &mut |_| Err(())).ok()?.iter().map(|it| -it.0.depth).reduce(Term::min),
    }
}

/// The truth value of a cheap test, without which two solids cannot touch.
pub fn are_near<'a>(a: (Form<'a>, Pose<Term<'a>>), b: (Form<'a>, Pose<Term<'a>>)) -> Term<'a> {
    let of_boxes = matches!((a.0, b.0), (Form::Box(_), Form::Box(_))).then(|| clearance(a, b));
    of_boxes.flatten().map_or(Term::one(), |clearance| clearance.at_most(Term::zero()))
}

/// The normal load at one point, whose arm is from the first solid's origin.
pub struct Push<'a> {
    pub load: Term<'a>,
    pub arm: Vector<Term<'a>>,
    pub normal: Vector<Term<'a>>,
    pub grip: Term<'a>,
}

impl<'a> Push<'a> {
    /// Their load, and that times its centre.
    fn sum(pushes: &[Self]) -> (Term<'a>, Vector<Term<'a>>) {
        pushes.iter().fold((Term::zero(), Vector::zero()), |(load, moment), push| {
            (load + push.load, moment + push.arm * push.load)
        })
    }
}

/// The normal loads of a contact together, about the first solid's origin.
pub struct Resultant<'a> {
    pub load: Term<'a>,
    pub force: Vector<Term<'a>>,
    pub torque: Vector<Term<'a>>,
    /// The centre of pressure.
    pub center: Vector<Term<'a>>,
    pub normal: Vector<Term<'a>>,
    /// The squared radius of gyration of the loads about that centre.
    pub spread: Term<'a>,
}

impl<'a> Resultant<'a> {
    pub fn of(pushes: &[Push<'a>]) -> Self {
        let (load, moment) = Push::sum(pushes);
        let (mut force, mut torque) = (Vector::zero(), Vector::zero());
        for alike in pushes.chunk_by(|one, next| one.normal.0 == next.normal.0) {
            let (load, moment) = Push::sum(alike);
            (force, torque) = (force + alike[0].normal * load, torque + moment.cross(alike[0].normal));
        }
        let (center, normal, spread) = match pushes {
            [only] => (only.arm, only.normal, Term::zero()),
            _ => {
                let center = moment * load.reciprocal_or_zero();
                let spread: Term<'a> =
                    pushes.iter().map(|push| (push.arm - center).dot(push.arm - center) * push.load).sum();
                (center, force * force.norm().reciprocal_or_zero(), spread * load.reciprocal_or_zero())
            }
        };
        Self { load, force, torque, center, normal, spread }
    }
}
