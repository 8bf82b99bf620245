//! What surrounds a machine, how it is driven, and what the operator is to do.

mod choices;
mod controls;
mod format;
mod gauges;
mod reader;
mod rules;
mod soil;

use std::fs;
use std::path::{Path, PathBuf};

use toml::Spanned;

use crate::Error;
use crate::signals::Digest;
pub(crate) use choices::{Choice, Params};
pub(crate) use controls::Control;
pub(crate) use reader::{Reader, Unit};
pub(crate) use rules::Rules;

/// A scene, read from its TOML text. Its names and units are checked against the model when a run starts.
///
/// The default one gives each input a slider and keys, and has no soil and no rules.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    path: PathBuf,
    text: String,
    file: format::File,
}

impl Scene {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, or as [`Self::parse`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::parse(path, &fs::read_to_string(path).map_err(Error::cannot("read", path))?)
    }

    /// Reads a scene's text. `path` is shown in messages, and names the scene's leaderboard.
    ///
    /// # Errors
    /// If the text is not a scene in a known format.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        let path = path.as_ref();
        let fail = |message: &str| Error(format!("`{}`: {}", path.display(), message.trim_end()));
        match toml::from_str::<format::Version>(text).map_err(|error| fail(&error.to_string()))?.format {
            Some(format::FORMAT) => {}
            Some(other) => return Err(fail(&format!("the scene is in format {other}, and this flatmech reads 1"))),
            None => return Err(fail("a scene begins with `format = 1`")),
        }
        let file = toml::from_str(text).map_err(|error| fail(&error.to_string()))?;
        Ok(Self { path: path.to_owned(), text: text.to_owned(), file })
    }

    /// The model that the scene is meant for: a name, or the path of a `.mech` file, which is relative to the
    /// scene's own file as it is written, and to the working directory here.
    #[must_use]
    pub fn model(&self) -> Option<String> {
        let model = self.file.model.as_deref()?;
        let beside = self.path.with_file_name(model);
        Some(if model.ends_with(".mech") { beside.to_string_lossy().into_owned() } else { model.to_owned() })
    }

    /// Empty for the default scene.
    pub(crate) fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.file.title.as_deref()
    }

    pub(crate) fn brief(&self) -> Option<&str> {
        self.file.brief.as_deref()
    }

    /// Whether it is not the default one.
    pub(crate) fn is_given(&self) -> bool {
        !self.text.is_empty()
    }

    pub(crate) fn is_scored(&self) -> bool {
        !self.file.score.is_empty()
    }

    /// Stands for all that decides a score, but for the model and its parameters.
    pub(crate) fn rules_digest(&self) -> String {
        let file = &self.file;
        let ranges = Vec::from_iter(file.control.iter().map(|control| (&control.input, &control.range)));
        let rules = serde_json::json!([ranges, file.soil, file.counter, file.stop, file.score]);
        Digest::of_text(&rules.to_string())
    }

    fn error<T>(&self, at: &Spanned<T>, message: impl std::fmt::Display) -> Error {
        let line = 1 + self.text[..at.span().start].matches('\n').count();
        Error(format!("`{}`, line {line}: {message}", self.path.display()))
    }

    /// The place of a name among those of its `kind`.
    fn find<'k>(&self, kind: &str, name: &format::Name, known: impl Iterator<Item = &'k str>) -> Result<usize, Error> {
        position(kind, name.get_ref(), known).map_err(|message| self.error(name, message))
    }

    /// A quantity that is written out, in SI.
    fn literal(&self, field: &str, unit: &str, quantity: &format::Quantity) -> Result<f64, Error> {
        let text = match quantity.get_ref() {
            format::Written::Number(number) => &number.to_string(),
            format::Written::Text(text) => text,
        };
        match flatmech::units::parse(field, unit, text) {
            Ok(value) if value.is_finite() => Ok(value),
            Ok(_) => Err(self.error(quantity, format!("`{field}` is too large"))),
            Err(_) if text.trim().parse::<f64>().is_ok_and(f64::is_finite) && !unit.is_empty() => {
                Err(self.error(quantity, format!("`{field}` needs a unit, as in \"{} {unit}\"", text.trim())))
            }
            Err(error) => Err(self.error(quantity, error)),
        }
    }
}

fn position<'k>(kind: &str, name: &str, known: impl Iterator<Item = &'k str>) -> Result<usize, String> {
    let known: Vec<&str> = known.collect();
    known.iter().position(|known| *known == name).ok_or_else(|| match known.is_empty() {
        true => format!("there is no {kind} `{name}`, nor any other"),
        false => format!("there is no {kind} `{name}`; there are {}", known.join(", ")),
    })
}
