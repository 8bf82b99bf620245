use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use crate::Found;
use crate::error::{Error, Result};

/// How far a study has come. Another thread may read it or stop the study, through a clone.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    share: Arc<AtomicU64>,
    is_stopped: Arc<AtomicBool>,
    best: Arc<Mutex<Option<Best>>>,
}

/// The best that a fit or an optimisation has found so far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Best {
    /// The iteration that found it.
    pub iteration: usize,
    /// For a fit, the residuals as a share of how much the signals move. For an optimisation, its objective.
    pub cost: f64,
    /// The values.
    pub values: Vec<Found>,
}

impl Progress {
    /// The share that is done, from 0 to 1.
    #[must_use]
    pub fn share(&self) -> f64 {
        f64::from_bits(self.share.load(Relaxed))
    }

    /// It stays when the study ends, even if that is stopped.
    #[must_use]
    pub fn best(&self) -> Option<Best> {
        self.best.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn improve(&self, best: Best) {
        *self.best.lock().unwrap_or_else(PoisonError::into_inner) = Some(best);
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
        Self { is_stopped: self.is_stopped.clone(), ..Self::default() }
    }
}
