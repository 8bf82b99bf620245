/// What the solver has done since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Steps taken.
    pub steps: u64,
    /// How many of them were strides, whose length only the tolerance bounds. Studies take those.
    pub strides: u64,
    /// Newton iterations, those of failed attempts included.
    pub iterations: u64,
    /// The most iterations in one step.
    pub most_iterations: u64,
    /// Jacobians evaluated and factorised.
    pub tangents: u64,
    /// Steps that had to be damped or split.
    pub recoveries: u64,
    /// Substeps that steps were split into, beyond one for each step.
    pub splits: u64,
    /// Steps and substeps that were tried and then shortened.
    pub rejections: u64,
    /// Steps whose error was past the tolerance: in real-time mode, or because they could be split no further.
    pub misses: u64,
    /// Steps that the real-time cap cut short.
    pub overruns: u64,
}

impl Statistics {
    /// Iterations per step.
    #[must_use]
    pub fn mean_iterations(&self) -> f64 {
        self.iterations as f64 / self.steps.max(1) as f64
    }
}

/// The mechanism's energy balance, in joules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// The bodies' kinetic energy.
    pub kinetic: f64,
    /// Their potential energy under gravity, from the ground's origin, and the strain in flexible ones.
    pub potential: f64,
    /// The work of every force since the start, those of springs and friction included.
    pub work: f64,
    /// The energy gained since the start that the work does not account for: the integration's error.
    pub drift: f64,
}
