//! The `flatmech` command.

mod check;

use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use flatmech::__private::{Failure, ModelCommand, Subject, exit_code, print};
use flatmech::generic;

const EXAMPLES: &str = "Examples:
  flatmech list
  flatmech run four_bar --out four_bar.csv
  flatmech run four_bar --set pump_pressure=9MPa --step 0.1ms --every 20ms --out fine.csv
  flatmech run four_bar --using \"method: double_step\"
  flatmech check my_crane.mech
  flatmech expand my_crane.mech --equations";

/// Simulates hydraulically driven machines.
#[derive(Parser)]
#[command(name = "flatmech", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Which {
    /// A shipped model's name, or a .mech file
    model: String,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    OnModel(Box<ModelCommand<Which>>),
    /// List the shipped models
    List,
    /// Check a model and its start, and count its freedoms, states and operations
    Check(Which),
    /// Print a model's generated Rust
    Expand {
        #[command(flatten)]
        which: Which,
        /// Print the residual and Jacobian as infix text instead
        #[arg(long)]
        equations: bool,
    },
}

impl Which {
    fn find(&self) -> Result<Subject, Failure> {
        let (name, catalogue) = (self.model.as_str(), flatmech_models::catalogue());
        if let Some(shipped) = catalogue.iter().find(|subject| &*subject.description().name == name) {
            return Ok(shipped.clone());
        }
        if Path::new(name).exists() || name.contains(['.', '/']) {
            return Ok(Subject::Generic(Box::new(generic::Model::load(name)?)));
        }
        let advice = flatmech_dsl::suggest(name, catalogue.iter().map(|subject| &*subject.description().name));
        Err(format!("there is no shipped model or file `{name}`{advice}").into())
    }
}

fn list() -> String {
    let catalogue = flatmech_models::catalogue();
    let width = catalogue.iter().map(|subject| subject.description().name.len()).max().unwrap_or(0);
    let lines = catalogue
        .iter()
        .map(Subject::description)
        .map(|model| format!("{:width$}  {}\n", model.name, model.doc.lines().next().unwrap_or("")));
    lines.collect()
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::OnModel(command) => command.execute(Which::find),
        Command::List => print(&list()),
        Command::Check(which) => check::check(&which.find()?.generic()),
        Command::Expand { which, equations: false } => {
            print(&flatmech_codegen::rust(which.find()?.generic().checked())?)
        }
        Command::Expand { which, equations: true } => {
            print(&flatmech_codegen::equations(which.find()?.generic().checked())?)
        }
    }
}

fn main() -> ExitCode {
    exit_code(execute(Arguments::parse().command))
}
