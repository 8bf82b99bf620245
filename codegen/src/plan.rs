//! The arithmetic of each generated function, as nodes of one graph.

use std::collections::BTreeMap;
use std::fmt;

use flatmech_dsl::graph::{Graph, Id, Node, Nodes, Reads};
use flatmech_dsl::{Equations, Model, Scalar, Term, Unary, limits, seeds};
use flatmech_layout::{Description, Query};

use crate::derivative::{Sparse, differentiate};
use crate::kernel::{Array, Kernel, KernelKind};
use crate::local::{self, Local};

/// A kernel with at most this many operations stays one function without jumps, and may be inlined into the step.
const WHOLE: usize = 1500;

/// The model's code would be too large to compile.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

impl TooLarge {
    pub(crate) fn check(graph: &Graph) -> Result<(), Self> {
        if graph.nodes().list.len() > limits::OPERATIONS { Err(Self) } else { Ok(()) }
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the generated code would need more than {} operations; a long chain costs far more than branches",
            limits::OPERATIONS
        )
    }
}

impl std::error::Error for TooLarge {}

/// Everything that the generator computes for a model.
pub struct Plan {
    /// The graph.
    pub nodes: Nodes,
    /// The functions. The first is `prepare`.
    pub kernels: Vec<Kernel>,
    /// The row and column of each of the Jacobian's entries.
    pub pattern: Vec<(usize, usize)>,
    /// The slot of each hoisted node.
    pub constants: BTreeMap<Id, usize>,
    /// The length of the array of factors.
    pub factors: usize,
    /// The independent coordinates of the kernel `local`, if there is one.
    pub independent: Option<Vec<usize>>,
}

pub(crate) struct Builder<'g> {
    pub graph: &'g Graph,
    pub description: &'g Description,
    pub point: Vec<Term<'g>>,
    pub kernels: Vec<Kernel>,
}

impl Plan {
    /// Works out every kernel of a model.
    pub fn new(model: &Model) -> Result<Self, TooLarge> {
        let (graph, description) = (Graph::default(), &model.description);
        let layout = &description.layout;
        let mut builder = Builder::new(&graph, description);
        let mut equations = Equations::new(model);
        let rows = builder.residual(model, &mut equations);
        builder.add(KernelKind::Evaluate, &rows, 0);

        let compliances: Vec<Term<'_>> = model.compliances.iter().map(|&id| equations.value(id)).collect();
        let entries = builder.tangent(&rows)?;
        builder.linearise(model, &rows, &entries)?;
        let factors = builder.factor_and_solve(&entries, &compliances)?;
        let pattern = entries.iter().map(|&(column, row, _)| (row, column)).collect();
        if layout.needs_partials() {
            builder.partials(&rows)?;
        }
        for query in Query::ALL {
            let mut answer = vec![Term::zero(); layout.answer(query)];
            equations.run(model, model.program(query), &builder.point, &mut answer);
            builder.add(KernelKind::Query(query), &answer, 0);
        }
        let independent = if layout.sensors > 0 { builder.filter(model, &mut equations, rows)? } else { None };
        Ok(Self { pattern, factors, independent, ..Self::of(builder) })
    }

    /// The kernels that have been built, after one that prepares their constants.
    pub(crate) fn of(Builder { graph, mut kernels, .. }: Builder<'_>) -> Self {
        let nodes = graph.nodes().clone();
        let constants = hoist(&nodes, &kernels);
        let writes = constants.iter().map(|(&id, &slot)| (Array::Constants, slot, id)).collect();
        kernels.insert(0, Kernel { kind: KernelKind::Prepare, writes, lengths: [0, 0] });
        Self { nodes, kernels, pattern: Vec::new(), constants, factors: 0, independent: None }
    }

