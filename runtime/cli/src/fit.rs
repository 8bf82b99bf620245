//! The `fit` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_study::internal::{matches, time};
use flatmech_study::{Spread, Study};

use crate::Failure;
use crate::destination::is_standard_output;
use crate::found::Out;
use crate::log::{Logs, for_each_named};
use crate::options::{Options, range, split};
use crate::run::tell;

#[derive(clap::Args)]
#[group(skip)]
pub struct Fit {
    #[command(flatten)]
    options: Options,
    /// The parameters, tables and SENSOR.offset to fit, each with any wildcards and bounds, as in coulomb=0N..10kN; if none, those that the model marks with `estimate`
    #[arg(long, value_name = "NAME[=LOW..HIGH]", value_delimiter = ',')]
    estimate: Vec<String>,
    /// Parameters to fit for each log on its own, but for a log that --log-set gives a value
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    estimate_each: Vec<String>,
    /// How far off its first value one is believed to be, as in payload=30% or coulomb=2kN
    #[arg(long, value_name = "NAME=AMOUNT", value_delimiter = ',')]
    spread: Vec<String>,
    /// Give little weight to readings that are far from the rest
    #[arg(long)]
    robust: bool,
    /// End with the best values so far after this long, such as 60s
    #[arg(long, value_name = "T", value_parser = time)]
    time_limit: Option<f64>,
    /// Write each parameter with its standard error, in SI, as CSV for --params; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    logs: Logs,
    /// How much the logs whose names match count, in place of 1
    #[arg(long, num_args = 2, value_names = ["LOG", "WEIGHT"], help_heading = "Logs")]
    log_weight: Vec<String>,
}

impl Fit {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let mut study = self.options.study(
            model,
            "",
            self.estimate.iter().chain(&self.estimate_each).chain(self.logs.settings()),
        )?;
        study.threads = self.logs.threads;
        let (mut warnings, mut logs) = (self.options.strict.begin(study.model()), self.logs.sources(&study)?);
        for_each_named(("log-weight", &self.log_weight), &mut logs, |log, text| {
            text.parse()
                .map(|weight| log.weight = weight)
                .map_err(|_| format!("--log-weight {text}: expected a number"))
        })?;
        for log in &mut logs {
            log.estimate = self
                .estimate_each
                .iter()
                .filter(|name| log.params.iter().all(|own| own.0 != **name))
                .cloned()
                .collect();
        }
        // The file of parameters may be the one that is written, so that a fit can be carried on.
        let inputs = crate::files_of(model).into_iter().chain(logs.iter().map(|log| log.path().to_owned())).collect();
        let (out, request) =
            (Out { path: self.out.as_deref(), inputs, force: self.options.force }, self.request(&study)?);
        let cost = |share: f64| format!("the residuals are {:.3}% of the signals' swing", 100.0 * share);
        let fitted = out.follow(&study, cost, || study.fit(&logs, &request))?;
        warnings.say(&fitted.warnings);
        out.write(&study, &fitted.found)?;
        let text = format!("{}: fitted in {} iterations\n{}", model.name(), fitted.iterations, fitted.notes);
        tell(&text, self.out.as_deref().is_some_and(is_standard_output))?;
        warnings.finish()
    }

    fn request(&self, study: &Study) -> Result<flatmech_study::Fit, Failure> {
        let mut fit = flatmech_study::Fit::default();
        for text in &self.estimate {
            let Some((name, bounds)) = text.split_once('=') else {
                fit = fit.and(text);
                continue;
            };
            for variable in matches(study, name)? {
                let [low, high] =
                    range(&variable, bounds).map_err(|message| format!("--estimate {text}: {message}"))?;
                fit = fit.within(&variable.name, low, high);
            }
        }
        for text in &self.spread {
            let (name, amount) = split("spread", text, "AMOUNT")?;
            fit = fit.spread(name, Spread::Text(amount.to_owned()));
        }
        (fit.robust, fit.time_limit) = (self.robust, self.time_limit);
        Ok(fit)
    }
}
