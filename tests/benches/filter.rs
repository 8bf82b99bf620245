//! What a filter step costs, in plain steps of the same model, and how fast it follows a whole machine.
//!
//! With the name of one job as its argument, it runs that once, for counting instructions.

#[path = "../common/weighing.rs"]
#[allow(dead_code, reason = "the tests read the rest")]
mod weighing;

use std::hint::black_box;

use flatmech::{Filter, Simulation, Tuning};
use flatmech_models::estimator_four_bar::{Model, Params};
use flatmech_tests::kalman_paper::{STEPS, noisy, truth, wrong_model};
use flatmech_tests::{Race, figure};

#[inline(never)]
fn plain_cycle(mut sim: Simulation<Model>) {
    (0..STEPS).try_for_each(|_| sim.step_cycle()).expect("the cycle succeeds");
    black_box(&sim);
}

#[inline(never)]
fn filtered_cycle(mut filter: Filter<Model>, readings: &[[f64; 5]], period: usize) {
    for (step, readings) in readings.iter().enumerate().skip(1) {
        filter.step_cycle().expect("the step succeeds");
        if step.is_multiple_of(period) {
            filter.correct_values(readings).expect("the readings are within reach");
        }
    }
    black_box(&filter);
}

/// From the model's file, as the command and Python run it.
fn time_machine(rig: weighing::Rig<'_>) {
    let model = rig.model();
    let log = rig.record(&model, 2, |machine| machine.step_cycle().expect("the cycle succeeds"));
    let start = Filter::new(model.start(&[]).expect("it starts"), Tuning::default()).expect("it has sensors");
    let follow = || {
        let (mut filter, mut random) = (start.clone(), fastrand::Rng::with_seed(0));
        log.rows.iter().try_for_each(|row| row.feed(&mut filter, &mut random)).expect("the filter follows");
    };
    let [time] = Race::default().job(rig.seconds as u64, follow).run();
    figure(&format!("{}, read at 100 Hz", rig.name), 1e6 / time, "times real time");
}

fn main() {
    let mut random = fastrand::Rng::with_seed(0);
    let readings: Vec<[f64; 5]> = truth().iter().map(|row| noisy(row, &mut random)).collect();
    let sim = Simulation::<Model>::new(Params::default()).expect("the model starts");
    let (default, paper) = (wrong_model(Tuning::default()), wrong_model(Tuning::paper()));
    let jobs: [(&str, &dyn Fn()); 4] = [
        ("plain", &|| plain_cycle(sim.clone())),
        ("default", &|| filtered_cycle(default.clone(), &readings, 1)),
        ("default_100_hz", &|| filtered_cycle(default.clone(), &readings, 10)),
        ("paper", &|| filtered_cycle(paper.clone(), &readings, 1)),
    ];
    if let Some((_, job)) = jobs.iter().find(|job| std::env::args().any(|argument| argument == job.0)) {
        return job();
    }
    let times: [f64; 4] = jobs.iter().fold(Race::default(), |race, job| race.job(STEPS as u64, job.1)).run();
    println!("estimator_four_bar with five sensors    µs a step   plain steps");
    for ((name, _), time) in jobs.iter().zip(times) {
        println!("  {name:36}{time:11.3}{:14.1}", time / times[0]);
    }
    [weighing::TELEHANDLER, weighing::HARVESTER].into_iter().for_each(time_machine);
}
