//! Cases in lanes against the scalar step, and two threads against one.

use flatmech::batch::Batch;
use flatmech::{Model, Simulation};
use flatmech_machines::excavator;
use flatmech_models::four_bar;
use flatmech_tests::{Plain, Race, cycle_steps, figure, fixed_step};

/// `params` are a case's, from a share between 0 and 1. The cases are enough that waking a second core is a small part of the run.
fn report<M: Model>(name: &str, count: u32, is_fixed: bool, params: impl Fn(f64) -> M::Params) {
    // Neighbours differ widely, so that they do not all need the same iterations.
    let cases =
        || Vec::from_iter((0..count).map(|index| Plain::<M>(params(f64::from(index * 37 % count) / f64::from(count)))));
    let start = |params| {
        let sim = Simulation::<M>::new(params).expect("the model starts");
        if is_fixed { fixed_step(sim) } else { sim }
    };
    let usual = start(Default::default());
    let (steps, duration) = (cycle_steps(&usual), usual.cycle_duration().expect("the model has a cycle"));
    let batch = Batch::new(duration).every(duration).settings(usual.settings()).following_cycle();
    let alone = || {
        for mut sim in cases().into_iter().map(|case| start(case.0)) {
            (0..steps).try_for_each(|_| sim.step_cycle()).expect("the cycle succeeds");
            std::hint::black_box(&sim);
        }
    };
    let on_threads = |threads| {
        let (pool, cases) =
            (rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start"), &cases);
        move || {
            let mut cases = cases();
            assert!(pool.install(|| batch.run(&mut cases)).iter().all(Result::is_ok));
        }
    };
    let steps = steps * u64::from(count);
    let [scalar, one, two] =
        Race::default().job(steps, alone).job(steps, on_threads(1)).job(steps, on_threads(2)).run();
    let name = format!("{name}, {}", if is_fixed { "fixed step" } else { "error control" });
    figure(&format!("{name}, scalar step"), scalar, "µs");
    figure(&format!("{name}, lanes against that"), scalar / one, "times");
    figure(&format!("{name}, two threads against one"), one / two, "times");
}

fn main() {
    figure("batch, lanes", flatmech::__private::lanes::WIDTH as f64, "");
    for is_fixed in [true, false] {
        report::<four_bar::Model>("four-bar", 128, is_fixed, |share| four_bar::Params {
            pump_pressure: 5e6 + 5e6 * share,
            ..Default::default()
        });
        report::<excavator::Model>("excavator", 16, is_fixed, |share| excavator::Params {
            soil_density: 1200.0 + 800.0 * share,
            ..Default::default()
        });
    }
}
