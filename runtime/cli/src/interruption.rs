//! Lets a command that writes rows end in good order at Ctrl-C, SIGTERM or a hang-up. A second signal ends it at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use flatmech_study::Progress;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::Failure;

/// The signal that has come, or zero.
static CAUGHT: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// From now on, a signal only stops the study.
pub fn defer(progress: &Progress) -> Result<(), Failure> {
    let (caught, is_caught) = (CAUGHT.get_or_init(Arc::default), progress.stop_flag());
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up()) {
        flag::register_conditional_default(signal, is_caught.clone())?;
        flag::register(signal, is_caught.clone())?;
        flag::register_usize(signal, caught.clone(), signal as usize)?;
    }
    Ok(())
}

/// The signal of a terminal that closes, unless `nohup` has asked for it to be ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn hang_up() -> Option<i32> {
    // SAFETY: Zeros are a valid `sigaction`, and with no new action the call only writes the present one there.
    let handler = unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut present);
        present.sa_sigaction
    };
    (handler != libc::SIG_IGN).then_some(libc::SIGHUP)
}

#[cfg(not(unix))]
fn hang_up() -> Option<i32> {
    None
}

fn caught() -> Option<i32> {
    CAUGHT.get().map(|signal| signal.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
}

/// Ends the program as the signal would have, if one has come, so that a script around it stops too.
pub fn pass_on() {
    if let Some(signal) = caught() {
        low_level::emulate_default_handler(signal).ok();
    }
}
