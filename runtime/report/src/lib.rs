//! What a run looks like: the 3D view, and the report as one HTML file.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead, which re-exports [`view`].

#[cfg(feature = "page")]
mod bode;
#[cfg(feature = "page")]
mod page;
#[cfg(feature = "page")]
mod recording;
#[cfg(feature = "page")]
mod sheet;
#[cfg(feature = "page")]
mod sweep;
#[cfg(feature = "page")]
mod thinning;
#[cfg(feature = "page")]
mod validation;
pub mod view;

#[cfg(feature = "page")]
pub use {
    bode::bode_page,
    recording::Recording,
    sheet::sheet_page,
    sweep::{Cases, Rerun},
    validation::validation_page,
};
