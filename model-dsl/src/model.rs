//! The checked model: flat lists, with every law a node of one graph.

use flatmech_layout::{Description, Query};

use crate::geometry::Vector;
use crate::graph::{Id, Nodes, Reads};
use crate::load::ROOT;
use crate::mechanism::{Mechanism, Reaction};
use crate::source::{Diagnostic, File};

/// A vector that a frame has, in ground axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameVector {
    /// The origin's position, velocity or acceleration, by the order of the derivative.
    Linear(usize),
    /// The angular velocity (1) or acceleration (2).
    Angular(usize),
    /// One of its axes.
    Axis(usize),
}

/// What a law can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Leaf {
    Param(usize),
    Initial(usize),
    Gain,
    Stiffening,
    Time,
    Input(usize),
    Sample(usize),
    Discrete(usize),
    /// One of the slots of the `when`s, the switches or the dead times.
    When(usize),
    Switch(usize),
    Delay(usize),
    /// One of the numbers that tell of the ground under the probes.
    Ground(usize),
    /// A component of the point at which a view or a bound asks for the terrain's height. No law reads one.
    TerrainPoint(usize),
    Multiplier(usize),
    State(usize),
    Rate(usize),
    /// A measure, and the order of its derivative.
    Measure(usize, usize),
    /// A site seen from the ground, one of its vectors, and a component.
    Frame(usize, FrameVector, usize),
    /// The position (0) or the speed (1) that the joints give to one of the bodies' own coordinates.
    Welded(usize, usize),
    /// Kinetic (0) or potential (1) energy.
    Energy(usize),
    /// A reaction, and a component of its force and then its torque.
    Reaction(usize, usize),
    /// Stands in for a value whose error has been reported. No checked model holds one.
    Invalid,
}

impl Leaf {
    pub(crate) fn reads(self) -> Reads {
        match self {
            Self::Param(_) => Reads::PARAM,
            Self::Initial(_) | Self::Gain | Self::Stiffening | Self::Invalid => Reads::INITIAL,
            // The ground moves a little in every step, as time does, so it is not followed as a jump.
            Self::Time | Self::Ground(_) | Self::TerrainPoint(_) => Reads::TIME,
            Self::Input(_) | Self::Sample(_) | Self::Discrete(_) => Reads::INPUT,
            Self::When(_) | Self::Switch(_) | Self::Delay(_) => Reads::INPUT,
            Self::State(_) | Self::Rate(_) => Reads::STATE,
            Self::Multiplier(_) | Self::Measure(..) | Self::Frame(..) | Self::Welded(..) | Self::Energy(_) => {
                Reads::MOTION
            }
            Self::Reaction(..) => Reads::REACTION,
        }
    }
}

/// A list of results, with just the work that they need.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The results.
    pub roots: Vec<Id>,
    /// Nodes to evaluate before the forces are summed, and after.
    pub(crate) nodes: [Vec<Id>; 2],
    pub(crate) views: Vec<usize>,
    pub(crate) sites: Vec<usize>,
    pub(crate) measures: Vec<usize>,
    pub(crate) energy: bool,
    pub(crate) welds: bool,
    pub(crate) forces: bool,
    pub(crate) reactions: bool,
}

/// What `flatmech check` tells of a model's structure.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The bodies' names.
    pub bodies: Vec<String>,
    /// The sampled signals. Each has two slots in a point: its value, and the time of its next sample.
    pub samples: Vec<String>,
    /// Constraints that are zero by construction, as across the plane of a flat loop.
    pub vanishing_constraints: usize,
    /// Whether it is in joint coordinates only by default, and has a chain so long that absolute ones would pay.
    pub prefers_absolute: bool,
}

/// A table whose values are parameters.
#[derive(Clone, Debug)]
pub struct TableParam {
    /// Its own name.
    pub name: String,
    /// The name of each of those, and the arguments at which it holds.
    pub values: Vec<(String, Vec<f64>)>,
}

/// A parameter that is a switch or a choice. It is fixed when the model is built.
#[derive(Clone, Debug)]
pub struct Choice {
    /// Its full name.
    pub name: String,
    /// Its comment.
    pub doc: String,
    /// Whether it is `true` or `false`, and not text.
    pub is_switch: bool,
    /// What it is set to.
    pub setting: String,
    /// What it may be set to. Any text will do if there is nothing here.
    pub among: Vec<String>,
}

/// A model that has passed every check.
#[derive(Clone, Debug)]
pub struct Model {
    /// Sizes, names and solver settings.
    pub description: Description,
    /// The library, the model's own text, and the files that it names.
    pub files: Vec<File>,
    /// What is legal but probably wrong.
    pub warnings: Vec<Diagnostic>,
    /// What to say of each `expect` that does not hold at the start, and the program that tells.
    pub expectations: (Vec<Diagnostic>, Program),
    /// The structure, for people.
    pub summary: Summary,
    /// The tables among the parameters.
    pub tables: Vec<TableParam>,
    /// The switches and the choices.
    pub choices: Vec<Choice>,
    /// What reports and diagrams draw.
    pub scene: crate::scene::Scene,
    /// Its `study` statements.
    pub statics: crate::statics::Statics,
    /// The laws.
    pub nodes: Nodes,
    /// What each leaf of the graph reads.
    pub leaves: Vec<Leaf>,
    /// The geometry.
    pub mechanism: Mechanism<Id>,
    /// For each constraint, how far it may give per unit of multiplier within one Newton iteration.
    pub compliances: Vec<Id>,
    /// The nodes that stay the same from step to step.
    pub(crate) fixed: Vec<Id>,
    /// The force along each loaded measure.
    pub(crate) forces: Vec<(usize, Id)>,
    /// The force and torque, in ground axes, at each loaded site.
    pub(crate) loads: Vec<(usize, [Vector<Id>; 2])>,
    pub(crate) reactions: Vec<Reaction>,
    /// The rows after those of the joint forces.
    pub(crate) rows: Program,
    pub(crate) queries: Vec<Program>,
}

impl Model {
    /// The program that answers a query.
    pub fn program(&self, query: Query) -> &Program {
        &self.queries[query as usize]
    }

    /// The model's own files, its main text first.
    pub fn sources(&self) -> &[File] {
        &self.files[ROOT..]
    }

    /// Whether the laws in the Newton system read a leaf.
    pub fn rows_read(&self, leaf: Leaf) -> bool {
        let is_leaf = |id: &Id| matches!(self.nodes.list[id.index()], crate::graph::Node::Leaf(n) if self.leaves[n as usize] == leaf);
        self.rows.nodes[0].iter().any(is_leaf)
    }
}
