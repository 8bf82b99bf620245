//! One number, or one in each SIMD lane.

use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use crate::math;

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
    fn of(value: f64) -> Self;
    fn root(self) -> Self;
    fn cos_sin(self) -> (Self, Self);
    /// `then` where `self < limit`, else `otherwise`.
    fn below(self, limit: f64, then: Self, otherwise: Self) -> Self;
    fn all_below(self, limit: f64) -> bool;
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn root(self) -> Self {
        math::sqrt(self)
    }

    #[inline(never)]
    fn cos_sin(self) -> (Self, Self) {
        (math::cos(self), math::sin(self))
    }

    #[inline(always)]
    fn below(self, limit: f64, then: Self, otherwise: Self) -> Self {
        math::if_less(self, limit, then, otherwise)
    }

    #[inline(always)]
    fn all_below(self, limit: f64) -> bool {
        self < limit
    }
}