    /// The kernel of this kind, if the model has one.
    pub fn kernel(&self, kind: KernelKind) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.kind == kind)
    }

    /// For each coordinate, whether it turns and shifts nothing that the tangent reads. A law may still read a
    /// wheel's or a drum's angle. That is like any other change in a law, which shows in the iterations.
    pub fn neutral_coordinates(&self, description: &Description) -> Vec<bool> {
        let (layout, moved) = (&description.layout, seeds(description, &vec![0.0; description.layout.point()]));
        let writes = self.kernel(KernelKind::Linearise).into_iter().flat_map(|kernel| &kernel.writes);
        let entries: Vec<_> = writes.filter(|write| write.0 == Array::Entries).collect();
        let is_angle = |slot: usize| description.hinges.iter().any(|hinge| layout.positions().start + hinge == slot);
        let mut neutral = vec![true; layout.partial_columns()];
        for of_constraints in [false, true] {
            let own =
                entries.iter().filter(|it| layout.closure_rows().contains(&self.pattern[it.1].0) == of_constraints);
            for id in self.nodes.needed_by(own.map(|write| write.2)) {
                if let Node::Leaf(number) = self.nodes.list[id.index()]
                    && (of_constraints || !is_angle(Array::of_leaf(number).1))
                {
                    moved[Array::of_leaf(number).1].iter().for_each(|&(column, _)| neutral[column] = false);
                }
            }
        }
        neutral[layout.by_positions()].to_vec()
    }

    /// The length of each [`Array`] that a kernel takes. `point` is the length of a point.
    pub fn lengths(&self, kernel: &Kernel, point: usize) -> [usize; Array::COUNT] {
        [point, self.pattern.len(), self.factors, kernel.lengths[0], self.constants.len(), kernel.lengths[1]]
    }

    /// The operations in one more Newton iteration, and in one more tangent.
    pub fn costs(&self) -> [usize; 2] {
        let tangent = self.kernel(KernelKind::Approximate).map_or(KernelKind::Linearise, |lean| lean.kind);
        let [evaluate, linearise, factor, solve] =
            [KernelKind::Evaluate, tangent, KernelKind::Factor, KernelKind::Solve].map(|kind| self.operations(kind));
        [evaluate + solve, linearise - evaluate + factor]
    }

    /// Whether the steps spend their time in a kernel.
    pub(crate) fn is_in_usual_step(&self, kind: KernelKind) -> bool {
        kind.is_hot() && (kind != KernelKind::Linearise || self.kernel(KernelKind::Approximate).is_none())
    }

    /// Whether a kernel is cut into pieces, some of which it may skip.
    pub fn is_long(&self, kernel: &Kernel) -> bool {
        operations(&self.nodes, kernel) > WHOLE
    }

    /// How many operations a kernel takes, counting neither signs nor what is hoisted.
    pub fn operations(&self, kind: KernelKind) -> usize {
        self.kernel(kind).map_or(0, |kernel| operations(&self.nodes, kernel))
    }
}

pub(crate) fn operations(nodes: &Nodes, kernel: &Kernel) -> usize {
    let is_own = |id: &Id| nodes.reads[id.index()].is_fixed() == (kernel.kind == KernelKind::Prepare);
    let needed = nodes.needed_by(kernel.writes.iter().map(|write| write.2));
    needed.into_iter().filter(|id| is_work(nodes.list[id.index()]) && is_own(id)).count()
}

pub(crate) fn is_work(node: Node) -> bool {
    !matches!(node, Node::Literal(_) | Node::Leaf(_) | Node::Unary(Unary::Neg, _))
}

/// Gives a slot to each fixed node that a varying one, or a result, reads.
fn hoist(nodes: &Nodes, kernels: &[Kernel]) -> BTreeMap<Id, usize> {
    let roots = || kernels.iter().flat_map(|kernel| kernel.writes.iter().map(|write| write.2));
    let is_fixed = |id: &Id| nodes.reads[id.index()].is_fixed();
    let varying = nodes.needed_by(roots()).into_iter().filter(|id| !is_fixed(id));
    let read = varying.flat_map(|id| nodes.list[id.index()].operands()).chain(roots()).filter(is_fixed);
    let unsigned = read.map(|id| if let Node::Unary(Unary::Neg, inner) = nodes.list[id.index()] { inner } else { id });
    let mut constants: BTreeMap<Id, usize> =
        unsigned.filter(|id| is_work(nodes.list[id.index()])).map(|id| (id, 0)).collect();
    constants.values_mut().enumerate().for_each(|(index, slot)| *slot = index);
    constants
}

impl<'g> Builder<'g> {
    pub fn new(graph: &'g Graph, description: &'g Description) -> Self {
        let reads = |slot| if slot < description.layout.time() { Reads::PARAM } else { Reads::STATE };
        let point = (0..description.layout.point()).map(|slot| graph.leaf(Array::Point.leaf(slot), reads(slot)));
        Self { graph, description, point: point.collect(), kernels: Vec::new() }
    }

