//! How long one factorised tangent serves the simplified Newton method.

use flatmech_layout::Description;

use crate::real::Real;
use crate::system::Sizes;

/// A tangent serves at most this many steps. By then a new one costs little, for each step.
const LONGEST_LIFE: u64 = 32;
/// How far any joint may travel on one tangent, in radians or in the machine's own length. The
/// projections use the tangent too, and their error then stays well below that of the integration.
const LONGEST_TRAVEL: f64 = 0.01;
/// The penalty turns an error in redundant constraints into force, so those allow less.
const LONGEST_REDUNDANT_TRAVEL: f64 = 5e-4;
/// A step that needs more iterations than this on a new tangent would do worse on an old one.
const EASY_ITERATIONS: f64 = 2.0;

/// How well the stored tangent is serving, in each lane.
#[derive(Clone, Copy, Debug)]
pub struct TangentAge<R> {
    pub steps_left: R,
    /// The iterations that a step took when it was new.
    pub usual_iterations: R,
    /// Operations spent on iterations beyond those. Once they would have paid for a new tangent, it is taken.
    pub extra_operations: R,
}

impl<R: Real> TangentAge<R> {
    pub fn expired() -> Self {
        Self { steps_left: R::of(0.0), usual_iterations: R::of(0.0), extra_operations: R::of(0.0) }
    }

    #[inline(always)]
    pub fn is_expired(&self) -> R::Mask {
        self.steps_left.less(R::of(1.0))
    }

    #[inline(always)]
    pub fn expire(&mut self, lanes: R::Mask) {
        self.steps_left = R::select(lanes, R::of(0.0), self.steps_left);
    }

    /// Counts a step that took `iterations` on the stored tangent.
    #[inline(always)]
    pub fn wear(&mut self, iterations: R, sizes: &Sizes) {
        let extra = iterations - self.usual_iterations;
        self.extra_operations += extra.below(0.0, R::of(0.0), extra) * sizes.iteration_cost as f64;
        self.steps_left = self.extra_operations.below(sizes.tangent_cost as f64, self.steps_left + -1.0, R::of(0.0));
    }

    /// Starts anew in some lanes, with a tangent that may serve for `steps` more.
    #[inline(always)]
    pub fn renew(&mut self, lanes: R::Mask, iterations: R, steps: R) {
        let steps = R::select(iterations.at_most(R::of(EASY_ITERATIONS)), steps, R::of(0.0));
        self.steps_left = R::select(lanes, steps, self.steps_left);
        self.usual_iterations = R::select(lanes, iterations, self.usual_iterations);
        self.extra_operations = R::select(lanes, R::of(0.0), self.extra_operations);
    }
}

/// The greatest speed that wears the tangent out, in radians or in the machine's own length.
#[inline(always)]
pub fn fastest<R: Real>(description: &Description, neutral: &[bool], speeds: &[R]) -> R {
    let speeds = speeds.iter().zip(description.unknowns.iter()).enumerate();
    let wearing = speeds.filter(|(index, _)| neutral.get(*index) != Some(&true));
    wearing.fold(R::of(0.0), |fastest, (_, (speed, unknown))| {
        let pace = speed.magnitude() * (1.0 / unknown.size);
        R::select(pace.less(fastest), fastest, pace)
    })
}

/// How many more steps a tangent may serve that was taken in step `number`, if each makes this much `travel`.
#[inline(always)]
pub fn life<R: Real>(travel: R, redundant: R::Mask, number: u64) -> R {
    let longest = R::select(redundant, R::of(LONGEST_REDUNDANT_TRAVEL), R::of(LONGEST_TRAVEL));
    if R::LANES == 1 {
        let (steps, most) = (longest / travel, (LONGEST_LIFE - 1) as f64);
        return steps.below(most, steps, R::of(most));
    }
    // One lane's new tangent costs as much as all of theirs. So lives end on multiples of powers of
    // two, where neighbours tend to renew together.
    (1..=LONGEST_LIFE.ilog2()).map(|power| 1_u64 << power).fold(R::of(0.0), |steps, span| {
        let to_its_end = R::of((span - 1 - number % span) as i64 as f64);
        R::select((travel * span as f64).at_most(longest), to_its_end, steps)
    })
}
