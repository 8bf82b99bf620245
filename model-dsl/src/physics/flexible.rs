//! Flexible bodies in a floating frame of reference, and their nodes.

use super::beam::Beam;
use crate::geometry::Vector;
use crate::modal::{Deflection, Shape};
use crate::term::Term;

/// What a flexible body has beyond a rigid one. Its modes are the first of its shapes.
pub struct Flexible<'a> {
    pub modes: Vec<Mode>,
    pub shapes: Vec<Shape<Term<'a>>>,
    /// Each mode's damping ratio.
    pub damping: Term<'a>,
    pub nodes: Nodes<'a>,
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
