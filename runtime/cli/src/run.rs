//! The `run` command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use flatmech_core::generic::Model;
use flatmech_dsl::{Unit, shown_unit};
use flatmech_study::Study;
use flatmech_study::internal::{self, Detail, time};

use crate::destination::{Destination, is_standard_output};
use crate::log::LogFlags;
use crate::options::Options;
use crate::output::Table;
use crate::progress::with_bar;
use crate::report::ReportFlag;
use crate::summary::summary;
use crate::{Failure, Warnings, interruption, print};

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
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let study = self.rows.study(model, "")?;
        let warnings = self.rows.options.strict.begin(study.model());
        let run = study.begin(self.flags.of_any(self.inputs.as_deref())?.as_ref(), Detail::Full)?;
        // A column's unit must not hang on what the run brings, so it is the one for a value of 1 in SI.
        let units = study.description().outputs.iter().map(|output| shown_unit(output, 1.0));
        let units = [("s", Unit::ONE)].into_iter().chain(units).map(|it| if self.units { it } else { PLAIN });
        self.rows.write(&study, run, self.inputs.as_ref(), &units.collect::<Vec<_>>(), warnings)
    }
}

/// The unit of a column that is in SI, and does not say so.
pub const PLAIN: (&str, Unit) = ("", Unit::ONE);

impl Rows {
    pub fn study(&self, model: &Model, statements: &str) -> Result<Study, Failure> {
        let mut study = self.options.study(model, statements, [])?;
        study.every = self.every;
        Ok(study)
    }

    /// Follows a run, and writes its rows, its report and its summary. It writes one column for each of the `units`.
    pub fn write(
        &self,
        study: &Study,
        mut run: internal::Run<'_>,
        log: Option<&PathBuf>,
        units: &[(&str, Unit)],
        mut warnings: Warnings,
    ) -> Result<(), Failure> {
        warnings.say(&run.start_warnings);
        let title = |(name, (unit, _)): (String, &(&str, Unit))| match unit.is_empty() {
            true => name,
            false => format!("{name} [{unit}]"),
        };
        let (files, force) = (self.options.files(study, log), self.options.force);
        let mut report = self.report.open(&files, self.out.as_deref(), force)?;
        let destination = self.out.as_ref().map(|path| Destination::open(path, &files, force)).transpose()?;
        let mut table =
            destination.map(|it| Table::new(it, run.titles().into_iter().zip(units).map(title))).transpose()?;

        if self.out.is_some() || self.report.is_given() {
            interruption::defer(&study.progress)?;
        }
        if self.report.is_given() {
            run.visit_every_step();
        }
        let (began, mut row) = (Instant::now(), Vec::new());
        let outcome = with_bar(&study.progress, || -> Result<(), Failure> {
            while run.advance()? {
                report.record(&run);
                if let Some(table) = table.as_mut().filter(|_| run.is_row()) {
                    row.clear();
                    row.extend(run.row().zip(units).map(|(cell, (_, unit))| cell.map(|value| unit.express(value))));
                    table.row(&row)?;
                }
            }
            Ok(())
        });
        let elapsed = began.elapsed();
        warnings.say(report.warnings());
        warnings.say_placed(run.warnings());
        // The rows before a failed step or a bad row of the log are kept; a file that could not be written is not.
        if outcome.as_ref().err().is_none_or(|failure| !failure.is::<io::Error>()) {
            table.map(if outcome.is_ok() { Table::finish } else { Table::finish_early }).transpose()?;
            report.finish(&run, outcome.as_ref().err(), &warnings.said)?;
        }
        outcome?;
        let solver = if study.model().is_compiled() { "generated code" } else { "the generic solver" };
        let summary = summary(&run, &format!("{:.1} ms on {solver}", elapsed.as_secs_f64() * 1e3));
        tell(&summary, self.out.as_deref().is_some_and(is_standard_output) || self.report.takes_standard_output())?;
        warnings.finish()
    }
}

/// Prints a summary, to standard error if standard output is `taken`.
pub fn tell(summary: &str, taken: bool) -> Result<(), Failure> {
    if taken { Ok(io::stderr().write_all(summary.as_bytes())?) } else { print(summary) }
}
