//! Gives the values registers, and places in the frame when those run out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::encoding::{Encoder, Opcode, Operand, Place, Register};
use super::operations::{Action, Operation, Program, Value};

const REGISTERS: usize = 16;
const NEVER: u32 = u32::MAX;

struct Allocator {
    code: Encoder,
    /// The number of the present operation.
    now: u32,
    holders: [Option<Value>; REGISTERS],
    /// For each value: its register, its place in memory, and the operation that reads it next.
    registers: Vec<Option<Register>>,
    places: Vec<Option<Place>>,
    next_use: Vec<u32>,
    /// The frame's size, and its free places. The first ones have the shortest addresses.
    frame: u32,
    vacant: BinaryHeap<Reverse<u32>>,
    /// Places that the present operation reads for the last time.
    released: Vec<u32>,
}

pub fn allocate(Program { operations, places, literals }: Program) -> Vec<u8> {
    let (mut next_use, mut later_uses) = (vec![NEVER; places.len()], vec![[NEVER; 3]; operations.len()]);
    for (number, (operation, later)) in operations.iter().zip(&mut later_uses).enumerate().rev() {
        operation.operands().iter().zip(later).for_each(|(&value, later)| *later = next_use[value]);
        operation.operands().iter().for_each(|&value| next_use[value] = number as u32);
    }
    let (code, holders, registers) = (Encoder::default(), [None; REGISTERS], vec![None; places.len()]);
    let (vacant, released) = Default::default();
    let mut allocator = Allocator { code, now: 0, holders, registers, places, next_use, frame: 0, vacant, released };
    for (operation, later) in operations.iter().zip(later_uses) {
        allocator.operation(operation, later);
        allocator.vacant.extend(allocator.released.drain(..).map(Reverse));
        allocator.now += 1;
    }
    allocator.code.finish(allocator.frame, &literals)
}

impl Allocator {
    fn operation(&mut self, operation: &Operation, later: [u32; 3]) {
        let x = operation.operands();
        match operation.action {
            Action::Compute(opcode, result) => {
                let (first, second) = self.operands(opcode, x[0], x[1]);
                let mask = x.get(2).map_or(0, |&mask| self.in_register(mask));
                self.pass(x, later);
                let target = self.free_register();
                self.code.compute(opcode, target, first, second, mask);
                self.hold(target, result);
            }
            Action::Call(address, pointer, result) => {
                let from = [x[0], x[x.len() - 1]].map(|value| self.in_register(value));
                self.pass(x, later);
                self.vacate_all();
                self.code.call(address, pointer, &from[..x.len()]);
                self.hold(0, result);
            }
            Action::Store(place) => {
                let from = self.in_register(x[0]);
                self.code.store(place, from);
                self.pass(x, later);
            }
            Action::Enter { is_less } => {
                let compared = [self.in_register(x[0]), self.in_register(x[1])];
                self.pass(x, later);
                self.vacate_all();
                self.code.enter(compared, is_less);
            }
            Action::Join => {
                self.vacate_all();
                self.code.join();
            }
        }
    }

    /// The first operand must be in a register. So must the second, if the instruction would read past it in memory.
    fn operands(&mut self, opcode: Opcode, a: Value, b: Value) -> (Register, Operand) {
        let is_better_first = |value: Value| self.registers[value].map_or(0, |register| 1 + register / 8);
        let (a, b) = if opcode.commutes() && is_better_first(b) > is_better_first(a) { (b, a) } else { (a, b) };
        let first = self.in_register(a);
        if opcode.is_wide() && !matches!(self.places[b], Some(Place::Literal(_) | Place::Frame(_))) {
            self.in_register(b);
        }
        (first, self.operand(b))
    }

    fn operand(&self, value: Value) -> Operand {
        let in_memory = || Operand::Memory(self.places[value].expect("a value is somewhere until its last use"));
        self.registers[value].map_or_else(in_memory, Operand::Register)
    }

    fn in_register(&mut self, value: Value) -> Register {
        match self.operand(value) {
            Operand::Register(register) => register,
            Operand::Memory(place) => {
                let register = self.free_register();
                self.code.load(register, place);
                self.hold(register, value);
                register
            }
        }
    }

    fn hold(&mut self, register: Register, value: Value) {
        (self.holders[usize::from(register)], self.registers[value]) = (Some(value), Some(register));
    }

    /// Moves on to the operands' later uses, and frees what those without any have held.
    fn pass(&mut self, operands: &[Value], later: [u32; 3]) {
        for (&value, later) in operands.iter().zip(later) {
            self.next_use[value] = later;
            if later == NEVER {
                self.registers[value].take().inspect(|register| self.holders[usize::from(*register)] = None);
                if let Some(Place::Frame(place)) = self.places[value].take() {
                    self.released.push(place);
                }
            }
        }
    }

    fn free_register(&mut self) -> Register {
        // What is in memory already needs no store. What this operation reads has no wait, and so stays.
        let wait = |value: Value| u64::from(self.next_use[value] - self.now) << u8::from(self.places[value].is_some());
        let longest_wait = || (0..REGISTERS).max_by_key(|&register| self.holders[register].map(wait)).unwrap_or(0);
        let register = self.holders.iter().position(Option::is_none).unwrap_or_else(longest_wait) as Register;
        self.vacate(register);
        register
    }

    /// The register keeps its bits until it is next written.
    fn vacate(&mut self, register: Register) {
        let Some(value) = self.holders[usize::from(register)].take() else { return };
        self.registers[value] = None;
        if self.places[value].is_none() {
            let place = self.vacant.pop().map_or(self.frame, |Reverse(place)| place);
            (self.places[value], self.frame) = (Some(Place::Frame(place)), self.frame.max(place + 1));
            self.code.store(Place::Frame(place), register);
        }
    }

    /// No register outlives a call, and both ways past a block must leave the values in the same places.
    fn vacate_all(&mut self) {
        (0..REGISTERS as Register).for_each(|register| self.vacate(register));
    }
}
