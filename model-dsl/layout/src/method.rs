//! The choices of a `solver` statement, and what each asks of the compiler and the engine.

/// How closed loops enter the equations of motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Index-3 augmented Lagrangian with projections.
    AugmentedLagrangian,
    /// Coordinate partitioning.
    DoubleStep,
    /// Acceleration-level penalty.
    Penalty,
    /// Acceleration-level augmented Lagrangian.
    IteratedPenalty,
    /// Lagrange multipliers with Baumgarte stabilisation.
    LagrangeMultipliers,
}

impl Method {
    /// Every method, by its name in the language.
    pub const NAMED: [(&'static str, Self); 5] = [
        ("augmented_lagrangian", Self::AugmentedLagrangian),
        ("double_step", Self::DoubleStep),
        ("penalty", Self::Penalty),
        ("iterated_penalty", Self::IteratedPenalty),
        ("lagrange_multipliers", Self::LagrangeMultipliers),
    ];

    /// The name in the language.
    pub const fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Whether the solver works on the loops' gaps themselves, and not on their accelerations.
    #[inline(always)]
    pub const fn closes_positions(self) -> bool {
        matches!(self, Self::AugmentedLagrangian | Self::DoubleStep)
    }

    /// Whether speeds and accelerations are projected on to the constraints after each step.
    #[inline(always)]
    pub const fn projects(self) -> bool {
        matches!(self, Self::AugmentedLagrangian)
    }

    /// Whether a step solves for independent coordinates alone. It then needs the partial derivatives,
    /// and takes no substeps.
    #[inline(always)]
    pub const fn partitions_coordinates(self) -> bool {
        matches!(self, Self::DoubleStep)
    }

    /// Whether the Newton matrix has a penalty that its rows lack, so that the multipliers are
    /// found by iteration even where the equations are linear.
    #[inline(always)]
    pub const fn iterates_multipliers(self) -> bool {
        matches!(self, Self::AugmentedLagrangian | Self::DoubleStep | Self::IteratedPenalty)
    }

    /// Whether a loop stays open by its load over the penalty.
    #[inline(always)]
    pub const fn yields_under_load(self) -> bool {
        matches!(self, Self::Penalty)
    }

    /// Whether constraints may repeat one another. They may if a penalty keeps the multipliers'
    /// pivots from zero.
    #[inline(always)]
    pub const fn tolerates_redundancy(self) -> bool {
        self.iterates_multipliers() || self.yields_under_load()
    }
}

/// How time advances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrator {
    /// Generalised-α, which is the trapezoidal rule when its damping is zero.
    Implicit,
    /// The classical explicit Runge-Kutta method.
    Rk4,
}

/// How pressures and other first-order states advance within a step of the mechanism.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Substeps {
    /// In the same Newton system.
    Unified,
    /// In this many forward Euler steps.
    Euler(usize),
    /// In this many trapezoidal steps.
    Trapezoidal(usize),
}
