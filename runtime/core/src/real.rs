//! One number, or one in each SIMD lane. The engine's plain step is written once, over both.

use core::ops::{Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, Div, Mul, Neg, Not, Sub, SubAssign};

use crate::math;

/// In which lanes something holds. For one number it is a `bool`, and its tests compile to branches.
pub trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> + BitAndAssign + BitOrAssign
{
    /// The same in every lane.
    fn of(holds: bool) -> Self;
    fn any(self) -> bool;
    fn all(self) -> bool;
}

/// Arithmetic that decides nothing, and so can also be written down as code.
pub trait Number:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Mul<f64, Output = Self>
    + Add<f64, Output = Self>
    + AddAssign
    + SubAssign
{
    /// The same in every lane.
    fn of(value: f64) -> Self;
    fn magnitude(self) -> Self;
    /// `then` where `self < limit`, else `otherwise`.
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        self.if_below(other, other, self)
    }

    #[inline(always)]
    fn below(self, limit: f64, then: Self, otherwise: Self) -> Self {
        self.if_below(Self::of(limit), then, otherwise)
    }
}

pub trait Real: Number {
    type Mask: Mask;
    const LANES: usize;

    fn root(self) -> Self;
    fn cos_sin(self) -> (Self, Self);
    /// Like all three comparisons, this holds for no NaN.
    fn less(self, other: Self) -> Self::Mask;
    fn at_most(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn finite(self) -> Self::Mask {
        self.magnitude().less(Self::of(f64::INFINITY))
    }

    #[inline(always)]
    fn all_below(self, limit: f64) -> bool {
        self.less(Self::of(limit)).all()
    }
}

/// Copies `source` over `target` in some lanes.
#[inline(always)]
pub fn blend<R: Real>(lanes: R::Mask, target: &mut [R], source: &[R]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target = R::select(lanes, *source, *target));
}

/// The lanes in which every value is finite.
#[inline(always)]
pub fn all_finite<R: Real>(values: &[R]) -> R::Mask {
    // Only an infinity or a NaN gives anything but zero here, and a sum needs no branches.
    values.iter().fold(R::of(0.0), |sum, value| sum + *value * 0.0).equals(R::of(0.0))
}

impl Mask for bool {
    #[inline(always)]
    fn of(holds: bool) -> Self {
        holds
    }

    #[inline(always)]
    fn any(self) -> bool {
        self
    }

    #[inline(always)]
    fn all(self) -> bool {
        self
    }
}

impl Number for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
    }
}

impl Real for f64 {
    type Mask = bool;
    const LANES: usize = 1;

    #[inline(always)]
    fn root(self) -> Self {
        math::sqrt(self)
    }

    #[inline(never)]
    fn cos_sin(self) -> (Self, Self) {
        (math::cos(self), math::sin(self))
    }

    #[inline(always)]
    fn less(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn select(mask: bool, then: Self, otherwise: Self) -> Self {
        if mask { then } else { otherwise }
    }
}
