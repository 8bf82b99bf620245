//! Chooses the instructions for a kernel's nodes. Their values have numbers, and no registers yet.

use std::collections::{BTreeMap, HashMap};

use flatmech_codegen::{Array, Guard, Kernel, KernelKind, Plan, Statement};
use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Unary};

use super::encoding::{Opcode, Place};
use crate::{Math, arguments, is_given, lookup_call, slot};

pub type Value = usize;

const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub enum Action {
    /// An instruction whose result goes to a register.
    Compute(Opcode, Value),
    /// A function's address, a pointer that it is given too, and its result.
    Call(usize, Option<usize>, Value),
    Store(Place),
    /// Skips to the next `Join`, unless the first operand is less than the second, or is not, as this says.
    Enter {
        is_less: bool,
    },
    Join,
}

pub struct Operation {
    pub action: Action,
    operands: [Value; 3],
    count: usize,
}

impl Operation {
    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.count]
    }
}

pub struct Program {
    pub operations: Vec<Operation>,
    /// Where each value stands in memory from the start, if it does.
    pub places: Vec<Option<Place>>,
    /// The bits of each [`Place::Literal`].
    pub literals: Vec<u64>,
}

struct Chooser<'p> {
    plan: &'p Plan,
    kind: KernelKind,
    math: Math,
    /// Each [`Array`]'s place among the arguments.
    arguments: [usize; Array::COUNT],
    program: Program,
    /// For each node, one more than its value. Zeros cost nothing to lay out.
    values: Vec<u32>,
    literals: BTreeMap<u64, Value>,
    /// The comparisons made so far in this block. A choice and its slopes share one.
    masks: HashMap<[Id; 2], Value>,
}

impl Program {
    pub fn of(plan: &Plan, kernel: &Kernel, math: Math) -> Self {
        let (kind, program) = (kernel.kind, Self { operations: Vec::new(), places: Vec::new(), literals: Vec::new() });
        let mut places = [usize::MAX; Array::COUNT];
        arguments(kind).into_iter().enumerate().for_each(|(place, array)| places[array as usize] = place);
        let (values, literals, masks) = (vec![0; plan.nodes.list.len()], BTreeMap::new(), HashMap::new());
        let mut chooser = Chooser { plan, kind, math, arguments: places, program, values, literals, masks };
        for block in kernel.blocks(&plan.nodes.list, |id| is_given(plan, kind, id), plan.is_long(kernel)) {
            if let Some(Guard { compared, is_less }) = block.guard {
                let compared = compared.map(|id| chooser.value(id));
                chooser.push(Action::Enter { is_less }, &compared);
            }
            block.statements.into_iter().for_each(|statement| chooser.statement(statement));
            if block.guard.is_some() {
                chooser.push(Action::Join, &[]);
                chooser.masks.clear();
            }
        }
        chooser.program
    }
}

impl Chooser<'_> {
    fn push(&mut self, action: Action, operands: &[Value]) {
        let all = std::array::from_fn(|k| operands.get(k).copied().unwrap_or(0));
        self.program.operations.push(Operation { action, operands: all, count: operands.len() });
    }

    fn new_value(&mut self, place: Option<Place>) -> Value {
        self.program.places.push(place);
        self.program.places.len() - 1
    }

    fn literal(&mut self, bits: u64) -> Value {
        if !self.literals.contains_key(&bits) {
            let value = self.new_value(Some(Place::Literal(self.program.literals.len() as u32)));
            self.program.literals.push(bits);
            self.literals.insert(bits, value);
        }
        self.literals[&bits]
    }

    fn place(&self, array: Array, index: usize) -> Place {
        Place::Argument(self.arguments[array as usize] as u8, index as u32)
    }

    fn value(&mut self, id: Id) -> Value {
        if self.values[id.index()] == 0 {
            let value = match (slot(self.plan, self.kind, id), self.plan.nodes.list[id.index()]) {
                (Some((array, index)), _) => self.new_value(Some(self.place(array, index))),
                (_, Node::Literal(bits)) => self.literal(bits),
                _ => unreachable!("a node is computed before it is read"),
            };
            self.values[id.index()] = value as u32 + 1;
        }
        self.values[id.index()] as usize - 1
    }

    fn statement(&mut self, statement: Statement) {
        match statement {
            Statement::Compute(id) => self.values[id.index()] = self.node(self.plan.nodes.list[id.index()]) as u32 + 1,
            Statement::Write(array, index, root) => {
                let value = self.value(root);
                self.push(Action::Store(self.place(array, index)), &[value]);
            }
        }
    }

    fn compute(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        let result = self.new_value(None);
        self.push(Action::Compute(opcode, result), operands);
        result
    }

    fn call(&mut self, address: usize, pointer: Option<usize>, operands: &[Value]) -> Value {
        let result = self.new_value(None);
        self.push(Action::Call(address, pointer, result), operands);
        result
    }

    fn node(&mut self, node: Node) -> Value {
        let mut x = [0; 4];
        node.operands().zip(&mut x).for_each(|(operand, value)| *value = self.value(operand));
        match node {
            Node::Literal(_) | Node::Leaf(_) => unreachable!("it is given"),
            Node::Unary(op @ (Unary::Neg | Unary::Abs), _) => {
                let (opcode, bits) = if op == Unary::Neg { (Opcode::Xor, SIGN) } else { (Opcode::And, !SIGN) };
                let mask = self.literal(bits);
                self.compute(opcode, &[x[0], mask])
            }
            Node::Unary(Unary::Sqrt, _) => self.compute(Opcode::Sqrt, &[x[0], x[0]]),
            Node::Unary(Unary::Floor, _) => self.compute(Opcode::Floor, &[x[0], x[0]]),
            Node::Unary(op, _) => self.call((self.math.unary)(op) as usize, None, &x[..1]),
            Node::Binary(Binary::Add, ..) => self.compute(Opcode::Add, &x[..2]),
            Node::Binary(Binary::Sub, ..) => self.compute(Opcode::Sub, &x[..2]),
            Node::Binary(Binary::Mul, ..) => self.compute(Opcode::Mul, &x[..2]),
            Node::Binary(Binary::Div, ..) => self.compute(Opcode::Div, &x[..2]),
            Node::Binary(op, ..) => self.call((self.math.binary)(op) as usize, None, &x[..2]),
            Node::Lookup(number, _) => {
                let (address, lookup) = lookup_call(self.plan, number);
                self.call(address, Some(lookup), &x[..1])
            }
            Node::IfLess(ids) => self.choice(ids, x),
        }
    }

    /// `min` and `max` give their second operand if either is NaN, just as these choices do.
    fn choice(&mut self, ids: [Id; 4], [a, b, then, otherwise]: [Value; 4]) -> Value {
        if [then, otherwise] == [a, b] || [then, otherwise] == [b, a] {
            return self.compute(if then == a { Opcode::Min } else { Opcode::Max }, &[then, otherwise]);
        }
        let mask = self.masks.get(&[ids[0], ids[1]]).copied().unwrap_or_else(|| self.compute(Opcode::Less, &[a, b]));
        self.masks.insert([ids[0], ids[1]], mask);
        let is_zero = |id: Id| self.plan.nodes.list[id.index()] == Node::Literal(0);
        match (is_zero(ids[2]), is_zero(ids[3])) {
            (_, true) => self.compute(Opcode::And, &[mask, then]),
            (true, _) => self.compute(Opcode::AndNot, &[mask, otherwise]),
            _ => self.compute(Opcode::Blend, &[otherwise, then, mask]),
        }
    }
}
