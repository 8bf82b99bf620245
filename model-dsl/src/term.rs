//! Arithmetic that builds a [`Graph`], folding and sharing as it goes. No rewrite adds work to a step.

use crate::graph::{Graph, Id, Node, Reads};
use crate::scalar::{Binary, Lookup, Scalar, Unary, scalar_operators};

/// A literal, or a node of a graph.
#[derive(Clone, Copy)]
pub enum Term<'g> {
    /// A number known now.
    Literal(f64),
    /// A node, or its negative. Keeping the sign here lets `a - b` and `b - a` share their work.
    #[allow(missing_docs)]
    Node { graph: &'g Graph, id: Id, negated: bool, reads: Reads },
}

impl Graph {
    /// A value from outside.
    pub fn leaf(&self, number: u32, reads: Reads) -> Term<'_> {
        self.add(Node::Leaf(number), reads)
    }

    /// The term for a node.
    pub fn term(&self, id: Id) -> Term<'_> {
        match self.node(id) {
            Node::Literal(bits) => Term::Literal(f64::from_bits(bits)),
            Node::Unary(Unary::Neg, inner) => -self.term(inner),
            _ => Term::Node { graph: self, id, negated: false, reads: self.nodes().reads[id.index()] },
        }
    }

    /// The node for a term.
    pub fn id(&self, term: Term<'_>) -> Id {
        match term {
            Term::Literal(value) => self.intern(Node::Literal((value + 0.0).to_bits()), Reads::NOTHING),
            Term::Node { id, negated: false, .. } => id,
            Term::Node { id, reads, .. } => self.intern(Node::Unary(Unary::Neg, id), reads),
        }
    }

    fn add(&self, node: Node, reads: Reads) -> Term<'_> {
        Term::Node { graph: self, id: self.intern(node, reads), negated: false, reads }
    }

    fn binary<'g>(&'g self, op: Binary, a: Term<'g>, b: Term<'g>) -> Term<'g> {
        let (first, second) = (self.id(a), self.id(b));
        let reads = a.reads() | b.reads();
        match op {
            Binary::Add | Binary::Mul if second < first => self.add(Node::Binary(op, second, first), reads),
            Binary::Sub if second < first => -self.add(Node::Binary(op, second, first), reads),
            _ => self.add(Node::Binary(op, first, second), reads),
        }
    }
}

impl<'g> Term<'g> {
    /// The value, if it is known now.
    pub fn literal(self) -> Option<f64> {
        match self {
            Self::Literal(value) => Some(value),
            Self::Node { .. } => None,
        }
    }

    /// Whether it is zero by construction.
    pub fn is_zero(self) -> bool {
        matches!(self, Self::Literal(0.0))
    }

    /// What it depends on.
    pub fn reads(self) -> Reads {
        match self {
            Self::Literal(_) => Reads::NOTHING,
            Self::Node { reads, .. } => reads,
        }
    }

