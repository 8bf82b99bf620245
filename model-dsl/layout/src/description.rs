use core::fmt;

use crate::{Delay, Layout, List, Text, Trigger};

/// The standard atmosphere, in pascals.
pub const ATMOSPHERE: f64 = 101_325.0;

/// A machine's usual acceleration, in its own lengths per second squared. For a machine of one metre
/// that is about gravity. It turns the size of a coordinate into that of a force.
pub const USUAL_ACCELERATION: f64 = 10.0;

/// The step, in seconds, of a model that names none: the usual cycle of a real-time simulator.
pub const DEFAULT_STEP: f64 = 1e-3;

/// The tolerance of a model that names none. The errors of some hundred steps may add up, and stay near 1%.
pub const DEFAULT_TOLERANCE: f64 = 1e-4;

/// Below these tolerances an error drowns in round-off, and above them its estimate means nothing.
pub const TOLERANCES: core::ops::RangeInclusive<f64> = 1e-9..=0.1;

/// A parameter, input or output. A vector is three of these, named `v.x`, `v.y` and `v.z`.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The name in the model.
    pub name: Text,
    /// The SI unit, in the language's notation; empty for a pure number.
    pub unit: Text,
    /// The doc comment.
    pub doc: Text,
    /// The default of a parameter or an input.
    pub default: f64,
    /// The usual size of a parameter that `start at_rest` solves for.
    pub guess_size: Option<f64>,
    /// What it is counted from.
    pub datum: Datum,
    /// The unit in which an output asks to be shown.
    pub shown_unit: Option<Text>,
}

/// What a value is counted from, which decides how `barg` and `degC` apply to it, and whether its readings may wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datum {
    /// Nothing tells.
    Unknown,
    /// It is a temperature, and not a difference of two.
    Temperature,
    /// It is a difference.
    Difference,
    /// It is an angle, whose zero comes round again with each turn.
    Angle,
}

/// A part or a statement in the energy balance.
#[derive(Clone, Debug)]
pub struct Account {
    /// The part, or the volume, flow, axis or body that a statement outside all parts acts on.
    pub name: Text,
    /// What becomes of the rest of what it takes.
    pub remainder: Remainder,
}

/// What becomes of the energy that an account takes, beyond what it says that it stores and loses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remainder {
    /// It leaves the machine as useful work, or has been supplied if it is negative.
    Work,
    /// It turns into heat.
    Lost,
    /// It is held, as in a battery.
    Stored,
    /// It is held by a tank under pressure, which supplies what it does not get back.
    Returned,
}

/// A parameter that the filter estimates.
#[derive(Clone, Copy, Debug)]
pub struct Estimated {
    /// Its place among the parameters.
    pub param: usize,
    /// The standard deviation of its error at the start.
    pub spread: f64,
    /// The standard deviation of its change in one second.
    pub drift: f64,
}

/// What an unknown of the Newton system stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A joint coordinate.
    Coordinate,
    /// The multiplier of one of a cut's constraints.
    Loop,
    /// The multiplier of a `drive`.
    Drive,
    /// A volume's pressure.
    Pressure,
    /// A `state`.
    State,
    /// The work done along an axis.
    Work,
}

/// An unknown of the Newton system, and its equation.
#[derive(Clone, Debug)]
pub struct Unknown {
    /// The joint, cut, axis, volume or state.
    pub name: Text,
    /// The SI unit of the coordinate, of the constraint's gap, or of the state.
    pub unit: Text,
    /// What it stands for.
    pub role: Role,
    /// Whether a coordinate or a constraint's gap is an angle, and not a length. False for a state.
    pub rotary: bool,
    /// Its usual size.
    pub size: f64,
    /// The usual size of the force that goes with a coordinate or a constraint.
    pub force: f64,
    /// For a joint's angle, the radius of gyration of all that it carries, with the joints stretched out. Otherwise zero.
    pub arm: f64,
    /// Whether the start may move it.
    pub free: bool,
    /// Whether the balance may move it only if nothing else holds the load, as with the bristles of a seal.
    pub last_resort: bool,
    /// Whether the start may choose its speed.
    pub free_speed: bool,
    /// Whether it is a mode of a flexible body, which closes a loop only if the joints cannot.
    pub elastic: bool,
}

/// A condition that a model's values must meet.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    /// The part, body, joint or volume that makes it; empty if there is none.
    pub owner: Text,
    /// What to say when it fails.
    pub message: Text,
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.owner.is_empty() {
            write!(f, "`{}`: ", self.owner)?;
        }
        f.write_str(&self.message)
    }
}

