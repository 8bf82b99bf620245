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

pub trait Real:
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
    type Mask: Mask;
    const LANES: usize;

    /// The same in every lane.
    fn of(value: f64) -> Self;
    fn root(self) -> Self;
    fn magnitude(self) -> Self;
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
    fn larger(self, other: Self) -> Self {
        Self::select(self.less(other), other, self)
    }

    /// `then` where `self < limit`, else `otherwise`.
    #[inline(always)]
    fn below(self, limit: f64, then: Self, otherwise: Self) -> Self {
        Self::select(self.less(Self::of(limit)), then, otherwise)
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

impl Real for f64 {
    type Mask = bool;
    const LANES: usize = 1;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn root(self) -> Self {
        math::sqrt(self)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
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