    fn graph(self) -> Option<&'g Graph> {
        match self {
            Self::Literal(_) => None,
            Self::Node { graph, .. } => Some(graph),
        }
    }

    fn node(self) -> Option<Node> {
        match self {
            Self::Node { graph, id, negated: false, .. } => Some(graph.node(id)),
            _ => None,
        }
    }

    /// The term without its sign, and whether that sign is minus.
    fn unsigned(self) -> (Self, bool) {
        match self {
            Self::Literal(value) => (Self::Literal(value.abs()), value < 0.0),
            Self::Node { graph, id, negated, reads } => (Self::Node { graph, id, negated: false, reads }, negated),
        }
    }

    fn signed(self, negate: bool) -> Self {
        match self {
            _ if !negate => self,
            Self::Literal(value) => Self::Literal(-value),
            Self::Node { graph, id, negated, reads } => Self::Node { graph, id, negated: !negated, reads },
        }
    }

    /// The term as a factor that stays fixed from step to step, times the rest.
    fn factored(self, graph: &'g Graph) -> (Self, Self) {
        if let Some(Node::Binary(Binary::Mul, a, b)) = self.node() {
            let (a, b) = (graph.term(a), graph.term(b));
            match (a.reads().is_fixed(), b.reads().is_fixed()) {
                (true, false) => return (a, b),
                (false, true) => return (b, a),
                _ => {}
            }
        }
        (Self::one(), self)
    }

    /// What is left without the sign and any fixed factor, if that is worked out anew in each step.
    pub(crate) fn course(self) -> Option<Id> {
        let rest = self.unsigned().0.factored(self.graph()?).1;
        let is_computed = !rest.reads().is_fixed() && !matches!(rest.node(), Some(Node::Leaf(_)));
        is_computed.then(|| self.graph().map(|graph| graph.id(rest)))?
    }

    fn sum(graph: &'g Graph, a: Self, b: Self) -> Self {
        if a.is_zero() || b.is_zero() {
            return if a.is_zero() { b } else { a };
        }
        let ((a, minus_a), (b, minus_b)) = (a.unsigned(), b.unsigned());
        let ((scale_a, rest_a), (scale_b, rest_b)) = (a.factored(graph), b.factored(graph));
        if rest_a == rest_b && !rest_a.reads().is_fixed() {
            return (scale_a.signed(minus_a) + scale_b.signed(minus_b)) * rest_a;
        }
        match minus_a == minus_b {
            true => graph.binary(Binary::Add, a, b).signed(minus_a),
            false if a == b => Self::zero(),
            false => graph.binary(Binary::Sub, a, b).signed(minus_a),
        }
    }

    fn product(graph: &'g Graph, a: Self, b: Self) -> Self {
        let ((a, minus_a), (b, minus_b)) = (a.unsigned(), b.unsigned());
        let unsigned = match (a, b) {
            (Self::Literal(0.0), _) | (_, Self::Literal(0.0)) => Self::zero(),
            (Self::Literal(1.0), other) | (other, Self::Literal(1.0)) => other,
            _ if a.reads().is_fixed() == b.reads().is_fixed() => graph.binary(Binary::Mul, a, b),
            _ => {
                let (fixed, varying) = if a.reads().is_fixed() { (a, b) } else { (b, a) };
                match varying.factored(graph) {
                    (Self::Literal(1.0), _) => graph.binary(Binary::Mul, a, b),
                    (scale, rest) => (fixed * scale) * rest,
                }
            }
        };
        unsigned.signed(minus_a != minus_b)
    }

    /// A varying quotient is a product with a reciprocal, which its derivative then shares.
    fn quotient(graph: &'g Graph, a: Self, b: Self) -> Self {
        let ((a, minus_a), (b, minus_b)) = (a.unsigned(), b.unsigned());
        let steady = (a.reads() | b.reads()).only(Reads::PARAM | Reads::INITIAL);
        let unsigned = match (a, b) {
            (Self::Literal(0.0), _) | (_, Self::Literal(1.0)) => a,
            (Self::Literal(1.0), _) => graph.binary(Binary::Div, a, b),
            _ if steady => graph.binary(Binary::Div, a, b),
            _ => a * (Self::one() / b),
        };
        unsigned.signed(minus_a != minus_b)
    }

    fn power(graph: &'g Graph, base: Self, exponent: Self) -> Self {
        match exponent.literal() {
            Some(0.0) => Self::one(),
            Some(0.5) => base.sqrt(),
            Some(n) if n < 0.0 => Self::one() / Self::power(graph, base, -exponent),
            Some(n) if n <= 16.0 && (2.0 * n).fract() == 0.0 => {
                if n % 2.0 == 0.0 {
                    let half = Self::power(graph, base, Self::Literal(n / 2.0));
                    half * half
                } else {
                    base * Self::power(graph, base, Self::Literal(n - 1.0))
                }
            }
            _ => graph.binary(Binary::Pow, base, exponent),
        }
    }

    /// `then` where this truth value, 1 or 0, holds, and `otherwise` elsewhere.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        if let (Some(graph), Some(Node::IfLess(ids))) = (self.graph(), self.node()) {
            match ids.map(|id| graph.term(id)) {
                [a, b, Self::Literal(1.0), Self::Literal(0.0)] => return a.if_less(b, then, otherwise),
                [a, b, Self::Literal(0.0), Self::Literal(1.0)] => return a.if_less(b, otherwise, then),
                _ => {}
            }
        }
        self.if_less(Self::Literal(0.5), otherwise, then)
    }

    /// [`Scalar::held`] in any graph, so that a law's graph passes it on to those that evaluate it.
    pub(crate) fn marked_held(self) -> Self {
        let (unsigned, minus) = self.unsigned();
        match (self.graph(), unsigned.node()) {
            (_, Some(Node::Unary(Unary::Hold, _))) => self,
            (Some(graph), _) if !self.reads().is_fixed() => {
                graph.add(Node::Unary(Unary::Hold, graph.id(unsigned)), self.reads()).signed(minus)
            }
            _ => self,
        }
    }

    /// The truth value of `self < other`.
    pub fn less(self, other: Self) -> Self {
        self.if_less(other, Self::one(), Self::zero())
    }

    /// The truth value of `self <= other`.
    pub fn at_most(self, other: Self) -> Self {
        other.if_less(self, Self::zero(), Self::one())
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Literal(a), Self::Literal(b)) => a == b,
            (Self::Node { id: a, negated: minus_a, .. }, Self::Node { id: b, negated: minus_b, .. }) => {
                a == b && minus_a == minus_b
            }
            _ => false,
        }
    }
}

