//! The papers' cases against references computed by another method, under every formulation.

use flatmech::{ErrorKind, Model, Simulation, Solver, generic};
use flatmech_models as shipped;
use flatmech_tests::{Reference, Strict, assert_close, fixed_step};

/// Angle, pressure and work: twice what a plain trapezoidal solver reaches.
type Limits = [f64; 3];
const AT_1_MS: Limits = [8e-5, 1.5e5, 0.42];
const CRANE_AT_1_MS: Limits = [2e-6, 100.0, 0.04];
const AT_100_US: Limits = [1e-6, 1500.0, 0.006];

#[derive(Debug, Default)]
struct Outcome {
    errors: Limits,
    least_work: f64,
    largest_work: f64,
    gap: f64,
    drift: f64,
}

fn generated<M: Model>() -> Simulation<M> {
    fixed_step(Simulation::new(M::Params::default()).unwrap())
}

fn interpreted<M: Model>() -> Simulation<generic::Model> {
    fixed_step(generic::Model::of::<M>().start(&[]).unwrap())
}

/// A shipped model under another method, as machine code and on the generic solver.
fn variant<M: Model>(fields: &str) -> [Simulation<generic::Model>; 2] {
    let model = generic::Model::of::<M>().with(&format!("solver {{ {fields} }};")).unwrap();
    [model.compiled().unwrap(), model].map(|model| fixed_step(model.start(&[]).unwrap()))
}

const RK4: &str = "method: iterated_penalty, integrator: rk4, step: 0.02 ms";
const EULER: &str = "hydraulics: euler, substeps: 50";

#[track_caller]
fn meet<S: Solver>(sim: &mut Simulation<S>, reference: &str, step: f64, limits: Limits) -> Outcome {
    let mut outcome = Outcome::default();
    let errors = Reference::load(reference).errors(sim, step, |sim| {
        let energy = sim.energy();
        outcome.least_work = outcome.least_work.strict_min(energy.work);
        outcome.largest_work = outcome.largest_work.strict_max(energy.work.abs());
        outcome.gap = outcome.gap.strict_max(sim.loop_gap());
        outcome.drift = outcome.drift.strict_max(energy.drift.abs());
    });
    let pressure = errors["p1"].strict_max(errors["p2"]).strict_max(errors.get("p3").copied().unwrap_or(0.0));
    outcome.errors = [errors["angle"], pressure, errors["work"]];
    println!("{sim:?} at {step} s: {outcome:?}, {:?}", sim.statistics());
    assert!(outcome.errors.iter().zip(limits).all(|(error, limit)| *error <= limit), "{sim:?}: {outcome:?}");
    outcome
}

/// `drift` is half of the papers' share of the largest work.
fn paper_case<Default: Model>(reference: &str, coarse: Limits, drift: f64) {
    let check = |outcome: Outcome, gap: f64| {
        assert!(outcome.gap < gap && outcome.drift < drift * outcome.largest_work, "{outcome:?}");
    };
    let [double_step, mut generic_double_step] = variant::<Default>("method: double_step");
    for (step, limits) in [(1e-3, coarse), (1e-4, AT_100_US)] {
        check(meet(&mut generated::<Default>(), reference, step, limits), 1e-9);
        check(meet(&mut double_step.clone(), reference, step, limits), 1e-12);
    }
    // Error control, which is the default, does no worse.
    check(
        meet(&mut Simulation::<Default>::new(<Default as Model>::Params::default()).unwrap(), reference, 1e-3, coarse),
        1e-9,
    );
    check(meet(&mut interpreted::<Default>(), reference, 1e-3, coarse), 1e-9);
    check(meet(&mut generic_double_step, reference, 1e-3, coarse), 1e-12);
}

macro_rules! paper_cases {
    ($($name:ident: $model:ident, $limits:ident, $drift:expr;)*) => {$(
        #[test]
        fn $name() {
            paper_case::<shipped::$model::Model>(stringify!($name), $limits, $drift / 100.0 / 2.0);
        }
    )*};
}

paper_cases! {
    four_bar_brown_mcphee: four_bar, AT_1_MS, 0.37;
    four_bar_bengisu_akay: four_bar_bengisu_akay, AT_1_MS, 0.37;
    four_bar_lugre: four_bar_lugre, AT_1_MS, 0.37;
    four_bar_modified_lugre: four_bar_modified_lugre, AT_1_MS, 0.37;
    boom_linkage: boom_linkage, AT_1_MS, 0.09;
    quick_return: quick_return, AT_1_MS, 0.06;
    estimator_four_bar: estimator_four_bar, AT_1_MS, 0.37;
    crane: crane, CRANE_AT_1_MS, 0.1;
}

#[test]
fn the_four_bar_does_the_papers_work_in_few_iterations() {
    let mut sim = generated::<shipped::four_bar::Model>();
    assert_close(sim.outputs().force, -386.00, 0.01);
    let outcome = meet(&mut sim, "four_bar_brown_mcphee", 1e-3, AT_1_MS);
    assert_close(outcome.least_work, -120.99, 0.1);
    assert!(sim.statistics().mean_iterations() <= 1.6 && outcome.gap < 1e-9);
}

