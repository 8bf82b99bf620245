//! The units in which people read a machine's quantities.

use flatmech_layout::{Datum, Variable};

use crate::syntax::parse_unit;
use crate::units::Unit;

/// An SI unit, what to show in its place, and the sizes in SI for which that reads well.
const CUSTOMARY: [(&str, &str, std::ops::RangeInclusive<f64>); 15] = [
    ("Pa", "bar", 0.0..=f64::MAX),
    ("Pa/s", "bar/s", 0.0..=f64::MAX),
    ("rad", "deg", 0.0..=f64::MAX),
    ("rad/s", "deg/s", 0.0..=20.0),
    ("rad/s", "rpm", 20.0..=f64::MAX),
    ("rad/s^2", "deg/s^2", 0.0..=f64::MAX),
    ("m^3/s", "L/min", 0.0..=f64::MAX),
    ("m^3", "L", 0.0..=f64::MAX),
    ("m^2", "mm^2", 0.0..=0.01),
    ("m", "mm", 0.0..=0.1),
    ("m/s", "mm/s", 0.0..=0.1),
    ("N", "kN", 2e3..=f64::MAX),
    ("N*m", "kN*m", 2e3..=f64::MAX),
    ("J", "kJ", 2e3..=f64::MAX),
    ("W", "kW", 2e3..=f64::MAX),
];

/// The other units in which loggers record a quantity of this SI unit. Feet and pounds are left out, as a
/// model may well be that far off.
pub fn logged_units(si: &str) -> impl Iterator<Item = (&'static str, Unit)> {
    let names: &[&str] = match si {
        "Pa" => &["bar", "barg", "MPa", "kPa", "psi", "psig"],
        "rad" => &["deg", "rev"],
        "rad/s" => &["rpm", "deg/s"],
        "m" => &["mm", "cm", "inch"],
        "m/s" => &["mm/s", "km/h", "m/min"],
        "m^3" => &["L"],
        "m^3/s" => &["L/min", "gpm"],
        "kg" => &["t"],
        "N" => &["kN", "lbf"],
        "N*m" => &["kN*m"],
        "W" => &["kW"],
        "K" => &["degC", "degF"],
        "A" => &["mA"],
        "V" => &["mV"],
        _ => &[],
    };
    names.iter().filter_map(|name| Some((*name, parse_unit(name).ok()?)))
}

/// The unit in which to show a quantity of about this size, with that unit's size in SI.
pub fn customary_unit(si: &str, size: f64) -> (&str, f64) {
    let found = CUSTOMARY.iter().find(|(unit, _, sizes)| *unit == si && sizes.contains(&size.abs()));
    found.and_then(|(_, shown, _)| Some((*shown, parse_unit(shown).ok()?.scale))).unwrap_or((si, 1.0))
}

/// The same for a variable, which may name its own unit, or be a temperature in degrees.
pub fn shown_unit(variable: &Variable, size: f64) -> (&str, Unit) {
    if let Some(name) = variable.shown_unit.as_deref()
        && let Ok(unit) = parse_unit(name)
        // A spread or a noise that takes after an output has no share in its zero.
        && (unit.offset == 0.0 || variable.datum != Datum::Difference)
    {
        return (name, unit);
    }
    let name = if variable.datum == Datum::Temperature { "degC" } else { customary_unit(&variable.unit, size).0 };
    (name, parse_unit(name).unwrap_or(Unit::ONE))
}
