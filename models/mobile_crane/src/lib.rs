//! A mobile crane with a flexible telescopic boom, with a plain winch or a reeved hook.

#[cfg(feature = "generated")]
flatmech::mechanism! {
    pub mod mobile_crane = "mech/mobile_crane.mech";
    pub mod reeved_crane = "mech/reeved_crane.mech";
}

/// The path and text of each file.
#[doc(hidden)]
pub const FILES: &[(&str, &str)] = &[
    ("mech/crane_machine.mech", include_str!("../mech/crane_machine.mech")),
    ("mech/mobile_crane.mech", include_str!("../mech/mobile_crane.mech")),
    ("mech/reeved_crane.mech", include_str!("../mech/reeved_crane.mech")),
];
