//! The `sweep` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_core::internal::find;
use flatmech_layout::Variable;
use flatmech_study::internal::{time, value_of};
use flatmech_study::{Cases, Study, Values};

use crate::destination::Destination;
use crate::log::LogFlags;
use crate::options::{Options, split};
use crate::output::Table;
use crate::progress::with_bar;
use crate::report::ReportFlag;
use crate::{Failure, interruption};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  flatmech sweep MODEL --vary pump_pressure=5MPa..9MPa:41 --vary g=9.78m/s^2,9.83m/s^2 --stat max:p1 --stat min:work
  flatmech sweep MODEL --vary pump_pressure=5MPa..9MPa --random 10000 --seed 7 --shard 3/8 --out part3.csv")]
pub struct Sweep {
    #[command(flatten)]
    options: Options,
    /// A parameter's values: A,B,C, or LOW..HIGH:COUNT for a grid, or with --random, LOW..HIGH; repeatable
    #[arg(long, value_name = "NAME=VALUES", required = true)]
    vary: Vec<String>,
    /// Draw this many cases at random in place of taking every combination
    #[arg(long, value_name = "COUNT")]
    random: Option<u64>,
    /// The seed of the random cases
    #[arg(long, default_value_t = 0, requires = "random")]
    seed: u64,
    /// A column: min, max, mean, rms or final, of an output; reach:OUTPUT=VALUE for the time at which it gets there; or `warnings` for their number; repeatable. The default is every output's final value
    #[arg(long = "stat", value_name = "KIND:OUTPUT")]
    statistics: Vec<String>,
    /// Take the inputs from a CSV file with a column `t`, and run to its end
    #[arg(long, value_name = "LOG")]
    inputs: Option<PathBuf>,
    /// The time between the samples that the statistics see; the default is every step
    #[arg(long, value_name = "T", value_parser = time, allow_hyphen_values = true)]
    every: Option<f64>,
    /// Run only the I-th of N equal runs of cases, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard, default_value = "1/1")]
    shard: (u64, u64),
    /// How many threads to use; the default is one for each core
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write a row for each case, in SI, as CSV; `-` is standard output
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    flags: LogFlags,
}

fn shard(text: &str) -> Result<(u64, u64), String> {
    let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or_else(|| "expected I/N, with I from 1 to N".to_owned())
}

fn values(param: &Variable, text: &str, is_random: bool) -> Result<Values, String> {
    let Some((low, rest)) = text.split_once("..") else {
        return text.split(',').map(|value| value_of(param, value)).collect::<Result<_, _>>().map(Values::List);
    };
    let (high, count) = rest.split_once(':').map_or((rest, None), |(high, count)| (high, Some(count)));
    let (low, high) = (value_of(param, low)?, value_of(param, high)?);
    match count.map(|count| count.trim().parse()) {
        Some(Ok(count)) => Ok(Values::Grid(low, high, count)),
        Some(Err(_)) => Err("a grid needs a count of 2 or more".to_owned()),
        None if is_random => Ok(Values::Range(low, high)),
        None => Err("give the range a count, as in LOW..HIGH:11, or use --random".to_owned()),
    }
}

impl Sweep {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let mut study = self.options.study(model, "", &self.vary)?;
        (study.every, study.threads) = (self.every, self.threads.map(usize::from));
        let (mut warnings, cases) = (self.options.strict.begin(study.model()), self.cases(&study)?);
        let statistics: Vec<&str> = self.statistics.iter().map(String::as_str).collect();
        let log = self.flags.of_any(self.inputs.as_deref())?;
        let mut sweep = study.sweep(&cases, &statistics, log.as_ref())?.shard(self.shard.0, self.shard.1);

        let varied = cases.varied().iter().map(|&param| study.description().params[param].name.to_string());
        let header = ["case".to_owned()].into_iter().chain(varied).chain(sweep.titles()).chain(["error".to_owned()]);
        let (files, force) = (self.options.files(&study, &self.inputs), self.options.force);
        let mut report = self.report.open(&files, Some(&self.out), force)?.of_sweep(&cases, &sweep);
        let mut table = Table::new(Destination::open(&self.out, &files, force)?, header)?;
        let (count, mut written, mut failures) = (sweep.case_count(), 0, 0);
        interruption::defer(&study.progress)?;
        with_bar(&study.progress, || {
            sweep.try_for_each(|case| {
                // The prefix keeps a model's own message from starting a spreadsheet formula.
                let error = case.error.as_ref().map(|error| format!("failed: {error}"));
                (written, failures) = (written + 1, failures + u64::from(error.is_some()));
                report.add(&case, error.as_deref());
                let varied: Vec<f64> = cases.varied().iter().map(|&param| case.params[param]).collect();
                table.row((case.number, varied, case.statistics, error))
            })
        })?;
        if study.progress.is_stopped() {
            table.finish_early()?;
            return Err(format!("interrupted after {written} of {count} cases").into());
        }
        table.finish()?;
        warnings.say_placed(sweep.cautions());
        report.finish(&sweep, &mut warnings)?;
        if failures > 0 {
            return Err(format!("{failures} of {count} cases failed; the column `error` says why").into());
        }
        eprintln!("{count} cases, 0 failed");
        warnings.finish()
    }

    fn cases(&self, study: &Study) -> Result<Cases, Failure> {
        let (params, mut axes) = (&study.description().params, Vec::new());
        for flag in &self.vary {
            let (name, text) = split("vary", flag, "VALUES")?;
            let param = find("parameter", name, params).map_err(|error| error.to_string());
            let read = param.and_then(|param| values(&params[param], text, self.random.is_some()));
            axes.push((name, read.map_err(|message| format!("--vary {flag}: {message}"))?));
        }
        Ok(self
            .random
            .map_or_else(|| Cases::grid(study, &axes), |count| Cases::random(study, &axes, count, self.seed))?)
    }
}
