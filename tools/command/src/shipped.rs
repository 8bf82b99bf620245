//! What a program hands to the command: its models and scenes, and where it came from.

use std::path::Path;

use flatmech::__private::{Failure, fastest};
use flatmech::generic::Model;
use flatmech_live::{Machine, Scene};

/// The path and text of a model's own file, and of those beside it.
type Files = &'static [(&'static str, &'static str)];

/// What ships in the program.
#[derive(Clone, Copy, Debug)]
pub struct Shipped {
    /// Each model's name and files, in the order of `flatmech list`.
    pub models: &'static [(&'static str, Files)],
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

    pub(crate) fn entry(&self, name: &str) -> Option<Files> {
        self.models.iter().find(|model| model.0 == name).map(|model| model.1)
    }

    /// A line for each model, with the first line of its `//!` comment.
    pub(crate) fn list(&self) -> String {
        let width = self.models.iter().map(|model| model.0.len()).max().unwrap_or(0);
        let line = |&(name, files): &(&str, Files)| {
            let own = files.iter().find(|file| Path::new(file.0).file_stem().is_some_and(|stem| stem == name));
            let first_line = own.and_then(|file| file.1.lines().next()).unwrap_or_default();
            format!("{name:width$}  {}\n", first_line.trim_start_matches("//!").trim())
        };
        self.models.iter().map(line).collect()
    }

    /// The shipped model of this name, or else the file.
    pub(crate) fn model(&self, name: &str) -> Result<Model, Failure> {
        match self.entry(name) {
            Some(files) => Ok(Model::among(name, files)?),
            None if is_file_name(name) => Ok(Model::load(name)?),
            None => {
                let advice = flatmech_dsl::suggest(name, self.models.iter().map(|model| model.0));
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
