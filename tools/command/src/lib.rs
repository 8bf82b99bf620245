//! The `flatmech` command, for whatever models a program hands it.
//!
//! This crate is internal to flatmech. The program itself is in `flatmech-models`.

mod build;
mod c;
mod cargo;
mod check;
mod diagram;
mod fmt;
mod fmu;
mod live;
mod names;
mod new;
mod reduce;
mod seal;
mod shipped;
mod source;
mod urdf;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use etcetera::BaseStrategy;
use flatmech::__private::{Failure, ModelCommand, exit_code, print};

pub use shipped::Shipped;

const EXAMPLES: &str = "Examples:
  flatmech list
  flatmech run four_bar --out four_bar.csv
  flatmech run four_bar --set pump_pressure=9MPa --step 0.1ms --every 20ms --out fine.csv
  flatmech run four_bar --using \"method: double_step\"
  flatmech run excavator --report excavator.html
  flatmech live --scene hopper
  flatmech check my_crane.mech --diagram
  flatmech doc relief_valve
  flatmech fmt my_crane.mech
  flatmech expand my_crane.mech --equations
  flatmech build my_crane.mech --fmu
  flatmech import arm.urdf --out arm.mech
  flatmech new my_crane";

const BUILD_EXAMPLES: &str = "Examples:
  flatmech build my_crane.mech && ./my_crane --out run.csv
  flatmech build my_crane.mech --fmu
  flatmech build four_bar --fmu --fmi 2 --out four_bar_fmi2.fmu
  flatmech build my_crane.mech --c --target thumbv7em-none-eabihf --cpu cortex-m7";

const CHECK_EXAMPLES: &str = "Examples:
  flatmech check my_crane.mech
  flatmech check four_bar --diagram
  flatmech check four_bar --diagram --out four_bar.svg";

const REDUCE_EXAMPLES: &str = "Examples:
  flatmech reduce --stiffness k.mtx --mass m.mtx --nodes nodes.csv --attach root=1 --attach tip=21 --out arm.mech
  flatmech reduce --stiffness k.rsa --mass m.rsa --nodes nodes.csv --length-unit mm --mass-unit t \\
      --attach pin=1-24 --attach eye=310-322 --method krylov --modes 6 --out boom.mech";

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
    /// Drive a model from a browser, against the wall clock
    #[command(after_help = live::EXAMPLES)]
    Live(live::Live),
    /// List the shipped models
    List,
    /// Check a model and its start, and count its freedoms, states and operations
    #[command(after_help = CHECK_EXAMPLES)]
    Check {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        check: check::Check,
    },
    /// Print a library part's ports, fields and law, or list the parts
    #[command(after_help = "Example:\n  flatmech doc relief_valve")]
    Doc {
        /// The part's kind
        part: Option<String>,
    },
    /// Set the spaces and the indentation of .mech files
    #[command(after_help = "Examples:\n  flatmech fmt my_crane.mech\n  flatmech fmt --check *.mech")]
    Fmt(fmt::Fmt),
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Lsp,
    /// Print a model's generated Rust
    Expand {
        #[command(flatten)]
        which: Which,
        /// Print the residual and Jacobian as infix text instead
        #[arg(long)]
        equations: bool,
    },
    /// Compile a model to a native program, an FMU or a C library; needs cargo
    #[command(after_help = BUILD_EXAMPLES)]
    Build {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        build: build::Build,
    },
    /// Start a crate with a model, a snapshot test and a benchmark
    #[command(after_help = "Example:\n  flatmech new my_crane && cd my_crane && cargo test")]
    New(new::New),
    /// Turn a URDF file into a model
    #[command(
        after_help = "Example:\n  flatmech import arm.urdf --out arm.mech && flatmech run arm.mech --report arm.html"
    )]
    Import(urdf::Import),
    /// Turn finite element matrices into a flexible body
    #[command(after_help = REDUCE_EXAMPLES)]
    Reduce(Box<reduce::Reduce>),
}

/// A line on standard error, without the panic of `eprintln!` on a closed pipe.
fn note(text: &str) {
    writeln!(io::stderr(), "{text}").ok();
}

fn execute(command: Command, shipped: &Shipped) -> Result<(), Failure> {
    let find = |which: &Which| shipped.model(&which.model);
    match command {
        Command::OnModel(command) => command.execute(find),
        Command::Live(live) => live.execute(shipped),
        Command::List => print(&shipped.list()),
        Command::Check { which, check } => check.execute(&find(&which)?),
        Command::Build { which, build } => build.execute(&which.model, shipped),
        Command::Doc { part: Some(part) } => print(&flatmech_editor::describe_part(&part)?),
        Command::Doc { part: None } => print(&flatmech_editor::list_parts()),
        Command::Fmt(fmt) => fmt.execute(),
        Command::Lsp => flatmech_editor::serve(&etcetera::choose_base_strategy()?.cache_dir().join("flatmech/library")),
        Command::New(new) => new.execute(shipped),
        Command::Import(import) => import.execute(),
        Command::Reduce(reduce) => reduce.execute(),
        Command::Expand { which, equations: false } => print(&flatmech_codegen::rust(find(&which)?.checked())?),
        Command::Expand { which, equations: true } => print(&flatmech_codegen::equations(find(&which)?.checked())?),
    }
}

/// Runs the command on the program's arguments.
#[must_use]
pub fn main(shipped: &Shipped) -> ExitCode {
    exit_code(execute(Arguments::parse().command, shipped))
}
