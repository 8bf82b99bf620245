//! The `fit` command.

use std::path::{Path, PathBuf};

use flatmech_core::internal::find;

use crate::options::Options;
use crate::output::{Destination, Table};
use crate::regression::{Problem, Solution};
use crate::replay::LogSummary;
use crate::run::tell;
use crate::summary::short;
use crate::{Failure, Subject};

/// Parameters that are correlated more than this get a note.
const ALIKE: f64 = 0.99;

#[derive(clap::Args)]
#[group(skip)]
pub struct Fit {
    /// A CSV file with a column `t`, and columns named as the model's sensors, outputs and inputs
    log: PathBuf,
    #[command(flatten)]
    options: Options,
    /// The parameters to fit, from their defaults or --set; if none, those that the model marks with `estimate`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    estimate: Vec<String>,
    /// Write each parameter with its standard error, in SI, as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Fit {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let (model, description) = (self.options.generic(subject)?, subject.description());
        let mut warnings = self.options.strict.begin(model.clone());
        let mut chosen = Vec::new();
        for name in &self.estimate {
            let param = find("parameter", name, &description.params)?;
            chosen.extend((!chosen.contains(&param)).then_some(param));
        }
        if chosen.is_empty() {
            // The start solves for a guess anew in each run.
            let marked = description.estimated.iter().map(|estimated| estimated.param);
            chosen.extend(marked.filter(|&param| description.params[param].guess_size.is_none()));
        }
        if chosen.is_empty() {
            return Err("name the parameters to fit, as in --estimate mass,friction".into());
        }
        let all = description.sensors.iter().chain(description.outputs.iter()).enumerate();
        let is_first = |(index, signal): &(usize, &flatmech_layout::Variable)| {
            *index < description.sensors.len() || description.sensors.iter().all(|sensor| sensor.name != signal.name)
        };
        let (signals, variables): (Vec<usize>, Vec<_>) =
            all.filter(is_first).map(|(index, it)| (index, it.clone())).unzip();
        let summary = LogSummary::of(&self.log, description, &variables)?;
        let files = [subject.files(), vec![self.log.clone()]].concat();
        let destination = self.out.as_ref().map(|path| Destination::open(path, &files)).transpose()?;

        let problem =
            Problem { model: &model, options: &self.options, summary: &summary, signals: &signals, chosen: &chosen };
        let Solution { params, covariance, residuals, iterations, doubts } =
            problem.solve(self.options.params(description)?)?;
        warnings.say(doubts);
        let mut text = format!("{}: fitted in {iterations} iterations\n{}", description.name, summary.notes);
        for (variable, (count, size)) in variables.iter().zip(residuals).filter(|(_, (count, _))| *count > 0) {
            text += &format!(
                "  residual      {}: {} {} rms in {count} samples\n",
                variable.name,
                short(size),
                variable.unit
            );
        }
        let mut table =
            destination.map(|to| Table::new(to, ["name", "value", "standard_error", "unit"])).transpose()?;
        for (i, &param) in chosen.iter().enumerate() {
            let (name, unit, error) =
                (&*description.params[param].name, &*description.params[param].unit, covariance[(i, i)].sqrt());
            text +=
                &format!("  fitted        {name} = {} {unit}, standard error {}\n", short(params[param]), short(error));
            table.as_mut().map(|table| table.row((name, params[param], error, unit))).transpose()?;
            for j in (0..i).filter(|&j| covariance[(i, j)].abs() > ALIKE * error * covariance[(j, j)].sqrt()) {
                text += &format!(
                    "  note          the log hardly tells `{name}` from `{}`\n",
                    description.params[chosen[j]].name
                );
            }
        }
        table.map(Table::finish).transpose()?;
        tell(&text, self.out.as_deref() == Some(Path::new("-")))?;
        warnings.finish()
    }
}
