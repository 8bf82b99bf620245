//! Mineral hydraulic oil: how its properties follow its temperature, and its viscosity its pressure.

use std::f64::consts::LN_10;

use crate::scalar::{Scalar, Unary};
use crate::term::{Term, interpolate};
use crate::units::{ATMOSPHERE, ZERO_CELSIUS};

const CENTISTOKES: f64 = 1e-6;
const CENTIPOISE: f64 = 1e-3;
/// The temperature at which ISO 3448 states a grade's viscosity.
pub const GRADING_TEMPERATURE: f64 = ZERO_CELSIUS + 40.0;
/// What is assumed of an oil that tells no more: those of ISO VG 46 at that temperature.
pub const USUAL_VISCOSITY: f64 = 46.0 * CENTISTOKES;
pub const USUAL_DENSITY: f64 = 860.0;
pub const USUAL_MODULUS: f64 = 1.7e9;
pub const SPECIFIC_HEAT: f64 = 1900.0;
/// The share by which mineral oil swells per kelvin.
pub const EXPANSION: f64 = 7e-4;
/// The share by which its modulus falls per kelvin.
pub const SOFTENING: f64 = 0.0024 * LN_10;
/// In pascals. That of a warm mineral oil is of this order, and no force in a machine feels its exact value.
pub const VAPOUR_PRESSURE: f64 = 1.0;
/// The constant that ASTM D341 adds to a viscosity in centistokes.
const WALTHER_OFFSET: f64 = 0.7;

/// The viscosity indices at which [`GRADES`] lists a viscosity.
pub const INDICES: [f64; 6] = [50.0, 100.0, 150.0, 200.0, 300.0, 400.0];

/// A viscosity grade of ISO 3448, as a mineral oil.
#[derive(Clone, Copy)]
pub struct Grade {
    /// In centistokes, at 40 °C.
    warm: f64,
    /// The same at 100 °C: of the usual oil, whose viscosity index is near 100, and for each of [`INDICES`] by ASTM D2270.
    hot: f64,
    hot_by_index: [f64; INDICES.len()],
    /// At 15 °C.
    density: f64,
}

const GRADES: [Grade; 8] = [
    Grade { warm: 10.0, hot: 2.7, hot_by_index: [2.461, 2.659, 2.903, 3.136, 3.594, 4.066], density: 850.0 },
    Grade { warm: 15.0, hot: 3.4, hot_by_index: [3.152, 3.410, 3.791, 4.170, 4.921, 5.757], density: 857.0 },
    Grade { warm: 22.0, hot: 4.3, hot_by_index: [3.954, 4.294, 4.859, 5.435, 6.757, 8.302], density: 865.0 },
    Grade { warm: 32.0, hot: 5.4, hot_by_index: [4.824, 5.362, 6.269, 7.214, 9.423, 12.25], density: 870.0 },
    Grade { warm: 46.0, hot: 6.8, hot_by_index: [5.848, 6.760, 8.098, 9.606, 13.22, 17.79], density: 875.0 },
    Grade { warm: 68.0, hot: 8.7, hot_by_index: [7.290, 8.731, 10.85, 13.22, 18.92, 26.27], density: 880.0 },
    Grade { warm: 100.0, hot: 11.2, hot_by_index: [9.159, 11.38, 14.52, 18.05, 26.73, 38.51], density: 885.0 },
    Grade { warm: 150.0, hot: 14.7, hot_by_index: [11.76, 15.02, 19.59, 24.88, 38.39, 56.73], density: 890.0 },
];

impl Grade {
    /// The grade that a text such as `ISO VG 46` or `VG46` names.
    pub fn named(name: &str) -> Result<Self, String> {
        let plain = name.to_uppercase().replace([' ', '-'], "");
        let number = plain.trim_start_matches("ISO").strip_prefix("VG").and_then(|number| number.parse().ok());
        GRADES.into_iter().find(|grade| Some(grade.warm) == number).ok_or_else(|| {
            let known = GRADES.map(|grade| grade.warm.to_string()).join(", ");
            format!("unknown grade; expected \"ISO VG\" and one of {known}, or give the `viscosity`")
        })
    }

    /// ASTM D341: `ln ln(ν + 0.7)` is a straight line in the logarithm of the temperature.
    pub fn viscosity<'a>(self, temperature: Term<'a>, index: Option<Term<'a>>) -> Term<'a> {
        let walther = |viscosity: f64| Term::Literal((viscosity + WALTHER_OFFSET).ln().ln());
        let points = Vec::from_iter(INDICES.map(Term::Literal).into_iter().zip(self.hot_by_index.map(walther)));
        let (warm, hot) = (walther(self.warm), index.map_or(walther(self.hot), |index| interpolate(&points, index)));
        let slope = (hot - warm) / Term::Literal(((ZERO_CELSIUS + 100.0) / GRADING_TEMPERATURE).ln());
        let line = warm + slope * (temperature / Term::Literal(GRADING_TEMPERATURE)).unary(Unary::Ln);
        (line.unary(Unary::Exp).unary(Unary::Exp) - Term::Literal(WALTHER_OFFSET)) * Term::Literal(CENTISTOKES)
    }

    pub fn density<'a>(self, temperature: Term<'a>, expansion: Term<'a>) -> Term<'a> {
        Term::Literal(self.density) * (Term::one() - expansion * (temperature - Term::Literal(ZERO_CELSIUS + 15.0)))
    }

    /// Hayward's isentropic modulus of mineral oils at one atmosphere, from the usual oil's viscosity at 20 °C.
    pub fn bulk_modulus(self, temperature: Term<'_>) -> Term<'_> {
        let room = Term::Literal(ZERO_CELSIUS + 20.0);
        let decades = (self.viscosity(room, None) / Term::Literal(CENTISTOKES)).unary(Unary::Ln) / Term::Literal(LN_10);
        let at_room = Term::Literal(1.57e9) + Term::Literal(0.15e9) * decades;
        at_room * (Term::Literal(SOFTENING) * (room - temperature)).unary(Unary::Exp)
    }
}

/// How many times as viscous a mineral oil is in a passage between two pressures as at one atmosphere.
///
/// The viscosity grows exponentially (Barus), at a rate that follows the `dynamic` one at one atmosphere (Wooster).
/// A laminar flow feels the mean of its reciprocal, which Simpson's rule gives.
pub fn thickening<'a>(dynamic: Term<'a>, pressures: [Term<'a>; 2]) -> Term<'a> {
    let decades = (dynamic / Term::Literal(CENTIPOISE)).unary(Unary::Ln) / Term::Literal(LN_10);
    let coefficient = Term::Literal(0.6e-8) + Term::Literal(0.965e-8) * decades;
    let [a, b] =
        pressures.map(|p| (Term::Literal(-0.5) * coefficient * (p - Term::Literal(ATMOSPHERE))).unary(Unary::Exp));
    Term::Literal(6.0) / (a * a + Term::Literal(4.0) * (a * b) + b * b)
}
