//! The `--report` flag, for any command that follows a simulation.

use std::io::Write;
use std::path::{Path, PathBuf};

use flatmech_core::internal::Running;
#[cfg(feature = "report")]
use flatmech_report::Recording;

use crate::output::Destination;
use crate::{Failure, Subject};

#[derive(clap::Args)]
pub struct ReportFlag {
    /// Write an animation and plots as one HTML file, which works offline
    #[arg(long, value_name = "FILE", hide = cfg!(not(feature = "report")))]
    report: Option<PathBuf>,
}

impl ReportFlag {
    /// `inputs` are the files that the command reads, and `out` is the other file that it writes.
    pub fn open(&self, subject: &Subject, inputs: &[PathBuf], out: Option<&Path>) -> Result<Report, Failure> {
        let Some(path) = &self.report else { return Ok(Report { target: None, recording: None }) };
        if cfg!(not(feature = "report")) {
            return Err("--report needs flatmech's `report` feature; add it in Cargo.toml".into());
        }
        if out.is_some_and(|out| Destination::resolve(out) == Destination::resolve(path)) {
            return Err(format!("--out and --report both name `{}`", path.display()).into());
        }
        Ok(Report { target: Some((Destination::open(path, inputs)?, subject.generic())), recording: None })
    }

    pub fn takes_standard_output(&self) -> bool {
        self.report.as_deref() == Some(Path::new("-"))
    }
}

/// Does nothing unless a report was asked for.
pub struct Report {
    target: Option<(Destination, flatmech_core::generic::Model)>,
    recording: Option<Recording>,
}

impl Report {
    pub fn is_wanted(&self) -> bool {
        self.target.is_some()
    }

    /// Adds the present state. `deviations` is empty for a run; an estimate gives the standard deviation of
    /// each output, and then of each estimated parameter.
    pub fn record(&mut self, simulation: &dyn Running, outputs: &[f64], deviations: &[f64]) {
        if let Some((_, model)) = &self.target {
            let begin = || Recording::new(model.clone(), simulation, deviations.len());
            self.recording.get_or_insert_with(begin).record(simulation, outputs, deviations);
        }
    }

    /// Writes the page. If the simulation failed, the page says so, and replaces no file.
    pub fn finish(self, failure: Option<&Failure>, warnings: &[String]) -> Result<(), Failure> {
        let (Some((mut destination, _)), Some(recording)) = (self.target, self.recording) else { return Ok(()) };
        destination.write_all(recording.html(failure.map(ToString::to_string), warnings).as_bytes())?;
        if failure.is_some() { destination.finish_early() } else { destination.finish() }
    }
}

#[cfg(not(feature = "report"))]
enum Recording {}

#[cfg(not(feature = "report"))]
impl Recording {
    fn new(_: flatmech_core::generic::Model, _: &dyn Running, _: usize) -> Self {
        unreachable!("the flag is refused without the feature")
    }

    fn record(&mut self, _: &dyn Running, _: &[f64], _: &[f64]) {
        match *self {}
    }

    fn html(self, _: Option<String>, _: &[String]) -> String {
        match self {}
    }
}
