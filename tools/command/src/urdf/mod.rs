//! The `import` command: from URDF to a `.mech` file.

mod inertia;
mod meshes;
mod read;
mod robot;
mod stops;
mod text;
mod write;
mod xml;

use std::fs;
use std::path::PathBuf;

use flatmech::__private::{Failure, ForceFlag};
use flatmech::generic::Model;

use crate::seal::Sealed;
use meshes::MeshFinder;

#[derive(clap::Args)]
pub struct Import {
    /// A URDF file; expand any xacro first
    file: PathBuf,
    /// The .mech file to write; `-` is standard output
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Let the root link move freely; by default it is fixed to the ground
    #[arg(long)]
    floating: bool,
    #[command(flatten)]
    force: ForceFlag,
}

/// What could not be carried over as it was: each message, with the names that it is about.
#[derive(Default)]
struct Warnings(Vec<(&'static str, Vec<String>)>);

impl Warnings {
    fn add(&mut self, message: &'static str, name: &str) {
        let name = format!("`{}`", name.escape_debug());
        match self.0.iter_mut().find(|warning| warning.0 == message) {
            Some((_, names)) if names.contains(&name) => {}
            Some((_, names)) => names.push(name),
            None => self.0.push((message, vec![name])),
        }
    }
}

impl Import {
    pub fn execute(&self) -> Result<(), Failure> {
        let (path, mut warnings) = (self.file.display(), Warnings::default());
        let xml = fs::read(&self.file).map_err(|error| format!("cannot read `{path}`: {error}"))?;
        let tree = read::tree(&xml, &mut warnings).map_err(|message| format!("{path}: {message}"))?;
        let text = write::model(&tree, self.floating, &MeshFinder::new(&self.file, &self.out, &tree)?, &mut warnings);
        let model = Model::parse(&text).map_err(|errors| format!("{path} does not make a valid model:\n{errors}"))?;
        let destination = Sealed::open("import", &self.out, std::slice::from_ref(&self.file), self.force)?;
        for (message, names) in warnings.0 {
            crate::note(&format!("warning: {message}: {}", names.join(", ")));
        }
        if let Err(error) = model.start(&[]) {
            crate::note(&format!("warning: the model cannot start as it is: {error}"));
        }
        destination.write(&text)
    }
}
