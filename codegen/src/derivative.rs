//! Sparse forward derivatives of a graph.

use std::rc::Rc;

use flatmech_dsl::graph::{Graph, Id, Node};
use flatmech_dsl::{Scalar, Term, Unary};

use crate::plan::TooLarge;

/// A derivative by each column that matters, in rising order of column.
pub type Sparse<'g> = Vec<(usize, Term<'g>)>;

/// A sparse derivative with a common factor kept aside. A chain of functions of one quantity, such
/// as a friction law of a speed, then costs one product per column in all, not one per function.
#[derive(Clone)]
struct Gradient<'g> {
    factor: Term<'g>,
    base: Rc<Sparse<'g>>,
}

impl<'g> Gradient<'g> {
    fn new(base: Sparse<'g>) -> Option<Self> {
        (!base.is_empty()).then(|| Self { factor: Term::one(), base: Rc::new(base) })
    }

    fn scaled(&self, by: Term<'g>) -> Option<Self> {
        let scaled = Self { factor: self.factor * by, base: self.base.clone() };
        match self.base.len() {
            _ if scaled.factor.is_zero() => None,
            // Nothing is saved on one column, and plain products share more with the values.
            1 => Self::new(scaled.spelled_out()),
            _ => Some(scaled),
        }
    }

    fn spelled_out(&self) -> Sparse<'g> {
        self.base.iter().map(|&(column, slope)| (column, slope * self.factor)).collect()
    }
}

/// Combines two gradients column by column, by a rule that is linear in them.
fn merge<'g>(
    a: Option<Gradient<'g>>,
    b: Option<Gradient<'g>>,
    rule: impl Fn(Term<'g>, Term<'g>) -> Term<'g>,
) -> Option<Gradient<'g>> {
    if let (Some(a), Some(b)) = (&a, &b)
        && Rc::ptr_eq(&a.base, &b.base)
    {
        return Gradient { factor: Term::one(), base: a.base.clone() }.scaled(rule(a.factor, b.factor));
    }
    let [a, b] = [a, b].map(|gradient| gradient.map_or(Vec::new(), |gradient| gradient.spelled_out()));
    let (mut merged, mut i, mut j) = (Vec::with_capacity(a.len().max(b.len())), 0, 0);
    while i < a.len() || j < b.len() {
        let column = a.get(i).map_or(usize::MAX, |entry| entry.0).min(b.get(j).map_or(usize::MAX, |entry| entry.0));
        let take = |list: &Sparse<'g>, at: &mut usize| match list.get(*at) {
            Some(&(own, slope)) if own == column => {
                *at += 1;
                slope
            }
            _ => Term::zero(),
        };
        let slope = rule(take(&a, &mut i), take(&b, &mut j));
        if !slope.is_zero() {
            merged.push((column, slope));
        }
    }
    Gradient::new(merged)
}

/// The derivatives of `rows`, given those of the leaves.
pub fn differentiate<'g>(
    graph: &'g Graph,
    rows: &[Term<'g>],
    seed: impl Fn(u32) -> Sparse<'g>,
) -> Result<Vec<Sparse<'g>>, TooLarge> {
    let roots: Vec<Id> = rows.iter().map(|row| graph.id(*row)).collect();
    // A test, and what only steps, pass on no slope. So nothing is derived for their sake.
    let order = graph.nodes().reached_from(roots.iter().copied(), |node| match node {
        Node::IfLess(_) => 2,
        Node::Lookup(..) | Node::Unary(Unary::Hold | Unary::Floor, _) => 1,
        _ => 0,
    });
    let mut gradients: Vec<Option<Gradient<'g>>> = vec![None; graph.nodes().list.len()];
    for id in order {
        TooLarge::check(graph)?;
        let of = |operand: Id| gradients[operand.index()].as_ref();
        let node = graph.node(id);
        gradients[id.index()] = match node {
            Node::Leaf(number) => Gradient::new(seed(number)),
            _ if node.operands().all(|operand| of(operand).is_none()) => None,
            Node::Literal(_) | Node::Lookup(..) | Node::Unary(Unary::Hold, _) => None,
            Node::Unary(op, a) => of(a).and_then(|inner| inner.scaled(op.slope(graph.term(a), graph.term(id)))),
            Node::Binary(op, a, b) => {
                let [by_a, by_b] = op.slopes(graph.term(a), graph.term(b), graph.term(id));
                match (of(a), of(b)) {
                    (Some(first), Some(_)) if a == b => first.scaled(by_a + by_b),
                    (Some(first), Some(second)) => merge(first.scaled(by_a), second.scaled(by_b), |x, y| x + y),
                    (Some(first), None) => first.scaled(by_a),
                    (None, second) => second.and_then(|second| second.scaled(by_b)),
                }
            }
            // Choosing whole slopes keeps a NaN of the branch not taken from leaking through a product.
            Node::IfLess([a, b, x, y]) => {
                merge(of(x).cloned(), of(y).cloned(), |x, y| graph.term(a).if_less(graph.term(b), x, y))
            }
        };
    }
    Ok(roots.iter().map(|root| gradients[root.index()].as_ref().map_or(Vec::new(), Gradient::spelled_out)).collect())
}
