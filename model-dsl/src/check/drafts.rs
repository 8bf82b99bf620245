//! What the checker learns of a model before it is all known.

use std::collections::VecDeque;

use flatmech_layout::{Estimated, Role, Variable};

use super::Checked;
use super::flexible::{Flexible, Node};
use super::hydraulics::Fluid;
use super::joints::Kind;
use crate::dimension::Dimension;
use crate::geometry::{Matrix, Pose, Vector};
use crate::mechanism::Relation;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{Action, Expr, Field, Setting, Statement};
use crate::term::Term;

/// A piece of syntax, with the scope that its names belong to.
pub struct Scoped<'a, T: ?Sized> {
    pub scope: usize,
    pub syntax: &'a T,
}

impl<T: ?Sized> Clone for Scoped<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Scoped<'_, T> {}

/// A value that is worked out on first use.
#[derive(Clone, Default)]
pub enum Lazy<T> {
    #[default]
    Waiting,
    Busy,
    Done(Checked<T>),
}

pub struct Body<'a> {
    pub name: String,
    pub span: Span,
    pub mass: Term<'a>,
    pub center: Vector<Term<'a>>,
    /// About the centre of mass.
    pub inertia: Matrix<Term<'a>>,
    pub joint: Option<usize>,
    pub flexible: Option<Flexible<'a>>,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// `None` on the ground.
    pub body: Option<usize>,
    /// The node that it stands on, if it moves with a flexible body's deformation.
    pub node: Option<usize>,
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
    pub axis: Option<usize>,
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
    pub frames: [usize; 2],
    pub freedoms: Vec<Freedom<'a>>,
    /// The measures that a cut holds at zero.
    pub locks: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Measure {
    /// A joint, and one of its freedoms.
    Freedom(usize, usize),
    /// A flexible body, and one of its modes.
    Mode(usize, usize),
    /// Between two frames.
    Between(Relation, [usize; 2]),
}

pub struct Axis<'a> {
    pub name: String,
    pub measure: usize,
    pub rotary: bool,
    pub forces: Vec<Scoped<'a, Expr>>,
    pub total: Lazy<Term<'a>>,
    /// The sum of what drives exert along it.
    pub driven: Option<Term<'a>>,
    pub work: Option<usize>,
}

/// A force or a torque at a frame.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    pub frame: usize,
    pub is_torque: bool,
    pub value: Scoped<'a, Expr>,
}

pub struct Constraint<'a> {
    pub name: String,
    pub role: Role,
    pub rotary: bool,
    /// The gap and its first two derivatives.
    pub gap: [Term<'a>; 3],
}

pub struct State<'a> {
    pub name: String,
    pub span: Span,
    pub scope: usize,
    pub role: Role,
    pub dimension: Dimension,
    pub start: Term<'a>,
    pub free: bool,
    pub der: Option<Scoped<'a, Expr>>,
    /// The equation is `capacity * rate = inflow`.
    pub inflow: Lazy<Term<'a>>,
    pub capacity: Term<'a>,
}

/// A space of oil, and how much its walls give per pascal.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub size: Term<'a>,
    pub give: Term<'a>,
}

pub struct Volume<'a> {
    pub name: String,
    pub span: Span,
    pub scope: usize,
    pub pressure: Term<'a>,
    /// `None` for a source.
    pub state: Option<usize>,
    pub own: Space<'a>,
    pub chambers: Vec<(Span, Scoped<'a, [Field]>)>,
    /// The scope of each flow and chamber that touches it.
    pub users: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Flow<'a> {
    pub ends: [usize; 2],
    pub rate: Scoped<'a, Expr>,
}

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub value: Scoped<'a, Expr>,
    pub dimension: Dimension,
    pub period: Term<'a>,
    pub start: Term<'a>,
}

pub struct Requirement<'a> {
    pub holds: Term<'a>,
    /// For the build: on the offending token.
    pub diagnostic: Diagnostic,
    /// For run time.
    pub description: flatmech_layout::Requirement,
}

/// A parameter, input or output, with the binding that it came from.
pub struct Exposed<'a> {
    pub binding: usize,
    pub variable: Variable,
    pub term: Term<'a>,
}

#[derive(Default)]
pub struct Drafts<'a> {
    /// Statements that wait for a later pass.
    pub blocks: VecDeque<Scoped<'a, Statement>>,
    pub actions: Vec<(&'a Expr, Scoped<'a, Action>)>,
    pub conditions: Vec<Scoped<'a, Statement>>,
    /// Those of included files come before those of the file that includes them.
    pub settings: Vec<(Span, &'a Setting)>,
    pub connected: bool,

    pub params: Vec<Exposed<'a>>,
    pub inputs: Vec<Exposed<'a>>,
    pub outputs: Vec<Exposed<'a>>,
    pub sensors: Vec<Exposed<'a>>,
    /// Each sensor's noise.
    pub noises: Vec<Term<'a>>,
    pub estimated: Vec<Estimated>,
    pub initials: Vec<Term<'a>>,
    pub samples: Vec<Sample<'a>>,
    pub states: Vec<State<'a>>,

    pub bodies: Vec<Body<'a>>,
    pub frames: Vec<Frame<'a>>,
    /// The nodes in use, each with its body.
    pub nodes: Vec<(usize, Node<'a>)>,
    pub shapes: Vec<super::shapes::Shape<'a>>,
    pub joints: Vec<Joint<'a>>,
    /// Whether a joint was lost to an error, so that a body may seem to have none.
    pub joint_lost: bool,
    pub measures: Vec<Measure>,
    /// The frame of each site that is seen from the ground.
    pub probes: Vec<usize>,
    /// The points at which the model asks for the ground's surface.
    pub ground_probes: Vec<Vector<Term<'a>>>,
    /// The joint of each reaction that is read.
    pub reactions: Vec<usize>,
    pub axes: Vec<Axis<'a>>,
    pub loads: Vec<Load<'a>>,
    pub drives: Vec<(usize, Scoped<'a, Expr>)>,
    pub drives_done: Lazy<()>,
    pub constraints: Vec<Constraint<'a>>,

    pub fluid: Lazy<Fluid<'a>>,
    pub volumes: Vec<Volume<'a>>,
    pub flows: Vec<Flow<'a>>,

    pub requirements: Vec<Requirement<'a>>,
    pub expectations: Vec<Requirement<'a>>,
    /// The functions being called, by body and scope.
    pub calls: Vec<(Span, usize)>,
}
