//! The whole machines, on generated code.

#[path = "../../common/levers.rs"]
mod levers;
#[path = "../../common/script.rs"]
mod script;

mod allocation;
mod cycles;
mod digging;
mod estimates;
mod mobile_crane;
mod soak;
mod statics;
mod vehicles;
