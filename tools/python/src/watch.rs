//! Runs a long job without the interpreter's lock, while the calling thread shows its progress and listens for Ctrl-C.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use flatmech_cli::Failure;
use pyo3::prelude::*;

const PERIOD: Duration = Duration::from_millis(50);
/// Compiling a kernel and starting a large model both need more than a thread's usual stack.
const STACK_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Watch {
    share: AtomicU64,
    stopped: AtomicBool,
}

impl Watch {
    /// Tells how much of the job is done. It fails if the job is to stop.
    pub fn tick(&self, share: f64) -> Result<(), Failure> {
        self.share.store(share.to_bits(), Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<(), Failure> {
        if self.stopped.load(Relaxed) { Err("stopped".into()) } else { Ok(()) }
    }
}

/// `progress` is called with the share that is done. If it or a signal raises an exception, the job is stopped.
pub fn watched<T: Send>(
    py: Python<'_>,
    progress: Option<&Py<PyAny>>,
    job: impl FnOnce(&Watch) -> T + Send,
) -> PyResult<T> {
    let watch = &Watch::default();
    let look = |py: Python<'_>| {
        py.check_signals()?;
        progress.map_or(Ok(()), |progress| progress.call1(py, (f64::from_bits(watch.share.load(Relaxed)),)).map(drop))
    };
    py.detach(|| {
        std::thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _alive = alive;
                job(watch)
            })?;
            let mut outcome = Ok(());
            while outcome.is_ok() && ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                outcome = Python::attach(look);
            }
            watch.stopped.store(true, Relaxed);
            let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.map(|()| result)
        })
    })
}
