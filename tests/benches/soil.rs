//! The time of a step of the soil and the tractor together, through a cycle with over 1,000 live particles.

#[path = "../common/script.rs"]
mod script;

use flatmech_tests::StepTimes;
use script::{Cycle, Phase, STEP};

fn main() {
    let mut site = script::site();
    site.particle_diameter = 0.078;
    let (start, mut times) = (Cycle::new(&site), StepTimes::default());
    // Each step's phase and live particles.
    let mut steps: Vec<(Phase, usize)> = Vec::new();
    for _ in 0..StepTimes::RUNS {
        let mut cycle = start.clone();
        steps.clear();
        while cycle.phase != Phase::Done {
            steps.push((cycle.phase, cycle.soil.particles().len()));
            times.time(steps.len() - 1, || cycle.step());
        }
    }

    println!("| Steps | Count | Particles | Mean, µs | Of the step | Worst, best of five, µs | Worst as timed, µs |");
    println!("|---|---|---|---|---|---|---|");
    let report = |label: &str, picks: &dyn Fn(Phase, usize) -> bool| {
        let [mean, worst, as_timed] = times.summary(|index| picks(steps[index].0, steps[index].1));
        let live: Vec<usize> = steps.iter().filter(|&&(phase, live)| picks(phase, live)).map(|step| step.1).collect();
        let (count, share) = (live.len(), mean / (STEP * 1e4));
        let live = live.iter().sum::<usize>() / count;
        println!("| {label} | {count} | {live} | {mean:.1} | {share:.1}% | {worst:.0} | {as_timed:.0} |");
    };
    report("with no particles", &|_, live| live == 0);
    report("with 1,000 or more", &|_, live| live >= 1000);
    report("digging", &|phase, live| phase <= Phase::Curl && live > 0);
    report("carrying", &|phase, _| phase > Phase::Curl && phase < Phase::Dump);
    report("dumping", &|phase, live| phase == Phase::Dump && live > 0);
}
