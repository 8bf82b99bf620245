//! Compiles a hydraulically driven machine to flat, allocation-free Rust at build time.
//!
//! ```
//! flatmech::mechanism! {
//!     pub mod pendulum {
//!         param length = 1 m;
//!         gravity [0, -9.81] [m/s^2];
//!         body rod = beam { mass: 2 kg, length };
//!         joint pin = revolute(ground, rod) { start: -60 deg };
//!         output angle = pin.position;
//!     }
//! }
//!
//! # fn main() -> Result<(), flatmech::Error> {
//! let mut sim = flatmech::Simulation::<pendulum::Model>::new(pendulum::Params { length: 2.0 })?;
//! sim.advance(0.5)?;
//! assert!(sim.outputs().angle < -1.3);
//! # Ok(())
//! # }
//! ```
//!
//! [`mechanism!`] writes a module for each model, and [`Simulation`] runs it. The language is
//! described in the repository's `docs/language.md`.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `std` | yes | the standard library's mathematical functions, and `Metered`; without it the crate is `no_std` and needs no allocator |
//! | `generic` | yes | the `generic` solver, which reads a model at run time, `compare` and `units` |
//! | `store` | yes | a simulation as bytes: `Simulation::to_bytes` and `restore` |
//! | `study` | yes | `study`: runs, logs, estimates and fits, and with `batch`, sweeps |
//! | `cli` | yes | `cli`, a command line for a model |
//! | `jit` | no | `generic::Model::compiled`: a model that is read at run time, as machine code |
//! | `batch` | no | `batch`, many cases in SIMD lanes and across threads, and with `cli`, the `sweep` command |
//! | `expand` | no | `generated_code`, for snapshot tests |
//! | `view` | no | `view`, the report's 3D view for a page of your own |
//! | `report` | no | `--report` on that command line: an animation and plots in one HTML file |
//! | `fmu` | no | the C functions that `flatmech build --fmu` links |
#![no_std]

#[cfg(any(feature = "cli", feature = "expand"))]
extern crate std;

#[cfg(feature = "store")]
pub use flatmech_core::RestoreError;
#[cfg(feature = "batch")]
pub use flatmech_core::batch;
#[cfg(feature = "std")]
pub use flatmech_core::{Balance, Entry, Metered};
#[cfg(feature = "generic")]
pub use flatmech_core::{Comparison, Linearization, Margin, Mode, Response, compare, generic, units};
pub use flatmech_core::{
    Energy, Error, ErrorKind, Event, Filter, Innovation, Model, Sensed, Settings, Simulation, Solver, Statistics,
    Transition, Tuning, Variable, Warning, WarningKind, ground,
};
/// Compiles a model to a module that holds `Model`, `Params`, `Inputs` and `Outputs`.
///
/// ```ignore
/// flatmech::mechanism! { pub mod pendulum { /* statements */ } }
/// flatmech::mechanism! { pub mod four_bar = "src/four_bar.mech"; } // relative to the crate's root
/// ```
///
/// One call may hold several models. `#[batch]` before one also generates it for SIMD lanes, which
/// needs the `batch` feature.
pub use flatmech_macros::mechanism;
#[cfg(feature = "view")]
pub use flatmech_report::view;
/// What one does with a model: runs, logs, sweeps, estimates and fits. The command and Python stand on it.
///
/// ```
/// use flatmech::study::{Fit, Source, Study};
///
/// flatmech::mechanism! { mod lag { param tau = 1 s; state x = 1 m; der x = -x / tau; output place = x; } }
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let times: Vec<f64> = (0..100).map(|row| 0.01 * f64::from(row)).collect();
/// let places: Vec<f64> = times.iter().map(|time| (-time / 0.4).exp()).collect();
/// let study = Study::new(flatmech::generic::Model::generated::<lag::Model>());
/// let fitted = study.fit(&[Source::columns([("t", times), ("place", places)])], &Fit::of(["tau"]))?;
/// assert!((fitted.values[0] - 0.4).abs() < 1e-4);
/// # Ok(())
/// # }
/// ```
#[cfg(feature = "study")]
pub use flatmech_study as study;

/// A command line for one model. With no command it runs the model's cycle; `--help` tells the rest.
///
/// ```no_run
/// # flatmech::mechanism! { mod four_bar { } }
/// fn main() -> std::process::ExitCode {
///     flatmech::cli::<four_bar::Model>()
/// }
/// ```
#[cfg(feature = "cli")]
#[must_use]
pub fn cli<M: Model>() -> std::process::ExitCode {
    flatmech_cli::serve(generic::Model::generated::<M>())
}

/// A model's generated code, formatted, for a snapshot test.
///
/// ```
/// # flatmech::mechanism! { mod lag { state x = 1 m; der x = -x / 2 s; } }
/// assert!(flatmech::generated_code::<lag::Model>().contains("fn linearise"));
/// ```
#[cfg(feature = "expand")]
#[must_use]
pub fn generated_code<M: Model>() -> std::string::String {
    flatmech_codegen::rust(generic::Model::of::<M>().checked()).expect("the model has been compiled once already")
}

/// What generated code and flatmech's own crates call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "c")]
    pub use flatmech_c as c;
    #[cfg(feature = "cli")]
    pub use flatmech_cli::{
        Destination, Failure, ForceFlag, ModelCommand, SetFlag, StrictFlag, Warnings, exit_code, fastest, files_of,
        is_standard_output, print,
    };
    pub use flatmech_core::internal::*;
    #[cfg(feature = "fmu")]
    pub use flatmech_fmu as fmu;
}

#[cfg(feature = "fmu")]
#[doc(hidden)]
pub use flatmech_fmu::__export_fmu;
