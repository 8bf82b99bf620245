//! The matrix of Newton's method: exact, lean, and factorised.

use flatmech_dsl::graph::{Graph, Id};
use flatmech_dsl::{Equations, Model, Scalar, Term, seeds};
use flatmech_layout::{Integrator, Role};

use crate::derivative::Sparse;
use crate::elimination::{factorise, substitute};
use crate::kernel::{Array, Kernel, KernelKind};
use crate::plan::{Builder, TooLarge, operations};

/// A lean tangent is more code to build, and now and then costs an iteration. It must save this many operations.
const WORTHWHILE_SAVING: usize = 4000;

/// A column, a row, and the slope there. They are sorted by columns, since one column's derivatives share most of their work.
pub type Entries<'g> = Vec<(usize, usize, Term<'g>)>;

impl<'g> Builder<'g> {
    /// A correction moves a value, its rate by the gain times as much, and so on. An explicit integrator solves for
    /// the highest rates alone.
    pub fn tangent(&self, rows: &[Term<'g>]) -> Result<Entries<'g>, TooLarge> {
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
        let mut entries = Entries::new();
        for (row, slopes) in self.differentiate(&rows[..layout.unknowns()], &seeds)?.into_iter().enumerate() {
            for (column, slope) in slopes {
                entries.push((column, row, slope));
                entries.extend(is_mirrored(row).then_some((row, column, slope)));
            }
        }
        entries.sort_by_key(|entry| (entry.0, entry.1));
        Ok(entries)
    }

    /// The tangent without the slopes of what is [held](Scalar::held), in the places of the `exact` one.
    fn lean_tangent(&self, model: &Model, exact: &Entries<'g>) -> Result<Vec<Term<'g>>, TooLarge> {
        // A hold stands in the way of folding, so it is derived in a graph of its own, and brought over without them.
        let holding = Graph::holding();
        let builder = Builder::new(&holding, self.description);
        let lean = builder.tangent(&builder.residual(model, &mut Equations::lean(model)))?;
        let roots: Vec<Id> = lean.iter().map(|entry| holding.id(entry.2)).collect();
        let nodes = holding.nodes();
        let mut terms = vec![Term::zero(); nodes.list.len()];
        for id in nodes.needed_by(roots.iter().copied()) {
            terms[id.index()] = nodes.value(id, &terms, |leaf| self.point[Array::of_leaf(leaf).1]);
        }
        let slope = |&(column, row, _): &(usize, usize, _)| {
            let place = lean.binary_search_by_key(&(column, row), |entry| (entry.0, entry.1));
            place.map_or(Term::zero(), |place| terms[roots[place].index()])
        };
        Ok(exact.iter().map(slope).collect())
    }

    /// Adds the kernel of the exact tangent, and that of the lean one if it pays.
    pub fn linearise(&mut self, model: &Model, rows: &[Term<'g>], exact: &Entries<'g>) -> Result<(), TooLarge> {
        let kernel = |kind, slopes: Vec<Term<'g>>| {
            let writes = [self.writes(Array::Result, rows), self.writes(Array::Entries, &slopes)].concat();
            Kernel { kind, writes, lengths: [0, rows.len()] }
        };
        let cost = |kernel: &Kernel| operations(&self.graph.nodes(), kernel);
        let full = kernel(KernelKind::Linearise, exact.iter().map(|entry| entry.2).collect());
        let mut lean = None;
        // Other methods read the constraints' Jacobian, or the mass matrix, out of the tangent.
        let layout = &self.description.layout;
        let only_iterates = layout.integrator == Integrator::Implicit
            && !layout.method.partitions_coordinates()
            && (layout.method.closes_positions() || layout.constraints == 0);
        if only_iterates && cost(&full) > WORTHWHILE_SAVING {
            let candidate = kernel(KernelKind::Approximate, self.lean_tangent(model, exact)?);
            lean = (cost(&candidate) + WORTHWHILE_SAVING <= cost(&full)).then_some(candidate);
        }
        self.kernels.extend([full].into_iter().chain(lean));
        Ok(())
    }

    /// Gives the number of factors.
    pub fn factor_and_solve(&mut self, entries: &Entries<'g>, compliances: &[Term<'g>]) -> Result<usize, TooLarge> {
        let layout = &self.description.layout;
        let mut matrix = vec![Vec::new(); layout.unknowns()];
        for (index, &(column, row, slope)) in entries.iter().enumerate() {
            matrix[row].push((column, if slope.reads().is_fixed() { slope } else { self.read(Array::Entries, index) }));
        }
        // Eliminating a multiplier on this pivot gives the penalty term of the augmented Lagrangian.
        for (row, compliance) in layout.closure_rows().zip(compliances).filter(|it| !it.1.is_zero()) {
            matrix[row].push((row, -*compliance));
        }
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
}
