//! The parameters that a drive starts with.

use std::collections::BTreeMap;

use flatmech::{Variable, generic, units};
use serde::Serialize;

use super::Scene;
use crate::Error;

/// Those that are not left at their defaults, in SI.
pub type Params = BTreeMap<String, f64>;

/// A parameter that the operator picks before a drive.
#[derive(Serialize)]
pub struct Choice {
    pub param: String,
    label: String,
    pub options: Vec<(String, f64)>,
}

impl Scene {
    /// The scene's parameters, and over them the `NAME=VALUE` of the command line. A choice starts at the
    /// value that its parameter has by then, or at its first option if that is not among them.
    pub(crate) fn params(&self, model: &generic::Model, set: &[String]) -> Result<(Params, Vec<Choice>), Error> {
        let known: Vec<Variable<'_>> = model.param_list().collect();
        let names = || known.iter().map(|param| param.name);
        let mut params = Params::new();
        for (name, quantity) in &self.file.params {
            let param = known[self.find("parameter", name, names())?];
            params.insert(param.name.to_owned(), self.literal(param.name, param.unit, quantity)?);
        }
        for text in set {
            let fail = |message: &str| Error(format!("--set {text}: {message}"));
            let (name, value) = text.split_once('=').ok_or_else(|| fail("expected NAME=VALUE"))?;
            let param = known[super::position("parameter", name.trim(), names()).map_err(|message| fail(&message))?];
            if self.file.choice.iter().any(|choice| choice.param.get_ref() == param.name) {
                return Err(fail("the scene lets the operator choose this on the page"));
            }
            let value = units::parse(param.name, param.unit, value).map_err(|error| fail(&error.to_string()))?;
            params.insert(param.name.to_owned(), value);
        }
        let mut choices: Vec<Choice> = Vec::new();
        for choice in &self.file.choice {
            let param = known[self.find("parameter", &choice.param, names())?];
            if choices.iter().any(|known| known.param == param.name) {
                return Err(self.error(&choice.param, format!("`{}` has a choice already", param.name)));
            }
            let options = (choice.options.iter())
                .map(|option| Ok((option.label.clone(), self.literal("value", param.unit, &option.value)?)))
                .collect::<Result<Vec<_>, Error>>()?;
            let first = options.first().ok_or_else(|| self.error(&choice.param, "a choice needs some options"))?.1;
            let value = params.entry(param.name.to_owned()).or_insert(param.default);
            if options.iter().all(|option| option.1 != *value) {
                *value = first;
            }
            let label = choice.label.clone().unwrap_or_else(|| param.name.to_owned());
            choices.push(Choice { param: param.name.to_owned(), label, options });
        }
        Ok((params, choices))
    }
}
