//! From a kernel's nodes to Cranelift's instructions.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{
    AbiParam, Function, InstBuilder, MemFlags, SigRef, Signature, StackSlot, StackSlotData, StackSlotKind, Type,
    UserFuncName, Value,
};
use cranelift_codegen::isa::TargetIsa;
use flatmech_codegen::{Array, Kernel, KernelKind, Plan};
use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Unary};

use crate::executable::ARGUMENTS;
use crate::schedule::{Schedule, Statement};
use crate::{Math, arguments};

struct Translator<'a> {
    plan: &'a Plan,
    cursor: FuncCursor<'a>,
    math: Math,
    pointer: Type,
    /// Those of functions of one number, and of two.
    signatures: [SigRef; 2],
    /// By [`Array`].
    arrays: [Option<Value>; Array::COUNT],
    kind: KernelKind,
    frame: StackSlot,
    places: Vec<Option<usize>>,
    /// Those that the present piece has computed.
    values: Vec<Option<Value>>,
}

pub fn is_call(node: Node) -> bool {
    match node {
        Node::Unary(op, _) => !matches!(op, Unary::Neg | Unary::Abs | Unary::Sqrt),
        Node::Binary(op, ..) => matches!(op, Binary::Pow | Binary::Atan2),
        _ => false,
    }
}

fn bytes(index: usize) -> i32 {
    i32::try_from(index * size_of::<f64>()).expect("the limits keep arrays small")
}

/// Where a kernel reads a node from, if it does not compute it.
fn slot(plan: &Plan, kind: KernelKind, id: Id) -> Option<(Array, usize)> {
    match plan.nodes.list[id.index()] {
        Node::Leaf(number) => Some(Array::of_leaf(number)),
        _ if kind != KernelKind::Prepare && plan.nodes.reads[id.index()].is_fixed() => {
            plan.constants.get(&id).map(|&slot| (Array::Constants, slot))
        }
        _ => None,
    }
}

pub fn function(plan: &Plan, kernel: &Kernel, math: Math, target: &dyn TargetIsa) -> Function {
    let (pointer, convention) = (target.pointer_type(), target.default_call_conv());
    let signature = |params: Vec<Type>, returns: &[Type]| Signature {
        params: params.into_iter().map(AbiParam::new).collect(),
        returns: returns.iter().copied().map(AbiParam::new).collect(),
        call_conv: convention,
    };
    let mut function = Function::with_name_signature(UserFuncName::default(), signature(vec![pointer; ARGUMENTS], &[]));
    let signatures = [1, 2].map(|count| function.import_signature(signature(vec![F64; count], &[F64])));
    let (block, mut arrays) = (function.dfg.make_block(), [None; Array::COUNT]);
    let params = [(); ARGUMENTS].map(|()| function.dfg.append_block_param(block, pointer));
    arguments(kernel.kind).into_iter().zip(params).for_each(|(array, param)| arrays[array as usize] = Some(param));
    let kind = kernel.kind;
    let is_given = |id: Id| matches!(plan.nodes.list[id.index()], Node::Literal(_)) || slot(plan, kind, id).is_some();
    let Schedule { pieces, places, frame } = Schedule::new(plan, kernel, is_given);
    let frame =
        function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, bytes(frame) as u32, 3));
    let mut cursor = FuncCursor::new(&mut function);
    cursor.insert_block(block);

    let values = vec![None; places.len()];
    let mut translator = Translator { plan, cursor, math, pointer, signatures, arrays, kind, frame, places, values };
    pieces.iter().for_each(|piece| translator.piece(piece));
    translator.cursor.ins().return_(&[]);
    function
}

impl Translator<'_> {
    fn base(&self, array: Array) -> Value {
        self.arrays[array as usize].expect("a kernel uses only the arrays of its signature")
    }

    fn piece(&mut self, statements: &[Statement]) {
        for &statement in statements {
            match statement {
                Statement::Compute(id) => {
                    let value = self.operation(self.plan.nodes.list[id.index()]);
                    self.values[id.index()] = Some(value);
                    if let Some(place) = self.places[id.index()] {
                        self.cursor.ins().stack_store(value, self.frame, bytes(place));
                    }
                }
                Statement::Write(array, index, root) => {
                    let (value, base) = (self.value(root), self.base(array));
                    self.cursor.ins().store(MemFlags::trusted(), value, base, bytes(index));
                }
            }
        }
        for statement in statements {
            if let Statement::Compute(id) = statement {
                self.values[id.index()] = None;
            }
        }
    }

    /// What stands in memory is loaded again at each use, since that costs no more than keeping it would.
    fn value(&mut self, id: Id) -> Value {
        match (self.values[id.index()], self.places[id.index()], slot(self.plan, self.kind, id)) {
            (Some(value), ..) => value,
            (_, Some(place), _) => self.cursor.ins().stack_load(F64, self.frame, bytes(place)),
            (.., Some((array, index))) => {
                let base = self.base(array);
                self.cursor.ins().load(F64, MemFlags::trusted().with_readonly().with_can_move(), base, bytes(index))
            }
            _ => self.operation(self.plan.nodes.list[id.index()]),
        }
    }

    fn operation(&mut self, node: Node) -> Value {
        let x: Vec<Value> = node.operands().map(|operand| self.value(operand)).collect();
        let instruction = self.cursor.ins();
        match node {
            Node::Literal(bits) => instruction.f64const(f64::from_bits(bits)),
            Node::Leaf(_) => unreachable!("a leaf has a slot"),
            Node::Unary(Unary::Neg, _) => instruction.fneg(x[0]),
            Node::Unary(Unary::Abs, _) => instruction.fabs(x[0]),
            Node::Unary(Unary::Sqrt, _) => instruction.sqrt(x[0]),
            Node::Unary(op, _) => self.call((self.math.unary)(op) as usize, &x),
            Node::Binary(Binary::Add, ..) => instruction.fadd(x[0], x[1]),
            Node::Binary(Binary::Sub, ..) => instruction.fsub(x[0], x[1]),
            Node::Binary(Binary::Mul, ..) => instruction.fmul(x[0], x[1]),
            Node::Binary(Binary::Div, ..) => instruction.fdiv(x[0], x[1]),
            Node::Binary(op, ..) => self.call((self.math.binary)(op) as usize, &x),
            Node::IfLess(_) => {
                let is_less = instruction.fcmp(FloatCC::LessThan, x[0], x[1]);
                self.cursor.ins().select(is_less, x[2], x[3])
            }
        }
    }

    /// A call by address needs no linker.
    fn call(&mut self, address: usize, operands: &[Value]) -> Value {
        let callee = self.cursor.ins().iconst(self.pointer, address as i64);
        let call = self.cursor.ins().call_indirect(self.signatures[operands.len() - 1], callee, operands);
        self.cursor.func.dfg.first_result(call)
    }
}
