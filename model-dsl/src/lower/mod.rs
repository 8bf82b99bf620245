//! From a checked model to its equations: the tree of links, the forces, the constraints and the states' balances.
//!
//! Lowering knows no scopes or syntax, and it cannot fail.

mod accounts;
mod bends;
mod breakpoints;
mod circuit;
mod constraints;
mod description;
mod events;
mod forces;
mod queries;
mod scene;
mod states;
mod switches;
mod tree;
mod turns;
mod watches;

use flatmech_layout::Query;

use crate::check::Approved;
use crate::check::checked::{CheckedModel, Constraint, Coordinates};
use crate::graph::{Id, Reads};
use crate::model::{Leaf, Model, Program, Summary};
use crate::source::File;
use crate::term::Term;
use breakpoints::Timing;
use forces::Forces;
use states::Balances;
use switches::Switches;
use tree::{Scales, Tree};
use watches::Watches;

/// The equations of a model, as terms.
struct System<'m, 'a> {
    model: &'m CheckedModel<'a>,
    tree: Tree<'a>,
    scales: Scales<'a>,
    forces: Forces<'a>,
    /// Those of drives, then those of loops.
    constraints: Vec<Constraint<'a>>,
    balances: Balances<'a>,
    /// What the sampled signals hold from now on.
    samples: Vec<Term<'a>>,
    watches: Watches<'a>,
    cycle_timing: Timing<'a>,
    bends: Vec<Term<'a>>,
}

impl<'a> System<'_, 'a> {
    /// All that acts on the mechanism directly.
    fn pushes(&self) -> impl Iterator<Item = Term<'a>> {
        let loads = self.forces.at_sites.iter().flat_map(|load| load.1).flat_map(|vector| vector.0);
        let gaps = self.constraints.iter().flat_map(|constraint| constraint.gap);
        self.forces.along.iter().map(|force| force.1).chain(loads).chain(gaps)
    }

    /// All that is followed within a step.
    fn equations(&self) -> Vec<Term<'a>> {
        let balances = self.balances.iter().flat_map(|balance| [balance.capacity, balance.inflow]);
        self.pushes().chain(balances).chain(self.model.delays.iter().map(|delay| delay.signal)).collect()
    }
}

pub fn lower(
    name: &str,
    files: &[File],
    Approved { mut model, mut symbols, findings }: Approved<'_>,
    usual: Coordinates,
) -> Model {
    // The engine tests the requirements on parameters alone before it has anything else.
    model.requirements.sort_by_key(|requirement| !requirement.holds.reads().only(Reads::PARAM));
    // Outputs keep the order of the text, whatever order they were evaluated in.
    model.interface.outputs.sort_by_key(|output| output.binding);
    events::follow_requirements(&mut model, &symbols);
    let mut tree = Tree::new(&model, &findings.joint_order, model.solver.coordinates.unwrap_or(usual));
    turns::count(&mut model, &mut tree, &mut symbols);
    let samples = states::next_samples(&model, &mut symbols);
    let mut forces = Forces::applied(&model, &mut symbols);
    accounts::complete(&mut model, &forces);
    let (model, graph) = (&model, symbols.graph);

    let balances = states::balances(model, &forces);
    let mut constraints = model.drives.clone();
    let vanishing_constraints = constraints::close_loops(model, &tree, &mut constraints, &mut forces, &mut symbols);
    let watches = Watches::of(model, &tree, &mut symbols);
    let cycle_timing = Timing::of(model.cycle.iter().copied(), &mut symbols);
    let (scales, bends) = (tree.scales(), bends::values(model, &symbols));
    let system = System { model, scales, bends, tree, forces, constraints, balances, samples, watches, cycle_timing };

    let ids = |terms: Vec<Term<'_>>| terms.into_iter().map(|term| graph.id(term)).collect::<Vec<Id>>();
    let (mut rows, compliances) = system.constraint_rows(&mut symbols);
    for (state, balance) in system.balances.entries() {
        rows.push(balance.capacity * symbols.leaf(Leaf::Rate(state.0)) - balance.inflow);
    }
    rows.extend((0..3).flat_map(|order| system.constraints.iter().map(move |constraint| constraint.gap[order])));
    let mut switches = Switches::find(model, &system.equations(), &mut symbols);
    let rows = ids(switches.rewrite(&rows, &mut symbols));
    let queries = Query::ALL.map(|query| ids(system.answer(query, &mut switches, &mut symbols)));
    let (expected, complaints) = model.expectations.iter().map(|e| (graph.id(e.holds), e.diagnostic.clone())).unzip();
    let description = system.describe(name, &switches, &symbols);
    let mut fixed = ids(compliances);
    let compliances = fixed.clone();
    let mechanism = system.tree.mechanism.map(|term| {
        fixed.push(graph.id(term));
        graph.id(term)
    });
    switches.rewrite(&system.pushes().collect::<Vec<_>>(), &mut symbols);
    let forces = system.forces.along.iter().map(|&(measure, force)| (measure.0, switches.id(force, graph))).collect();
    let loads = system.forces.at_sites.iter();
    let loads =
        loads.map(|&(site, load)| (site, load.map(|vector| vector.map(|term| switches.id(term, graph))))).collect();
    let scene = scene::scene(graph, model, &system.tree, findings.outline);
    let (nodes, bodies) = (graph.nodes().clone(), model.structure.bodies.iter().map(|body| body.name.clone()));
    let mut lowered = Model {
        warnings: findings.warnings,
        description,
        files: files.to_vec(),
        expectations: (complaints, Program::default()),
        summary: Summary {
            bodies: bodies.collect(),
            samples: model.samples.iter().map(|sample| sample.name.clone()).collect(),
            vanishing_constraints,
            prefers_absolute: system.tree.prefers_absolute(model),
        },
        tables: model.interface.tables.clone(),
        choices: model.interface.choices.clone(),
        scene,
        statics: model.statics.clone(),
        fixed: nodes.needed_by(fixed),
        nodes,
        leaves: symbols.leaves().to_vec(),
        mechanism,
        compliances,
        forces,
        loads,
        reactions: system.tree.reactions,
        rows: Program::default(),
        queries: Vec::new(),
    };
    lowered.rows = lowered.plan(rows, true);
    lowered.queries = queries.into_iter().map(|roots| lowered.plan(roots, false)).collect();
    lowered.expectations.1 = lowered.plan(expected, false);
    lowered
}
