//! A mobile crane with a flexible telescopic boom, with a plain winch or a reeved hook.

flatmech::mechanism! {
    pub mod mobile_crane { include "flatmech:mobile_crane"; }
    pub mod reeved_crane { include "flatmech:reeved_crane"; }
}
