//! The numbers that gauges and rules read: the model's outputs, the time, and what the scene adds.

use flatmech::Variable;
use serde::Serialize;

use crate::scene::Unit;

#[derive(Clone, Serialize)]
pub struct Signal {
    pub name: String,
    /// In SI.
    pub unit: String,
    pub doc: String,
    #[serde(skip)]
    pub is_temperature: bool,
    /// The unit that the model names for it.
    #[serde(skip)]
    pub shown_unit: Option<Unit>,
}

impl Signal {
    /// The unit in which to show it while it has about this size.
    pub fn unit_at(&self, size: f64) -> Unit {
        self.shown_unit.clone().unwrap_or_else(|| Unit::customary(&self.unit, self.is_temperature, size))
    }
}

#[derive(Default)]
pub struct Signals {
    pub list: Vec<Signal>,
    pub values: Vec<f64>,
}

impl Signals {
    /// Adds one that starts at zero, and gives its place.
    pub fn add(&mut self, name: &str, unit: &str, doc: &str) -> usize {
        self.list.push(Signal {
            name: name.to_owned(),
            unit: unit.to_owned(),
            doc: doc.to_owned(),
            is_temperature: false,
            shown_unit: None,
        });
        self.values.push(0.0);
        self.list.len() - 1
    }

    pub fn add_output(&mut self, output: &Variable<'_>) {
        let place = self.add(output.name, output.unit, output.doc);
        self.list[place].is_temperature = output.is_temperature;
        self.list[place].shown_unit = output.shown_unit.and_then(|name| Unit::named(output.unit, name).ok());
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|signal| signal.name.as_str())
    }
}

/// A fingerprint of a stream of numbers, which a change in any one bit changes.
#[derive(Clone, Copy, Default)]
pub struct Digest(pub u64);

impl Digest {
    pub fn of_text(text: &str) -> String {
        let mut digest = Self::default();
        digest.add(text.bytes().map(f64::from));
        format!("{:016x}", digest.0)
    }

    pub fn add(&mut self, numbers: impl IntoIterator<Item = f64>) {
        for number in numbers {
            // Processors differ in the bits that they give a NaN.
            let bits = if number.is_nan() { u64::MAX } else { number.to_bits() };
            self.0 = (self.0.rotate_left(23) ^ bits).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
}
