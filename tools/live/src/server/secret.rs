//! The secret in the page's address, which keeps out the computer's other users.

use std::{env, fmt};

use constant_time_eq::constant_time_eq;

use crate::Error;

const VARIABLE: &str = "FLATMECH_LIVE_SECRET";
const SHORTEST: usize = 16;

/// It is the first folder of every path. A cookie would also be sent to every other port of the computer.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// The one in the environment, or else a new one.
    pub fn new() -> Result<Self, Error> {
        let Some(given) = env::var_os(VARIABLE) else { return Self::random() };
        let is_fit = |text: &String| {
            text.len() >= SHORTEST && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let complaint = || Error(format!("{VARIABLE} must be at least {SHORTEST} letters, digits, `-` or `_`"));
        given.into_string().ok().filter(is_fit).map(Self).ok_or_else(complaint)
    }

    fn random() -> Result<Self, Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| Error(format!("cannot make a secret for the address: {error}")))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    pub fn begins(&self, path: &str) -> bool {
        path.split('/').nth(1).is_some_and(|folder| constant_time_eq(folder.as_bytes(), self.0.as_bytes()))
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
