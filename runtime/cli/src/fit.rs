//! The `fit` command.

use std::path::{Path, PathBuf};

use crate::log::LogSource;
use crate::options::Options;
use crate::output::{Destination, Table};
use crate::regression::{Problem, Solution};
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
        let model = self.options.model(subject, "")?;
        let (description, mut warnings) = (&model.checked().description, self.options.strict.begin(model.clone()));
        let adjust = |settings| self.options.settings(settings);
        let problem = Problem::new(&model, LogSource::file(&self.log), &self.estimate, &adjust, self.options.duration)?;
        let Problem { summary, chosen, variables, .. } = &problem;
        let files = [subject.files(), vec![self.log.clone()]].concat();
        let destination = self.out.as_ref().map(|path| Destination::open(path, &files)).transpose()?;

        let Solution { params, covariance, residuals, iterations, doubts } =
            problem.solve(self.options.params(description)?, &|_| Ok(()))?;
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
