//! What can go wrong while a model runs.

use core::fmt;

use flatmech_layout::{ATMOSPHERE, Description, Role, Text, Unknown};

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A parameter, an input, a state or a setting is not finite, or breaks a `require`.
    InvalidValue,
    /// The model has no parameter, input, output or state of that name.
    UnknownName,
    /// A loop cannot close, or cannot move at the speeds given.
    OpenLoop,
    /// `start at_rest` finds no balance.
    NoBalance,
    /// A joint moves nothing that has mass.
    NoInertia,
    /// A step could not be solved, or events follow one another without end.
    NoConvergence,
    /// The chosen method cannot serve this model. The message names one that can.
    UnsuitableMethod,
    /// A `stop when` has ended the run, and another step was asked for.
    Stopped,
}

/// An error's cause, with the index of its subject in the model's description.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Param(usize),
    Input(usize),
    Requirement(usize),
    Setting(&'static str),
    /// These three hold a `when`.
    Stopped(usize),
    Assignment(usize),
    Endless(Option<usize>),
    /// The rest hold an unknown, and most also an amount.
    OpenLoop(usize, f64),
    SpeedsConflict(usize, f64),
    Unbalanced(usize, f64),
    /// A trim leaves this acceleration or rate.
    Unsteady(usize, f64),
    Vacuum(usize),
    /// There would be a rest, but for this volume's `start`.
    Pinned(usize),
    /// Also holds the part that lets the oil out.
    Overload(usize, f64, usize),
    State(usize),
    NoInertia(usize),
    NotFinite(usize),
    NotConverged(usize, f64),
    Unstable(usize),
    Singular(usize),
    Redundant(usize),
    Drift(usize, f64),
}

/// What a message needs to know of an unknown besides its name and unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Nature {
    role: Role,
    elastic: bool,
    rotary: bool,
}

impl Nature {
    const NONE: Self = Self { role: Role::State, elastic: false, rotary: false };

    pub fn of(unknown: &Unknown) -> Self {
        Self { role: unknown.role, elastic: unknown.elastic, rotary: unknown.rotary }
    }

    pub fn noun(self) -> &'static str {
        match self.role {
            _ if self.elastic => "the mode",
            Role::Coordinate => "the joint",
            Role::Loop => "the loop",
            Role::Drive => "the drive of",
            Role::Pressure => "the pressure in",
            Role::State => "the state",
            Role::Work => "the work along",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Fault(Fault, Nature),
    #[cfg_attr(not(feature = "generic"), allow(dead_code))]
    UnknownName(&'static str),
}

/// Why a model could not start or go on. The simulation keeps its last good state.
#[derive(Clone, PartialEq)]
pub struct Error {
    cause: Cause,
    time: f64,
    subject: Text,
    /// The subject's unit, or advice on a name.
    detail: Text,
}

impl Error {
    #[cold]
    pub(crate) fn new(fault: Fault, description: &Description, time: f64) -> Self {
        let nothing = Text::new("");
        let (subject, unknown) = match fault {
            Fault::Param(index) => (&description.params[index].name, None),
            Fault::Input(index) => (&description.inputs[index].name, None),
            Fault::Requirement(index) => (&description.requirements[index].owner, None),
            Fault::Setting(_) | Fault::Endless(None) => (&nothing, None),
            Fault::Stopped(index) | Fault::Assignment(index) | Fault::Endless(Some(index)) => {
                (&description.triggers[index].name, None)
            }
            Fault::OpenLoop(index, _)
            | Fault::SpeedsConflict(index, _)
            | Fault::Unbalanced(index, _)
            | Fault::Unsteady(index, _)
            | Fault::Overload(index, ..)
            | Fault::NotConverged(index, _)
            | Fault::Drift(index, _)
            | Fault::State(index)
            | Fault::Pinned(index)
            | Fault::Vacuum(index)
            | Fault::NoInertia(index)
            | Fault::NotFinite(index)
            | Fault::Unstable(index)
            | Fault::Singular(index)
            | Fault::Redundant(index) => (&description.unknowns[index].name, Some(&description.unknowns[index])),
        };
        let (detail, nature) = unknown.map_or((&nothing, Nature::NONE), |it| (&it.unit, Nature::of(it)));
        let detail = match fault {
            Fault::Requirement(index) => &description.requirements[index].message,
            Fault::Overload(.., part) => &description.drains[part],
            _ => detail,
        };
        Self { cause: Cause::Fault(fault, nature), time, subject: subject.clone(), detail: detail.clone() }
    }

    #[cfg(feature = "generic")]
    pub(crate) fn unknown_name<'k>(kind: &'static str, name: &str, known: impl Iterator<Item = &'k str>) -> Self {
        let advice = flatmech_dsl::suggest(name, known);
        Self { cause: Cause::UnknownName(kind), time: 0.0, subject: Text::copy(name), detail: Text::copy(&advice) }
    }

    /// What kind of error it is.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        let Cause::Fault(fault, ..) = self.cause else { return ErrorKind::UnknownName };
        match fault {
            Fault::Param(_) | Fault::Input(_) | Fault::State(_) | Fault::Requirement(_) | Fault::Setting(_) => {
                ErrorKind::InvalidValue
            }
            Fault::Assignment(_) => ErrorKind::InvalidValue,
            Fault::Stopped(_) => ErrorKind::Stopped,
            Fault::OpenLoop(..) | Fault::SpeedsConflict(..) => ErrorKind::OpenLoop,
            Fault::Unbalanced(..) | Fault::Unsteady(..) | Fault::Vacuum(_) | Fault::Pinned(_) | Fault::Overload(..) => {
                ErrorKind::NoBalance
            }
            Fault::NoInertia(_) => ErrorKind::NoInertia,
            Fault::NotFinite(_) | Fault::NotConverged(..) | Fault::Endless(_) => ErrorKind::NoConvergence,
            Fault::Unstable(_) | Fault::Singular(_) | Fault::Redundant(_) | Fault::Drift(..) => {
                ErrorKind::UnsuitableMethod
            }
        }
    }

