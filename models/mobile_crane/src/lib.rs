//! A mobile crane with a flexible telescopic boom, with a plain winch or a reeved hook.

flatmech::mechanism! {
    pub mod mobile_crane = "mech/mobile_crane.mech";
    pub mod reeved_crane = "mech/reeved_crane.mech";
}
