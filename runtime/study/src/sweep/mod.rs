//! Many cases of a model, across threads, with a row of statistics for each.

mod cases;
mod statistics;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flatmech_core::Warning;
use flatmech_core::internal::group::{Driver, Job, Plan, Runner, WIDTH};
use flatmech_core::internal::steps_in;
use flatmech_layout::Variable;
use rayon::prelude::*;

pub use cases::{Cases, Values};
use statistics::Tally;

use crate::error::{Error, Result};
use crate::log::{Log, Wanted};
use crate::run::{Course, Detail, Machine, Run, caution, worded};
use crate::statistic::Statistic;
use crate::study::STACK_BYTES;
use crate::wording::Caution;
use crate::{Source, Study};

/// Cases in memory at a time, for each thread.
const BLOCK: usize = 256;

impl Study {
    /// Prepares a sweep, whose cases run as they are asked for. A statistic is such as `max:pressure` or
    /// `reach:angle=30deg`. Without any, each case gives the final value of each output.
    ///
    /// # Errors
    /// If a statistic is unknown, the log cannot be read, or a setting is out of range.
    pub fn sweep<'s>(&'s self, cases: &'s Cases, statistics: &[&str], log: Option<&Source>) -> Result<Sweep<'s>> {
        let statistics = Statistic::list(self.description(), statistics)?;
        self.check()?;
        let log = log.map(|source| self.read(source, Wanted::Nothing)).transpose()?;
        log.iter().try_for_each(|log| log.check_whole())?;
        // A pool of its own, as a process that is forked would wait for ever on the threads of a shared one.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.thread_count()).stack_size(STACK_BYTES).build();
        Ok(Sweep {
            study: self,
            cases,
            statistics,
            duration: self.duration_with(log.as_deref())?,
            log,
            pool: pool.map_err(|error| format!("cannot start the threads: {error}"))?,
            own: 0..cases.count(),
            begun: 0,
            ready: VecDeque::new(),
            recurring: Vec::new(),
        })
    }
}

/// One case of a sweep, once it has run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// Its number, from 0.
    pub number: u64,
    /// Every parameter.
    pub params: Vec<f64>,
    /// One for each of [`Sweep::titles`]. A case that failed has none, nor has a level that was never reached.
    pub statistics: Vec<Option<f64>>,
    /// The reasons to doubt it.
    pub warnings: Vec<Warning>,
    /// Why it failed.
    pub error: Option<Error>,
}

/// Gives the cases in their order. If the study is stopped, it gives those that are done, which may have gaps.
pub struct Sweep<'s> {
    study: &'s Study,
    cases: &'s Cases,
    statistics: Vec<Statistic>,
    log: Option<Arc<Log>>,
    duration: f64,
    pool: rayon::ThreadPool,
    /// The cases of this shard, and how many of them have been begun.
    own: Range<u64>,
    begun: u64,
    ready: VecDeque<Case>,
    recurring: Vec<Recurring>,
}

/// One kind of warning on one variable, over all the cases that raise it.
struct Recurring {
    count: u64,
    worst_case: u64,
    worst: Warning,
}

impl<'s> Sweep<'s> {
    /// Keeps only one of `count` equal runs of cases, counting from 1.
    ///
    /// # Panics
    /// If `index` is not from 1 to `count`.
    #[must_use]
    pub fn shard(self, index: u64, count: u64) -> Self {
        assert!((1..=count).contains(&index), "a shard's number is from 1 to the count");
        let boundary = |shards: u64| (u128::from(self.cases.count()) * u128::from(shards) / u128::from(count)) as u64;
        Self { own: boundary(index - 1)..boundary(index), ..self }
    }

    /// How many cases it has in all.
    #[must_use]
    pub fn case_count(&self) -> u64 {
        self.own.end - self.own.start
    }

    /// The name of each statistic, such as `max_pressure`.
    #[must_use]
    pub fn titles(&self) -> Vec<String> {
        self.statistics.iter().map(|statistic| statistic.name.clone()).collect()
    }

    /// The warnings of the cases so far. Each kind is given once, from the case in which it is worst.
    #[must_use]
    pub fn warnings(&self) -> Vec<String> {
        self.cautions().into_iter().map(|caution| caution.text).collect()
    }

    /// The same, each with its case and its time.
    #[doc(hidden)]
    #[must_use]
    pub fn cautions(&self) -> Vec<Caution> {
        let placed = |Recurring { count, worst_case, worst }: &Recurring| {
            let Caution { text, time, .. } = caution(worst, self.log.as_ref());
            let text = match count {
                1 => format!("in case {worst_case}: {text}"),
                _ => format!("in {count} cases, and worst in case {worst_case}: {text}"),
            };
            Caution { text, time, case: Some(*worst_case) }
        };
        self.recurring.iter().map(placed).collect()
    }

    #[doc(hidden)]
    #[must_use]
    pub fn worded(&self, warning: &Warning) -> String {
        worded(warning, self.log.as_ref())
    }

