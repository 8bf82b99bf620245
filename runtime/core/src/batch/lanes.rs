//! A number in each SIMD lane, and the functions that generated code calls on it. No lane's result
//! depends on another's.

use crate::math;
use crate::real::{Mask, Number, Real};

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

#[inline(never)]
pub fn search(keys: &[f64], x: Lanes) -> Lanes {
    Lanes::from_array(x.to_array().map(|x| math::search(keys, x)))
}

#[inline(always)]
pub fn pick(values: &[f64], place: Lanes) -> Lanes {
    Lanes::from_array(place.to_array().map(|place| math::pick(values, place)))
}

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
pub fn any_less(a: Lanes, b: Lanes) -> bool {
    a.simd_lt(b).any()
}

#[inline(always)]
pub fn any_not_less(a: Lanes, b: Lanes) -> bool {
    !a.simd_lt(b).all()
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

/// All bits are set in each lane where something holds.
impl Mask for Lanes {
    #[inline(always)]
    fn of(holds: bool) -> Self {
        Self::splat(f64::from_bits(if holds { u64::MAX } else { 0 }))
    }

    #[inline(always)]
    fn any(self) -> bool {
        Self::any(self)
    }

    #[inline(always)]
    fn all(self) -> bool {
        Self::all(self)
    }
}

impl Number for Lanes {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if_less(self, limit, then, otherwise)
    }
}

impl Real for Lanes {
    type Mask = Self;
    const LANES: usize = WIDTH;

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn cos_sin(self) -> (Self, Self) {
        (cos(self), sin(self))
    }

    #[inline(always)]
    fn less(self, other: Self) -> Self {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        self.simd_le(other)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        self.simd_eq(other)
    }

    #[inline(always)]
    fn select(mask: Self, then: Self, otherwise: Self) -> Self {
        mask.select(then, otherwise)
    }
}
