//! The `run` command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use flatmech_core::internal::{Running, steps_in};
use flatmech_dsl::{Unit, shown_unit};

use crate::comparison::Replayed;
use crate::course::{Course, follow, round_time};
use crate::destination::{Destination, is_standard_output};
use crate::log::{LogFlags, LogSummary, Wanted};
use crate::options::{Options, time};
use crate::output::Table;
use crate::progress::Progress;
use crate::report::ReportFlag;
use crate::subject::files_of;
use crate::summary::{Extremes, summary};
use crate::undefined::Undefined;
use crate::{Failure, Subject, Warnings, interruption, print};

#[derive(clap::Args)]
#[group(skip)]
pub struct Run {
    #[command(flatten)]
    rows: Rows,
    /// Take the inputs from a CSV file with a column `t`, run to its end, and compare with what it has measured
    #[arg(long, value_name = "LOG")]
    inputs: Option<PathBuf>,
    /// Write the CSV in bar, degrees and L/min, with each unit in its title
    #[arg(long, requires = "out")]
    units: bool,
    #[command(flatten)]
    flags: LogFlags,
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

impl Run {
    pub fn execute(&self, subject: &Subject) -> Result<(), Failure> {
        let options = &self.rows.options;
        let subject = &options.choose(subject, "")?;
        let warnings = options.strict.begin(subject.generic());
        let start = || options.start(subject).map(Running::metered);
        let Some(log) = self.flags.of_any(self.inputs.as_deref())? else {
            let duration = options.duration(subject.description())?;
            return self.rows.write(subject, &mut start()?, duration, self.units, warnings);
        };
        let logged = LogSummary::of(log, subject.description(), Wanted::AnyMeasurements)?;
        let duration = options.duration.unwrap_or(logged.duration);
        self.rows.write(subject, &mut Replayed::new(start()?, &logged)?, duration, self.units, warnings)
    }
}

impl Rows {
    /// Follows a course, and writes its rows, its report and its summary.
    pub fn write(
        &self,
        subject: &Subject,
        course: &mut dyn Course,
        duration: f64,
        with_units: bool,
        mut warnings: Warnings,
    ) -> Result<(), Failure> {
        warnings.check_start(course.simulation().point());
        let (description, stride) = (subject.description(), self.stride(course.simulation().settings().step)?);
        // A column's unit must not hang on what the run brings, so it is the one for a value of 1 in SI.
        let units =
            description.outputs.iter().map(|output| if with_units { shown_unit(output, 1.0) } else { ("", Unit::ONE) });
        let (names, units): (Vec<&str>, Vec<Unit>) = units.unzip();
        let title = |name: &str, unit: &str| if unit.is_empty() { name.to_owned() } else { format!("{name} [{unit}]") };
        let outputs = description.outputs.iter().zip(names).map(|(output, unit)| title(&output.name, unit));
        let header = [title("t", if with_units { "s" } else { "" })].into_iter().chain(outputs).chain(course.titles());
        let read =
            course.log().map(|(log, _)| log.source.path.clone()).into_iter().chain(self.options.set.file.clone());
        let files: Vec<PathBuf> = files_of(&warnings.model).into_iter().chain(read).collect();
        let mut report = self.report.open(subject, &files, self.out.as_deref(), self.options.force)?;
        let mut table = self
            .out
            .as_ref()
            .map(|path| Table::new(Destination::open(path, &files, self.options.force)?, header))
            .transpose()?;

        if self.out.is_some() || self.report.is_given() {
            interruption::defer()?;
        }
        let (mut extremes, mut undefined) = (Extremes::new(description), Undefined::new(description));
        let (mut values, began) = (vec![0.0; description.outputs.len()], Instant::now());
        let mut progress = Progress::begin();
        let outcome = follow(course, duration, |course, step| {
            let simulation = course.simulation();
            if interruption::has_come() {
                return Err(format!("interrupted at t = {} s", round_time(course.clock())).into());
            }
            simulation.output_values(&mut values);
            extremes.note(simulation, step, &values);
            undefined.note(course, &values);
            report.record(course, &values);
            progress.reach(simulation.time() / duration);
            match &mut table {
                Some(table) if step.map_or(stride == 1, |step| step.is_multiple_of(stride)) => {
                    if with_units {
                        values.iter_mut().zip(&units).for_each(|(value, unit)| *value = unit.express(*value));
                    }
                    table.row((round_time(course.clock()), &values, course.cells()))
                }
                _ => Ok(()),
            }
        });
        let elapsed = began.elapsed();
        drop(progress);
        warnings.say(report.warnings());
        warnings.say(course.warnings(duration));
        warnings.say(undefined.warnings(course));
        // The rows before a failed step or a bad row of the log are kept; a file that could not be written is not.
        if outcome.as_ref().err().is_none_or(|failure| !failure.is::<io::Error>()) {
            table.map(if outcome.is_ok() { Table::finish } else { Table::finish_early }).transpose()?;
            report.finish(&*course, outcome.as_ref().err(), &warnings.said)?;
        }
        outcome?;
        let solver = if subject.is_generated() { "generated code" } else { "the generic solver" };
        let summary =
            summary(description, course, &extremes, &format!("{:.1} ms on {solver}", elapsed.as_secs_f64() * 1e3));
        tell(&summary, self.out.as_deref().is_some_and(is_standard_output) || self.report.takes_standard_output())?;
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
