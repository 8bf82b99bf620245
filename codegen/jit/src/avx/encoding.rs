//! The bytes of the few instructions that a kernel needs. See Intel's Software Developer's Manual, volume 2, chapter 2.

/// One of `xmm0` to `xmm15`.
pub type Register = u8;

/// A number in memory.
#[derive(Clone, Copy)]
pub enum Place {
    /// In one of the kernel's arguments.
    Argument(u8, u32),
    Frame(u32),
    /// After the code.
    Literal(u32),
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory(Place),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Sqrt,
    Floor,
    /// All bits are set if the first operand is less than the second.
    Less,
    And,
    AndNot,
    Xor,
    /// The second operand where a mask is set, and else the first.
    Blend,
}

impl Opcode {
    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul)
    }

    /// Whether it works on two numbers, and so reads the one after its operand too.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::And | Self::AndNot | Self::Xor | Self::Blend)
    }
}

/// An instruction's opcode map and its implied prefix, as VEX numbers them.
#[derive(Clone, Copy)]
struct Family(u8, u8);

const SCALAR: Family = Family(1, 3);
const PACKED: Family = Family(1, 1);
const EXTENDED: Family = Family(3, 1);

/// The arguments stay in `rdi`, `rsi`, `rdx`, `rcx` and `rbx`, and the frame is at `rbp`. These need no longer prefix.
const ARGUMENTS: [u8; 5] = [7, 6, 2, 1, 3];
const FRAME: u8 = 5;
/// Each of them points this many bytes into its array, so that one signed byte reaches twice as many numbers.
const BIAS: i32 = 128;
/// A frame is touched page by page as it grows, so that it cannot pass the stack's guard.
const PAGE: u32 = 4096;

/// Pushes `rbp`, `rbx` and `r12` to `r15`, and moves the fifth argument from `r8` to `rbx`.
const SAVE: [u8; 13] = [0x55, 0x53, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57, 0x4c, 0x89, 0xc3];
/// Pops them, and returns.
const RETURN: [u8; 11] = [0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5b, 0x5d, 0xc3];

#[derive(Default)]
pub struct Encoder {
    bytes: Vec<u8>,
    /// For each read of a literal: where its displacement stands, where its instruction ends, and its number.
    literal_reads: Vec<(usize, usize, u32)>,
    /// Where the open block begins, just after its jump.
    entered: usize,
}

impl Encoder {
    fn vex(&mut self, Family(map, prefix): Family, opcode: u8, [reg, first]: [Register; 2], rm: Operand, last: &[u8]) {
        let (high_reg, tail) = (!reg << 4 & 0x80, !first << 3 & 0x78 | prefix);
        match (map, matches!(rm, Operand::Register(8..))) {
            (1, false) => self.bytes.extend([0xc5, high_reg | tail, opcode]),
            (_, is_high) => self.bytes.extend([0xc4, high_reg | 0x40 | u8::from(!is_high) << 5 | map, tail, opcode]),
        }
        let reg = (reg & 7) << 3;
        match rm {
            Operand::Register(register) => self.bytes.push(0xc0 | reg | register & 7),
            Operand::Memory(Place::Argument(argument, index)) => self.address(reg, ARGUMENTS[argument as usize], index),
            Operand::Memory(Place::Frame(index)) => self.address(reg, FRAME, index),
            Operand::Memory(Place::Literal(number)) => {
                self.bytes.extend([reg | 5, 0, 0, 0, 0]);
                self.literal_reads.push((self.bytes.len() - 4, self.bytes.len() + last.len(), number));
            }
        }
        self.bytes.extend(last);
    }

    fn address(&mut self, reg: u8, base: u8, index: u32) {
        let offset = i32::try_from(8 * u64::from(index)).expect("the limits keep arrays small") - BIAS;
        match i8::try_from(offset) {
            Ok(short) => self.bytes.extend([0x40 | reg | base, short as u8]),
            Err(_) => self.bytes.extend([0x80 | reg | base].into_iter().chain(offset.to_le_bytes())),
        }
    }

