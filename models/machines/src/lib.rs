//! An excavator, a log crane and a telehandler. They have a crate of their own because they take long to compile.

flatmech::mechanism! {
    #[batch]
    pub mod excavator = "mech/excavator.mech";
    pub mod excavator_yard = "mech/excavator_yard.mech";
    #[batch]
    pub mod log_crane = "mech/log_crane.mech";
    pub mod telehandler = "mech/telehandler.mech";
}