    pub fn read(&self, array: Array, index: usize) -> Term<'g> {
        self.graph.leaf(array.leaf(index), Reads::STATE)
    }

    pub fn writes(&self, array: Array, terms: &[Term<'g>]) -> Vec<(Array, usize, Id)> {
        terms.iter().enumerate().map(|(index, term)| (array, index, self.graph.id(*term))).collect()
    }

    pub fn add(&mut self, kind: KernelKind, results: &[Term<'g>], given: usize) {
        let writes = self.writes(Array::Result, results);
        self.kernels.push(Kernel { kind, writes, lengths: [given, results.len()] });
    }

    pub fn differentiate(&self, rows: &[Term<'g>], seeds: &[Sparse<'g>]) -> Result<Vec<Sparse<'g>>, TooLarge> {
        differentiate(self.graph, rows, |number| seeds[Array::of_leaf(number).1].clone())
    }

    /// Prepares the equations, and gives their rows at the point.
    pub fn residual(&self, model: &Model, equations: &mut Equations<Term<'g>>) -> Vec<Term<'g>> {
        equations.prepare(model, &self.point);
        let mut rows = vec![Term::zero(); self.description.layout.rows()];
        equations.evaluate(model, &self.point, &mut rows);
        rows
    }

    /// Every row's derivative by every part of the point. Entries that are always zero are not written.
    fn partials(&mut self, rows: &[Term<'g>]) -> Result<(), TooLarge> {
        let width = self.description.layout.partial_columns();
        let partials = self.differentiate(rows, &seeds(self.description, &self.point))?;
        self.add_sparse(KernelKind::Partials, by_columns(&partials, width), rows.len() * width);
        Ok(())
    }

    fn add_sparse(&mut self, kind: KernelKind, entries: Sparse<'g>, length: usize) {
        let writes = entries.into_iter().map(|(index, term)| (Array::Result, index, self.graph.id(term))).collect();
        self.kernels.push(Kernel { kind, writes, lengths: [0, length] });
    }

    /// Adds the sensors and the outputs to the rows. Gives the sensors' readings and noises.
    fn append_signals(
        &self,
        model: &Model,
        equations: &mut Equations<Term<'g>>,
        rows: &mut Vec<Term<'g>>,
    ) -> Vec<Term<'g>> {
        let layout = &self.description.layout;
        let (mut sensors, mut outputs) = (vec![Term::zero(); 2 * layout.sensors], vec![Term::zero(); layout.outputs]);
        equations.run(model, model.program(Query::Sensors), &self.point, &mut sensors);
        equations.run(model, model.program(Query::Outputs), &self.point, &mut outputs);
        rows.extend(sensors[..layout.sensors].iter().chain(&outputs));
        sensors
    }

    /// The kernels of a model with sensors. Gives the independent coordinates of its local model.
    fn filter(
        &mut self,
        model: &Model,
        equations: &mut Equations<Term<'g>>,
        mut rows: Vec<Term<'g>>,
    ) -> Result<Option<Vec<usize>>, TooLarge> {
        let (description, layout) = (self.description, &self.description.layout);
        let (reduced, sensors) = (layout.filter(layout.constraints), self.append_signals(model, equations, &mut rows));
        let mut seeds = seeds(description, &self.point);
        for (column, estimated) in (layout.partial_columns()..).zip(description.estimated.iter()) {
            seeds[estimated.param] = vec![(column, Term::one())];
        }
        let slopes = self.differentiate(&rows, &seeds)?;
        let mut entries = by_columns(&slopes, reduced.slope_columns());
        entries.extend(reduced.sensor_values().zip(sensors.iter().copied()));
        self.add_sparse(KernelKind::Slopes, entries, reduced.sensor_values().end);

        let Some(independent) = local::independent(self.graph, description, &slopes) else { return Ok(None) };
        let entries =
            Local::new(self.graph, description, &slopes, &independent)?.entries(&self.point, &sensors, &independent);
        TooLarge::check(self.graph)?;
        self.add_sparse(KernelKind::Local, entries, reduced.local());
        Ok(Some(independent))
    }
}

/// The entries of a matrix that is stored by rows, with their places, column after column.
fn by_columns<'g>(rows: &[Sparse<'g>], width: usize) -> Sparse<'g> {
    let entries = rows.iter().enumerate();
    let entries =
        entries.flat_map(|(row, slopes)| slopes.iter().map(move |&(column, slope)| (row * width + column, slope)));
    let mut entries: Sparse<'g> = entries.collect();
    entries.sort_by_key(|entry| entry.0 % width);
    entries
}
