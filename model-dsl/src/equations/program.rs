//! Finds the work that a list of results needs.

use crate::graph::{Id, Node, Reads};
use crate::mechanism::{Measure, Reaction};
use crate::model::{Leaf, Model, Program};

impl Model {
    /// The program for some nodes. With `forces`, it also sums the forces on the joints.
    pub(crate) fn plan(&mut self, roots: Vec<Id>, forces: bool) -> Program {
        let (program, fixed) = self.work_for(roots, forces);
        self.fixed.extend(fixed);
        tidy(&mut self.fixed);
        program
    }

    /// A program for nodes that the engine never asks for, such as those of the scene.
    pub fn program_for(&self, roots: Vec<Id>) -> Program {
        let (mut program, fixed) = self.work_for(roots, false);
        program.nodes[0].splice(0..0, fixed);
        program
    }

    /// A program, and the nodes that it needs of those that stay the same from step to step.
    fn work_for(&self, roots: Vec<Id>, forces: bool) -> (Program, Vec<Id>) {
        let mut fixed = Vec::new();
        let reactions = roots.iter().any(|root| self.nodes.reads[root.index()].any(Reads::REACTION));
        let mut program = Program { forces: forces || reactions, reactions, ..Program::default() };
        let mut wanted = roots.clone();
        if program.forces {
            wanted.extend(self.forces.iter().map(|force| force.1));
            wanted.extend(self.loads.iter().flat_map(|load| load.1).flat_map(|vector| vector.0));
            program.measures.extend(self.forces.iter().map(|force| force.0));
            program.sites.extend(self.loads.iter().map(|load| load.0));
        }
        if reactions {
            program.sites.extend(self.reactions.iter().map(|reaction| match *reaction {
                Reaction::Joint { site, .. } | Reaction::Cut { observer: site, .. } => site,
            }));
        }
        for id in self.nodes.needed_by(wanted) {
            match self.nodes.reads[id.index()] {
                reads if reads.is_fixed() => fixed.push(id),
                reads => program.nodes[usize::from(reads.any(Reads::REACTION))].push(id),
            }
            if let Node::Leaf(number) = self.nodes.list[id.index()] {
                match self.leaves[number as usize] {
                    Leaf::Measure(measure, _) => program.measures.push(measure),
                    Leaf::Frame(site, ..) => program.sites.push(site),
                    Leaf::Welded(..) => program.welds = true,
                    Leaf::Energy(_) => program.energy = true,
                    _ => {}
                }
            }
        }
        tidy(&mut program.measures);
        for &measure in &program.measures {
            if let Measure::Between(_, sites) = self.mechanism.measures[measure] {
                program.sites.extend(sites);
            }
        }
        tidy(&mut program.sites);
        program.views = program.sites.iter().flat_map(|&site| self.mechanism.path(site)).collect();
        tidy(&mut program.views);
        (Program { roots, ..program }, fixed)
    }
}

fn tidy<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}
