//! What the engine can ask of a model, beside its residual.

use flatmech_layout::{Breakpoints, Query};

use super::breakpoints::{NEVER, Timing};
use super::switches::Switches;
use super::{System, accounts, bends, events};
use crate::check::checked::Watch;
use crate::graph::Reads;
use crate::model::{FrameVector, Leaf};
use crate::scalar::Scalar;
use crate::symbols::Symbols;
use crate::term::Term;

fn watched<'a>(watches: &[Watch<'a>]) -> Vec<Term<'a>> {
    watches.iter().map(|watch| watch.excess).chain(watches.iter().map(|watch| watch.value)).collect()
}

/// Whether a value can change in the instant at which the inputs do.
fn may_jump(leaf: Leaf) -> bool {
    match leaf {
        Leaf::Param(_) | Leaf::Initial(_) | Leaf::Stiffening | Leaf::Gain | Leaf::State(_) | Leaf::Ground(_) => false,
        Leaf::Measure(_, order) | Leaf::Frame(_, FrameVector::Linear(order) | FrameVector::Angular(order), _) => {
            order == 2
        }
        Leaf::Frame(_, FrameVector::Axis(_), _) => false,
        _ => true,
    }
}

impl<'a> System<'_, 'a> {
    pub(super) fn answer(&self, query: Query, switches: &mut Switches<'a>, symbols: &mut Symbols<'a>) -> Vec<Term<'a>> {
        let Self { model, tree, .. } = self;
        // The answers that return early tell of instants, or of the start, where a comparison is read as it stands.
        let answer = match query {
            Query::Horizon => return events::horizon(model, switches, symbols).to_vec(),
            Query::Crossings => return events::crossings(switches, symbols).concat(),
            Query::Updates => return events::updates(model, symbols),
            Query::Bends => return bends::answer(model, &self.bends, symbols),
            Query::Delayed => model
                .delays
                .iter()
                .map(|delay| delay.signal)
                .chain(model.delays.iter().map(|delay| delay.lag))
                .collect(),
            Query::Outputs => model.interface.outputs.iter().map(|output| output.term).collect(),
            Query::Rates => self.rates().collect(),
            Query::JumpedRates => {
                let jumped = |(state, rate)| match symbols.leaves_of([rate]).into_iter().any(may_jump) {
                    true => rate,
                    false => symbols.leaf(Leaf::Rate(state)),
                };
                self.rates().enumerate().map(jumped).collect()
            }
            Query::Cycle => return model.cycle.clone(),
            Query::Samples => self.samples.clone(),
            Query::Starts => {
                let (welded, joints) =
                    (0..tree.locks.len(), &tree.coordinates[..tree.coordinates.len() - tree.locks.len()]);
                let [positions, speeds] =
                    [0, 1].map(|order| Vec::from_iter(welded.clone().map(|it| symbols.leaf(Leaf::Welded(it, order)))));
                return (model.initials.iter().copied())
                    .chain(joints.iter().map(|coordinate| coordinate.start))
                    .chain(positions)
                    .chain(joints.iter().map(|coordinate| coordinate.speed.unwrap_or(Term::zero())))
                    .chain(speeds)
                    .chain(model.states.iter().map(|state| state.start))
                    .chain(model.samples.iter().flat_map(|sample| [sample.start, Term::zero()]))
                    .chain(model.discretes.iter().map(|discrete| discrete.start))
                    .chain(model.delays.iter().map(|delay| delay.signal))
                    .collect();
            }
            Query::Requirements => return vec![self.first_failure(|_| true)],
            Query::InputLimits => {
                return vec![self.first_failure(|reads| reads.any(Reads::INPUT) && reads.only(Reads::HELD))];
            }
            Query::Gap => {
                vec![self.constraints.iter().map(|constraint| constraint.gap[0].abs()).fold(Term::zero(), Term::max)]
            }
            Query::CheapWatches => watched(&self.watches.cheap),
            Query::CostlyWatches => watched(&self.watches.costly),
            Query::Powers => accounts::powers(model),
            Query::Stores => accounts::stores(model),
            Query::Probes => model.structure.ground_probes.concat(),
            Query::Breakpoints => return self.breakpoints(switches, symbols).to_vec(),
            Query::Drains => self.drains(),
            Query::Sensors => {
                model.interface.sensors.iter().map(|sensor| sensor.term).chain(model.interface.noises.clone()).collect()
            }
            Query::Energy => vec![symbols.leaf(Leaf::Energy(0)), symbols.leaf(Leaf::Energy(1))],
        };
        switches.rewrite(&answer, symbols)
    }

    fn rates(&self) -> impl Iterator<Item = Term<'a>> {
        self.balances.iter().map(|balance| balance.inflow / balance.capacity)
    }

    /// The parts that the answer to [`Query::Drains`] chooses from.
    pub(super) fn drain_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> =
            self.model.circuit.flows.iter().filter(|_| self.model.at_rest).map(|flow| &*flow.owner).collect();
        names.dedup();
        names
    }

    fn drains(&self) -> Vec<Term<'a>> {
        let (model, names) = (self.model, self.drain_names());
        let mut pressures = model.states.map(|_| Term::zero());
        let mut largest = model.states.map(|_| (Term::zero(), Term::Literal(-1.0)));
        for flow in &model.circuit.flows {
            let Some(part) = names.iter().position(|name| *name == flow.owner) else { continue };
            for (end, outflow) in flow.ends.into_iter().zip([flow.rate, -flow.rate]) {
                let Some(oil) = &model.circuit.volumes[end].oil else { continue };
                let (most, leader) = largest[oil.state];
                largest[oil.state] = (most.max(outflow), most.less(outflow).choose(Term::Literal(part as f64), leader));
                pressures[oil.state] = model.circuit.volumes[end].pressure;
            }
        }
        pressures.iter().copied().chain(largest.iter().map(|&(_, part)| part)).collect()
    }

    fn breakpoints(&self, switches: &Switches<'a>, symbols: &mut Symbols<'a>) -> [Term<'a>; Breakpoints::COUNT] {
        let equations = Timing::of(self.equations(), symbols);
        let next_samples = self.samples.iter().skip(1).step_by(2);
        let mut answer = [Term::Literal(NEVER); Breakpoints::COUNT];
        answer[Breakpoints::MODEL] = next_samples.copied().fold(equations.next, Term::min);
        answer[Breakpoints::CYCLE] = self.cycle_timing.next;
        answer[Breakpoints::LONGEST_STEP] = equations.longest_step;
        let speeds = self.model.drives.iter().map(|drive| drive.gap[1]);
        answer[Breakpoints::JUMP] = Timing::of(switches.timed.iter().copied().chain(speeds), symbols).next;
        answer
    }

    /// The index of the first requirement that fails among those chosen, or -1.
    fn first_failure(&self, chosen: impl Fn(Reads) -> bool) -> Term<'a> {
        let numbered = self.model.requirements.iter().map(|requirement| requirement.holds).enumerate();
        let numbered = numbered.rev().filter(|(_, holds)| chosen(holds.reads()));
        numbered.fold(Term::Literal(-1.0), |later, (index, holds)| holds.choose(later, Term::Literal(index as f64)))
    }
}
