//! What a command steps through while it writes rows: the model's cycle, or a log.

use flatmech_core::internal::{Running, steps_in};

use crate::Failure;
use crate::replay::{LogSummary, Replay};

pub trait Course {
    fn simulation(&self) -> &dyn Running;
    /// Goes on by a whole step, or by the `rest` of one.
    fn advance(&mut self, rest: Option<f64>) -> Result<(), Failure>;

    /// The time to write in a row.
    fn clock(&self) -> f64 {
        self.simulation().time()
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

/// A simulation under the inputs of a log.
pub struct Replayed<'l> {
    simulation: Box<dyn Running>,
    replay: Replay,
    summary: &'l LogSummary,
}

impl<'l> Replayed<'l> {
    pub fn new(mut simulation: Box<dyn Running>, summary: &'l LogSummary) -> Result<Self, Failure> {
        Ok(Self { replay: summary.replay(simulation.settings().step, &mut simulation)?, simulation, summary })
    }
}

impl Course for Replayed<'_> {
    fn simulation(&self) -> &dyn Running {
        &*self.simulation
    }

    fn advance(&mut self, rest: Option<f64>) -> Result<(), Failure> {
        self.replay.advance(rest, &mut self.simulation)
    }

    fn clock(&self) -> f64 {
        self.summary.origin + self.replay.now
    }

    fn notes(&self) -> String {
        self.summary.notes.clone()
    }
}

/// Calls `each` at the start and after every step, with the step's number. A shorter last step has none.
pub fn follow(
    course: &mut dyn Course,
    duration: f64,
    mut each: impl FnMut(&dyn Course, Option<u64>) -> Result<(), Failure>,
) -> Result<(), Failure> {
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
    Ok(())
}

/// Nine steps of 1 ms are 0.009 s, not 0.009000000000000001 s.
pub fn round_time(time: f64) -> f64 {
    if time < 1e3 { (time * 1e12).round() / 1e12 } else { (time * 1e9).round() / 1e9 }
}
