//! The mass matrix of a rigid tree, by composite bodies. See Featherstone, Rigid Body Dynamics Algorithms, section 6.2.

use std::array::from_fn;

use super::dynamics::{Wrench, out_of_link};
use super::kinematics::{Coordinates, JointMotion};
use crate::geometry::{Matrix, Vector};
use crate::mechanism::{Link, Mobility};
use crate::scalar::Scalar;

/// A link with all that it carries, as one rigid body, about the link's origin and in its axes.
#[derive(Clone, Copy)]
struct Composite<S> {
    mass: S,
    moment: Vector<S>,
    inertia: Matrix<S>,
}

impl<S: Scalar> Composite<S> {
    fn of(link: &Link<S>) -> Self {
        let inertia = link.idle.as_ref().map_or(link.inertia, |idle| link.inertia.plus(idle, S::one()));
        Self { mass: link.mass, moment: link.moment, inertia }
    }

    /// Adds a child's, which hangs on this link and joint.
    fn carry(&mut self, child: Self, link: &Link<S>, joint: &JointMotion<S>) {
        let (turn, offset) = (|vector| out_of_link(link, joint, vector), joint.offset);
        let turned = turn(child.moment);
        let (moment, half_turned) = (turned + offset * child.mass, child.inertia.0.map(turn));
        let columns: [Vector<S>; 3] = from_fn(|k| {
            let (own, unit) = (turn(Vector(half_turned.map(|column| column.0[k]))), Vector::unit(k));
            self.inertia.0[k] + own - offset.cross(turned.cross(unit)) - moment.cross(offset.cross(unit))
        });
        let inertia = Matrix(from_fn(|i| Vector(from_fn(|j| columns[i.min(j)].0[i.max(j)]))));
        *self = Self { mass: self.mass + child.mass, moment: self.moment + moment, inertia };
    }

    /// For each of the link's coordinates, the wrench that gives it a unit acceleration.
    fn unit_wrenches(&self, link: &Link<S>) -> Option<Vec<(usize, Wrench<S>)>> {
        let turning = |axis: Vector<S>| Wrench { force: axis.cross(self.moment), torque: self.inertia.apply(axis) };
        Some(match link.mobility {
            Mobility::Fixed => Vec::new(),
            Mobility::Slide { coordinate } => {
                vec![(coordinate, Wrench { force: link.axis * self.mass, torque: self.moment.cross(link.axis) })]
            }
            Mobility::Hinge { coordinate, .. } => vec![(coordinate, turning(link.axis))],
            Mobility::Ball { coordinate, .. } => (0..3).map(|k| (coordinate + k, turning(Vector::unit(k)))).collect(),
            Mobility::Shift | Mobility::Turn => return None,
        })
    }
}

/// The row, column and value of each entry, unless some link bends.
pub fn mass_matrix<S: Scalar>(
    links: &[Link<S>],
    coordinates: Coordinates<'_, S>,
    joints: &[JointMotion<S>],
) -> Option<Vec<(usize, usize, S)>> {
    let (mut composites, mut entries) = (Vec::from_iter(links.iter().map(Composite::of)), Vec::new());
    for (index, link) in links.iter().enumerate().rev() {
        let composite = link.elasticity.is_none().then_some(composites[index])?;
        for (column, mut wrench) in composite.unit_wrenches(link)? {
            wrench.along_joint(link, coordinates, None, |row, share| entries.push((row, column, share)));
            let mut child = index;
            while let Some(parent) = links[child].parent {
                let joint = &joints[child];
                (wrench, child) = (wrench.map(|it| out_of_link(&links[child], joint, it)).about(joint.offset), parent);
                wrench.along_joint(&links[parent], coordinates, None, |row, share| {
                    entries.extend([(row, column, share), (column, row, share)]);
                });
            }
        }
        if let Some(parent) = link.parent {
            composites[parent].carry(composite, link, &joints[index]);
        }
    }
    Some(entries)
}
