//! The tree's inertia, by the classical Newton-Euler recursion in each link's own axes, which gives
//! the smallest graph once differentiated.

use super::flexible::Cayley;
use super::kinematics::{Coordinates, JointMotion};
use crate::geometry::{Matrix, Vector};
use crate::mechanism::{Link, Mechanism, Mobility};
use crate::scalar::Scalar;

/// A force, and a torque about some point.
#[derive(Clone, Copy)]
pub struct Wrench<S> {
    pub force: Vector<S>,
    pub torque: Vector<S>,
}

impl<S: Scalar> Wrench<S> {
    pub fn zero() -> Self {
        Self { force: Vector::zero(), torque: Vector::zero() }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { force: self.force + other.force, torque: self.torque + other.torque }
    }

    /// The same load about a point from which its own lies at `arm`.
    pub fn about(self, arm: Vector<S>) -> Self {
        Self { force: self.force, torque: self.torque + arm.held().cross(self.force) }
    }

    pub fn map(self, convert: impl Fn(Vector<S>) -> Vector<S>) -> Self {
        Self { force: convert(self.force), torque: convert(self.torque) }
    }

    /// Hands `each` the share of this wrench, taken about a link's origin, along each of the link's
    /// coordinates. `axes` are the link's in the wrench's, unless they are the same.
    pub fn along_joint(
        &self,
        link: &Link<S>,
        coordinates: Coordinates<'_, S>,
        axes: Option<&Matrix<S>>,
        mut each: impl FnMut(usize, S),
    ) {
        let turn = |vector| axes.map_or(vector, |axes| axes.held().apply(vector));
        let own = |vector| axes.map_or(vector, |axes| axes.held().unapply(vector));
        match link.mobility {
            Mobility::Fixed => {}
            Mobility::Slide { coordinate } => each(coordinate, turn(link.axis).dot(self.force)),
            Mobility::Hinge { coordinate, .. } => each(coordinate, turn(link.axis).dot(self.torque)),
            Mobility::Ball { coordinate, .. } => {
                (0..3).for_each(|k| each(coordinate + k, turn(Vector::unit(k)).dot(self.torque)))
            }
            Mobility::Shift => link.bend.spread(coordinates, own(self.force), each),
            Mobility::Turn => {
                let force = Cayley::new(link.bend.at(coordinates)[0].held()).force(own(self.torque));
                link.bend.spread(coordinates, force, each);
            }
        }
    }
}

/// A link's absolute motion, in its own axes.
#[derive(Clone, Copy)]
pub struct LinkMotion<S> {
    spin: Vector<S>,
    spin_rate: Vector<S>,
    /// The origin's acceleration less gravity.
    lift: Vector<S>,
    /// These three serve the energy alone.
    velocity: Vector<S>,
    up: Vector<S>,
    potential: S,
}

impl<S: Scalar> LinkMotion<S> {
    /// The ground, which accelerates upward in place of gravity.
    pub fn base(gravity: Vector<S>) -> Self {
        let zero = Vector::zero();
        Self { spin: zero, spin_rate: zero, lift: -gravity, velocity: zero, up: -gravity, potential: S::zero() }
    }
}

/// A round link's own axes may as well not turn, which keeps its angle out of the equations.
fn into_link<S: Scalar>(link: &Link<S>, joint: &JointMotion<S>, vector: Vector<S>) -> Vector<S> {
    let placed = link.placement.rotation.unapply(vector);
    if link.round { placed } else { joint.rotation.unapply(placed) }
}

pub fn out_of_link<S: Scalar>(link: &Link<S>, joint: &JointMotion<S>, vector: Vector<S>) -> Vector<S> {
    link.placement.rotation.apply(if link.round { vector } else { joint.rotation.apply(vector) })
}

