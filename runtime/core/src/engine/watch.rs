//! Keeps what a run has to warn of: for each concern, when it first arose and how bad it has been.

use flatmech_layout::Layout;

use super::work::Work;
use crate::real::Real;
use crate::system::{Arithmetic, System};

/// What a run can warn of, with the index of its subject in the model's description.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concern {
    /// An unknown's error. The amount is the estimated error divided by the tolerance.
    Tolerance(usize),
    /// An input of the cycle that the step cannot follow. The amount is the estimated error divided by the tolerance.
    FastInput(usize),
}

impl Concern {
    pub const fn count(layout: &Layout) -> usize {
        layout.unknowns() + layout.inputs
    }

    /// Every concern, in the order of their places.
    pub fn all(layout: &Layout) -> impl Iterator<Item = Self> + use<> {
        (0..layout.unknowns()).map(Self::Tolerance).chain((0..layout.inputs).map(Self::FastInput))
    }

    /// Its place in the state's `first_times` and `worst_amounts`.
    #[inline(always)]
    pub fn place(self, layout: &Layout) -> usize {
        match self {
            Self::Tolerance(unknown) => unknown,
            Self::FastInput(input) => layout.unknowns() + input,
        }
    }
}

impl<S: System + Arithmetic<R> + ?Sized, R: Real> Work<'_, S, R> {
    /// Raises a concern at the point's time, in the lanes whose amount is positive.
    #[inline(always)]
    #[allow(dead_code)]
    pub fn warn(&mut self, concern: Concern, amount: R) {
        let (place, now) = (concern.place(self.layout()), self.state.point[self.layout().time()]);
        let (first, worst) = (&mut self.state.first_times[place], &mut self.state.worst_amounts[place]);
        let worse = worst.less(amount);
        *first = R::select(worse & worst.equals(R::of(0.0)), now, *first);
        *worst = R::select(worse, amount, *worst);
    }
}
