//! Straight arithmetic from a few variables to a few results. All else that the model knows has been folded into it.

use flatmech_dsl::graph::{Graph, Id, Node, Nodes};
use flatmech_dsl::{Scalar, Term};

#[derive(Clone, Debug)]
pub struct Tape {
    nodes: Nodes,
    results: Vec<Id>,
}

impl Tape {
    /// Keeps only what the results need. Each leaf becomes the variable that `renumber` says.
    pub fn new(graph: &Graph, results: &[Term<'_>], renumber: impl Fn(usize) -> usize) -> Self {
        let results = Vec::from_iter(results.iter().map(|&term| graph.id(term)));
        let all = graph.nodes();
        let (mut nodes, mut places) = (Nodes { lookups: all.lookups.clone(), ..Nodes::default() }, vec![Id(0); all.list.len()]);
        for id in all.needed_by(results.iter().copied()) {
            let new = |old: Id| places[old.index()];
            nodes.list.push(match all.list[id.index()] {
                Node::Literal(bits) => Node::Literal(bits),
                Node::Leaf(number) => Node::Leaf(renumber(number as usize) as u32),
                Node::Unary(op, a) => Node::Unary(op, new(a)),
                Node::Binary(op, a, b) => Node::Binary(op, new(a), new(b)),
                Node::IfLess(ids) => Node::IfLess(ids.map(new)),
                Node::Lookup(number, a) => Node::Lookup(number, new(a)),
            });
            places[id.index()] = Id(nodes.list.len() as u32 - 1);
        }
        Self { nodes, results: results.into_iter().map(|id| places[id.index()]).collect() }
    }

    /// `scratch` only saves allocations.
    pub fn run<'t, S: Scalar>(
        &'t self,
        variable: impl Fn(usize) -> S,
        scratch: &'t mut Vec<S>,
    ) -> impl Iterator<Item = S> + 't {
        scratch.resize(self.nodes.list.len(), S::zero());
        let values = &mut scratch[..];
        for index in 0..values.len() {
            values[index] = self.nodes.value(Id(index as u32), values, |number| variable(number as usize));
        }
        self.results.iter().map(|id| values[id.index()])
    }

    pub fn at(&self, variables: &[f64]) -> Vec<f64> {
        self.run(|index| variables[index], &mut Vec::new()).collect()
    }
}

/// The variables that some terms read.
pub fn variables_under<'g>(graph: &'g Graph, terms: impl IntoIterator<Item = Term<'g>>) -> Vec<usize> {
    let roots = Vec::from_iter(terms.into_iter().map(|term| graph.id(term)));
    let leaf = |id: Id| if let Node::Leaf(number) = graph.node(id) { Some(number as usize) } else { None };
    let needed = graph.nodes().needed_by(roots);
    needed.into_iter().filter_map(leaf).collect()
}
