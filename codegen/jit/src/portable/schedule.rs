//! Cuts a kernel's statements into pieces, and says which values wait in the stack frame.
//!
//! The register allocator's time grows with the square of the number of values that are alive at once. So the order is
//! cut into short pieces, and a value reaches a later piece through memory.

use flatmech_codegen::{Block, Kernel, Plan, Statement, places};
use flatmech_dsl::graph::{Id, Node};
use flatmech_dsl::{Binary, Unary};

/// The most operations in a piece.
const PIECE: usize = 200;

fn is_call(node: Node) -> bool {
    match node {
        Node::Unary(op, _) => !matches!(op, Unary::Neg | Unary::Abs | Unary::Sqrt),
        Node::Binary(op, ..) => matches!(op, Binary::Pow | Binary::Atan2),
        _ => matches!(node, Node::Lookup(..)),
    }
}

pub struct Schedule {
    pub pieces: Vec<Block>,
    /// For each node that a later piece reads, its place in the frame.
    pub places: Vec<Option<usize>>,
    pub frame: usize,
}

impl Schedule {
    /// `is_given` tells which nodes the kernel reads without computing them.
    pub fn new(plan: &Plan, kernel: &Kernel, is_given: impl Fn(Id) -> bool) -> Self {
        let (list, mut pieces) = (&plan.nodes.list, Vec::new());
        // No register outlives a call.
        let ends_piece =
            |statement: &Statement| matches!(statement, Statement::Compute(id) if is_call(list[id.index()]));
        for Block { guard, statements } in kernel.blocks(list, is_given, plan.is_long(kernel)) {
            let short = statements.split_inclusive(ends_piece).flat_map(|run| run.chunks(PIECE));
            pieces.extend(short.map(|statements| Block { guard, statements: statements.to_vec() }));
        }
        let (places, frame) = places(list.len(), &pieces, |piece, read| piece.operands(list).for_each(read));
        Self { pieces, places, frame }
    }
}
