//! Finds the instants at which a model's terms jump or bend, so that a step can end there.

use std::collections::HashMap;

use crate::graph::{Id, Node, Reads};
use crate::model::Leaf;
use crate::scalar::{Binary, Lookup, Scalar, Unary};
use crate::symbols::Symbols;
use crate::term::Term;

/// In seconds: later than any run's end, and finite, so that it can be subtracted from.
pub const NEVER: f64 = 1e300;
/// In radians. A step that turned a sine much further could land on its zeros alone, and see nothing of it.
pub const LONGEST_PHASE: f64 = 1.0;

/// How some terms depend on the time.
pub struct Timing<'a> {
    /// The first instant after the present at which one of them jumps or bends.
    pub next: Term<'a>,
    /// The longest step that sees every sine in them.
    pub longest_step: Term<'a>,
    /// Whether any is more than a straight line in time between those instants.
    pub curves: bool,
    /// The present slope of each node that is a straight line in time, piece by piece, and reads nothing else that moves.
    slopes: HashMap<Id, Term<'a>>,
}

impl<'a> Timing<'a> {
    pub fn of(terms: impl IntoIterator<Item = Term<'a>>, symbols: &mut Symbols<'a>) -> Self {
        let (now, graph, never) = (symbols.leaf(Leaf::Time), symbols.graph, Term::Literal(NEVER));
        let mut timing = Self { next: never, longest_step: never, curves: false, slopes: HashMap::new() };
        let mut slopes: HashMap<Id, Term<'a>> = HashMap::new();
        for id in symbols.nodes_under(terms.into_iter().filter(|term| term.reads().any(Reads::TIME))) {
            let (node, slope) = (graph.node(id), |id: Id| slopes.get(&id).copied());
            let moves = |id: Id| slope(id).is_some_and(|slope| !slope.is_zero());
            let mut crosses_zero = |value: Term<'a>, slope: Term<'a>| {
                let instant = now - value / slope;
                // A slope of zero gives no number, and fails the test.
                timing.next = now.if_less(instant, instant, never).min(timing.next);
            };
            let own = match node {
                _ if graph.term(id).reads().is_fixed() => Some(Term::zero()),
                Node::Leaf(_) => (symbols.as_leaf(id) == Some(Leaf::Time)).then(Term::one),
                _ if !node.operands().any(moves) => node.operands().all(|id| slope(id).is_some()).then(Term::zero),
                Node::Unary(op, a) => {
                    let (value, rate) = (graph.term(a), slopes[&a]);
                    match op {
                        Unary::Neg => Some(-rate),
                        Unary::Abs => {
                            crosses_zero(value, rate);
                            Some(value.if_less(Term::zero(), -rate, rate))
                        }
                        Unary::Floor => {
                            let below = value - graph.term(id);
                            crosses_zero(rate.if_less(Term::zero(), below, below - Term::one()), rate);
                            Some(Term::zero())
                        }
                        Unary::Sin | Unary::Cos => {
                            timing.longest_step = (Term::Literal(LONGEST_PHASE) / rate.abs()).min(timing.longest_step);
                            None
                        }
                        _ => None,
                    }
                }
                Node::Binary(op, a, b) => slope(a).zip(slope(b)).and_then(|(of_a, of_b)| match op {
                    Binary::Add => Some(of_a + of_b),
                    Binary::Sub => Some(of_a - of_b),
                    Binary::Mul if of_a.is_zero() => Some(graph.term(a) * of_b),
                    Binary::Mul if of_b.is_zero() => Some(of_a * graph.term(b)),
                    Binary::Div if of_b.is_zero() => Some(of_a / graph.term(b)),
                    _ => None,
                }),
                Node::IfLess([a, b, then, otherwise]) => slope(a).zip(slope(b)).and_then(|(of_a, of_b)| {
                    if !(of_a - of_b).is_zero() {
                        crosses_zero(graph.term(a) - graph.term(b), of_a - of_b);
                    }
                    Some(graph.term(a).if_less(graph.term(b), slope(then)?, slope(otherwise)?))
                }),
                Node::Lookup(number, a) => {
                    let (keys, rate) = (graph.lookup(number), slopes[&a]);
                    let ends = Lookup::Pick([&[-NEVER], keys.data(), &[NEVER]].concat().into());
                    let ahead = graph.term(id) + rate.if_less(Term::zero(), Term::zero(), Term::one());
                    crosses_zero(graph.term(a) - ahead.look_up(&ends), rate);
                    Some(Term::zero())
                }
                Node::Literal(_) => unreachable!("a literal is fixed"),
            };
            timing.curves |= own.is_none() && node.operands().any(moves);
            slopes.extend(own.map(|own| (id, own)));
        }
        Self { slopes, ..timing }
    }

    pub fn is_linear(&self, id: Id) -> bool {
        self.slopes.contains_key(&id)
    }
}
