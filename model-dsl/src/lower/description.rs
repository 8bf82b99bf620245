//! The sizes, names and settings that the engine reads.

use flatmech_layout::{
    Account, Description, Layout, List, POINT_RANGES, Role, Text, USUAL_ACCELERATION, Unknown, Variable,
};

use super::switches::Switches;
use super::tree::Tree;
use super::{System, accounts, bends};
use crate::check::checked::{CheckedModel, Exposed};
use crate::check::dimensions;
use crate::dimension::Dimension;
use crate::graph::{Id, Reads};
use crate::model::Leaf;
use crate::physics::cavitation::Cavitation;
use crate::symbols::Symbols;

/// Bounds on the room in a dead time's history, unless its `points` asks for more.
const KNOTS: [usize; 2] = [256, 8192];
/// An input that changes in each step takes two knots for it, and a history is thinned once it is three quarters full.
const KNOTS_PER_STEP: f64 = 3.0;

pub fn layout(model: &CheckedModel<'_>, tree: &Tree<'_>, constraints: usize) -> Layout {
    Layout {
        params: model.interface.params.len(),
        initials: model.initials.len(),
        inputs: model.interface.inputs.len(),
        samples: 2 * model.samples.len(),
        discretes: model.discretes.len(),
        whens: model.whens.len(),
        switches: 0,
        locks: 0,
        paces: 0,
        bends: 0,
        delays: model.delays.len(),
        knots: 0,
        probes: model.structure.ground_probes.len(),
        coordinates: tree.coordinates.len(),
        welded: tree.locks.len(),
        hinges: tree.hinges.len(),
        balls: tree.balls.len(),
        constraints,
        states: model.states.len(),
        outputs: model.interface.outputs.len(),
        sensors: model.interface.sensors.len(),
        estimated: model.interface.estimated.len(),
        watches: 0,
        cheap_watches: 0,
        accounts: model.accounts.len(),
        method: model.solver.method,
        integrator: model.solver.integrator,
        substeps: model.solver.substeps,
        ends: [0; POINT_RANGES],
    }
    .placed()
}

