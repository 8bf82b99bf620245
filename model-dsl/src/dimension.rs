//! Physical dimensions.

use std::fmt;

/// Exponents are counted in twelfths, so that square, cube and fourth roots stay exact.
const WHOLE: i32 = 12;
const BASE: [&str; 5] = ["kg", "m", "s", "A", "K"];

/// Powers of mass, length, time, current and temperature.
///
/// The power of angle is carried along, for showing units and for checking literals, but two
/// dimensions that differ only in it are equal. The same goes for whether a value was written from a zero of its
/// own, as in `barg` or `degC`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dimension {
    powers: [i32; 5],
    angle: i32,
    offset: bool,
}

impl PartialEq for Dimension {
    fn eq(&self, other: &Self) -> bool {
        self.powers == other.powers
    }
}

#[allow(missing_docs)]
impl Dimension {
    pub const NONE: Self = Self::new(0, 0, 0, 0);
    pub const ANGLE: Self = Self { powers: [0; 5], angle: WHOLE, offset: false };
    pub const TEMPERATURE: Self = Self { powers: [0, 0, 0, 0, WHOLE], angle: 0, offset: false };
    pub const MASS: Self = Self::new(1, 0, 0, 0);
    pub const LENGTH: Self = Self::new(0, 1, 0, 0);
    pub const TIME: Self = Self::new(0, 0, 1, 0);
    pub const CURRENT: Self = Self::new(0, 0, 0, 1);
    pub const FREQUENCY: Self = Self::new(0, 0, -1, 0);
    pub const VOLUME: Self = Self::new(0, 3, 0, 0);
    pub const FLOW: Self = Self::new(0, 3, -1, 0);
    pub const SPEED: Self = Self::new(0, 1, -1, 0);
    pub const ACCELERATION: Self = Self::new(0, 1, -2, 0);
    pub const FORCE: Self = Self::new(1, 1, -2, 0);
    pub const STIFFNESS: Self = Self::new(1, 0, -2, 0);
    pub const PRESSURE: Self = Self::new(1, -1, -2, 0);
    pub const ENERGY: Self = Self::new(1, 2, -2, 0);
    /// Equal to [`Self::ENERGY`], and shown as `N*m`.
    pub const TORQUE: Self = Self::ENERGY.per(Self::ANGLE);
    pub const POWER: Self = Self::new(1, 2, -3, 0);
    pub const VOLTAGE: Self = Self::new(1, 2, -3, -1);
    pub const INERTIA: Self = Self::new(1, 2, 0, 0);
    pub const DENSITY: Self = Self::new(1, -3, 0, 0);
    pub const KINEMATIC_VISCOSITY: Self = Self::new(0, 2, -1, 0);

    pub(crate) const fn new(mass: i32, length: i32, time: i32, current: i32) -> Self {
        Self { powers: [mass * WHOLE, length * WHOLE, time * WHOLE, current * WHOLE, 0], angle: 0, offset: false }
    }

    /// The dimension of a product.
    pub const fn times(self, other: Self) -> Self {
        self.combined(other, 1)
    }

    /// The dimension of a quotient.
    pub const fn per(self, other: Self) -> Self {
        self.combined(other, -1)
    }

    const fn combined(mut self, other: Self, sign: i32) -> Self {
        let mut i = 0;
        while i < BASE.len() {
            self.powers[i] = self.powers[i].saturating_add(other.powers[i].saturating_mul(sign));
            i += 1;
        }
        self.angle = self.angle.saturating_add(other.angle.saturating_mul(sign));
        self.with_offset(false)
    }

    pub(crate) const fn with_offset(self, offset: bool) -> Self {
        Self { offset, ..self }
    }

    /// Whether a value was written as a gauge pressure or in degrees, and so is certainly no difference.
    pub fn has_offset(self) -> bool {
        self.offset
    }

    /// The dimension of a power, if it can be written.
    pub fn power(self, exponent: f64) -> Option<Self> {
        let scaled = self.powers.map(|power| f64::from(power) * exponent);
        // Whole but for the round-off of an exponent such as 1/3, and far from overflowing when multiplied.
        let exact = scaled.iter().all(|power| (power - power.round()).abs() < 1e-9 && power.abs() < 1e6);
        let angle = (f64::from(self.angle) * exponent) as i32;
        exact.then(|| Self { powers: scaled.map(|power| power.round() as i32), angle, offset: false })
    }

    /// The power of each SI base unit, and of the radian.
    pub fn exponents(self) -> impl Iterator<Item = (&'static str, f64)> {
        let powers = BASE.into_iter().zip(self.powers).chain([("rad", self.angle)]);
        powers.map(|(name, power)| (name, f64::from(power) / f64::from(WHOLE)))
    }

