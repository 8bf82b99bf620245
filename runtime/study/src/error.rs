use std::fmt;

use flatmech_core::ErrorKind;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a study could not be done.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    message: String,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Simulation(ErrorKind),
    Stop,
    Request,
}

impl Error {
    /// The kind of the simulation's own error. There is none if the fault lies in a log, or in what was asked for.
    #[must_use]
    pub fn kind(&self) -> Option<ErrorKind> {
        if let Cause::Simulation(kind) = self.cause { Some(kind) } else { None }
    }

    /// Whether [`Progress::stop`](crate::Progress::stop) ended the study.
    #[must_use]
    pub fn is_stop(&self) -> bool {
        self.cause == Cause::Stop
    }

    pub(crate) fn stop(message: String) -> Self {
        Self { message, cause: Cause::Stop }
    }

    pub(crate) fn reworded(self, message: String) -> Self {
        Self { message, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<flatmech_core::Error> for Error {
    fn from(error: flatmech_core::Error) -> Self {
        Self { message: error.to_string(), cause: Cause::Simulation(error.kind()) }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self { message, cause: Cause::Request }
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}
