//! The mean and the worst step of the machines on their cycles, and of the fixed ones under random levers.

#[path = "../common/levers.rs"]
mod levers;

use flatmech::{Error, Model, Simulation};
use flatmech_machines::{excavator, log_crane, telehandler};
use flatmech_tests::{Race, StepTimes, cycle_steps, fixed_step};

const RANDOM_STEPS: u64 = 60_000;

/// Each run takes `steps` steps with a copy of `step`.
fn report<M: Model>(
    [name, work]: [&str; 2],
    start: &Simulation<M>,
    steps: u64,
    step: impl FnMut(&mut Simulation<M>) -> Result<(), Error> + Clone,
) {
    let run = |start: &Simulation<M>, around: &mut dyn FnMut(usize, &mut dyn FnMut())| {
        let (mut sim, mut step) = (start.clone(), step.clone());
        (0..steps as usize).for_each(|index| around(index, &mut || step(&mut sim).expect("the step succeeds")));
        std::hint::black_box(&sim);
    };
    // The mean comes from whole runs, which the clock does not disturb.
    let fixed = fixed_step(start.clone());
    let race = Race::default().job(steps, || run(start, &mut |_, step| step()));
    let [mean, fixed_mean] = race.job(steps, || run(&fixed, &mut |_, step| step())).run();
    let mut times = StepTimes::default();
    (0..StepTimes::RUNS).for_each(|_| run(start, &mut |index, step| times.time(index, step)));
    let ([_, worst, as_timed], speed) = (times.summary(|_| true), start.settings().step * 1e6 / mean);
    let cost = 100.0 * (mean / fixed_mean - 1.0);
    println!("| `{name}` | {work} | {mean:.2} | {cost:.0}% | {speed:.0} | {worst:.0} | {as_timed:.0} |");
}

fn start<M: Model>() -> Simulation<M> {
    Simulation::new(Default::default()).expect("the machine starts")
}

fn on_its_cycle<M: Model>(name: &str) {
    let start = start::<M>();
    report([name, "cycle"], &start, cycle_steps(&start), Simulation::step_cycle);
}

fn at_random<M: Model>(name: &str) {
    let start = start::<M>();
    let mut operator = levers::Operator::new(0, start.input_list().len());
    report([name, "random levers"], &start, RANDOM_STEPS, move |sim| {
        sim.set_input_values(operator.inputs());
        sim.step()
    });
}

fn main() {
    println!(
        "| Machine | Work | Mean, µs | Cost of error control | Times real time | Worst, best of five, µs | Worst as timed, µs |"
    );
    println!("|---|---|---|---|---|---|---|");
    on_its_cycle::<excavator::Model>("excavator");
    at_random::<excavator::Model>("excavator");
    on_its_cycle::<flatmech_crawler_excavator::crawler_excavator::Model>("crawler_excavator");
    on_its_cycle::<log_crane::Model>("log_crane");
    at_random::<log_crane::Model>("log_crane");
    on_its_cycle::<telehandler::Model>("telehandler");
    on_its_cycle::<flatmech_tractor::tractor::Model>("tractor");
    on_its_cycle::<flatmech_harvester::harvester::Model>("harvester");
    on_its_cycle::<flatmech_mobile_crane::mobile_crane::Model>("mobile_crane");
    on_its_cycle::<flatmech_mobile_crane::reeved_crane::Model>("reeved_crane");
    on_its_cycle::<flatmech_mine_loader::mine_loader::Model>("mine_loader");
    on_its_cycle::<flatmech_concrete_sprayer::concrete_sprayer::Model>("concrete_sprayer");
}
