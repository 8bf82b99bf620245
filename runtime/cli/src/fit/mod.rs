//! The `fit` command.

mod descent;
mod problem;
mod search;
mod slopes;
mod solution;
mod uncertainty;
mod unknowns;

use std::path::PathBuf;
use std::sync::Mutex;

use flatmech_core::Settings;

pub use search::Start;
pub use solution::{Request, Solution};

use crate::destination::{Destination, is_standard_output};
use crate::log::LogFlags;
use crate::options::Options;
use crate::output::Table;
use crate::progress::Progress;
use crate::run::tell;
use crate::{Failure, Subject, params_file};

#[derive(clap::Args)]
#[group(skip)]
pub struct Fit {
    /// CSV files with a column `t`, and columns named as the model's sensors, outputs and inputs
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// The parameters to fit, each with any bounds, as in coulomb=0N..10kN; if none, those that the model marks with `estimate`
    #[arg(long, value_name = "NAME[=LOW..HIGH]", value_delimiter = ',')]
    estimate: Vec<String>,
    /// How each log begins; by default its start is fitted only if that makes the fit much better
    #[arg(long, value_enum)]
    start: Option<Start>,
    /// Give little weight to readings that are far from the rest
    #[arg(long)]
    robust: bool,
    /// Write each parameter with its standard error, in SI, as CSV for --params; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: LogFlags,
}

impl Fit {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let model = self.options.model(subject, "")?;
        let (description, mut warnings) = (&model.checked().description, self.options.strict.begin(model.clone()));
        let files = [subject.files(), self.logs.clone()].concat();
        let destination =
            self.out.as_ref().map(|path| Destination::open(path, &files, self.options.force)).transpose()?;
        let request = Request {
            model: &model,
            settings: self.options.settings(Settings::of(description, model.is_compiled())),
            params: &self.options.params(description)?,
            logs: self.logs.iter().map(|log| self.flags.of(log)).collect(),
            estimate: &self.estimate,
            duration: self.options.duration,
            start: self.start,
            is_robust: self.robust,
        };
        if let Some(complaint) = request.settings.complaint(description) {
            return Err(complaint.into());
        }
        let progress = Mutex::new((Progress::begin(), 0.0));
        let Solution { params, fitted, covariance, iterations, warnings: doubts, summary, .. } =
            request.solve(&|share| {
                if let Ok((bar, done)) = progress.lock().as_deref_mut() {
                    *done = share.unwrap_or(*done);
                    bar.show(*done);
                }
                Ok(())
            })?;
        drop(progress);
        warnings.say(doubts);
        if let Some(destination) = destination {
            let mut table = Table::new(destination, params_file::TITLES)?;
            // The values that were set belong to the fit too, as it holds only with them.
            let set =
                (0..params.len()).filter(|at| !fitted.contains(at) && params[*at] != description.params[*at].default);
            let errors = fitted.iter().enumerate().map(|(index, &param)| (param, covariance[(index, index)].sqrt()));
            for (param, error) in errors.chain(set.map(|param| (param, 0.0))) {
                table.row((
                    &*description.params[param].name,
                    params[param],
                    error,
                    &*description.params[param].unit,
                ))?;
            }
            table.finish()?;
        }
        let text = format!("{}: fitted in {iterations} iterations\n{summary}", description.name);
        tell(&text, self.out.as_deref().is_some_and(is_standard_output))?;
        warnings.finish()
    }
}