    /// Each statistic's name and unit.
    #[doc(hidden)]
    #[must_use]
    pub fn variables(&self) -> Vec<Variable> {
        self.statistics.iter().map(|statistic| statistic.variable(self.study.description())).collect()
    }

    /// One case again, with all its steps.
    #[doc(hidden)]
    pub fn rerun(&self, case: u64) -> Result<Run<'s>> {
        Run::plain(self.study, &self.cases.params(case), self.log.clone(), 1, Detail::Full)
    }

    fn run_block(&mut self) {
        let first = self.own.start + self.begun;
        let numbers: Vec<u64> = (first..self.own.end).take(BLOCK * self.pool.current_num_threads()).collect();
        let (progress, done) = (&self.study.progress, AtomicU64::new(self.begun));
        let groups = numbers.par_chunks(if self.lanes().is_some() { WIDTH } else { 1 }).with_max_len(1);
        let cases = groups.filter(|_| !progress.is_stopped()).flat_map_iter(|group| {
            let cases = self.run_group(group);
            let count = group.len() as u64;
            progress.reach((done.fetch_add(count, Relaxed) + count) as f64 / self.case_count() as f64);
            cases.into_iter().filter(|case| !case.error.as_ref().is_some_and(Error::is_stop))
        });
        let cases: Vec<Case> = self.pool.install(|| cases.collect());
        (self.ready, self.begun) = (cases.into(), self.begun + numbers.len() as u64);
    }

    /// Lanes step together, so they serve only a sweep on the clock.
    fn lanes(&self) -> Option<Runner> {
        self.study.model().in_lanes().filter(|_| self.log.is_none() && self.study.strides().is_none())
    }

    fn run_group(&self, numbers: &[u64]) -> Vec<Case> {
        let params: Vec<Vec<f64>> = numbers.iter().map(|&number| self.cases.params(number)).collect();
        let mut tallies = vec![Tally::new(&self.statistics, self.study.every.is_none()); numbers.len()];
        let (study, cases) = (self.study, params.iter().zip(&mut tallies));
        let outcomes: Vec<Result<()>> = match self.lanes() {
            Some(run_in_lanes) => {
                let (period, settings) = (study.every.unwrap_or(0.0), Some(study.settings));
                let mut jobs: Vec<Job<'_>> = cases.map(|(params, tally)| Job::new(params.clone(), tally)).collect();
                run_in_lanes(&Plan { duration: self.duration, period, settings, follow_cycle: true }, &mut jobs);
                jobs.into_iter().map(|job| Ok(job.outcome?)).collect()
            }
            None => cases.map(|(params, tally)| self.run_alone(params, tally)).collect(),
        };
        let case = |((&number, params), (tally, outcome)): ((&u64, _), (Tally<'_>, Result<()>))| {
            let statistics = tally.results().into_iter().map(|value| value.filter(|_| outcome.is_ok())).collect();
            Case { number, params, statistics, warnings: tally.warnings, error: outcome.err() }
        };
        numbers.iter().zip(params).zip(tallies.into_iter().zip(outcomes)).map(case).collect()
    }

    fn run_alone(&self, params: &[f64], tally: &mut Tally<'_>) -> Result<()> {
        let study = &self.study.for_case(params, self.log.as_deref())?;
        let machine = Machine::Plain(study.start_for(self.log.as_deref())?);
        let mut course = Course::new(study, machine, self.log.clone(), self.duration, study.progress.of_part())?;
        let between = steps_in(study.every.unwrap_or(0.0), study.settings.step).0.max(1);
        match study.every {
            Some(_) => course.every = between,
            None if tally.needs_path() => course.show_strides_finely(),
            None => {}
        }
        let mut outputs = vec![0.0; study.description().outputs.len()];
        loop {
            if course.is_at_multiple_of(between) || course.has_ended() {
                course.simulation().output_values(&mut outputs);
                tally.update(course.simulation().time(), &outputs, &mut []);
            }
            if !course.advance(&mut |substep| tally.passed(substep))? {
                tally.warnings.extend(course.warnings());
                return Ok(());
            }
        }
    }

    fn note(&mut self, case: u64, warning: &Warning) {
        let Some(known) = self.recurring.iter_mut().find(|known| known.worst.is_like(warning)) else {
            return self.recurring.push(Recurring { count: 1, worst_case: case, worst: warning.clone() });
        };
        known.count += 1;
        if warning.is_worse_than(&known.worst) {
            (known.worst_case, known.worst) = (case, warning.clone());
        }
    }
}

impl Iterator for Sweep<'_> {
    type Item = Case;

    fn next(&mut self) -> Option<Case> {
        if self.ready.is_empty() && self.begun < self.case_count() && !self.study.progress.is_stopped() {
            self.run_block();
        }
        let case = self.ready.pop_front()?;
        case.warnings.iter().for_each(|warning| self.note(case.number, warning));
        Some(case)
    }
}

impl std::fmt::Debug for Sweep<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sweep").field("cases", &self.own).finish_non_exhaustive()
    }
}
