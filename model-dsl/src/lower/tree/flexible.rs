//! The links of a flexible body: one that carries its inertia, and two without mass for each node.

use super::{Coordinate, Place, Tree};
use crate::check::structure::{Frame, Structure};
use crate::geometry::Pose;
use crate::ids::BodyId;
use crate::mechanism::Mobility;
use crate::modal::{Bend, Deflection, Elasticity};
use crate::physics::beam::Beam;
use crate::physics::flexible::Flexible;
use crate::scalar::Scalar;
use crate::term::Term;

impl<'a> Tree<'a> {
    /// Hangs a flexible body on a joint's last link, by the frame `held`.
    pub(super) fn hang_flexible(
        &mut self,
        structure: &Structure<'a>,
        (body, flexible): (BodyId, &Flexible<'a>),
        link: usize,
        held: Frame<'a>,
    ) {
        let (first, place) = (self.coordinates.len(), (Some(link), held.pose.inverse()));
        self.first_modes[body] = first;
        self.coordinates.extend(flexible.modes.iter().map(|mode| Coordinate {
            name: format!("{}.{}", structure.bodies[body].name, mode.name),
            rotary: mode.rotary,
            start: Term::zero(),
            free: true,
            elastic: true,
            speed: None,
        }));
        let bends = |deflections: &[Vec<Deflection<Term<'a>>>; 2]| {
            deflections.clone().map(|parts| Bend { first, slide: None, parts })
        };
        let own = match held.node.map(|node| &structure.nodes[node].1) {
            None => self.add_link(place, "", None),
            // The way from a node back to the body's own frame.
            Some(node) => {
                let [shift, turn] = bends(&node.deflections).map(|bend| bend.map(|term| -term));
                let turned = self.add_bend(place, Mobility::Turn, turn);
                self.add_bend((Some(turned), Pose::shifted(-node.position)), Mobility::Shift, shift)
            }
        };
        self.mechanism.links[own].elasticity = Some(Elasticity { first, shapes: flexible.shapes.clone() });
        self.bodies[body] = (own, Pose::identity());
        for (index, (_, node)) in structure.nodes.entries().filter(|(_, node)| node.0 == body) {
            self.nodes[index] = match held.node == Some(index) {
                true => (link, place.1),
                false => (
                    self.add_node((Some(own), Pose::shifted(node.position)), bends(&node.deflections)),
                    Pose::identity(),
                ),
            };
        }
    }

    /// Brings a link that slides along a beam's straight axis on to its bent one.
    pub(super) fn follow_beam(&mut self, link: usize, slide: usize, body: BodyId, beam: &Beam<'a>) -> usize {
        let (first, slide) = (self.first_modes[body], Some((slide, Term::one() / beam.length)));
        self.add_node((Some(link), Pose::identity()), beam.sliding().map(|parts| Bend { first, slide, parts }))
    }

    fn add_node(&mut self, place: Place<'a>, [shift, turn]: [Bend<Term<'a>>; 2]) -> usize {
        let shifted = self.add_bend(place, Mobility::Shift, shift);
        self.add_bend((Some(shifted), Pose::identity()), Mobility::Turn, turn)
    }

    fn add_bend(&mut self, place: Place<'a>, mobility: Mobility, bend: Bend<Term<'a>>) -> usize {
        let index = self.add_link(place, "", None);
        let link = &mut self.mechanism.links[index];
        (link.mobility, link.bend) = (mobility, bend);
        index
    }
}
