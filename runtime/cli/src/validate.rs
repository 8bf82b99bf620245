//! The `validate` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;

use crate::Failure;
use crate::destination::{Destination, is_standard_output};
use crate::log::Logs;
use crate::options::Options;
use crate::output::Table;
use crate::progress::with_bar;
use crate::report::ReportFlag;
use crate::run::tell;

#[derive(clap::Args)]
#[group(skip)]
pub struct Validate {
    #[command(flatten)]
    options: Options,
    /// Write each log's errors in each signal, in SI, as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    logs: Logs,
}

impl Validate {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let mut study = self.options.study(model, "", self.logs.settings())?;
        study.threads = self.logs.threads;
        let (mut warnings, logs) = (self.options.strict.begin(study.model()), self.logs.sources(&study)?);
        let files = self.options.files(&study, &Vec::from_iter(logs.iter().map(|log| log.path().to_owned())));
        let report = self.report.open(&files, self.out.as_deref(), self.options.force)?;
        let destination =
            self.out.as_ref().map(|path| Destination::open(path, &files, self.options.force)).transpose()?;
        let validation = with_bar(&study.progress, || study.validate(&logs))?;
        warnings.say(validation.warnings());
        if let Some(destination) = destination {
            let mut table = Table::new(destination, ["log", "signal", "rms", "mean", "worst", "unit"])?;
            for (log, misfit) in
                validation.logs.iter().flat_map(|log| log.signals.iter().map(move |misfit| (log, misfit)))
            {
                table.row((
                    crate::output::path_cell(&log.name),
                    &misfit.name,
                    misfit.rms,
                    misfit.mean,
                    misfit.worst,
                    &*misfit.variable.unit,
                ))?;
            }
            table.finish()?;
        }
        report.finish_with_validation(study.model(), &validation)?;
        let text = format!("{}: the root mean square of its errors\n{validation}", model.name());
        tell(&text, self.out.as_deref().is_some_and(is_standard_output) || self.report.takes_standard_output())?;
        match validation.logs.iter().filter(|log| log.failure.is_some()).count() {
            0 => warnings.finish(),
            failed => Err(format!("{failed} of {} runs failed", logs.len()).into()),
        }
    }
}
