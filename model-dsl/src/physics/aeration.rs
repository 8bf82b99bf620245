//! Oil with free air in it, which follows Boyle's law and so takes up `air * atmosphere / p` of a volume.
//!
//! The pressure is a poor state for such oil: it barely moves while a void fills, and then leaps.
//! The state is `x = p - k / p` instead, with `k = modulus * air * atmosphere`. It is in proportion
//! to the oil that the volume holds, so a void takes back just what it gave. It is close to the
//! pressure under load, and any value of it gives a pressure above zero.

use crate::scalar::{Scalar, Unary};
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// Keeps the law smooth when a parameter takes all the air away. It rounds the corner at zero over its root, 1 kPa.
const LEAST_K: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct Aeration<'a> {
    /// The oil's own, at one atmosphere.
    compressibility: Term<'a>,
    k: Term<'a>,
}

impl<'a> Aeration<'a> {
    pub fn new(air: Term<'a>, compressibility: Term<'a>) -> Self {
        Self { compressibility, k: (air * Term::Literal(ATMOSPHERE) / compressibility).max(Term::Literal(LEAST_K)) }
    }

    pub fn state(self, pressure: Term<'a>) -> Term<'a> {
        // At this pressure the air fills the whole volume.
        let pressure = pressure.max(self.k * self.compressibility);
        pressure - self.k / pressure
    }

    fn half_root(self, state: Term<'a>) -> Term<'a> {
        let half = state * Term::Literal(0.5);
        (half * half + self.k).sqrt()
    }

    pub fn pressure(self, state: Term<'a>) -> Term<'a> {
        state * Term::Literal(0.5) + self.half_root(state)
    }

    /// The share of the volume that is not air.
    pub fn filling(self, state: Term<'a>) -> Term<'a> {
        Term::one() - (self.pressure(state) - state) * self.compressibility
    }

    /// The work that has gone into the air in a unit of the volume, beyond what the pressure outside does.
    pub fn energy(self, state: Term<'a>, ambient: Term<'a>) -> Term<'a> {
        let (ratio, at_rest) = (self.pressure(state) / Term::Literal(ATMOSPHERE), self.k * self.compressibility);
        at_rest * (ratio.unary(Unary::Ln) + ambient / Term::Literal(ATMOSPHERE) * (Term::one() / ratio - Term::one()))
    }

    /// The oil that a volume takes in per unit of the state. `walls` is their give per pascal.
    pub fn capacity(self, state: Term<'a>, size: Term<'a>, compressibility: Term<'a>, walls: Term<'a>) -> Term<'a> {
        let slope = Term::Literal(0.5) * self.pressure(state) / self.half_root(state);
        size * self.compressibility + slope * (size * (compressibility - self.compressibility) + walls)
    }
}
