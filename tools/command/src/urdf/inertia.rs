//! Inertias in a link's own axes, and what a joint has to move.

use nalgebra::{Isometry3, Matrix3, Point3, UnitQuaternion, Vector3};

use super::read::Tree;
use super::robot::{Inertial, JointType, Pose};

pub const GRAVITY: f64 = 9.81;
/// How far, against its trace, an inertia may miss being possible and be kept as it is written.
const ROUNDING: f64 = 5e-4;

fn placement(Pose { xyz, rpy }: &Pose) -> Isometry3<f64> {
    Isometry3::from_parts(Vector3::from(*xyz).into(), UnitQuaternion::from_euler_angles(rpy[0], rpy[1], rpy[2]))
}

/// The inertia about the centre of mass, and whether it had to be changed to one that a body can have.
pub fn in_link_axes(inertial: &Inertial) -> (Matrix3<f64>, bool) {
    let [ixx, ixy, ixz, iyy, iyz, izz] = inertial.inertia;
    let turn = placement(&inertial.origin).rotation.to_rotation_matrix().into_inner();
    let inertia = turn * Matrix3::new(ixx, ixy, ixz, ixy, iyy, iyz, ixz, iyz, izz) * turn.transpose();
    // The mass's second moment cannot be negative in any direction. The nearest that is not has zero there.
    let mut spread = (Matrix3::identity() * inertia.trace() / 2.0 - inertia).symmetric_eigen();
    if spread.eigenvalues.min() >= -ROUNDING * inertia.trace() {
        return (inertia, false);
    }
    spread.eigenvalues.apply(|value| *value = value.max(0.0));
    let spread = spread.recompose();
    (Matrix3::identity() * spread.trace() - spread, true)
}

/// Whether one principal moment is zero and the others are not, as only for a line of no thickness.
pub fn is_of_a_line(inertia: Matrix3<f64>) -> bool {
    inertia.symmetric_eigenvalues().min() < 1e-12 * inertia.trace()
}

/// What a joint carries, with all joints at zero.
#[derive(Default)]
pub struct Load {
    /// The mass on a prismatic joint, or the inertia about a revolute one.
    pub inertia: f64,
    /// The greatest force or torque that gravity could give it.
    pub weight: f64,
}

pub fn carried(tree: &Tree, branch: usize) -> Load {
    let (joint, link) = &tree.branches[branch];
    let (axis, mut links) = (Vector3::from(joint.axis).normalize(), vec![(link, Isometry3::identity())]);
    for (joint, link) in &tree.branches[branch + 1..] {
        let Some(&(_, parent)) = links.iter().rev().find(|(known, _)| known.name == joint.parent) else { break };
        links.push((link, parent * placement(&joint.origin)));
    }
    links.into_iter().fold(Load::default(), |sum, (link, place)| {
        let (mass, own_axis) = (link.inertial.mass, place.inverse_transform_vector(&axis));
        let arm = (place * Point3::from(link.inertial.origin.xyz)).coords.cross(&axis).norm();
        let (inertia, moment) = match joint.joint_type {
            JointType::Prismatic => (mass, mass),
            _ => (mass * arm * arm + own_axis.dot(&(in_link_axes(&link.inertial).0 * own_axis)), mass * arm),
        };
        Load { inertia: sum.inertia + inertia, weight: sum.weight + moment * GRAVITY }
    })
}