    /// Whether an angle stands in its unit, as in `deg`, `rpm` or `mL/rev`.
    pub fn has_angle(self) -> bool {
        self.angle != 0
    }

    /// Drops an angle from below the line, which people leave out of torques and stiffnesses.
    pub(crate) fn without_angle_below(self) -> Self {
        Self { angle: self.angle.max(0), ..self }
    }

    /// Whether a literal in unit `written` may stand where this unit is declared. A torque may
    /// leave out its angle, as everybody writes `N*m`.
    pub fn accepts_angle_of(self, written: Self) -> bool {
        !self.has_angle() || self.angle == written.angle || (self == Self::TORQUE && self.angle == -WHOLE)
    }

    pub(crate) fn is_angle(self) -> bool {
        self == Self::ANGLE && self.angle == Self::ANGLE.angle
    }

    /// The usual size of such a quantity in a machine: 100 bar, 10 kN, 10 kJ, 60 L/min or 1 L.
    pub fn usual_size(self) -> f64 {
        let sizes =
            [(Self::PRESSURE, 1e7), (Self::FORCE, 1e4), (Self::ENERGY, 1e4), (Self::FLOW, 1e-3), (Self::VOLUME, 1e-3)];
        sizes.into_iter().find(|(dimension, _)| *dimension == self).map_or(1.0, |(_, size)| size)
    }

    /// The dimension in words for a message, such as "a length (m)".
    pub fn describe(self) -> String {
        match NAMED.iter().find(|(dimension, ..)| *dimension == self) {
            _ if self == Self::NONE && self.has_angle() => "an angle".to_owned(),
            _ if self == Self::NONE => "a pure number".to_owned(),
            Some((_, _, words)) if !words.is_empty() => format!("{words} ({self})"),
            _ => format!("a value in {self}"),
        }
    }
}

const NAMED: [(Dimension, &str, &str); 21] = [
    (Dimension::LENGTH, "m", "a length"),
    (Dimension::MASS, "kg", "a mass"),
    (Dimension::TIME, "s", "a time"),
    (Dimension::new(0, 2, 0, 0), "m^2", "an area"),
    (Dimension::VOLUME, "m^3", "a volume"),
    (Dimension::FLOW, "m^3/s", "a flow"),
    (Dimension::SPEED, "m/s", "a speed"),
    (Dimension::ACCELERATION, "m/s^2", "an acceleration"),
    (Dimension::FORCE, "N", "a force"),
    (Dimension::PRESSURE, "Pa", "a pressure"),
    (Dimension::ENERGY, "J", "a torque or an energy"),
    (Dimension::POWER, "W", "a power"),
    (Dimension::TEMPERATURE, "K", "a temperature"),
    (Dimension::VOLTAGE, "V", "a voltage"),
    (Dimension::INERTIA, "kg*m^2", "an inertia"),
    (Dimension::DENSITY, "kg/m^3", "a density"),
    (Dimension::STIFFNESS, "N/m", "a stiffness"),
    (Dimension::ENERGY.times(Dimension::TIME), "N*m*s", ""),
    (Dimension::PRESSURE.per(Dimension::TIME), "Pa/s", ""),
    (Dimension::NONE.per(Dimension::PRESSURE), "1/Pa", ""),
    (Dimension::new(1, 0, -1, 0), "N*s/m", ""),
];

/// The SI unit in the language's own notation; empty for a pure number.
impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::TORQUE && self.angle == -WHOLE {
            return f.write_str("N*m");
        }
        // An angle above the line is only news beside time: a radius times rad/s is a plain speed.
        let only_time = self.powers.iter().enumerate().all(|(i, power)| i == 2 || *power == 0);
        let angle = if self.angle < 0 || only_time { self.angle } else { 0 };
        let factor = |name: &str, power: i32| match power.unsigned_abs() {
            12 => name.to_owned(),
            power if power % 12 == 0 => format!("{name}^{}", power / 12),
            power => format!("{name}^{}", f64::from(power) / 12.0),
        };
        let mut factors: Vec<(&str, i32)> = match NAMED.iter().find(|(dimension, ..)| dimension == self) {
            Some((_, name, _)) => vec![(name, WHOLE)],
            None => BASE.into_iter().zip(self.powers).collect(),
        };
        factors.push(("rad", angle));
        let above: Vec<String> = factors.iter().filter(|f| f.1 > 0).map(|f| factor(f.0, f.1)).collect();
        let below: String = factors.iter().filter(|f| f.1 < 0).map(|f| format!("/{}", factor(f.0, f.1))).collect();
        write!(f, "{}{below}", if above.is_empty() && !below.is_empty() { "1".to_owned() } else { above.join("*") })
    }
}
