//! Lets a command that writes rows end in good order at Ctrl-C or SIGTERM. A second signal ends it at once.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::Failure;

/// The signal that has come, or zero.
static CAUGHT: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// From now on, a signal is only noted.
pub fn defer() -> Result<(), Failure> {
    let (caught, is_caught) = (CAUGHT.get_or_init(Arc::default), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_caught.clone())?;
        flag::register(signal, is_caught.clone())?;
        flag::register_usize(signal, caught.clone(), signal as usize)?;
    }
    Ok(())
}

fn caught() -> Option<i32> {
    CAUGHT.get().map(|signal| signal.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
}

pub fn has_come() -> bool {
    caught().is_some()
}

/// Ends the program as the signal would have, if one has come, so that a script around it stops too.
pub fn pass_on() {
    if let Some(signal) = caught() {
        low_level::emulate_default_handler(signal).ok();
    }
}
