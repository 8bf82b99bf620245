//! How joints and frames move.

use flatmech_layout::Layout;

use super::flexible::Cayley;
use crate::geometry::{Matrix, Pose, Vector};
use crate::mechanism::{Link, Mobility};
use crate::scalar::Scalar;

/// The positions, speeds and accelerations in a point.
#[derive(Clone, Copy)]
pub struct Coordinates<'p, S>([&'p [S]; 3]);

impl<'p, S: Scalar> Coordinates<'p, S> {
    pub fn of(layout: &Layout, point: &'p [S]) -> Self {
        Self([&point[layout.positions()], &point[layout.speeds()], &point[layout.accelerations()]])
    }

    #[inline]
    pub fn get(self, coordinate: usize) -> [S; 3] {
        [self.0[0][coordinate], self.0[1][coordinate], self.0[2][coordinate]]
    }
}

/// A link's motion on its parent.
#[derive(Clone)]
pub struct JointMotion<S> {
    /// The turn after the link's placement.
    pub rotation: Matrix<S>,
    /// The link's origin, in the parent's axes.
    pub offset: Vector<S>,
    /// Angular velocity and acceleration, in the link's axes.
    pub spin: [Vector<S>; 2],
    /// Velocity and acceleration, in the link's axes.
    pub glide: [Vector<S>; 2],
}

impl<S: Scalar> JointMotion<S> {
    pub fn locked() -> Self {
        let still = [Vector::zero(); 2];
        Self { rotation: Matrix::identity(), offset: Vector::zero(), spin: still, glide: still }
    }

    /// The same with all but the accelerations [held](Scalar::held).
    #[inline(always)]
    pub fn held(&self) -> Self {
        let [spin, glide] = [self.spin, self.glide].map(|[speed, acceleration]| [speed.held(), acceleration]);
        Self { rotation: self.rotation.held(), offset: self.offset.held(), spin, glide }
    }

    pub fn of(link: &Link<S>, layout: &Layout, point: &[S]) -> Self {
        let (positions, rates) = (layout.positions().start, [layout.speeds().start, layout.accelerations().start]);
        let three = |at: usize| Vector([point[at], point[at + 1], point[at + 2]]);
        let mut joint = Self { offset: link.placement.origin, ..Self::locked() };
        match link.mobility {
            Mobility::Fixed => {}
            Mobility::Slide { coordinate } => {
                joint.offset = link.placement.locate(link.axis * point[positions + coordinate]);
                joint.glide = rates.map(|start| link.axis * point[start + coordinate]);
            }
            Mobility::Hinge { coordinate, hinge } => {
                let (cos, sin) = (point[layout.cosines().start + hinge], point[layout.sines().start + hinge]);
                joint.rotation = Matrix::about(link.axis, cos, sin);
                joint.spin = rates.map(|start| link.axis * point[start + coordinate]);
            }
            Mobility::Ball { coordinate, ball } => {
                joint.rotation =
                    Matrix::of_quaternion(point[layout.ball_scalars().start + ball], three(positions + coordinate));
                joint.spin = rates.map(|start| three(start + coordinate));
            }
            Mobility::Shift => {
                let [shift, glide @ ..] = link.bend.at(Coordinates::of(layout, point));
                (joint.offset, joint.glide) = (link.placement.locate(shift), glide);
            }
            Mobility::Turn => {
                let [vector, rates @ ..] = link.bend.at(Coordinates::of(layout, point));
                let turn = Cayley::new(vector);
                (joint.rotation, joint.spin) = (turn.rotation(), turn.spin(rates));
            }
        }
        joint
    }
}

/// A frame's motion, in the axes of its observer.
#[derive(Clone)]
pub struct Motion<S> {
    pub rotation: Matrix<S>,
    /// Position, velocity and acceleration.
    pub origin: [Vector<S>; 3],
    /// Angular velocity and acceleration.
    pub spin: [Vector<S>; 2],
}

impl<S: Scalar> Motion<S> {
    pub fn still() -> Self {
        Self::of_frame(None, &Pose::identity())
    }

    /// A vector that turns with this frame, and its first two derivatives.
    #[inline]
    pub fn carried(&self, vector: Vector<S>) -> [Vector<S>; 3] {
        let rate = self.spin[0].cross(vector.held());
        [vector, rate, self.spin[1].cross(vector.held()) + self.spin[0].cross(rate).held()]
    }

    /// A frame fixed on a carrier, or on the observer itself.
    pub fn of_frame(carrier: Option<&Self>, pose: &Pose<S>) -> Self {
        let zero = Vector::zero();
        let Some(carrier) = carrier else {
            return Self { rotation: pose.rotation, origin: [pose.origin, zero, zero], spin: [zero; 2] };
        };
        let arm = carrier.carried(carrier.rotation.apply(pose.origin));
        let origin = [carrier.origin[0] + arm[0], carrier.origin[1] + arm[1], carrier.origin[2] + arm[2]];
        Self { rotation: carrier.rotation.times(&pose.rotation), origin, spin: carrier.spin }
    }

    /// A link, from its parent's motion and its joint's.
    pub fn of_link(parent: Option<&Self>, link: &Link<S>, joint: &JointMotion<S>) -> Self {
        let mut motion = Self::of_frame(parent, &Pose { rotation: link.placement.rotation, origin: joint.offset });
        match link.mobility {
            Mobility::Fixed => {}
            Mobility::Slide { .. } | Mobility::Shift => {
                let [speed, acceleration] = joint.glide.map(|glide| motion.rotation.held().apply(glide));
                motion.origin[1] = motion.origin[1] + speed;
                motion.origin[2] = motion.origin[2] + acceleration + motion.spin[0].cross(speed).held() * S::of(2.0);
            }
            Mobility::Hinge { .. } | Mobility::Ball { .. } | Mobility::Turn => {
                motion.rotation = motion.rotation.times(&joint.rotation);
                let [speed, acceleration] = joint.spin.map(|spin| motion.rotation.held().apply(spin));
                motion.spin =
                    [motion.spin[0] + speed, motion.spin[1] + acceleration + motion.spin[0].cross(speed).held()];
            }
        }
        motion
    }
}
