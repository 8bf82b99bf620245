//! Writes a kernel as Rust. The arithmetic is built as text, which is several times quicker than tokens.

use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Lookup, Unary};

use crate::kernel::{Array, Kernel, KernelKind};
use crate::order::{Guard, Statement};
use crate::plan::Plan;
use crate::schedule::Schedule;

pub fn array_name(array: Array) -> &'static str {
    ["x", "j", "f", "b", "k", "y"][array as usize]
}

pub fn literal(value: f64) -> String {
    match value {
        _ if value.is_finite() => format!("{value:?}"),
        _ if value.is_nan() => "f64::NAN".to_owned(),
        _ => format!("{}f64::INFINITY", if value < 0.0 { "-" } else { "" }),
    }
}

/// The data that the kernels look up.
pub fn lookup_data(plan: &Plan) -> String {
    let declare = |(number, lookup): (usize, &Lookup)| {
        let values: String = lookup.data().iter().map(|value| literal(*value) + ",").collect();
        format!("static DATA{number}: [f64; {}] = [{values}];", lookup.data().len())
    };
    plan.nodes.lookups.iter().enumerate().map(declare).collect()
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Atom,
}

pub struct Writer<'p> {
    plan: &'p Plan,
    schedule: Schedule,
    /// Whether hoisted nodes are read from their slots.
    reads_constants: bool,
    lanes: bool,
    piece: usize,
    text: String,
}

impl<'p> Writer<'p> {
    /// The functions of one kernel. `point` is the length of a point.
    pub fn kernel(plan: &'p Plan, kernel: &Kernel, point: usize, lanes: bool) -> String {
        let (name, reads_constants) = (kernel.kind.name(), kernel.kind != KernelKind::Prepare);
        let mut given = vec![false; plan.nodes.list.len()];
        plan.constants.keys().for_each(|id| given[id.index()] = reads_constants);
        let is_given =
            |id: Id| given[id.index()] || matches!(plan.nodes.list[id.index()], Node::Literal(_) | Node::Leaf(_));
        let mut writer = Self {
            plan,
            schedule: Schedule::new(plan, kernel, is_given),
            reads_constants,
            lanes,
            piece: 0,
            text: String::new(),
        };

        let scalar = if lanes { "Lanes" } else { "f64" };
        let lengths = plan.lengths(kernel, point);
        let declare = |&(array, written): &(Array, bool)| {
            format!(
                "{}: &{}[{scalar}; {}]",
                array_name(array),
                if written { "mut " } else { "" },
                lengths[array as usize]
            )
        };
        let parameters = kernel.kind.signature().iter().map(declare).collect::<Vec<_>>().join(", ");
        let pieces = writer.schedule.pieces.len();
        if pieces == 1 {
            let inline = if kernel.kind.is_hot() { "always" } else { "never" };
            writer.function(&format!("#[inline({inline})] pub fn {name}({parameters})"), 0);
            return writer.text;
        }
        let arguments =
            kernel.kind.signature().iter().map(|parameter| array_name(parameter.0)).collect::<Vec<_>>().join(", ");
        writer.text = format!("#[inline(never)] pub fn {name}({parameters}) {{ let s = &mut {{ {name}::ZERO }};");
        writer.call_pieces(name, &arguments);
        let fields = |public: &str, value: &str| {
            (0..writer.schedule.fields).map(|field| format!("{public} c{field}: {value},")).collect::<String>()
        };
        let zero = if lanes { "Lanes::ZERO" } else { "0.0" };
        writer.text += &format!(
            "}} mod {name} {{ use super::*; pub struct Carried {{ {} }} pub const ZERO: Carried = Carried {{ {} }};",
            fields("pub", scalar),
            fields("", zero)
        );
        let (dispatcher, end) = match plan.is_in_usual_step(kernel.kind) && !lanes {
            true => {
                let count = kernel.kind.signature().len() + 1;
                (format!("{{ dispatch{count}({arguments}, s, #[inline(always)] |{arguments}, s|"), ") }")
            }
            false => (String::new(), ""),
        };
        for piece in 0..pieces {
            // A module is the compiler's unit of parallel work.
            let header = format!(
                "mod piece{piece} {{ use super::*; #[inline(never)] pub fn part{piece}({parameters}, s: &mut Carried) {dispatcher}"
            );
            writer.function(&header, piece);
            writer.text += &format!("{end} }} pub use piece{piece}::part{piece};");
        }
        writer.text + "}"
    }

