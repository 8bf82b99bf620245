//! Machine code for any processor that Cranelift knows.

mod schedule;

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{
    AbiParam, Function, InstBuilder, MemFlags, SigRef, Signature, StackSlot, StackSlotData, StackSlotKind, Type,
    UserFuncName, Value,
};
use cranelift_codegen::isa::OwnedTargetIsa;
use flatmech_codegen::{Array, Block, Guard, Kernel, KernelKind, Plan, Statement};
use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Unary};

use crate::executable::{ARGUMENTS, Loaded};
use crate::{Math, arguments, is_given, lookup_call, slot};
use schedule::Schedule;

/// Cranelift refuses a function of more than about two million values, and is quicker on small ones.
const PIECES_IN_FUNCTION: usize = 100;

struct Translator<'a> {
    plan: &'a Plan,
    cursor: FuncCursor<'a>,
    math: Math,
    pointer: Type,
    /// Those of functions of one number, of two, and of a lookup.
    signatures: [SigRef; 3],
    /// By [`Array`].
    arrays: [Option<Value>; Array::COUNT],
    kind: KernelKind,
    /// The frame's address, and its slot if it is this function's own.
    frame: (Value, Option<StackSlot>),
    places: &'a [Option<usize>],
    /// Those that the present piece has computed.
    values: Vec<Option<Value>>,
}

fn bytes(index: usize) -> i32 {
    i32::try_from(index * size_of::<f64>()).expect("the limits keep arrays small")
}

fn load(kind: KernelKind, function: Function, target: &OwnedTargetIsa) -> Result<Loaded, String> {
    let mut context = Context::for_function(function);
    let code = context.compile(&**target, &mut Default::default()).map_err(|error| error.inner.to_string())?;
    if !code.buffer.relocs().is_empty() {
        return Err("the code for this processor needs a linker".to_owned());
    }
    Loaded::new(kind, code.code_buffer(), code.buffer.alignment.into(), target)
}

/// A kernel's function, and the parts that it calls first. They get its arguments, and then its frame.
pub fn kernel(
    plan: &Plan,
    kernel: &Kernel,
    math: Math,
    target: &OwnedTargetIsa,
) -> Result<(Loaded, Vec<Loaded>), String> {
    let (pointer, convention, kind) = (target.pointer_type(), target.default_call_conv(), kernel.kind);
    let signature = |params: Vec<Type>, returns: &[Type]| Signature {
        params: params.into_iter().map(AbiParam::new).collect(),
        returns: returns.iter().copied().map(AbiParam::new).collect(),
        call_conv: convention,
    };
    let Schedule { pieces, places, frame } = Schedule::new(plan, kernel, |id| is_given(plan, kind, id));
    let part_signature = signature(vec![pointer; ARGUMENTS + 1], &[]);
    let translate = |pieces: &[Block], parts: Option<&[Loaded]>| {
        let count = ARGUMENTS + usize::from(parts.is_none());
        let mut function = Function::with_name_signature(UserFuncName::default(), signature(vec![pointer; count], &[]));
        let signatures = [vec![F64], vec![F64; 2], vec![F64, pointer]]
            .map(|params| function.import_signature(signature(params, &[F64])));
        let (block, mut arrays) = (function.dfg.make_block(), [None; Array::COUNT]);
        let mut params = Vec::from_iter((0..count).map(|_| function.dfg.append_block_param(block, pointer)));
        arguments(kind).into_iter().zip(&params).for_each(|(array, &param)| arrays[array as usize] = Some(param));
        let mut cursor = FuncCursor::new(&mut function);
        cursor.insert_block(block);
        let own_frame = parts.map(|parts| {
            let room = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes(frame) as u32, 3);
            let (room, called) =
                (cursor.func.create_sized_stack_slot(room), cursor.func.import_signature(part_signature.clone()));
            params.push(cursor.ins().stack_addr(pointer, room, 0));
            for part in parts {
                let callee = cursor.ins().iconst(pointer, part.address as i64);
                cursor.ins().call_indirect(called, callee, &params);
            }
            room
        });
        let (frame, places, values) = ((params[ARGUMENTS], own_frame), &places[..], vec![None; places.len()]);
        let mut translator =
            Translator { plan, cursor, math, pointer, signatures, arrays, kind, frame, places, values };
        pieces.chunk_by(|one, next| one.guard == next.guard).for_each(|run| translator.run(run));
        translator.cursor.ins().return_(&[]);
        load(kind, function, target)
    };
    let mut groups = pieces.chunks(PIECES_IN_FUNCTION);
    let last = groups.next_back().unwrap_or_default();
    let parts = groups.map(|group| translate(group, None)).collect::<Result<Vec<_>, _>>()?;
    Ok((translate(last, Some(&parts))?, parts))
}

