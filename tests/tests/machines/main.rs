//! The excavator and the log crane, on generated code.

mod levers;
mod soak;
mod statics;
