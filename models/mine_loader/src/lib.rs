//! A mine loader with a series hybrid drive.

#[cfg(feature = "generated")]
flatmech::mechanism! { pub mod mine_loader = "mech/mine_loader.mech"; }

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[("mech/mine_loader.mech", include_str!("../mech/mine_loader.mech"))];
