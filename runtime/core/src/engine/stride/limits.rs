//! The numbers by which strides are chosen.

pub struct Limits {
    /// The share of the tolerance that a stride of up to `short` steps may use.
    pub share: f64,
    /// The clock's error falls with the square of how slow a motion is. So does the share of a longer stride, down to
    /// `least_share`, and a slow motion stays about as accurate as on the clock.
    pub short: f64,
    pub least_share: f64,
    /// Below this, an estimate would follow round-off.
    pub least_tolerance: f64,
    /// Newton's method stops at a correction of this share of the error allowed.
    pub newton_share: f64,
    /// A stride's projections need be no better than its own error, so it wears a tangent this much less than a step.
    pub wear_share: f64,
    /// Where the loops' smallest pivot is below this share of the largest that it has been, a singular pose is near. The
    /// projections then lose more in a stride than in a step, so a mechanism that goes there keeps to the clock.
    pub least_pivot: f64,

    /// A new length aims at this share of the error allowed.
    pub aim: f64,
    pub most_growth: f64,
    /// A new length needs a new tangent, which less growth than this would not pay for.
    pub least_growth: f64,
    pub most_shrinking: f64,
    pub after_failure: f64,
    /// Orders above the second can keep a fast vibration from dying away. That shows in differences which do not fall
    /// by this factor from one to the next.
    pub least_decay: f64,

    /// In steps: the first stride, and the shortest.
    pub first: f64,
    pub shortest: f64,
    /// The most attempts in the time of one step.
    pub attempts: u32,
    /// A stretch of fewer steps than this is over before the order has risen.
    pub least_stretch: f64,
    /// The most steps that are left to the clock, after stretches that took more attempts than they covered steps.
    pub longest_wait: f64,
    /// Whoever follows the run sees a stride in pieces, which stray from a straight line by this many tolerances.
    pub straightness: f64,
    /// The same where a peak or a mean is the result, and may be compared between cases.
    pub fine_straightness: f64,
}

pub const LIMITS: Limits = Limits {
    share: 0.1,
    short: 3.0,
    least_share: 1e-4,
    least_tolerance: 1e-11,
    newton_share: 0.5,
    wear_share: 0.05,
    least_pivot: 0.1,
    aim: 0.1,
    most_growth: 10.0,
    least_growth: 1.5,
    most_shrinking: 0.1,
    after_failure: 0.25,
    least_decay: 1.5,
    first: 0.1,
    shortest: 1e-5,
    attempts: 500,
    least_stretch: 16.0,
    longest_wait: 1024.0,
    straightness: 4.0,
    fine_straightness: 0.1,
};
