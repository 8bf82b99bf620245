//! The one loop that takes a simulation to its end, under the model's cycle and under any log.

use std::sync::Arc;

use flatmech_core::generic::Model;
use flatmech_core::internal::{Drift, Feed, Observer, Sight, Strides, steps_in};
use flatmech_core::{Simulation, Warning};

use super::comparison::{Comparison, Sample};
use super::machine::Machine;
use crate::error::{Error, Result};
use crate::log::Log;
use crate::wording::Caution;
use crate::wording::round_time;
use crate::{Progress, Study};

/// A row within this share of a step from the step's end counts as at its end. Any other splits the step.
const SNAP: f64 = 0.01;
/// Two times within this share of a step are the same but for round-off.
const SAME: f64 = 1e-6;
/// The most steps of the clock that one move covers, so that a run soon sees that it is to stop.
const LONGEST_MOVE: u64 = 1024;

#[derive(Clone)]
pub struct Course {
    pub machine: Machine,
    pub comparison: Option<Comparison>,
    /// The log's next row.
    row: usize,
    /// Each input that is kept from the cycle.
    pub held: Vec<Option<f64>>,
    pub duration: f64,
    step: f64,
    /// How many steps there are, and whether the last is a whole one.
    steps: (u64, bool),
    taken: u64,
    now: f64,
    strides: Option<Strides>,
    /// When the stretch under way began.
    stretch_start: f64,
    /// Strides stop to show the run at each multiple of this many steps.
    pub every: u64,
    /// Whether the observer needs the pieces of strides too.
    pub shows_strides: bool,
    pub progress: Progress,
}

impl Course {
    /// Takes the log's rows up to the model's start. A log with a bad row is followed up to that row.
    pub fn new(
        study: &Study,
        machine: Machine,
        log: Option<Arc<Log>>,
        duration: f64,
        progress: Progress,
    ) -> Result<Self> {
        let (inputs, step) = (&machine.simulation().description().inputs, machine.simulation().settings().step);
        let is_logged = |input: usize| log.as_ref().is_some_and(|log| log.has_input(input));
        let held = inputs.iter().enumerate().map(|(index, input)| is_logged(index).then_some(input.default)).collect();
        let duration = log.iter().filter(|log| log.fault.is_some()).fold(duration, |it, log| it.min(log.duration));
        let (comparison, steps) = (log.map(|log| Comparison::new(study, &machine, log)), steps_in(duration, step));
        let strides = study.strides().filter(|_| machine.filter().is_none());
        let mut course = Self {
            machine,
            comparison,
            row: 0,
            held,
            duration,
            step,
            steps,
            taken: 0,
            now: 0.0,
            strides,
            stretch_start: 0.0,
            every: LONGEST_MOVE,
            shows_strides: false,
            progress,
        };
        course.advance_to(0.0, &mut |_| {}).map(|()| course)
    }

    /// Shows the observer each stride in pieces that are short enough to take statistics from.
    #[cfg(feature = "batch")]
    pub fn show_strides_finely(&mut self) {
        self.shows_strides = true;
        self.strides.iter_mut().for_each(Strides::refine_pieces);
    }

    pub fn simulation(&self) -> &Simulation<Model> {
        self.machine.simulation()
    }

    pub fn log(&self) -> Option<&Arc<Log>> {
        self.comparison.as_ref().map(|comparison| &comparison.log)
    }

    /// The measurements in the last step.
    pub fn samples(&self) -> &[Sample] {
        self.comparison.as_ref().map_or(&[], |comparison| &comparison.samples)
    }

    /// How many steps of the clock it lasts.
    pub fn steps(&self) -> u64 {
        self.steps.0
    }

    /// The model's time.
    pub fn now(&self) -> f64 {
        self.now
    }

    /// Whether it stands a multiple of `count` whole steps from the start, or where a `stop when` has ended it.
    pub fn is_at_multiple_of(&self, count: u64) -> bool {
        self.taken.is_multiple_of(count) && (self.steps.1 || !self.has_ended()) || self.simulation().has_stopped()
    }

