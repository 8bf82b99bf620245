//! Finds the unit in which a column without one would agree with the model.

use flatmech_dsl::{Unit, logged_units};

/// A unit is named if it leaves no more than this share of the error in SI.
const MUCH_BETTER: f64 = 0.25;
/// It must also leave no more than this share of the model's own values.
const CLOSE: f64 = 0.5;

/// Sums over pairs of a reading and the model's value.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    count: f64,
    readings: f64,
    values: f64,
    reading_squares: f64,
    value_squares: f64,
    products: f64,
}

impl Agreement {
    pub fn add(&mut self, reading: f64, value: f64) {
        self.count += 1.0;
        self.readings += reading;
        self.values += value;
        self.reading_squares += reading * reading;
        self.value_squares += value * value;
        self.products += reading * value;
    }

    /// The sum of the squared errors, were the readings in this unit.
    fn misfit(&self, Unit { scale, offset, .. }: Unit) -> f64 {
        let converted =
            scale * (scale * self.reading_squares + 2.0 * offset * self.readings) + self.count * offset * offset;
        converted - 2.0 * (scale * self.products + offset * self.values) + self.value_squares
    }

    pub fn likelier_unit(&self, si: &str) -> Option<&'static str> {
        let (name, misfit) =
            logged_units(si).map(|(name, unit)| (name, self.misfit(unit))).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let most = (MUCH_BETTER.powi(2) * self.misfit(Unit::ONE)).min(CLOSE.powi(2) * self.value_squares);
        // Without a margin, round-off would choose between units that all fit.
        (misfit < most && most > f64::EPSILON.sqrt() * self.value_squares).then_some(name)
    }
}
