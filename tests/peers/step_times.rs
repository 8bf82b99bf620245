//! The mean and the slow steps of each model's cycle, with default settings. `compare.py` builds this as a user's
//! program, after a `mechanism!` block and a `main`, so it uses only what every release offers.

use std::time::Instant;

use flatmech::{Model, Simulation};

const RUNS: usize = 3;

fn report<M: Model>(name: &str) {
    let start = Simulation::<M>::new(Default::default()).expect("the model starts");
    let steps = (start.cycle_duration().expect("the model has a cycle") / start.settings().step).round() as usize;
    // Runs repeat to the bit, so each step counts with its quickest, which leaves out the system's interruptions.
    let mut times = vec![f64::INFINITY; steps];
    for _ in 0..RUNS {
        let mut sim = start.clone();
        for time in &mut times {
            let began = Instant::now();
            sim.step_cycle().expect("the step succeeds");
            *time = time.min(began.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.sort_by(f64::total_cmp);
    println!("{name}, mean  {:.3} µs", times.iter().sum::<f64>() / steps as f64);
    for (label, share) in [("median", 0.5), ("99th percentile", 0.99), ("99.9th percentile", 0.999), ("worst", 1.0)] {
        println!("{name}, {label}  {:.3} µs", times[((steps - 1) as f64 * share) as usize]);
    }
}
