//! The units that a number may carry.

use std::f64::consts::{PI, TAU};

use crate::dimension::Dimension as D;
pub use flatmech_layout::ATMOSPHERE;

use crate::source::suggest;

pub const ZERO_CELSIUS: f64 = 273.15;
const INCH: f64 = 0.0254;
const POUND: f64 = 0.453_592_37;
const STANDARD_GRAVITY: f64 = 9.806_65;
const PSI: f64 = POUND * STANDARD_GRAVITY / (INCH * INCH);
const US_GALLON: f64 = 231.0 * INCH * INCH * INCH;

/// A unit: a number in it is `number * scale + offset` in SI.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    /// Its size in SI.
    pub scale: f64,
    /// Where its zero lies: one atmosphere for a gauge pressure, and 273.15 K for `degC`.
    pub offset: f64,
    /// What it measures.
    pub dimension: D,
}

const PREFIXES: [(&str, f64); 10] = [
    ("n", 1e-9),
    ("u", 1e-6),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("m", 1e-3),
    ("c", 1e-2),
    ("d", 0.1),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
];

const WITH_PREFIX: &[(&str, f64, D)] = &[
    ("m", 1.0, D::LENGTH),
    ("g", 1e-3, D::MASS),
    ("s", 1.0, D::TIME),
    ("A", 1.0, D::CURRENT),
    ("N", 1.0, D::FORCE),
    ("Nm", 1.0, D::TORQUE),
    ("Pa", 1.0, D::PRESSURE),
    ("bar", 1e5, D::PRESSURE),
    ("J", 1.0, D::ENERGY),
    ("Wh", 3600.0, D::ENERGY),
    ("W", 1.0, D::POWER),
    ("V", 1.0, D::VOLTAGE),
    ("Hz", 1.0, D::HERTZ),
    ("L", 1e-3, D::VOLUME),
    ("l", 1e-3, D::VOLUME),
    ("rad", 1.0, D::ANGLE),
    ("St", 1e-4, D::KINEMATIC_VISCOSITY),
    ("ohm", 1.0, D::VOLTAGE.per(D::CURRENT)),
    ("H", 1.0, D::VOLTAGE.per(D::CURRENT).times(D::TIME)),
    ("F", 1.0, D::CURRENT.times(D::TIME).per(D::VOLTAGE)),
    ("Wb", 1.0, D::VOLTAGE.times(D::TIME)),
    ("Ah", 3600.0, D::CURRENT.times(D::TIME)),
];

const PLAIN: &[(&str, f64, D)] = &[
    ("K", 1.0, D::TEMPERATURE),
    ("t", 1e3, D::MASS),
    ("lb", POUND, D::MASS),
    ("min", 60.0, D::TIME.per_turn()),
    ("h", 3600.0, D::TIME),
    ("inch", INCH, D::LENGTH),
    ("ft", 12.0 * INCH, D::LENGTH),
    ("cc", 1e-6, D::VOLUME),
    ("gal", US_GALLON, D::VOLUME),
    ("gpm", US_GALLON / 60.0, D::FLOW),
    ("lpm", 1e-3 / 60.0, D::FLOW),
    ("psi", PSI, D::PRESSURE),
    ("atm", ATMOSPHERE, D::PRESSURE),
    ("lbf", POUND * STANDARD_GRAVITY, D::FORCE),
    ("kgf", STANDARD_GRAVITY, D::FORCE),
    ("daN", 10.0, D::FORCE),
    ("hp", 550.0 * 12.0 * INCH * POUND * STANDARD_GRAVITY, D::POWER),
    ("deg", PI / 180.0, D::ANGLE),
    ("rev", TAU, D::ANGLE),
    ("rpm", TAU / 60.0, D::ANGLE.per(D::TIME)),
    ("cP", 1e-3, D::PRESSURE.times(D::TIME)),
    ("percent", 0.01, D::NONE),
];

const WITH_OFFSET: [(&str, f64, f64, D); 4] = [
    ("barg", 1e5, ATMOSPHERE, D::PRESSURE),
    ("psig", PSI, ATMOSPHERE, D::PRESSURE),
    ("degC", 1.0, ZERO_CELSIUS, D::TEMPERATURE),
    ("degF", 1.0 / 1.8, ZERO_CELSIUS - 32.0 / 1.8, D::TEMPERATURE),
];

const COMMON: [&str; 13] = ["mm", "cm", "kg", "ms", "kN", "kPa", "MPa", "GPa", "mL", "kW", "cSt", "barg", "degC"];

/// Each unit without a prefix, and the common ones with a prefix.
pub fn unit_names() -> std::collections::BTreeSet<&'static str> {
    let plain = WITH_PREFIX.iter().chain(PLAIN).map(|unit| unit.0);
    plain.chain(WITH_OFFSET.map(|unit| unit.0)).chain(COMMON).collect()
}

impl Unit {
    /// No unit.
    pub const ONE: Self = Self { scale: 1.0, offset: 0.0, dimension: D::NONE };

    /// The unit that one word names.
    pub fn named(name: &str) -> Result<Self, String> {
        let find = |table: &[(&str, f64, D)], name: &str, factor: f64| {
            let &(_, scale, dimension) = table.iter().find(|unit| unit.0 == name)?;
            Some(Self { scale: scale * factor, offset: 0.0, dimension })
        };
        (WITH_OFFSET.iter().find(|unit| unit.0 == name))
            .map(|&(_, scale, offset, dimension)| Self { scale, offset, dimension: dimension.with_offset(true) })
            .or_else(|| find(PLAIN, name, 1.0))
            .or_else(|| find(WITH_PREFIX, name, 1.0))
            .or_else(|| {
                PREFIXES.iter().find_map(|&(prefix, factor)| find(WITH_PREFIX, name.strip_prefix(prefix)?, factor))
            })
            .ok_or_else(|| format!("unknown unit `{name}`{}", Self::suggestion(name)))
    }

    fn suggestion(name: &str) -> String {
        const SPELLED_OUT: [(&str, &str); 7] =
            [("in", "inch"), ("sec", "s"), ("degree", "deg"), ("met", "m"), ("lit", "L"), ("ton", "t"), ("volt", "V")];
        if let "C" | "Celsius" | "celsius" = name {
            return "; did you mean `degC`?".to_owned();
        }
        match SPELLED_OUT.iter().find(|(start, _)| name.starts_with(start)) {
            Some((_, unit)) => format!("; did you mean `{unit}`?"),
            None => suggest(name, WITH_PREFIX.iter().chain(PLAIN).map(|unit| unit.0).chain(COMMON)),
        }
    }

    /// A number in this unit, in SI.
    pub fn to_si(self, number: f64) -> f64 {
        // Dividing by 1000 gives the nearest double to 4.5 ms; multiplying by 0.001 does not.
        let divisor = (1.0 / self.scale).round();
        let exact = divisor > 1.0 && (divisor * self.scale - 1.0).abs() < 1e-15;
        self.offset + if exact { number / divisor } else { number * self.scale }
    }

    /// A value in SI, as a number in this unit.
    pub fn express(self, value: f64) -> f64 {
        (value - self.offset) / self.scale
    }

    /// This unit once it is whole, as that of a number.
    pub(crate) fn as_written(self) -> Self {
        Self { dimension: self.dimension.as_written(), ..self }
    }

    /// This unit times a power of another.
    pub(crate) fn times(self, other: Self, exponent: f64) -> Option<Self> {
        let dimension = self.dimension.product(other.dimension.power(exponent.abs())?, exponent.signum() as i32);
        Some(Self { scale: self.scale * other.scale.powf(exponent), offset: 0.0, dimension })
    }
}