/// Fills in what each link needs from its parent, and that wrench's share along each coordinate.
pub fn newton_euler<S: Scalar>(
    mechanism: &Mechanism<S>,
    coordinates: Coordinates<'_, S>,
    joints: &[JointMotion<S>],
    motions: &mut [LinkMotion<S>],
    wrenches: &mut [Wrench<S>],
    forces: &mut [S],
) {
    let base = LinkMotion::base(mechanism.gravity);
    forces.fill(S::zero());
    let mut add = |coordinate: usize, share| forces[coordinate] = forces[coordinate] + share;
    // Outward: motions, and the wrench that each link's own inertia takes.
    for (index, (link, joint)) in mechanism.links.iter().zip(joints).enumerate() {
        let (parent, joint) = (link.parent.map_or(&base, |parent| &motions[parent]), &joint.held());
        let carried = into_link(link, joint, parent.spin);
        let spin = carried + joint.spin[0];
        let spin_rate = into_link(link, joint, parent.spin_rate) + joint.spin[1] + carried.cross(joint.spin[0]);
        let swing = parent.spin_rate.cross(joint.offset) + parent.spin.cross(parent.spin.cross(joint.offset));
        let lift =
            into_link(link, joint, parent.lift + swing) + joint.glide[1] + spin.cross(joint.glide[0]) * S::of(2.0);
        let rigid = |moment: Vector<S>, inertia: &Matrix<S>| Wrench {
            force: lift * link.mass + spin_rate.cross(moment) + spin.cross(spin.cross(moment)),
            torque: inertia.apply(spin_rate) + spin.cross(inertia.apply(spin)) + moment.cross(lift),
        };
        wrenches[index] = match &link.elasticity {
            None => rigid(link.moment, &link.inertia),
            Some(elasticity) => {
                let (moment, inertia, added) = elasticity.inertia(link, coordinates, [spin, spin_rate, lift], &mut add);
                rigid(moment.held(), &inertia.held()).plus(added)
            }
        };
        if let Some(idle) = &link.idle {
            wrenches[index].torque = wrenches[index].torque + idle.apply(spin_rate);
        }
        motions[index] = LinkMotion { spin, spin_rate, lift, ..base };
    }
    // Inward: each parent also carries its children.
    for (index, (link, joint)) in mechanism.links.iter().zip(joints).enumerate().rev() {
        wrenches[index].along_joint(link, coordinates, None, &mut add);
        if let Some(parent) = link.parent {
            let joint = &joint.held();
            let passed = wrenches[index].map(|vector| out_of_link(link, joint, vector));
            wrenches[parent] = wrenches[parent].plus(passed.about(joint.offset));
        }
    }
}

/// Kinetic energy, and the potential energy of strain and of gravity, measured from the ground's origin.
pub fn energy<S: Scalar>(
    mechanism: &Mechanism<S>,
    coordinates: Coordinates<'_, S>,
    joints: &[JointMotion<S>],
    motions: &mut [LinkMotion<S>],
) -> [S; 2] {
    let base = LinkMotion::base(mechanism.gravity);
    let (mut kinetic, mut total_potential) = (S::zero(), S::zero());
    for (index, (link, joint)) in mechanism.links.iter().zip(joints).enumerate() {
        let parent = link.parent.map_or(&base, |parent| &motions[parent]);
        let spin = into_link(link, joint, parent.spin) + joint.spin[0];
        let velocity = into_link(link, joint, parent.velocity + parent.spin.cross(joint.offset)) + joint.glide[0];
        let (up, potential) = (into_link(link, joint, parent.up), parent.potential + parent.up.dot(joint.offset));
        let twice = velocity.dot(velocity) * link.mass + spin.dot(link.inertia.apply(spin));
        kinetic = kinetic + twice * S::of(0.5) + velocity.dot(spin.cross(link.moment));
        total_potential = total_potential + potential * link.mass + up.dot(link.moment);
        if let Some(elasticity) = &link.elasticity {
            let added = elasticity.energy(coordinates, [spin, velocity, up]);
            (kinetic, total_potential) = (kinetic + added[0], total_potential + added[1]);
        }
        motions[index] = LinkMotion { spin, velocity, up, potential, ..base };
    }
    [kinetic, total_potential]
}
