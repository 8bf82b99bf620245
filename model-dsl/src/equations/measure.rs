//! The numbers that two frames define, and the loads that act along them.

use super::dynamics::Wrench;
use super::kinematics::Motion;
use crate::geometry::Vector;
use crate::mechanism::Relation;
use crate::scalar::{Binary, Scalar};

/// The scalar product of two moving vectors, and its first two derivatives.
fn dot<S: Scalar>(a: [Vector<S>; 3], b: [Vector<S>; 3]) -> [S; 3] {
    [a[0].dot(b[0]), a[1].dot(b[0]) + a[0].dot(b[1]), a[2].dot(b[0]) + a[1].dot(b[1]) * S::of(2.0) + a[0].dot(b[2])]
}

impl Relation {
    /// Its position, speed and acceleration.
    pub(super) fn measure<S: Scalar>(self, a: &Motion<S>, b: &Motion<S>) -> [S; 3] {
        let apart = [0, 1, 2].map(|order| b.origin[order] - a.origin[order]);
        match self {
            Self::Distance => {
                let length = apart[0].norm();
                let inverse = length.reciprocal_or_zero();
                let speed = apart[0].dot(apart[1]) * inverse;
                [length, speed, (apart[1].dot(apart[1]) + apart[0].dot(apart[2]) - speed * speed) * inverse]
            }
            Self::Offset(k) => apart.map(|vector| vector.0[k]),
            Self::Along(k) => dot(a.carried(a.rotation.0[k]), apart),
            Self::Tilt(i, j) => dot(a.carried(a.rotation.0[i]), b.carried(b.rotation.0[j])),
            Self::Twist => {
                let ([x, y, z], turned) = (a.rotation.0, b.rotation.0[0]);
                let (speed, acceleration) = (b.spin[0] - a.spin[0], b.spin[1] - a.spin[1]);
                let angle = y.dot(turned).binary(Binary::Atan2, x.dot(turned));
                [angle, z.dot(speed), z.dot(acceleration) + a.spin[0].cross(z).dot(speed)]
            }
        }
    }

    /// What a unit force along it exerts on the second frame, at that frame's origin. The first
    /// frame feels the opposite at the same point.
    pub(super) fn unit_load<S: Scalar>(self, a: &Motion<S>, b: &Motion<S>) -> Wrench<S> {
        let pull = |force| Wrench { force, torque: Vector::zero() };
        let turn = |torque| Wrench { force: Vector::zero(), torque };
        match self {
            Self::Distance => {
                let apart = b.origin[0] - a.origin[0];
                pull(apart * apart.norm().reciprocal_or_zero())
            }
            Self::Offset(k) => pull(Vector::unit(k)),
            Self::Along(k) => pull(a.rotation.0[k]),
            Self::Tilt(i, j) => turn(b.rotation.0[j].cross(a.rotation.0[i])),
            Self::Twist => turn(a.rotation.0[2]),
        }
    }
}
