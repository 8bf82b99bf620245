//! Writes the page of a run, a sweep, a validation, a data sheet or a frequency response.

use std::io::Write;

use flatmech_core::generic::Model;
use flatmech_report::{Recording, bode_page};
use flatmech_study::internal::{Caution, Run};

use crate::Failure;
use crate::bode::Plot;
use crate::destination::Destination;

/// Does nothing unless a report was asked for.
pub struct Report {
    destination: Option<Destination>,
    recording: Option<Recording>,
}

impl Report {
    pub fn new(destination: Option<Destination>) -> Self {
        Self { destination, recording: None }
    }

    /// Adds the present state.
    pub fn record(&mut self, run: &Run<'_>) {
        if self.destination.is_some() {
            self.recording.get_or_insert_with(|| Recording::new(run, 0)).record(run);
        }
    }

    /// What cannot be drawn as the model asks.
    pub fn warnings(&self) -> &[String] {
        self.recording.as_ref().map_or(&[], Recording::warnings)
    }

    /// Writes the page. If the simulation failed, the page says so, and replaces no file.
    pub fn finish(self, run: &Run<'_>, failure: Option<&Failure>, warnings: &[Caution]) -> Result<(), Failure> {
        let (Some(mut destination), Some(recording)) = (self.destination, self.recording) else { return Ok(()) };
        destination.write_all(recording.html(run, failure.map(ToString::to_string), warnings).as_bytes())?;
        if failure.is_some() { destination.finish_early() } else { destination.finish() }
    }

    /// Writes the errors in many logs in place of a run.
    pub fn finish_with_validation(self, model: &Model, validation: &flatmech_study::Validation) -> Result<(), Failure> {
        let Some(mut destination) = self.destination else { return Ok(()) };
        destination.write_all(flatmech_report::validation_page(model, validation).as_bytes())?;
        destination.finish()
    }

    /// Writes a data sheet in place of a run.
    pub fn finish_with_sheets(self, sheets: &[flatmech_study::Sheet], warnings: &[Caution]) -> Result<(), Failure> {
        let Some(mut destination) = self.destination else { return Ok(()) };
        destination.write_all(flatmech_report::sheet_page(sheets, warnings).as_bytes())?;
        destination.finish()
    }

    /// Writes a Bode plot in place of a run.
    pub fn finish_with_bode(self, model: &Model, plot: &Plot<'_>, warnings: &[Caution]) -> Result<(), Failure> {
        let Some(mut destination) = self.destination else { return Ok(()) };
        let page = bode_page((model, plot.simulation), &plot.facts, (plot.response, plot.points), warnings);
        destination.write_all(page.as_bytes())?;
        destination.finish()
    }
}

#[cfg(feature = "batch")]
mod sweep {
    use flatmech_report::Rerun;
    use flatmech_study::{Case, Cases, Sweep};

    use super::{Destination, Failure, Recording, Report, Write};
    use crate::Warnings;

    /// More curves on one plot could not be told apart.
    const MOST_RUNS: usize = 8;

    /// Every case's statistics, and the curves of a few, which are run again for it.
    pub struct SweepReport {
        destination: Option<Destination>,
        table: flatmech_report::Cases,
    }

    impl Report {
        pub fn of_sweep(self, cases: &Cases, sweep: &Sweep<'_>) -> SweepReport {
            let table = flatmech_report::Cases::new(cases.varied().to_vec(), sweep.variables());
            SweepReport { destination: self.destination, table }
        }
    }

    impl SweepReport {
        pub fn add(&mut self, case: &Case, error: Option<&str>) {
            if self.destination.is_some() {
                self.table.add(case.number, &case.params, &case.statistics, error);
            }
        }

        pub fn finish(self, sweep: &Sweep<'_>, warnings: &mut Warnings) -> Result<(), Failure> {
            let Some(mut destination) = self.destination else { return Ok(()) };
            let warned = warnings.said.iter().filter(|caution| caution.time.is_some()).filter_map(|it| it.case);
            let (chosen, mut reruns) = (self.table.choose(MOST_RUNS, warned), Vec::new());
            for &case in &chosen {
                let mut run = sweep.rerun(case)?;
                let mut recording = Recording::new(&run, chosen.len() - 1);
                while run.advance()? {
                    recording.record(&run);
                }
                reruns.push(Rerun { case, run, recording });
            }
            let (first, others) = reruns.split_first_mut().ok_or("no case ran to its end, so there is no report")?;
            warnings.say(first.recording.warnings());
            let page = self.table.html(first, others, &warnings.said);
            destination.write_all(page.as_bytes())?;
            destination.finish()
        }
    }
}
