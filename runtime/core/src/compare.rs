//! Times generated code against the generic solver.

use std::fmt;
use std::prelude::rust_2024::*;
use std::time::{Duration, Instant};

use crate::engine::steps_in;
use crate::{Error, Model, Settings, Simulation, Solver, generic};

/// Each solver repeats the run until this has passed, and its quickest run counts.
const TIMING: Duration = Duration::from_millis(500);
/// An output that stays below this, in SI units, is zero but for round-off.
const ROUND_OFF: f64 = 1e-9;
/// The length of a run for a model that has no `cycle`.
const DEFAULT_DURATION: f64 = 1.0;

/// How a model's generated code compares with the generic solver. It prints as a short report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Seconds per step of the generated code.
    pub generated: f64,
    /// Seconds per step of the generic solver.
    pub generic: f64,
    /// The largest difference in any output at any step, as a share of that output's largest size.
    /// An output that never leaves round-off is left out. It is taken at a fixed step, if the model runs at one.
    pub largest_difference: f64,
    /// The output that differs most; empty if none does.
    pub output: String,
}

impl Comparison {
    /// How many times faster the generated code is.
    #[must_use]
    pub fn speedup(&self) -> f64 {
        self.generic / self.generated
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (generated, generic) = (self.generated * 1e6, self.generic * 1e6);
        write!(
            f,
            "generated {generated:.3} µs per step, generic {generic:.3} µs: {:.1} times faster; ",
            self.speedup()
        )?;
        match self.output.as_str() {
            "" => write!(f, "no output differs"),
            output => write!(f, "largest difference {:.1e} of `{output}`", self.largest_difference),
        }
    }
}

/// Runs a model's cycle, or one second if it has none, on both solvers. Build with `--release` for
/// times that mean anything.
///
/// # Errors
/// If either solver cannot start or finish the run.
pub fn compare<M: Model>(params: M::Params) -> Result<Comparison, Error> {
    use crate::model::Record;
    let generated = Simulation::<M>::new(params)?;
    let generic = Simulation::start(generic::Model::of::<M>(), params.to_values().as_ref())?;
    let (steps, _) = steps_in(generated.cycle_duration().unwrap_or(DEFAULT_DURATION), generated.settings().step);

    // Error control may split a step in one solver and not in the other, which says nothing about the code.
    let at_fixed_step = largest_difference(fixed_step(&generated)?, fixed_step(&generic)?, steps);
    let (largest_difference, output) =
        at_fixed_step.or_else(|_| largest_difference(generated.clone(), generic.clone(), steps))?;
    Ok(Comparison {
        generated: seconds_per_step(&generated, steps)?,
        generic: seconds_per_step(&generic, steps)?,
        largest_difference,
        output,
    })
}

fn fixed_step<S: Solver>(start: &Simulation<S>) -> Result<Simulation<S>, Error> {
    let mut simulation = start.clone();
    simulation.set_settings(Settings { tolerance: None, ..start.settings() })?;
    Ok(simulation)
}

fn largest_difference<A: Solver, B: Solver>(
    mut first: Simulation<A>,
    mut second: Simulation<B>,
    steps: u64,
) -> Result<(f64, String), Error> {
    let count = first.output_list().len();
    let [mut ours, mut theirs, mut sizes, mut differences] = [(); 4].map(|()| vec![0.0_f64; count]);
    for _ in 0..steps {
        first.step_cycle().and_then(|()| second.step_cycle())?;
        first.output_values(&mut ours);
        second.output_values(&mut theirs);
        for index in 0..count {
            sizes[index] = sizes[index].max(ours[index].abs()).max(theirs[index].abs());
            let alike = ours[index] == theirs[index] || ours[index].is_nan() && theirs[index].is_nan();
            // `max` would pass over a NaN.
            let difference = if alike { 0.0 } else { (ours[index] - theirs[index]).abs().min(f64::INFINITY) };
            differences[index] = differences[index].max(difference);
        }
    }
    let shares = first
        .output_list()
        .enumerate()
        .filter(|&(index, _)| differences[index] > 0.0 && sizes[index].max(differences[index]) > ROUND_OFF);
    let worst = shares
        .map(|(index, output)| ((differences[index] / sizes[index]).min(f64::INFINITY), output.name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(worst.map_or((0.0, String::new()), |(share, output)| (share, output.to_owned())))
}

fn seconds_per_step<S: Solver>(start: &Simulation<S>, steps: u64) -> Result<f64, Error> {
    let (began, mut quickest) = (Instant::now(), Duration::MAX);
    while quickest == Duration::MAX || began.elapsed() < TIMING {
        let (mut simulation, run_began) = (start.clone(), Instant::now());
        (0..steps).try_for_each(|_| simulation.step_cycle())?;
        quickest = quickest.min(run_began.elapsed());
        std::hint::black_box(&simulation);
    }
    Ok(quickest.as_secs_f64() / steps as f64)
}
