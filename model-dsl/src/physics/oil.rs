//! Mineral hydraulic oil: how its properties follow its temperature, and its density its pressure.

use crate::scalar::{Scalar, Unary};
use crate::term::Term;
use crate::units::{ATMOSPHERE, ZERO_CELSIUS};

const CENTISTOKES: f64 = 1e-6;
/// The temperature at which ISO 3448 states a grade's viscosity.
pub const GRADING_TEMPERATURE: f64 = ZERO_CELSIUS + 40.0;
/// What is assumed of an oil that tells no more: those of ISO VG 46 at that temperature.
pub const USUAL_VISCOSITY: f64 = 46.0 * CENTISTOKES;
pub const USUAL_DENSITY: f64 = 860.0;
pub const USUAL_MODULUS: f64 = 1.7e9;
pub const SPECIFIC_HEAT: f64 = 1900.0;
/// The share by which mineral oil swells per kelvin.
const EXPANSION: f64 = 7e-4;
/// The constant that ASTM D341 adds to a viscosity in centistokes.
const WALTHER_OFFSET: f64 = 0.7;

/// A viscosity grade of ISO 3448, as a mineral oil with a viscosity index near 100.
#[derive(Clone, Copy)]
pub struct Grade {
    /// In centistokes, at 40 °C and at 100 °C.
    viscosities: [f64; 2],
    /// At 15 °C.
    density: f64,
}

const GRADES: [(f64, f64, f64); 8] = [
    (10.0, 2.7, 850.0),
    (15.0, 3.4, 857.0),
    (22.0, 4.3, 865.0),
    (32.0, 5.4, 870.0),
    (46.0, 6.8, 875.0),
    (68.0, 8.7, 880.0),
    (100.0, 11.2, 885.0),
    (150.0, 14.7, 890.0),
];

impl Grade {
    /// The grade that a text such as `ISO VG 46` or `VG46` names.
    pub fn named(name: &str) -> Result<Self, String> {
        let plain = name.to_uppercase().replace([' ', '-'], "");
        let number = plain.trim_start_matches("ISO").strip_prefix("VG").and_then(|number| number.parse().ok());
        match GRADES.iter().find(|grade| Some(grade.0) == number) {
            Some(&(warm, hot, density)) => Ok(Self { viscosities: [warm, hot], density }),
            None => {
                let known = GRADES.map(|grade| grade.0.to_string()).join(", ");
                Err(format!("unknown grade; expected \"ISO VG\" and one of {known}, or give the `viscosity`"))
            }
        }
    }

    /// ASTM D341: `ln ln(ν + 0.7)` is a straight line in the logarithm of the temperature.
    pub fn viscosity<S: Scalar>(self, temperature: S) -> S {
        let [warm, hot] = self.viscosities.map(|viscosity| (viscosity + WALTHER_OFFSET).ln().ln());
        let slope = (hot - warm) / ((ZERO_CELSIUS + 100.0) / GRADING_TEMPERATURE).ln();
        let line = S::of(warm) + S::of(slope) * (temperature / S::of(GRADING_TEMPERATURE)).unary(Unary::Ln);
        (line.unary(Unary::Exp).unary(Unary::Exp) - S::of(WALTHER_OFFSET)) * S::of(CENTISTOKES)
    }

    pub fn density<S: Scalar>(self, temperature: S) -> S {
        S::of(self.density) * (S::one() - S::of(EXPANSION) * (temperature - S::of(ZERO_CELSIUS + 15.0)))
    }

    /// Hayward's isentropic modulus of mineral oils at low pressure, from the viscosity at 20 °C.
    pub fn bulk_modulus<S: Scalar>(self, temperature: S) -> S {
        let room = ZERO_CELSIUS + 20.0;
        let at_room = (1.57 + 0.15 * (self.viscosity(room) / CENTISTOKES).log10()) * 1e9;
        S::of(at_room) * (S::of(0.0024 * std::f64::consts::LN_10) * (S::of(room) - temperature)).unary(Unary::Exp)
    }
}

/// Oil under pressure, against the same oil at one atmosphere.
#[derive(Clone, Copy)]
pub struct Compression<'a> {
    /// The logarithm of the ratio of their densities.
    strain: Term<'a>,
    /// The work that went into a unit of its volume.
    pub energy: Term<'a>,
}

impl<'a> Compression<'a> {
    pub const NONE: Self = Self { strain: Term::Literal(0.0), energy: Term::Literal(0.0) };

    /// For a modulus that is the same at any pressure.
    pub fn linear(pressure: Term<'a>, compressibility: Term<'a>) -> Self {
        let rise = pressure - Term::Literal(ATMOSPHERE);
        Self { strain: compressibility * rise, energy: compressibility * rise * rise * Term::Literal(0.5) }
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
        let (rise, mut sum) = (pressure - Term::Literal(ATMOSPHERE), Self::NONE);
        for (place, weight) in GAUSS {
            let here = rise * Term::Literal(place * place);
            let strain =
                compressibility(here + Term::Literal(ATMOSPHERE))? * rise * Term::Literal(2.0 * place * weight);
            sum = Self { strain: sum.strain + strain, energy: sum.energy + strain * here };
        }
        Ok(sum)
    }

    /// The ratio of the densities. Strains stay below 4%, so four terms of the exponential's series are enough.
    pub fn relative_density(self) -> Term<'a> {
        [1.0 / 3.0, 0.5, 1.0]
            .into_iter()
            .fold(Term::one(), |rest, share| Term::one() + self.strain * Term::Literal(share) * rest)
    }
}
