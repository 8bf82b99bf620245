//! A concrete sprayer for tunnels.

flatmech::mechanism! { pub mod concrete_sprayer = "mech/concrete_sprayer.mech"; }
