//! Machine code that is made at run time against the macro's, and the work that `tools/python/benchmark.py` repeats.

use std::hint::black_box;
use std::time::Instant;

use flatmech::{Model, Simulation, generic};
use flatmech_tests::{Race, figure};

const CASES: usize = 64;
const ACTIONS: usize = 80;
const PERIOD: f64 = 0.1;

fn load(path: &str) -> generic::Model {
    let model = generic::Model::load(format!("{}/../models/{path}", env!("CARGO_MANIFEST_DIR")));
    model.expect("the model is sound").compiled().expect("the model compiles")
}

fn against_the_macro<M: Model>(name: &str, path: &str) {
    let began = Instant::now();
    let start = load(path).start(&[]).expect("the model starts");
    start.clone().step_cycle().expect("the step succeeds");
    figure(&format!("{name}, from its file to its first step"), began.elapsed().as_secs_f64(), "s");
    let built = Simulation::<M>::new(Default::default()).expect("the model starts");
    let [built, made] = Race::default().cycle(built).cycle(start).run();
    figure(&format!("{name}, step"), made, "µs");
    figure(&format!("{name}, step over the macro's"), made / built, "times");
}

fn step_and_reading() {
    let start = load("mech/four_bar.mech").start(&[]).expect("the model starts");
    let mut outputs = vec![0.0; start.output_list().len()];
    let race = Race::default().job(9000, || {
        let mut sim = start.clone();
        for _ in 0..9000 {
            sim.step_cycle().expect("the step succeeds");
            sim.output_values(black_box(&mut outputs));
        }
    });
    figure("four-bar, a step and a reading", race.run::<1>()[0], "µs");
}

fn cases_on_threads() {
    let text = "include \"MODELS/mech/excavator.mech\"; cycle { duration: 8 s };";
    let model = generic::Model::parse(&text.replace("MODELS", concat!(env!("CARGO_MANIFEST_DIR"), "/../models")));
    let start = model.expect("the model is sound").compiled().expect("it compiles").start(&[]).expect("it starts");
    let run = |case: usize| {
        let mut sim = start.clone();
        for action in 0..ACTIONS {
            for (lever, name) in ["slew_lever", "boom_lever", "arm_lever", "bucket_lever"].into_iter().enumerate() {
                sim.set_input(name, (0.3 * action as f64 + case as f64 + 2.0 * lever as f64).sin())
                    .expect("it has the lever");
            }
            sim.advance(PERIOD).expect("the steps succeed");
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let race = Race::default().job((CASES * ACTIONS) as u64, || {
        std::thread::scope(|scope| {
            (0..threads).for_each(|first| drop(scope.spawn(move || (first..CASES).step_by(threads).for_each(run))))
        });
    });
    figure("excavators on all threads, an action", race.run::<1>()[0], "µs");
}

fn main() {
    step_and_reading();
    cases_on_threads();
    if std::env::args().any(|argument| argument == "python") {
        return;
    }
    against_the_macro::<flatmech_models::four_bar::Model>("four-bar", "mech/four_bar.mech");
    against_the_macro::<flatmech_machines::excavator::Model>("excavator", "mech/excavator.mech");
    against_the_macro::<flatmech_harvester::harvester::Model>("harvester", "mech/harvester.mech");
}
