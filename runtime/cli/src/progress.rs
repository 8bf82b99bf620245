//! A progress bar, which shows only on a terminal, and only once a job has proved long.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A job that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);
/// Calls between two looks at the clock, which costs a good part of a step.
const PERIOD: u32 = 64;
const LENGTH: u64 = 10_000;

/// The bar is cleared when this is dropped.
pub struct Progress {
    began: Option<Instant>,
    calls: u32,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn begin() -> Self {
        Self { began: stderr().is_terminal().then(Instant::now), calls: 0, bar: None }
    }

    /// Tells how much is done, from 0 to 1.
    pub fn reach(&mut self, share: f64) {
        self.calls = (self.calls + 1) % PERIOD;
        if self.calls == 0 {
            self.show(share);
        }
    }

    /// The same, for a job that tells seldom.
    pub fn show(&mut self, share: f64) {
        if self.began.is_some_and(|began| began.elapsed() > DELAY) {
            let position = (share * LENGTH as f64) as u64;
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left");
                let bar = ProgressBar::new(LENGTH).with_style(style.expect("the template is valid"));
                let bar = bar.with_position(position);
                bar.reset_eta();
                bar
            });
            bar.set_position(position);
        }
    }
}
