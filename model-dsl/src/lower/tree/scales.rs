//! How large and how heavy a machine is.

use super::Tree;
use crate::check::structure::Structure;
use crate::mechanism::Mobility;
use crate::scalar::Scalar;
use crate::term::Term;

/// The machine's usual mass and length, which size its penalties and its unknowns.
#[derive(Clone, Copy)]
pub struct Scales<'a> {
    pub mass: Term<'a>,
    pub length: Term<'a>,
}

impl<'a> Tree<'a> {
    pub fn scales(&self) -> Scales<'a> {
        let links = &self.mechanism.links;
        let arms = links
            .iter()
            .filter(|link| link.parent.is_some())
            .map(|link| link.placement.origin.dot(link.placement.origin));
        let gyration = links.iter().map(|link| link.inertia.trace() * link.mass.reciprocal_or_zero());
        let or_one = |value: Term<'a>| Term::zero().if_less(value, value, Term::one());
        let square = or_one(arms.chain(gyration).fold(Term::zero(), Term::max));
        let mass = or_one(links.iter().map(|link| link.mass + link.inertia.trace() / square).sum());
        Scales { mass, length: square.sqrt() }
    }

    /// For each link, whether it and its parent are in one loop. The loop's far side then holds it up too.
    fn propped_links(&self, structure: &Structure<'a>) -> Vec<bool> {
        let (links, mut is_propped) = (&self.mechanism.links, vec![false; self.mechanism.links.len()]);
        for cut in structure.joints.iter().filter(|joint| joint.is_cut) {
            let ends = cut.frames.map(|frame| self.place(structure.frames[frame]).0);
            let fork = self.common_ancestor(ends);
            for end in ends.into_iter().filter(|end| *end != fork) {
                let chain = std::iter::successors(end, |&link| links[link].parent);
                chain.take_while(|&link| links[link].parent != fork).for_each(|link| is_propped[link] = true);
            }
        }
        is_propped
    }

    /// For each coordinate, its [`arm`](flatmech_layout::Unknown::arm).
    pub fn arms(&self, structure: &Structure<'a>) -> Vec<Term<'a>> {
        let is_propped = self.propped_links(structure);
        let (links, mut arms) = (&self.mechanism.links, vec![Term::zero(); self.coordinates.len()]);
        // The mass on each link, and its first and second moments about the link's origin.
        let mut carried: Vec<[Term<'a>; 3]> = (links.iter())
            .map(|link| [link.mass, link.moment.dot(link.moment).sqrt(), link.inertia.trace() * Term::Literal(0.5)])
            .collect();
        for (index, link) in links.iter().enumerate().rev() {
            let [mass, first, second] = carried[index];
            let turning = match link.mobility {
                Mobility::Hinge { coordinate, .. } => coordinate..coordinate + 1,
                Mobility::Ball { coordinate, .. } => coordinate..coordinate + 3,
                _ => 0..0,
            };
            arms[turning].fill((second * mass.reciprocal_or_zero()).sqrt());
            if let Some(parent) = link.parent {
                let [first, second] = if is_propped[index] { [Term::zero(); 2] } else { [first, second] };
                let distance = link.placement.origin.dot(link.placement.origin).sqrt();
                let moved = first + mass * distance;
                let [held, held_first, held_second] = carried[parent];
                carried[parent] = [held + mass, held_first + moved, held_second + second + (first + moved) * distance];
            }
        }
        arms
    }
}
