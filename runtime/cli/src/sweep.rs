//! The `sweep` command.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use flatmech_core::Warning;
use flatmech_core::internal::Running;
use flatmech_core::internal::group::WIDTH;
use flatmech_core::internal::group::{Job, Plan, in_turn};
use rayon::prelude::*;

use crate::cases::Cases;
use crate::comparison::Replayed;
use crate::destination::Destination;
use crate::log::{LogFlags, LogSummary, Wanted};
use crate::options::{Options, time};
use crate::output::Table;
use crate::progress::Progress;
use crate::report::ReportFlag;
use crate::statistics::{Statistic, Tally};
use crate::subject::files_of;
#[cfg(feature = "report")]
use crate::sweep_report::SweepReport;
use crate::{Failure, Subject, interruption};

/// Cases in memory at a time, for each thread.
const BLOCK: usize = 256;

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

impl Sweep {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let subject = &self.options.choose(subject, "")?;
        let description = subject.description();
        let (mut warnings, mut recurring) = (self.options.strict.begin(subject.generic()), Vec::new());
        let cases = Cases::new(
            description,
            self.options.params(description)?,
            &self.vary,
            self.random.map(|count| (count, self.seed)),
        )?;
        let statistics = Statistic::list(description, &self.statistics)?;
        let settings = self.options.settings(flatmech_core::Settings::of(description, subject.is_generated()));
        if let Some(complaint) = settings.complaint(description) {
            return Err(complaint.into());
        }
        let log = self
            .flags
            .of_any(self.inputs.as_deref())?
            .map(|log| LogSummary::of_whole(log, description, Wanted::Nothing))
            .transpose()?;
        let plan = Plan {
            duration: match &log {
                Some(log) => self.options.duration.unwrap_or(log.duration),
                None => self.options.duration(description)?,
            },
            period: self.every.unwrap_or(0.0),
            settings: Some(settings),
            follow_cycle: true,
        };

        let varied = cases.varied().map(|param| description.params[param].name.to_string());
        let header = ["case".to_owned()]
            .into_iter()
            .chain(varied)
            .chain(statistics.iter().map(|statistic| statistic.name.clone()));
        let files: Vec<PathBuf> = files_of(&warnings.model)
            .into_iter()
            .chain(self.inputs.clone())
            .chain(self.options.set.file.clone())
            .collect();
        let report = self.report.open(subject, &files, Some(&self.out), self.options.force)?;
        #[cfg(feature = "report")]
        let mut report = SweepReport::new(report, description, &cases, &statistics);
        #[cfg(not(feature = "report"))]
        drop(report);
        let mut table =
            Table::new(Destination::open(&self.out, &files, self.options.force)?, header.chain(["error".to_owned()]))?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build()?;
        let (own, block, mut failures) = (self.own_cases(cases.count), (BLOCK * pool.current_num_threads()) as u64, 0);
        let progress = Mutex::new((Progress::begin(), 0));
        let mut written = 0;
        interruption::defer()?;
        for first in own.clone().step_by(block as usize) {
            let numbers: Vec<u64> = (first..own.end.min(first + block)).collect();
            let results = numbers.par_chunks(WIDTH).with_max_len(1).map(|group| {
                if interruption::has_come() {
                    return None;
                }
                let params = group.iter().map(|&number| cases.params(number));
                let results = match &log {
                    Some(log) => params.map(|params| run_logged(subject, &plan, &params, &statistics, log)).collect(),
                    None => run_group(subject, &plan, params, &statistics),
                };
                if let Ok((bar, done)) = progress.lock().as_deref_mut() {
                    *done += group.len();
                    bar.show(*done as f64 / (own.end - own.start) as f64);
                }
                Some(results)
            });
            // After an interruption, the cases that are done may have gaps between them.
            let results = numbers.chunks(WIDTH).zip(pool.install(|| results.collect::<Vec<_>>()));
            for (&number, result) in results.filter_map(|(group, results)| Some(group.iter().zip(results?))).flatten() {
                written += 1;
                let params = cases.params(number);
                let cells: Vec<Option<f64>> = (0..statistics.len())
                    .map(|index| result.as_ref().ok().and_then(|(values, _)| values[index]))
                    .collect();
                for warning in result.iter().flat_map(|(_, warnings)| warnings) {
                    Recurring::add(&mut recurring, number, warning);
                }
                // The prefix keeps a model's own message from starting a spreadsheet formula.
                let error = result.err().map(|error| format!("failed: {error}"));
                failures += u64::from(error.is_some());
                #[cfg(feature = "report")]
                report.add(number, &params, &cells, error.as_deref());
                table.row((number, cases.varied().map(|param| params[param]).collect::<Vec<f64>>(), cells, error))?;
            }
            if interruption::has_come() {
                break;
            }
        }
        drop(progress);
        if interruption::has_come() {
            table.finish_early()?;
            return Err(format!("interrupted after {written} of {} cases", own.end - own.start).into());
        }
        table.finish()?;
        warnings.say(recurring.iter().map(|recurring| recurring.message(log.as_ref())));
        #[cfg(feature = "report")]
        report.finish(subject, &plan, log.as_ref(), &mut warnings)?;
        let count = own.end - own.start;
        if failures > 0 {
            return Err(format!("{failures} of {count} cases failed; the column `error` says why").into());
        }
        eprintln!("{count} cases, 0 failed");
        warnings.finish()
    }

    fn own_cases(&self, count: u64) -> Range<u64> {
        let boundary = |shards: u64| (u128::from(count) * u128::from(shards) / u128::from(self.shard.1)) as u64;
        boundary(self.shard.0 - 1)..boundary(self.shard.0)
    }
}