impl Scalar for Term<'_> {
    fn of(value: f64) -> Self {
        Self::Literal(value)
    }

    fn held(self) -> Self {
        if self.graph().is_some_and(|graph| graph.holds) { self.marked_held() } else { self }
    }

    fn unary(self, op: Unary) -> Self {
        let (graph, reads) = match self {
            Self::Literal(value) => return Self::Literal(value.unary(op)),
            Self::Node { graph, reads, .. } => (graph, reads),
        };
        let (unsigned, minus) = self.unsigned();
        let apply = |term| graph.add(Node::Unary(op, graph.id(term)), reads);
        match op {
            Unary::Neg => self.signed(true),
            Unary::Hold => self.held(),
            // `Abs` keeps its sign, so that its slope at zero is from the same side as `if x < 0` takes.
            Unary::Cos => apply(unsigned),
            Unary::Sin | Unary::Tan | Unary::Asin | Unary::Tanh => apply(unsigned).signed(minus),
            _ => apply(self),
        }
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        let graph = match (self, other) {
            (Self::Literal(a), Self::Literal(b)) => return Self::Literal(a.binary(op, b)),
            (Self::Node { graph, .. }, _) | (_, Self::Node { graph, .. }) => graph,
        };
        match op {
            Binary::Add => Self::sum(graph, self, other),
            Binary::Sub => Self::sum(graph, self, -other),
            Binary::Mul => Self::product(graph, self, other),
            Binary::Div => Self::quotient(graph, self, other),
            Binary::Pow => Self::power(graph, self, other),
            Binary::Atan2 => graph.binary(op, self, other),
        }
    }

    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        match (self, limit) {
            (Self::Literal(a), Self::Literal(b)) => {
                if a < b {
                    then
                } else {
                    otherwise
                }
            }
            _ if then == otherwise || self == limit => otherwise,
            (Self::Node { graph, .. }, _) | (_, Self::Node { graph, .. }) => {
                let reads = self.reads() | limit.reads() | then.reads() | otherwise.reads();
                graph.add(Node::IfLess([self, limit, then, otherwise].map(|term| graph.id(term))), reads)
            }
        }
    }

    fn look_up(self, lookup: &Lookup) -> Self {
        match self {
            Self::Literal(value) => Self::Literal(value.look_up(lookup)),
            Self::Node { graph, reads, .. } => graph.add(Node::Lookup(graph.number_of(lookup), graph.id(self)), reads),
        }
    }
}

scalar_operators!(Term<'_>);

impl std::iter::Sum for Term<'_> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::zero(), |sum, term| sum + term)
    }
}

/// Linear between the points and level beyond them. Choosing the line first leaves one product.
pub fn interpolate<'a>(points: &[(Term<'a>, Term<'a>)], x: Term<'a>) -> Term<'a> {
    let (mut anchor, mut value, mut slope) = (points[0].0, points[0].1, Term::zero());
    for (index, &(x0, y0)) in points.iter().enumerate() {
        let own = points.get(index + 1).map_or(Term::zero(), |&(x1, y1)| (y1 - y0) / (x1 - x0));
        (anchor, value, slope) = (x.if_less(x0, anchor, x0), x.if_less(x0, value, y0), x.if_less(x0, slope, own));
    }
    value + slope * (x - anchor)
}
