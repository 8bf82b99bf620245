//! Derivatives of laws, for the oil that a chamber displaces and the speed that a drive asks for.

use std::collections::HashMap;

use flatmech_layout::Role;

use super::Checker;
use crate::graph::{Id, Node};
use crate::ids::StateId;
use crate::model::{FrameVector, Leaf};
use crate::resolve::Checked;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;

impl<'a> Checker<'a> {
    /// The derivative in the direction that `slope` gives for each leaf.
    pub(super) fn derivative(
        &mut self,
        term: Term<'a>,
        span: Span,
        mut slope: impl FnMut(&mut Self, Leaf) -> Checked<Term<'a>>,
    ) -> Checked<Term<'a>> {
        let (graph, nodes) = (self.symbols.graph, self.symbols.nodes_under([term]));
        self.spend(nodes.len(), span)?;
        let mut slopes: HashMap<Id, Term<'a>> = HashMap::new();
        for id in nodes {
            let own = match graph.node(id) {
                Node::Literal(_) => Term::zero(),
                Node::Leaf(number) => slope(self, self.symbols.leaves()[number as usize])?,
                Node::Unary(op, a) => op.slope(graph.term(a), graph.term(id)) * slopes[&a],
                Node::Binary(op, a, b) => {
                    let [by_a, by_b] = op.slopes(graph.term(a), graph.term(b), graph.term(id));
                    by_a * slopes[&a] + by_b * slopes[&b]
                }
                Node::IfLess([a, b, x, y]) => graph.term(a).if_less(graph.term(b), slopes[&x], slopes[&y]),
            };
            slopes.insert(id, own);
        }
        Ok(slopes[&graph.id(term)])
    }

    pub(super) fn partial(&mut self, term: Term<'a>, by: Leaf, span: Span) -> Checked<Term<'a>> {
        self.derivative(term, span, |_, leaf| Ok(Term::Literal(f64::from(leaf == by))))
    }

    /// The derivative in time. Inputs and samples are held during a step, so they add nothing.
    pub(super) fn rate(&mut self, term: Term<'a>, span: Span, what: &str) -> Checked<Term<'a>> {
        self.derivative(term, span, |this, leaf| this.rate_of_leaf(leaf, span, what))
    }

    pub(super) fn rate_of_leaf(&mut self, leaf: Leaf, span: Span, what: &str) -> Checked<Term<'a>> {
        Ok(match leaf {
            _ if leaf.reads().is_fixed() => Term::zero(),
            Leaf::Input(_) | Leaf::Sample(_) | Leaf::Ground(_) | Leaf::TerrainPoint(_) => Term::zero(),
            Leaf::Time => Term::one(),
            Leaf::Measure(measure, order @ 0..2) => self.symbols.leaf(Leaf::Measure(measure, order + 1)),
            Leaf::Frame(site, FrameVector::Linear(order @ 0..2), k) => {
                self.symbols.leaf(Leaf::Frame(site, FrameVector::Linear(order + 1), k))
            }
            Leaf::Frame(site, FrameVector::Angular(1), k) => {
                self.symbols.leaf(Leaf::Frame(site, FrameVector::Angular(2), k))
            }
            Leaf::Frame(site, axis @ FrameVector::Axis(_), k) => {
                self.symbols.site_vector(site, FrameVector::Angular(1)).cross(self.symbols.site_vector(site, axis)).0[k]
            }
            Leaf::State(index) if self.drafts.states[StateId(index)].role == Role::State && self.drafts.connected => {
                self.der(StateId(index), span)?
            }
            _ => {
                let message = format!(
                    "{what} is differentiated in time, so it can follow only time, positions, speeds and `state`s"
                );
                return Err(self.error(span, message));
            }
        })
    }
}
