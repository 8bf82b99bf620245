//! How a flexible body's nodes move, and what its modes add to its inertia.
//!
//! The inertia's terms are Lagrange's equations of one kinetic energy, in the amplitudes `z`:
//! `m v²/2 + v·(ω × h + ḣ) + ω·Jω/2 + ω·Σ Lₐżₐ + Σ Mₐᵦżₐżᵦ/2`, where the first moment `h` and the
//! momenta `Lₐ` are linear in `z`, and the inertia `J` is quadratic.

use super::dynamics::Wrench;
use super::kinematics::Coordinates;
use crate::geometry::{Matrix, Vector};
use crate::mechanism::Link;
use crate::modal::{Amplitude, Bend, Deflection, Elasticity, Shape};
use crate::scalar::Scalar;

/// A product and its first two derivatives.
fn product<S: Scalar>(a: [S; 3], b: [S; 3]) -> [S; 3] {
    let (u, v) = (a[0].held(), b[0].held());
    [a[0] * b[0], a[1] * v + u * b[1], a[2] * v + (a[1] * b[1]).held() * S::of(2.0) + u * b[2]]
}

impl Amplitude {
    /// Its value and its first two derivatives.
    fn at<S: Scalar>(&self, first: usize, coordinates: Coordinates<'_, S>) -> [S; 3] {
        match self {
            Self::Mode(mode) => coordinates.get(first + mode),
            Self::Products(pairs) => pairs.iter().fold([S::zero(); 3], |sum, [i, j]| {
                let term = product(coordinates.get(first + i), coordinates.get(first + j));
                [0, 1, 2].map(|order| sum[order] + term[order])
            }),
        }
    }

    /// Hands `each` the share of a force on this amplitude along each coordinate.
    fn spread<S: Scalar>(
        &self,
        first: usize,
        coordinates: Coordinates<'_, S>,
        force: S,
        each: &mut impl FnMut(usize, S),
    ) {
        match self {
            Self::Mode(mode) => each(first + mode, force),
            Self::Products(pairs) => {
                for [i, j] in pairs {
                    each(first + i, force * coordinates.get(first + j)[0].held());
                    each(first + j, force * coordinates.get(first + i)[0].held());
                }
            }
        }
    }
}

impl<S: Scalar> Bend<S> {
    /// A part's factor, and its first two derivatives by the slide. Past the beam's ends it goes straight on.
    fn factor(&self, part: &Deflection<S>, coordinates: Coordinates<'_, S>) -> [S; 3] {
        let (Some((slide, scale)), Some(profile)) = (self.slide, &part.profile) else {
            return [S::one(), S::zero(), S::zero()];
        };
        let place = coordinates.get(slide)[0] * scale;
        let within = place.max(S::zero()).min(S::one());
        let ([value, slope, curvature], beyond) = (profile.each_ref().map(|series| series.at(within)), place - within);
        [value + slope * beyond, slope * scale, S::zero().if_less(beyond.abs(), S::zero(), curvature * (scale * scale))]
    }

    /// The vector and its first two derivatives.
    pub(super) fn at(&self, coordinates: Coordinates<'_, S>) -> [Vector<S>; 3] {
        self.parts.iter().fold([Vector::zero(); 3], |sum, part| {
            let mut amount = part.amplitude.at(self.first, coordinates);
            if let Some((slide, _)) = self.slide {
                let ([_, speed, acceleration], [value, slope, curvature]) =
                    (coordinates.get(slide), self.factor(part, coordinates));
                amount = product(
                    amount,
                    [value, slope.held() * speed, slope.held() * acceleration + (curvature * (speed * speed)).held()],
                );
            }
            [0, 1, 2].map(|order| sum[order] + part.vector * amount[order])
        })
    }

    /// Hands `each` the share along each coordinate of a force on the vector.
    pub(super) fn spread(&self, coordinates: Coordinates<'_, S>, force: Vector<S>, mut each: impl FnMut(usize, S)) {
        for part in &self.parts {
            let (along, [value, slope, _]) = (part.vector.dot(force), self.factor(part, coordinates));
            part.amplitude.spread(self.first, coordinates, along * value.held(), &mut each);
            if let Some((slide, _)) = self.slide {
                each(slide, along * (slope * part.amplitude.at(self.first, coordinates)[0]).held());
            }
        }
    }
}

/// Cayley's rotation: about its vector, and by its length to the second order. It needs no
/// trigonometry, and has no bad point at zero.
pub struct Cayley<S> {
    vector: Vector<S>,
    scale: S,
}

impl<S: Scalar> Cayley<S> {
    pub fn new(vector: Vector<S>) -> Self {
        Self { vector, scale: S::one() / (S::one() + vector.dot(vector) * S::of(0.25)) }
    }

    pub fn rotation(&self) -> Matrix<S> {
        Matrix([0, 1, 2].map(|i| {
            let across = (self.vector * self.scale).cross(Vector::unit(i));
            Vector::unit(i) + across + self.vector.cross(across) * S::of(0.5)
        }))
    }