/// What a watch is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A volume's pressure.
    Vacuum,
    /// The angle of three hinges from lock.
    GimbalLock,
    /// What a `watch` statement says.
    Stated,
}

/// A value that should keep within a limit while the model runs.
#[derive(Clone, Debug)]
pub struct Watch {
    /// What it is for.
    pub subject: Subject,
    /// The part, joint, volume or variable to name; empty if there is none.
    pub owner: Text,
    /// What a `watch` statement says when it fails.
    pub message: Text,
    /// The SI unit of that statement's value.
    pub unit: Text,
}

/// What a cycle needs to know, to set the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CycleReads {
    /// The time, and what holds between events.
    Time,
    /// The state too, as an operator does.
    State,
    /// What its own inputs decide at once. Only the delay of a step gives that a meaning.
    Itself,
}

/// Everything about a model that is not arithmetic.
#[derive(Clone, Debug)]
pub struct Description {
    /// The model's name.
    pub name: Text,
    /// The model's `//!` comment.
    pub doc: Text,
    /// Sizes and solver structure.
    pub layout: Layout,
    /// The coordinates that are angles about one axis.
    pub hinges: List<usize>,
    /// The first of the three coordinates of each free rotation, in rising order.
    pub balls: List<usize>,
    /// The parameters.
    pub params: List<Variable>,
    /// The inputs.
    pub inputs: List<Variable>,
    /// The outputs.
    pub outputs: List<Variable>,
    /// The sensors. Each one's default is NaN, which stands for no reading.
    pub sensors: List<Variable>,
    /// The parameters that the filter estimates.
    pub estimated: List<Estimated>,
    /// Coordinates, then constraints, then first-order states.
    pub unknowns: List<Unknown>,
    /// The requirements.
    pub requirements: List<Requirement>,
    /// How many of the requirements, from the first, depend on parameters alone.
    pub param_requirements: usize,
    /// The watches, the cheap ones first.
    pub watches: List<Watch>,
    /// The names of the values that hold between events.
    pub discretes: List<Text>,
    /// What each `when` is.
    pub triggers: List<Trigger>,
    /// The dead times.
    pub delays: List<Delay>,
    /// The accounts of the energy balance.
    pub accounts: List<Account>,
    /// The parts through which oil flows, if the model starts at rest. A `flow` outside any part has no name.
    pub drains: List<Text>,
    /// For each `initial(..)`, whether it reads a state, and so follows the balance.
    pub initial_follows_balance: List<bool>,
    /// Whether the model starts in static balance.
    pub at_rest: bool,
    /// For each input, whether it acts on the mechanism directly, and not only through a state.
    pub input_pushes: List<bool>,
    /// Whether any sampled signal or dead time does so.
    pub samples_push: bool,
    /// Whether anything reads a joint's or a cut's reaction.
    pub reads_reactions: bool,
    /// Whether no pressure can fall below zero. A volume's state then goes on falling as a void grows.
    pub cavitates: bool,
    /// Whether the oil holds air. A volume's state is then its pressure less the oil's modulus times the share that
    /// the air takes up.
    pub holds_air: bool,
    /// The default step, in seconds.
    pub step: f64,
    /// The default tolerance of error control, unless that is off.
    pub tolerance: Option<f64>,
    /// The default numerical damping.
    pub damping: f64,
    /// The default real-time cap on iterations.
    pub max_iterations: Option<u32>,
    /// Whether the cycle sets any input by more than steps and ramps.
    pub cycle_curves: bool,
    /// What it reads.
    pub cycle_reads: CycleReads,
    /// The length of the work cycle, in seconds.
    pub duration: Option<f64>,
}

impl Description {
    /// Whether a jump in some input or sampled signal makes the accelerations jump.
    #[inline(always)]
    pub fn anything_pushes(&self) -> bool {
        self.samples_push || self.input_pushes.iter().any(|&pushes| pushes)
    }

    /// If a coordinate is one of a free rotation's, the other two, in right-handed order.
    pub fn across_ball(&self, coordinate: usize) -> Option<(usize, usize)> {
        let first = *self.balls.iter().find(|&&first| (first..first + 3).contains(&coordinate))?;
        Some((first + (coordinate - first + 1) % 3, first + (coordinate - first + 2) % 3))
    }
}
