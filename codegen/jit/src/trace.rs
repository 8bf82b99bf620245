//! Writes down the arithmetic that some Rust code does on a block of memory, so that it can be compiled without its loops.
//!
//! Unlike the generator's terms, these numbers rearrange nothing, so the compiled code gives that Rust code's bits.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use flatmech_codegen::{Array, Kernel, KernelKind, Plan};
use flatmech_dsl::graph::{Id, Node, Nodes, Reads};
use flatmech_dsl::{Binary, Scalar, Unary};

use crate::slot;

/// The operations so far.
#[derive(Default)]
pub struct Trace {
    list: RefCell<Vec<Node>>,
    /// By their numbers.
    leaves: RefCell<HashMap<u32, Id>>,
}

/// A number that notes what is done to it.
#[derive(Clone, Copy)]
pub enum Traced<'t> {
    /// One that is known now.
    Literal(f64),
    /// One that stands in an array when the code begins.
    Read(&'t Trace, Array, usize),
    /// The result of an operation.
    Computed(&'t Trace, Id),
}

impl Trace {
    /// The block that the code changes.
    pub fn memory(&self, length: usize) -> Vec<Traced<'_>> {
        (0..length).map(|index| Traced::Read(self, Array::Point, index)).collect()
    }

    /// The numbers that it is given besides.
    pub fn given(&self, length: usize) -> Vec<Traced<'_>> {
        (0..length).map(|index| Traced::Read(self, Array::Given, index)).collect()
    }

    fn push(&self, node: Node) -> Id {
        let mut list = self.list.borrow_mut();
        list.push(node);
        Id(list.len() as u32 - 1)
    }

    fn id(&self, number: Traced<'_>) -> Id {
        match number {
            Traced::Literal(value) => self.push(Node::Literal(value.to_bits())),
            Traced::Read(_, array, index) => {
                *self.leaves.borrow_mut().entry(array.leaf(index)).or_insert_with_key(|&it| self.push(Node::Leaf(it)))
            }
            Traced::Computed(_, id) => id,
        }
    }

    /// Does what one of a plan's kernels would, which must be plain arithmetic with one result.
    pub fn replay<'t>(&'t self, plan: &Plan, kind: KernelKind, read: &[&[Traced<'t>]], result: &mut [Traced<'t>]) {
        let (arrays, mut values) = (crate::arguments(kind), HashMap::new());
        for &(_, index, root) in plan.kernel(kind).map_or(&[][..], |kernel| &kernel.writes) {
            let mut pending = vec![root];
            while let Some(&id) = pending.last() {
                let (node, place) = (plan.nodes.list[id.index()], slot(plan, kind, id));
                if let Some(operand) = node.operands().find(|it| place.is_none() && !values.contains_key(it)) {
                    pending.push(operand);
                    continue;
                }
                let of = |id: Id| -> Traced<'t> { values[&id] };
                let value = values.get(&id).copied().unwrap_or_else(|| match (place, node) {
                    (Some((array, index)), _) => read[arrays.iter().take_while(|it| **it != array).count()][index],
                    (_, Node::Literal(bits)) => Traced::Literal(f64::from_bits(bits)),
                    (_, Node::Unary(op, a)) => of(a).unary(op),
                    (_, Node::Binary(op, a, b)) => of(a).binary(op, of(b)),
                    (_, Node::IfLess([a, b, x, y])) => of(a).if_less(of(b), of(x), of(y)),
                    (_, Node::Leaf(_) | Node::Lookup(..)) => unreachable!("it is plain arithmetic"),
                });
                values.insert(id, value);
                pending.pop();
            }
            result[index] = values[&root];
        }
    }

    /// A plan with one kernel, which leaves the memory and the answer so.
    pub(crate) fn plan(&self, memory: &[Traced<'_>], answer: Traced<'_>) -> Plan {
        let is_changed = |&(index, number): &(usize, &Traced<'_>)| !matches!(*number, Traced::Read(_, Array::Point, own) if own == index);
        let changes =
            memory.iter().enumerate().filter(is_changed).map(|(index, number)| (Array::Point, index, *number));
        let answers = [(Array::Result, 0, answer)];
        let mut writes: Vec<_> = changes.chain(answers).map(|(array, index, it)| (array, index, self.id(it))).collect();
        // In the order in which they were worked out, few values wait.
        writes.sort_by_key(|write| write.2);
        let kernels = vec![Kernel { kind: KernelKind::InPlace, writes, lengths: [0, 1] }];
        let list = self.list.take();
        let nodes = Nodes { reads: vec![Reads::STATE; list.len()], list, lookups: Vec::new() };
        Plan { nodes, kernels, pattern: Vec::new(), constants: Default::default(), factors: 0, independent: None }
    }
}

impl<'t> Traced<'t> {
    /// Notes an operation, unless all its operands are known. `known` is its result for that case.
    fn operation<const N: usize>(
        operands: [Self; N],
        node: impl FnOnce([Id; N]) -> Node,
        known: impl FnOnce([f64; N]) -> f64,
    ) -> Self {
        let parts = operands.map(|operand| match operand {
            Self::Literal(value) => (None, value),
            Self::Read(trace, ..) | Self::Computed(trace, _) => (Some(trace), f64::NAN),
        });
        match parts.iter().find_map(|part| part.0) {
            Some(trace) => Self::Computed(trace, trace.push(node(operands.map(|operand| trace.id(operand))))),
            None => Self::Literal(known(parts.map(|part| part.1))),
        }
    }

    fn unary(self, op: Unary) -> Self {
        Self::operation([self], |[a]| Node::Unary(op, a), |[a]| a.unary(op))
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        match (op, self, other) {
            (Binary::Mul, Self::Literal(1.0), rest) | (Binary::Mul, rest, Self::Literal(1.0)) => rest,
            _ => Self::operation([self, other], |[a, b]| Node::Binary(op, a, b), |[a, b]| a.binary(op, b)),
        }
    }

    /// Its size, without the sign.
    pub fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    /// `then` if `self < limit`, else `otherwise`.
    pub fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self::operation([self, limit, then, otherwise], Node::IfLess, |[a, b, x, y]| a.if_less(b, x, y))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Traced<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$name, other)
            }
        }

        impl $name<f64> for Traced<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary(Binary::$name, Self::Literal(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Traced<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl AddAssign for Traced<'_> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Traced<'_> {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
