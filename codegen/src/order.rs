//! The order in which a kernel computes its nodes, and the work that it may skip.
//!
//! A choice reads both of its branches. Where much work serves only the branches of one test, as for two solids that
//! are apart, it becomes a block that runs only if that test needs it. The choice then drops whatever stands in its place.

use std::collections::BTreeMap;

use flatmech_dsl::graph::{Id, Node};

use crate::kernel::{Array, Kernel, KernelKind};
use crate::plan::is_work;

/// Less work than this is done anyway. A block costs a jump, and passes its values on through memory.
const WORTH_SKIPPING: usize = 150;

/// One step of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Statement {
    /// Works out a node.
    Compute(Id),
    /// Puts a node in its place in an array.
    Write(Array, usize, Id),
}

/// The condition that the first of two nodes is less than the second, or that it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    /// The nodes.
    pub compared: [Id; 2],
    /// The answer on which the block runs.
    pub is_less: bool,
}

/// Statements that run together.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Without one, they always run.
    pub guard: Option<Guard>,
    /// In order.
    pub statements: Vec<Statement>,
}

/// For each of the `needed` nodes, the outermost test without which nothing reads it.
fn guards(list: &[Node], needed: &[Id], kernel: &Kernel) -> Vec<Option<Guard>> {
    let (mut guards, mut is_read) = (vec![None; list.len()], vec![false; list.len()]);
    kernel.writes.iter().for_each(|write| is_read[write.2.index()] = true);
    let mut work = BTreeMap::new();
    for id in needed.iter().rev() {
        let (node, own) = (list[id.index()], guards[id.index()]);
        for (place, operand) in node.operands().enumerate() {
            let guard = match node {
                Node::IfLess([a, b, ..]) if place >= 2 => own.or(Some(Guard { compared: [a, b], is_less: place == 2 })),
                _ => own,
            };
            let agrees = !std::mem::replace(&mut is_read[operand.index()], true) || guards[operand.index()] == guard;
            guards[operand.index()] = guard.filter(|_| agrees);
        }
        own.into_iter().for_each(|guard| *work.entry(guard).or_insert(0) += usize::from(is_work(node)));
    }
    let is_worthwhile = |guard: &Guard| work.get(guard).is_some_and(|&work| work >= WORTH_SKIPPING);
    guards.into_iter().map(|guard| guard.filter(is_worthwhile)).collect()
}

/// The nodes under `roots` that `enters` lets in, depth first, which keeps few values alive at a time.
fn depth_first(list: &[Node], roots: &[Id], mut enters: impl FnMut(Id) -> bool) -> Vec<Id> {
    let (mut order, mut pending) = (Vec::new(), Vec::from_iter(roots.iter().rev().map(|&root| (root, false))));
    while let Some((id, has_operands)) = pending.pop() {
        if has_operands {
            order.push(id);
        } else if enters(id) {
            pending.push((id, true));
            pending.extend(list[id.index()].operands().rev().map(|operand| (operand, false)));
        }
    }
    order
}

enum Task {
    Visit(Id),
    Compute(Id),
    Run(Guard, Vec<Id>),
}

