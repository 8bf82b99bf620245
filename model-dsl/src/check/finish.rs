//! The last pass: gathers the drafts into a [`Model`].

use flatmech_layout::{Description, Layout, List, Method, Query, Role, Text, USUAL_ACCELERATION, Unknown, Variable};

use super::axes::dimensions;
use super::drafts::{Constraint, Exposed, Lazy, Measure};
use super::settings::Solver;
use super::tree::Tree;
use super::{Checked, Checker, Reported};
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::graph::{Graph, Id, Reads};
use crate::limits;
use crate::load::ROOT;
use crate::mechanism::Relation;
use crate::model::{Leaf, Model, Program, Summary};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::term::Term;

/// The penalty as a multiple of the machine's mass. A plain penalty keeps what it gives, so it needs more.
const PENALTY_RATIO: f64 = 1e4;
const PLAIN_PENALTY_RATIO: f64 = 1e6;

/// The laws that the statements give, once all are evaluated.
struct Laws<'a> {
    solver: Solver,
    gravity: Vector<Term<'a>>,
    forces: Vec<(usize, Term<'a>)>,
    loads: Vec<(usize, [Vector<Term<'a>>; 2])>,
    inflows: Vec<Term<'a>>,
    samples: Vec<Term<'a>>,
    cycle: Vec<Term<'a>>,
    duration: Option<f64>,
    cavitates: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn finish(&mut self, name: &str) -> Checked<Model> {
        let top = Span { file: ROOT, start: 0, end: 0 };
        let mut laws = self.laws(top);
        let order = self.joint_order();
        self.check_field_names();
        self.check_defaults();
        self.estimate_guesses();
        let drafts = &self.drafts;
        let joint_unknowns: usize =
            drafts.joints.iter().map(|joint| joint.freedoms.len().max(joint.locks.len()).max(1)).sum();
        let modes: usize = drafts.bodies.iter().flat_map(|body| &body.flexible).map(|body| body.modes.len()).sum();
        if joint_unknowns + modes + drafts.states.len() + drafts.constraints.len() > limits::UNKNOWNS {
            self.error(
                top,
                format!("the model has more than {} coordinates, constraints and states", limits::UNKNOWNS),
            );
        }
        if !self.errors.is_empty() {
            return Err(Reported);
        }
        let tree = self.tree(&order?, laws.gravity);
        let vanishing_constraints = self.close_loops(&tree, &mut laws);
        let summary = Summary {
            bodies: self.drafts.bodies.iter().map(|body| body.name.clone()).collect(),
            vanishing_constraints,
        };
        Ok(self.gather(name, &tree, &laws, summary))
    }

    fn laws(&mut self, top: Span) -> Laws<'a> {
        self.check_repeated_settings();
        self.check_conditions();
        self.check_terrain();
        let gravity = self.gravity();
        let (solver, (duration, cycle), samples) = (self.solver(), self.cycle(), self.next_samples());
        self.finish_hydraulics(!self.drafts.joint_lost && self.bindings.iter().all(|b| !b.is_failed_port()));
        for state in 0..self.drafts.states.len() {
            if self.drafts.states[state].role == Role::State {
                self.der(state, self.drafts.states[state].span).ok();
            }
        }
        let loads = self.frame_loads();
        // A law may ask for the work along an axis that the first round has already passed.
        let mut forces = [self.axis_forces(top), self.axis_forces(top)][1].clone();
        forces.extend(self.modal_damping());
        let inflows = self
            .drafts
            .states
            .iter()
            .map(|state| if let Lazy::Done(Ok(inflow)) = state.inflow { inflow } else { Term::zero() });
        let inflows = inflows.collect();
        let cavitates = self.air(top).is_ok_and(|air| !air.is_zero());
        Laws { solver, gravity, forces, loads, inflows, samples, cycle, duration, cavitates }
    }

    fn layout(&self, tree: &Tree<'a>, solver: &Solver) -> Layout {
        let drafts = &self.drafts;
        Layout {
            params: drafts.params.len(),
            initials: drafts.initials.len(),
            inputs: drafts.inputs.len(),
            samples: 2 * drafts.samples.len(),
            probes: drafts.ground_probes.len(),
            coordinates: tree.coordinates.len(),
            hinges: tree.hinges.len(),
            balls: tree.balls.len(),
            constraints: drafts.constraints.len(),
            states: drafts.states.len(),
            outputs: drafts.outputs.len(),
            sensors: drafts.sensors.len(),
            estimated: drafts.estimated.len(),
            method: solver.method,
            integrator: solver.integrator,
            substeps: solver.substeps,
        }
    }

    /// Makes a constraint of each lock of each cut, and counts those that vanish by construction.
    fn close_loops(&mut self, tree: &Tree<'a>, laws: &mut Laws<'a>) -> usize {
        let (scratch, layout) = (Graph::default(), self.layout(tree, &laws.solver));
        let point: Vec<Term<'_>> = (0..layout.point()).map(|slot| scratch.leaf(slot as u32, Reads::MOTION)).collect();
        let geometry = tree.mechanism.map(|term| match term {
            Term::Literal(value) => Term::Literal(value),
            Term::Node { id, negated, .. } => {
                scratch.leaf(layout.point() as u32 + id.0, Reads::PARAM)
                    * Term::Literal(if negated { -1.0 } else { 1.0 })
            }
        });
        let locks =
            self.drafts.joints.iter().flat_map(|joint| joint.locks.iter().map(|&lock| (joint.name.clone(), lock)));
        let (vanishing, real): (Vec<_>, Vec<_>) =
            locks.partition(|&(_, lock)| crate::equations::vanishing(&geometry, &layout, &point, lock));
        for (name, lock) in real {
            let rotary = matches!(self.drafts.measures[lock], Measure::Between(Relation::Tilt(..), _));
            laws.forces.push((lock, -self.leaf(Leaf::Multiplier(self.drafts.constraints.len()))));
            let gap = [0, 1, 2].map(|order| self.leaf(Leaf::Measure(lock, order)));
            self.drafts.constraints.push(Constraint { name, role: Role::Loop, rotary, gap });
        }
        vanishing.len()
    }

    /// Each constraint's row of the Newton system, and its compliance.
    fn closure(&mut self, solver: &Solver, (mass, length): (Term<'a>, Term<'a>)) -> (Vec<Term<'a>>, Vec<Term<'a>>) {
        let gain = self.leaf(Leaf::Gain);
        let ratio = if solver.method.yields_under_load() { PLAIN_PENALTY_RATIO } else { PENALTY_RATIO };
        let penalty = solver.penalty.map_or(mass * Term::Literal(ratio), Term::Literal);
        let (damping, stiffness) = (2.0 * solver.damping_ratio * solver.frequency, solver.frequency.powi(2));
        let rows = (0..self.drafts.constraints.len()).map(|index| {
            let Constraint { rotary, gap: [gap, speed, acceleration], .. } = self.drafts.constraints[index];
            let compliance = Term::one() / (penalty * gain * gain * if rotary { length * length } else { Term::one() });
            let stabilised =
                (acceleration + speed * Term::Literal(damping) + gap * Term::Literal(stiffness)) / (gain * gain);
            match solver.method {
                Method::AugmentedLagrangian | Method::DoubleStep => (gap, compliance),
                Method::Penalty => (stabilised - compliance * self.leaf(Leaf::Multiplier(index)), Term::zero()),
                Method::IteratedPenalty => (stabilised, compliance),
                Method::LagrangeMultipliers => (stabilised, Term::zero()),
            }
        });
        rows.unzip()
    }

    fn answer(&mut self, query: Query, tree: &Tree<'a>, laws: &Laws<'a>) -> Vec<Term<'a>> {
        let drafts = &self.drafts;
        match query {
            Query::Outputs => drafts.outputs.iter().map(|output| output.term).collect(),
            Query::Rates => {
                drafts.states.iter().zip(&laws.inflows).map(|(state, inflow)| *inflow / state.capacity).collect()
            }
            Query::Cycle => laws.cycle.clone(),
            Query::Samples => laws.samples.clone(),
            Query::Starts => (drafts.initials.iter().copied())
                .chain(tree.coordinates.iter().map(|coordinate| coordinate.start))
                .chain(tree.coordinates.iter().map(|coordinate| coordinate.speed.unwrap_or(Term::zero())))
                .chain(drafts.states.iter().map(|state| state.start))
                .chain(drafts.samples.iter().flat_map(|sample| [sample.start, Term::zero()]))
                .collect(),
            Query::Requirements => vec![self.first_failure(|_| true)],
            Query::InputLimits => {
                vec![self.first_failure(|reads| {
                    reads.any(Reads::INPUT) && reads.only(Reads::PARAM | Reads::INITIAL | Reads::INPUT)
                })]
            }
            Query::Gap => {
                vec![drafts.constraints.iter().map(|constraint| constraint.gap[0].abs()).fold(Term::zero(), Term::max)]
            }
            Query::Probes => drafts.ground_probes.iter().flat_map(|probe| probe.0).collect(),
            Query::Energy => vec![self.leaf(Leaf::Energy(0)), self.leaf(Leaf::Energy(1))],
        }
    }

    fn unknowns(&self, tree: &Tree<'a>, scales: (Term<'a>, Term<'a>)) -> List<Unknown> {
        let (scales, values) = ([scales.0, scales.1].map(|term| self.graph.id(term)), self.defaults());
        let [mass, length] = scales.map(|id| if values[id.index()].is_finite() { values[id.index()] } else { 1.0 });
        let unknown = |name: &str, role, dimension: Dimension, size, force| Unknown {
            name: Text::copy(name),
            unit: Text::copy(&dimension.to_string()),
            role,
            rotary: false,
            size,
            force,
            free: false,
            free_speed: false,
            elastic: false,
        };
        let mechanical = |name: &str, role, rotary: bool| {
            let size = if rotary { 1.0 } else { length };
            Unknown {
                rotary,
                ..unknown(name, role, dimensions(rotary).0, size, mass * USUAL_ACCELERATION * length / size)
            }
        };
        let coordinates = tree.coordinates.iter().map(|coordinate| Unknown {
            free: coordinate.free,
            free_speed: coordinate.speed.is_none(),
            elastic: coordinate.elastic,
            ..mechanical(&coordinate.name, Role::Coordinate, coordinate.rotary)
        });
        let constraints = self
            .drafts
            .constraints
            .iter()
            .map(|constraint| mechanical(&constraint.name, constraint.role, constraint.rotary));
        let states = self.drafts.states.iter().map(|state| Unknown {
            free: state.free,
            ..unknown(&state.name, state.role, state.dimension, state.dimension.usual_size(), 0.0)
        });
        coordinates.chain(constraints).chain(states).collect()
    }

    fn describe(&self, name: &str, tree: &Tree<'a>, laws: &Laws<'a>, scales: (Term<'a>, Term<'a>)) -> Description {
        let drafts = &self.drafts;
        let variables =
            |list: &[Exposed<'a>]| list.iter().map(|exposed| exposed.variable.clone()).collect::<List<Variable>>();
        let loads = laws.loads.iter().flat_map(|load| load.1).flat_map(|vector| vector.0);
        let pushes =
            laws.forces.iter().map(|force| force.1).chain(loads).chain(drafts.constraints.iter().flat_map(|c| c.gap));
        let pushing: Vec<Leaf> = self.leaves_of(pushes.filter(|term| term.reads().any(Reads::INPUT)));
        let reported =
            drafts.outputs.iter().chain(&drafts.sensors).map(|output| output.term).chain(laws.samples.iter().copied());
        Description {
            name: Text::copy(name),
            doc: Text::copy(
                self.documents[ROOT..]
                    .iter()
                    .map(|document| document.doc.as_str())
                    .find(|doc| !doc.is_empty())
                    .unwrap_or(""),
            ),
            layout: self.layout(tree, &laws.solver),
            hinges: tree.hinges.iter().copied().collect(),
            balls: tree.balls.iter().copied().collect(),
            params: variables(&drafts.params),
            inputs: variables(&drafts.inputs),
            outputs: variables(&drafts.outputs),
            sensors: variables(&drafts.sensors),
            estimated: drafts.estimated.iter().copied().collect(),
            unknowns: self.unknowns(tree, scales),
            requirements: drafts.requirements.iter().map(|requirement| requirement.description.clone()).collect(),
            param_requirements: drafts
                .requirements
                .iter()
                .filter(|requirement| requirement.holds.reads().only(Reads::PARAM))
                .count(),
            initial_follows_balance: drafts.initials.iter().map(|term| term.reads().any(Reads::STATE)).collect(),
            at_rest: self.setting("start").is_some(),
            samples_push: pushing.iter().any(|leaf| matches!(leaf, Leaf::Sample(_))),
            input_pushes: (0..drafts.inputs.len()).map(|index| pushing.contains(&Leaf::Input(index))).collect(),
            reads_reactions: reported.into_iter().any(|term| term.reads().any(Reads::REACTION)),
            cavitates: laws.cavitates,
            step: laws.solver.step,
            damping: laws.solver.damping,
            max_iterations: laws.solver.max_iterations,
            duration: laws.duration,
        }
    }

    fn gather(&mut self, name: &str, tree: &Tree<'a>, laws: &Laws<'a>, summary: Summary) -> Model {
        self.drafts.requirements.sort_by_key(|requirement| !requirement.holds.reads().only(Reads::PARAM));
        // Outputs keep the order of the text, whatever order they were evaluated in.
        self.drafts.outputs.sort_by_key(|output| output.binding);
        let (graph, scales) = (self.graph, tree.scales());
        let ids = |terms: Vec<Term<'a>>| terms.into_iter().map(|term| graph.id(term)).collect::<Vec<Id>>();
        let (mut rows, compliances) = self.closure(&laws.solver, scales);
        for (index, inflow) in laws.inflows.iter().enumerate() {
            rows.push(self.drafts.states[index].capacity * self.leaf(Leaf::Rate(index)) - *inflow);
        }
        rows.extend(
            (0..3).flat_map(|order| self.drafts.constraints.iter().map(move |constraint| constraint.gap[order])),
        );
        let (rows, queries) = (ids(rows), Query::ALL.map(|query| ids(self.answer(query, tree, laws))));
        let readings = self.drafts.sensors.iter().map(|sensor| sensor.term);
        let sensors = ids(readings.chain(self.drafts.noises.iter().copied()).collect());
        let (expected, complaints) =
            self.drafts.expectations.iter().map(|e| (graph.id(e.holds), e.diagnostic.clone())).unzip();
        let description = self.describe(name, tree, laws, scales);
        let mut fixed = ids(compliances);
        let compliances = fixed.clone();
        let mechanism = tree.mechanism.map(|term| {
            fixed.push(graph.id(term));
            graph.id(term)
        });
        let forces = laws.forces.iter().map(|&(measure, force)| (measure, graph.id(force))).collect();
        let loads = laws
            .loads
            .iter()
            .map(|&(site, load)| (site, load.map(|vector| vector.map(|term| graph.id(term)))))
            .collect();
        let scene = self.scene(tree);
        let nodes = graph.nodes().clone();
        let mut model = Model {
            warnings: self.warnings(description.at_rest),
            description,
            files: self.files.to_vec(),
            expectations: (complaints, Program::default()),
            summary,
            scene,
            fixed: nodes.needed_by(fixed),
            nodes,
            leaves: self.leaves.clone(),
            mechanism,
            compliances,
            forces,
            loads,
            reactions: tree.reactions.clone(),
            rows: Program::default(),
            queries: Vec::new(),
            sensors: Program::default(),
        };
        model.rows = model.plan(rows, true);
        model.queries = queries.into_iter().map(|roots| model.plan(roots, false)).collect();
        model.sensors = model.plan(sensors, false);
        model.expectations.1 = model.plan(expected, false);
        model
    }
}
