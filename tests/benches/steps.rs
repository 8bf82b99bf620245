//! The time of a step: generated against generic, and how evenly the generated step takes it.

use flatmech::__private::Differenced;
use flatmech::{Model, Simulation, Solver, generic};
use flatmech_models as shipped;
use flatmech_tests::{Race, StepTimes, cycle_steps, figure, fixed_step};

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
    // The peers and the papers take a fixed step.
    let (ours, theirs) = (|| fixed_step(generated::<M>()), || fixed_step(interpreted::<M>()));
    let differenced = fixed_step(Differenced::<M>::start(Default::default()).expect("the model starts"));
    let race = Race::default().cycle(theirs()).cycle(differenced).cycle(reusing(ours(), false));
    let race = race.cycle(reusing(theirs(), true)).cycle(ours());
    let [generic, differenced, each_step, reused, full, controlled] = race.cycle(generated::<M>()).run();
    figure("four-bar, generated, with error control", controlled, "µs");
    figure("four-bar, generic solver", generic, "µs");
    figure("four-bar, generic solver, reusing tangents", reused, "µs");
    figure("four-bar, generated residual with forward differences", differenced, "µs");
    figure("four-bar, generated, a new tangent in each step", each_step, "µs");
    figure("four-bar, generated", full, "µs");
    figure("four-bar, generic over generated, on defaults", generic / full, "times");
    figure("four-bar, generic over generated, both reusing tangents", reused / full, "times");
    figure("four-bar, generic over generated, neither reusing tangents", generic / each_step, "times");
}

/// A tight tolerance splits nearly every step. Its substeps are held against as many whole steps.
fn substeps() {
    let with = |step: f64, tolerance: f64| {
        let mut sim = generated::<shipped::four_bar::Model>();
        let mut settings = sim.settings();
        (settings.step, settings.tolerance) = (step, Some(tolerance));
        sim.set_settings(settings).expect("the settings are valid");
        sim
    };
    let cycle = |mut sim: Simulation<_>| {
        (0..cycle_steps(&sim)).try_for_each(|_| sim.step_cycle()).expect("the cycle succeeds");
        sim.statistics().steps + sim.statistics().splits + sim.statistics().rejections
    };
    let split = with(1e-2, 1e-6);
    let attempts = cycle(split.clone());
    let whole = with(split.cycle_duration().expect("it has a cycle") / attempts as f64, 0.1);
    let [substep, step] = Race::default().job(attempts, || _ = cycle(split.clone())).cycle(whole).run();
    figure("four-bar, a substep over a whole step of its length", substep / step, "times");
}

/// The 99.9th percentile of the step's time over its median, without the clock's own cost; the worst step, if each
/// counts with its quickest run; and the worst as it was timed.
fn unevenness<M: Model>() -> [f64; 3] {
    let (start, mut times, mut idle) = (generated::<M>(), StepTimes::default(), StepTimes::default());
    for _ in 0..StepTimes::RUNS {
        let mut sim = start.clone();
        for index in 0..cycle_steps(&start) as usize {
            times.time(index, || sim.step_cycle().expect("the cycle succeeds"));
            idle.time(index, || ());
        }
    }
    let ([_, worst, as_timed], clock) = (times.summary(|_| true), idle.quantile(0.0));
    [(times.quantile(0.999) - clock) / (times.quantile(0.5) - clock), worst, as_timed]
}

fn row<M: Model>(name: &str) {
    let race = Race::default().cycle(generated::<M>()).cycle(interpreted::<M>());
    let [ours, generic, reused] = race.cycle(reusing(interpreted::<M>(), true)).run();
    let ([spread, worst, as_timed], [fair, on_defaults]) = (unevenness::<M>(), [reused / ours, generic / ours]);
    println!(
        "| `{name}` | {ours:.3} | {fair:.0} | {generic:.2} | {on_defaults:.0} | {spread:.1} | {worst:.1} | {as_timed:.1} |"
    );
}

macro_rules! rows {
    ($($source:ident: $($name:ident)*;)*) => { $($(row::<$source::$name::Model>(stringify!($name));)*)* };
}

fn main() {
    four_bar();
    substeps();
    if std::env::args().any(|argument| argument == "four_bar") {
        return;
    }
    println!(
        "\n| Model | Generated, µs | Ratio, both reusing Jacobians | Generic by default, µs | Ratio to that \
         | 99.9th percentile / median, best of five | Worst, best of five, µs | Worst as timed, µs |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    rows! {
        shipped: four_bar four_bar_bengisu_akay four_bar_lugre four_bar_modified_lugre boom_linkage quick_return estimator_four_bar
            crane crane_hanging_load double_four_bar bricard flyball;
        flatmech_machines: excavator log_crane telehandler;
    }
}
