//! A concrete sprayer for tunnels.

#[cfg(feature = "generated")]
flatmech::mechanism! { pub mod concrete_sprayer = "mech/concrete_sprayer.mech"; }

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[("mech/concrete_sprayer.mech", include_str!("../mech/concrete_sprayer.mech"))];
