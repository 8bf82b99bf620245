//! What checking hands to lowering. Every expression has become a term, so no syntax is left in it.

use flatmech_layout::{Estimated, Integrator, Method, Remainder, Role, Subject, Substeps, Text, Trigger, Variable};

pub use super::circuit::{Chamber, Circuit, Flow, Oil, Space, Volume};
use super::marks::Marks;
use super::structure::Structure;
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::ids::{AxisId, BindingId, BodyId, IdVec, MeasureId, ScopeId, StateId};
use crate::model::Leaf;
use crate::source::Diagnostic;
use crate::symbols::Symbols;
use crate::term::Term;

pub struct CheckedModel<'a> {
    pub doc: &'a str,
    pub structure: Structure<'a>,
    pub interface: Interface<'a>,
    pub gravity: Vector<Term<'a>>,
    pub axes: IdVec<AxisId, Axis<'a>>,
    pub loads: Vec<Load<'a>>,
    pub dampers: Vec<ModalDamper>,
    pub drives: Vec<Constraint<'a>>,
    pub states: IdVec<StateId, State<'a>>,
    pub circuit: Circuit<'a>,
    pub accounts: Vec<Account<'a>>,
    /// What `initial` is taken of.
    pub initials: Vec<Term<'a>>,
    pub samples: Vec<Sample<'a>>,
    pub discretes: Vec<Discrete<'a>>,
    pub whens: Vec<When<'a>>,
    /// One that reads another comes after it.
    pub delays: Vec<Delay<'a>>,
    pub marks: Marks<'a>,
    pub requirements: Vec<Requirement<'a>>,
    pub expectations: Vec<Requirement<'a>>,
    pub watches: Vec<Watch<'a>>,
    pub statics: crate::statics::Statics,
    pub solver: Solver,
    /// What the cycle asks of each input.
    pub cycle: Vec<Term<'a>>,
    pub duration: Option<f64>,
    pub at_rest: bool,
}

/// What a program can set and read.
#[derive(Default)]
pub struct Interface<'a> {
    pub params: Vec<Exposed<'a>>,
    pub inputs: Vec<Exposed<'a>>,
    /// The `min` and the `max` of the inputs that state them.
    pub input_ranges: std::collections::BTreeMap<BindingId, [f64; 2]>,
    pub outputs: Vec<Exposed<'a>>,
    pub sensors: Vec<Exposed<'a>>,
    /// Each sensor's noise.
    pub noises: Vec<Term<'a>>,
    pub estimated: Vec<Estimated>,
    pub tables: Vec<crate::model::TableParam>,
    pub choices: Vec<crate::model::Choice>,
}

impl Interface<'_> {
    /// The value of every node at the default parameters and inputs; NaN if it needs more.
    pub fn defaults(&self, symbols: &Symbols<'_>) -> Vec<f64> {
        symbols.graph.nodes().evaluate(|number| match symbols.leaves()[number as usize] {
            Leaf::Param(index) => self.params[index].variable.default,
            Leaf::Input(index) => self.inputs[index].variable.default,
            _ => f64::NAN,
        })
    }
}

/// A parameter, input or output, with the binding that it came from.
pub struct Exposed<'a> {
    pub binding: BindingId,
    pub variable: Variable,
    pub term: Term<'a>,
}

pub struct Axis<'a> {
    pub name: String,
    pub measure: MeasureId,
    /// The sum of the forces along it, with those of drives.
    pub force: Term<'a>,
    /// The state that holds their work. An axis has one if it is loaded, or if a law reads its work.
    pub work: Option<StateId>,
}

/// A force or a torque at a frame, in ground axes.
pub struct Load<'a> {
    /// The frame's place among the probes.
    pub site: usize,
    pub is_torque: bool,
    pub vector: Vector<Term<'a>>,
    pub work: StateId,
    /// Where its statement stands.
    pub scope: ScopeId,
}

/// The damping of one mode of a flexible body.
pub struct ModalDamper {
    pub body: BodyId,
    pub mode: usize,
    pub measure: MeasureId,
    pub work: StateId,
}

#[derive(Clone)]
pub struct Constraint<'a> {
    pub name: String,
    pub role: Role,
    pub rotary: bool,
    /// The gap and its first two derivatives.
    pub gap: [Term<'a>; 3],
}

pub struct State<'a> {
    pub name: String,
    pub role: Role,
    pub dimension: Dimension,
    pub start: Term<'a>,
    pub free: bool,
    pub last_resort: bool,
    /// Its `der`. A pressure or a work has none, as lowering gives it its equation.
    pub rate: Option<Term<'a>>,
}

/// The energy that a part, or a statement outside all parts, exchanges with the oil and the mechanism.
pub struct Account<'a> {
    pub name: String,
    /// The power that it takes from them.
    pub taken: Term<'a>,
    /// The power that it turns into heat.
    pub lost: Term<'a>,
    pub stored: Term<'a>,
    pub remainder: Remainder,
}

pub struct Sample<'a> {
    pub name: String,
    pub value: Term<'a>,
    pub period: Term<'a>,
    pub start: Term<'a>,
}

pub struct Discrete<'a> {
    pub name: String,
    pub start: Term<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Discrete(usize),
    State(usize),
}

pub struct When<'a> {
    pub trigger: Trigger,
    pub holds: Term<'a>,
    pub sets: Vec<(Target, Term<'a>)>,
}

pub struct Delay<'a> {
    pub signal: Term<'a>,
    pub lag: Term<'a>,
    pub description: flatmech_layout::Delay,
}

pub struct Requirement<'a> {
    pub holds: Term<'a>,
    /// Whether the model's own text makes it. The library's are about a part's data, and are not followed in a run.
    pub is_stated: bool,
    /// For the build: on the offending token.
    pub diagnostic: Diagnostic,
    /// For run time.
    pub description: flatmech_layout::Requirement,
}

#[derive(Clone)]
pub struct Watch<'a> {
    pub value: Term<'a>,
    /// How far it is past its limit; negative while all is well.
    pub excess: Term<'a>,
    pub description: flatmech_layout::Watch,
}

impl<'a> Watch<'a> {
    /// One that warns in its own words.
    pub fn stated(owner: &str, message: &str, (value, dimension): (Term<'a>, Dimension), excess: Term<'a>) -> Self {
        let [owner, message, unit] = [owner, message, &dimension.to_string()].map(Text::copy);
        Self { value, excess, description: flatmech_layout::Watch { subject: Subject::Stated, owner, message, unit } }
    }
}

#[derive(Clone, Copy)]
pub struct Solver {
    pub step: f64,
    pub tolerance: Option<f64>,
    pub method: Method,
    /// If the model chooses them.
    pub coordinates: Option<Coordinates>,
    pub integrator: Integrator,
    pub damping: f64,
    pub substeps: Substeps,
    pub max_iterations: Option<u32>,
    /// The penalty factor as a mass, if the model chooses it.
    pub penalty: Option<f64>,
    /// Baumgarte's natural frequency and damping ratio.
    pub frequency: f64,
    pub damping_ratio: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coordinates {
    Joint,
    Absolute,
}
