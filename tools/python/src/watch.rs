//! Runs a long job without the interpreter's lock, while the calling thread shows its progress and listens for Ctrl-C.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use flatmech_study::internal::STACK_BYTES;
use flatmech_study::{Best, Error, Progress};
use pyo3::prelude::*;

use crate::failure::of_study;

const PERIOD: Duration = Duration::from_millis(50);

/// `show` is called with the share that is done, and with the best cost of a search. If it or a signal raises an exception, the job is stopped.
pub fn watched<T: Send>(
    py: Python<'_>,
    progress: &Progress,
    show: Option<Py<PyAny>>,
    job: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    let look = |py: Python<'_>| {
        py.check_signals()?;
        show.as_ref()
            .map_or(Ok(()), |show| show.call1(py, (progress.share(), progress.best().map(|best| best.cost))).map(drop))
    };
    py.detach(|| {
        std::thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _alive = alive;
                job()
            })?;
            let mut outcome = Ok(());
            while outcome.is_ok() && ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                outcome = Python::attach(look);
            }
            progress.stop();
            let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.and_then(|()| result.map_err(of_study))
        })
    })
    .inspect_err(|error| {
        // A search that fails or is stopped loses nothing.
        let shared = |best: Best| {
            HashMap::<_, _>::from_iter(
                best.values.into_iter().filter(|it| it.log.is_none()).map(|it| (it.name, it.value)),
            )
        };
        progress.best().map(|best| error.value(py).setattr("params", shared(best)));
    })
}
