//! The arithmetic of each generated function, as nodes of one graph.

use std::collections::BTreeMap;
use std::fmt;

use flatmech_dsl::graph::{Graph, Id, Node, Nodes, Reads};
use flatmech_dsl::{Equations, Model, Scalar, Term, Unary, limits, seeds};
use flatmech_layout::{Description, Integrator, Query, Role};

use crate::derivative::{Sparse, differentiate};
use crate::elimination::{factorise, substitute};
use crate::kernel::{Array, Kernel, KernelKind};
use crate::local::{self, Local};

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
    graph: &'g Graph,
    description: &'g Description,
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
        equations.prepare(model, &builder.point);
        let mut rows = vec![Term::zero(); layout.rows()];
        equations.evaluate(model, &builder.point, &mut rows);
        builder.add(KernelKind::Evaluate, &rows, 0);

        let compliances: Vec<Term<'_>> = model.compliances.iter().map(|&id| equations.value(id)).collect();
        let (pattern, matrix) = builder.linearise(&rows, &compliances)?;
        let factors = builder.factor_and_solve(matrix)?;
        if layout.needs_partials() {
            builder.partials(&rows)?;
        }
        for query in Query::ALL {
            let mut answer = vec![Term::zero(); layout.answer(query)];
            equations.run(model, model.program(query), &builder.point, &mut answer);
            builder.add(KernelKind::Query(query), &answer, 0);
        }
        let independent = if layout.sensors > 0 { builder.filter(model, &mut equations, rows)? } else { None };
        let (mut kernels, nodes) = (builder.kernels, graph.nodes().clone());
        let constants = hoist(&nodes, &kernels);
        let writes = constants.iter().map(|(&id, &slot)| (Array::Constants, slot, id)).collect();
        kernels.insert(0, Kernel { kind: KernelKind::Prepare, writes, lengths: [0, 0] });
        Ok(Self { nodes, kernels, pattern, constants, factors, independent })
    }

    /// The kernel of this kind, if the model has one.
    pub fn kernel(&self, kind: KernelKind) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.kind == kind)
    }

    /// For each coordinate, whether none of the Jacobian's entries reads its position.
    pub fn neutral_coordinates(&self, description: &Description) -> Vec<bool> {
        let writes = self.kernel(KernelKind::Linearise).into_iter().flat_map(|kernel| &kernel.writes);
        let needed = self.nodes.needed_by(writes.filter(|write| write.0 == Array::Entries).map(|write| write.2));
        let (layout, moved) = (&description.layout, seeds(description, &vec![0.0; description.layout.point()]));
        let mut neutral = vec![true; layout.partial_columns()];
        for id in needed {
            if let Node::Leaf(number) = self.nodes.list[id.index()] {
                moved[Array::of_leaf(number).1].iter().for_each(|&(column, _)| neutral[column] = false);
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
        let [evaluate, linearise, factor, solve] =
            [KernelKind::Evaluate, KernelKind::Linearise, KernelKind::Factor, KernelKind::Solve]
                .map(|kind| self.operations(kind));
        [evaluate + solve, linearise - evaluate + factor]
    }

    /// How many operations a kernel takes, counting neither signs nor what is hoisted.
    pub fn operations(&self, kind: KernelKind) -> usize {
        let Some(kernel) = self.kernel(kind) else { return 0 };
        let needed = self.nodes.needed_by(kernel.writes.iter().map(|write| write.2));
        needed
            .into_iter()
            .filter(|id| {
                is_work(self.nodes.list[id.index()])
                    && self.nodes.reads[id.index()].is_fixed() == (kind == KernelKind::Prepare)
            })
            .count()
    }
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

type Pattern = Vec<(usize, usize)>;

impl<'g> Builder<'g> {
    pub fn new(graph: &'g Graph, description: &'g Description) -> Self {
        let reads = |slot| if slot < description.layout.time() { Reads::PARAM } else { Reads::STATE };
        let point = (0..description.layout.point()).map(|slot| graph.leaf(Array::Point.leaf(slot), reads(slot)));
        Self { graph, description, point: point.collect(), kernels: Vec::new() }
    }

    fn read(&self, array: Array, index: usize) -> Term<'g> {
        self.graph.leaf(array.leaf(index), Reads::STATE)
    }

    fn writes(&self, array: Array, terms: &[Term<'g>]) -> Vec<(Array, usize, Id)> {
        terms.iter().enumerate().map(|(index, term)| (array, index, self.graph.id(*term))).collect()
    }

    pub fn add(&mut self, kind: KernelKind, results: &[Term<'g>], given: usize) {
        let writes = self.writes(Array::Result, results);
        self.kernels.push(Kernel { kind, writes, lengths: [given, results.len()] });
    }

    pub fn differentiate(&self, rows: &[Term<'g>], seeds: &[Sparse<'g>]) -> Result<Vec<Sparse<'g>>, TooLarge> {
        differentiate(self.graph, rows, |number| seeds[Array::of_leaf(number).1].clone())
    }

    /// The Newton matrix. A correction moves a value, its rate by the gain times as much, and so on.
    /// An explicit integrator solves for the highest rates alone.
    fn linearise(
        &mut self,
        rows: &[Term<'g>],
        compliances: &[Term<'g>],
    ) -> Result<(Pattern, Vec<Sparse<'g>>), TooLarge> {
        let layout = &self.description.layout;
        let (gain, implicit) =
            (self.point[layout.gain()], Term::Literal(f64::from(layout.integrator == Integrator::Implicit)));
        let (forces, closures, states) = (layout.force_rows(), layout.closure_rows(), layout.state_rows());
        let kinds = [
            (&forces, implicit),
            (&forces, implicit * gain),
            (&forces, gain * gain),
            (&closures, Term::one()),
            (&states, implicit),
            (&states, gain),
        ];
        let unknown_of: Sparse<'g> = kinds
            .into_iter()
            .flat_map(|(unknowns, rate)| unknowns.clone().map(move |unknown| (unknown, rate)))
            .collect();
        // A loop's multiplier acts through the transpose of its gap's row, so its column needs no deriving.
        let is_mirrored =
            |unknown: usize| layout.method.closes_positions() && self.description.unknowns[unknown].role == Role::Loop;
        let merged = |seed: Sparse<'g>| {
            let moved = seed.into_iter().map(|(column, slope)| (unknown_of[column].0, slope * unknown_of[column].1));
            moved.filter(|entry| !entry.1.is_zero() && !is_mirrored(entry.0)).collect()
        };
        let seeds: Vec<Sparse<'g>> = seeds(self.description, &self.point).into_iter().map(merged).collect();
        let jacobian = self.differentiate(&rows[..layout.unknowns()], &seeds)?;

        // By columns, since one column's derivatives share most of their work.
        let mut entries: Vec<(usize, usize, Term<'g>)> = Vec::new();
        entries.extend(
            jacobian
                .iter()
                .enumerate()
                .flat_map(|(row, slopes)| slopes.iter().map(move |&(column, slope)| (column, row, slope))),
        );
        let mirrored: Vec<_> = entries
            .iter()
            .filter(|entry| is_mirrored(entry.1))
            .map(|&(column, row, slope)| (row, column, slope))
            .collect();
        entries.extend(mirrored);
        entries.sort_by_key(|entry| (entry.0, entry.1));
        self.add(KernelKind::Linearise, rows, 0);
        let writes = self.writes(Array::Entries, &entries.iter().map(|entry| entry.2).collect::<Vec<_>>());
        self.kernels.last_mut().into_iter().for_each(|kernel| kernel.writes.extend(&writes));

        let mut matrix = vec![Vec::new(); layout.unknowns()];
        for (index, &(column, row, slope)) in entries.iter().enumerate() {
            matrix[row].push((column, if slope.reads().is_fixed() { slope } else { self.read(Array::Entries, index) }));
        }
        // Eliminating a multiplier on this pivot gives the penalty term of the augmented Lagrangian.
        for (row, compliance) in closures.zip(compliances).filter(|(_, compliance)| !compliance.is_zero()) {
            matrix[row].push((row, -*compliance));
        }
        Ok((entries.into_iter().map(|(column, row, _)| (row, column)).collect(), matrix))
    }

    /// Gives the number of factors.
    fn factor_and_solve(&mut self, matrix: Vec<Sparse<'g>>) -> Result<usize, TooLarge> {
        let layout = &self.description.layout;
        // Without a penalty a multiplier has no pivot of its own, until the coordinates are eliminated.
        let multiplier_stage = if layout.method.tolerates_redundancy() { 0 } else { 2 };
        let mut pivots =
            factorise(self.graph, matrix, |k| if layout.closure_rows().contains(&k) { multiplier_stage } else { 1 })?;
        let mut factors = Vec::new();
        for term in pivots.iter_mut().flat_map(|pivot| pivot.terms()).filter(|term| !term.reads().is_fixed()) {
            factors.push(*term);
            *term = self.read(Array::Factors, factors.len() - 1);
        }
        self.kernels.push(Kernel {
            kind: KernelKind::Factor,
            writes: self.writes(Array::Factors, &factors),
            lengths: [0, 0],
        });

        let given = (0..layout.unknowns()).map(|index| self.read(Array::Given, index)).collect();
        self.add(KernelKind::Solve, &substitute(&pivots, given), layout.unknowns());
        let mut gaps = vec![Term::zero(); layout.unknowns()];
        if layout.method.projects() {
            layout.closure_rows().enumerate().for_each(|(index, row)| gaps[row] = self.read(Array::Given, index));
        }
        self.add(KernelKind::Project, &substitute(&pivots, gaps)[..layout.closure_rows().end], layout.constraints);
        Ok(factors.len())
    }

    /// Every row's derivative by every part of the point. Entries that are always zero are not written.
    fn partials(&mut self, rows: &[Term<'g>]) -> Result<(), TooLarge> {
        let width = self.description.layout.partial_columns();
        let partials = self.differentiate(rows, &seeds(self.description, &self.point))?;
        self.add_sparse(KernelKind::Partials, by_columns(&partials, width), rows.len() * width);
        Ok(())
    }

    pub fn add_sparse(&mut self, kind: KernelKind, entries: Sparse<'g>, length: usize) {
        let writes = entries.into_iter().map(|(index, term)| (Array::Result, index, self.graph.id(term))).collect();
        self.kernels.push(Kernel { kind, writes, lengths: [0, length] });
    }

    /// Adds the sensors and the outputs to the rows. Gives the sensors' readings and noises.
    pub fn append_signals(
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
pub(crate) fn by_columns<'g>(rows: &[Sparse<'g>], width: usize) -> Sparse<'g> {
    let entries = rows.iter().enumerate();
    let entries =
        entries.flat_map(|(row, slopes)| slopes.iter().map(move |&(column, slope)| (row * width + column, slope)));
    let mut entries: Sparse<'g> = entries.collect();
    entries.sort_by_key(|entry| entry.0 % width);
    entries
}
