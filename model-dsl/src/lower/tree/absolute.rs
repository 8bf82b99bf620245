//! Absolute coordinates: each body moves on the ground by coordinates of its own.
//!
//! A joint keeps its coordinates and its links, which lose their mass, and constraints weld the body to its end. So laws,
//! starts and states read as in joint coordinates, and yet no equation reaches past a body's neighbours.

use flatmech_layout::Method;

use super::{Coordinate, Tree};
use crate::check::checked::CheckedModel;
use crate::check::structure::{Freedom, Movement};
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{IdVec, JointId};
use crate::mechanism::{Link, Measure, Mobility, Relation, Weld};
use crate::scalar::Scalar;
use crate::term::Term;

/// A chain of more joints than this costs less in absolute coordinates.
const LONG_CHAIN: usize = 24;

/// One of the constraints of a weld.
pub struct Lock {
    pub joint: String,
    pub measure: usize,
    pub rotary: bool,
}

impl<'a> Tree<'a> {
    /// A balance and a filter work on dense matrices, which more coordinates would only slow. Many loops may pass singular
    /// poses, where the welds would cost too many digits.
    pub fn prefers_absolute(&self, model: &CheckedModel<'a>) -> bool {
        let mut depths = Vec::new();
        for link in &self.mechanism.links {
            let moves =
                matches!(link.mobility, Mobility::Slide { .. } | Mobility::Hinge { .. } | Mobility::Ball { .. });
            depths.push(link.parent.map_or(0, |parent| depths[parent]) + usize::from(moves && !link.mass.is_zero()));
        }
        depths.into_iter().any(|depth| depth > LONG_CHAIN)
            && model.solver.method == Method::AugmentedLagrangian
            && model.solver.penalty.is_none()
            && !model.at_rest
            && model.interface.sensors.is_empty()
            && model.structure.joints.iter().filter(|joint| joint.is_cut).count() <= 1
            && model.solver.coordinates.is_none()
            && self.locks.is_empty()
    }

    /// Takes each rigid body off its joint, whose last link is in `ends`. The bodies' own links come first.
    pub(super) fn release_bodies(&mut self, model: &CheckedModel<'a>, ends: &mut IdVec<JointId, Option<usize>>) {
        let structure = &model.structure;
        let mut released: Vec<(usize, &str)> = (structure.joints.iter().zip(ends.iter()))
            .filter_map(|(joint, end)| {
                let [parent, child] = joint.frames.map(|frame| structure.frames[frame].body);
                let is_absolute = parent.is_none() && matches!(joint.kind.name, "free" | "planar");
                let is_rigid = child.is_some_and(|body| structure.bodies[body].flexible.is_none());
                Some(((*end)?, &*joint.name)).filter(|_| is_rigid && !is_absolute && !joint.freedoms.is_empty())
            })
            .collect();
        released.sort_unstable();
        let (plane, levels) = self.best_plane();
        let (mut links, joints) = (std::mem::take(&mut self.mechanism.links), self.coordinates.len());
        let mut carriers = vec![None; links.len()];
        for &(end, name) in &released {
            let mut weld =
                Weld { links: [end, 0], plane: levels[end].map(|_| plane), first: self.coordinates.len() - joints };
            let turn = (if weld.plane.is_some() { Movement::Hinge } else { Movement::Ball }, plane);
            let origin = Vector::unit(plane) * levels[end].unwrap_or(Term::zero());
            let mut place = (None, Pose { origin, ..Pose::identity() });
            for (movement, axis) in weld.slides().map(|axis| (Movement::Slide, axis)).chain([turn]) {
                let freedom = Freedom {
                    label: "",
                    movement,
                    direction: Vector::unit(axis),
                    axis: None,
                    start: None,
                    guess: None,
                    speed: None,
                };
                weld.links[1] = self.add_link(place, name, Some(&freedom));
                place = (Some(weld.links[1]), Pose::identity());
            }
            let (body, joint) = (&mut self.mechanism.links[weld.links[1]], &mut links[end]);
            body.mass = std::mem::replace(&mut joint.mass, Term::zero());
            body.moment = std::mem::replace(&mut joint.moment, Vector::zero());
            body.inertia = std::mem::replace(&mut joint.inertia, Matrix::diagonal([Term::zero(); 3]));
            carriers[end] = Some(weld.links[1]);
            self.mechanism.welds.push(weld);
        }
        self.coordinates[joints..].iter_mut().for_each(Coordinate::follow);

        let shift = self.mechanism.links.len();
        let carrier = |link: usize| carriers[link].unwrap_or(link + shift);
        self.mechanism.links.extend(links.into_iter().map(|link| Link { parent: link.parent.map(carrier), ..link }));
        self.bodies = self.bodies.map(|&(link, pose)| (carrier(link), pose));
        self.nodes = self.nodes.map(|&(link, pose)| (carrier(link), pose));
        *ends = ends.map(|end| end.map(|link| link + shift));
        self.mechanism.welds.iter_mut().for_each(|weld| weld.links[0] += shift);
    }

    /// Adds the measures that the welds hold at zero.
    pub(super) fn lock_welds(&mut self) {
        let count: usize = self.mechanism.welds.iter().map(|weld| weld.locks().count()).sum();
        let joints = self.coordinates.len() - count;
        for weld in self.mechanism.welds.clone() {
            let sites = weld.links.map(|link| self.add_site(None, (Some(link), Pose::identity())));
            for relation in weld.locks() {
                let (joint, measure) =
                    (self.coordinates[joints + weld.first].name.clone(), self.mechanism.measures.len());
                self.mechanism.measures.push(Measure::Between(relation, sites));
                self.locks.push(Lock { joint, measure, rotary: matches!(relation, Relation::Tilt(..)) });
            }
        }
    }

    /// The ground's axis about which most links turn, and for each that keeps to a plane across it, that plane's level.
    fn best_plane(&self) -> (usize, Vec<Option<Term<'a>>>) {
        let planes = (0..3).map(|k| {
            let mut levels: Vec<Option<Term<'a>>> = Vec::new();
            for link in &self.mechanism.links {
                let is_along = |vector: Vector<Term<'a>>| (0..3).all(|other| other == k || vector.0[other].is_zero());
                let is_level = match link.mobility {
                    Mobility::Fixed => true,
                    Mobility::Slide { .. } => link.axis.0[k].is_zero(),
                    Mobility::Hinge { .. } => is_along(link.axis),
                    Mobility::Ball { .. } | Mobility::Shift | Mobility::Turn => false,
                };
                let up = link.placement.rotation.0[k];
                let below = link.parent.map_or(Some(Term::zero()), |parent| levels[parent]);
                let stays = is_level && is_along(up) && up.0[k] == Term::one();
                levels.push(below.filter(|_| stays).map(|level| level + link.placement.origin.0[k]));
            }
            (k, levels)
        });
        planes.max_by_key(|plane| plane.1.iter().flatten().count()).unwrap_or_default()
    }
}

impl Coordinate<'_> {
    /// A body's own coordinate is never searched for, since the joints tell where it stands.
    fn follow(&mut self) {
        (self.free, self.speed) = (false, Some(Term::zero()));
    }
}