    pub fn compute(&mut self, opcode: Opcode, target: Register, first: Register, second: Operand, mask: Register) {
        let (family, byte, last): (_, _, &[u8]) = match opcode {
            Opcode::Add => (SCALAR, 0x58, &[]),
            Opcode::Sub => (SCALAR, 0x5c, &[]),
            Opcode::Mul => (SCALAR, 0x59, &[]),
            Opcode::Div => (SCALAR, 0x5e, &[]),
            Opcode::Min => (SCALAR, 0x5d, &[]),
            Opcode::Max => (SCALAR, 0x5f, &[]),
            Opcode::Sqrt => (SCALAR, 0x51, &[]),
            Opcode::Floor => (EXTENDED, 0x0b, &[9]),
            Opcode::Less => (SCALAR, 0xc2, &[0x11]),
            Opcode::And => (PACKED, 0x54, &[]),
            Opcode::AndNot => (PACKED, 0x55, &[]),
            Opcode::Xor => (PACKED, 0x57, &[]),
            Opcode::Blend => (EXTENDED, 0x4b, &[mask << 4]),
        };
        self.vex(family, byte, [target, first], second, last);
    }

    pub fn load(&mut self, target: Register, place: Place) {
        self.vex(SCALAR, 0x10, [target, 0], Operand::Memory(place), &[]);
    }

    pub fn store(&mut self, place: Place, from: Register) {
        self.vex(SCALAR, 0x11, [from, 0], Operand::Memory(place), &[]);
    }

    fn copy(&mut self, target: Register, from: Register) {
        if target != from {
            self.vex(PACKED, 0x28, [target, 0], Operand::Register(from), &[]);
        }
    }

    /// No register may hold anything else. The result is in the first.
    pub fn call(&mut self, address: usize, pointer: Option<usize>, operands: &[Register]) {
        if let [a, b] = *operands {
            let spare = if a == 2 { 3 } else { 2 };
            [(spare, b), (0, a), (1, spare)].into_iter().for_each(|(target, from)| self.copy(target, from));
        } else {
            self.copy(0, operands[0]);
        }
        // mov rdi, pointer; mov rax, address; call rax
        pointer.inspect(|pointer| self.bytes.extend([0x48, 0xbf].into_iter().chain(pointer.to_le_bytes())));
        self.bytes.extend([0x48, 0xb8].into_iter().chain(address.to_le_bytes()).chain([0xff, 0xd0]));
        // The first four arguments come back from r12 to r15.
        (0..4).for_each(|k| self.bytes.extend([0x4c, 0x89, 0xe0 | k << 3 | ARGUMENTS[k as usize]]));
    }

    pub fn enter(&mut self, [a, b]: [Register; 2], is_less: bool) {
        // vucomisd b, a; then jbe or ja. NaN counts as "below or equal".
        self.vex(PACKED, 0x2e, [b, 0], Operand::Register(a), &[0x0f, if is_less { 0x86 } else { 0x87 }, 0, 0, 0, 0]);
        self.entered = self.bytes.len();
    }

    pub fn join(&mut self) {
        self.point(self.entered - 4, self.entered, self.bytes.len());
    }

    /// Sets a displacement, which counts from the `end` of its instruction.
    fn point(&mut self, at: usize, end: usize, target: usize) {
        let distance = i32::try_from(target - end).expect("the limits keep kernels small");
        self.bytes[at..at + 4].copy_from_slice(&distance.to_le_bytes());
    }

    /// The whole function, whose frame holds `frame` numbers.
    pub fn finish(mut self, frame: u32, literals: &[u64]) -> Vec<u8> {
        // An odd count keeps the stack aligned for calls. A wide instruction may read the one that is over.
        let size = 8 * ((frame + 1) | 1);
        let mut function = SAVE.to_vec();
        // sub register, -128
        ARGUMENTS.iter().for_each(|register| function.extend([0x48, 0x83, 0xe8 | register, -BIAS as u8]));
        (0..4).for_each(|k| function.extend([0x49, 0x89, 0xc4 | ARGUMENTS[k as usize] << 3 | k]));
        for grown in (0..size).step_by(PAGE as usize) {
            // sub rsp, bytes; mov [rsp], rax
            let bytes = PAGE.min(size - grown).to_le_bytes();
            function.extend([0x48, 0x81, 0xec].into_iter().chain(bytes).chain([0x48, 0x89, 0x04, 0x24]));
        }
        // lea rbp, [rsp + 128]; and at the end: add rsp, size
        function.extend([0x48, 0x8d, 0xac, 0x24].into_iter().chain(BIAS.to_le_bytes()));
        self.bytes.extend([0x48, 0x81, 0xc4].into_iter().chain(size.to_le_bytes()).chain(RETURN));

        let pool = (function.len() + self.bytes.len()).next_multiple_of(8) - function.len();
        self.bytes.resize(pool, 0);
        self.bytes.extend(literals.iter().chain([&0]).flat_map(|bits| bits.to_le_bytes()));
        for (at, end, number) in std::mem::take(&mut self.literal_reads) {
            self.point(at, end, pool + 8 * number as usize);
        }
        [function, self.bytes].concat()
    }
}
