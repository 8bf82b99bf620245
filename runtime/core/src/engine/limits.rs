//! The numbers by which the controller chooses its substeps.

pub struct Limits {
    /// The errors of a step's substeps add up, so each may have only its share of the tolerance. In an impact that
    /// would take too many, so the share is at least this.
    pub least_share: f64,
    /// A new length aims at this share of the one that would just meet the tolerance.
    pub safety: f64,
    /// Bounds on how a length changes at once. A kink can lie anywhere in a substep, so its error says little of the
    /// next one's.
    pub most_growth: f64,
    pub most_shrinking: f64,
    /// A new length needs a new tangent, which less growth than this would not pay for.
    pub least_growth: f64,
    /// A substep that could not be solved is tried again at this share of its length.
    pub after_failure: f64,
    /// In seconds. Sound crosses a seventh of a micrometre of oil in that time.
    pub shortest: f64,
    /// The most attempts at one step. Once a step has needed more, the next ones get the second number until one
    /// succeeds, so that the model still runs at a useful speed.
    pub attempts: u32,
    pub attempts_after_a_miss: u32,
    /// Filtering an estimate costs as much as an iteration, so one that passes is filtered in one substep of this many.
    pub filtering_period: u64,

    /// An error up to this many times the tolerance has crept past it, as in smooth motion. A kink gives more.
    pub mild_excess: f64,
    /// The ringing after an impact has died away before the length has grown and shrunk this many times.
    pub reversals: f64,
    /// A period of smooth motion takes at most this many substeps, divided by the cube root of the tolerance.
    pub substeps_per_period: f64,

    /// Without error control: the least share of a step that is tried. Of 1 ms it is 4 ns, where oil is no longer stiff.
    pub least_unchecked_share: f64,
    /// The most attempts, which can reach that share about ten times.
    pub unchecked_attempts: u32,
    /// The share below which backward Euler takes over. A law with a kink can leave the trapezoidal rule a rate so
    /// large that it overshoots at any length.
    pub first_order_share: f64,
    /// In pascals. It also takes over if a pressure's rate would carry it so far in a substep, one way and then the other.
    pub ringing: f64,

    /// An event is located to within this many seconds.
    pub event_resolution: f64,
    /// After this many attempts in a row that overshoot a crossing, the next halves the last.
    pub overshoots: u32,
    /// The most rounds of events at one instant.
    pub event_rounds: u32,
    /// A `when` that fires again within this many seconds is heading for an instant that the run cannot pass.
    pub least_refiring: f64,
}

pub const LIMITS: Limits = Limits {
    least_share: 0.1,
    safety: 0.8,
    most_growth: 4.0,
    most_shrinking: 0.1,
    least_growth: 1.3,
    after_failure: 0.25,
    shortest: 1e-10,
    attempts: 20_000,
    attempts_after_a_miss: 200,
    filtering_period: 4,
    mild_excess: 4.0,
    reversals: 5.0,
    substeps_per_period: 50.0,
    least_unchecked_share: 4e-6,
    unchecked_attempts: 400,
    first_order_share: 0.2,
    ringing: 1e5,
    event_resolution: 1e-9,
    overshoots: 3,
    event_rounds: 100,
    least_refiring: 1e-6,
};