/// One kind of warning on one variable, over all the cases that raise it.
struct Recurring {
    count: u64,
    worst_case: u64,
    worst: Warning,
}

impl Recurring {
    fn add(list: &mut Vec<Self>, case: u64, warning: &Warning) {
        let Some(known) = list.iter_mut().find(|known| known.worst.is_like(warning)) else {
            return list.push(Self { count: 1, worst_case: case, worst: warning.clone() });
        };
        known.count += 1;
        if warning.is_worse_than(&known.worst) {
            (known.worst_case, known.worst) = (case, warning.clone());
        }
    }

    fn message(&self, log: Option<&LogSummary>) -> String {
        let worst = log.map_or_else(|| self.worst.to_string(), |log| log.clock.warning(&self.worst));
        match self.count {
            1 => format!("in case {}: {worst}", self.worst_case),
            count => format!("in {count} cases, and worst in case {}: {worst}", self.worst_case),
        }
    }
}

/// A case's statistics and warnings.
type Outcome = Result<(Vec<Option<f64>>, Vec<Warning>), Failure>;

pub fn start_case(subject: &Subject, plan: &Plan, params: &[f64]) -> Result<Box<dyn Running>, Failure> {
    let mut simulation = subject.start(params)?;
    plan.settings.map(|settings| simulation.set_settings(settings)).transpose()?;
    Ok(simulation)
}

fn run_logged(subject: &Subject, plan: &Plan, params: &[f64], statistics: &[Statistic], log: &LogSummary) -> Outcome {
    let simulation = start_case(subject, plan, params)?;
    let mut tally = Tally::new(statistics);
    tally.follow(&mut Replayed::new(simulation, log)?, plan.duration, plan.period, &mut |_| Ok(()))?;
    Ok((tally.results(), tally.warnings))
}

fn run_group(
    subject: &Subject,
    plan: &Plan,
    params: impl ExactSizeIterator<Item = Vec<f64>>,
    statistics: &[Statistic],
) -> Vec<Outcome> {
    let mut tallies = vec![Tally::new(statistics); params.len()];
    let mut jobs: Vec<Job<'_>> = params.zip(&mut tallies).map(|(params, tally)| Job::new(params, tally)).collect();
    match subject {
        Subject::Generated { batch, .. } => batch(plan, &mut jobs),
        Subject::Generic(model) => in_turn(&**model, plan, &mut jobs),
    }
    let outcomes: Vec<_> = jobs.into_iter().map(|job| job.outcome).collect();
    outcomes
        .into_iter()
        .zip(tallies)
        .map(|(outcome, tally)| Ok(outcome.map(|()| (tally.results(), tally.warnings))?))
        .collect()
}
