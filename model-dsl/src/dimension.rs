//! Physical dimensions.

use std::fmt;

/// Exponents are counted in twelfths, so that square, cube and fourth roots stay exact.
const WHOLE: i32 = 12;
const BASE: [&str; 5] = ["kg", "m", "s", "A", "K"];

/// Powers of mass, length, time, current and temperature.
///
/// The power of angle is carried along, for showing units and for catching turns that are taken for radians, but two
/// dimensions that differ only in it are equal. The same goes for whether a value was written from a zero of its
/// own, as in `barg` or `degC`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dimension {
    powers: [i32; 5],
    angle: i32,
    evidence: Evidence,
    offset: bool,
}

/// What a value's power of angle says of how it counts turning. A product has the later of its factors'.
///
/// A radian is a ratio of lengths, so right formulas gain and lose it: `radius * speed`, `sqrt(k / m)`, `2 * pi * f`.
/// Only a value that has met none of those can be held to its angle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It was written with no angle, and has at most been scaled since.
    Bare,
    /// It was worked out, and so is in radians if it is an angle.
    #[default]
    Computed,
    /// It has an angle in its unit, or a unit that people count by whole turns: `Hz`, `1/min`, `cc` or `L/min`.
    Stated,
    /// It may have gained or lost radians.
    Unknown,
}

/// What a value has wrong in its angle, where some unit is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AngleSlip {
    /// The unit has an angle that the value lacks.
    Missing,
    /// The value counts radians, and the unit counts whole turns.
    Surplus,
}

impl PartialEq for Dimension {
    fn eq(&self, other: &Self) -> bool {
        self.powers == other.powers
    }
}

#[allow(missing_docs)]
impl Dimension {
    pub const NONE: Self = Self::new(0, 0, 0, 0);
    pub const ANGLE: Self = Self { angle: WHOLE, evidence: Evidence::Stated, ..Self::NONE };
    pub const TEMPERATURE: Self = Self { powers: [0, 0, 0, 0, WHOLE], ..Self::NONE };
    pub const MASS: Self = Self::new(1, 0, 0, 0);
    pub const LENGTH: Self = Self::new(0, 1, 0, 0);
    pub const TIME: Self = Self::new(0, 0, 1, 0);
    pub const CURRENT: Self = Self::new(0, 0, 0, 1);
    pub const FREQUENCY: Self = Self::new(0, 0, -1, 0);
    /// Equal to [`Self::FREQUENCY`], and counted in whole cycles.
    pub const HERTZ: Self = Self::FREQUENCY.per_turn();
    pub const VOLUME: Self = Self::new(0, 3, 0, 0);
    pub const FLOW: Self = Self::new(0, 3, -1, 0);
    pub const SPEED: Self = Self::new(0, 1, -1, 0);
    pub const ACCELERATION: Self = Self::new(0, 1, -2, 0);
    pub const FORCE: Self = Self::new(1, 1, -2, 0);
    pub const STIFFNESS: Self = Self::new(1, 0, -2, 0);
    pub const PRESSURE: Self = Self::new(1, -1, -2, 0);
    pub const ENERGY: Self = Self::new(1, 2, -2, 0);
    /// Equal to [`Self::ENERGY`], and shown as `N*m`.
    pub const TORQUE: Self = Self { angle: -WHOLE, ..Self::ENERGY };
    pub const POWER: Self = Self::new(1, 2, -3, 0);
    pub const VOLTAGE: Self = Self::new(1, 2, -3, -1);
    pub const INERTIA: Self = Self { angle: -2 * WHOLE, ..Self::new(1, 2, 0, 0) };
    const ROTARY_DAMPING: Self = Self { angle: -2 * WHOLE, ..Self::new(1, 2, -1, 0) };
    pub const DENSITY: Self = Self::new(1, -3, 0, 0);
    pub const KINEMATIC_VISCOSITY: Self = Self::new(0, 2, -1, 0);

    pub(crate) const fn new(mass: i32, length: i32, time: i32, current: i32) -> Self {
        let powers = [mass * WHOLE, length * WHOLE, time * WHOLE, current * WHOLE, 0];
        Self { powers, angle: 0, evidence: Evidence::Computed, offset: false }
    }

    /// The dimension of a product of built-in quantities.
    pub const fn times(self, other: Self) -> Self {
        self.combined(other, 1)
    }

