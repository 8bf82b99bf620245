//! A whole implicit step of a 35-coordinate tree, and of one with ten times the branches.

use flatmech::{Model, Simulation, generic};
use flatmech_codegen::KernelKind;
use flatmech_tests::{Race, figure};

flatmech::mechanism! {
    mod tree { include "benches/tree.mech"; let branches = 7; }
    mod large_tree { include "benches/tree.mech"; let branches = 70; }
}

fn start<M: Model>(reuse_tangent: bool) -> Simulation<M> {
    let mut sim = Simulation::<M>::new(M::Params::default()).expect("the model starts");
    let mut settings = sim.settings();
    settings.reuse_tangent = reuse_tangent;
    // The peer takes a fixed step.
    settings.tolerance = None;
    sim.set_settings(settings).expect("the settings are valid");
    sim
}

fn operations<M: Model>() -> f64 {
    let plan = flatmech_codegen::Plan::new(generic::Model::of::<M>().checked()).expect("it has been compiled");
    [KernelKind::Approximate, KernelKind::Factor, KernelKind::Solve]
        .map(|kernel| plan.operations(kernel))
        .iter()
        .sum::<usize>() as f64
}

fn main() {
    let race = Race::default().cycle(start::<tree::Model>(true)).cycle(start::<tree::Model>(false));
    let [small, each_step, large] = race.cycle(start::<large_tree::Model>(true)).run();
    figure("tree, step", small, "µs");
    figure("tree, step with a new tangent in each", each_step, "µs");
    figure("tree, operations in a Newton iteration", operations::<tree::Model>(), "");
    figure(
        "large tree over tree, operations",
        operations::<large_tree::Model>() / operations::<tree::Model>(),
        "times",
    );
    figure("large tree over tree, step", large / small, "times");
}
