//! Orders a kernel's nodes, and says which values wait in the stack frame.
//!
//! The register allocator's time grows with the square of the number of values that are alive at once. So the order is
//! cut into short pieces, and a value reaches a later piece through memory.

use flatmech_codegen::{Array, Kernel, Plan};
use flatmech_dsl::graph::{Id, Node};

use crate::translate::is_call;

/// The most operations in a piece.
const PIECE: usize = 200;

#[derive(Clone, Copy)]
pub enum Statement {
    Compute(Id),
    Write(Array, usize, Id),
}

pub struct Schedule {
    pub pieces: Vec<Vec<Statement>>,
    /// For each node that a later piece reads, its place in the frame.
    pub places: Vec<Option<usize>>,
    pub frame: usize,
}

impl Schedule {
    /// `is_given` tells which nodes the kernel reads without computing them.
    pub fn new(plan: &Plan, kernel: &Kernel, is_given: impl Fn(Id) -> bool) -> Self {
        let list = &plan.nodes.list;
        let (mut pieces, mut is_due) = (vec![Vec::new()], vec![false; list.len()]);
        let mut last_use = vec![0; list.len()];
        let mut add = |statement: Statement, node: Option<Node>| {
            let piece = pieces.len() - 1;
            match statement {
                Statement::Compute(id) => {
                    list[id.index()].operands().for_each(|operand| last_use[operand.index()] = piece)
                }
                Statement::Write(.., root) => last_use[root.index()] = piece,
            }
            pieces[piece].push(statement);
            // No register outlives a call.
            if pieces[piece].len() >= PIECE || node.is_some_and(is_call) {
                pieces.push(Vec::new());
            }
        };
        // Depth first from each result, which keeps few values alive at a time.
        for &(array, index, root) in &kernel.writes {
            let mut pending = vec![(root, false)];
            while let Some((id, has_operands)) = pending.pop() {
                if has_operands {
                    add(Statement::Compute(id), Some(list[id.index()]));
                } else if !is_given(id) && !std::mem::replace(&mut is_due[id.index()], true) {
                    pending.push((id, true));
                    pending.extend(list[id.index()].operands().rev().map(|operand| (operand, false)));
                }
            }
            add(Statement::Write(array, index, root), None);
        }

        let (mut places, mut frame) = (vec![None; list.len()], 0);
        let (mut free, mut released) = (Vec::new(), vec![Vec::new(); pieces.len()]);
        for (piece, statements) in pieces.iter().enumerate() {
            for statement in statements {
                if let Statement::Compute(id) = *statement
                    && last_use[id.index()] > piece
                {
                    let place = free.pop().unwrap_or(frame);
                    (places[id.index()], frame) = (Some(place), frame.max(place + 1));
                    released[last_use[id.index()]].push(place);
                }
            }
            free.append(&mut released[piece]);
        }
        Self { pieces, places, frame }
    }
}
