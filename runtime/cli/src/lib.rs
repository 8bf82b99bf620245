//! The commands that work on one model. They serve both a user's own program and `flatmech`.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead.

mod advice;
mod bode;
#[cfg(feature = "batch")]
mod cases;
mod comparison;
mod course;
mod destination;
mod estimate;
mod fit;
mod interruption;
mod linearize;
mod log;
mod options;
mod output;
mod params_file;
mod progress;
#[cfg(feature = "report")]
mod recorder;
mod replay;
mod report;
mod run;
#[cfg(feature = "batch")]
mod statistics;
mod subject;
mod summary;
#[cfg(feature = "batch")]
mod sweep;
#[cfg(all(feature = "batch", feature = "report"))]
mod sweep_report;
mod undefined;
mod warnings;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub use destination::{Destination, ForceFlag, is_standard_output};
pub use options::SetFlag;
pub use output::{Failure, exit_code, print};
pub use subject::{Subject, fastest};
pub use warnings::{StrictFlag, Warnings};

/// What the commands do, without their flags and files. The Python package stands on it.
pub mod jobs {
    pub use crate::comparison::Replayed;
    pub use crate::course::{Course, follow, round_time};
    pub use crate::estimate::{Estimation, begin as begin_filter, estimate_statements, tuning};
    pub use crate::fit::{Request, Solution, Start};
    pub use crate::linearize::carriers;
    pub use crate::log::{Cell, Columns, Content, LogFlags, LogSource, LogSummary, Wanted, is_time_title};
    pub use crate::options::{time, value_of};
    #[cfg(feature = "report")]
    pub use crate::recorder::Recorder;
    #[cfg(feature = "batch")]
    pub use crate::statistics::{Statistic, Tally};
    pub use crate::undefined::Undefined;
}

const RUN_EXAMPLES: &str = "Examples:
  flatmech run four_bar --out four_bar.csv --report four_bar.html
  flatmech run my_crane.mech --set load_mass=1.2t --duration 5s --every 10ms --out -";

const LINEARIZE_EXAMPLES: &str = "Examples:
  flatmech linearize MODEL --at 2s --out abcd.csv
  flatmech linearize MODEL --target rail.speed=0.1m/s --free lever --bode lever:position --report bode.html";

/// A command, with whatever names its model.
#[derive(Subcommand)]
pub enum ModelCommand<Which: clap::Args> {
    /// Simulate the model's cycle, and write its outputs as CSV
    #[command(after_help = RUN_EXAMPLES)]
    Run {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        run: run::Run,
    },
    /// Follow a log with a Kalman filter, and write the outputs with their 95% bands
    #[command(after_help = "Example:\n  flatmech estimate MODEL log.csv --out estimates.csv --every 10ms --gate 5")]
    Estimate {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        estimate: estimate::Estimate,
    },
    /// Print the natural frequencies, the damping and the matrices A, B, C and D, or a frequency response
    #[command(after_help = LINEARIZE_EXAMPLES)]
    Linearize {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        linearize: linearize::Linearize,
    },
    /// Fit parameters to logs, and give their standard errors
    #[command(after_help = "Example:\n  flatmech fit MODEL log.csv --estimate pump_pressure,coulomb")]
    Fit {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        fit: fit::Fit,
    },
    /// Run many cases of the model, and write a row of statistics for each
    #[cfg(feature = "batch")]
    Sweep {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        sweep: sweep::Sweep,
    },
}

impl<Which: clap::Args> ModelCommand<Which> {
    /// Runs the command on the model that `find` gives.
    pub fn execute(&self, find: impl FnOnce(&Which) -> Result<Subject, Failure>) -> Result<(), Failure> {
        match self {
            Self::Run { which, run } => run.execute(&find(which)?),
            Self::Estimate { which, estimate } => estimate.execute(&find(which)?),
            Self::Linearize { which, linearize } => linearize.execute(&find(which)?),
            Self::Fit { which, fit } => fit.execute(&find(which)?),
            #[cfg(feature = "batch")]
            Self::Sweep { which, sweep } => sweep.execute(&find(which)?),
        }
    }
}

#[derive(clap::Args)]
struct BuiltIn {}

#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<ModelCommand<BuiltIn>>,
    #[command(flatten)]
    run: run::Run,
}

/// Runs a program's command line on its one model.
pub fn serve(subject: Subject) -> ExitCode {
    let (name, parameters) = (&subject.description().name, subject.parameter_help());
    let help = format!(
        "{parameters}\n\nExamples:\n  {name} --out run.csv\n  {name} --duration 2s --step 0.1ms --every 10ms --out -"
    );
    let command = Arguments::command().about(subject.description().doc.to_string()).after_help(help);
    let arguments = Arguments::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    exit_code(match arguments.command {
        Some(command) => command.execute(|BuiltIn {}| Ok(subject)),
        None => arguments.run.execute(&subject),
    })
}
