//! Finds the comparisons that make an equation jump or a `when` fire, and lets the engine lock or blend each of the former.

use std::collections::{HashMap, HashSet};

use flatmech_layout::{Lag, Switch};

use super::breakpoints::{LONGEST_PHASE, Timing};
use crate::check::checked::CheckedModel;
use crate::check::marks::Obstacle;
use crate::graph::{Graph, Id, Node, Reads};
use crate::model::Leaf;
use crate::scalar::{Scalar, Unary};
use crate::symbols::Symbols;
use crate::term::Term;

/// Lets a whole number lie just within the stretch of `floor` that it begins.
const FLOOR_SHIFT: f64 = 1e-12;

/// What is located.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Site {
    /// `a < b`.
    Comparison([Id; 2]),
    /// Whether the floor of this is even. That changes at each of its jumps.
    Parity(Id),
}

/// `sides[0] < sides[1]`.
pub struct Comparison<'a> {
    pub sides: [Term<'a>; 2],
    /// Their usual size, or zero.
    pub size: f64,
}

/// What limits a step.
#[derive(Clone, Copy)]
pub enum Pace<'a> {
    /// A value that may change by so much, either way.
    Travel(Term<'a>, f64),
    Obstacle(Obstacle<'a>),
}

#[derive(Default)]
pub struct Switches<'a> {
    sites: Vec<(Site, f64)>,
    numbers: HashMap<Site, usize>,
    /// How many of them, from the first, are in the equations.
    pub locks: usize,
    pub paces: Vec<Pace<'a>>,
    /// What jumps at instants that are known ahead.
    pub timed: Vec<Term<'a>>,
    /// Each node as the engine reads it, and the truth values among them that can lie between 0 and 1.
    rewritten: HashMap<Id, Term<'a>>,
    blended: HashSet<Id>,
}

