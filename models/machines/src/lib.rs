//! An excavator, a log crane and a telehandler. They have a crate of their own because they take long to compile.

flatmech::mechanism! {
    #[batch]
    pub mod excavator { include "flatmech:excavator"; }
    pub mod excavator_yard { include "flatmech:excavator_yard"; }
    #[batch]
    pub mod log_crane { include "flatmech:log_crane"; }
    pub mod telehandler { include "flatmech:telehandler"; }
}
