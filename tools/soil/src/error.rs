use std::fmt;

/// Why the soil refused something.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A value is out of range. The text says which, and what it must be.
    Invalid(&'static str),
    /// The model lacks an input or an output that the [`Machine`](crate::Machine) names, or has it in another unit.
    Unmatched(String),
    /// The simulation refused the ground.
    Simulation(flatmech::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(rule) => f.write_str(rule),
            Self::Unmatched(complaint) => f.write_str(complaint),
            Self::Simulation(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<flatmech::Error> for Error {
    fn from(error: flatmech::Error) -> Self {
        Self::Simulation(error)
    }
}

pub(crate) fn require(holds: bool, rule: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Invalid(rule)) }
}
