use std::hint::black_box;
use std::time::{Duration, Instant};

use flatmech::{Simulation, Solver};

/// The steps in a model's cycle.
///
/// # Panics
/// If it has none.
#[must_use]
pub fn cycle_steps<S: Solver>(sim: &Simulation<S>) -> u64 {
    (sim.cycle_duration().expect("the model has a cycle") / sim.settings().step).round() as u64
}

/// Jobs that are timed in turns, so that the machine's drift touches them alike.
#[derive(Default)]
pub struct Race<'a> {
    jobs: Vec<(u64, Box<dyn FnMut() + 'a>)>,
}

impl<'a> Race<'a> {
    /// Adds a job that takes this many steps.
    #[must_use]
    pub fn job(mut self, steps: u64, job: impl FnMut() + 'a) -> Self {
        self.jobs.push((steps, Box::new(job)));
        self
    }

    /// Adds a model's whole cycle, from this start.
    ///
    /// # Panics
    /// If a step fails.
    #[must_use]
    pub fn cycle<S: Solver>(self, start: Simulation<S>) -> Self {
        let steps = cycle_steps(&start);
        self.job(steps, move || {
            let mut sim = start.clone();
            (0..steps).try_for_each(|_| sim.step_cycle()).expect("the cycle succeeds");
            black_box(&sim);
        })
    }

    /// Each job's time per step, in microseconds: the median of several rounds, in each of which its quickest run counts.
    ///
    /// # Panics
    /// If `N` is not the number of jobs.
    #[must_use]
    pub fn run<const N: usize>(mut self) -> [f64; N] {
        const ROUNDS: usize = 5;
        const TURN: Duration = Duration::from_millis(60);
        assert_eq!(self.jobs.len(), N);
        let mut times = [[f64::INFINITY; ROUNDS]; N];
        for round in 0..ROUNDS {
            for ((steps, job), times) in self.jobs.iter_mut().zip(&mut times) {
                let turn = Instant::now();
                while turn.elapsed() < TURN {
                    let began = Instant::now();
                    job();
                    times[round] = times[round].min(began.elapsed().as_secs_f64() * 1e6 / *steps as f64);
                }
            }
        }
        times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1)
    }
}

/// Prints one figure of a benchmark. `tests/peers/compare.py` reads these lines.
pub fn figure(label: &str, value: f64, unit: &str) {
    println!("{label:58}  {value:10.3} {unit}");
}

/// The time of each step, in microseconds, over several runs that repeat to the bit.
#[derive(Default)]
pub struct StepTimes {
    /// For each step, its quickest and its slowest.
    steps: Vec<[f64; 2]>,
}

impl StepTimes {
    /// How many runs to time.
    pub const RUNS: usize = 5;

    /// Times the step of this number, which counts from 0 in each run.
    pub fn time(&mut self, index: usize, step: impl FnOnce()) {
        let began = Instant::now();
        step();
        let time = began.elapsed().as_secs_f64() * 1e6;
        match self.steps.get_mut(index) {
            Some([quickest, slowest]) => (*quickest, *slowest) = (quickest.min(time), slowest.max(time)),
            None => self.steps.push([time; 2]),
        }
    }

    /// The time that this share of the steps stay within, if each counts with its quickest run.
    #[must_use]
    pub fn quantile(&self, share: f64) -> f64 {
        let mut times: Vec<f64> = self.steps.iter().map(|step| step[0]).collect();
        times.sort_by(f64::total_cmp);
        times[((times.len() as f64 * share) as usize).min(times.len() - 1)]
    }

    /// Among the steps that `picks` chooses: the mean and the worst, if each step counts with its quickest run, and
    /// the worst as it was timed, with the system's interruptions.
    ///
    /// # Panics
    /// If it chooses none.
    pub fn summary(&self, picks: impl Fn(usize) -> bool) -> [f64; 3] {
        let picked: Vec<[f64; 2]> =
            (0..self.steps.len()).filter(|&index| picks(index)).map(|index| self.steps[index]).collect();
        let worst = |k: usize| picked.iter().map(|step| step[k]).reduce(f64::max).expect("some step is chosen");
        [picked.iter().map(|step| step[0]).sum::<f64>() / picked.len() as f64, worst(0), worst(1)]
    }
}
