//! The mechanical parts of a checked model.

use flatmech_layout::PROBE;

use super::mechanics::joints::Kind;
use crate::geometry::{Matrix, Pose, Vector};
use crate::ids::{AxisId, BodyId, FrameId, IdVec, JointId, MeasureId, NodeId};
use crate::mechanism::Relation;
use crate::physics::flexible::{Flexible, Node};
use crate::scene::Terrain;
use crate::source::Span;
use crate::term::Term;

#[derive(Default)]
pub struct Structure<'a> {
    pub bodies: IdVec<BodyId, Body<'a>>,
    pub frames: IdVec<FrameId, Frame<'a>>,
    /// The nodes in use, each with its body.
    pub nodes: IdVec<NodeId, (BodyId, Node<'a>)>,
    pub joints: IdVec<JointId, Joint<'a>>,
    pub measures: IdVec<MeasureId, Measure>,
    pub shapes: Vec<Shape<'a>>,
    pub terrain: Option<Terrain<Term<'a>>>,
    /// The frame of each site that is seen from the ground.
    pub probes: Vec<FrameId>,
    /// The points and rims at which the model asks for the ground's surface.
    pub ground_probes: Vec<[Term<'a>; PROBE]>,
    /// The joint of each reaction that is read.
    pub reactions: Vec<JointId>,
}

impl Structure<'_> {
    /// The name of what carries a frame.
    pub fn carrier_name(&self, frame: FrameId) -> &str {
        self.frames[frame].body.map_or("ground", |body| &self.bodies[body].name)
    }
}

pub struct Body<'a> {
    pub name: String,
    pub span: Span,
    pub mass: Term<'a>,
    pub center: Vector<Term<'a>>,
    /// About the centre of mass.
    pub inertia: Matrix<Term<'a>>,
    /// A cuboid's sides.
    pub size: Option<Vector<Term<'a>>>,
    pub flexible: Option<Flexible<'a>>,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// `None` on the ground.
    pub body: Option<BodyId>,
    /// The node that it stands on, if it moves with a flexible body's deformation.
    pub node: Option<NodeId>,
    pub pose: Pose<Term<'a>>,
    /// A beam's length.
    pub tip: Option<Term<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    Slide,
    Hinge,
    Ball,
}

/// One of the ways in which a joint moves.
#[derive(Clone)]
pub struct Freedom<'a> {
    pub label: &'static str,
    pub movement: Movement,
    pub direction: Vector<Term<'a>>,
    /// The axis that stands for it, unless it is a ball.
    pub axis: Option<AxisId>,
    /// Each is one number, or three for a ball.
    pub start: Option<Vec<Term<'a>>>,
    pub guess: Option<Vec<Term<'a>>>,
    pub speed: Option<Vec<Term<'a>>>,
}

#[derive(Clone)]
pub struct Joint<'a> {
    pub name: String,
    pub span: Span,
    pub kind: &'static Kind,
    pub is_cut: bool,
    pub frames: [FrameId; 2],
    pub freedoms: Vec<Freedom<'a>>,
    /// The measures that a cut holds at zero.
    pub locks: Vec<MeasureId>,
}

#[derive(Clone, Copy)]
pub enum Measure {
    /// A joint, and one of its freedoms.
    Freedom(JointId, usize),
    /// A flexible body, and one of its modes.
    Mode(BodyId, usize),
    /// Between two frames.
    Between(Relation, [FrameId; 2]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Figure {
    Box,
    Cylinder,
    Sphere,
    Mesh,
}

impl Figure {
    /// What the language and the scene call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Box => "box",
            Self::Cylinder => "cylinder",
            Self::Sphere => "sphere",
            Self::Mesh => "mesh",
        }
    }
}

pub struct Shape<'a> {
    pub frame: FrameId,
    pub figure: Figure,
    pub size: Vector<Term<'a>>,
    pub color: Option<u32>,
    pub file: Option<String>,
}
