//! The time of a step of the soil and the tractor together, through a cycle with over 1,000 live particles.

#[path = "../tests/script/mod.rs"]
mod script;

use std::time::Instant;

use script::{Cycle, Phase, STEP};

/// The cycle repeats to the bit, so each step's quickest time is free of the system's interruptions.
const ROUNDS: usize = 5;

fn main() {
    let mut site = script::site();
    site.particle_diameter = 0.078;
    let start = Cycle::new(&site);
    // Each step's phase, live particles and time in microseconds.
    let mut steps: Vec<(Phase, usize, f64)> = Vec::new();
    for _ in 0..ROUNDS {
        let (mut cycle, mut index) = (start.clone(), 0);
        while cycle.phase != Phase::Done {
            if index == steps.len() {
                steps.push((cycle.phase, cycle.soil.particles().len(), f64::INFINITY));
            }
            let began = Instant::now();
            cycle.step();
            steps[index].2 = steps[index].2.min(began.elapsed().as_secs_f64() * 1e6);
            index += 1;
        }
    }

    println!(
        "{:28} {:>6} {:>9} {:>9} {:>9} {:>17}",
        "", "steps", "particles", "mean, µs", "most, µs", "mean of the step"
    );
    let report = |label: &str, picks: &dyn Fn(Phase, usize) -> bool| {
        let picked: Vec<_> = steps.iter().filter(|&&(phase, live, _)| picks(phase, live)).collect();
        assert!(!picked.is_empty(), "no step is {label}");
        let live = picked.iter().map(|step| step.1).sum::<usize>() / picked.len();
        let mean = picked.iter().map(|step| step.2).sum::<f64>() / picked.len() as f64;
        let most = picked.iter().map(|step| step.2).fold(0.0, f64::max);
        println!("{label:28} {:6} {live:9} {mean:9.1} {most:9.1} {:16.1}%", picked.len(), mean / (STEP * 1e4));
    };
    report("with no particles", &|_, live| live == 0);

    report("with 1,000 or more", &|_, live| live >= 1000);
    report("digging", &|phase, live| phase <= Phase::Curl && live > 0);
    report("carrying", &|phase, _| phase > Phase::Curl && phase < Phase::Dump);
    report("dumping", &|phase, live| phase == Phase::Dump && live > 0);
}