#[test]
fn the_lugre_laws_converge_without_splitting_a_step() {
    let (mut plain, mut modified) =
        (generated::<shipped::four_bar_lugre::Model>(), generated::<shipped::four_bar_modified_lugre::Model>());
    meet(&mut plain, "four_bar_lugre", 1e-3, AT_1_MS);
    meet(&mut modified, "four_bar_modified_lugre", 1e-3, AT_1_MS);
    assert_eq!(plain.statistics().recoveries + modified.statistics().recoveries, 0);
}

/// The angle's error must fall a hundredfold when the step falls tenfold.
fn second_order<S: Solver>(start: &Simulation<S>, reference: &str, coarse: Limits) {
    let [coarse, fine] = [(1e-3, coarse), (1e-4, AT_100_US)]
        .map(|(step, limits)| meet(&mut start.clone(), reference, step, limits).errors[0]);
    assert_close((coarse / fine).log10(), 2.0, 0.2);
}

#[test]
fn the_error_falls_with_the_square_of_the_step() {
    second_order(&generated::<shipped::four_bar::Model>(), "four_bar_brown_mcphee", AT_1_MS);
    second_order(&interpreted::<shipped::four_bar::Model>(), "four_bar_brown_mcphee", AT_1_MS);
    second_order(&generated::<shipped::crane::Model>(), "crane", CRANE_AT_1_MS);
    second_order(&interpreted::<shipped::crane::Model>(), "crane", CRANE_AT_1_MS);
}

fn damped<S: Solver>(mut sim: Simulation<S>, damping: f64) -> Simulation<S> {
    let mut settings = sim.settings();
    (settings.damping, settings.step) = (damping, 1e-3);
    sim.set_settings(settings).unwrap();
    sim
}

#[test]
fn numerical_damping_stays_second_order() {
    second_order(&damped(generated::<shipped::four_bar::Model>(), 0.3), "four_bar_brown_mcphee", AT_1_MS);
    let by_word =
        generic::Model::of::<shipped::four_bar::Model>().with("solver { integrator: generalized_alpha };").unwrap();
    let mut sim = by_word.start(&[]).unwrap();
    assert!(sim.settings().damping > 0.0);
    meet(&mut sim, "four_bar_brown_mcphee", 1e-3, AT_1_MS);
}

#[test]
fn numerical_damping_stops_stiff_oil_ringing() {
    // Ringing flips sign in each step, so it is a quarter of the second difference.
    let ringing = |damping| {
        let mut sim = damped(generated::<shipped::crane::Model>(), damping);
        let pressures: Vec<f64> = (0..6012).map(|_| sim.step_cycle().map(|()| sim.outputs().p1).unwrap()).collect();
        pressures[6005..].windows(3).map(|p| (p[0] - 2.0 * p[1] + p[2]).abs() / 4.0).fold(0.0, f64::strict_max)
    };
    let (plain, damped) = (ringing(0.0), ringing(0.8));
    assert!(plain > 1e3 && damped < plain / 10.0, "{plain} Pa against {damped} Pa");
}

#[test]
fn the_acceleration_level_forms_meet_the_reference() {
    for method in ["penalty", "iterated_penalty", "lagrange_multipliers"] {
        for mut sim in variant::<shipped::four_bar::Model>(&format!("method: {method}")) {
            assert!(meet(&mut sim, "four_bar_brown_mcphee", 1e-3, AT_1_MS).gap <= 1e-6);
        }
    }
}

#[test]
fn rk4_meets_the_reference_at_a_step_that_its_oil_allows() {
    meet(&mut variant::<shipped::four_bar::Model>(RK4)[0], "four_bar_brown_mcphee", 2e-5, AT_100_US);
}

/// The mechanism sees the pressures only at the ends of its step, and so misses how fast they follow a jump. That
/// error is of second order too. So it may reach the unified step's limits for four times the step in the angle,
/// and for twice the step in the pressures and the work.
fn multi_rate_crane(fields: &str) {
    let [angle, pressure, work] = CRANE_AT_1_MS;
    let limits = [16.0 * angle, 4.0 * pressure, 4.0 * work];
    let [mut compiled, mut generic] = variant::<shipped::crane::Model>(fields);
    meet(&mut generic, "crane", 1e-3, limits);
    meet(&mut compiled.clone(), "crane", 1e-3, limits);
    meet(&mut compiled, "crane", 2.5e-4, limits.map(|limit| limit / 16.0));
}

#[test]
fn multi_rate_hydraulics_keep_a_loop_closed() {
    let model =
        generic::Model::of::<shipped::four_bar::Model>().with("solver { hydraulics: trapezoidal, substeps: 4 };");
    assert!(meet(&mut model.unwrap().start(&[]).unwrap(), "four_bar_brown_mcphee", 1e-3, AT_1_MS).gap < 1e-9);
}

