//! The oil, and the volumes that hold it.

pub mod fluid;
pub mod losses;
pub mod oil;
pub mod volumes;
