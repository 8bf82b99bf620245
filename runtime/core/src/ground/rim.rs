//! Searches a program's ground for where a rim touches it.

use core::array::from_fn;
use core::ops::{Add, Div, Mul, Sub};

use flatmech_layout::rim::{Belt, Number, Rim};

use super::{Ground, Surface};
use crate::math;

/// An `f64` with this crate's square root and floor.
#[derive(Clone, Copy)]
struct Float(f64);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Float {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Number for Float {
    #[inline]
    fn constant(value: f64) -> Self {
        Self(value)
    }

    #[inline]
    fn root(self) -> Self {
        Self(math::sqrt(self.0))
    }

    #[inline]
    fn whole(self) -> Self {
        Self(math::floor(self.0))
    }

    #[inline]
    fn below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(math::if_less(self.0, limit.0, then.0, otherwise.0))
    }
}

/// The plane that presses on a rim as the ground does.
pub fn plane(
    ground: &(impl Ground + ?Sized),
    [hub, heading, up]: [[f64; 3]; 3],
    [rise, flatness, radius]: [f64; 3],
) -> Surface {
    let floats = |[x, y, z]: [f64; 3]| [Float(x), Float(y), Float(z)];
    let rim = Rim { hub: floats(hub), heading: floats(heading), up: floats(up), radius: Float(radius) };
    let level = |[x, y, z]: [Float; 3]| Float(ground.level([x.0, y.0, z.0], up));
    let (normal, Float(distance)) =
        match (flatness > 0.0).then_some(Belt { rise: Float(rise), flatness: Float(flatness) }) {
            None => rim.plane(level),
            Some(belt) if ground.is_gentle() => belt.plane_on_gentle_ground(rim, level),
            Some(belt) => belt.shrunk(rim, rim.plane(|at| belt.stretched(rim, at, level(at)))),
        };
    Surface::new(from_fn(|k| hub[k] - normal[k].0 * distance), from_fn(|k| normal[k].0))
}
