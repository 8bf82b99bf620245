//! Cases in lanes against the scalar step, and two threads against one.

use flatmech::Simulation;
use flatmech::batch::{Batch, Case};
use flatmech_models::four_bar::{Model, Params};
use flatmech_tests::{Race, figure};

/// Enough that waking a second core is a small part of the run.
const CASES: u32 = 512;
const STEPS: u64 = 9000;

struct Pump(f64);

impl Case<Model> for Pump {
    fn params(&self) -> Params {
        Params { pump_pressure: self.0, ..Default::default() }
    }
}

fn cases() -> Vec<Pump> {
    // Neighbours differ widely, so that they do not all need the same iterations.
    (0..CASES).map(|index| Pump(5e6 + 5e6 * f64::from(index * 37 % CASES) / f64::from(CASES))).collect()
}

fn on_threads(threads: usize) -> impl FnMut() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
    move || {
        assert!(
            pool.install(|| Batch::new(9.0).every(9.0).following_cycle().run(&mut cases())).iter().all(Result::is_ok)
        )
    }
}

fn main() {
    let alone = || {
        for case in cases() {
            let mut sim = Simulation::<Model>::new(case.params()).expect("the model starts");
            (0..STEPS).try_for_each(|_| sim.step_cycle()).expect("the cycle succeeds");
            std::hint::black_box(&sim);
        }
    };
    let steps = STEPS * u64::from(CASES);
    let [scalar, one, two] =
        Race::default().job(steps, alone).job(steps, on_threads(1)).job(steps, on_threads(2)).run();
    figure("batch, lanes", flatmech::__private::lanes::WIDTH as f64, "");
    figure("batch, scalar step with its share of the start", scalar, "µs");
    figure("batch, step of one case on one thread", one, "µs");
    figure("batch, against the scalar step", scalar / one, "times");
    figure("batch, two threads against one", one / two, "times");
}
