//! A mine loader with a series hybrid drive.

flatmech::mechanism! { pub mod mine_loader { include "flatmech:mine_loader"; } }