    /// Calls each piece in turn, unless its guard says that nothing will use it.
    fn call_pieces(&mut self, name: &str, arguments: &str) {
        let guards: Vec<_> = self.schedule.pieces.iter().map(|piece| piece.guard).enumerate().collect();
        self.piece = guards.len();
        for run in guards.chunk_by(|one, next| one.1 == next.1) {
            if let Some(Guard { compared, is_less }) = run[0].1 {
                self.text += "if ";
                self.call(if is_less { "any_less" } else { "any_not_less" }, &compared);
            }
            let calls: String = run.iter().map(|(piece, _)| format!("{name}::part{piece}({arguments}, s);")).collect();
            self.text += &if run[0].1.is_some() { format!("{{ {calls} }}") } else { calls };
        }
    }

    fn function(&mut self, header: &str, piece: usize) {
        self.piece = piece;
        self.text += header;
        self.text += " {\n";
        for statement in std::mem::take(&mut self.schedule.pieces[piece].statements) {
            match statement {
                Statement::Write(array, index, root) => {
                    self.slot(array, index);
                    self.text += " = ";
                    self.value(root, Binding::Sum);
                }
                Statement::Compute(id) => {
                    self.text += "let ";
                    self.value(id, Binding::Sum);
                    self.text += " = ";
                    self.operation(id, Binding::Sum);
                    if let Some(field) = self.schedule.carried[id.index()] {
                        self.text += &format!("; s.c{field} = ");
                        self.value(id, Binding::Sum);
                    }
                }
            }
            self.text += ";\n";
        }
        self.text += "}\n";
    }

    fn slot(&mut self, array: Array, index: usize) {
        self.text += &format!("{}[{index}]", array_name(array));
    }

    /// A node by its name if it has one, and else spelled out.
    fn value(&mut self, id: Id, context: Binding) {
        let constant = if self.reads_constants && self.plan.nodes.reads[id.index()].is_fixed() {
            self.plan.constants.get(&id)
        } else {
            None
        };
        match (constant, self.schedule.names[id.index()], self.schedule.carried[id.index()]) {
            (Some(&slot), ..) => self.slot(Array::Constants, slot),
            (_, Some((_, piece)), Some(field)) if piece != self.piece => self.text += &format!("s.c{field}"),
            (_, Some((number, _)), _) => self.text += &format!("v{number}"),
            _ => self.operation(id, context),
        }
    }

    fn operation(&mut self, id: Id, context: Binding) {
        match self.plan.nodes.list[id.index()] {
            Node::Literal(bits) if self.lanes => {
                self.text += &format!("Lanes::splat({})", literal(f64::from_bits(bits)))
            }
            Node::Literal(bits) => self.text += &literal(f64::from_bits(bits)),
            Node::Leaf(number) => {
                let (array, index) = Array::of_leaf(number);
                self.slot(array, index);
            }
            Node::Unary(Unary::Neg, a) => {
                self.text += "-";
                self.value(a, Binding::Atom);
            }
            Node::Unary(op, a) => self.call(&format!("{op:?}").to_lowercase(), &[a]),
            Node::Binary(op @ (Binary::Pow | Binary::Atan2), a, b) => {
                self.call(&format!("{op:?}").to_lowercase(), &[a, b])
            }
            Node::IfLess(operands) => self.call("if_less", &operands),
            Node::Lookup(number, a) => {
                self.text += &format!("{}(&DATA{number}, ", self.plan.nodes.lookups[number as usize].name());
                self.value(a, Binding::Sum);
                self.text += ")";
            }
            Node::Binary(op, a, b) => {
                let (symbol, own, right) = match op {
                    Binary::Add => (" + ", Binding::Sum, Binding::Product),
                    Binary::Sub => (" - ", Binding::Sum, Binding::Product),
                    Binary::Mul => (" * ", Binding::Product, Binding::Atom),
                    _ => (" / ", Binding::Product, Binding::Atom),
                };
                self.text += if own < context { "(" } else { "" };
                self.value(a, own);
                self.text += symbol;
                self.value(b, right);
                self.text += if own < context { ")" } else { "" };
            }
        }
    }

    fn call(&mut self, function: &str, arguments: &[Id]) {
        self.text += function;
        for (index, &argument) in arguments.iter().enumerate() {
            self.text += if index == 0 { "(" } else { ", " };
            self.value(argument, Binding::Sum);
        }
        self.text += ")";
    }
}
