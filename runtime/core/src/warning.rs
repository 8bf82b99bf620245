//! What a run says when it can go on, but its results may be wrong.

use core::fmt;

use flatmech_layout::{Description, Subject, Text};

use crate::engine::{Concern, RECORD, is_long_step};
use crate::error::{Amount, Moment, Nature};
use crate::{Simulation, Solver};

/// The kind of a [`Warning`]. Each says what [`Warning::worst`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// A step missed the tolerance, and could not be split: the estimated error divided by the tolerance.
    Tolerance,
    /// An input of the cycle changes too fast for the step: the estimated error divided by the tolerance.
    FastInput,
    /// The pressure of ideal oil fell below vacuum: the lowest pressure.
    Vacuum,
    /// Three hinges came near gimbal lock: the least angle from it.
    GimbalLock,
    /// A `watch` of the model or of one of its parts failed: the left side of its comparison.
    Watch,
    /// The energy balance does not close: the drift, as a share of the energy in play.
    Energy,
    /// The run is shorter than two steps: the step.
    LongStep,
    /// The start leaves two links folded flat onto each other: 1.
    Folded,
    /// `start at_rest` found no balance but an unstable one: 1.
    UnstableStart,
    /// A sensor keeps reading above or below what a filter predicts: the mean innovation, in standard deviations.
    InnovationBias,
    /// A sensor is further from a filter's predictions than the filter expects: the root mean square innovation, in
    /// standard deviations.
    InnovationSize,
    /// A sensor's innovations are not independent noise: the correlation of each with the one before.
    InnovationCorrelation,
}

/// A reason to doubt a run. Its `Display` names the variable and a remedy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// What kind of warning it is.
    pub kind: WarningKind,
    /// The simulated time at which it was first seen, in seconds.
    pub time: f64,
    /// The worst value so far, in SI units.
    pub worst: f64,
    /// How far past its limit that was.
    excess: f64,
    variable: Text,
    /// A watch's message, or what an unknown is.
    words: Text,
    unit: Text,
}

impl Warning {
    /// The warning of a concern, if its record says that it has arisen.
    pub(crate) fn new(concern: Concern, description: &Description, records: &[f64]) -> Option<Self> {
        let [time, excess, worst] = *records[concern.place(&description.layout)..].first_chunk::<RECORD>()?;
        (excess > 0.0).then(|| Self { time, excess, worst, ..Self::blank(concern, description) })
    }

    /// What is known of a concern's warning before it arises.
    pub(crate) fn blank(concern: Concern, description: &Description) -> Self {
        let none = || Text::new("");
        let (kind, variable, words, unit) = match concern {
            Concern::Tolerance(index) => {
                let unknown = &description.unknowns[index];
                (WarningKind::Tolerance, unknown.name.clone(), Text::new(Nature::of(unknown).noun()), none())
            }
            Concern::FastInput(index) => {
                (WarningKind::FastInput, description.inputs[index].name.clone(), none(), none())
            }
            Concern::Watch(index) => {
                let watch = &description.watches[index];
                let kind = match watch.subject {
                    Subject::Vacuum => WarningKind::Vacuum,
                    Subject::GimbalLock => WarningKind::GimbalLock,
                    Subject::Stated => WarningKind::Watch,
                };
                (kind, watch.owner.clone(), watch.message.clone(), watch.unit.clone())
            }
            Concern::Folded(joint) => (WarningKind::Folded, description.unknowns[joint].name.clone(), none(), none()),
            Concern::UnstableStart(joint) => {
                (WarningKind::UnstableStart, description.unknowns[joint].name.clone(), none(), none())
            }
            Concern::Energy => (WarningKind::Energy, Text::new("energy"), none(), none()),
            Concern::LongStep => (WarningKind::LongStep, Text::new("step"), none(), none()),
        };
        Self { kind, time: 0.0, worst: 0.0, excess: 0.0, variable, words, unit }
    }

    pub(crate) fn of_sensor(kind: WarningKind, sensor: Text, time: f64, worst: f64) -> Self {
        Self { kind, time, worst, excess: worst.abs(), variable: sensor, words: Text::new(""), unit: Text::new("") }
    }

    fn tells_time(&self) -> bool {
        !(self.time.is_nan()
            || matches!(self.kind, WarningKind::LongStep | WarningKind::Folded | WarningKind::UnstableStart))
    }

    /// The same warning, for a message that tells the time by another clock, if it tells a time at all.
    #[doc(hidden)]
    #[must_use]
    pub fn without_time(&self) -> Option<Self> {
        self.tells_time().then(|| Self { time: f64::NAN, ..self.clone() })
    }

