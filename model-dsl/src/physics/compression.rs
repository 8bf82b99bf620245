//! Oil under pressure, against the same oil at one atmosphere.

use crate::scalar::{Scalar, Unary};
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// By Hayward, the secant modulus of any mineral oil rises by this many times the pressure.
const STIFFENING: f64 = 5.6;

#[derive(Clone, Copy)]
pub struct Compression<'a> {
    /// The ratio of the densities.
    pub relative_density: Term<'a>,
    /// The reciprocal of the bulk modulus at this pressure.
    pub compressibility: Term<'a>,
    /// The work that went into a unit of its volume.
    pub energy: Term<'a>,
}

impl<'a> Compression<'a> {
    pub const NONE: Self =
        Self { relative_density: Term::Literal(1.0), compressibility: Term::Literal(0.0), energy: Term::Literal(0.0) };

    /// For a modulus that is the same at any pressure.
    pub fn linear(pressure: Term<'a>, compressibility: Term<'a>) -> Self {
        let rise = pressure - Term::Literal(ATMOSPHERE);
        let strain = compressibility * rise;
        Self { relative_density: exponential(strain), compressibility, energy: strain * rise * Term::Literal(0.5) }
    }

    /// For a mineral oil, from its modulus at one atmosphere.
    pub fn mineral(pressure: Term<'a>, modulus: Term<'a>) -> Self {
        let rise = pressure - Term::Literal(ATMOSPHERE);
        let growth = rise * Term::Literal(STIFFENING) / modulus;
        let secant = modulus + rise * Term::Literal(STIFFENING);
        let relative_density = secant / (secant - rise);
        let work = (Term::one() + growth).unary(Unary::Ln) - growth / (Term::one() + growth);
        Self {
            relative_density,
            compressibility: modulus / (secant * (secant - rise)),
            energy: relative_density * modulus * work / Term::Literal(STIFFENING * STIFFENING),
        }
    }

    /// By Gauss's rule in the root of the pressure, since a modulus changes fastest at low pressure.
    pub fn integrated<E>(
        pressure: Term<'a>,
        mut compressibility: impl FnMut(Term<'a>) -> Result<Term<'a>, E>,
    ) -> Result<Self, E> {
        const GAUSS: [(f64, f64); 4] = [
            (0.069_431_844_202_973_7, 0.173_927_422_568_726_9),
            (0.330_009_478_207_571_9, 0.326_072_577_431_273_1),
            (0.669_990_521_792_428_1, 0.326_072_577_431_273_1),
            (0.930_568_155_797_026_3, 0.173_927_422_568_726_9),
        ];
        let (rise, mut strain, mut energy) = (pressure - Term::Literal(ATMOSPHERE), Term::zero(), Term::zero());
        for (place, weight) in GAUSS {
            let here = rise * Term::Literal(place * place);
            let share = compressibility(here + Term::Literal(ATMOSPHERE))? * rise * Term::Literal(2.0 * place * weight);
            (strain, energy) = (strain + share, energy + share * here);
        }
        Ok(Self { relative_density: exponential(strain), compressibility: compressibility(pressure)?, energy })
    }
}

/// Strains stay below 4%, so four terms of the series are enough.
fn exponential(strain: Term<'_>) -> Term<'_> {
    [1.0 / 3.0, 0.5, 1.0]
        .into_iter()
        .fold(Term::one(), |rest, share| Term::one() + strain * Term::Literal(share) * rest)
}
