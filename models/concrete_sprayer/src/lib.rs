//! A concrete sprayer for tunnels.

flatmech::mechanism! { pub mod concrete_sprayer { include "flatmech:concrete_sprayer"; } }
