//! A generated model as C functions. `flatmech build --c` writes the crate that uses this, and the header that documents it.
//!
//! This crate is internal to flatmech.
#![no_std]
// Every function here is called from C, under the header's rules for its pointers.
#![allow(unsafe_code, clippy::missing_safety_doc)]

#[cfg(feature = "std")]
extern crate std;

pub mod calls;
mod exports;
mod slot;

pub use flatmech_core::{Filter, Model, Simulation};
pub use slot::{Slot, Status};

/// Leads the sizes of a simulation and of a filter in the library. Only the compiler knows them for its target, so the
/// header takes them from there.
pub const SIZES_MARK: [u8; 16] = *b"flatmech sizes: ";

/// The mark, and each size in bytes as a little-endian number.
#[must_use]
pub const fn marked_sizes<M: Model>() -> [u8; 32] {
    assert!(align_of::<Slot<Filter<M>>>() <= align_of::<f64>(), "the header aligns the memory as a double");
    let mut bytes = [0; 32];
    let (mark, sizes) = bytes.split_at_mut(SIZES_MARK.len());
    let (simulation, filter) = sizes.split_at_mut(8);
    mark.copy_from_slice(&SIZES_MARK);
    simulation.copy_from_slice(&(size_of::<Slot<Simulation<M>>>() as u64).to_le_bytes());
    filter.copy_from_slice(&(size_of::<Slot<Filter<M>>>() as u64).to_le_bytes());
    bytes
}
