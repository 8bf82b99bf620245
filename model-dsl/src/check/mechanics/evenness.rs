//! Bounds how sharply a term can bend while some of its inputs move a little, by interval arithmetic.

use std::collections::HashMap;

use crate::graph::{Id, Node};
use crate::scalar::{Binary, Scalar, Unary};
use crate::symbols::Symbols;
use crate::term::Term;

/// Stands for a jump. It is finite, so that it vanishes when multiplied by zero.
const UNBOUNDED: f64 = 1e30;
/// A change of slope at a kink counts as this many times as much as one that is spread over the reach.
const KINK: f64 = 8.0;

/// Bounds on a value along a line, whose parameter goes from -1 to 1.
#[derive(Clone, Copy)]
struct Bounds<'a> {
    size: Term<'a>,
    /// Of the first derivative, and so also of the change from the middle.
    slope: Term<'a>,
    /// Of the second.
    bend: Term<'a>,
}

impl<'a> Bounds<'a> {
    fn of(middle: Term<'a>, slope: Term<'a>, bend: Term<'a>) -> Self {
        Self { size: middle.abs() + slope, slope, bend }
    }

    /// Those of a function of the value, from bounds on its own two derivatives.
    fn through(self, middle: Term<'a>, [first, second]: [Term<'a>; 2]) -> Self {
        Self::of(middle, first * self.slope, first * self.bend + second * self.slope * self.slope)
    }

    /// `self` if `a < b`, else `other`.
    fn or(self, other: Self, [a, b]: [Term<'a>; 2]) -> Self {
        let choose = |own, others| a.if_less(b, own, others);
        Self {
            size: choose(self.size, other.size),
            slope: choose(self.slope, other.slope),
            bend: choose(self.bend, other.bend),
        }
    }

    fn within_one(self) -> Self {
        Self { size: Term::one(), ..self }
    }
}

/// A bound on the second derivative of `term`, as each of the leaves in `reaches` moves by so much either way.
/// `smoothsteps` has the share of the way for each `smoothstep`, whose clamps make no kinks.
pub fn bend<'a>(
    term: Term<'a>,
    reaches: &[(Term<'a>, Term<'a>)],
    smoothsteps: &HashMap<Id, Term<'a>>,
    symbols: &Symbols<'a>,
) -> Term<'a> {
    let (graph, zero, one, of) = (symbols.graph, Term::zero(), Term::one(), Term::Literal);
    let mut moving: HashMap<Id, Bounds<'a>> =
        reaches.iter().map(|&(input, reach)| (graph.id(input), Bounds::of(input, reach, zero))).collect();
    for id in symbols.nodes_under([term]) {
        let (node, own) = (graph.node(id), graph.term(id));
        if !node.operands().any(|operand| moving.contains_key(&operand)) {
            continue;
        }
        let bounds = |id: Id| {
            let unsigned = if let Node::Unary(Unary::Neg, inner) = graph.node(id) { inner } else { id };
            moving.get(&unsigned).copied().unwrap_or_else(|| Bounds::of(graph.term(id), zero, zero))
        };
        let [level, jump] = [0.0, UNBOUNDED].map(|bound| Bounds::of(own, of(bound), of(bound)));
        // A power of something that keeps its sign. Its derivatives are largest at one end.
        let power = |a: Id, exponent: Term<'a>| {
            let ends = [-one, one].map(|side| graph.term(a).abs() + side * bounds(a).slope);
            let most = |less: f64| {
                ends.map(|end| end.binary(Binary::Pow, exponent - of(less))).into_iter().fold(zero, Term::max)
            };
            let slopes = [exponent.abs() * most(1.0), (exponent * (exponent - one)).abs() * most(2.0)];
            bounds(a).through(own, slopes).or(jump, [zero, ends[0]])
        };
        let level_unless = |a: Id, steps: &dyn Fn(Term<'a>) -> Term<'a>| {
            let [low, high] = [-one, one].map(|side| steps(graph.term(a) + side * bounds(a).slope));
            jump.or(level, [zero, (high - low).abs()])
        };
        let found = match (smoothsteps.get(&id).map(|share| graph.id(*share)), node) {
            (Some(share), _) => {
                let outside = (graph.term(share) - of(0.5)).abs() - of(0.5);
                bounds(share).through(own, [of(1.5), of(6.0)]).within_one().or(level, [outside, bounds(share).slope])
            }
            (_, Node::Unary(op, a)) => match op {
                Unary::Neg | Unary::Hold => bounds(a),
                Unary::Abs => {
                    let kinked = Bounds { bend: bounds(a).bend + bounds(a).slope * of(2.0 * KINK), ..bounds(a) };
                    kinked.or(bounds(a), [own, bounds(a).slope])
                }
                Unary::Sin | Unary::Cos => bounds(a).through(own, [one, one]).within_one(),
                Unary::Exp => bounds(a).through(own, [(graph.term(a) + bounds(a).slope).unary(Unary::Exp); 2]),
                Unary::Tanh => {
                    let nearest = (graph.term(a).abs() - bounds(a).slope).max(zero).unary(Unary::Tanh);
                    let slope = one - nearest * nearest;
                    bounds(a).through(own, [slope, (slope + slope).min(one)]).within_one()
                }
                Unary::Sqrt => power(a, of(0.5)),
                Unary::Floor => level_unless(a, &|x| x.unary(Unary::Floor)),
                _ => jump,
            },
            (_, Node::Binary(op, a, b)) => {
                let (x, y) = (bounds(a), bounds(b));
                match op {
                    Binary::Add | Binary::Sub => Bounds::of(own, x.slope + y.slope, x.bend + y.bend),
                    Binary::Mul => Bounds {
                        size: x.size * y.size,
                        slope: x.slope * y.size + y.slope * x.size,
                        bend: x.bend * y.size + y.bend * x.size + x.slope * y.slope * of(2.0),
                    },
                    // The graph writes any quotient that moves as a product with a reciprocal.
                    Binary::Div => power(b, -one),
                    Binary::Pow if !moving.contains_key(&b) => power(a, graph.term(b)),
                    _ => jump,
                }
            }
            (_, Node::IfLess([a, b, then, otherwise])) => {
                let (sides, x, y) = ([a, b].map(|id| graph.term(id)), bounds(then), bounds(otherwise));
                let is_extreme = [then, otherwise] == [a, b] || [then, otherwise] == [b, a];
                let kinked = Bounds::of(own, x.slope.max(y.slope), x.bend.max(y.bend) + (x.slope + y.slope) * of(KINK));
                let undecided = [(sides[0] - sides[1]).abs(), bounds(a).slope + bounds(b).slope];
                if is_extreme { kinked } else { jump }.or(x.or(y, sides), undecided)
            }
            (_, Node::Lookup(number, a)) => level_unless(a, &|x| x.look_up(&graph.lookup(number))),
            (_, Node::Literal(_) | Node::Leaf(_)) => level,
        };
        moving.insert(id, found);
    }
    moving.get(&graph.id(term)).map_or(zero, |bounds| bounds.bend)
}
