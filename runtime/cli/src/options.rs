//! The flags that say how a model is run.

use flatmech_core::generic::Model;
use flatmech_core::internal::Running;
use flatmech_core::internal::find;
use flatmech_dsl::{Dimension, parse_quantity};
use flatmech_layout::{Datum, Description, TOLERANCES, Variable};

use crate::subject::{compiled, fastest};
use crate::{Failure, ForceFlag, StrictFlag, Subject};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum SolverChoice {
    Generated,
    Generic,
}

#[derive(clap::Args)]
pub struct Options {
    /// How long to run, such as 9s; the default is the model's cycle
    #[arg(long, value_name = "T", value_parser = time, allow_hyphen_values = true)]
    pub duration: Option<f64>,
    /// The step, such as 0.1ms
    #[arg(long, value_name = "T", value_parser = time, allow_hyphen_values = true)]
    pub step: Option<f64>,
    /// The error allowed in a step, as a share of each variable's range, such as 1e-5; or `off` for a plain fixed step
    #[arg(long, value_name = "SHARE", value_parser = tolerance, allow_hyphen_values = true)]
    pub tolerance: Option<Tolerance>,
    #[command(flatten)]
    pub set: SetFlag,
    /// Report an inner value as an output, such as valve.loss; repeatable
    #[arg(long = "output", value_name = "NAME")]
    pub outputs: Vec<String>,
    /// The default is generated code; the generic solver is the slow baseline
    #[arg(long, value_enum)]
    pub solver: Option<SolverChoice>,
    /// Fields of `solver { .. }` to replace, such as "method: double_step"
    #[arg(long, value_name = "FIELDS")]
    pub using: Option<String>,
    /// Numerical damping, from 0 to 1
    #[arg(long, value_name = "SHARE")]
    pub damping: Option<f64>,
    /// Real-time mode: stop each step after this many iterations, and count the overruns
    #[arg(long, value_name = "N")]
    pub max_iterations: Option<u32>,
    #[command(flatten)]
    pub strict: StrictFlag,
    #[command(flatten)]
    pub force: ForceFlag,
}

#[derive(clap::Args)]
pub struct SetFlag {
    /// A parameter with its unit, such as pump_pressure=9MPa; repeatable
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub assignments: Vec<String>,
    /// Take parameters from a file that `fit --out` has written; --set overrules it
    #[arg(long = "params", value_name = "FILE")]
    pub file: Option<std::path::PathBuf>,
}

impl SetFlag {
    pub fn params(&self, description: &Description) -> Result<Vec<f64>, Failure> {
        let mut values: Vec<f64> = description.params.iter().map(|param| param.default).collect();
        if let Some(file) = &self.file {
            crate::params_file::read(file, description, &mut values)?;
        }
        for text in &self.assignments {
            let read = assignment(description, text)
                .and_then(|(index, text)| Ok((index, value_of(&description.params[index], text)?)));
            let (index, value) = read.map_err(|message| format!("--set {text}: {message}"))?;
            values[index] = value;
        }
        Ok(values)
    }
}

/// The tolerance of error control, unless that is off.
#[derive(Clone, Copy)]
pub struct Tolerance(Option<f64>);

fn tolerance(text: &str) -> Result<Tolerance, String> {
    if text == "off" {
        return Ok(Tolerance(None));
    }
    let share =
        parse_quantity(text).ok().filter(|share| share.unit.is_none_or(|unit| unit.dimension == Dimension::NONE));
    let (least, most) = TOLERANCES.into_inner();
    match share.map(|share| share.value).filter(|value| TOLERANCES.contains(value)) {
        None => Err(format!("expected a number from {least:e} to {most}, or `off`")),
        value => Ok(Tolerance(value)),
    }
}

/// A positive time. A bare number is in seconds.
pub fn time(text: &str) -> Result<f64, String> {
    let quantity = parse_quantity(text)?;
    match quantity.unit {
        Some(unit) if unit.dimension != Dimension::TIME => {
            Err(format!("expected a time, found {}", unit.dimension.describe()))
        }
        _ if quantity.value > 0.0 && quantity.value.is_finite() => Ok(quantity.value),
        _ => Err("a time must be positive".to_owned()),
    }
}

/// A value for a variable, in SI. It must carry a unit if the variable has one.
pub fn value_of(variable: &Variable, text: &str) -> Result<f64, String> {
    let value = flatmech_core::units::parse(&variable.name, &variable.unit, text).map_err(|error| error.to_string())?;
    match (parse_quantity(text)?.unit.filter(|unit| unit.offset != 0.0), variable.datum) {
        (None, _) | (_, Datum::Temperature) => Ok(value),
        (Some(unit), _) if unit.dimension == Dimension::TEMPERATURE => {
            Err(format!("the model has `{}` in `K`, so it may be a difference; give it in `K`", variable.name))
        }
        (Some(gauge), Datum::Difference) => Ok(value - gauge.offset),
        (Some(_), Datum::Unknown | Datum::Angle) => Ok(value),
    }
}

/// The parameter that `NAME=TEXT` names, and the text.
pub fn assignment<'t>(description: &Description, assignment: &'t str) -> Result<(usize, &'t str), String> {
    let (name, text) = assignment.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((find("parameter", name.trim(), &description.params).map_err(|error| error.to_string())?, text))
}

impl Options {
    /// The model as the flags change it, on the solver that they choose. `statements` are more changes.
    pub fn choose(&self, subject: &Subject, statements: &str) -> Result<Subject, Failure> {
        let is_unchanged = statements.is_empty() && self.using.is_none() && self.outputs.is_empty();
        match subject {
            Subject::Generated { .. } if is_unchanged && self.solver != Some(SolverChoice::Generic) => {
                Ok(subject.clone())
            }
            _ => Ok(Subject::Generic(Box::new(self.model(subject, statements)?))),
        }
    }

    /// The same for a command that cannot use the macro's code.
    pub fn model(&self, subject: &Subject, statements: &str) -> Result<Model, Failure> {
        let mut model = subject.generic();
        let solver = self.using.as_ref().map_or(String::new(), |fields| format!("solver {{ {fields} }};"));
        if !(solver.is_empty() && statements.is_empty()) {
            model = model.with(&(solver + statements))?;
        }
        if !self.outputs.is_empty() {
            model = model.with_outputs(&self.outputs)?;
        }
        Ok(match self.solver {
            Some(SolverChoice::Generic) => model,
            Some(SolverChoice::Generated) => compiled(&model)?,
            None => fastest(model),
        })
    }

    pub fn params(&self, description: &Description) -> Result<Vec<f64>, Failure> {
        self.set.params(description)
    }

    pub fn duration(&self, description: &Description) -> Result<f64, Failure> {
        Ok(self
            .duration
            .or(description.duration)
            .ok_or("the model has no `cycle { duration: .. }`; give --duration")?)
    }

    /// The model's own settings, with what the flags change.
    pub fn settings(&self, mut settings: flatmech_core::Settings) -> flatmech_core::Settings {
        settings.step = self.step.unwrap_or(settings.step);
        settings.tolerance = self.tolerance.map_or(settings.tolerance, |tolerance| tolerance.0);
        settings.damping = self.damping.unwrap_or(settings.damping);
        settings.max_iterations = self.max_iterations.or(settings.max_iterations);
        settings
    }

    pub fn start(&self, subject: &Subject) -> Result<Box<dyn Running>, Failure> {
        let mut simulation = subject.start(&self.params(subject.description())?)?;
        simulation.set_settings(self.settings(simulation.settings()))?;
        Ok(simulation)
    }
}
