use crate::{Crossing, Horizon, Integrator, Lag, Method, Substeps, Switch, When};
use core::ops::Range;

/// The numbers that tell of the ground under one probe: 1 if the program has laid it, its unit
/// normal, its level along that, and its grip.
pub const SURFACE: usize = 6;
/// The numbers that tell of one probe: its place, and then the heading, the up, the [shape](crate::rim::Belt) and
/// the radius of its [rim](crate::rim::Rim), which are zero for a point. A wheel has no shape.
pub const PROBE: usize = 12;

/// A model's sizes, and from them the place of each number in a *point*: the one array that all its
/// equations read. Parameters come first, and everything from [`Layout::time`] on moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Parameters.
    pub params: usize,
    /// Values of `initial(..)`.
    pub initials: usize,
    /// Inputs.
    pub inputs: usize,
    /// Numbers that sampled signals hold between steps.
    pub samples: usize,
    /// Values that hold between events.
    pub discretes: usize,
    /// Conditions that fire as they become true.
    pub whens: usize,
    /// Comparisons whose crossings are located.
    pub switches: usize,
    /// How many of them, from the first, make an equation jump.
    pub locks: usize,
    /// Ripples, peaks and solids that limit a step.
    pub paces: usize,
    /// Values at whose zeros a law bends, which a stride must not pass unawares.
    pub bends: usize,
    /// Dead times.
    pub delays: usize,
    /// The room in the history of each.
    pub knots: usize,
    /// Points at which the model asks for the ground.
    pub probes: usize,
    /// Coordinates.
    pub coordinates: usize,
    /// How many of the last of them are the bodies' own, in absolute coordinates. The last constraints weld those bodies
    /// to their joints, one for each coordinate and in the same order.
    pub welded: usize,
    /// Coordinates that keep a cosine and a sine.
    pub hinges: usize,
    /// Free rotations. Each keeps a unit quaternion, whose vector part stands among the positions.
    pub balls: usize,
    /// Constraints that are not zero by construction.
    pub constraints: usize,
    /// Pressures, states and works.
    pub states: usize,
    /// Outputs.
    pub outputs: usize,
    /// Sensors.
    pub sensors: usize,
    /// Parameters that the filter estimates.
    pub estimated: usize,
    /// Values that should keep within a limit.
    pub watches: usize,
    /// How many of them need no geometry.
    pub cheap_watches: usize,
    /// Accounts in the energy balance.
    pub accounts: usize,
    /// How loops are closed.
    pub method: Method,
    /// How time advances.
    pub integrator: Integrator,
    /// How first-order states advance.
    pub substeps: Substeps,
    /// Where the ranges of a point end. [`Layout::placed`] finds that once, and saves each step the sums.
    pub ends: [usize; POINT_RANGES],
}

/// How many ranges follow the time in a point.
pub const POINT_RANGES: usize = 16;

