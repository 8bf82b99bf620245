//! The `--report` flag, for any command that follows a simulation.

use std::io::Write;
use std::path::{Path, PathBuf};

use flatmech_core::generic::Model;
#[cfg(feature = "report")]
use flatmech_report::bode_page;

use crate::bode::Point;
use crate::course::Course;
use crate::destination::{Destination, is_standard_output};
#[cfg(feature = "report")]
use crate::recorder::Recorder;
use crate::{Failure, ForceFlag, Subject};

#[derive(clap::Args)]
pub struct ReportFlag {
    /// Write the plots, and an animation of a run, as one HTML file, which works offline
    #[arg(long, value_name = "FILE", hide = cfg!(not(feature = "report")))]
    report: Option<PathBuf>,
}

impl ReportFlag {
    /// `inputs` are the files that the command reads, and `out` is the other file that it writes.
    pub fn open(
        &self,
        subject: &Subject,
        inputs: &[PathBuf],
        out: Option<&Path>,
        force: ForceFlag,
    ) -> Result<Report, Failure> {
        let Some(path) = &self.report else { return Ok(Report { target: None, recording: None }) };
        if cfg!(not(feature = "report")) {
            return Err("--report needs flatmech's `report` feature; add it in Cargo.toml".into());
        }
        if out.is_some_and(|out| Destination::resolve(out) == Destination::resolve(path)) {
            return Err(format!("--out and --report both name `{}`", path.display()).into());
        }
        Ok(Report { target: Some((Destination::open(path, inputs, force)?, subject.generic())), recording: None })
    }

    pub fn is_given(&self) -> bool {
        self.report.is_some()
    }

    pub fn takes_standard_output(&self) -> bool {
        self.report.as_deref().is_some_and(is_standard_output)
    }
}

/// Does nothing unless a report was asked for.
pub struct Report {
    target: Option<(Destination, Model)>,
    recording: Option<Recorder>,
}

impl Report {
    /// Adds the present state.
    pub fn record(&mut self, course: &dyn Course, outputs: &[f64]) {
        if let Some((_, model)) = &self.target {
            self.recording.get_or_insert_with(|| Recorder::new(model.clone(), course)).record(course, outputs);
        }
    }

    /// What cannot be drawn as the model asks.
    pub fn warnings(&self) -> &[String] {
        self.recording.as_ref().map_or(&[], Recorder::warnings)
    }

    /// Writes a page that is not that of the recorded run.
    pub fn finish_with(self, page: impl FnOnce(&Model) -> Result<String, Failure>) -> Result<(), Failure> {
        let Some((mut destination, model)) = self.target else { return Ok(()) };
        destination.write_all(page(&model)?.as_bytes())?;
        destination.finish()
    }

    /// Writes a Bode plot in place of a run.
    pub fn finish_with_bode(
        self,
        params: &[f64],
        facts: &str,
        points: &[Point],
        warnings: &[String],
    ) -> Result<(), Failure> {
        self.finish_with(|model| Ok(bode_page(model, params, facts, points, warnings)))
    }

    /// Writes the page. If the simulation failed, the page says so, and replaces no file.
    pub fn finish(self, course: &dyn Course, failure: Option<&Failure>, warnings: &[String]) -> Result<(), Failure> {
        let (Some((mut destination, _)), Some(recording)) = (self.target, self.recording) else { return Ok(()) };
        destination.write_all(recording.html(course, failure.map(ToString::to_string), warnings).as_bytes())?;
        if failure.is_some() { destination.finish_early() } else { destination.finish() }
    }
}

#[cfg(not(feature = "report"))]
fn bode_page(_: &Model, _: &[f64], _: &str, _: &[Point], _: &[String]) -> String {
    unreachable!("the flag is refused without the feature")
}

#[cfg(not(feature = "report"))]
enum Recorder {}

#[cfg(not(feature = "report"))]
impl Recorder {
    fn new(_: Model, _: &dyn Course) -> Self {
        unreachable!("the flag is refused without the feature")
    }

    fn record(&mut self, _: &dyn Course, _: &[f64]) {
        match *self {}
    }

    fn warnings(&self) -> &[String] {
        match *self {}
    }

    fn html(self, _: &dyn Course, _: Option<String>, _: &[String]) -> String {
        match self {}
    }
}
