//! The flags that say how a model is run.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_core::internal::find;
use flatmech_dsl::{Dimension, parse_quantity};
use flatmech_layout::{TOLERANCES, Variable};
use flatmech_study::Study;
use flatmech_study::internal::{Remedy, param_names, time, value_of};

use crate::model::{compiled, fastest, files_of};
use crate::{Failure, ForceFlag, StrictFlag};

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
    /// Take every step on the clock, as a real-time loop does; by default, a run strides over many where it is smooth
    #[arg(long)]
    pub clocked: bool,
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
    /// A parameter or a part's field with its unit, such as pump_pressure=9MPa or relief.cracking_pressure=45bar; repeatable
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub assignments: Vec<String>,
    /// Take parameters from a file that `fit --out` has written; --set overrules it
    #[arg(long = "params", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

/// What stands before the `=` of a flag's value, if it has one.
fn name_in(text: &str) -> &str {
    text.split('=').next().unwrap_or(text).trim()
}

fn is_choice(model: &Model, text: &str) -> bool {
    model.choice_list().any(|choice| choice.0 == name_in(text))
}

impl SetFlag {
    /// The model with the switches and choices that are set. Each part's field that is set, or is named by one of the
    /// `others` flags, is a parameter of it.
    pub fn variant<'t>(
        &'t self,
        model: &Model,
        others: impl IntoIterator<Item = &'t String>,
    ) -> Result<Model, Failure> {
        let chosen =
            self.assignments.iter().filter(|text| is_choice(model, text)).map(|text| split("set", text, "VALUE"));
        let model = model.choosing(&chosen.collect::<Result<Vec<_>, _>>()?)?;
        let stored = self.file.as_deref().map(param_names).transpose()?.unwrap_or_default();
        let named = self.assignments.iter().chain(others).map(|text| name_in(text).to_owned());
        Ok(model.reaching(named.chain(stored))?)
    }

    /// The files of a model and of its parameters.
    pub fn files(&self, model: &Model) -> impl Iterator<Item = PathBuf> + use<> {
        files_of(model).into_iter().chain(self.file.clone())
    }

    /// Sets the parameters of such a variant.
    pub fn apply(&self, study: &mut Study) -> Result<(), Failure> {
        self.file.iter().try_for_each(|file| study.load_params(file))?;
        let model = study.model().clone();
        for text in self.assignments.iter().filter(|text| !is_choice(&model, text)) {
            let (name, value) = setting("set", text, study)?;
            study.set_param(&name, value)?;
        }
        Ok(())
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

/// The two sides of a flag's `NAME=..`.
pub fn split<'t>(flag: &str, text: &'t str, right: &str) -> Result<(&'t str, &'t str), String> {
    let (name, rest) = text.split_once('=').ok_or_else(|| format!("--{flag} {text}: expected NAME={right}"))?;
    Ok((name.trim(), rest))
}

/// The place and the value of the variable that a flag's `NAME=VALUE` sets.
pub fn assignment(flag: &str, text: &str, kind: &'static str, known: &[Variable]) -> Result<(usize, f64), String> {
    let (name, value) = split(flag, text, "VALUE")?;
    let index = find(kind, name, known).map_err(|error| format!("--{flag} {text}: {error}"))?;
    Ok((index, value_of(&known[index], value).map_err(|message| format!("--{flag} {text}: {message}"))?))
}

/// The name and the value that a flag's `NAME=VALUE` gives to a parameter, an offset or a value of the start.
pub fn setting(flag: &str, text: &str, study: &Study) -> Result<(String, f64), String> {
    let (name, value) = split(flag, text, "VALUE")?;
    let value = study.variable(name).map_err(|error| error.to_string()).and_then(|variable| value_of(&variable, value));
    Ok((name.to_owned(), value.map_err(|message| format!("--{flag} {text}: {message}"))?))
}

/// The two ends of `LOW..HIGH`. One that is left out is infinite.
pub fn range(variable: &Variable, text: &str) -> Result<[f64; 2], String> {
    let (low, high) = text.split_once("..").ok_or("expected NAME=LOW..HIGH")?;
    let end = |end: &str, open: f64| if end.trim().is_empty() { Ok(open) } else { value_of(variable, end.trim()) };
    Ok([end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?])
}

fn in_flags(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::NameTime => "name the time with --column t=TITLE",
        Remedy::NameColumns => "say which is which with --column NAME=TITLE",
        Remedy::ChooseColumn => "choose one with --column or --ignore",
        Remedy::GiveUnit => "put the unit in the title or in --column",
        Remedy::EndLog => "end the log there with --until",
        Remedy::GiveDuration => "give --duration",
        Remedy::MatchStep => "change --every, or give --step",
        Remedy::NameUnknowns => "name the parameters to fit, as in --estimate mass,friction",
        Remedy::DiscountSpikes => "use a robust loss, with --robust",
        Remedy::StartFromLog => "give --start first-row",
    }
}

impl Options {
    /// The model as the flags change it, on the solver that they choose. `statements` are more changes.
    fn model(&self, mut model: Model, statements: &str) -> Result<Model, Failure> {
        let solver = self.using.as_ref().map_or(String::new(), |fields| format!("solver {{ {fields} }};"));
        if !(solver.is_empty() && statements.is_empty()) {
            model = model.with(&(solver + statements))?;
        }
        if !self.outputs.is_empty() {
            model = model.with_outputs(&self.outputs)?;
        }
        Ok(match self.solver {
            Some(SolverChoice::Generic) => model.interpreted(),
            Some(SolverChoice::Generated) => compiled(&model)?,
            None => fastest(model),
        })
    }

    /// `named` are the values of other flags that name parameters.
    pub fn study<'t>(
        &'t self,
        model: &Model,
        statements: &str,
        named: impl IntoIterator<Item = &'t String>,
    ) -> Result<Study, Failure> {
        let mut study = Study::new(self.model(self.set.variant(model, named)?, statements)?);
        self.set.apply(&mut study)?;
        let settings = &mut study.settings;
        settings.step = self.step.unwrap_or(settings.step);
        settings.tolerance = self.tolerance.map_or(settings.tolerance, |tolerance| tolerance.0);
        settings.damping = self.damping.unwrap_or(settings.damping);
        settings.max_iterations = self.max_iterations.or(settings.max_iterations);
        (study.duration, study.clocked, study.advice) = (self.duration, self.clocked, in_flags);
        Ok(study)
    }

    /// All that a command reads, given its logs.
    pub fn files<'p>(&self, study: &Study, logs: impl IntoIterator<Item = &'p PathBuf>) -> Vec<PathBuf> {
        self.set.files(study.model()).chain(logs.into_iter().cloned()).collect()
    }
}
