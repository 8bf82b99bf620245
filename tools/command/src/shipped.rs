//! What a program hands to the command: its models and scenes, and where it came from.

use std::path::Path;

use flatmech::__private::{Failure, Subject};
use flatmech::generic;
use flatmech_live::{Machine, Scene};

/// A compiled model.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    subject: fn() -> Subject,
    /// Making a machine checks the model's text, so only the one that is asked for is made.
    machine: fn() -> Machine,
}

impl Entry {
    /// The entry of a model that [`flatmech::mechanism!`] has compiled.
    #[must_use]
    pub const fn of<M: flatmech::Model>() -> Self {
        Self { subject: Subject::generated::<M>, machine: Machine::generated::<M> }
    }
}

/// What ships in the program.
#[derive(Clone, Copy, Debug)]
pub struct Shipped {
    /// In the order of `flatmech list`.
    pub models: &'static [Entry],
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

    pub(crate) fn subjects(&self) -> Vec<Subject> {
        self.models.iter().map(|entry| (entry.subject)()).collect()
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.models.iter().find(|entry| &*(entry.subject)().description().name == name)
    }

    /// The shipped model of this name, or else the file.
    pub(crate) fn subject(&self, name: &str) -> Result<Subject, Failure> {
        match self.entry(name) {
            Some(entry) => Ok((entry.subject)()),
            None if is_file_name(name) => Ok(Subject::Generic(Box::new(generic::Model::load(name)?))),
            None => {
                let subjects = self.subjects();
                let advice = flatmech_dsl::suggest(name, subjects.iter().map(|subject| &*subject.description().name));
                Err(format!("there is no shipped model or file `{name}`{advice}").into())
            }
        }
    }

    pub(crate) fn machine(&self, name: &str) -> Result<Machine, Failure> {
        match self.entry(name) {
            Some(entry) => Ok((entry.machine)()),
            None => Ok(Machine::generic(self.subject(name)?.generic())),
        }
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
