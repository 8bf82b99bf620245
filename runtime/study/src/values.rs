//! Values as users write them, with their units.

use flatmech_dsl::{Dimension, parse_quantity};
use flatmech_layout::{Datum, Variable};

/// A positive time. A bare number is in seconds.
pub fn time(text: &str) -> Result<f64, String> {
    let quantity = parse_quantity(text)?;
    match quantity.unit {
        Some(unit) if unit.dimension != Dimension::TIME => {
            Err(format!("expected a time, found {}", unit.dimension.describe()))
        }
        _ if quantity.value > 0.0 && quantity.value.is_finite() => Ok(quantity.value),
        _ => Err("a time must be positive".to_owned()),
    }
}

/// A value for a variable, in SI. It must carry a unit if the variable has one.
pub fn value_of(variable: &Variable, text: &str) -> Result<f64, String> {
    let value = flatmech_core::units::parse(&variable.name, &variable.unit, text).map_err(|error| error.to_string())?;
    match (parse_quantity(text)?.unit.filter(|unit| unit.offset != 0.0), variable.datum) {
        (None, _) | (_, Datum::Temperature) => Ok(value),
        (Some(unit), _) if unit.dimension == Dimension::TEMPERATURE => {
            Err(format!("the model has `{}` in `K`, so it may be a difference; give it in `K`", variable.name))
        }
        (Some(gauge), Datum::Difference) => Ok(value - gauge.offset),
        (Some(_), Datum::Unknown | Datum::Angle) => Ok(value),
    }
}
