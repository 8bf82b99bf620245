//! What a fit or an optimisation finds: on the way, and in a file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use flatmech_study::internal::PARAMS_TITLES;
use flatmech_study::{Best, Error, Found, Study};

use crate::destination::{Destination, is_standard_output};
use crate::output::{Table, path_cell};
use crate::{Failure, ForceFlag, interruption};

/// How often a long search tells of its best, and saves it.
const PERIOD: Duration = Duration::from_secs(1);

/// Where the values go.
pub struct Out<'o> {
    pub path: Option<&'o Path>,
    /// The files that the command reads, which it must not replace.
    pub inputs: Vec<PathBuf>,
    pub force: ForceFlag,
}

impl Out<'_> {
    fn open(&self) -> Result<Option<Destination>, Failure> {
        self.path.map(|path| Destination::open(path, &self.inputs, self.force)).transpose()
    }

    /// The values that were set belong to the result too, as it holds only with them.
    pub fn write(&self, study: &Study, found: &[Found]) -> Result<(), Failure> {
        let Some(destination) = self.open()? else { return Ok(()) };
        let mut set = study.changes();
        set.retain(|set| found.iter().all(|it| it.name != set.name || it.log != set.log));
        let has_logs = found.iter().chain(&set).any(|it| it.log.is_some());
        let mut table = Table::new(destination, &PARAMS_TITLES[..4 + usize::from(has_logs)])?;
        let rows = found.iter().map(|it| (it, it.standard_error)).chain(set.iter().map(|it| (it, Some(0.0))));
        for (Found { name, value, unit, log, .. }, error) in rows {
            let log = Vec::from_iter(has_logs.then(|| path_cell(log.as_deref().unwrap_or(""))));
            table.row((name, value, error, unit, log))?;
        }
        table.finish()
    }

    /// Runs a search. While that lasts, and if it fails or is stopped, it tells the cost and writes the best values so far.
    /// Only a plain file can be written more than once.
    pub fn follow<T>(
        &self,
        study: &Study,
        cost: impl Fn(f64) -> String + Sync,
        search: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Failure> {
        self.open()?;
        interruption::defer(&study.progress)?;
        let is_file = self.path.is_some_and(|path| !is_standard_output(path) && (path.is_file() || !path.exists()));
        let (began, progress) = (Instant::now(), &study.progress);
        let outcome = thread::scope(|scope| {
            let (_alive, ended) = mpsc::channel::<()>();
            scope.spawn(|| {
                let (ended, mut told) = (ended, None);
                while ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                    let Some(Best { iteration, cost: own, values, .. }) = progress.best() else { continue };
                    if told.replace(iteration) != Some(iteration) {
                        writeln!(
                            io::stderr(),
                            "{:4} s  iteration {iteration}: {}",
                            began.elapsed().as_secs(),
                            cost(own)
                        )
                        .ok();
                        // The last write tells what is wrong with the file.
                        is_file.then(|| self.write(study, &values));
                    }
                }
            });
            search()
        });
        if let (Err(_), Some(best), Some(path)) = (&outcome, progress.best(), self.path) {
            self.write(study, &best.values)?;
            writeln!(io::stderr(), "note: the best values so far are in `{}`", path.display()).ok();
        }
        Ok(outcome?)
    }
}
