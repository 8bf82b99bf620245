//! Values as people write and read them. Everything else in flatmech is in SI.

use std::fmt;
use std::prelude::rust_2024::*;

use flatmech_dsl::{Dimension, customary_unit, parse_quantity, parse_unit};

/// Text that is not a value of the dimension asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(String);

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ParseError {}

/// Reads a value for `name`, whose SI unit is `unit`. The text needs a unit too, unless it is a pure number,
/// a time in seconds, or zero.
///
/// ```
/// assert_eq!(flatmech::units::parse("load", "kg", "1.5 t"), Ok(1500.0));
/// assert!(flatmech::units::parse("load", "kg", "1.5 m").is_err());
/// ```
///
/// # Errors
/// If the text is not a number with a unit of that dimension. The message uses `name`.
pub fn parse(name: &str, unit: &str, text: &str) -> Result<f64, ParseError> {
    let quantity = parse_quantity(text).map_err(ParseError)?;
    let wanted = parse_unit(unit).map_err(ParseError)?.dimension;
    Err(ParseError(match quantity.unit.map(|written| written.dimension) {
        None if quantity.value == 0.0 || unit.is_empty() || wanted == Dimension::TIME => return Ok(quantity.value),
        None => format!("`{name}` needs a unit, as in `{name}={}{unit}`", text.trim()),
        Some(written) if written != wanted => {
            format!("`{name}` needs {}, found {}", wanted.describe(), written.describe())
        }
        Some(written) => match wanted.angle_slip(written) {
            Some(slip) => format!("`{name}` {}", wanted.explain(slip)),
            None => return Ok(quantity.value),
        },
    }))
}

/// The unit in which people read a quantity of about `size`, and that unit's own size in SI.
///
/// ```
/// assert_eq!(flatmech::units::customary("Pa", 9e6), ("bar", 1e5));
/// assert_eq!(flatmech::units::customary("kg", 40.0), ("kg", 1.0));
/// ```
#[must_use]
pub fn customary(unit: &str, size: f64) -> (&str, f64) {
    customary_unit(unit, size)
}