/// Declares ranges that follow one another.
macro_rules! ranges {
    ($layout:ident, $start:expr;) => {};
    ($layout:ident, $start:expr; $(#[$doc:meta])* $name:ident: $len:expr, $($rest:tt)*) => {
        $(#[$doc])*
        #[inline(always)]
        pub const fn $name(&self) -> Range<usize> {
            let $layout = self;
            let start = $start;
            start..start + $len
        }
        ranges!($layout, $layout.$name().end; $($rest)*);
    };
}
pub(crate) use ranges;

/// The same for those that follow the time, whose ends the layout keeps.
macro_rules! point_ranges {
    ($layout:ident; $($(#[$doc:meta])* $name:ident: $len:expr,)*) => {
        /// The same layout, with its ranges in their places.
        #[must_use]
        pub const fn placed(mut self) -> Self {
            let $layout = &self;
            let (lengths, mut end, mut index) = ([$($len),*], self.time() + 1, 0);
            while index < POINT_RANGES {
                end += lengths[index];
                (self.ends[index], index) = (end, index + 1);
            }
            self
        }
        point_ranges!(@ $layout, $layout.time() + 1, 0; $($(#[$doc])* $name,)*);
    };
    (@ $layout:ident, $start:expr, $index:expr;) => {};
    (@ $layout:ident, $start:expr, $index:expr; $(#[$doc:meta])* $name:ident, $($rest:tt)*) => {
        $(#[$doc])*
        #[inline(always)]
        pub const fn $name(&self) -> Range<usize> {
            let $layout = self;
            $start..self.ends[$index]
        }
        point_ranges!(@ $layout, $layout.$name().end, $index + 1; $($rest)*);
    };
}

impl Layout {
    ranges! { l, 0;
        /// The parameters.
        param_slots: l.params,
        /// The values of `initial(..)`.
        initial_slots: l.initials,
    }

    /// The slot of the integrator's gain: how much a rate changes when its value is corrected by one.
    #[inline(always)]
    pub const fn gain(&self) -> usize {
        self.initial_slots().end
    }

    /// The slot of how many times over the engine has added to the default penalty.
    #[inline(always)]
    pub const fn stiffening(&self) -> usize {
        self.gain() + 1
    }

    /// The slot of the time.
    #[inline(always)]
    pub const fn time(&self) -> usize {
        self.stiffening() + 1
    }

    /// The coordinates of the joints and the modes, which are all that users see.
    #[inline(always)]
    pub const fn joints(&self) -> usize {
        self.coordinates - self.welded
    }

    /// The constraints of the cuts and the drives.
    #[inline(always)]
    pub const fn closures(&self) -> usize {
        self.constraints - self.welded
    }

    /// Whether a step ends by projecting the speeds onto some constraints.
    #[inline(always)]
    pub const fn projects_speeds(&self) -> bool {
        self.method.projects() && self.constraints > 0
    }

    point_ranges! { l;
        /// The inputs.
        input_slots: l.inputs,
        /// What sampled signals hold.
        sample_slots: l.samples,
        /// The values that hold between events.
        discrete_slots: l.discretes,
        /// What each [`When`] remembers.
        when_slots: When::COUNT * l.whens,
        /// How the equations read each [`Switch`].
        switch_slots: Switch::COUNT * l.switches,
        /// The output of each dead time, as [`Lag`] says.
        delay_slots: Lag::COUNT * l.delays,
        /// The ground under each probe.
        ground_slots: SURFACE * l.probes,
        /// The joint positions.
        positions: l.coordinates,
        /// The cosine of each hinge.
        cosines: l.hinges,
        /// The sine of each hinge.
        sines: l.hinges,
        /// The scalar part of each free rotation's quaternion.
        ball_scalars: l.balls,
        /// The joint speeds. A free rotation's are its angular velocity in the child's axes.
        speeds: l.coordinates,
        /// The joint accelerations.
        accelerations: l.coordinates,
        /// The constraints' multipliers.
        multipliers: l.constraints,
        /// The first-order states.
        state_slots: l.states,
        /// Their rates.
        rates: l.states,
    }

    /// The length of a point.
    #[inline(always)]
    pub const fn point(&self) -> usize {
        self.rates().end
    }

    ranges! { l, 0;
        /// The rows of unbalanced joint forces, and the columns of the coordinates.
        force_rows: l.coordinates,
        /// The rows that the method makes of the constraints, and the columns of the multipliers.
        closure_rows: l.constraints,
        /// The rows and the columns of the first-order states.
        state_rows: l.states,
        /// The constraints' gaps. These and the next two follow the Newton system's rows.
        gap_rows: l.constraints,
        /// The gaps' rates.
        gap_speed_rows: l.constraints,
        /// The gaps' accelerations.
        gap_acceleration_rows: l.constraints,
    }

    /// The size of the Newton system.
    #[inline(always)]
    pub const fn unknowns(&self) -> usize {
        self.state_rows().end
    }

    /// How many rows an evaluation gives.
    #[inline(always)]
    pub const fn rows(&self) -> usize {
        self.gap_acceleration_rows().end
    }

    ranges! { l, 0;
        /// In the answer to [`Query::Starts`]: the values of `initial(..)`.
        start_initials: l.initials,
        /// The joints' starts or guesses; a rotation vector for a free rotation.
        start_positions: l.coordinates,
        /// The joints' speeds.
        start_speeds: l.coordinates,
        /// The states' starts or guesses.
        start_states: l.states,
        /// What the sampled signals hold before their first sample.
        start_samples: l.samples,
        /// The first values of the `discrete`s.
        start_discretes: l.discretes,
        /// The signal of each dead time.
        start_delays: l.delays,
    }

    ranges! { l, 0;
        /// Among the columns of the partial derivatives: by each coordinate's displacement.
        by_positions: l.coordinates,
        /// By each speed.
        by_speeds: l.coordinates,
        /// By each acceleration.
        by_accelerations: l.coordinates,
        /// By each multiplier.
        by_multipliers: l.constraints,
        /// By each first-order state.
        by_states: l.states,
        /// By each of their rates.
        by_rates: l.states,
    }

    /// How many columns the partial derivatives have. They are stored by rows.
    #[inline(always)]
    pub const fn partial_columns(&self) -> usize {
        self.by_rates().end
    }

    /// Whether the model's solver needs the partial derivatives.
    #[inline(always)]
    pub const fn needs_partials(&self) -> bool {
        self.method.partitions_coordinates() || matches!(self.substeps, Substeps::Trapezoidal(_))
    }

    /// Whether one implicit system holds all the unknowns.
    #[inline(always)]
    pub const fn has_one_tangent(&self) -> bool {
        matches!((self.integrator, self.substeps), (Integrator::Implicit, Substeps::Unified))
    }

    /// Whether anything happens at instants that only the run can find.
    #[inline(always)]
    pub const fn has_events(&self) -> bool {
        self.switches + self.whens > 0
    }

    /// How many numbers answer a query.
    #[inline(always)]
    pub const fn answer(&self, query: Query) -> usize {
        match query {
            Query::Outputs => self.outputs,
            Query::Rates | Query::JumpedRates => self.states,
            Query::Cycle => self.inputs,
            Query::Samples => self.samples,
            Query::Starts => self.start_delays().end,
            Query::Requirements | Query::InputLimits | Query::Gap => 1,
            Query::Energy => 2,
            Query::CheapWatches => 2 * self.cheap_watches,
            Query::CostlyWatches => 2 * (self.watches - self.cheap_watches),
            Query::Powers => 2 * self.accounts,
            Query::Stores => self.accounts + 1,
            Query::Probes => PROBE * self.probes,
            Query::Breakpoints => Breakpoints::COUNT,
            Query::Drains => 2 * self.states,
            Query::Sensors => 2 * self.sensors,
            Query::Horizon => Horizon::COUNT,
            Query::Crossings => Crossing::COUNT * self.switches,
            Query::Updates if self.whens == 0 => 0,
            Query::Updates => self.discretes + When::COUNT * self.whens + self.states,
            Query::Delayed => 2 * self.delays,
            Query::Bends => 2 * self.bends + 1,
        }
    }
}

/// A function of a point that lies outside the Newton loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// The outputs.
    Outputs,
    /// The rates of the first-order states.
    Rates,
    /// The same after the inputs or the samples have jumped. A rate that cannot feel that stays as it is in the point.
    JumpedRates,
    /// The inputs that the work cycle asks for.
    Cycle,
    /// What the sampled signals hold from now on.
    Samples,
    /// Start values, laid out as [`Layout::start_initials`] and the ranges after it say.
    Starts,
    /// The index of the first requirement that fails, or -1.
    Requirements,
    /// The same, among the requirements on inputs.
    InputLimits,
    /// Kinetic and potential energy.
    Energy,
    /// The largest of the constraints' gaps.
    Gap,
    /// The points at which the model asks for the ground.
    Probes,
    /// How far each cheap watch is past its limit, then each one's value.
    CheapWatches,
    /// The same for the watches that need geometry.
    CostlyWatches,
    /// For each account, the power that it takes from the oil and the mechanism, and the power that it loses.
    Powers,
    /// The energy that each account stores, and then that in the oil.
    Stores,
    /// When the model next jumps or bends, laid out as [`Breakpoints`] says.
    Breakpoints,
    /// For a model that starts at rest: each state's pressure, and then for each the part that takes
    /// the most oil from it, as a place among the description's `drains`, or -1.
    Drains,
    /// What each sensor should read, then each one's noise.
    Sensors,
    /// How near the next event is, laid out as [`Horizon`] says.
    Horizon,
    /// Where each switch stands, laid out as [`Crossing`] says.
    Crossings,
    /// The slots of the `discrete`s and the `when`s, and then the first-order states, once those that are due have fired.
    Updates,
    /// The signal of each dead time, then each one's lag.
    Delayed,
    /// The value and the rate of each bend. Last comes the reciprocal of the longest stride that passes over no ripple
    /// and no bump in the ground.
    Bends,
}

/// The places in the answer to [`Query::Breakpoints`]. It holds until one of its instants is reached.
#[derive(Clone, Copy, Debug)]
pub struct Breakpoints;

impl Breakpoints {
    /// The next sample, or the next instant at which an equation jumps or bends.
    pub const MODEL: usize = 0;
    /// The next point of the cycle.
    pub const CYCLE: usize = 1;
    /// The longest step that misses nothing in the equations.
    pub const LONGEST_STEP: usize = 2;
    /// The next instant at which the time makes an equation jump, or the speed of a drive.
    pub const JUMP: usize = 3;
    /// How many places there are.
    pub const COUNT: usize = 4;
}

impl Query {
    /// Every query, in the order of their discriminants.
    pub const ALL: [Self; 23] = [
        Self::Outputs,
        Self::Rates,
        Self::JumpedRates,
        Self::Cycle,
        Self::Samples,
        Self::Starts,
        Self::Requirements,
        Self::InputLimits,
        Self::Energy,
        Self::Gap,
        Self::Probes,
        Self::CheapWatches,
        Self::CostlyWatches,
        Self::Powers,
        Self::Stores,
        Self::Breakpoints,
        Self::Drains,
        Self::Sensors,
        Self::Horizon,
        Self::Crossings,
        Self::Updates,
        Self::Delayed,
        Self::Bends,
    ];
}
