//! Searches a program's ground for where a rim touches it.

use core::array::from_fn;
use core::ops::{Add, Div, Mul, Sub};

use flatmech_layout::rim::{Belt, Number, Rim};

use super::{Ground, Surface, dot};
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

/// The plane that presses on a rim as the ground does, with the grip of the ground there.
pub fn surface(
    ground: &(impl Ground + ?Sized),
    [hub, heading, up]: [[f64; 3]; 3],
    [rise, flatness, radius]: [f64; 3],
) -> Surface {
    let rim = Rim { hub: hub.map(Float), heading: heading.map(Float), up: up.map(Float), radius: Float(radius) };
    let belt = (flatness > 0.0).then_some(Belt { rise: Float(rise), flatness: Float(flatness) });
    let found = rim.plane(|at| {
        let near = at.map(|part| part.0);
        let Surface { point, normal, .. } = ground.surface(near);
        let level = Float(dot(near, up) + dot(normal, from_fn(|k| point[k] - near[k])) / dot(normal, up));
        belt.map_or(level, |belt| belt.stretched(rim, at, level))
    });
    let (normal, Float(distance)) = belt.map_or(found, |belt| belt.shrunk(rim, found));
    let (normal, point) = (normal.map(|part| part.0), from_fn(|k| hub[k] - normal[k].0 * distance));
    Surface { point, normal, grip: ground.surface(point).grip }
}
