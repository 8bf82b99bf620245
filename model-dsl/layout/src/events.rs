//! What the compiler and the engine share of events and dead times.

use crate::Text;

/// The slots of a `when`.
#[derive(Clone, Copy, Debug)]
pub struct When;

impl When {
    /// 1 if its condition held when it was last looked at.
    pub const HOLDS: usize = 0;
    /// How often it has fired.
    pub const FIRINGS: usize = 1;
    /// When it last did.
    pub const FIRED_AT: usize = 2;
    /// How many slots there are.
    pub const COUNT: usize = 3;
}

/// The slots of a switch: a comparison `a < b` whose crossings are located. While all are zero, it is read as it stands.
#[derive(Clone, Copy, Debug)]
pub struct Switch;

impl Switch {
    /// 1 if the comparison held at the last event, and -1 if it did not.
    pub const SIDE: usize = 0;
    /// What the equations add to `a`. A huge one locks them to one branch, so that a step sees no jump.
    pub const BIAS: usize = 1;
    /// While it slides, the reciprocal of the width of `b - a` over which the equations blend the two branches.
    pub const SHARPNESS: usize = 2;
    /// How many slots there are.
    pub const COUNT: usize = 3;
}

/// The places of one switch in the answer to [`Query::Crossings`](crate::Query::Crossings).
#[derive(Clone, Copy, Debug)]
pub struct Crossing;

impl Crossing {
    /// 1 if the comparison holds now, and -1 if not.
    pub const SIDE: usize = 0;
    /// 1 if the switch has left its side, or the band in which it slid.
    pub const CROSSED: usize = 1;
    /// Its event function, which is positive until then.
    pub const MARGIN: usize = 2;
    /// The rate of that, or zero if it is not known.
    pub const RATE: usize = 3;
    /// The size of what is compared.
    pub const SCALE: usize = 4;
    /// How many places there are.
    pub const COUNT: usize = 5;
    /// A margin within this share of the scale is round-off.
    pub const ROUND_OFF: f64 = 1e-12;
}

/// The places in the answer to [`Query::Horizon`](crate::Query::Horizon).
#[derive(Clone, Copy, Debug)]
pub struct Horizon;

impl Horizon {
    /// The reciprocal of the longest step that passes over no ripple, no peak of a table and no solid.
    pub const PACE: usize = 0;
    /// The reciprocal of the time to the next crossing, at the present rates.
    pub const APPROACH: usize = 1;
    /// 1 if a switch has crossed.
    pub const CROSSED: usize = 2;
    /// 1 if the condition of a `when` has changed.
    pub const TRIGGERED: usize = 3;
    /// How many places there are.
    pub const COUNT: usize = 4;
}

/// The slots of a dead time. Its output is `VALUE + (time - SINCE) * (SLOPE + WEIGHT * (signal - LATEST))`. The
/// last term serves a step that is longer than the lag, and so reads a signal that is still being solved for.
#[derive(Clone, Copy, Debug)]
pub struct Lag;

#[allow(missing_docs)]
impl Lag {
    pub const VALUE: usize = 0;
    pub const SINCE: usize = 1;
    pub const SLOPE: usize = 2;
    pub const WEIGHT: usize = 3;
    pub const LATEST: usize = 4;
    /// How many slots there are.
    pub const COUNT: usize = 5;
}

/// What follows when a condition becomes true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A `when` sets values. It alone does not fire if its condition holds at the start.
    Set,
    /// A `sequence` goes on to its next step.
    Advance,
    /// The run ends.
    Stop,
    /// The requirement with this index is broken.
    Break(usize),
}

/// A `when`, or a statement that acts like one.
#[derive(Clone, Debug)]
pub struct Trigger {
    /// What to call it in a list of events.
    pub name: Text,
    /// What it does.
    pub effect: Effect,
}

/// A dead time.
#[derive(Clone, Debug)]
pub struct Delay {
    /// Its part.
    pub name: Text,
    /// That part's `points`, and how many sampled signals come before it. Stored states before version 3 hold its
    /// history there.
    pub points: usize,
    /// See `points`.
    pub samples_before: usize,
}
