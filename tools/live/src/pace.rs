//! Keeps simulated time with the wall clock, and measures how much of each step is to spare.

use std::time::{Duration, Instant};

use serde::Serialize;

/// A simulation that falls further behind than this gives the time up, so as not to race to regain it.
const MOST_LAG: Duration = Duration::from_millis(100);
/// The figures are taken over this long.
const WINDOW: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default, Serialize)]
pub struct Timing {
    /// The share of a step's length that working it out left unused: on average, and at worst.
    margin: Option<f64>,
    least_margin: Option<f64>,
    /// Simulated seconds in a second.
    speed: Option<f64>,
    /// Steps since the start that took longer than they last.
    overruns: u64,
}

struct Window {
    begun: Instant,
    steps: u32,
    busy: Duration,
    longest: Duration,
}

impl Window {
    fn from(begun: Instant) -> Self {
        Self { begun, steps: 0, busy: Duration::ZERO, longest: Duration::ZERO }
    }
}

pub struct Pace {
    step: Duration,
    /// When the next step is to be taken.
    pub due: Instant,
    window: Window,
    pub timing: Timing,
}

impl Pace {
    pub fn new(step: f64, now: Instant) -> Self {
        let step = Duration::from_secs_f64(step).max(Duration::from_nanos(1));
        Self { step, due: now + step, window: Window::from(now), timing: Timing::default() }
    }

    /// Notes a step that was worked out between these times.
    pub fn note(&mut self, begun: Instant, now: Instant) {
        let (taken, window) = (now - begun, &mut self.window);
        self.due += self.step;
        self.due += now.saturating_duration_since(self.due).saturating_sub(MOST_LAG);
        self.timing.overruns += u64::from(taken > self.step);
        (window.steps, window.busy, window.longest) =
            (window.steps + 1, window.busy + taken, window.longest.max(taken));
        if now - window.begun >= WINDOW {
            let simulated = self.step * window.steps;
            self.timing.margin = Some(1.0 - window.busy.div_duration_f64(simulated));
            self.timing.least_margin = Some(1.0 - window.longest.div_duration_f64(self.step));
            self.timing.speed = Some(simulated.div_duration_f64(now - window.begun));
            *window = Window::from(now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Steps of 1 ms for two seconds of an imagined clock, each taking as many microseconds as `cost` says.
    fn run(cost: impl Fn(u32) -> u64) -> (u32, Timing) {
        let start = Instant::now();
        let (mut pace, mut now, mut steps) = (Pace::new(1e-3, start), start, 0);
        while now.max(pace.due) <= start + Duration::from_secs(2) {
            let begun = now.max(pace.due);
            now = begun + Duration::from_micros(cost(steps));
            pace.note(begun, now);
            steps += 1;
        }
        (steps, pace.timing)
    }

    fn near(found: Option<f64>, expected: f64) -> bool {
        found.is_some_and(|found| (found - expected).abs() < 0.01)
    }

    #[test]
    fn a_short_delay_is_an_overrun_and_is_made_good() {
        let (steps, timing) = run(|step| if step == 10 { 50_000 } else { 250 });
        assert_eq!((steps, timing.overruns), (2000, 1));
        assert!(near(timing.margin, 0.75) && near(timing.least_margin, 0.75) && near(timing.speed, 1.0));
    }

    #[test]
    fn a_long_delay_is_given_up() {
        let (steps, _) = run(|step| if step == 10 { 601_000 } else { 250 });
        assert_eq!(steps, 1500);
    }

    #[test]
    fn a_slow_model_runs_slowly_and_says_so() {
        let (steps, timing) = run(|_| 4000);
        assert_eq!((steps, timing.overruns), (500, 500));
        assert!(near(timing.margin, -3.0) && near(timing.speed, 0.25));
    }
}
