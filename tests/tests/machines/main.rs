//! The excavator and the log crane, on generated code.

mod cycles;
mod levers;
mod soak;
mod statics;
