//! The `reduce` command, from its files to a body that runs.

mod bodies;
mod files;
mod meshes;

use std::fs;
use std::path::Path;

use clap::Parser;
use flatmech::{Simulation, generic};
use flatmech_reduce::{Options, Reduction};

/// The texts of a stiffness matrix, a mass matrix and a table of nodes.
#[derive(Clone)]
struct Files([String; 3]);

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: Options,
}

impl Files {
    /// Errors name the files as `k`, `m` and `n`.
    fn reduce(&self, flags: &str) -> Result<Reduction, String> {
        let (folder, mut arguments) = (tempfile::tempdir().unwrap(), vec!["reduce".to_owned()]);
        for ((flag, name), text) in [("stiffness", "k"), ("mass", "m"), ("nodes", "n")].into_iter().zip(&self.0) {
            fs::write(folder.path().join(name), text).unwrap();
            arguments.push(format!("--{flag}={}", folder.path().join(name).display()));
        }
        arguments.extend(flags.split_whitespace().map(str::to_owned));
        let command = Command::try_parse_from(arguments).map_err(|error| error.to_string())?;
        let prefix = folder.path().join("").display().to_string();
        flatmech_reduce::reduce(&command.options, "arm").map_err(|error| error.replace(&prefix, ""))
    }
}

fn data(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/reduce/data").join(name)).unwrap()
}

fn start(component: &str, model: &str) -> Simulation<generic::Model> {
    generic::Model::parse(&format!("{component}\n{model}")).unwrap().start(&[]).unwrap()
}