    /// The dimension of their quotient.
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
        if other.evidence as u8 > self.evidence as u8 {
            self.evidence = other.evidence;
        }
        self.with_offset(false)
    }

    /// The dimension of a product that a model writes, or with a `sign` of -1, of a quotient.
    pub(crate) fn product(self, other: Self, sign: i32) -> Self {
        let (mut result, factors) = (self.combined(other, sign), [self, other]);
        let is_weighed_by_angle = factors.iter().any(|it| it.is_angle()) && !result.is_of_time_alone();
        if !factors.iter().all(|it| it.holds_no_radius())
            || self.angle.signum() * other.angle.signum() * sign > 0
            || is_weighed_by_angle
        {
            result.evidence = Evidence::Unknown;
        } else if result == Self::NONE && !result.has_angle() && sign < 0 && other != Self::NONE {
            result.evidence = Evidence::Computed;
        }
        // A radius turns radians into lengths and torques into forces, and back.
        let has_radius = factors.iter().all(|it| *it != Self::NONE);
        if sign > 0 && factors.contains(&Self::FORCE) && factors.contains(&Self::LENGTH) {
            result.angle = Self::TORQUE.angle;
        } else if result == Self::INERTIA {
            result.angle = Self::INERTIA.angle;
        } else if STRAIGHT.contains(&result) && (has_radius || result.angle > 0) {
            result.angle = 0;
        }
        result
    }

    /// The dimension of a number as it is written in this unit.
    pub(crate) fn as_written(mut self) -> Self {
        // People leave the angle out of what has a mass in it, as in `N*m` and `N*m*s`.
        let has_mass = self.powers[0] != 0 && self != Self::PRESSURE;
        let is_per_turn = self.is_of_time_alone() && self.evidence == Evidence::Stated || self.is_displaced();
        self.angle =
            if self == Self::ROTARY_DAMPING && self.angle < 0 { Self::ROTARY_DAMPING.angle } else { self.angle };
        self.evidence = match has_mass {
            true => Evidence::Unknown,
            false if self.has_angle() || is_per_turn => Evidence::Stated,
            false => Evidence::Bare,
        };
        self
    }

    /// The same, of a unit that people count whole turns in.
    pub(crate) const fn per_turn(self) -> Self {
        Self { evidence: Evidence::Stated, ..self }
    }

    /// The same, of a value that may have gained or lost radians.
    pub(crate) const fn with_any_angle(self) -> Self {
        Self { evidence: Evidence::Unknown, ..self }
    }

    /// This declared dimension, for a value that was found to have another that fits it.
    pub(crate) fn given(self, found: Self) -> Self {
        Self { evidence: if self.angle == found.angle { found.evidence } else { Evidence::Unknown }, ..self }
    }

    /// The dimension of a sum of two equal ones, or of a choice between them.
    pub(crate) fn shared_with(self, other: Self) -> Self {
        if self.angle == other.angle {
            return Self { evidence: self.evidence.max(other.evidence), ..if self.has_angle() { self } else { other } };
        }
        // What is added to the machine's own energy is no torque.
        let is_energy = |it: &Self| *it == Self::ENERGY && !it.has_angle() && it.evidence == Evidence::Computed;
        let chosen = [self, other].into_iter().find(is_energy);
        chosen.unwrap_or(if self.has_angle() { self } else { other }.with_any_angle())
    }

    /// Whether one of two equal dimensions counts radians, and the other whole turns.
    pub(crate) fn counts_otherwise(self, other: Self) -> bool {
        self != Self::NONE && self.angle != other.angle && [self.evidence, other.evidence] == [Evidence::Stated; 2]
    }

    fn is_of_time_alone(self) -> bool {
        self.powers.iter().enumerate().all(|(i, power)| i == 2 || *power == 0)
    }

    fn is_displaced(self) -> bool {
        self == Self::VOLUME || self == Self::FLOW
    }

    /// Whether it is among the quantities of pumps and shafts, whose products keep their angles.
    fn holds_no_radius(self) -> bool {
        self.is_of_time_alone() || self.is_displaced() || self == Self::PRESSURE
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
        let evidence = if exponent.abs() == 1.0 { self.evidence } else { Evidence::Unknown };
        exact.then(|| Self { powers: scaled.map(|power| power.round() as i32), angle, evidence, offset: false })
    }

    /// The power of each SI base unit, and of the radian.
    pub fn exponents(self) -> impl Iterator<Item = (&'static str, f64)> {
        let powers = BASE.into_iter().zip(self.powers).chain([("rad", self.shown_angle())]);
        powers.map(|(name, power)| (name, f64::from(power) / f64::from(WHOLE)))
    }

    /// Whether an angle stands in its unit, as in `deg`, `rpm` or `mL/rev`.
    pub fn has_angle(self) -> bool {
        self.angle != 0
    }

    /// What is asked of a value whose dimension only follows from others': an angle above the line, and a torque's.
    pub(crate) fn as_implied(self) -> Self {
        match self.angle {
            1.. => self,
            _ if self.powers[0] != 0 => self.with_any_angle(),
            _ => Self { angle: 0, ..self.with_any_angle() },
        }
    }

    /// What a value of an equal dimension has wrong in its angle, where this one is needed.
    pub fn angle_slip(self, found: Self) -> Option<AngleSlip> {
        let counts_turns = self.is_hertz() || self.is_displaced() && self.evidence != Evidence::Unknown;
        match found.evidence {
            Evidence::Bare | Evidence::Stated if found.angle != self.angle && self.has_angle() => {
                Some(AngleSlip::Missing)
            }
            Evidence::Stated if found.angle != self.angle && counts_turns => Some(AngleSlip::Surplus),
            _ => None,
        }
    }

    /// What to say of a slip, after the name of what needs this dimension.
    pub fn explain(self, slip: AngleSlip) -> String {
        let (units, remedy) = match slip {
            AngleSlip::Missing if self == Self::NONE => ("`deg` or `rad`", "for turns, multiply by `1 rev`"),
            AngleSlip::Missing if self == Self::FREQUENCY => ("`rpm` or `[rad/s]`", "for Hz, multiply by `1 rev`"),
            AngleSlip::Missing if self == Self::VOLUME || self == Self::TORQUE => {
                ("`[mL/rev]` for a displacement", "for a volume in each turn, divide by `1 rev`")
            }
            AngleSlip::Missing => ("`rad`, `deg` or `rev`", "one turn is `1 rev`"),
            AngleSlip::Surplus if self == Self::FREQUENCY => {
                return "needs cycles in a second, in `Hz`, and this counts radians; divide it by `1 rev`".to_owned();
            }
            AngleSlip::Surplus => {
                return format!(
                    "needs {}, and this has an angle left in its unit; a displacement is written as `[mL/rev]`, \
                     and times `1 rev` it is a volume",
                    self.describe()
                );
            }
        };
        format!("needs an angle in its unit, such as {units}; {remedy}")
    }

    fn is_hertz(self) -> bool {
        self == Self::FREQUENCY && !self.has_angle() && self.evidence == Evidence::Stated
    }

    /// The power of angle that people write. They leave one out of a torque, and both out of an inertia.
    fn shown_angle(self) -> i32 {
        match self.angle {
            angle if self.is_of_time_alone() => angle,
            angle if self == Self::TORQUE || self == Self::ROTARY_DAMPING => (angle + WHOLE).min(0),
            angle if self.powers[0] == 0 || STRAIGHT.contains(&self) => angle.min(0),
            _ => 0,
        }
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

/// The quantities that have no twin for turning.
const STRAIGHT: [Dimension; 8] = [
    Dimension::MASS,
    Dimension::LENGTH,
    Dimension::SPEED,
    Dimension::ACCELERATION,
    Dimension::FORCE,
    Dimension::STIFFNESS,
    Dimension::PRESSURE,
    Dimension::POWER,
];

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
    (Dimension::ROTARY_DAMPING, "N*m*s", ""),
    (Dimension::PRESSURE.per(Dimension::TIME), "Pa/s", ""),
    (Dimension::NONE.per(Dimension::PRESSURE), "1/Pa", ""),
    (Dimension::new(1, 0, -1, 0), "N*s/m", ""),
];

/// The SI unit in the language's own notation; empty for a pure number.
impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factor = |name: &str, power: i32| match power.unsigned_abs() {
            12 => name.to_owned(),
            power if power % 12 == 0 => format!("{name}^{}", power / 12),
            power => format!("{name}^{}", f64::from(power) / 12.0),
        };
        let mut factors: Vec<(&str, i32)> = match NAMED.iter().find(|(dimension, ..)| dimension == self) {
            _ if self.is_hertz() => vec![("Hz", WHOLE)],
            _ if *self == Self::TORQUE && self.angle < 0 => vec![("N*m", WHOLE)],
            Some((_, name, _)) => vec![(name, WHOLE)],
            None => BASE.into_iter().zip(self.powers).collect(),
        };
        factors.push(("rad", self.shown_angle()));
        let above: Vec<String> = factors.iter().filter(|f| f.1 > 0).map(|f| factor(f.0, f.1)).collect();
        let below: String = factors.iter().filter(|f| f.1 < 0).map(|f| format!("/{}", factor(f.0, f.1))).collect();
        write!(f, "{}{below}", if above.is_empty() && !below.is_empty() { "1".to_owned() } else { above.join("*") })
    }
}
