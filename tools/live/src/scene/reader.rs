//! Gives a scene's names and quantities their meaning, for one started model.

use flatmech::{Variable, units};
use serde::Serialize;

use super::Scene;
use super::format::{Name, Quantity, Written};
use crate::Error;
use crate::signals::Signals;

pub struct Reader<'a> {
    pub scene: &'a Scene,
    pub params: Vec<(Variable<'a>, f64)>,
    pub signals: &'a mut Signals,
}

/// In kelvins.
const FREEZING: f64 = 273.15;

/// A unit to show, with its size and its zero in SI.
#[derive(Clone, Serialize)]
pub struct Unit {
    name: String,
    pub scale: f64,
    offset: f64,
}

impl Unit {
    pub fn named(si: &str, name: &str) -> Result<Self, units::ParseError> {
        let in_si = |count: u8| units::parse("unit", si, &format!("{count} {name}"));
        let offset = in_si(0)?;
        Ok(Self { name: name.to_owned(), scale: in_si(1)? - offset, offset })
    }

    pub fn customary(si: &str, is_temperature: bool, size: f64) -> Self {
        let ((name, scale), offset) =
            if is_temperature { (("degC", 1.0), FREEZING) } else { (units::customary(si, size), 0.0) };
        Self { name: name.to_owned(), scale, offset }
    }
}

impl Reader<'_> {
    /// A signal's place and SI unit.
    pub(super) fn signal(&self, name: &Name) -> Result<(usize, String), Error> {
        let index = self.scene.find("signal", name, self.signals.names())?;
        Ok((index, self.signals.list[index].unit.clone()))
    }

    /// Adds a signal that the scene names, and gives its place.
    pub(super) fn add_signal(&mut self, name: &Name, unit: &str, doc: &str) -> Result<usize, Error> {
        if self.signals.names().any(|taken| taken == name.get_ref()) {
            return Err(self.scene.error(name, format!("there is a signal `{name}` already")));
        }
        Ok(self.signals.add(name.get_ref(), unit, doc))
    }

    /// A quantity in SI. A name stands for a parameter, or for an output as it is at the start.
    pub(super) fn quantity(&self, field: &str, unit: &str, quantity: &Quantity) -> Result<f64, Error> {
        let name = match quantity.get_ref() {
            Written::Text(text) if text.starts_with(char::is_alphabetic) => text,
            _ => return self.scene.literal(field, unit, quantity),
        };
        let params = self.params.iter().map(|(param, value)| (param.name, param.unit, *value));
        let signals = self.signals.list.iter().zip(&self.signals.values);
        let known: Vec<_> =
            params.chain(signals.map(|(signal, value)| (&*signal.name, &*signal.unit, *value))).collect();
        let index = super::position("parameter or output", name, known.iter().map(|known| known.0));
        let (_, its_unit, value) = known[index.map_err(|message| self.scene.error(quantity, message))?];
        match its_unit == unit && value.is_finite() {
            true => Ok(value),
            false => Err(self
                .scene
                .error(quantity, format!("`{field}` is in [{unit}], and `{name}` is {value} [{its_unit}]"))),
        }
    }

    pub(super) fn positive(&self, field: &str, unit: &str, quantity: &Quantity) -> Result<f64, Error> {
        let value = self.quantity(field, unit, quantity)?;
        if value > 0.0 { Ok(value) } else { Err(self.scene.error(quantity, format!("`{field}` must be positive"))) }
    }

    pub(super) fn lengths<const N: usize>(&self, field: &str, quantities: &[Quantity; N]) -> Result<[f64; N], Error> {
        let mut values = [0.0; N];
        for (value, quantity) in values.iter_mut().zip(quantities) {
            *value = self.quantity(field, "m", quantity)?;
        }
        Ok(values)
    }

    pub(super) fn range(&self, field: &str, unit: &str, [low, high]: &[Quantity; 2]) -> Result<[f64; 2], Error> {
        let range = [self.quantity(field, unit, low)?, self.quantity(field, unit, high)?];
        match range[0] < range[1] {
            true => Ok(range),
            false => Err(self.scene.error(low, format!("`{field}` must run from the lower value to the higher"))),
        }
    }

    /// A unit that the scene asks for.
    pub(super) fn asked_unit(&self, si: &str, is_temperature: bool, name: &Name) -> Result<Unit, Error> {
        let unit = Unit::named(si, name.get_ref()).map_err(|error| self.scene.error(name, error))?;
        if unit.offset != 0.0 && !is_temperature {
            let message = format!("this cannot be in `{name}`, whose zero is shifted; use a unit such as `bar` or `K`");
            return Err(self.scene.error(name, message));
        }
        Ok(unit)
    }
}
