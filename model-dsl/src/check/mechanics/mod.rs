//! Bodies, joints, axes, solids and the ground.

pub mod axes;
pub mod bodies;
pub mod evenness;
pub mod flexible;
pub mod frames;
pub mod hinged_lines;
pub mod joints;
pub mod masses;
pub mod shapes;
pub mod solids;
pub mod terrain;