    /// If it keeps a tape and stands at a row, puts that on the tape.
    pub fn record_row(&mut self) {
        let is_row = self.every == 1 || self.is_at_multiple_of(self.every);
        if let Some(derived) = self.machine.derived().filter(|_| is_row) {
            derived.record_row(Feed::Holding(&self.held));
        }
    }

    pub fn has_ended(&self) -> bool {
        self.taken == self.steps.0 || self.simulation().has_stopped()
    }

    /// Takes a step, or strides over some, and tells whether there was one to take. `observe` is shown its substeps.
    pub fn advance(&mut self, observe: Observer<'_>) -> Result<bool> {
        if self.has_ended() {
            let fault = self.log().filter(|log| log.time(self.row).is_none()).and_then(|log| log.fault.clone());
            return fault.map_or(Ok(false), |fault| Err(fault.into()));
        }
        if self.progress.is_stopped() {
            return Err(Error::stop(format!("interrupted at t = {}", self.shown_time(self.now))));
        }
        if let Some(comparison) = &mut self.comparison {
            comparison.samples.clear();
            comparison.slopes.clear();
        }
        let before = self.now;
        self.begin_stretch();
        if self.is_striding() {
            let goal = ((self.taken / self.every + 1).saturating_mul(self.every))
                .min(self.taken + LONGEST_MOVE)
                .min(self.steps.0);
            self.advance_to(self.time_of(goal), observe)?;
            self.taken = if self.now == self.time_of(goal) { goal } else { (self.now / self.step + SAME) as u64 };
        }
        if self.now == before || self.now > self.time_of(self.taken) {
            self.taken += 1;
            self.advance_to(self.time_of(self.taken), observe)?;
        }
        self.progress.reach(self.now / self.duration);
        Ok(self.now > before)
    }

    /// When a step ends.
    fn time_of(&self, step: u64) -> f64 {
        if step == self.steps.0 && !self.steps.1 { self.duration } else { step as f64 * self.step }
    }

    fn is_striding(&self) -> bool {
        self.strides.as_ref().is_some_and(Strides::is_striding)
    }

    /// Lets strides take over, unless they have, or the inputs are about to jump.
    fn begin_stretch(&mut self) {
        let Some(strides) = self.strides.as_mut().filter(|strides| !strides.is_striding()) else { return };
        let (start, log) = (self.now + SNAP * self.step, self.comparison.as_ref().map(|it| &*it.log));
        let Some(until) = log.map_or(Some(f64::INFINITY), |log| Some(log.stretch_at(start)?.end)) else { return };
        let (until, feed) = (self.duration.min(until + SNAP * self.step), Feed::Holding(&self.held));
        self.stretch_start = start;
        with_drift(log, start, |drift| {
            self.machine.stride(feed, None, |it, _, _| strides.begin(it, until, feed, drift))
        });
    }

    /// Goes to the end, and hands over each measurement from the present ones on, with any slopes that it has.
    pub fn each_sample(&mut self, mut each: impl FnMut(&Sample, &[f64])) -> Result<()> {
        loop {
            if let Some(Comparison { samples, slopes, .. }) = &self.comparison {
                let width = slopes.len() / samples.len().max(1);
                samples.iter().enumerate().for_each(|(index, sample)| each(sample, &slopes[index * width..][..width]));
            }
            if !self.advance(&mut |_| {})? {
                break;
            }
        }
        if self.now < self.duration - SNAP * self.step {
            let [now, end] = [self.now, self.duration].map(|time| self.shown_time(time));
            return Err(format!("a `stop when` ends the run at {now}, but it is needed until {end}").into());
        }
        Ok(())
    }

    /// It ends early where a `stop when` or a stretch does.
    fn advance_to(&mut self, end: f64, observe: Observer<'_>) -> Result<()> {
        let (snap, was_striding) = (SNAP * self.step, self.is_striding());
        while let Some(time) = self.log().and_then(|log| log.time(self.row)).filter(|time| *time <= end + snap) {
            let nearest = if was_striding { (time / self.step).round() * self.step } else { end };
            let time = if time >= end - snap {
                end
            } else if (time - nearest).abs() <= snap {
                nearest
            } else {
                time
            };
            if was_striding {
                self.stride_to(
                    time,
                    time == end || self.log().is_some_and(|log| log.has_readings(self.row)),
                    end,
                    observe,
                );
            } else if time == end || time > self.now + snap {
                self.step_to(time, observe)?;
            }
            if self.now < time - snap {
                return Ok(());
            }
            self.take_row()?;
        }
        if was_striding {
            self.stride_to(end, true, end, observe);
            return Ok(());
        }
        self.step_to(end, observe)
    }

