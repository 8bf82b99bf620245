//! Holds random machines to runs at a tight tolerance, and prints what each tolerance costs and gives.
//! `cargo bench --bench accuracy -- 200` draws 200 instead of 1,000, and `-- show 7` prints the one with that seed.
//! With `default` among the words, only the default tolerance is tried.

use flatmech::generic::Model;
use flatmech_tests::{Trace, random_machine};
use rayon::prelude::*;

/// Each step, and whether the run takes strides.
const STEPS: [(f64, bool); 4] = [(1e-3, true), (1e-2, true), (1e-3, false), (1e-2, false)];
const TOLERANCES: [Option<f64>; 5] = [None, Some(1e-2), Some(1e-3), Some(1e-4), Some(1e-5)];
const ALLOWED: f64 = 0.02;

#[derive(Clone, Copy)]
struct Outcome {
    /// Infinite if the run failed.
    error: f64,
    peak_error: f64,
    warned: bool,
    iterations: u64,
}

/// For each step, and each tolerance within it.
fn judge(seed: u64, tolerances: &[Option<f64>]) -> Vec<Outcome> {
    let model = Model::parse(&random_machine(seed)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let model = model.compiled().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let reference = Trace::tight(&model).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let outcomes = STEPS.into_iter().flat_map(|step| tolerances.iter().map(move |&tolerance| (step, tolerance)));
    let outcomes = outcomes.map(|((step, strides), tolerance)| {
        let adjust = |settings: &mut flatmech::Settings| (settings.step, settings.tolerance) = (step, tolerance);
        let trace =
            if strides { Trace::in_strides(&model, adjust) } else { Trace::of(&model, adjust).map_err(Into::into) };
        if tolerance == flatmech::Settings::default().tolerance {
            match trace.as_ref().map(|trace| (trace.error(&reference), trace.peak_error(&reference), &trace.warnings)) {
                Ok(((_, rms), (_, peak), warnings)) if rms <= ALLOWED && peak <= ALLOWED && warnings.is_empty() => {}
                found => eprintln!("seed {seed} at {step} s, strides {strides}: {found:.3?}"),
            }
        }
        trace.map_or(
            Outcome { error: f64::INFINITY, peak_error: f64::INFINITY, warned: true, iterations: 0 },
            |trace| Outcome {
                error: trace.error(&reference).1,
                peak_error: trace.peak_error(&reference).1,
                warned: !trace.warnings.is_empty(),
                iterations: trace.statistics.iterations,
            },
        )
    });
    outcomes.collect()
}

fn main() {
    let number = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1000);
    if std::env::args().any(|word| word == "show") {
        return print!("{}", random_machine(number));
    }
    let only_default = [flatmech::Settings::default().tolerance];
    let tolerances = if std::env::args().any(|word| word == "default") { &only_default[..] } else { &TOLERANCES };
    let judged: Vec<Vec<Outcome>> = (0..number).into_par_iter().map(|seed| judge(seed, tolerances)).collect();
    println!(
        "| Step | Tolerance | Iterations per second, median | Error, median | Error, 99th percentile | Over 2% with no warning | Peaks over 2% | Warned | Failed |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for index in 0..STEPS.len() * tolerances.len() {
        let mut all: Vec<Outcome> = judged.iter().map(|outcomes| outcomes[index]).collect();
        let count = |holds: fn(&Outcome) -> bool| all.iter().filter(|outcome| holds(outcome)).count();
        let [quiet, peaks, warned, failed] = [
            count(|outcome| outcome.error > ALLOWED && !outcome.warned),
            count(|outcome| outcome.peak_error > ALLOWED && outcome.error.is_finite()),
            count(|outcome| outcome.warned && outcome.error.is_finite()),
            count(|outcome| outcome.error.is_infinite()),
        ];
        all.sort_by_key(|outcome| outcome.iterations);
        let iterations = all[all.len() / 2].iterations;
        all.sort_by(|a, b| a.error.total_cmp(&b.error));
        let [median, high] = [50, 99].map(|percent| 100.0 * all[(all.len() - 1) * percent / 100].error);
        let ((step, strides), tolerance) = (STEPS[index / tolerances.len()], tolerances[index % tolerances.len()]);
        let (step, how) = (1e3 * step, if strides { "in strides" } else { "on the clock" });
        let tolerance = tolerance.map_or("`off`".to_owned(), |value| format!("{value:e}"));
        println!(
            "| {step} ms, {how} | {tolerance} | {iterations} | {median:.3}% | {high:.2}% | {quiet} | {peaks} | {warned} | {failed} |"
        );
    }
}