    /// The part, joint, volume or variable that it is about. It is empty for a `watch` outside any part
    /// whose left side is more than a name.
    #[must_use]
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// Whether the two warn of the same thing, whatever their times and values.
    #[doc(hidden)]
    #[must_use]
    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.variable == other.variable && self.words == other.words
    }

    #[doc(hidden)]
    #[must_use]
    pub fn is_worse_than(&self, other: &Self) -> bool {
        self.excess > other.excess
    }

    fn merge(self, other: Self) -> Self {
        let time = self.time.min(other.time);
        Self { time, ..if other.is_worse_than(&self) { other } else { self } }
    }

    /// What tells it from others in a stored state.
    #[cfg(feature = "store")]
    pub(crate) fn key(&self) -> std::string::String {
        format!("{:?} {} {}", self.kind, self.variable, self.words)
    }

    #[cfg(feature = "store")]
    pub(crate) fn record(&self) -> [f64; RECORD] {
        [self.time, self.excess, self.worst]
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { variable, words, unit, .. }, worst) = (self, Amount(self.worst));
        if self.tells_time() {
            write!(f, "from t = {} s, ", Moment(self.time))?;
        }
        match self.kind {
            WarningKind::Tolerance => {
                write!(f, "{words} `{variable}` has an error of up to {worst} times the tolerance; use a shorter step")
            }
            WarningKind::FastInput => {
                write!(f, "the input `{variable}` changes too fast for the step; use a shorter step")
            }
            WarningKind::Vacuum => write!(
                f,
                "the pressure in `{variable}` falls below vacuum, to {} bar absolute; leave out `laws: \"ideal\"` \
                 so that the oil cavitates, or feed the volume through a `check_valve`",
                Amount(self.worst / 1e5)
            ),
            WarningKind::GimbalLock => write!(
                f,
                "the hinge `{variable}` and its two neighbours come within {} deg of gimbal lock; \
                 use one `spherical` joint, or give the bodies between them their inertia",
                Amount(self.worst.to_degrees())
            ),
            WarningKind::Watch => {
                if !variable.is_empty() {
                    write!(f, "`{variable}`: ")?;
                }
                write!(f, "{words} (at worst {worst}{}{unit})", if unit.is_empty() { "" } else { " " })
            }
            WarningKind::Energy => write!(
                f,
                "the `energy` balance is off by up to {:.0}% of the energy in play; use a shorter step",
                100.0 * self.worst
            ),
            WarningKind::Folded => write!(
                f,
                "the links at the joint `{variable}` start folded flat onto each other; give it and its neighbours a `guess`"
            ),
            WarningKind::UnstableStart => write!(
                f,
                "the balance at the start is unstable, and the joint `{variable}` would tip out of it; give it a `guess` near a stable pose, or a `start`"
            ),
            WarningKind::InnovationBias => write!(
                f,
                "the sensor `{variable}` keeps reading {} the filter's prediction, by {:.2} standard deviations, so the \
                 estimates may lie outside their bands; check its zero, or estimate a force or a flow that the model lacks",
                if self.worst > 0.0 { "above" } else { "below" },
                self.worst.abs()
            ),
            WarningKind::InnovationSize => write!(
                f,
                "the sensor `{variable}` is {:.1} times as far from the filter's predictions as expected, so the bands are \
                 too narrow; check its unit and its `noise`, set a gate against spikes, or raise the tuning's noises",
                self.worst
            ),
            WarningKind::InnovationCorrelation => write!(
                f,
                "the sensor `{variable}` follows a course that the filter does not predict (its innovations have a \
                 correlation of {:.2}), so the estimates may lie outside their bands; estimate a parameter that shapes \
                 the motion, or check whether the logger smooths or delays it",
                self.worst
            ),
            WarningKind::LongStep => write!(
                f,
                "the `step` of {} s leaves the run fewer than two steps; check its unit, or use a shorter step",
                Moment(self.worst)
            ),
        }
    }
}

impl<S: Solver> Simulation<S> {
    /// The reasons to doubt the run so far, once for each kind and variable. Asking allocates nothing.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let (description, records) = (self.description(), self.arrays().warnings);
        let raised =
            Concern::all(&description.layout).filter_map(move |concern| Warning::new(concern, description, records));
        // The coordinates of a ball, the constraints of a cut and the watches of a `for` share their names.
        raised.clone().enumerate().filter_map(move |(index, warning)| {
            let is_first = !raised.clone().take(index).any(|earlier| earlier.is_like(&warning));
            is_first.then(|| raised.clone().filter(|other| other.is_like(&warning)).reduce(Warning::merge))?
        })
    }

    /// The same at the end of a run that was to last this many seconds.
    #[doc(hidden)]
    pub fn warnings_after(&self, duration: f64) -> impl Iterator<Item = Warning> {
        self.warnings().chain(self.step_warning(duration))
    }

    /// The warning that the step is too long for a run of this many seconds, unless the model's cycle has raised it.
    fn step_warning(&self, duration: f64) -> Option<Warning> {
        let (step, description) = (self.settings().step, self.description());
        let is_new = Warning::new(Concern::LongStep, description, self.arrays().warnings).is_none();
        (is_new && is_long_step(step, duration)).then(|| Warning {
            worst: step,
            excess: step,
            ..Warning::blank(Concern::LongStep, description)
        })
    }
}
