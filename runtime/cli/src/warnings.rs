//! Prints a command's warnings, and lets `--strict` fail on them.

use std::io::{self, Write};

use flatmech_core::generic::Model;

use crate::Failure;

#[derive(clap::Args)]
pub struct StrictFlag {
    /// Fail if there is any warning; the results are still written
    #[arg(long)]
    strict: bool,
}

impl StrictFlag {
    /// Begins with the warnings of the model's text, which may be why it does not start.
    pub fn begin(&self, model: &Model) -> Warnings {
        let mut warnings = Warnings { strict: self.strict, said: Vec::new() };
        warnings.say(model.text_warnings());
        warnings
    }
}

/// What a command has warned of so far.
pub struct Warnings {
    strict: bool,
    pub said: Vec<String>,
}

impl Warnings {
    pub fn say(&mut self, warnings: impl IntoIterator<Item: ToString>) {
        for warning in warnings.into_iter().map(|warning| warning.to_string()) {
            writeln!(io::stderr(), "warning: {warning}").ok();
            self.said.push(warning);
        }
    }

    pub fn finish(self) -> Result<(), Failure> {
        match self.said.len() {
            1 if self.strict => Err("there is a warning, and --strict allows none".into()),
            count @ 2.. if self.strict => Err(format!("there are {count} warnings, and --strict allows none").into()),
            _ => Ok(()),
        }
    }
}