impl<'a> System<'_, 'a> {
    fn unknowns(&self, symbols: &Symbols<'a>) -> List<Unknown> {
        let Self { model, tree, scales, .. } = self;
        let scales = [scales.mass, scales.length].map(|term| symbols.graph.id(term));
        let arms: Vec<_> = tree.arms(&model.structure).into_iter().map(|term| symbols.graph.id(term)).collect();
        let values = model.interface.defaults(symbols);
        let value = |id: Id| if values[id.index()].is_finite() { values[id.index()] } else { 1.0 };
        let [mass, length] = scales.map(value);
        let unknown = |name: &str, role, dimension: Dimension, size, force| Unknown {
            name: Text::copy(name),
            unit: Text::copy(&dimension.to_string()),
            role,
            rotary: false,
            size,
            force,
            arm: 0.0,
            free: false,
            last_resort: false,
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
        let coordinates = tree.coordinates.iter().zip(arms).map(|(coordinate, arm)| Unknown {
            arm: value(arm),
            free: coordinate.free,
            free_speed: coordinate.speed.is_none(),
            elastic: coordinate.elastic,
            ..mechanical(&coordinate.name, Role::Coordinate, coordinate.rotary)
        });
        let constraints =
            self.constraints.iter().map(|constraint| mechanical(&constraint.name, constraint.role, constraint.rotary));
        let states = model.states.iter().map(|state| Unknown {
            free: state.free,
            last_resort: state.last_resort,
            ..unknown(&state.name, state.role, state.dimension, state.dimension.usual_size(), 0.0)
        });
        coordinates.chain(constraints).chain(states).collect()
    }

    fn knots(&self, symbols: &Symbols<'a>) -> usize {
        let needs = self.model.delays.iter().map(|delay| {
            let (id, values) = (symbols.graph.id(delay.lag), self.model.interface.defaults(symbols));
            let needed = KNOTS_PER_STEP * values[id.index()] / self.model.solver.step;
            delay.description.points.max((needed as usize).clamp(KNOTS[0], KNOTS[1]))
        });
        needs.max().unwrap_or(0)
    }

    pub(super) fn describe(&self, name: &str, switches: &Switches<'a>, symbols: &Symbols<'a>) -> Description {
        let Self { model, tree, .. } = self;
        let variables =
            |list: &[Exposed<'a>]| list.iter().map(|exposed| exposed.variable.clone()).collect::<List<Variable>>();
        let pushing: Vec<Leaf> = symbols.leaves_of(self.pushes().filter(|term| term.reads().any(Reads::INPUT)));
        let reported = model
            .interface
            .outputs
            .iter()
            .chain(&model.interface.sensors)
            .map(|output| output.term)
            .chain(self.samples.iter().copied())
            .chain(model.whens.iter().flat_map(|when| when.sets.iter().map(|set| set.1).chain([when.holds])))
            .chain(model.delays.iter().map(|delay| delay.signal))
            .chain(self.watches.all().map(|watch| watch.excess));
        Description {
            name: Text::copy(name),
            doc: Text::copy(model.doc),
            layout: Layout {
                watches: self.watches.all().count(),
                cheap_watches: self.watches.cheap.len(),
                switches: switches.count(),
                locks: switches.locks,
                paces: switches.paces.len(),
                bends: self.bends.len(),
                knots: self.knots(symbols),
                ..layout(model, tree, self.constraints.len())
            }
            .placed(),
            hinges: tree.hinges.iter().copied().collect(),
            balls: tree.balls.iter().copied().collect(),
            params: variables(&model.interface.params),
            inputs: variables(&model.interface.inputs),
            outputs: variables(&model.interface.outputs),
            sensors: variables(&model.interface.sensors),
            estimated: model.interface.estimated.iter().copied().collect(),
            unknowns: self.unknowns(symbols),
            requirements: model.requirements.iter().map(|requirement| requirement.description.clone()).collect(),
            param_requirements: model
                .requirements
                .iter()
                .filter(|requirement| requirement.holds.reads().only(Reads::PARAM))
                .count(),
            watches: self.watches.all().map(|watch| watch.description.clone()).collect(),
            discretes: model.discretes.iter().map(|discrete| Text::copy(&discrete.name)).collect(),
            triggers: model.whens.iter().map(|when| when.trigger.clone()).collect(),
            delays: model.delays.iter().map(|delay| delay.description.clone()).collect(),
            accounts: model
                .accounts
                .iter()
                .map(|it| Account { name: Text::copy(&it.name), remainder: it.remainder })
                .collect(),
            drains: self.drain_names().into_iter().map(Text::copy).collect(),
            initial_follows_balance: model.initials.iter().map(|term| term.reads().any(Reads::STATE)).collect(),
            at_rest: model.at_rest,
            samples_push: pushing.iter().any(|leaf| matches!(leaf, Leaf::Sample(_) | Leaf::Delay(_))),
            input_pushes: (0..model.interface.inputs.len())
                .map(|index| pushing.contains(&Leaf::Input(index)))
                .collect(),
            reads_reactions: reported
                .into_iter()
                .chain(accounts::powers(model))
                .any(|term| term.reads().any(Reads::REACTION)),
            cavitates: !matches!(model.circuit.cavitation, Cavitation::Never),
            holds_air: matches!(model.circuit.cavitation, Cavitation::Air(_)),
            step: model.solver.step,
            tolerance: model.solver.tolerance,
            damping: model.solver.damping,
            max_iterations: model.solver.max_iterations,
            cycle_curves: self.cycle_timing.curves,
            cycle_reads: bends::cycle_reads(model, symbols),
            duration: model.duration,
        }
    }
}
