use flatmech_layout::{DEFAULT_STEP, DEFAULT_TOLERANCE, Description, Integrator, Substeps, TOLERANCES};

/// How a simulation is solved. It starts from the model's `solver { .. }`.
///
/// ```
/// # flatmech::mechanism! { mod lag { state x = 1 m; der x = -x / 2 s; } }
/// # let mut sim = flatmech::Simulation::<lag::Model>::new(Default::default())?;
/// let mut settings = sim.settings();
/// settings.step = 0.0001;
/// sim.set_settings(settings)?;
/// # Ok::<(), flatmech::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The step, in seconds.
    pub step: f64,
    /// Error control: a step is split until the error that each substep adds to a speed, a pressure or a state is
    /// within this share of the largest that it has been. `None` is the plain fixed step.
    pub tolerance: Option<f64>,
    /// The share of the highest frequencies that each step removes: from 0, the trapezoidal rule,
    /// to 1. The method stays of second order.
    pub damping: f64,
    /// Real-time mode: a step stops after this many iterations, converged or not, and is never
    /// split. [`Statistics::overruns`](crate::Statistics::overruns) counts those cut short.
    pub max_iterations: Option<u32>,
    /// Newton's method stops when its correction is within this, in radians or metres, and within
    /// the same share of the usual size of each `state`.
    pub position_tolerance: f64,
    /// The same for pressures, in pascals.
    pub pressure_tolerance: f64,
    /// Whether one tangent serves several steps while that saves work. If not, each step takes a
    /// new one. On by default for generated code, and off for the generic solver.
    pub reuse_tangent: bool,
}

/// What a model with no `solver { .. }` has on generated code.
impl Default for Settings {
    fn default() -> Self {
        Self {
            step: DEFAULT_STEP,
            tolerance: Some(DEFAULT_TOLERANCE),
            damping: 0.0,
            max_iterations: None,
            // The papers' tolerances. Newton's error is then far below the integration's.
            position_tolerance: 1e-7,
            pressure_tolerance: 0.01,
            reuse_tangent: true,
        }
    }
}

impl Settings {
    #[doc(hidden)]
    pub fn of(description: &Description, reuse_tangent: bool) -> Self {
        let Description { step, tolerance, damping, max_iterations, .. } = *description;
        Self { step, tolerance, damping, max_iterations, reuse_tangent, ..Self::default() }
    }

    /// What is wrong with them, if anything.
    #[doc(hidden)]
    pub fn complaint(&self, description: &Description) -> Option<&'static str> {
        let (layout, positive) = (&description.layout, |value: f64| value > 0.0 && value.is_finite());
        let explicit = layout.integrator == Integrator::Rk4;
        let complaints = [
            (!(1e-12..=1e9).contains(&self.step), "the step must be from 1e-12 s to 1e9 s"),
            (
                self.tolerance.is_some_and(|value| !TOLERANCES.contains(&value)),
                "the tolerance must be from 1e-9 to 0.1",
            ),
            (!(0.0..=1.0).contains(&self.damping), "the damping must be from 0 to 1"),
            (
                self.damping > 0.0 && (explicit || layout.substeps != Substeps::Unified),
                "neither `rk4` nor substeps take damping",
            ),
            (self.max_iterations == Some(0), "a step needs at least one iteration"),
            (self.max_iterations.is_some() && explicit, "`rk4` does not iterate, so it takes no cap on iterations"),
            (!positive(self.position_tolerance) || !positive(self.pressure_tolerance), "a tolerance must be positive"),
        ];
        complaints.into_iter().find_map(|(applies, complaint)| applies.then_some(complaint))
    }
}
