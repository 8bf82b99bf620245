//! What a program hands to the command: its scenes, and where it came from.

use std::path::Path;

use flatmech::__private::{Failure, fastest};
use flatmech::generic::Model;
use flatmech_live::{Machine, Scene};
use flatmech_model_texts::{FILES, NAMES};

/// What ships in the program.
#[derive(Clone, Copy, Debug)]
pub struct Shipped {
    /// Each scene's name and text.
    pub scenes: &'static [(&'static str, &'static str)],
    /// The program's package, under which `cargo install` notes its source.
    pub package: &'static str,
    /// The folder that the package was built in.
    pub folder: &'static str,
}

fn is_file_name(name: &str) -> bool {
    Path::new(name).exists() || name.contains(['.', '/'])
}

impl Shipped {
    /// The checkout of flatmech around the package, if it was built in one.
    pub(crate) fn checkout(&self) -> &Path {
        let package = Path::new(self.folder);
        package.parent().unwrap_or(package)
    }

    /// A line for each model, with the first line of its `//!` comment.
    pub(crate) fn list(&self) -> String {
        let width = NAMES.iter().map(|name| name.len()).max().unwrap_or(0);
        let line = |&name: &&str| {
            let own = FILES.iter().find(|file| Path::new(file.0).file_stem().is_some_and(|stem| stem == name));
            let first_line = own.and_then(|file| file.1.lines().next()).unwrap_or_default();
            format!("{name:width$}  {}\n", first_line.trim_start_matches("//!").trim())
        };
        NAMES.iter().map(line).collect()
    }

    /// The shipped model of this name, or else the file.
    pub(crate) fn model(&self, name: &str) -> Result<Model, Failure> {
        match NAMES.contains(&name) {
            true => Ok(Model::among(name, FILES)?),
            false if is_file_name(name) => Ok(Model::load(name)?),
            false => {
                let advice = flatmech_dsl::suggest(name, NAMES.iter().copied());
                Err(format!("there is no shipped model or file `{name}`{advice}").into())
            }
        }
    }

    pub(crate) fn machine(&self, name: &str, is_generic: bool) -> Result<Machine, Failure> {
        let model = self.model(name)?;
        Ok(Machine::generic(if is_generic { model } else { fastest(model) }))
    }

    /// The shipped scene of this name, or else the file.
    pub(crate) fn scene(&self, name: &str) -> Result<Scene, Failure> {
        match self.scenes.iter().find(|scene| scene.0 == name) {
            Some((name, text)) => Ok(Scene::parse(format!("{name}.toml"), text)?),
            None if is_file_name(name) => Ok(Scene::load(name)?),
            None => {
                let advice = flatmech_dsl::suggest(name, self.scenes.iter().map(|scene| scene.0));
                Err(format!("there is no shipped scene or file `{name}`{advice}").into())
            }
        }
    }
}
