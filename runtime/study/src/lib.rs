//! What one does with a model: runs, logs, sweeps, estimates, gradients, fits, optimisation and statics. It knows no flag, terminal, page or Python.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead, which re-exports it as `flatmech::study`.

mod beginning;
mod error;
mod fit;
mod gradient;
mod log;
mod optimize;
mod params_file;
mod progress;
mod run;
mod statics;
mod statistic;
mod study;
#[cfg(feature = "batch")]
mod sweep;
mod threads;
mod validation;
mod values;
mod wording;

pub use beginning::Start;
pub use error::Error;
pub use fit::{Fit, Fitted, Spread};
pub use gradient::{Differentiable, Gradient};
pub use log::{Cells, Source};
pub use optimize::{Limit, Optimization, Optimum};
pub use params_file::Found;
pub use progress::{Best, Progress};
pub use run::Table;
pub use statics::{Extreme, Sheet};
pub use study::Study;
#[cfg(feature = "batch")]
pub use sweep::{Case, Cases, Sweep, Values};
pub use validation::{Checked, Misfit, Validation};

/// What the command, reports and Python call. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::fit::matches;
    pub use crate::log::{Clock, Log, is_time_title};
    pub use crate::params_file::{PARAMS_TITLES, param_names};
    pub use crate::run::{Detail, Extremes, Run, estimate_statements, tuning_field};
    pub use crate::study::STACK_BYTES;
    pub use crate::values::{time, value_of};
    pub use crate::wording::{Caution, Remedy, energy_moved, round_time, short, steps_taken};
}
