//! What has been declared, but still holds expressions that wait to be evaluated.

use std::collections::{BTreeMap, HashMap};

use flatmech_layout::Role;

use super::checked::{Constraint, Delay, Discrete, Requirement, Solver, Space, Watch, When};
use super::circuit::Warming;
use super::hydraulics::fluid::Fluid;
use super::mechanics::terrain::Terrain;
use super::value::Value;
use crate::dimension::Dimension;
use crate::expand::Scoped;
use crate::feedback::Checked;
use crate::geometry::Vector;
use crate::graph::Id;
use crate::ids::{AxisId, BindingId, BodyId, FrameId, IdVec, MeasureId, ScopeId, StateId, VolumeId};
use crate::source::Span;
use crate::syntax::ast::{Expr, Field, Word};
use crate::term::Term;

/// A value that is worked out on first use.
#[derive(Clone, Default)]
pub enum Lazy<T> {
    #[default]
    Waiting,
    Busy,
    Done(Checked<T>),
}

impl<T: Copy> Lazy<T> {
    pub fn known(&self) -> Option<T> {
        if let Self::Done(Ok(value)) = *self { Some(value) } else { None }
    }
}

pub struct Axis<'a> {
    pub name: String,
    /// Whether it is a `distance` that no `axis` statement has named yet.
    pub anonymous: bool,
    pub measure: MeasureId,
    pub rotary: bool,
    pub forces: Vec<Scoped<'a, Expr>>,
    pub total: Lazy<Term<'a>>,
    /// The sum of what drives exert along it.
    pub driven: Option<Term<'a>>,
    pub work: Option<StateId>,
}

/// What a `force` or a `drive` in some scope exerts along an axis.
#[derive(Clone, Copy)]
pub struct Push<'a> {
    pub scope: ScopeId,
    /// The axis that the statement names. A drive also pushes back on the axes that it follows.
    pub named: AxisId,
    pub along: AxisId,
    pub force: Term<'a>,
}

/// A force or a torque at a frame.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    pub frame: FrameId,
    pub is_torque: bool,
    pub value: Scoped<'a, Expr>,
}

pub struct State<'a> {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub role: Role,
    pub dimension: Dimension,
    pub start: Term<'a>,
    pub free: bool,
    /// Whether the start moves it only if nothing else holds the load.
    pub last_resort: bool,
    pub der: Option<Scoped<'a, Expr>>,
    pub rate: Lazy<Term<'a>>,
}

pub struct Volume<'a> {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub pressure: Term<'a>,
    /// `None` for a source.
    pub state: Option<StateId>,
    pub own: Space<'a>,
    pub chambers: Vec<(Span, Scoped<'a, [Field]>)>,
    /// The scope of each flow and chamber that touches it.
    pub users: Vec<ScopeId>,
    /// The scope of each expression that reads its pressure.
    pub readers: Vec<ScopeId>,
}

pub struct Flow<'a> {
    pub ends: [VolumeId; 2],
    pub rate: Scoped<'a, Expr>,
    pub value: Lazy<Term<'a>>,
}

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub binding: BindingId,
    pub value: Scoped<'a, Expr>,
    pub dimension: Dimension,
    pub period: Term<'a>,
    pub start: Term<'a>,
}

pub struct Sequence<'a> {
    pub name: String,
    pub steps: Scoped<'a, [(Word, Expr)]>,
    /// The `discrete`s that hold the number of its step, and when that began.
    pub counter: usize,
    pub clock: usize,
    pub elapsed: Value<'a>,
}

#[derive(Default)]
pub struct Drafts<'a> {
    /// Whether every action has found its target.
    pub connected: bool,
    /// Whether a joint was lost to an error, so that a body may seem to have none.
    pub joint_lost: bool,

    pub initials: Vec<Term<'a>>,
    pub samples: Vec<Sample<'a>>,
    pub states: IdVec<StateId, State<'a>>,

    pub discretes: Vec<Discrete<'a>>,
    pub sequences: Vec<Sequence<'a>>,
    pub whens: Vec<When<'a>>,
    /// Each state that a `when` sets, and where.
    pub jumping_states: Vec<(usize, Span)>,
    pub delays: Vec<Delay<'a>>,
    /// How far each `smoothstep` is from its first edge to its second.
    pub smoothsteps: HashMap<Id, Term<'a>>,

    pub axes: IdVec<AxisId, Axis<'a>>,
    pub pushes: Vec<Push<'a>>,
    pub loads: Vec<Load<'a>>,
    /// The state that holds the work done on each loaded body.
    pub body_works: BTreeMap<BodyId, StateId>,
    pub drives: Vec<(AxisId, Scoped<'a, Expr>)>,
    pub drives_done: Lazy<()>,
    pub constraints: Vec<Constraint<'a>>,

    pub volumes: IdVec<VolumeId, Volume<'a>>,
    pub flows: Vec<Flow<'a>>,

    pub fluid: Lazy<Fluid<'a>>,
    pub warming: Option<Warming<'a>>,
    pub solver: Option<Solver>,
    pub gravity: Option<Vector<Term<'a>>>,
    pub terrain: Option<Checked<Terrain<'a>>>,

    pub requirements: Vec<Requirement<'a>>,
    pub expectations: Vec<Requirement<'a>>,
    pub watches: Vec<Watch<'a>>,
    pub studies: Vec<crate::statics::Study>,
}
