//! A tractor with a front loader.

flatmech::mechanism! { pub mod tractor { include "flatmech:tractor"; } }
