use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// How far a study has come. Another thread may read it or stop the study, through a clone.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    share: Arc<AtomicU64>,
    is_stopped: Arc<AtomicBool>,
}

impl Progress {
    /// The share that is done, from 0 to 1.
    #[must_use]
    pub fn share(&self) -> f64 {
        f64::from_bits(self.share.load(Relaxed))
    }

    /// Ends the study at its next step, with an error.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// Whether it has been told to stop.
    #[must_use]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    /// What a signal's handler sets.
    #[doc(hidden)]
    #[must_use]
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.is_stopped.clone()
    }

    #[doc(hidden)]
    pub fn reach(&self, share: f64) {
        self.share.store(share.to_bits(), Relaxed);
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.is_stopped() { Err(Error::stop("interrupted".to_owned())) } else { Ok(()) }
    }

    /// For one of many runs, which stops with the whole but has a share of its own.
    pub(crate) fn of_part(&self) -> Self {
        Self { share: Arc::default(), is_stopped: self.is_stopped.clone() }
    }
}