impl Translator<'_> {
    fn base(&self, array: Array) -> Value {
        self.arrays[array as usize].expect("a kernel uses only the arrays of its signature")
    }

    /// An address that is taken anew at each use folds into that instruction, and needs no register.
    fn frame(&mut self) -> Value {
        self.frame.1.map_or(self.frame.0, |slot| self.cursor.ins().stack_addr(self.pointer, slot, 0))
    }

    /// Pieces with the same guard.
    fn run(&mut self, pieces: &[Block]) {
        let after = pieces[0].guard.map(|Guard { compared, is_less }| {
            let [a, b] = compared.map(|id| self.value(id));
            let [inside, after] = [(); 2].map(|()| self.cursor.func.dfg.make_block());
            let condition = if is_less { FloatCC::LessThan } else { FloatCC::UnorderedOrGreaterThanOrEqual };
            let holds = self.cursor.ins().fcmp(condition, a, b);
            self.cursor.ins().brif(holds, inside, &[], after, &[]);
            self.cursor.insert_block(inside);
            after
        });
        pieces.iter().for_each(|piece| self.piece(&piece.statements));
        if let Some(after) = after {
            self.cursor.ins().jump(after, &[]);
            self.cursor.insert_block(after);
        }
    }

    fn piece(&mut self, statements: &[Statement]) {
        for &statement in statements {
            match statement {
                Statement::Compute(id) => {
                    let value = self.operation(self.plan.nodes.list[id.index()]);
                    self.values[id.index()] = Some(value);
                    if let Some(place) = self.places[id.index()] {
                        let frame = self.frame();
                        self.cursor.ins().store(MemFlags::trusted(), value, frame, bytes(place));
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
            (_, Some(place), _) => {
                let frame = self.frame();
                self.cursor.ins().load(F64, MemFlags::trusted(), frame, bytes(place))
            }
            (.., Some((array, index))) => {
                let base = self.base(array);
                let flags = match self.kind {
                    KernelKind::InPlace => MemFlags::trusted(),
                    _ => MemFlags::trusted().with_readonly().with_can_move(),
                };
                self.cursor.ins().load(F64, flags, base, bytes(index))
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
            Node::Unary(op, _) => self.call(0, (self.math.unary)(op) as usize, &x),
            Node::Binary(Binary::Add, ..) => instruction.fadd(x[0], x[1]),
            Node::Binary(Binary::Sub, ..) => instruction.fsub(x[0], x[1]),
            Node::Binary(Binary::Mul, ..) => instruction.fmul(x[0], x[1]),
            Node::Binary(Binary::Div, ..) => instruction.fdiv(x[0], x[1]),
            Node::Binary(op, ..) => self.call(1, (self.math.binary)(op) as usize, &x),
            Node::Lookup(number, _) => {
                let (address, lookup) = lookup_call(self.plan, number);
                let lookup = instruction.iconst(self.pointer, lookup as i64);
                self.call(2, address, &[x[0], lookup])
            }
            Node::IfLess(_) => {
                let is_less = instruction.fcmp(FloatCC::LessThan, x[0], x[1]);
                self.cursor.ins().select(is_less, x[2], x[3])
            }
        }
    }

    /// A call by address needs no linker.
    fn call(&mut self, signature: usize, address: usize, operands: &[Value]) -> Value {
        let callee = self.cursor.ins().iconst(self.pointer, address as i64);
        let call = self.cursor.ins().call_indirect(self.signatures[signature], callee, operands);
        self.cursor.func.dfg.first_result(call)
    }
}
