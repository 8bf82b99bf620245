//! The `fit` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_core::internal::find;
use flatmech_study::internal::{PARAMS_TITLES, value_of};
use flatmech_study::{Fitted, Study};

use crate::Failure;
use crate::destination::{Destination, is_standard_output};
use crate::log::LogFlags;
use crate::options::Options;
use crate::output::Table;
use crate::progress::with_bar;
use crate::run::tell;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Start {
    /// The logs begin as the model does
    Model,
    /// Fit the positions, speeds and pressures with which each log begins
    Fitted,
}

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
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let study = self.options.study(model, "")?;
        let mut warnings = self.options.strict.begin(study.model());
        // The file of parameters may be the one that is written, so that a fit can be carried on.
        let files = [crate::files_of(model), self.logs.clone()].concat();
        let destination =
            self.out.as_ref().map(|path| Destination::open(path, &files, self.options.force)).transpose()?;
        let logs = self.logs.iter().map(|log| self.flags.of(log)).collect::<Result<Vec<_>, _>>()?;
        let request = self.request(&study)?;
        let fitted = with_bar(&study.progress, || study.fit(&logs, &request))?;
        warnings.say(&fitted.warnings);
        destination.map(|destination| write(&study, &fitted, destination)).transpose()?;
        let text = format!("{}: fitted in {} iterations\n{}", model.name(), fitted.iterations, fitted.notes);
        tell(&text, self.out.as_deref().is_some_and(is_standard_output))?;
        warnings.finish()
    }

    fn request(&self, study: &Study) -> Result<flatmech_study::Fit, Failure> {
        let (mut fit, params) = (flatmech_study::Fit::default(), &study.description().params);
        for text in &self.estimate {
            let Some((name, range)) = text.split_once('=') else {
                fit = fit.and(text);
                continue;
            };
            let param = &params[find("parameter", name.trim(), params)?];
            let (low, high) =
                range.split_once("..").ok_or_else(|| format!("--estimate {text}: expected NAME=LOW..HIGH"))?;
            let bound = |end: &str, open: f64| match end.trim() {
                "" => Ok(open),
                end => value_of(param, end).map_err(|message| format!("--estimate {text}: {message}")),
            };
            fit = fit.within(name, bound(low, f64::NEG_INFINITY)?, bound(high, f64::INFINITY)?);
        }
        fit.robust = self.robust;
        fit.start = self.start.map(|start| match start {
            Start::Model => flatmech_study::Start::Model,
            Start::Fitted => flatmech_study::Start::Fitted,
        });
        Ok(fit)
    }
}

fn write(study: &Study, fitted: &Fitted, destination: Destination) -> Result<(), Failure> {
    let (mut table, params) = (Table::new(destination, PARAMS_TITLES)?, &study.description().params);
    for (index, (name, value)) in fitted.names.iter().zip(&fitted.values).enumerate() {
        let unit = &*params[find("parameter", name, params)?].unit;
        table.row((name, value, fitted.covariance[index][index].sqrt(), unit))?;
    }
    // The values that were set belong to the fit too, as it holds only with them.
    for (param, &value) in params.iter().zip(study.param_values()) {
        if value != param.default && fitted.names.iter().all(|name| *name != *param.name) {
            table.row((&*param.name, value, 0.0, &*param.unit))?;
        }
    }
    table.finish()
}
