//! What a model names and sets: parameters, inputs, outputs, states, events, and the solver.

pub mod definitions;
pub mod events;
pub mod params;
pub mod rates;
pub mod sensors;
pub mod settings;
pub mod states;
pub mod table_params;
