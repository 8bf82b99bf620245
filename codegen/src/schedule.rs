//! Orders a kernel's nodes into statements, and cuts a long list of them into pieces.

use flatmech_dsl::graph::{Id, Node};

use crate::kernel::{Array, Kernel};
use crate::plan::{Plan, is_work};

/// A kernel with at most this many operations stays one function, and is inlined into the step.
const WHOLE: usize = 1500;
/// The operations in one piece of a longer kernel. The compiler's time grows faster than this does.
const PIECE: usize = 250;
/// The most operations nested in one expression.
const NESTED: usize = 12;

#[derive(Clone, Copy)]
pub enum Statement {
    Let(Id),
    Write(Array, usize, Id),
}

pub struct Schedule {
    pub pieces: Vec<Vec<Statement>>,
    /// For each node with a `let`: its number, and its piece.
    pub names: Vec<Option<(usize, usize)>>,
    /// For each node that a later piece reads: the field that carries it there.
    pub carried: Vec<Option<usize>>,
    pub fields: usize,
}

impl Schedule {
    /// `is_given` tells which nodes the kernel reads without computing them.
    pub fn new(plan: &Plan, kernel: &Kernel, is_given: impl Fn(Id) -> bool) -> Self {
        let list = &plan.nodes.list;
        let operands = |id: Id| list[id.index()].operands().filter(|&operand| !is_given(operand));
        // Depth first from each result, which keeps few values alive at a time.
        let (mut uses, mut order) = (vec![0_u32; list.len()], Vec::new());
        for &(array, index, root) in &kernel.writes {
            let mut pending = if is_given(root) { Vec::new() } else { vec![(root, false)] };
            while let Some((id, ready)) = pending.pop() {
                if ready {
                    order.push(Statement::Let(id));
                    continue;
                }
                // A sign costs nothing, so it is repeated at each use, which counts as a use of what it negates.
                let is_sign = !is_work(list[id.index()]);
                uses[id.index()] += 1;
                if uses[id.index()] == 1 || is_sign {
                    pending.extend((!is_sign).then_some((id, true)));
                    pending.extend(operands(id).rev().map(|operand| (operand, false)));
                }
            }
            order.push(Statement::Write(array, index, root));
        }

        let whole = order.len() <= WHOLE + kernel.writes.len();
        let mut schedule = Self {
            pieces: vec![Vec::new()],
            names: vec![None; list.len()],
            carried: vec![None; list.len()],
            fields: 0,
        };
        let (mut sizes, mut filled, mut count) = (vec![0; list.len()], 0, 0);
        for statement in order {
            let size_of = |id: Id| sizes[unsigned(list, id).index()];
            let size = match statement {
                Statement::Write(.., root) => size_of(root) + 1,
                Statement::Let(id) => 1 + operands(id).map(size_of).sum::<usize>(),
            };
            if let Statement::Let(id) = statement
                && uses[id.index()] == 1
                && size < NESTED
            {
                sizes[id.index()] = size;
                continue;
            }
            if filled >= PIECE && !whole {
                schedule.pieces.push(Vec::new());
                filled = 0;
            }
            let piece = schedule.pieces.len() - 1;
            if let Statement::Let(id) = statement {
                schedule.names[id.index()] = Some((count, piece));
                count += 1;
            }
            schedule.pieces[piece].push(statement);
            filled += size;
        }
        if !whole {
            schedule.assign_fields(list, is_given);
        }
        schedule
    }

    /// Gives each value that crosses pieces a field, reusing those of values no longer needed.
    fn assign_fields(&mut self, list: &[Node], is_given: impl Fn(Id) -> bool) {
        let mut last_use = vec![0; list.len()];
        for (piece, statements) in self.pieces.iter().enumerate() {
            let mut pending = Vec::new();
            for statement in statements {
                match *statement {
                    Statement::Let(id) => pending.extend(list[id.index()].operands()),
                    Statement::Write(.., root) => pending.push(root),
                }
            }
            while let Some(id) = pending.pop() {
                match self.names[id.index()] {
                    Some(_) => last_use[id.index()] = piece,
                    None if !is_given(id) => pending.extend(list[id.index()].operands()),
                    None => {}
                }
            }
        }
        let (mut free, mut released) = (Vec::new(), vec![Vec::new(); self.pieces.len()]);
        for (piece, statements) in self.pieces.iter().enumerate() {
            for statement in statements {
                if let Statement::Let(id) = *statement
                    && last_use[id.index()] > piece
                {
                    let field = free.pop().unwrap_or(self.fields);
                    self.fields = self.fields.max(field + 1);
                    self.carried[id.index()] = Some(field);
                    released[last_use[id.index()]].push(field);
                }
            }
            free.append(&mut released[piece]);
        }
    }
}

fn unsigned(list: &[Node], id: Id) -> Id {
    match list[id.index()] {
        Node::Unary(flatmech_dsl::Unary::Neg, inner) => inner,
        _ => id,
    }
}
