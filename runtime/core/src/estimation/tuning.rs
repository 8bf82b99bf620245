use flatmech_layout::{Role, Unknown};

/// In metres. A hinge whose arm is no longer has the whole spread and noise of a speed.
const SHORTEST_ARM: f64 = 1.0;

/// How a filter carries its covariance through a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transition {
    /// Implicit, with the oil's dynamics. It damps what is stiff, and bounds what is unstable.
    #[default]
    Full,
    /// That of Jaiswal and others (2022): explicit for the mechanism, with the error of each
    /// pressure left as it is.
    Paper,
}

/// How far a filter may doubt its model. The default tolerates a model that is some tens of percent off, and the
/// readings lower the noises for one that is better.
///
/// A *spread* is the standard deviation of the error at the start. A *noise* is the standard
/// deviation of the error that it would add up to in one second, and does not depend on the step.
///
/// ```
/// let mut tuning = flatmech::Tuning::default();
/// tuning.gate = Some(5.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// How the covariance is carried through a step.
    pub transition: Transition,
    /// Of each independent position, in radians or metres.
    pub position_spread: f64,
    /// Of each independent speed, in metres per second. A hinge has it at the end of its arm, which is at least a metre.
    pub speed_spread: f64,
    /// Of each pressure, in pascals.
    pub pressure_spread: f64,
    /// Of each `state`, as a share of its usual size.
    pub state_spread: f64,
    /// What wrong forces add to each independent speed, likewise.
    pub speed_noise: f64,
    /// What wrong flows add to each pressure, in pascals.
    pub pressure_noise: f64,
    /// What they add besides, as a share of the oil that pistons and motors displace. In a large model, each speed,
    /// pressure and `state` also gets this share of its own rate.
    pub flow_noise: f64,
    /// What wrong rates add to each `state`, as a share of its usual size.
    pub state_noise: f64,
    /// The least share of these four noises that the filter may go down to. With 1, they stay as they are.
    pub least_noise: f64,
    /// A reading this many standard deviations from what was expected is left out. The tenth in
    /// a row is believed, so that a filter that has lost the machine finds it again.
    pub gate: Option<f64>,
    /// Whether the parameters marked with `estimate` may move.
    pub estimate_params: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            transition: Transition::Full,
            position_spread: 0.2,
            speed_spread: 0.1,
            pressure_spread: 1e6,
            state_spread: 0.01,
            speed_noise: 0.25,
            pressure_noise: 2e5,
            flow_noise: 0.03,
            state_noise: 0.01,
            least_noise: 0.1,
            gate: None,
            estimate_params: true,
        }
    }
}

impl Tuning {
    /// The transition and the tuning that Jaiswal and others (2022) give their four-bar.
    #[must_use]
    pub fn paper() -> Self {
        let root = crate::math::sqrt;
        Self {
            transition: Transition::Paper,
            position_spread: root(0.76e-2),
            speed_spread: root(0.76e-2),
            pressure_spread: root(22.5e7),
            state_spread: 0.0,
            speed_noise: root(11.163e-2),
            // The paper gives the variance that a step of 1 ms adds.
            pressure_noise: root(259.81e7 / 1e-3),
            flow_noise: 0.0,
            state_noise: 0.0,
            least_noise: 1.0,
            gate: None,
            estimate_params: false,
        }
    }

    /// What a coordinate's spread and noise of speed are divided by. The paper gives each joint the same.
    #[inline(always)]
    pub(super) fn arm(&self, coordinate: &Unknown) -> f64 {
        if self.transition == Transition::Paper { SHORTEST_ARM } else { coordinate.arm.max(SHORTEST_ARM) }
    }

    /// What is wrong with it, if anything.
    pub(super) fn complaint(&self) -> Option<&'static str> {
        let spreads = [self.position_spread, self.speed_spread, self.pressure_spread, self.state_spread];
        let noises = [self.speed_noise, self.pressure_noise, self.flow_noise, self.state_noise];
        if !spreads.iter().chain(&noises).all(|value| (0.0..=1e100).contains(value)) {
            return Some("a filter's spreads and noises must be finite and not negative");
        }
        if !(self.least_noise > 0.0 && self.least_noise <= 1.0) {
            return Some("a filter's least noise must be above 0, and at most 1");
        }
        self.gate.is_some_and(|gate| gate.is_nan() || gate <= 0.0).then_some("a filter's gate must be positive")
    }
}

/// A first-order state's spread or noise, from that of a pressure and that of a `state`.
#[inline(always)]
pub fn of_state(unknown: &Unknown, pressure: f64, state: f64) -> f64 {
    match unknown.role {
        Role::Pressure => pressure,
        Role::State => state * unknown.size,
        _ => 0.0,
    }
}