impl Kernel {
    /// Its statements. `is_given` tells which nodes it reads without computing them. It has guards only if `may_skip`.
    pub fn blocks(&self, list: &[Node], is_given: impl Fn(Id) -> bool, may_skip: bool) -> Vec<Block> {
        let (roots, mut is_due) = (Vec::from_iter(self.writes.iter().map(|write| write.2)), vec![false; list.len()]);
        let order = depth_first(list, &roots, |id| !is_given(id) && !std::mem::replace(&mut is_due[id.index()], true));
        let is_in_place = self.kind == KernelKind::InPlace;
        let guards = if may_skip && !is_in_place { guards(list, &order, self) } else { vec![None; list.len()] };

        // What a block hands out may come back under the same guard. So its nodes are grouped by how many blocks lie before them.
        let (mut stages, mut groups) = (vec![0; list.len()], BTreeMap::<_, Vec<Id>>::new());
        let inputs =
            |id: Id| list[id.index()].operands().chain(guards[id.index()].into_iter().flat_map(|it| it.compared));
        for &id in &order {
            let leaves_block = |input: Id| guards[input.index()].is_some_and(|it| Some(it) != guards[id.index()]);
            let after =
                inputs(id).map(|input| stages[input.index()] + usize::from(!is_given(input) && leaves_block(input)));
            stages[id.index()] = after.max().unwrap_or(0);
            guards[id.index()]
                .into_iter()
                .for_each(|guard| groups.entry((guard, stages[id.index()])).or_default().push(id));
        }

        let mut blocks = vec![Block::default()];
        for &(array, index, root) in &self.writes {
            let mut pending = vec![Task::Visit(root)];
            while let Some(task) = pending.pop() {
                match task {
                    Task::Visit(id) if !std::mem::take(&mut is_due[id.index()]) => {}
                    Task::Visit(id) => {
                        let members = match guards[id.index()] {
                            Some(guard) => {
                                let members = groups.remove(&(guard, stages[id.index()])).unwrap_or_default();
                                members.iter().for_each(|member| is_due[member.index()] = false);
                                pending.push(Task::Run(guard, members.clone()));
                                members
                            }
                            None => {
                                pending.push(Task::Compute(id));
                                vec![id]
                            }
                        };
                        pending.extend(members.into_iter().flat_map(inputs).rev().map(Task::Visit));
                    }
                    Task::Compute(id) => append(&mut blocks, Statement::Compute(id)),
                    Task::Run(guard, members) => {
                        let statements = members.into_iter().map(Statement::Compute).collect();
                        blocks.extend([Block { guard: Some(guard), statements }, Block::default()]);
                    }
                }
            }
            append(&mut blocks, Statement::Write(array, index, root));
        }
        if is_in_place {
            blocks[0].statements = reads_first(list, &blocks[0].statements);
        }
        blocks
    }
}

/// Puts off each write until nothing more reads what it replaces.
fn reads_first(list: &[Node], statements: &[Statement]) -> Vec<Statement> {
    let places_read = |statement: Statement| {
        statement.operands(list).into_iter().filter_map(|id| match list[id.index()] {
            Node::Leaf(number) => Some(Array::of_leaf(number)),
            _ => None,
        })
    };
    let (mut readers, mut waiting, mut ordered) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    statements.iter().flat_map(|&it| places_read(it)).for_each(|place| *readers.entry(place).or_insert(0) += 1);
    for &statement in statements {
        let mut due = vec![statement];
        while let Some(statement) = due.pop() {
            if let Statement::Write(array, index, _) = statement
                && readers.get(&(array, index)).is_some_and(|&count| count > 0)
            {
                waiting.insert((array, index), statement);
                continue;
            }
            ordered.push(statement);
            for place in places_read(statement) {
                readers.entry(place).and_modify(|count| *count -= 1);
                due.extend(waiting.remove(&place));
            }
        }
    }
    assert!(waiting.is_empty(), "no kernel swaps two places");
    ordered
}

impl Statement {
    fn operands(self, list: &[Node]) -> Vec<Id> {
        match self {
            Self::Compute(id) => list[id.index()].operands().collect(),
            Self::Write(.., root) => vec![root],
        }
    }
}

fn append(blocks: &mut [Block], statement: Statement) {
    blocks.last_mut().into_iter().for_each(|block| block.statements.push(statement));
}

/// Gives each value that crosses `pieces` a place in memory, and reuses the places of those no longer needed.
/// `reads` hands over the computed nodes that a piece reads. Gives each node's place, and the number of places.
pub fn places(
    nodes: usize,
    pieces: &[Block],
    reads: impl Fn(&Block, &mut dyn FnMut(Id)),
) -> (Vec<Option<usize>>, usize) {
    let mut last_use = vec![0; nodes];
    for (index, piece) in pieces.iter().enumerate() {
        reads(piece, &mut |id| last_use[id.index()] = index);
    }
    let (mut places, mut count) = (vec![None; nodes], 0);
    let (mut free, mut released) = (Vec::new(), vec![Vec::new(); pieces.len()]);
    for (index, piece) in pieces.iter().enumerate() {
        for statement in &piece.statements {
            if let Statement::Compute(id) = *statement
                && last_use[id.index()] > index
            {
                let place = free.pop().unwrap_or(count);
                (places[id.index()], count) = (Some(place), count.max(place + 1));
                released[last_use[id.index()]].push(place);
            }
        }
        free.append(&mut released[index]);
    }
    (places, count)
}

impl Block {
    /// The nodes that its guard and its statements read directly.
    pub fn operands<'a>(&'a self, list: &'a [Node]) -> impl Iterator<Item = Id> + 'a {
        let read = |statement: &Statement| statement.operands(list);
        self.guard.into_iter().flat_map(|guard| guard.compared).chain(self.statements.iter().flat_map(read))
    }
}
