//! The time of a step: generated against generic, and how evenly the generated step takes it.

use std::time::Instant;

use flatmech::__private::Differenced;
use flatmech::{Model, Simulation, Solver, generic};
use flatmech_models as shipped;
use flatmech_tests::{Race, cycle_steps, figure};

fn generated<M: Model>() -> Simulation<M> {
    Simulation::new(M::Params::default()).expect("the model starts")
}

fn interpreted<M: Model>() -> Simulation<generic::Model> {
    generic::Model::of::<M>().start(&[]).expect("the model starts")
}

fn reusing<S: Solver>(mut sim: Simulation<S>, reuse: bool) -> Simulation<S> {
    let mut settings = sim.settings();
    settings.reuse_tangent = reuse;
    sim.set_settings(settings).expect("the settings are valid");
    sim
}

fn four_bar() {
    type M = shipped::four_bar::Model;
    let differenced = Differenced::<M>::start(Default::default()).expect("the model starts");
    let race = Race::default().cycle(interpreted::<M>()).cycle(differenced).cycle(reusing(generated::<M>(), false));
    let [generic, differenced, each_step, full] = race.cycle(generated::<M>()).run();
    figure("four-bar, generic solver", generic, "µs");
    figure("four-bar, generated residual with forward differences", differenced, "µs");
    figure("four-bar, generated, a new tangent in each step", each_step, "µs");
    figure("four-bar, generated", full, "µs");
    figure("four-bar, generic over generated", generic / full, "times");
}

/// The 99.9th percentile of the step's time over its median. Each step counts with its quickest of
/// several runs, which leaves out the system's interruptions, and without the clock's own cost.
fn unevenness<M: Model>() -> f64 {
    let start = generated::<M>();
    let (mut times, mut clock) = (vec![f64::INFINITY; cycle_steps(&start) as usize], f64::INFINITY);
    for _ in 0..10 {
        let mut sim = start.clone();
        for time in &mut times {
            let began = Instant::now();
            sim.step_cycle().expect("the cycle succeeds");
            *time = time.min(began.elapsed().as_secs_f64());
            clock = clock.min(Instant::now().elapsed().as_secs_f64());
        }
    }
    times.sort_by(f64::total_cmp);
    (times[times.len() * 999 / 1000] - clock) / (times[times.len() / 2] - clock)
}

fn row<M: Model>(name: &str) {
    let race = Race::default().cycle(generated::<M>()).cycle(interpreted::<M>());
    let [ours, generic, reused] = race.cycle(reusing(interpreted::<M>(), true)).run();
    println!(
        "| `{name}` | {ours:.3} | {generic:.2} | {:.0} | {:.0} | {:.1} |",
        generic / ours,
        reused / ours,
        unevenness::<M>()
    );
}

macro_rules! rows {
    ($($source:ident: $($name:ident)*;)*) => { $($(row::<$source::$name::Model>(stringify!($name));)*)* };
}

fn main() {
    four_bar();
    if std::env::args().any(|argument| argument == "four_bar") {
        return;
    }
    println!(
        "\n| Model | Generated, µs | Generic, µs | Ratio | Ratio if generic reuses tangents | 99.9th percentile / median |"
    );
    println!("|---|---|---|---|---|---|");
    rows! {
        shipped: four_bar four_bar_bengisu_akay four_bar_lugre four_bar_modified_lugre boom_linkage quick_return estimator_four_bar
            crane crane_hanging_load double_four_bar bricard flyball;
        flatmech_machines: excavator log_crane;
    }
}
