//! The sizes, names and settings that the engine reads.

use flatmech_layout::{Account, Description, Layout, List, Role, Text, USUAL_ACCELERATION, Unknown, Variable};

use super::tree::Tree;
use super::{System, accounts};
use crate::check::checked::{CheckedModel, Exposed};
use crate::check::dimensions;
use crate::dimension::Dimension;
use crate::graph::Reads;
use crate::model::Leaf;
use crate::physics::cavitation::Cavitation;
use crate::symbols::Symbols;

pub fn layout(model: &CheckedModel<'_>, tree: &Tree<'_>, constraints: usize) -> Layout {
    Layout {
        params: model.interface.params.len(),
        initials: model.initials.len(),
        inputs: model.interface.inputs.len(),
        samples: 2 * model.samples.len(),
        probes: model.structure.ground_probes.len(),
        coordinates: tree.coordinates.len(),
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
    }
}

impl<'a> System<'_, 'a> {
    fn unknowns(&self, symbols: &Symbols<'a>) -> List<Unknown> {
        let Self { model, tree, scales, .. } = self;
        let (scales, values) =
            ([scales.mass, scales.length].map(|term| symbols.graph.id(term)), model.interface.defaults(symbols));
        let [mass, length] = scales.map(|id| if values[id.index()].is_finite() { values[id.index()] } else { 1.0 });
        let unknown = |name: &str, role, dimension: Dimension, size, force| Unknown {
            name: Text::copy(name),
            unit: Text::copy(&dimension.to_string()),
            role,
            rotary: false,
            size,
            force,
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
        let coordinates = tree.coordinates.iter().map(|coordinate| Unknown {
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

    pub(super) fn describe(&self, name: &str, symbols: &Symbols<'a>) -> Description {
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
            .chain(self.watches.all().map(|watch| watch.excess));
        Description {
            name: Text::copy(name),
            doc: Text::copy(model.doc),
            layout: Layout {
                watches: self.watches.all().count(),
                cheap_watches: self.watches.cheap.len(),
                ..layout(model, tree, self.constraints.len())
            },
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
            accounts: model
                .accounts
                .iter()
                .map(|it| Account { name: Text::copy(&it.name), remainder: it.remainder })
                .collect(),
            drains: self.drain_names().into_iter().map(Text::copy).collect(),
            initial_follows_balance: model.initials.iter().map(|term| term.reads().any(Reads::STATE)).collect(),
            at_rest: model.at_rest,
            samples_push: pushing.iter().any(|leaf| matches!(leaf, Leaf::Sample(_))),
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
            duration: model.duration,
        }
    }
}
