//! The graph of a model's laws while it is built, and what its leaves stand for.

use std::collections::HashMap;

use crate::geometry::Vector;
use crate::graph::{Graph, Id, Node, Reads};
use crate::ids::{MeasureId, StateId};
use crate::model::{FrameVector, Leaf};
use crate::scalar::Scalar;
use crate::term::Term;

pub struct Symbols<'a> {
    pub graph: &'a Graph,
    leaves: Vec<Leaf>,
    numbers: HashMap<Leaf, u32>,
}

impl<'a> Symbols<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, leaves: Vec::new(), numbers: HashMap::new() }
    }

    /// What each leaf reads, by its number.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    pub fn leaf(&mut self, leaf: Leaf) -> Term<'a> {
        let number = *self.numbers.entry(leaf).or_insert_with(|| {
            self.leaves.push(leaf);
            self.leaves.len() as u32 - 1
        });
        self.graph.leaf(number, leaf.reads())
    }

    pub fn state(&mut self, state: StateId) -> Term<'a> {
        self.leaf(Leaf::State(state.0))
    }

    /// A measure's position (0), speed (1) or acceleration (2).
    pub fn measure(&mut self, measure: MeasureId, order: usize) -> Term<'a> {
        self.leaf(Leaf::Measure(measure.0, order))
    }

    pub fn site_vector(&mut self, site: usize, vector: FrameVector) -> Vector<Term<'a>> {
        Vector([0, 1, 2].map(|k| self.leaf(Leaf::Frame(site, vector, k))))
    }

    /// What a node reads, if it is a leaf.
    pub fn as_leaf(&self, id: Id) -> Option<Leaf> {
        if let Node::Leaf(number) = self.graph.node(id) { Some(self.leaves[number as usize]) } else { None }
    }

    pub fn nodes_under(&self, terms: impl IntoIterator<Item = Term<'a>>) -> Vec<Id> {
        let roots: Vec<Id> = terms.into_iter().map(|term| self.graph.id(term)).collect();
        self.graph.nodes().needed_by(roots)
    }

    pub fn leaves_of(&self, terms: impl IntoIterator<Item = Term<'a>>) -> Vec<Leaf> {
        self.nodes_under(terms).into_iter().filter_map(|id| self.as_leaf(id)).collect()
    }

    /// A term with another in the place of one of its leaves.
    pub fn replace(&self, term: Term<'a>, leaf: Leaf, other: Term<'a>) -> Term<'a> {
        let mut new: HashMap<Id, Term<'a>> = HashMap::new();
        for id in self.nodes_under([term]) {
            let own = match self.graph.node(id) {
                Node::Leaf(_) if self.as_leaf(id) == Some(leaf) => other,
                Node::Leaf(_) | Node::Literal(_) => self.graph.term(id),
                Node::Unary(op, a) => new[&a].unary(op),
                Node::Binary(op, a, b) => new[&a].binary(op, new[&b]),
                Node::IfLess([a, b, then, otherwise]) => new[&a].if_less(new[&b], new[&then], new[&otherwise]),
                Node::Lookup(number, a) => new[&a].look_up(&self.graph.lookup(number)),
            };
            new.insert(id, own);
        }
        new[&self.graph.id(term)]
    }

    /// The derivative of a term in the direction that `slopes` gives for each of its leaves.
    pub fn derivative(&self, term: Term<'a>, slopes: &HashMap<Leaf, Term<'a>>) -> Term<'a> {
        let (graph, mut of) = (self.graph, HashMap::<Id, Term<'a>>::new());
        for id in self.nodes_under([term]) {
            let own = match graph.node(id) {
                Node::Literal(_) | Node::Lookup(..) => Term::zero(),
                Node::Leaf(number) => slopes[&self.leaves[number as usize]],
                Node::Unary(op, a) => op.slope(graph.term(a), graph.term(id)) * of[&a],
                Node::Binary(op, a, b) => {
                    let [by_a, by_b] = op.slopes(graph.term(a), graph.term(b), graph.term(id));
                    by_a * of[&a] + by_b * of[&b]
                }
                Node::IfLess([a, b, x, y]) => graph.term(a).if_less(graph.term(b), of[&x], of[&y]),
            };
            of.insert(id, own);
        }
        of[&graph.id(term)]
    }

    /// The rate of the time, a position or a speed. What is held during a step has a rate of zero.
    pub fn rate_of(&mut self, leaf: Leaf) -> Option<Term<'a>> {
        Some(match leaf {
            _ if leaf.reads().only(Reads::HELD) => Term::zero(),
            Leaf::Ground(_) | Leaf::TerrainPoint(_) => Term::zero(),
            Leaf::Time => Term::one(),
            Leaf::Measure(measure, order @ 0..2) => self.leaf(Leaf::Measure(measure, order + 1)),
            Leaf::Frame(site, FrameVector::Linear(order @ 0..2), k) => {
                self.leaf(Leaf::Frame(site, FrameVector::Linear(order + 1), k))
            }
            Leaf::Frame(site, FrameVector::Angular(1), k) => self.leaf(Leaf::Frame(site, FrameVector::Angular(2), k)),
            Leaf::Frame(site, axis @ FrameVector::Axis(_), k) => {
                self.site_vector(site, FrameVector::Angular(1)).cross(self.site_vector(site, axis)).0[k]
            }
            _ => return None,
        })
    }

    /// Changes what the leaves stand for. No two may become the same.
    pub fn rename(&mut self, rename: impl Fn(Leaf) -> Leaf) {
        self.leaves.iter_mut().for_each(|leaf| *leaf = rename(*leaf));
        self.numbers = self.leaves.iter().copied().zip(0..).collect();
    }
}
