//! A hash-consed expression graph. It holds a checked model's laws, and the generator's arithmetic.

use std::cell::RefCell;
use std::ops::BitOr;

use crate::scalar::{Binary, Lookup, Scalar, Unary};

/// A node's place in its graph. Operands always come before the nodes that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    /// The place as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// A number, as its bits.
    Literal(u64),
    /// A value from outside, numbered by the graph's owner.
    Leaf(u32),
    /// A function of one node.
    Unary(Unary, Id),
    /// A function of two nodes.
    Binary(Binary, Id, Id),
    /// The third node if the first is less than the second, else the fourth.
    IfLess([Id; 4]),
    /// One of the graph's [`Nodes::lookups`], of a node.
    Lookup(u32, Id),
}

impl Node {
    /// The nodes that this one reads.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Id> {
        let (ids, count) = match self {
            Self::Literal(_) | Self::Leaf(_) => ([Id(0); 4], 0),
            Self::Unary(_, a) | Self::Lookup(_, a) => ([a; 4], 1),
            Self::Binary(_, a, b) => ([a, b, b, b], 2),
            Self::IfLess(ids) => (ids, 4),
        };
        ids.into_iter().take(count)
    }

    fn hash(self) -> u32 {
        let pair = |a: Id, b: Id| u64::from(a.0) << 32 | u64::from(b.0);
        let key = match self {
            Self::Literal(bits) => bits ^ bits >> 32,
            Self::Leaf(number) => u64::from(number) ^ 1 << 60,
            Self::Unary(op, a) => pair(a, Id(op as u32)) ^ 1 << 61,
            Self::Lookup(number, a) => pair(a, Id(number)) ^ 1 << 62,
            Self::Binary(op, a, b) => pair(a, b) ^ (op as u64) << 28,
            Self::IfLess([a, b, x, y]) => pair(a, b) ^ pair(x, y).wrapping_mul(0x2545_f491_4f6c_dd1d),
        };
        ((key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }
}

/// The kinds of leaf that a value depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reads(u8);

impl Reads {
    /// Literals only.
    pub const NOTHING: Self = Self(0);
    /// A parameter.
    pub const PARAM: Self = Self(1);
    /// Another value that stays the same from step to step.
    pub const INITIAL: Self = Self(2);
    /// An input, a sample or another value that changes only by jumps.
    pub const INPUT: Self = Self(4);
    /// The time.
    pub const TIME: Self = Self(8);
    /// The mechanism's motion.
    pub const MOTION: Self = Self(16);
    /// A pressure or another state.
    pub const STATE: Self = Self(32);
    /// A reaction, which is known only after all forces.
    pub const REACTION: Self = Self(64);
    /// All that stays the same within a step.
    pub const HELD: Self = Self(Self::PARAM.0 | Self::INITIAL.0 | Self::INPUT.0);

    /// Whether it depends on any of `kinds`.
    pub fn any(self, kinds: Self) -> bool {
        self.0 & kinds.0 != 0
    }

    /// Whether it depends on nothing but `kinds`.
    pub fn only(self, kinds: Self) -> bool {
        self.0 & !kinds.0 == 0
    }

    /// Whether it stays the same from step to step.
    pub fn is_fixed(self) -> bool {
        self.0 < Self::INPUT.0
    }
}

impl BitOr for Reads {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Picking more than one node in this many out of all is quicker than sorting them.
const DENSE: usize = 16;

/// The nodes of a graph.
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    /// Each operation.
    pub list: Vec<Node>,
    /// What each depends on.
    pub reads: Vec<Reads>,
    /// The data that they read.
    pub lookups: Vec<Lookup>,
}

impl Nodes {
    /// A node's value, from those of its operands and leaves.
    #[inline(always)]
    pub fn value<S: Scalar>(&self, id: Id, values: &[S], leaf: impl FnOnce(u32) -> S) -> S {
        match self.list[id.index()] {
            Node::Literal(bits) => S::of(f64::from_bits(bits)),
            Node::Leaf(number) => leaf(number),
            Node::Unary(op, a) => values[a.index()].unary(op),
            Node::Binary(op, a, b) => values[a.index()].binary(op, values[b.index()]),
            Node::IfLess([a, b, x, y]) => {
                values[a.index()].if_less(values[b.index()], values[x.index()], values[y.index()])
            }
            Node::Lookup(number, a) => values[a.index()].look_up(&self.lookups[number as usize]),
        }
    }

    /// The nodes that `roots` need, operands first.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        self.reached_from(roots, |_| 0)
    }

    /// The same, but not through the first operands of a node, as many as `skipped` says.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = Id>, skipped: impl Fn(Node) -> usize) -> Vec<Id> {
        let mut seen = vec![false; self.list.len()];
        let mut pending: Vec<Id> = roots.into_iter().collect();
        let mut needed = Vec::new();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id.index()], true) {
                needed.push(id);
                let node = self.list[id.index()];
                pending.extend(node.operands().skip(skipped(node)));
            }
        }
        if needed.len() > seen.len() / DENSE {
            return (0..seen.len() as u32).map(Id).filter(|id| seen[id.index()]).collect();
        }
        needed.sort_unstable();
        needed
    }

    /// The value of every node.
    pub fn evaluate(&self, leaf: impl Fn(u32) -> f64) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.list.len());
        for id in 0..self.list.len() {
            values.push(self.value(Id(id as u32), &values, &leaf));
        }
        values
    }
}

