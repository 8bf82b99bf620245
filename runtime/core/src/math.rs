//! The functions that generated code calls, from the standard library or from `libm`.

pub use flatmech_layout::lookup::{pick, search};

pub use crate::dispatch::{dispatch4, dispatch5, dispatch6};
use crate::real::Real;

macro_rules! functions {
    ($($name:ident($first:ident $(, $second:ident)?) = $std:ident, $libm:ident;)*) => {$(
        #[inline(always)]
        pub fn $name($first: f64 $(, $second: f64)?) -> f64 {
            #[cfg(feature = "std")]
            return f64::$std($first $(, $second)?);
            #[cfg(not(feature = "std"))]
            return libm::$libm($first $(, $second)?);
        }
    )*};
}

functions! {
    sqrt(x) = sqrt, sqrt;
    sin(x) = sin, sin;
    cos(x) = cos, cos;
    tan(x) = tan, tan;
    asin(x) = asin, asin;
    acos(x) = acos, acos;
    exp(x) = exp, exp;
    ln(x) = ln, log;
    floor(x) = floor, floor;
    pow(x, y) = powf, pow;
    atan2(y, x) = atan2, atan2;
}

#[inline(always)]
pub fn abs(x: f64) -> f64 {
    x.abs()
}

pub(crate) const TANH_SMALL_SQUARE: f64 = 1e-3;
pub(crate) const TANH_LARGE_SQUARE: f64 = 361.0;

#[inline(always)]
pub(crate) fn tanh_series<R: Real>(x: R) -> R {
    let square = x * x;
    x + x
        * square
        * ((square * (2.0 / 15.0) + -1.0 / 3.0) + square * square * (square * (62.0 / 2835.0) + -17.0 / 315.0))
}

/// Within 1e-14 of the true value, relatively. Friction laws spend most of their time in the two
/// short cases: at rest, and sliding.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let square = x * x;
    if square < TANH_SMALL_SQUARE {
        tanh_series(x)
    } else if square > TANH_LARGE_SQUARE {
        1.0_f64.copysign(x)
    } else {
        (1.0 - 2.0 / (exp(2.0 * x.abs()) + 1.0)).copysign(x)
    }
}

#[inline(always)]
pub fn if_less(a: f64, b: f64, then: f64, otherwise: f64) -> f64 {
    if a < b { then } else { otherwise }
}

#[inline(always)]
pub fn any_less(a: f64, b: f64) -> bool {
    a < b
}

#[inline(always)]
pub fn any_not_less(a: f64, b: f64) -> bool {
    !any_less(a, b)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_as_close_as_stated() {
        for step in -4000..=4000 {
            let x = libm::sinh(f64::from(step) / 400.0) / 400.0;
            assert!((super::tanh(x) - libm::tanh(x)).abs() <= 1e-14 * libm::tanh(x).abs(), "at {x}");
        }
    }
}
