//! Where the joints put the bodies that have coordinates of their own.

use super::kinematics::{Coordinates, JointMotion, Motion};
use crate::geometry::{Matrix, Vector};
use crate::mechanism::{Mechanism, Mobility};
use crate::scalar::{Binary, Scalar};

#[derive(Clone)]
pub struct Welded<S> {
    /// Each link's motion on the ground, and its angle with all its turns if it keeps to the plane.
    links: Vec<(Motion<S>, S)>,
    /// The position and the speed of each of the bodies' coordinates.
    pub coordinates: Vec<[S; 2]>,
}

impl<S: Scalar> Welded<S> {
    pub fn new(links: usize, coordinates: usize) -> Self {
        let links = vec![(Motion::still(), S::zero()); if coordinates > 0 { links } else { 0 }];
        Self { links, coordinates: vec![[S::zero(); 2]; coordinates] }
    }

    /// Goes out along the joints, and reads none of the bodies' own coordinates.
    pub fn follow(&mut self, mechanism: &Mechanism<S>, joints: &[JointMotion<S>], coordinates: Coordinates<'_, S>) {
        let k = mechanism.welds.iter().find_map(|weld| weld.plane).unwrap_or(0);
        let (first_joint, mut welds) =
            (mechanism.welds.last().map_or(0, |it| it.links[1] + 1), mechanism.welds.iter().peekable());
        for (index, link) in mechanism.links.iter().enumerate().skip(first_joint) {
            let parent = link.parent.map(|parent| &self.links[parent]);
            let motion = Motion::of_link(parent.map(|parent| &parent.0), link, &joints[index]);
            let along = link.placement.rotation.0[(k + 1) % 3].0;
            let mut angle =
                parent.map_or(S::zero(), |it| it.1) + along[(k + 2) % 3].binary(Binary::Atan2, along[(k + 1) % 3]);
            if let Mobility::Hinge { coordinate, .. } = link.mobility {
                angle = angle + link.axis.0[k] * coordinates.get(coordinate)[0];
            }
            if let Some(weld) = welds.next_if(|weld| weld.links[0] == index) {
                let slides = weld.slides().map(|axis| [0, 1].map(|order| motion.origin[order].0[axis]));
                let (turn, spin) = match weld.plane {
                    Some(_) => (Vector([angle; 3]), Vector([motion.spin[0].0[k]; 3])),
                    None => (rotation_vector(&motion.rotation), motion.rotation.unapply(motion.spin[0])),
                };
                let own = slides.chain((0..3).map(|axis| [turn.0[axis], spin.0[axis]])).take(weld.locks().count());
                self.coordinates[weld.first..].iter_mut().zip(own).for_each(|(place, own)| *place = own);
                self.links[weld.links[1]] = (motion.clone(), angle);
            }
            self.links[index] = (motion, angle);
        }
    }
}

/// By way of the quaternion's largest part, as Shepperd (1978) finds it.
fn rotation_vector<S: Scalar>(rotation: &Matrix<S>) -> Vector<S> {
    let (entry, trace) = (|row: usize, column: usize| rotation.0[column % 3].0[row % 3], rotation.trace());
    let skew = [0, 1, 2].map(|k| entry(k + 2, k + 1) - entry(k + 1, k + 2));
    let mut best = (S::one() + trace, [S::one() + trace, skew[0], skew[1], skew[2]]);
    for k in 0..3 {
        let square = S::one() + entry(k, k) + entry(k, k) - trace;
        let part = |other: usize| if other == k { square } else { entry(k, other) + entry(other, k) };
        let own = [skew[k], part(0), part(1), part(2)];
        best = (best.0.max(square), std::array::from_fn(|place| best.0.if_less(square, own[place], best.1[place])));
    }
    let ([scalar, vector @ ..], two) = (best.1, S::of(2.0));
    let sine = Vector(vector).norm();
    Vector(vector) * (two * sine.binary(Binary::Atan2, scalar) * sine.reciprocal_or_zero())
}
