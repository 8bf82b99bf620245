//! The `reduce` command: from finite element matrices to a flexible body in a `.mech` file.

use std::path::PathBuf;

use flatmech::__private::{Failure, ForceFlag, is_standard_output};

use crate::names::identifier;
use crate::seal::Sealed;

#[derive(clap::Args)]
pub struct Reduce {
    #[command(flatten)]
    options: flatmech_reduce::Options,
    /// The .mech file to write; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The component's name [default: the file's]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    force: ForceFlag,
}

impl Reduce {
    pub fn execute(&self) -> Result<(), Failure> {
        let destination = Sealed::open("reduce", &self.out, &self.options.inputs(), self.force)?;
        let stem = self.out.file_stem().filter(|_| !is_standard_output(&self.out));
        let default = stem.map_or("flexible_body".to_owned(), |stem| identifier(&stem.to_string_lossy()));
        let reduction = flatmech_reduce::reduce(&self.options, self.name.as_ref().unwrap_or(&default))?;
        reduction.warnings.iter().for_each(|warning| crate::note(&format!("warning: {warning}")));
        crate::note(&reduction.table());
        destination.write(&reduction.text)
    }
}
