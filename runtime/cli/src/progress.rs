//! A progress bar, which shows only on a terminal, and only once a job has proved long.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use flatmech_study::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A job that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const PERIOD: Duration = Duration::from_millis(100);
const LENGTH: u64 = 10_000;

/// The bar is cleared when the job ends.
pub fn with_bar<T>(progress: &Progress, job: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return job();
    }
    thread::scope(|scope| {
        let (_alive, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let is_running_after = |time: Duration| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let position = || (progress.share() * LENGTH as f64) as u64;
            if is_running_after(DELAY) {
                let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left");
                let bar = ProgressBar::new(LENGTH).with_style(style.expect("the template is valid"));
                let bar = bar.with_position(position());
                bar.reset_eta();
                while is_running_after(PERIOD) {
                    bar.set_position(position());
                }
            }
        });
        job()
    })
}
