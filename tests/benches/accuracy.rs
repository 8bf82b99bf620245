//! Holds random machines to runs at a tight tolerance, and prints what each tolerance costs and gives.
//! `cargo bench --bench accuracy -- 200` draws 200 instead of 1,000, and `-- show 7` prints the one with that seed.

use flatmech::generic::Model;
use flatmech_tests::{Trace, random_machine};
use rayon::prelude::*;

const STEPS: [f64; 2] = [1e-3, 1e-2];
const TOLERANCES: [Option<f64>; 5] = [None, Some(1e-2), Some(1e-3), Some(1e-4), Some(1e-5)];
const ALLOWED: f64 = 0.02;

#[derive(Clone, Copy)]
struct Outcome {
    /// Infinite if the run failed.
    error: f64,
    warned: bool,
    iterations: u64,
}

/// For each step, and each tolerance within it.
fn judge(seed: u64) -> Vec<Outcome> {
    let model = Model::parse(&random_machine(seed)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let reference = Trace::tight(&model).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let outcomes = STEPS.into_iter().flat_map(|step| TOLERANCES.map(|tolerance| (step, tolerance)));
    let outcomes = outcomes.map(|(step, tolerance)| {
        let trace = Trace::of(&model, |settings| (settings.step, settings.tolerance) = (step, tolerance));
        if tolerance == flatmech::Settings::default().tolerance {
            match trace.as_ref().map(|trace| (trace.error(&reference), &trace.warnings)) {
                Ok(((_, error), warnings)) if error <= ALLOWED && warnings.is_empty() => {}
                found => eprintln!("seed {seed} at {step} s: {found:.3?}"),
            }
        }
        trace.map_or(Outcome { error: f64::INFINITY, warned: true, iterations: 0 }, |trace| Outcome {
            error: trace.error(&reference).1,
            warned: !trace.warnings.is_empty(),
            iterations: trace.statistics.iterations,
        })
    });
    outcomes.collect()
}

fn main() {
    let number = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1000);
    if std::env::args().any(|word| word == "show") {
        return print!("{}", random_machine(number));
    }
    let judged: Vec<Vec<Outcome>> = (0..number).into_par_iter().map(judge).collect();
    println!(
        "| Step | Tolerance | Iterations per second, median | Error, median | Error, 99th percentile | Over 2% with no warning | Warned | Failed |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for index in 0..STEPS.len() * TOLERANCES.len() {
        let mut all: Vec<Outcome> = judged.iter().map(|outcomes| outcomes[index]).collect();
        let count = |holds: fn(&Outcome) -> bool| all.iter().filter(|outcome| holds(outcome)).count();
        let [quiet, warned, failed] = [
            count(|outcome| outcome.error > ALLOWED && !outcome.warned),
            count(|outcome| outcome.warned && outcome.error.is_finite()),
            count(|outcome| outcome.error.is_infinite()),
        ];
        all.sort_by_key(|outcome| outcome.iterations);
        let iterations = all[all.len() / 2].iterations;
        all.sort_by(|a, b| a.error.total_cmp(&b.error));
        let [median, high] = [50, 99].map(|percent| 100.0 * all[(all.len() - 1) * percent / 100].error);
        let (step, tolerance) = (1e3 * STEPS[index / TOLERANCES.len()], TOLERANCES[index % TOLERANCES.len()]);
        let tolerance = tolerance.map_or("`off`".to_owned(), |value| format!("{value:e}"));
        println!(
            "| {step} ms | {tolerance} | {iterations} | {median:.3}% | {high:.2}% | {quiet} | {warned} | {failed} |"
        );
    }
}
