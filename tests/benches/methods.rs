//! The papers' comparison: iterations, time, loop gap and energy drift, by method and by friction law.

#[path = "../common/variants.rs"]
mod variants;

use flatmech::{Model, Simulation};
use flatmech_models as shipped;
use flatmech_tests::{Race, Strict, cycle_steps};

fn row<M: Model>(case: &str, method: &str, damping: f64) {
    let mut start = Simulation::<M>::new(M::Params::default()).expect("the model starts");
    let mut settings = start.settings();
    settings.damping = damping;
    start.set_settings(settings).expect("the settings are valid");
    let (mut sim, mut gap, mut drift, mut work) = (start.clone(), 0.0_f64, 0.0_f64, [0.0_f64; 2]);
    for _ in 0..cycle_steps(&start) {
        sim.step_cycle().expect("the cycle succeeds");
        let energy = sim.energy();
        (gap, drift, work) = (
            gap.strict_max(sim.loop_gap()),
            drift.strict_max(energy.drift.abs()),
            [work[0].strict_min(energy.work), work[1].strict_max(energy.work)],
        );
    }
    let (statistics, [time]) = (sim.statistics(), Race::default().cycle(start).run());
    let (iterations, most, cycle) =
        (statistics.mean_iterations(), statistics.most_iterations, time * statistics.steps as f64 / 1e3);
    // The papers quote the four-bar's least work, and the others' greatest.
    let quoted = if case.starts_with("Four-bar") { work[0] } else { work[1] };
    let share = 100.0 * drift / quoted.abs();
    println!("| {case} | {method} | {iterations:.2} | {most} | {cycle:.2} | {gap:.0e} | {quoted:.2} | {share:.4} |");
}

macro_rules! rows {
    ($($case:literal: $($source:ident::$model:ident $method:literal $($damping:literal)?),*;)*) => {
        $($(row::<$source::$model::Model>($case, $method, 0.0 $(+ $damping)?);)*)*
    };
}

fn main() {
    println!("| Case | Method | Iterations | At most | Cycle, ms | Gap, m | Work, J | Drift, % |");
    println!("|---|---|---|---|---|---|---|---|");
    rows! {
        "Boom linkage": shipped::boom_linkage "`augmented_lagrangian`", variants::boom_linkage_double_step "`double_step`";
        "Quick return": shipped::quick_return "`augmented_lagrangian`", variants::quick_return_double_step "`double_step`";
        "Four-bar, Brown-McPhee":
            shipped::four_bar "`augmented_lagrangian`",
            shipped::four_bar "the same, `damping: 0.2`" 0.2,
            variants::four_bar_double_step "`double_step`",
            variants::four_bar_penalty "`penalty`",
            variants::four_bar_iterated_penalty "`iterated_penalty`",
            variants::four_bar_lagrange "`lagrange_multipliers`",
            variants::four_bar_rk4 "`iterated_penalty`, `rk4` at 0.02 ms";
        "Four-bar, Bengisu-Akay":
            shipped::four_bar_bengisu_akay "`augmented_lagrangian`", variants::bengisu_akay_double_step "`double_step`";
        "Four-bar, LuGre": shipped::four_bar_lugre "`augmented_lagrangian`", variants::lugre_double_step "`double_step`";
        "Four-bar, modified LuGre":
            shipped::four_bar_modified_lugre "`augmented_lagrangian`", variants::modified_lugre_double_step "`double_step`";
        "Crane at 10 ms":
            shipped::crane "unified", variants::crane_euler "50 Euler substeps", variants::crane_substeps "4 trapezoidal substeps";
    }
}
