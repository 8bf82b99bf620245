//! A mobile crane with a flexible telescopic boom.

#[cfg(feature = "generated")]
flatmech::mechanism! { pub mod mobile_crane = "mech/mobile_crane.mech"; }

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[("mech/mobile_crane.mech", include_str!("../mech/mobile_crane.mech"))];