impl<'a> Switches<'a> {
    pub fn find(model: &CheckedModel<'a>, equations: &[Term<'a>], symbols: &mut Symbols<'a>) -> Self {
        let mut switches =
            Self { paces: model.marks.solids.iter().copied().map(Pace::Obstacle).collect(), ..Self::default() };
        let (timing, mut seen) = (Timing::of(equations.iter().copied(), symbols), HashSet::new());
        switches.gather(model, symbols.nodes_under(equations.iter().copied()), Some(&timing), &mut seen, symbols);
        switches.locks = switches.sites.len();
        let conditions = || model.whens.iter().map(|when| when.holds);
        switches.gather(model, symbols.nodes_under(conditions()), None, &mut seen, symbols);
        conditions().for_each(|holds| switches.gather_condition(symbols.graph.id(holds), &mut seen, symbols));
        for (index, delay) in model.delays.iter().enumerate().filter(|it| !it.1.signal.reads().any(Reads::REACTION)) {
            let [slope, weight, latest] =
                [Lag::SLOPE, Lag::WEIGHT, Lag::LATEST].map(|k| symbols.leaf(Leaf::Delay(Lag::COUNT * index + k)));
            let implicit = slope + weight * (switches.rewrite(&[delay.signal], symbols)[0] - latest);
            switches.rewritten.insert(symbols.graph.id(slope), implicit);
        }
        switches
    }

    pub fn count(&self) -> usize {
        self.sites.len()
    }

    fn add(&mut self, site: Site, size: f64) {
        self.numbers.entry(site).or_insert_with(|| {
            self.sites.push((site, size));
            self.sites.len() - 1
        });
    }

    /// Takes what is marked among some nodes, unless `timing` foresees it. `seen` holds the arguments of tables.
    fn gather(
        &mut self,
        model: &CheckedModel<'a>,
        nodes: Vec<Id>,
        timing: Option<&Timing<'a>>,
        seen: &mut HashSet<Id>,
        symbols: &Symbols<'a>,
    ) {
        let (graph, marks) = (symbols.graph, &model.marks);
        let is_timed = |id: Id| graph.term(id).reads().is_fixed() || timing.is_some_and(|timing| timing.is_linear(id));
        for id in nodes {
            if let Node::IfLess([a, ..]) | Node::Lookup(_, a) = graph.node(id)
                && let Some(peaks) = marks.peaks.get(&a).filter(|_| !is_timed(a) && seen.insert(a))
            {
                self.paces.extend(peaks.iter().copied().map(Pace::Obstacle));
            }
            match graph.node(id) {
                Node::Unary(op, a) if marks.arguments.contains(&(op, a)) => match op {
                    Unary::Floor if is_timed(a) => self.timed.push(graph.term(id)),
                    Unary::Floor => {
                        self.add(Site::Parity(a), 1.0);
                        // A locked floor holds for half a unit past its jump.
                        self.paces.push(Pace::Travel(graph.term(a), 0.4));
                    }
                    Unary::Sin | Unary::Cos if !is_timed(a) => {
                        self.paces.push(Pace::Travel(graph.term(a), LONGEST_PHASE))
                    }
                    _ => {}
                },
                Node::IfLess(ids @ [a, b, ..]) if !is_extreme(ids) => match marks.comparisons.get(&[a, b]) {
                    Some(_) if is_timed(a) && is_timed(b) => self.timed.push(graph.term(a).less(graph.term(b))),
                    Some(&size) => self.add(Site::Comparison([a, b]), size),
                    None => {}
                },
                _ => {}
            }
        }
    }

    /// Takes the comparisons that a condition is made of, which in the library are not marked.
    fn gather_condition(&mut self, id: Id, seen: &mut HashSet<Id>, symbols: &Symbols<'a>) {
        let graph = symbols.graph;
        let Node::IfLess([a, b, then, otherwise]) = graph.node(id) else { return };
        if !seen.insert(id) {
            return;
        }
        if is_truth(a, symbols) && graph.term(b).literal() == Some(0.5) {
            self.gather_condition(a, seen, symbols);
        } else if !(graph.term(a).reads() | graph.term(b).reads()).only(Reads::HELD) {
            self.add(Site::Comparison([a, b]), 0.0);
        }
        [then, otherwise].into_iter().for_each(|branch| self.gather_condition(branch, seen, symbols));
    }

    pub fn comparisons(&mut self, symbols: &mut Symbols<'a>) -> Vec<Comparison<'a>> {
        let graph = symbols.graph;
        let comparisons = self.sites.clone().into_iter().map(|(site, size)| {
            let mut rewritten = |id: Id| self.rewrite(&[graph.term(id)], symbols)[0];
            let sides = match site {
                Site::Comparison(sides) => sides.map(rewritten),
                Site::Parity(argument) => parity(rewritten(argument)).0,
            };
            Comparison { sides, size }
        });
        comparisons.collect()
    }

    /// Some terms as the engine reads them. What holds no switch and no dead time stays as it is.
    pub fn rewrite(&mut self, terms: &[Term<'a>], symbols: &mut Symbols<'a>) -> Vec<Term<'a>> {
        let graph = symbols.graph;
        for id in symbols.nodes_under(terms.iter().copied()) {
            if !self.rewritten.contains_key(&id) {
                let new = self.rewrite_node(id, symbols);
                self.rewritten.insert(id, new);
            }
        }
        terms.iter().map(|&term| self.rewritten[&graph.id(term)]).collect()
    }

    /// The node of a term that has been rewritten.
    pub fn id(&self, term: Term<'a>, graph: &'a Graph) -> Id {
        graph.id(self.rewritten[&graph.id(term)])
    }

    fn rewrite_node(&mut self, id: Id, symbols: &mut Symbols<'a>) -> Term<'a> {
        let (graph, node) = (symbols.graph, symbols.graph.node(id));
        let new = |id: Id| self.rewritten[&id];
        let lock = |site: Site| self.numbers.get(&site).copied().filter(|&number| number < self.locks);
        let is_same = node.operands().all(|id| new(id) == graph.term(id));
        match node {
            Node::Unary(Unary::Floor, a) if lock(Site::Parity(a)).is_some() => {
                let (sides, floors) = parity(new(a));
                switched(self.numbers[&Site::Parity(a)], sides, floors, symbols)
            }
            Node::IfLess(ids @ [a, b, then, otherwise]) => {
                let chooses_blend = self.blended.contains(&a) && graph.term(b).literal() == Some(0.5);
                let lock = lock(Site::Comparison([a, b])).filter(|_| !is_extreme(ids));
                let [a, b, x, y] = ids.map(new);
                let holds_blend = self.blended.contains(&then) || self.blended.contains(&otherwise);
                if (chooses_blend || lock.is_some() || holds_blend) && is_truth(id, symbols) {
                    self.blended.insert(id);
                }
                match lock {
                    _ if chooses_blend => {
                        Term::zero().if_less((a * (Term::one() - a)).abs(), x + a * (y - x), a.if_less(b, x, y))
                    }
                    Some(number) => switched(number, [a, b], [x, y], symbols),
                    None if is_same => graph.term(id),
                    None => a.if_less(b, x, y),
                }
            }
            _ if is_same => graph.term(id),
            Node::Unary(Unary::Hold, a) => new(a).marked_held(),
            Node::Unary(op, a) => new(a).unary(op),
            Node::Binary(op, a, b) => new(a).binary(op, new(b)),
            Node::Lookup(number, a) => new(a).look_up(&graph.lookup(number)),
            Node::Literal(_) | Node::Leaf(_) => graph.term(id),
        }
    }
}

/// Whether a choice is a `min` or a `max`, which cannot jump.
fn is_extreme([a, b, then, otherwise]: [Id; 4]) -> bool {
    [then, otherwise] == [a, b] || [then, otherwise] == [b, a]
}

/// Whether a node is a condition: a choice among choices that all end in 0, 1 or a `discrete`.
fn is_truth(id: Id, symbols: &Symbols<'_>) -> bool {
    let (mut pending, mut seen) = (vec![id], HashSet::new());
    while let Some(next) = pending.pop() {
        match symbols.graph.node(next) {
            Node::IfLess([.., then, otherwise]) => {
                pending.extend([then, otherwise].into_iter().filter(|id| seen.insert(*id)))
            }
            _ if matches!(symbols.graph.term(next).literal(), Some(0.0 | 1.0)) => {}
            _ if matches!(symbols.as_leaf(next), Some(Leaf::Discrete(_))) => {}
            _ => return false,
        }
    }
    true
}

/// The sides of a comparison that holds where the floor of `x` is even, and the nearest even and odd floors.
fn parity(x: Term<'_>) -> ([Term<'_>; 2], [Term<'_>; 2]) {
    let half = Term::Literal(0.5);
    let [even, odd] = [0.0, 1.0].map(|rest| {
        ((x + Term::Literal(0.5 - rest)) * half).unary(Unary::Floor) * Term::Literal(2.0) + Term::Literal(rest)
    });
    ([(x - even - Term::Literal(0.5 - FLOOR_SHIFT)).abs(), half], [even, odd])
}

/// `then` where `a < b` and `otherwise` elsewhere, as the slots of a switch have it read.
fn switched<'a>(
    number: usize,
    [a, b]: [Term<'a>; 2],
    [then, otherwise]: [Term<'a>; 2],
    symbols: &mut Symbols<'a>,
) -> Term<'a> {
    let [bias, sharpness] =
        [Switch::BIAS, Switch::SHARPNESS].map(|k| symbols.leaf(Leaf::Switch(Switch::COUNT * number + k)));
    let share = Term::Literal(0.5) + (b - a) * sharpness;
    Term::zero().if_less(sharpness, otherwise + share * (then - otherwise), (a + bias).if_less(b, then, otherwise))
}
