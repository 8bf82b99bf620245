//! The commands that work on one model. They serve both a user's own program and `flatmech`.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead.

mod bode;
mod destination;
mod estimate;
mod fit;
mod found;
mod interruption;
mod linearize;
mod log;
mod model;
mod optimize;
mod options;
mod output;
mod progress;
mod report;
mod run;
mod study;
mod summary;
#[cfg(feature = "batch")]
mod sweep;
mod validate;
mod warnings;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use flatmech_core::generic::Model;

pub use destination::{Destination, ForceFlag, is_standard_output};
pub use model::{fastest, files_of};
pub use options::SetFlag;
pub use output::{Failure, exit_code, print};
pub use warnings::{StrictFlag, Warnings};

const RUN_EXAMPLES: &str = "Examples:
  flatmech run four_bar --out four_bar.csv --report four_bar.html
  flatmech run my_crane.mech --set load_mass=1.2t --duration 5s --every 10ms --out -";

const LINEARIZE_EXAMPLES: &str = "Examples:
  flatmech linearize MODEL --at 2s --out abcd.csv
  flatmech linearize MODEL --target rail.speed=0.1m/s --free lever --bode lever:position --report bode.html";

const OPTIMIZE_EXAMPLE: &str = "Example:
  flatmech optimize MODEL --minimize final:energy --subject-to 'max:p < 200 bar' --vary bore=80mm..140mm";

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
    /// Hold the model against many logs, and print a table of its errors
    #[command(after_help = "Example:\n  flatmech validate MODEL other_logs/ --params fitted.csv --report check.html")]
    Validate {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        validate: validate::Validate,
    },
    /// Vary parameters and the histories of inputs, to make a statistic best within limits
    #[command(after_help = OPTIMIZE_EXAMPLE)]
    Optimize {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        optimize: optimize::Optimize,
    },
    /// Work out the model's statics: its envelope, digging forces, load chart and pin loads
    Study {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        study: study::Statics,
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
    pub fn execute(&self, find: impl FnOnce(&Which) -> Result<Model, Failure>) -> Result<(), Failure> {
        match self {
            Self::Run { which, run } => run.execute(&find(which)?),
            Self::Estimate { which, estimate } => estimate.execute(&find(which)?),
            Self::Linearize { which, linearize } => linearize.execute(&find(which)?),
            Self::Fit { which, fit } => fit.execute(&find(which)?),
            Self::Validate { which, validate } => validate.execute(&find(which)?),
            Self::Optimize { which, optimize } => optimize.execute(&find(which)?),
            Self::Study { which, study } => study.execute(&find(which)?),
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
pub fn serve(model: Model) -> ExitCode {
    let (name, parameters) = (model.name(), model::parameter_help(&model));
    let help = format!(
        "{parameters}\n\nExamples:\n  {name} --out run.csv\n  {name} --duration 2s --step 0.1ms --every 10ms --out -"
    );
    let command = Arguments::command().about(model.doc().to_owned()).after_help(help);
    let arguments = Arguments::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    exit_code(match arguments.command {
        Some(command) => command.execute(|BuiltIn {}| Ok(model)),
        None => arguments.run.execute(&model),
    })
}
