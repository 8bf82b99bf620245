//! The `run` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use flatmech_core::internal::steps_in;
use flatmech_layout::Description;

use crate::course::{Course, Replayed};
use crate::options::{Options, time};
use crate::output::{Destination, Table};
use crate::progress::Progress;
use crate::replay::LogSummary;
use crate::report::ReportFlag;
use crate::subject::files_of;
use crate::{Failure, Subject, Warnings, print};

/// Steps between two looks at the loops and the energy, for the summary.
const WATCH_PERIOD: u64 = 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct Run {
    #[command(flatten)]
    rows: Rows,
    /// Take the inputs from a CSV file with a column `t`, and run to its end
    #[arg(long, value_name = "LOG")]
    inputs: Option<PathBuf>,
}

/// The flags of any command that writes a row for each step.
#[derive(clap::Args)]
pub struct Rows {
    #[command(flatten)]
    pub options: Options,
    /// The time between rows, from t = 0; the default is every step
    #[arg(long, value_name = "T", value_parser = time, allow_hyphen_values = true)]
    every: Option<f64>,
    /// Write `t` and the outputs, in SI, as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
}

/// What the summary tells of a run.
struct Extremes {
    ranges: Vec<(f64, f64)>,
    gap: f64,
    drift: f64,
}

impl Run {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let options = &self.rows.options;
        let subject = &options.choose(subject)?;
        let warnings = options.strict.begin(subject.generic());
        let Some(log) = &self.inputs else {
            let duration = options.duration(subject.description())?;
            return self.rows.write(subject, &mut options.start(subject)?, duration, None, warnings);
        };
        let logged = LogSummary::of(log, subject.description(), &[])?;
        let duration = options.duration.unwrap_or(logged.duration);
        self.rows.write(subject, &mut Replayed::new(options.start(subject)?, logged)?, duration, Some(log), warnings)
    }
}

impl Rows {
    /// Follows a course, and writes its rows, its report and its summary.
    pub fn write(
        &self,
        subject: &Subject,
        course: &mut dyn Course,
        duration: f64,
        log: Option<&Path>,
        mut warnings: Warnings,
    ) -> Result<(), Failure> {
        warnings.check_start(course.simulation().point());
        let (description, stride) = (subject.description(), self.stride(course.simulation().settings().step)?);
        let outputs = description.outputs.iter().map(|output| output.name.to_string());
        let header = ["t".to_owned()].into_iter().chain(outputs).chain(course.titles());
        let files: Vec<PathBuf> = files_of(&warnings.model).into_iter().chain(log.map(Path::to_owned)).collect();
        let mut report = self.report.open(subject, &files, self.out.as_deref())?;
        let mut table =
            self.out.as_ref().map(|path| Table::new(Destination::open(path, &files)?, header)).transpose()?;

        let mut extremes = Extremes {
            ranges: vec![(f64::INFINITY, f64::NEG_INFINITY); description.outputs.len()],
            gap: 0.0,
            drift: 0.0,
        };
        let (mut values, began) = (vec![0.0; description.outputs.len()], Instant::now());
        let mut progress = Progress::begin();
        let outcome = follow(course, duration, |course, step| {
            let simulation = course.simulation();
            if step.is_none_or(|step| step.is_multiple_of(WATCH_PERIOD)) {
                extremes.gap = extremes.gap.max(simulation.loop_gap());
                extremes.drift = extremes.drift.max(simulation.energy().drift.abs());
            }
            simulation.output_values(&mut values);
            if report.is_wanted() {
                report.record(simulation, &values, &course.deviations());
            }
            progress.reach(simulation.time() / duration);
            extremes
                .ranges
                .iter_mut()
                .zip(&values)
                .for_each(|(range, value)| *range = (range.0.min(*value), range.1.max(*value)));
            match &mut table {
                Some(table) if step.map_or(stride == 1, |step| step.is_multiple_of(stride)) => {
                    table.row((round_time(course.clock()), &values, course.cells()))
                }
                _ => Ok(()),
            }
        });
        let elapsed = began.elapsed();
        drop(progress);
        warnings.say(course.simulation().warnings_after(duration));
        // The rows before a failed step are kept; a file that could not be written is not.
        if outcome.as_ref().err().is_none_or(|failure| failure.is::<flatmech_core::Error>()) {
            table.map(if outcome.is_ok() { Table::finish } else { Table::finish_early }).transpose()?;
            report.finish(outcome.as_ref().err(), &warnings.said)?;
        }
        outcome?;
        let solver = if matches!(subject, Subject::Generic(_)) { "the generic solver" } else { "generated code" };
        let summary =
            summary(description, course, &extremes, &format!("{:.1} ms on {solver}", elapsed.as_secs_f64() * 1e3));
        tell(&summary, self.out.as_deref() == Some(Path::new("-")) || self.report.takes_standard_output())?;
        warnings.finish()
    }