    fn take_row(&mut self) -> Result<()> {
        let Some(comparison) = &mut self.comparison else { return Ok(()) };
        for (input, held) in self.held.iter_mut().enumerate() {
            if let Some(value) = comparison.log.input(input, self.row) {
                *held = Some(value);
                self.machine.derived().into_iter().for_each(|derived| derived.seed_input(input, self.row));
            }
        }
        comparison.observe(&mut self.machine, self.row, Feed::Holding(&self.held)).map_err(|error| {
            let error = comparison.log.clock.error(error);
            let message = format!("`{}`: {error}", comparison.log.path.display());
            error.reworded(message)
        })?;
        self.row += 1;
        Ok(())
    }

    /// Goes as far toward a time as the stretch does. The move ends at the time `end`.
    fn stride_to(&mut self, time: f64, is_shown: bool, end: f64, observe: Observer<'_>) {
        let Some(strides) = self.strides.as_mut().filter(|it| it.is_striding() && time > self.now) else { return };
        let (log, feed) = (self.comparison.as_ref().map(|it| &*it.log), Feed::Holding(&self.held));
        let sight = if time == end {
            Sight::Last
        } else if is_shown {
            Sight::Shown
        } else {
            Sight::Passed
        };
        with_drift(log, self.stretch_start, |drift| {
            self.machine.stride(feed, self.shows_strides.then_some(observe), |simulation, observe, follow| {
                strides.reach(simulation, (time, sight), (feed, drift), observe, follow);
            });
        });
        let reached = if strides.is_striding() { time } else { self.machine.simulation().time() };
        let nearest = (reached / self.step).round() * self.step;
        self.now = if (reached - time).abs() < SAME * self.step {
            time
        } else if (reached - nearest).abs() < SAME * self.step {
            nearest
        } else {
            reached
        };
    }

    fn step_to(&mut self, time: f64, observe: Observer<'_>) -> Result<()> {
        let duration = time - self.now;
        let length = if (duration - self.step).abs() < SAME * self.step { self.step } else { duration };
        if duration <= 0.0 || self.simulation().has_stopped() {
            return Ok(());
        }
        let result = self.machine.advance(length, Feed::Holding(&self.held), observe);
        self.now = if self.simulation().has_stopped() { self.simulation().time() } else { time };
        result.map_err(|error| match self.log() {
            Some(log) => log.clock.error(error),
            None => error.into(),
        })
    }

    /// One of the model's times, as the log would write it.
    pub fn shown_time(&self, time: f64) -> String {
        self.log().map_or_else(|| format!("{} s", round_time(time)), |log| log.clock.show(log.clock.origin + time))
    }

    /// The simulation's own warnings.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.simulation().warnings_after(self.duration)
    }
}

/// Runs a job with the curves of the inputs that change in a log's stretch.
fn with_drift(log: Option<&Log>, start: f64, job: impl FnOnce(Option<Drift<'_>>)) {
    match log.and_then(|log| log.stretch_at(start)).filter(|stretch| !stretch.is_level()) {
        Some(stretch) => job(Some(&|time, inputs| stretch.drift(time, inputs))),
        None => job(None),
    }
}

/// A warning, with its time as any log has it.
pub fn worded(warning: &Warning, log: Option<&Arc<Log>>) -> String {
    log.map_or_else(|| warning.to_string(), |log| log.clock.warning(warning))
}

/// The same, with that time as the model has it.
pub fn caution(warning: &Warning, log: Option<&Arc<Log>>) -> Caution {
    Caution { text: worded(warning, log), time: warning.without_time().map(|_| warning.time), case: None }
}
