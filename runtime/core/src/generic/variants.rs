//! Changes to a model that has been read. Each is a small file that includes the model's own.

use std::collections::{BTreeMap, BTreeSet};
use std::format;
use std::path::Path;
use std::prelude::rust_2024::*;

use flatmech_dsl::{File, quoted, read_text, text_among};

use super::{LoadError, Model};
use crate::system::System;

/// Whether a name may stand in a model's text as it is.
fn is_path(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c))
}

impl Model {
    /// The same model with some more statements, which may replace fields of its `solver`. It is not yet compiled.
    ///
    /// ```
    /// # let model = flatmech::generic::Model::parse("")?;
    /// let variant = model.with("solver { method: double_step };")?;
    /// # Ok::<(), flatmech::generic::LoadError>(())
    /// ```
    ///
    /// # Errors
    /// If the statements have errors.
    pub fn with(&self, statements: &str) -> Result<Self, LoadError> {
        self.check_with(statements, "").map(Self::of_checked)
    }

    /// The same model with some of its inner values, such as `valve.loss`, as further outputs of those names.
    ///
    /// # Errors
    /// If a name is not that of a number, a vector or a condition in the model.
    pub fn with_outputs(&self, names: &[impl AsRef<str>]) -> Result<Self, LoadError> {
        const STAND_IN: &str = "flatmech_output_";
        let is_output = |name: &str| self.description().outputs.iter().any(|output| name == &*output.name);
        let mut added: Vec<&str> = Vec::new();
        for name in names.iter().map(|name| name.as_ref().trim()) {
            if !is_path(name) {
                let message =
                    format!("`{}` is not a name such as `valve.flow` or `link[2].position`", name.escape_debug());
                return Err(self.refusal(message));
            }
            added.extend((!is_output(name) && !added.contains(&name)).then_some(name));
        }
        let statements = added.iter().enumerate().map(|(index, name)| format!("output {STAND_IN}{index} = {name};\n"));
        let mut checked = self.check_with(&statements.collect::<String>(), "")?;
        let (mut outputs, earlier) = (checked.description.outputs.to_vec(), &self.description().outputs);
        for output in &mut outputs {
            let Some(rest) =
                output.name.strip_prefix(STAND_IN).filter(|_| earlier.iter().all(|it| it.name != output.name))
            else {
                continue;
            };
            let (index, component) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            let name = index.parse().ok().and_then(|index: usize| added.get(index)).unwrap_or(&"");
            output.name = flatmech_layout::Text::copy(&format!("{name}{component}"));
        }
        checked.description.outputs = outputs.into_iter().collect();
        Ok(Self::of_checked(checked))
    }

    /// The same model, in which each of these names that is a part's field, such as `relief.cracking_pressure`, is a
    /// parameter. Other names are passed over, and if there are only those, nothing is compiled anew.
    ///
    /// # Errors
    /// If a part has no such field, or the field is no fixed number.
    pub fn reaching(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, LoadError> {
        let (description, fields) = (self.description(), &self.checked.scene.fields);
        let is_signal =
            |name: &str| description.outputs.iter().chain(&*description.sensors).any(|it| *it.name == *name);
        let is_param = |name: &str| {
            let tables = self.checked.tables.iter().map(|table| table.name.as_str());
            description
                .params
                .iter()
                .map(|param| &*param.name)
                .chain(tables)
                .any(|it| it == name || it.strip_suffix(".x") == Some(name))
        };
        let mut wanted = BTreeSet::new();
        for name in names {
            let name = name.as_ref().trim();
            let Some((owner, last)) = name.rsplit_once('.').filter(|_| is_path(name) && !is_param(name)) else {
                continue;
            };
            // A component of a vector, or a value of a table.
            let is_whole = |field: &&String| {
                name.strip_prefix(field.as_str()).is_some_and(|rest| {
                    [".x", ".y", ".z"].contains(&rest)
                        || rest.starts_with('_') && rest.chars().all(|c| c == '_' || c.is_ascii_digit())
                })
            };
            let is_in_part = fields.iter().any(|field| field.rsplit_once('.').is_some_and(|it| it.0 == owner));
            match fields.iter().find(|field| *field == name).or_else(|| fields.iter().find(is_whole)) {
                Some(field) => _ = wanted.insert(field.clone()),
                None if is_in_part && !(last == "offset" && is_signal(owner)) => _ = wanted.insert(name.to_owned()),
                None => {}
            }
        }
        match wanted.is_empty() {
            true => Ok(self.clone()),
            false => self.with(&wanted.iter().map(|field| format!("param {field};\n")).collect::<String>()),
        }
    }

    /// Each switch and choice among the parameters, with what it is set to. They are fixed when a model is built.
    pub fn choice_list(&self) -> impl Iterator<Item = (&str, &str)> {
        self.checked.choices.iter().map(|choice| (choice.name.as_str(), choice.setting.as_str()))
    }

    /// The same model with some switches set to `true` or `false`, and some choices to one of their texts.
    ///
    /// # Errors
    /// If there is no such switch or choice, or the model has errors with that setting.
    pub fn choosing(&self, settings: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self, LoadError> {
        let mut values = BTreeMap::new();
        for (name, setting) in settings.iter().map(|(name, setting)| (name.as_ref(), setting.as_ref())) {
            let value = match self.checked.choices.iter().find(|choice| choice.name == name) {
                Some(choice) if !choice.is_switch => quoted(setting),
                Some(_) if ["true", "false"].contains(&setting) => setting.to_owned(),
                Some(_) => return Err(self.refusal(format!("`{name}` is a switch, so it is `true` or `false`"))),
                None => return Err(self.refusal(format!("there is no switch or choice `{}`", name.escape_debug()))),
            };
            values.insert(name, format!("{name}: {value},"));
        }
        match values.is_empty() {
            true => Ok(self.clone()),
            false => self.check_with("", &String::from_iter(values.into_values())).map(Self::of_checked),
        }
    }

    fn refusal(&self, message: String) -> LoadError {
        LoadError::of_file(Path::new(&self.checked.sources()[0].path), message)
    }

    /// `values` are those that the `include` gives.
    fn check_with(&self, statements: &str, values: &str) -> Result<flatmech_dsl::Model, LoadError> {
        let files = self.checked.sources();
        let root = File::new(
            format!("<change {}>", files.len()),
            format!("{statements}\ninclude {} {{ {values} }};", quoted(&files[0].path)),
        );
        let read = |path: &str| text_among(files, path).or_else(|_| read_text(path));
        flatmech_dsl::compile(&self.description().name, root, &read).map_err(|errors| LoadError::of_text(&errors))
    }
}
