//! The `--report` flag, for any command that follows a simulation.

#[cfg_attr(not(feature = "report"), path = "absent.rs")]
mod pages;

use std::path::{Path, PathBuf};

pub use pages::Report;

use crate::destination::{Destination, is_standard_output};
use crate::{Failure, ForceFlag};

#[derive(clap::Args)]
pub struct ReportFlag {
    /// Write the plots, and an animation of a run, as one HTML file, which works offline
    #[arg(long, value_name = "FILE", hide = cfg!(not(feature = "report")))]
    report: Option<PathBuf>,
}

impl ReportFlag {
    /// `inputs` are the files that the command reads, and `out` is the other file that it writes.
    pub fn open(&self, inputs: &[PathBuf], out: Option<&Path>, force: ForceFlag) -> Result<Report, Failure> {
        let Some(path) = &self.report else { return Ok(Report::new(None)) };
        if cfg!(not(feature = "report")) {
            return Err("--report needs flatmech's `report` feature; add it in Cargo.toml".into());
        }
        if out.is_some_and(|out| Destination::resolve(out) == Destination::resolve(path)) {
            return Err(format!("--out and --report both name `{}`", path.display()).into());
        }
        Ok(Report::new(Some(Destination::open(path, inputs, force)?)))
    }

    pub fn is_given(&self) -> bool {
        self.report.is_some()
    }

    pub fn takes_standard_output(&self) -> bool {
        self.report.as_deref().is_some_and(is_standard_output)
    }
}
