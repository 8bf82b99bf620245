//! A number in each SIMD lane, and the functions that generated code calls on it. No lane's result
//! depends on another's.

use crate::math;
use crate::real::Real;

#[cfg(target_feature = "avx512f")]
pub type Lanes = wide::f64x8;
#[cfg(not(target_feature = "avx512f"))]
pub type Lanes = wide::f64x4;

pub const WIDTH: usize = size_of::<Lanes>() / size_of::<f64>();

macro_rules! lane_by_lane {
    ($($name:ident($first:ident $(, $second:ident)?);)*) => {$(
        #[inline(never)]
        pub fn $name($first: Lanes $(, $second: Lanes)?) -> Lanes {
            Lanes::from_array(core::array::from_fn(|lane| math::$name($first.as_array()[lane] $(, $second.as_array()[lane])?)))
        }
    )*};
}

lane_by_lane! { sin(x); cos(x); tan(x); asin(x); acos(x); exp(x); ln(x); floor(x); pow(x, y); atan2(y, x); }

#[inline(always)]
pub fn sqrt(x: Lanes) -> Lanes {
    x.sqrt()
}

#[inline(always)]
pub fn abs(x: Lanes) -> Lanes {
    x.abs()
}

#[inline(always)]
pub fn if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes {
    a.simd_lt(b).select(then, otherwise)
}

#[inline(always)]
pub fn tanh(x: Lanes) -> Lanes {
    let square = x * x;
    let (small, large) = (square.simd_lt(math::TANH_SMALL_SQUARE), square.simd_gt(math::TANH_LARGE_SQUARE));
    let size = match (small | large).all() {
        true => Lanes::ONE,
        false => large.select(Lanes::ONE, 1.0 - 2.0 / ((2.0 * x.abs()).exp() + 1.0)),
    };
    small.select(math::tanh_series(x), size.copysign(x))
}

impl Real for Lanes {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn cos_sin(self) -> (Self, Self) {
        (cos(self), sin(self))
    }

    #[inline(always)]
    fn below(self, limit: f64, then: Self, otherwise: Self) -> Self {
        if_less(self, Self::splat(limit), then, otherwise)
    }

    #[inline(always)]
    fn all_below(self, limit: f64) -> bool {
        self.simd_lt(limit).all()
    }
}
