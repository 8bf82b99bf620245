//! What a program hands to the command: its models and scenes, and where it came from.

use std::path::Path;

use flatmech::__private::{Failure, Subject, fastest};
use flatmech::generic;
use flatmech_dsl::File;
use flatmech_layout::Description;
use flatmech_live::{Machine, Scene};

/// A shipped model.
#[derive(Clone, Copy, Debug)]
pub struct Entry(Form);

#[derive(Clone, Copy, Debug)]
enum Form {
    /// Making a machine checks the model's text, so only the one that is asked for is made.
    Generated {
        description: &'static Description,
        subject: fn() -> Subject,
        machine: fn() -> Machine,
    },
    Text {
        name: &'static str,
        files: &'static [(&'static str, &'static str)],
    },
}

impl Entry {
    /// The entry of a model that [`flatmech::mechanism!`] has compiled.
    #[must_use]
    pub const fn of<M: flatmech::Model>() -> Self {
        let (subject, machine) = (Subject::generated::<M>, Machine::generated::<M>);
        Self(Form::Generated { description: M::DESCRIPTION, subject, machine })
    }

    /// The entry of a model that is compiled when it runs. Among `files`, its own is the one that bears its name.
    #[must_use]
    pub const fn text(name: &'static str, files: &'static [(&'static str, &'static str)]) -> Self {
        Self(Form::Text { name, files })
    }

    pub(crate) fn name(&self) -> &'static str {
        match self.0 {
            Form::Generated { description, .. } => &description.name,
            Form::Text { name, .. } => name,
        }
    }

    /// The first line of its `//!` comment.
    pub(crate) fn summary(&self) -> String {
        let first_line = |text: &str| text.lines().next().unwrap_or("").trim_start_matches("//!").trim().to_owned();
        match self.0 {
            Form::Generated { description, .. } => first_line(&description.doc),
            Form::Text { name, files } => first_line(&own_file_first(name, files)[0].text),
        }
    }

    fn subject(&self) -> Result<Subject, Failure> {
        Ok(match self.0 {
            Form::Generated { subject, .. } => subject(),
            Form::Text { name, files } => {
                Subject::Generic(Box::new(generic::Model::from_files(name, &own_file_first(name, files))?))
            }
        })
    }
}

fn own_file_first(name: &str, files: &[(&str, &str)]) -> Vec<File> {
    let mut files: Vec<File> = files.iter().map(|(path, text)| File::new(*path, *text)).collect();
    files.sort_by_key(|file| Path::new(&file.path).file_stem().is_none_or(|stem| stem != name));
    files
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

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.models.iter().find(|entry| entry.name() == name)
    }

    /// The shipped model of this name, or else the file.
    pub(crate) fn subject(&self, name: &str) -> Result<Subject, Failure> {
        match self.entry(name) {
            Some(entry) => entry.subject(),
            None if is_file_name(name) => Ok(Subject::Generic(Box::new(generic::Model::load(name)?))),
            None => {
                let advice = flatmech_dsl::suggest(name, self.models.iter().map(Entry::name));
                Err(format!("there is no shipped model or file `{name}`{advice}").into())
            }
        }
    }

    pub(crate) fn machine(&self, name: &str, is_generic: bool) -> Result<Machine, Failure> {
        match self.entry(name) {
            _ if is_generic => Ok(Machine::generic(self.subject(name)?.generic())),
            Some(Entry(Form::Generated { machine, .. })) => Ok(machine()),
            _ => Ok(Machine::generic(fastest(self.subject(name)?.generic()))),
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