/// A graph under construction. Build it through [`crate::Term`].
#[derive(Debug, Default)]
pub struct Graph {
    nodes: RefCell<Nodes>,
    /// Open addressing over each node's hash and id. In a user's build this code runs unoptimised, where a
    /// `HashMap` would take most of the generator's time.
    table: RefCell<Vec<(u32, u32)>>,
    /// Whether what is [held](Scalar::held) gets a node that says so.
    pub(crate) holds: bool,
}

const VACANT: u32 = u32::MAX;

impl Graph {
    /// A graph that keeps track of what is [held](Scalar::held).
    pub fn holding() -> Self {
        Self { holds: true, ..Self::default() }
    }

    /// The nodes so far.
    pub fn nodes(&self) -> std::cell::Ref<'_, Nodes> {
        self.nodes.borrow()
    }

    /// One node.
    pub fn node(&self, id: Id) -> Node {
        self.nodes.borrow().list[id.index()]
    }

    /// One of its lookups.
    pub fn lookup(&self, number: u32) -> Lookup {
        self.nodes.borrow().lookups[number as usize].clone()
    }

    /// The lookup's number, adding it if it is new.
    pub(crate) fn number_of(&self, lookup: &Lookup) -> u32 {
        let lookups = &mut self.nodes.borrow_mut().lookups;
        let number = lookups.iter().position(|known| known == lookup).unwrap_or(lookups.len());
        lookups.extend((number == lookups.len()).then(|| lookup.clone()));
        number as u32
    }

    /// The node's id, adding it if it is new.
    pub(crate) fn intern(&self, node: Node, reads: Reads) -> Id {
        let (mut nodes, mut table) = (self.nodes.borrow_mut(), self.table.borrow_mut());
        let count = nodes.list.len();
        if table.len() <= 2 * count {
            let larger = vec![(0, VACANT); (4 * table.len()).max(1024)];
            for entry in std::mem::replace(&mut *table, larger).into_iter().filter(|entry| entry.1 != VACANT) {
                let slot = find(&table, entry.0, |_| false);
                table[slot] = entry;
            }
        }
        let hash = node.hash();
        let slot = find(&table, hash, |id| nodes.list[id as usize] == node);
        if table[slot].1 == VACANT {
            table[slot] = (hash, count as u32);
            nodes.list.push(node);
            nodes.reads.push(reads);
        }
        Id(table[slot].1)
    }
}

fn find(table: &[(u32, u32)], hash: u32, is_wanted: impl Fn(u32) -> bool) -> usize {
    let mask = table.len() - 1;
    let mut slot = hash as usize & mask;
    while table[slot].1 != VACANT && !(table[slot].0 == hash && is_wanted(table[slot].1)) {
        slot = (slot + 1) & mask;
    }
    slot
}
