//! How many times faster than real time the machines run, on their cycles and under random levers.

#[path = "../tests/machines/levers.rs"]
mod levers;

use std::hint::black_box;

use flatmech::{Model, Simulation};
use flatmech_machines::{excavator, log_crane};
use flatmech_tests::Race;

const RANDOM_STEPS: u64 = 60_000;

fn measure<M: Model>(name: &str) {
    let start = Simulation::<M>::new(Default::default()).expect("the machine starts");
    let at_random = || {
        let (mut sim, mut operator) = (start.clone(), levers::Operator::new(0));
        for _ in 0..RANDOM_STEPS {
            sim.set_input_values(operator.inputs());
            sim.step().expect("the step succeeds");
        }
        black_box(&sim);
    };
    let times: [f64; 2] = Race::default().cycle(start.clone()).job(RANDOM_STEPS, at_random).run();
    for (work, time) in ["cycle", "random levers"].into_iter().zip(times) {
        println!(
            "{name:10} {work:14} {time:6.2} µs a step, {:5.0} times real time",
            start.settings().step * 1e6 / time
        );
    }
}

fn main() {
    measure::<excavator::Model>("excavator");
    measure::<log_crane::Model>("log_crane");
}
