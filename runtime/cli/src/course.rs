//! What a command steps through while it writes rows: the model's cycle, or a log.

use flatmech_core::Warning;
use flatmech_core::internal::{Running, steps_in};

use crate::Failure;
use crate::log::LogSummary;
use crate::replay::Replay;

pub trait Course {
    fn simulation(&self) -> &dyn Running;
    /// Goes on by a whole step, or by the `rest` of one.
    fn advance(&mut self, rest: Option<f64>) -> Result<(), Failure>;

    /// The log that it follows, if any, and how far it has come.
    fn log(&self) -> Option<(&LogSummary, &Replay)> {
        None
    }

    /// The time to write in a row.
    fn clock(&self) -> f64 {
        self.log().map_or(self.simulation().time(), |(log, replay)| log.clock.origin + replay.now)
    }

    /// What the log gave for one of its signals in the last step, or NaN.
    fn measured(&self, _signal: usize) -> f64 {
        f64::NAN
    }

    /// What it has to warn of besides the simulation.
    fn own_warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// All warnings at the end of a run that was to last so long.
    fn warnings(&self, duration: f64) -> Vec<String> {
        let told =
            |warning: Warning| self.log().map_or_else(|| warning.to_string(), |(log, _)| log.clock.warning(&warning));
        self.simulation().warnings_after(duration).into_iter().map(told).chain(self.own_warnings()).collect()
    }

    /// The titles of the columns that follow the outputs.
    fn titles(&self) -> Vec<String> {
        Vec::new()
    }

    /// What stands under them now.
    fn cells(&self) -> Vec<Option<f64>> {
        Vec::new()
    }

    /// The standard deviation of each output and then of each estimated parameter, if this is an estimate.
    fn deviations(&self) -> Vec<f64> {
        Vec::new()
    }

    /// More lines for the summary.
    fn notes(&self) -> String {
        String::new()
    }
}

impl Course for Box<dyn Running> {
    fn simulation(&self) -> &dyn Running {
        &**self
    }

    fn advance(&mut self, rest: Option<f64>) -> Result<(), Failure> {
        Ok(match rest {
            Some(rest) => self.advance_cycle(rest),
            None => self.step_cycle(),
        }?)
    }
}

/// Calls `each` at the start and after every step, with the step's number. A shorter last step has none.
/// A log with a bad row is followed up to that row.
pub fn follow(
    course: &mut dyn Course,
    duration: f64,
    mut each: impl FnMut(&dyn Course, Option<u64>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let good_until = course.log().filter(|(log, _)| log.fault.is_some()).map_or(duration, |(log, _)| log.duration);
    let duration = duration.min(good_until);
    let (steps, whole) = steps_in(duration, course.simulation().settings().step);
    each(course, Some(0))?;
    for step in 1..=steps - u64::from(!whole) {
        course.advance(None)?;
        each(course, Some(step))?;
    }
    if !whole {
        course.advance(Some(duration - course.simulation().time()))?;
        each(course, None)?;
    }
    let fault = course.log().filter(|(_, replay)| replay.has_ended()).and_then(|(log, _)| log.fault.clone());
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

/// Nine steps of 1 ms are 0.009 s, not 0.009000000000000001 s.
pub fn round_time(time: f64) -> f64 {
    let digits = match time.abs() {
        ..1e3 => 1e12,
        1e3..1e6 => 1e9,
        _ => 1e6,
    };
    (time * digits).round() / digits
}
