//! The numbers that two frames define, and the loads that act along them.

use super::dynamics::Wrench;
use super::kinematics::Motion;
use crate::geometry::Vector;
use crate::mechanism::Relation;
use crate::scalar::{Binary, Scalar};

/// The scalar product of two moving vectors, and its first two derivatives.
fn dot<S: Scalar>(a: [Vector<S>; 3], b: [Vector<S>; 3]) -> [S; 3] {
    let (u, v) = (a[0].held(), b[0].held());
    [a[0].dot(b[0]), a[1].dot(v) + u.dot(b[1]), a[2].dot(v) + a[1].dot(b[1]).held() * S::of(2.0) + u.dot(b[2])]
}

impl Relation {
    /// Its position, speed and acceleration.
    pub(super) fn measure<S: Scalar>(self, a: &Motion<S>, b: &Motion<S>) -> [S; 3] {
        let apart = [0, 1, 2].map(|order| b.origin[order] - a.origin[order]);
        match self {
            Self::Distance => {
                let length = apart[0].norm();
                let (along, inverse) = (apart[0].held(), length.reciprocal_or_zero().held());
                let speed = along.dot(apart[1]) * inverse;
                let acceleration = apart[1].dot(apart[1]).held() + along.dot(apart[2]) - (speed * speed).held();
                [length, speed, acceleration * inverse]
            }
            Self::Offset(k) => apart.map(|vector| vector.0[k]),
            Self::Along(k) => dot(a.carried(a.rotation.0[k]), apart),
            Self::Tilt(i, j) => dot(a.carried(a.rotation.0[i]), b.carried(b.rotation.0[j])),
            Self::Twist => {
                let ([x, y, z], turned) = (a.rotation.0, b.rotation.0[0]);
                let (speed, acceleration) = (b.spin[0] - a.spin[0], b.spin[1] - a.spin[1]);
                let angle = y.dot(turned).binary(Binary::Atan2, x.dot(turned));
                [angle, z.held().dot(speed), z.held().dot(acceleration) + a.spin[0].cross(z).dot(speed).held()]
            }
        }
    }

    /// What a unit force along it exerts on the second frame, at that frame's origin. The first
    /// frame feels the opposite at the same point.
    pub(super) fn unit_load<S: Scalar>(self, a: &Motion<S>, b: &Motion<S>) -> Wrench<S> {
        let pull = |force: Vector<S>| Wrench { force: force.held(), torque: Vector::zero() };
        let turn = |torque: Vector<S>| Wrench { force: Vector::zero(), torque: torque.held() };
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
