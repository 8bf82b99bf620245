//! The whole machines. The macro compiles the tractor, and the others get the same bits from the in-process compiler.

#[path = "../../common/levers.rs"]
mod levers;
#[path = "../../common/script.rs"]
mod script;
#[path = "../../common/weighing.rs"]
mod weighing;

mod allocation;
mod concrete_sprayer;
mod crawler;
mod cycles;
mod digging;
mod estimates;
mod log_loader;
mod mobile_crane;
mod sheets;
mod shipped;
mod soak;
mod statics;
mod vehicles;
