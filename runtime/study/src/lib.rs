//! What one does with a model: runs, logs, sweeps, estimates and fits. It knows no flag, terminal, page or Python.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead, which re-exports it as `flatmech::study`.

mod error;
mod fit;
mod log;
mod params_file;
mod progress;
mod run;
mod study;
#[cfg(feature = "batch")]
mod sweep;
mod values;
mod wording;

pub use error::Error;
pub use fit::{Fit, Fitted, Start};
pub use log::{Cells, Source};
pub use progress::Progress;
pub use run::Table;
pub use study::Study;
#[cfg(feature = "batch")]
pub use sweep::{Case, Cases, Sweep, Values};

/// What the command, reports and Python call. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::log::{Clock, Log, is_time_title};
    pub use crate::params_file::{PARAMS_TITLES, read_params};
    pub use crate::run::{Detail, Extremes, Run, estimate_statements, tuning_field};
    pub use crate::study::STACK_BYTES;
    pub use crate::values::{time, value_of};
    pub use crate::wording::{Remedy, round_time, short, steps_taken};
}
