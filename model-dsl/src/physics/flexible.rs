//! Flexible bodies in a floating frame of reference, and their nodes.

use super::beam::Beam;
use crate::geometry::Vector;
use crate::modal::{Amplitude, Deflection, Shape};
use crate::scalar::Scalar;
use crate::term::Term;

/// What a flexible body has beyond a rigid one. Its modes are the first of its shapes.
pub struct Flexible<'a> {
    pub modes: Vec<Mode>,
    pub shapes: Vec<Shape<Term<'a>>>,
    /// Each mode's damping ratio.
    pub damping: Term<'a>,
    pub nodes: Nodes<'a>,
}

impl<'a> Flexible<'a> {
    /// The largest angle by which a node has turned, at these modal coordinates. Not all nodes can turn, so a
    /// displacement counts as the turn that goes with it at a cantilever's tip.
    pub fn bend(&self, modes: &[Term<'a>]) -> Term<'a> {
        let nodes = match &self.nodes {
            Nodes::Along(beam) => [0.0, 0.5, 1.0].map(|share| beam.node(beam.length * Term::Literal(share))).to_vec(),
            Nodes::Listed(nodes) => nodes.clone(),
        };
        let spans = nodes.iter().map(|node| (node.position - nodes[0].position).norm());
        let per_length = Term::Literal(1.5) * spans.fold(Term::zero(), Term::max).reciprocal_or_zero();
        let squares = nodes.iter().flat_map(|node| node.deflections.iter().zip([per_length, Term::one()])).map(
            |(parts, scale)| {
                let sum = parts.iter().fold(Vector::zero(), |sum, part| match part.amplitude {
                    Amplitude::Mode(mode) => sum + part.vector * scale * modes[mode],
                    Amplitude::Products(_) => sum,
                });
                sum.dot(sum)
            },
        );
        squares.fold(Term::zero(), Term::max).sqrt()
    }
}

pub struct Mode {
    pub name: String,
    pub rotary: bool,
}

/// Where a flexible body can be held.
pub enum Nodes<'a> {
    Along(Beam<'a>),
    Listed(Vec<Node<'a>>),
}

/// A frame that follows a flexible body as it deforms. Its axes are the body's while that is undeformed.
#[derive(Clone)]
pub struct Node<'a> {
    pub position: Vector<Term<'a>>,
    /// Its displacement, and its rotation vector.
    pub deflections: [Vec<Deflection<Term<'a>>>; 2],
}

impl Node<'_> {
    pub fn is_like(&self, other: &Self) -> bool {
        let vectors = |node: &Self| Vec::from_iter(node.deflections.iter().flatten().map(|part| part.vector.0));
        self.position.0 == other.position.0 && vectors(self) == vectors(other)
    }
}
