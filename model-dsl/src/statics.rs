//! A model's `study` statements, and what solving them must know of the machine. No simulation reads it.

use flatmech_layout::{Query, Variable};

use crate::graph::{Id, Node};
use crate::mechanism::{Measure, Mobility};
use crate::model::{Leaf, Model, Program};

/// A number in a study's table.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its title and its units.
    pub variable: Variable,
    /// Its value.
    pub value: Id,
}

/// What a study changes: a parameter, or the position of an axis.
#[derive(Clone, Debug)]
pub struct Varied {
    /// How it is shown.
    pub column: Column,
    /// Its place among the parameters, unless it is an axis.
    pub param: Option<usize>,
}

/// The values of one `over`.
#[derive(Clone, Debug)]
pub enum Values {
    /// Just these.
    List(Vec<Id>),
    /// From one end toward the other, by a step.
    Stepped([Id; 2], Id),
    /// So many, evenly from one end to the other.
    Spread([Id; 2], usize),
}

/// A `limit`.
#[derive(Clone, Debug)]
pub struct Limit {
    /// Its name.
    pub name: String,
    /// How far it is exceeded; negative while it holds.
    pub excess: Id,
    /// The share that counts of the load at which it is met.
    pub share: Id,
}

/// A `study`.
#[derive(Clone, Debug, Default)]
pub struct Study {
    /// Its full name.
    pub name: String,
    /// Its comment.
    pub doc: String,
    /// Each `over`.
    pub grid: Vec<(Varied, Values)>,
    /// The unknowns of `solve`.
    pub solved: Vec<Varied>,
    /// For each of its equations, one side less the other.
    pub aims: Vec<Id>,
    /// The parameter of `largest`.
    pub largest: Option<Varied>,
    /// What bounds that.
    pub limits: Vec<Limit>,
    /// Its own outputs.
    pub outputs: Vec<Column>,
    /// Whether it leaves out all weights.
    pub is_weightless: bool,
}

impl Study {
    /// All that it changes: each `over`, the unknowns of `solve`, and the `largest`.
    pub fn varied(&self) -> impl Iterator<Item = &Varied> {
        self.grid.iter().map(|over| &over.0).chain(&self.solved).chain(&self.largest)
    }
}

/// A volume whose pressure is solved for.
#[derive(Clone, Debug)]
pub struct Oil {
    /// Its place among the states.
    pub state: usize,
    /// That state's value, from a point that holds the pressure in its slot.
    pub from_pressure: Id,
    /// The same for all volumes that hoses join, which at rest have one pressure.
    pub line: usize,
}

/// A `joint_limit`, as each cylinder has one.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// How far its axis is past it.
    pub overrun: Id,
    pub(crate) measure: usize,
    /// The opposite of its force.
    pub(crate) release: Id,
}

/// A model's studies. All but `studies` is empty if there are none.
#[derive(Clone, Debug, Default)]
pub struct Statics {
    /// In the order of the text.
    pub studies: Vec<Study>,
    /// The volumes.
    pub oil: Vec<Oil>,
    /// The pressure of a line that carries no load.
    pub tank_pressure: Option<Id>,
    /// The stops.
    pub stops: Vec<Stop>,
    /// The number zero.
    pub(crate) zero: Option<Id>,
}

impl Model {
    /// The model that a study solves. Its stops only bound the poses, and so push no longer.
    pub fn for_study(&self, study: &Study) -> Self {
        let mut model = self.clone();
        model.forces.extend(self.statics.stops.iter().map(|stop| (stop.measure, stop.release)));
        if let Some(zero) = self.statics.zero.filter(|_| study.is_weightless) {
            model.mechanism.gravity.0 = [zero; 3];
            model.fixed.insert(0, zero);
        }
        model.rows = model.plan(self.rows.roots.clone(), true);
        model.queries = Query::ALL.map(|query| model.plan(self.program(query).roots.clone(), false)).into();
        model
    }

    /// A program for some of a study's nodes.
    pub fn study_program(&mut self, roots: Vec<Id>) -> Program {
        self.plan(roots, false)
    }

    /// All that some nodes read.
    pub fn leaves_under(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Leaf> {
        let leaf = |id: Id| match self.nodes.list[id.index()] {
            Node::Leaf(number) => Some(self.leaves[number as usize]),
            _ => None,
        };
        self.nodes.needed_by(roots).into_iter().filter_map(leaf).collect()
    }

    /// All that the forces on the mechanism read.
    pub fn leaves_of_forces(&self) -> Vec<Leaf> {
        let loads = self.loads.iter().flat_map(|load| load.1).flat_map(|vector| vector.0);
        self.leaves_under(self.forces.iter().map(|force| force.1).chain(loads))
    }

    /// The coordinates by which things stand on the ground: from there toward each body that can touch it, up to the
    /// first joint with a `start`. A load that hangs from the machine does not stand.
    pub fn standing_coordinates(&self) -> Vec<usize> {
        let mechanism = &self.mechanism;
        let coordinates = |link: usize| match mechanism.links[link].mobility {
            Mobility::Slide { coordinate } | Mobility::Hinge { coordinate, .. } => coordinate..coordinate + 1,
            Mobility::Ball { coordinate, .. } => coordinate..coordinate + 3,
            _ => 0..0,
        };
        let is_free = |coordinate: &usize| self.description.unknowns[*coordinate].free;
        // A `start` on one of a floating joint's slides, which carry no body, only says where on the ground it stands.
        let has_body = |link: usize| self.scene.bodies.iter().any(|body| body.carrier.0 == link);
        let has_start = |link: usize| has_body(link) && !coordinates(link).all(|it| is_free(&it));
        let inward = |link: usize| std::iter::successors(Some(link), |&link| mechanism.links[link].parent);
        let root = |link: usize| inward(link).last();
        let link_at = |site: usize| mechanism.sites[site].view.map(|view| mechanism.views[view].link);
        let hangs = |tree: Option<usize>| {
            let is_tied = self.forces.iter().any(|&(measure, _)| match mechanism.measures[measure] {
                Measure::Between(_, sites) => {
                    let [a, b] = sites.map(|site| mechanism.path(site).last().map(|view| mechanism.views[view].link));
                    a != b && (a == tree || b == tree)
                }
                Measure::Coordinate(_) => false,
            });
            is_tied && !(0..mechanism.links.len()).any(|link| has_start(link) && root(link) == tree)
        };
        let touching = self.loads.iter().filter(|(_, load)| {
            self.leaves_under(load.iter().flat_map(|vector| vector.0)).iter().any(|it| matches!(it, Leaf::Ground(_)))
        });
        let links = touching.filter_map(|load| link_at(load.0)).filter(|&link| !hangs(root(link)));
        let paths = links.map(|link| Vec::from_iter(inward(link)).into_iter().rev().take_while(|&it| !has_start(it)));
        paths.flatten().flat_map(coordinates).filter(is_free).collect()
    }
}
