//! Straight arithmetic from a few variables to a few results. All else that the model knows has been folded into it.

use flatmech_dsl::graph::{Graph, Id, Node, Nodes};
use flatmech_dsl::{Term, Unary};
use nalgebra::DMatrix;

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
        let (mut nodes, mut places) =
            (Nodes { lookups: all.lookups.clone(), ..Nodes::default() }, vec![Id(0); all.list.len()]);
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

    /// `scratch` only saves allocations. It is left with the value of each node.
    pub fn run<'t>(&'t self, variables: &[f64], scratch: &'t mut Vec<f64>) -> impl Iterator<Item = f64> + 't {
        scratch.resize(self.nodes.list.len(), 0.0);
        let values = &mut scratch[..];
        for index in 0..values.len() {
            values[index] = self.nodes.value(Id(index as u32), values, |number| variables[number as usize]);
        }
        self.results.iter().map(|id| values[id.index()])
    }

    pub fn at(&self, variables: &[f64]) -> Vec<f64> {
        self.run(variables, &mut Vec::new()).collect()
    }

    /// The variables that a sine or a cosine reads. Only those can come round to another branch.
    pub fn angles(&self) -> Vec<usize> {
        let argument = |node: &Node| if let Node::Unary(Unary::Sin | Unary::Cos, a) = *node { Some(a) } else { None };
        variables_of(&self.nodes, self.nodes.list.iter().filter_map(argument))
    }
}

/// Differentiates a tape by its first variables. Each sweep visits only the nodes that its variable reaches.
pub struct Differentiator<'t> {
    tape: &'t Tape,
    /// For each variable, its leaf and all the nodes that follow from that.
    reached: Vec<Vec<u32>>,
    values: Vec<f64>,
    /// For each node, two operands and its slopes by them.
    links: Vec<[(u32, f64); 2]>,
}

impl<'t> Differentiator<'t> {
    pub fn new(tape: &'t Tape, variables: usize) -> Self {
        let reached = (0..variables as u32).map(|variable| {
            let mut is_reached: Vec<bool> = Vec::with_capacity(tape.nodes.list.len());
            for &node in &tape.nodes.list {
                is_reached.push(node == Node::Leaf(variable) || node.operands().any(|id| is_reached[id.index()]));
            }
            (0..is_reached.len() as u32).filter(|&index| is_reached[index as usize]).collect()
        });
        Self { tape, reached: reached.collect(), values: Vec::new(), links: Vec::new() }
    }

    /// Each column is for a change of its variable by its size.
    pub fn slopes(&mut self, variables: &[f64], sizes: &[f64]) -> DMatrix<f64> {
        let Self { tape, reached, values, links } = self;
        _ = tape.run(variables, values);
        let value = |id: Id| values[id.index()];
        // What does not vary adds nothing, even where a slope is not finite.
        let link = |id: Id, slope: f64| (id.0, if slope.is_finite() { slope } else { 0.0 });
        links.clear();
        links.extend(tape.nodes.list.iter().zip(&*values).map(|(&node, &own)| match node {
            Node::Unary(op, a) => [link(a, op.slope(value(a), own)), (0, 0.0)],
            Node::Binary(op, a, b) => {
                let [by_a, by_b] = op.slopes(value(a), value(b), own);
                [link(a, by_a), link(b, by_b)]
            }
            Node::IfLess([a, b, then, otherwise]) => {
                [link(if value(a) < value(b) { then } else { otherwise }, 1.0), (0, 0.0)]
            }
            Node::Literal(_) | Node::Leaf(_) | Node::Lookup(..) => [(0, 0.0); 2],
        }));
        let (changes, links, mut slopes) =
            (&mut values[..], &links[..], Vec::with_capacity(tape.results.len() * sizes.len()));
        for (nodes, &size) in reached.iter().zip(sizes) {
            changes.fill(0.0);
            if let [leaf, rest @ ..] = &nodes[..] {
                changes[*leaf as usize] = size;
                for &index in rest {
                    let [(a, by_a), (b, by_b)] = links[index as usize];
                    changes[index as usize] = by_a * changes[a as usize] + by_b * changes[b as usize];
                }
            }
            slopes.extend(tape.results.iter().map(|id| changes[id.index()]));
        }
        DMatrix::from_vec(tape.results.len(), sizes.len(), slopes)
    }
}

fn variables_of(nodes: &Nodes, roots: impl IntoIterator<Item = Id>) -> Vec<usize> {
    let leaf = |id: Id| if let Node::Leaf(number) = nodes.list[id.index()] { Some(number as usize) } else { None };
    nodes.needed_by(roots).into_iter().filter_map(leaf).collect()
}

/// The variables that some terms read.
pub fn variables_under<'g>(graph: &'g Graph, terms: impl IntoIterator<Item = Term<'g>>) -> Vec<usize> {
    let roots = Vec::from_iter(terms.into_iter().map(|term| graph.id(term)));
    variables_of(&graph.nodes(), roots)
}
