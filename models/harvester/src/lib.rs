//! A tree harvester.

#[cfg(feature = "generated")]
flatmech::mechanism! { pub mod harvester = "mech/harvester.mech"; }

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[("mech/harvester.mech", include_str!("../mech/harvester.mech"))];
