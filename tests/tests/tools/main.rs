//! The tools that need no shipped machine.

mod reduce;
mod soil;
