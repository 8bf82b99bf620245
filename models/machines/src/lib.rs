//! An excavator, a log crane and a telehandler. They have a crate of their own because they take long to compile.

#[cfg(feature = "generated")]
flatmech::mechanism! {
    #[batch]
    pub mod excavator = "mech/excavator.mech";
    pub mod excavator_yard = "mech/excavator_yard.mech";
    #[batch]
    pub mod log_crane = "mech/log_crane.mech";
    pub mod telehandler = "mech/telehandler.mech";
}

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[
    ("mech/excavator.mech", include_str!("../mech/excavator.mech")),
    ("mech/excavator_machine.mech", include_str!("../mech/excavator_machine.mech")),
    ("mech/excavator_yard.mech", include_str!("../mech/excavator_yard.mech")),
    ("mech/log_crane.mech", include_str!("../mech/log_crane.mech")),
    ("mech/telehandler.mech", include_str!("../mech/telehandler.mech")),
];
