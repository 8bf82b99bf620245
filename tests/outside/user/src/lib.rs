//! The two example models, in a crate that allows no warning.
#![no_std]

flatmech::mechanism! { pub mod four_bar = "../../../models/mech/four_bar.mech"; }
flatmech::mechanism! { pub mod crane = "../../../models/mech/crane.mech"; }
