//! A tree harvester.

flatmech::mechanism! { pub mod harvester = "mech/harvester.mech"; }