    /// The simulated time of the last good state, in seconds.
    #[must_use]
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The same error, for a message that tells the time by another clock.
    #[doc(hidden)]
    #[must_use]
    pub fn without_time(self) -> Self {
        Self { time: 0.0, ..self }
    }

    /// The part, joint, volume or variable at fault; empty if there is none.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.subject
    }
}

/// A number to three digits.
pub(crate) struct Amount(pub f64);

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.abs() {
            0.01..1e3 => write!(f, "{:.3}", self.0),
            _ => write!(f, "{:.2e}", self.0),
        }
    }
}

/// A time without the round-off of its steps.
pub(crate) struct Moment(pub f64);

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (crate::math::floor(self.0 * 1e9 + 0.5) / 1e9).fmt(f)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject: name, detail: unit, .. } = self;
        let (fault, nature) = match self.cause {
            Cause::Fault(fault, nature) => (fault, nature),
            Cause::UnknownName(kind) => return write!(f, "the model has no {kind} `{name}`{}", self.detail),
        };
        let (Nature { role, rotary, .. }, noun) = (nature, nature.noun());
        if self.time != 0.0 {
            write!(f, "at t = {} s, ", Moment(self.time))?;
        }
        match fault {
            Fault::Param(_) => write!(f, "the parameter `{name}` is not a finite number"),
            Fault::Input(_) => write!(f, "the input `{name}` is not a finite number"),
            Fault::State(_) => write!(f, "the value given for {noun} `{name}` is not a finite number"),
            Fault::Requirement(_) => flatmech_layout::Requirement { owner: name.clone(), message: unit.clone() }.fmt(f),
            Fault::Setting(complaint) => f.write_str(complaint),
            Fault::Stopped(_) => write!(f, "the run has ended by `{name}`"),
            Fault::Assignment(_) => write!(f, "`{name}` sets a value that is not a finite number"),
            Fault::Endless(None) => f.write_str("comparisons in the laws flip one another without end"),
            Fault::Endless(Some(_)) => write!(
                f,
                "events follow one another without end, and `{name}` keeps firing; leave a gap between its limit and \
                 that of whatever undoes it"
            ),
            Fault::OpenLoop(_, gap) => write!(
                f,
                "{noun} `{name}` cannot close: it stays {} {unit} open; check the lengths, and each joint's `start` and `guess`",
                Amount(gap)
            ),
            Fault::SpeedsConflict(_, speed) => {
                write!(f, "the `speed`s given pull {noun} `{name}` apart at {} {unit}/s", Amount(speed))
            }
            Fault::Unbalanced(_, force) if role == Role::Coordinate => {
                let unit = if rotary { "N*m" } else { "N" };
                write!(
                    f,
                    "the load cannot be held at rest: {noun} `{name}` is out of balance by {} {unit}",
                    Amount(force)
                )
            }
            Fault::Unbalanced(_, rate) => {
                write!(f, "there is no state of rest: {noun} `{name}` keeps changing, by {} {unit}/s", Amount(rate))
            }
            Fault::Unsteady(_, rate) => write!(
                f,
                "no steady state is near: {noun} `{name}` keeps {} by {} {unit}/s{}",
                if role == Role::Coordinate { "accelerating" } else { "changing" },
                Amount(rate),
                if role == Role::Coordinate { "^2" } else { "" }
            ),
            Fault::Vacuum(_) => {
                write!(f, "the load cannot be held at rest: it needs a pressure below vacuum in `{name}`")
            }
            Fault::Pinned(_) => write!(
                f,
                "there is no state of rest while its `start:` pins the pressure in `{name}`; write `guess:` in its place"
            ),
            Fault::Overload(_, pressure, _) => {
                let gauge = (pressure - ATMOSPHERE) / 1e5;
                write!(
                    f,
                    "the load cannot be held at rest: it needs {gauge:.1} barg in `{name}`, but at that pressure oil leaves through "
                )?;
                if self.detail.is_empty() { f.write_str("a `flow`") } else { write!(f, "`{}`", self.detail) }
            }
            Fault::NoInertia(_) => {
                write!(f, "{noun} `{name}` moves no mass or inertia, so its acceleration is undefined")
            }
            Fault::NotFinite(_) => {
                write!(
                    f,
                    "the equation of {noun} `{name}` gives no finite number; look for a root or logarithm of a negative value, or a division by zero"
                )
            }
            Fault::NotConverged(_, amount) => write!(
                f,
                "the step does not converge, even when damped and split: {noun} `{name}` is still off by {} {unit}; \
                 look for a jump in a law, or a pose that the mechanism cannot reach",
                Amount(amount)
            ),
            Fault::Unstable(_) => write!(
                f,
                "the explicit step is too long for {noun} `{name}`; shorten it, or use `integrator: trapezoidal` with `hydraulics: unified`"
            ),
            Fault::Singular(_) => {
                write!(f, "{noun} `{name}` reaches a singular pose, which only `method: augmented_lagrangian` can pass")
            }
            Fault::Redundant(_) => write!(
                f,
                "{noun} `{name}` has redundant constraints, which `lagrange_multipliers` cannot solve; use `method: augmented_lagrangian`"
            ),
            Fault::Drift(_, gap) => {
                write!(f, "{noun} `{name}` has drifted {} {unit} open; use `method: augmented_lagrangian`", Amount(gap))
            }
        }
    }
}

/// The message, so that `?` in `main` and `unwrap` show something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl core::error::Error for Error {}
