//! Where the check and the part library meet.

pub mod intrinsics;
pub mod parts;
