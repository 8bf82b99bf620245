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
    pub fn begin(&self, model: Model) -> Warnings {
        let of_text = model.text_warnings();
        let mut warnings = Warnings { model, strict: self.strict, said: Vec::new() };
        warnings.say(of_text);
        warnings
    }
}

/// What a command has warned of so far.
pub struct Warnings {
    pub model: Model,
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

    /// Tells of each `expect` that fails at the point from which a simulation starts.
    pub fn check_start(&mut self, point: &[f64]) {
        self.say(self.model.start_warnings(point));
    }

    pub fn finish(self) -> Result<(), Failure> {
        match self.said.len() {
            1 if self.strict => Err("there is a warning, and --strict allows none".into()),
            count @ 2.. if self.strict => Err(format!("there are {count} warnings, and --strict allows none").into()),
            _ => Ok(()),
        }
    }
}
