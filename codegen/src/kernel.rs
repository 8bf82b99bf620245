//! The generated functions, and the arrays that they take.

use flatmech_dsl::graph::Id;
use flatmech_layout::Query;

/// An array that kernels read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Array {
    /// The point.
    Point,
    /// The Jacobian's entries, in the order of [`crate::Plan::pattern`].
    Entries,
    /// Its factors.
    Factors,
    /// A right-hand side.
    Given,
    /// What depends only on the fixed part of the point.
    Constants,
    /// A kernel's result.
    Result,
}

impl Array {
    /// How many arrays there are.
    pub const COUNT: usize = 6;
    const READABLE: [Self; 4] = [Self::Point, Self::Entries, Self::Factors, Self::Given];

    /// The number of the leaf that reads one of its places.
    pub fn leaf(self, index: usize) -> u32 {
        (index * Self::READABLE.len() + self as usize) as u32
    }

    /// The array and the index that a leaf of the plan's graph reads.
    pub fn of_leaf(number: u32) -> (Self, usize) {
        (Self::READABLE[number as usize % Self::READABLE.len()], number as usize / Self::READABLE.len())
    }
}

/// The job of a generated function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    /// Works out what stays the same from step to step.
    Prepare,
    /// The residual.
    Evaluate,
    /// The residual and its Jacobian.
    Linearise,
    /// The residual and the lean tangent, in the Jacobian's places.
    Approximate,
    /// Factorises the Jacobian.
    Factor,
    /// Solves the Newton system with those factors.
    Solve,
    /// Solves it for a right-hand side in the constraints' rows alone.
    Project,
    /// Every row's derivative by every part of the point.
    Partials,
    /// The same for the filter, with the sensors, the outputs and the estimated parameters.
    Slopes,
    /// The filter's linear model in independent coordinates.
    Local,
    /// The coefficient of each [`Transfer`](crate::Transfer) in a function's derivative.
    Coefficients,
    /// Changes one block of memory in place, which stands for the point.
    InPlace,
    /// Answers a query.
    Query(Query),
}

impl KernelKind {
    const WITHOUT_QUERY: usize = 12;
    /// How many kinds there are.
    pub const COUNT: usize = Self::WITHOUT_QUERY + Query::ALL.len();

    /// A number of its own, below [`Self::COUNT`].
    #[inline(always)]
    pub const fn index(self) -> usize {
        match self {
            Self::Prepare => 0,
            Self::Evaluate => 1,
            Self::Linearise => 2,
            Self::Factor => 3,
            Self::Solve => 4,
            Self::Project => 5,
            Self::Partials => 6,
            Self::Slopes => 7,
            Self::Local => 8,
            Self::Coefficients => 9,
            Self::Approximate => 10,
            Self::InPlace => 11,
            Self::Query(query) => Self::WITHOUT_QUERY + query as usize,
        }
    }

    /// The generated function's name.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Prepare => "prepare",
            Self::Evaluate => "evaluate",
            Self::Linearise => "linearise",
            Self::Approximate => "approximate",
            Self::Factor => "factor",
            Self::Solve => "solve",
            Self::Project => "project",
            Self::Partials => "partials",
            Self::Slopes => "slopes",
            Self::Local => "local",
            Self::Coefficients => "coefficients",
            Self::InPlace => "in_place",
            Self::Query(Query::Outputs) => "outputs",
            Self::Query(Query::Rates) => "rates",
            Self::Query(Query::JumpedRates) => "jumped_rates",
            Self::Query(Query::Cycle) => "cycle",
            Self::Query(Query::Samples) => "samples",
            Self::Query(Query::Starts) => "starts",
            Self::Query(Query::Requirements) => "requirements",
            Self::Query(Query::InputLimits) => "input_limits",
            Self::Query(Query::Energy) => "energy",
            Self::Query(Query::Gap) => "gap",
            Self::Query(Query::Probes) => "probes",
            Self::Query(Query::CheapWatches) => "cheap_watches",
            Self::Query(Query::CostlyWatches) => "costly_watches",
            Self::Query(Query::Powers) => "powers",
            Self::Query(Query::Stores) => "stores",
            Self::Query(Query::Breakpoints) => "breakpoints",
            Self::Query(Query::Drains) => "drains",
            Self::Query(Query::Sensors) => "sensors",
            Self::Query(Query::Horizon) => "horizon",
            Self::Query(Query::Crossings) => "crossings",
            Self::Query(Query::Updates) => "updates",
            Self::Query(Query::Delayed) => "delayed",
            Self::Query(Query::Bends) => "bends",
        }
    }

    /// The arrays that it takes, in order, each with whether it is written.
    pub fn signature(self) -> &'static [(Array, bool)] {
        use Array::{Constants, Entries, Factors, Given, Point, Result};
        match self {
            Self::Prepare => &[(Constants, true), (Point, false)],
            Self::Linearise | Self::Approximate => {
                &[(Constants, false), (Point, false), (Result, true), (Entries, true)]
            }
            Self::Factor => &[(Constants, false), (Point, false), (Entries, false), (Factors, true)],
            Self::Solve | Self::Project => {
                &[(Constants, false), (Point, false), (Factors, false), (Given, false), (Result, true)]
            }
            Self::Coefficients => &[(Constants, false), (Point, false), (Given, false), (Result, true)],
            Self::InPlace => &[(Given, false), (Point, true), (Result, true)],
            _ => &[(Constants, false), (Point, false), (Result, true)],
        }
    }

    /// Whether it is inlined into the step.
    pub(crate) fn is_hot(self) -> bool {
        match self {
            Self::Evaluate | Self::Linearise | Self::Approximate | Self::Factor | Self::Solve | Self::Project => true,
            Self::Prepare | Self::Partials | Self::Slopes | Self::Local | Self::Coefficients | Self::InPlace => false,
            Self::Query(query) => {
                matches!(
                    query,
                    Query::Rates
                        | Query::JumpedRates
                        | Query::Cycle
                        | Query::Samples
                        | Query::InputLimits
                        | Query::CheapWatches
                        | Query::Horizon
                )
            }
        }
    }

    /// Whether a batch needs it for SIMD lanes. Each case starts on its own, and none runs a filter.
    pub(crate) fn runs_in_lanes(self) -> bool {
        !matches!(
            self,
            Self::Slopes
                | Self::Local
                | Self::Query(
                    Query::Starts | Query::Requirements | Query::Gap | Query::Probes | Query::Powers | Query::Stores
                )
                | Self::Query(Query::Crossings | Query::Updates | Query::Delayed | Query::Bends)
        )
    }
}

/// One generated function.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its job.
    pub kind: KernelKind,
    /// Where each result goes, in a good order for computing them.
    pub writes: Vec<(Array, usize, Id)>,
    /// The lengths of the [`Array::Given`] and [`Array::Result`] arrays.
    pub lengths: [usize; 2],
}