    /// The angular velocity and acceleration in the turned axes, from the vector's derivatives.
    pub fn spin(&self, rates: [Vector<S>; 2]) -> [Vector<S>; 2] {
        let [spin, rate] = rates.map(|rate| (rate - self.vector.held().cross(rate) * S::of(0.5)) * self.scale.held());
        [spin, rate - (spin * (self.vector.dot(rates[0]) * self.scale * S::of(0.5))).held()]
    }

    /// The force on the vector of a torque in the turned axes.
    pub fn force(&self, torque: Vector<S>) -> Vector<S> {
        (torque + self.vector.cross(torque) * S::of(0.5)) * self.scale
    }
}

/// A shape's terms in the deformed body.
struct Deformed<S> {
    amount: [S; 3],
    inertia: Matrix<S>,
    /// The momentum and its rate.
    momentum: [Vector<S>; 2],
    /// The mass matrix's row, times the amplitudes' rates and times their accelerations.
    modal: [S; 2],
}

impl<S: Scalar> Elasticity<S> {
    fn deformed(&self, shape: &Shape<S>, coordinates: Coordinates<'_, S>) -> Deformed<S> {
        let (mut inertia, mut momentum, mut modal) = (shape.inertia, [shape.momentum, Vector::zero()], [S::zero(); 2]);
        for (other, coupling) in self.shapes.iter().zip(&shape.couplings) {
            let amount = other.amplitude.at(self.first, coordinates);
            inertia = inertia.plus(&coupling.inertia, amount[0].held());
            momentum = [0, 1].map(|order| momentum[order] + coupling.momentum * amount[order].held());
            modal = [0, 1].map(|order| modal[order] + coupling.mass * amount[order + 1]);
        }
        Deformed { amount: shape.amplitude.at(self.first, coordinates), inertia, momentum, modal }
    }

    /// The deformed body's first moment and inertia, and what its deforming adds to the wrench that
    /// it takes. `each` is handed the force that each mode takes. `lift` is the origin's acceleration less gravity.
    pub(super) fn inertia(
        &self,
        link: &Link<S>,
        coordinates: Coordinates<'_, S>,
        [spin, spin_rate, lift]: [Vector<S>; 3],
        mut each: impl FnMut(usize, S),
    ) -> (Vector<S>, Matrix<S>, Wrench<S>) {
        let (half, two, zero) = (S::of(0.5), S::of(2.0), Vector::zero());
        let (mut moment, mut inertia) = ([link.moment, zero, zero], link.inertia);
        let (mut momentum, mut torque) = (zero, zero);
        for (index, shape) in self.shapes.iter().enumerate() {
            let own = self.deformed(shape, coordinates);
            let ([amount, rate, acceleration], whirl) = (own.amount, own.inertia.apply(spin));
            moment = [0, 1, 2].map(|order| moment[order] + shape.moment * own.amount[order]);
            inertia = inertia.plus(&shape.inertia.plus(&own.inertia, S::one()), amount * half);
            momentum = momentum + own.momentum[0] * rate.held();
            torque = torque + own.momentum[0] * acceleration + (whirl + own.momentum[1]) * rate.held();
            // Coriolis's two terms are alike, but for a symmetric part that only a mesh of beams or plates has.
            let unlike = self.shapes.iter().zip(&shape.couplings).fold(zero, |sum, (other, coupling)| {
                let rate = other.amplitude.at(self.first, coordinates)[1];
                sum + (coupling.momentum + other.couplings[index].momentum) * rate.held()
            });
            let force = shape.moment.dot(lift)
                + own.momentum[0].dot(spin_rate)
                + own.modal[1]
                + (own.momentum[1] * two - unlike - whirl * half).dot(spin)
                + shape.stiffness * amount;
            shape.amplitude.spread(self.first, coordinates, force, &mut each);
        }
        let added =
            Wrench { force: moment[2] + spin.cross(moment[1].held()) * two, torque: torque + spin.cross(momentum) };
        (moment[0], inertia, added)
    }

    /// What deforming adds to the kinetic energy, and to the potential energy of strain and gravity.
    pub(super) fn energy(&self, coordinates: Coordinates<'_, S>, [spin, velocity, up]: [Vector<S>; 3]) -> [S; 2] {
        let half = S::of(0.5);
        self.shapes.iter().fold([S::zero(); 2], |[kinetic, potential], shape| {
            let Deformed { amount: [amount, rate, _], inertia, momentum, modal } = self.deformed(shape, coordinates);
            let whirl = (shape.inertia.apply(spin) + inertia.apply(spin)) * S::of(0.25);
            let displaced = velocity.dot(spin.cross(shape.moment)) + spin.dot(whirl);
            let moving = velocity.dot(shape.moment) + spin.dot(momentum[0]) + modal[0] * half;
            [
                kinetic + displaced * amount + moving * rate,
                potential + (up.dot(shape.moment) + shape.stiffness * amount * half) * amount,
            ]
        })
    }
}
