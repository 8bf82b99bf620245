//! Nests a kernel's nodes into Rust statements, and cuts a long list of them into pieces.

use flatmech_dsl::graph::{Id, Node};

use crate::kernel::Kernel;
use crate::order::{Block, Statement, places};
use crate::plan::{Plan, is_work};

/// The operations in one piece of a long kernel. The compiler's time grows faster than this does.
const PIECE: usize = 250;
/// The most operations nested in one expression.
const NESTED: usize = 12;

pub struct Schedule {
    pub pieces: Vec<Block>,
    /// For each node with a `let`: its number, and its piece.
    pub names: Vec<Option<(usize, usize)>>,
    /// For each node that a later piece reads: the field that carries it there.
    pub carried: Vec<Option<usize>>,
    pub fields: usize,
}

impl Schedule {
    /// `is_given` tells which nodes the kernel reads without computing them.
    pub fn new(plan: &Plan, kernel: &Kernel, is_given: impl Fn(Id) -> bool) -> Self {
        let (list, is_long) = (&plan.nodes.list, plan.is_long(kernel));
        let blocks = kernel.blocks(list, &is_given, is_long);
        let is_nested = nested(list, &blocks);
        let (mut pieces, mut names) = (Vec::<Block>::new(), vec![None; list.len()]);
        let (mut sizes, mut filled, mut count) = (vec![0; list.len()], 0, 0);
        for Block { guard, statements } in blocks {
            for statement in statements {
                let size_of = |id: Id| sizes[unsigned(list, id).index()];
                let size = match statement {
                    Statement::Write(.., root) => size_of(root) + 1,
                    // A sign costs nothing, so it is repeated at each use.
                    Statement::Compute(id) if !is_work(list[id.index()]) => continue,
                    Statement::Compute(id) => 1 + list[id.index()].operands().map(size_of).sum::<usize>(),
                };
                if let Statement::Compute(id) = statement
                    && is_nested[id.index()]
                    && size < NESTED
                {
                    sizes[id.index()] = size;
                    continue;
                }
                if pieces.last().is_none_or(|last| last.guard != guard || is_long && filled >= PIECE) {
                    pieces.push(Block { guard, statements: Vec::new() });
                    filled = 0;
                }
                let piece = pieces.len() - 1;
                if let Statement::Compute(id) = statement {
                    names[id.index()] = Some((count, piece));
                    count += 1;
                }
                pieces[piece].statements.push(statement);
                filled += size;
            }
        }
        pieces.resize(pieces.len().max(1), Block::default());
        let (carried, fields) = places(list.len(), &pieces, |piece, read| {
            let mut pending: Vec<Id> = piece.operands(list).collect();
            while let Some(id) = pending.pop() {
                match names[id.index()] {
                    Some(_) => read(id),
                    None if !is_given(id) => pending.extend(list[id.index()].operands()),
                    None => {}
                }
            }
        });
        Self { pieces, names, carried, fields }
    }
}

/// Which nodes need no name: those that are read once, under the same guard.
fn nested(list: &[Node], blocks: &[Block]) -> Vec<bool> {
    let (mut uses, mut guards) = (vec![0_u32; list.len()], vec![None; list.len()]);
    for Block { guard, statements } in blocks {
        guard.iter().flat_map(|guard| guard.compared).for_each(|id| uses[unsigned(list, id).index()] += 2);
        for statement in statements {
            let read: Vec<Id> = match *statement {
                Statement::Compute(id) if !is_work(list[id.index()]) => continue,
                Statement::Compute(id) => {
                    guards[id.index()] = *guard;
                    list[id.index()].operands().collect()
                }
                Statement::Write(.., root) => vec![root],
            };
            for id in read.into_iter().map(|id| unsigned(list, id)) {
                uses[id.index()] += if guards[id.index()] == *guard { 1 } else { 2 };
            }
        }
    }
    uses.into_iter().map(|uses| uses == 1).collect()
}

fn unsigned(list: &[Node], id: Id) -> Id {
    match list[id.index()] {
        Node::Unary(flatmech_dsl::Unary::Neg, inner) => inner,
        _ => id,
    }
}