    /// The steps between two rows.
    fn stride(&self, step: f64) -> Result<u64, Failure> {
        match self.every.map(|every| steps_in(every, step)) {
            None => Ok(1),
            Some((stride @ 1.., true)) => Ok(stride),
            Some(_) => {
                Err(format!("--every must be a whole number of steps of {step} s; change it, or give --step").into())
            }
        }
    }
}

/// Prints a summary, to standard error if standard output is `taken`.
pub fn tell(summary: &str, taken: bool) -> Result<(), Failure> {
    if taken { Ok(io::stderr().write_all(summary.as_bytes())?) } else { print(summary) }
}

/// Calls `each` at the start and after every step, with the step's number. A shorter last step has none.
fn follow(
    course: &mut dyn Course,
    duration: f64,
    mut each: impl FnMut(&dyn Course, Option<u64>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (steps, whole) = steps_in(duration, course.simulation().settings().step);
    each(course, Some(0))?;
    for step in 1..=steps - u64::from(!whole) {
        course.advance(None)?;
        each(course, Some(step))?;
    }
    if !whole {
        course.advance(Some(duration - course.simulation().time()))?;
        each(course, None)?;
    }
    Ok(())
}

/// Nine steps of 1 ms are 0.009 s, not 0.009000000000000001 s.
fn round_time(time: f64) -> f64 {
    if time < 1e3 { (time * 1e12).round() / 1e12 } else { (time * 1e9).round() / 1e9 }
}

/// A number to six digits.
pub fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-3..1e5 => format!("{value:.*}", (5.0 - size.log10().floor()) as usize),
        _ => format!("{value:.5e}"),
    }
}

fn summary(description: &Description, course: &dyn Course, extremes: &Extremes, speed: &str) -> String {
    let (simulation, statistics) = (course.simulation(), course.simulation().statistics());
    let mut text =
        format!("{}: {} s in {} steps, {speed}\n", description.name, round_time(simulation.time()), statistics.steps);
    text +=
        &format!("  iterations    {:.2} a step, at most {}", statistics.mean_iterations(), statistics.most_iterations);
    if statistics.recoveries > 0 {
        text += &format!("; {} damped or split", statistics.recoveries);
    }
    if statistics.splits > 0 {
        text += &format!(", with {} more parts and {} rejected", statistics.splits, statistics.rejections);
    }
    if statistics.misses > 0 {
        text += &format!("; {} missed the tolerance", statistics.misses);
    }
    if simulation.settings().max_iterations.is_some() {
        text += &format!("; {} overruns", statistics.overruns);
    }
    if description.layout.constraints > 0 {
        text += &format!("\n  loop gap      {:.1e} m", extremes.gap);
    }
    // A filter's corrections move the mechanism without doing work.
    if course.deviations().is_empty() {
        text += &format!("\n  energy drift  {:.1e} J", extremes.drift);
    }
    text += &format!("\n{}", course.notes());
    for (param, value) in
        description.params.iter().zip(simulation.param_values()).filter(|(param, _)| param.guess_size.is_some())
    {
        text += &format!("  solved        {} = {} {}\n", param.name, short(*value), param.unit);
    }
    let width = description.outputs.iter().map(|output| output.name.len()).fold(12, usize::max);
    for (output, (least, most)) in description.outputs.iter().zip(&extremes.ranges) {
        text += &format!("  {:width$}  {} to {} {}\n", output.name, short(*least), short(*most), output.unit);
    }
    text
}