#[test]
fn multi_rate_hydraulics_meet_the_reference() {
    multi_rate_crane(EULER);
    multi_rate_crane("hydraulics: trapezoidal, substeps: 4");
    // One trapezoidal substep is the unified method, as Naya and others found.
    let single =
        generic::Model::of::<shipped::crane::Model>().with("solver { hydraulics: trapezoidal, substeps: 1 };").unwrap();
    meet(&mut single.start(&[]).unwrap(), "crane", 1e-3, CRANE_AT_1_MS);
}

fn refusal<S: Solver>(mut sim: Simulation<S>, step: f64) -> flatmech::Error {
    let mut settings = sim.settings();
    settings.step = step;
    sim.set_settings(settings).unwrap();
    (0..(9.0 / step) as usize).try_for_each(|_| sim.step_cycle()).unwrap_err()
}

#[test]
fn an_explicit_step_too_long_for_the_oil_says_so() {
    let ([rk4, _], [euler, _]) = (variant::<shipped::four_bar::Model>(RK4), variant::<shipped::crane::Model>(EULER));
    let rk4 = [1e-3, 2e-4].map(|step| refusal(rk4.clone(), step));
    let euler = [0.05, 0.02].map(|step| refusal(euler.clone(), step));
    for error in rk4.into_iter().chain(euler) {
        assert_eq!(error.kind(), ErrorKind::UnsuitableMethod, "{error}");
        assert!(
            error.to_string().contains("the pressure in") && error.to_string().contains("integrator: trapezoidal"),
            "{error}"
        );
    }
}

#[test]
fn real_time_mode_counts_the_steps_that_it_cuts_short() {
    let capped = |cap| {
        let mut sim = generated::<shipped::four_bar::Model>();
        let mut settings = sim.settings();
        settings.max_iterations = Some(cap);
        sim.set_settings(settings).unwrap();
        meet(&mut sim, "four_bar_brown_mcphee", 1e-3, AT_1_MS);
        sim.statistics()
    };
    let (tight, roomy) = (capped(2), capped(10));
    assert!(tight.most_iterations == 2 && tight.overruns > 0 && tight.overruns < tight.steps / 10, "{tight:?}");
    assert_eq!(roomy.overruns, 0);
}

flatmech::mechanism! {
    /// The four-bar in a plane that no axis of the ground lies in, turning about axes given askew.
    mod tilted {
        include "../models/mech/parts/paper_circuit.mech";
        let rated_flow = 24 [L/min];
        let base = ground.turned([1, 2, 3], 50 deg).at([0.3, -2, 1] m);
        gravity -9.81 [m/s^2] * base.y_axis;

        component link(from: frame) {
            param mass: kg;
            param length: m;
            body bar = beam { mass, length };
            // Both frames are turned alike, so the hinge is still about the plane's normal.
            let ends = |frame| frame.turned([1, 0, 0], 30 deg);
            let normal = [0, sin(30 deg), cos(30 deg)];
            let parent = ends(from);
            let child = ends(bar);
        }
        part crank = link(base) { mass: 16 kg, length: 2 m };
        part coupler = link(crank.bar.tip) { mass: 64 kg, length: 8 m };
        part rocker = link(coupler.bar.tip) { mass: 40 kg, length: 5 m };
        joint z1 = revolute(crank.parent, crank.child) { axis: crank.normal, start: 60 deg };
        joint z2 = revolute(coupler.parent, coupler.child) { axis: crank.normal, guess: -38 deg };
        joint z3 = revolute(rocker.parent, rocker.child) { axis: crank.normal, guess: -94 deg };
        cut closure = revolute(rocker.bar.tip, base.at([10, 0] m));

        axis ram = distance(base.at([-1, 0] m), crank.bar.at([1, 0] m));
        part lift = cylinder(ram, piston_side, rod_side) { bore: 80 mm, rod: 35 mm, stroke: 0.9 m, start: 0.45 m, wall_modulus: 31.5 GPa };
        part seal = brown_mcphee(ram) { coulomb, stiction, stribeck_speed, viscous };
        cycle { duration: 9 s, command: steps { 1 s => 10 V, 2.5 s => 0 V, 5 s => -10 V, 8 s => 0 V } };
    }
}

#[test]
fn a_tilted_plane_gives_the_same_numbers() {
    let (mut flat, mut tilted) = (generated::<shipped::four_bar::Model>(), generated::<tilted::Model>());
    let mut by_partition =
        generic::Model::of::<tilted::Model>().with("solver { method: double_step };").unwrap().start(&[]).unwrap();
    assert_eq!((tilted.structure().description.layout.constraints, tilted.structure().independent_constraints), (5, 2));
    for _ in 0..9000 {
        flat.step_cycle().and(tilted.step_cycle()).unwrap();
        let (ours, theirs) = (flat.outputs(), tilted.outputs());
        assert_close(theirs.angle, ours.angle, 1e-9);
        assert_close(theirs.p2, ours.p2, 1.0);
        assert_close(theirs.work, ours.work, 1e-5);
        assert!(tilted.loop_gap() < 1e-9);
    }
    assert!(meet(&mut by_partition, "four_bar_brown_mcphee", 1e-3, AT_1_MS).gap < 1e-12);
}
