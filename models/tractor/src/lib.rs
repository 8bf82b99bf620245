//! A tractor with a front loader.

#[cfg(feature = "generated")]
flatmech::mechanism! { pub mod tractor = "mech/tractor.mech"; }

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[("mech/tractor.mech", include_str!("../mech/tractor.mech"))];
