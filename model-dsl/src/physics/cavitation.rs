//! How a volume's state gives its pressure where the oil does not fill it.
//!
//! The pressure is a poor state there: it barely moves while a void fills, and then leaps. The state goes on falling
//! in proportion to the oil that is missing, so a void takes back just what it gave.

use crate::scalar::{Scalar, Unary};
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// Keeps the law of air smooth when a parameter takes all the air away. It rounds the corner over its root, 1 kPa.
const LEAST_K: f64 = 1e6;
/// A starved pump's voids form in its own chambers. It draws nothing once the state of the volume that feeds it
/// has fallen by this many pascals, which is a void of about 0.6%.
const STARVATION: f64 = 1e7;

#[derive(Clone, Copy)]
pub enum Cavitation<'a> {
    /// Ideal oil bears any tension.
    Never,
    /// At this pressure. Above it, the state is the pressure.
    Vapour(Term<'a>),
    Air(Aeration<'a>),
}

impl<'a> Cavitation<'a> {
    pub fn state(self, pressure: Term<'a>) -> Term<'a> {
        match self {
            Self::Air(aeration) => aeration.state(pressure),
            Self::Never | Self::Vapour(_) => pressure,
        }
    }

    pub fn pressure(self, state: Term<'a>) -> Term<'a> {
        match self {
            Self::Never => state,
            Self::Vapour(least) => state.max(least),
            Self::Air(aeration) => aeration.pressure(state),
        }
    }

    /// The share of oil in what a pump draws from a volume in this state.
    pub fn suction(self, state: Term<'a>) -> Term<'a> {
        let share = match self {
            Self::Air(aeration) => aeration.filling(state),
            _ => Term::one() - (self.pressure(state) - state) / Term::Literal(STARVATION),
        };
        share.max(Term::zero())
    }
}

/// Free air, which follows Boyle's law, and so takes up `air * atmosphere / p` of a volume.
///
/// The state is `p - k / p`, with `k = modulus * air * atmosphere`, and `p` counted from the vapour pressure.
#[derive(Clone, Copy)]
pub struct Aeration<'a> {
    /// The oil's own, at one atmosphere.
    compressibility: Term<'a>,
    k: Term<'a>,
    vapour_pressure: Term<'a>,
}

impl<'a> Aeration<'a> {
    pub fn new(air: Term<'a>, compressibility: Term<'a>, vapour_pressure: Term<'a>) -> Self {
        let k = (air * Term::Literal(ATMOSPHERE) / compressibility).max(Term::Literal(LEAST_K));
        Self { compressibility, k, vapour_pressure }
    }

    fn state(self, pressure: Term<'a>) -> Term<'a> {
        // At this pressure the air fills the whole volume.
        let pressure = (pressure - self.vapour_pressure).max(self.k * self.compressibility);
        pressure - self.k / pressure
    }

    fn half_root(self, state: Term<'a>) -> Term<'a> {
        let half = state * Term::Literal(0.5);
        (half * half + self.k).sqrt()
    }

    fn partial_pressure(self, state: Term<'a>) -> Term<'a> {
        state * Term::Literal(0.5) + self.half_root(state)
    }

    fn pressure(self, state: Term<'a>) -> Term<'a> {
        self.partial_pressure(state) + self.vapour_pressure
    }

    /// The share of the volume that is not air.
    pub fn filling(self, state: Term<'a>) -> Term<'a> {
        Term::one() - (self.partial_pressure(state) - state) * self.compressibility
    }

    /// The work that has gone into the air in a unit of the volume, beyond what the pressure outside does.
    pub fn energy(self, state: Term<'a>, ambient: Term<'a>) -> Term<'a> {
        let [ratio, outside] =
            [self.partial_pressure(state), ambient - self.vapour_pressure].map(|it| it / Term::Literal(ATMOSPHERE));
        self.k * self.compressibility * (ratio.unary(Unary::Ln) + outside * (Term::one() / ratio - Term::one()))
    }

    /// The oil that a volume takes in per unit of the state. `walls` is their give per pascal.
    pub fn capacity(self, state: Term<'a>, size: Term<'a>, compressibility: Term<'a>, walls: Term<'a>) -> Term<'a> {
        let slope = Term::Literal(0.5) * self.partial_pressure(state) / self.half_root(state);
        size * self.compressibility + slope * (size * (compressibility - self.compressibility) + walls)
    }
}
