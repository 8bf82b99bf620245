//! Prints a command's warnings, and lets `--strict` fail on them.

use std::io::{self, Write};

use flatmech_core::generic::Model;
use flatmech_study::internal::Caution;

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
    pub said: Vec<Caution>,
}

impl Warnings {
    pub fn say(&mut self, warnings: impl IntoIterator<Item: ToString>) {
        self.say_placed(warnings.into_iter().map(|warning| warning.to_string().into()));
    }

    /// The same for those that may have a time or a case, which a report leads to.
    pub fn say_placed(&mut self, cautions: impl IntoIterator<Item = Caution>) {
        for caution in cautions {
            writeln!(io::stderr(), "warning: {}", caution.text).ok();
            self.said.push(caution);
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
