//! A tree harvester.

flatmech::mechanism! { pub mod harvester { include "flatmech:harvester"; } }
