//! Problems that were posed elsewhere, and loops under hard use.

use flatmech::{ErrorKind, Model, Simulation, generic};
use flatmech_models::{bricard, crane_hanging_load, double_four_bar, flyball};
use flatmech_tests::{Reference, Strict, assert_close, shared, start};

#[track_caller]
fn within<M: Model>(reference: &Reference, step: f64, outputs: &[&str], limit: f64) {
    let generated = reference.errors(&mut Simulation::<M>::new(M::Params::default()).unwrap(), step, |_| {});
    let generic = reference.errors(&mut generic::Model::of::<M>().start(&[]).unwrap(), step, |_| {});
    println!("{generated:?}\n{generic:?}");
    assert!(outputs.iter().all(|&output| generated[output] < limit && generic[output] < limit));
}

#[test]
fn bricards_mechanism() {
    within::<bricard::Model>(&Reference::load("bricard_computed"), 1e-3, &["x", "y", "z"], 5e-6);
}

#[test]
fn the_flyball_governor() {
    within::<flyball::Model>(&Reference::load("flyball_computed"), 1e-4, &["s"], 5e-6);
}

#[test]
fn the_crane_with_a_hanging_load_follows_its_published_manoeuvre() {
    let Some(file) = shared("benchmarks/crane_M1_published.csv") else { return };
    let columns = [("t", "t"), ("pos_5", "load_x"), ("pos_6", "load_y"), ("pos_7", "length")];
    within::<crane_hanging_load::Model>(
        &Reference::published(&file, &columns),
        1e-4,
        &["length", "load_x", "load_y"],
        1e-5,
    );
}

#[test]
fn the_crane_with_a_hanging_load_starts_in_its_published_balance() {
    let sim = Simulation::<crane_hanging_load::Model>::new(Default::default()).unwrap();
    assert_close(sim.params().neutral, 0.454_345_59, 1e-8);
    assert_close(sim.outputs().p1, 3_170_846.2, 0.1);
}

#[test]
fn the_double_four_bar_keeps_its_branch_through_ten_singular_poses() {
    within::<double_four_bar::Model>(&Reference::load("double_fourbar_computed"), 1e-3, &["x", "y"], 1e-4);
    let mut sim = Simulation::<double_four_bar::Model>::new(Default::default()).unwrap();
    let (mut crossings, mut height, mut loss) = (0, 1.0, 0.0_f64);
    for _ in 0..10_000 {
        sim.step().unwrap();
        crossings += u32::from(sim.outputs().y * height < 0.0);
        (height, loss) = (sim.outputs().y, loss.strict_max((sim.outputs().total_energy - 35.835).abs()));
    }
    println!("energy error {loss} J");
    assert!(crossings == 10 && loss < 0.01);
}

#[test]
fn other_methods_stop_at_the_first_singular_pose_and_name_the_one_that_passes() {
    let methods = ["double_step", "penalty", "iterated_penalty", "lagrange_multipliers"].map(str::to_owned);
    let explicit = methods[1..].iter().map(|method| format!("{method}, integrator: rk4")).collect::<Vec<_>>();
    for method in methods.iter().chain(&explicit) {
        let model =
            generic::Model::of::<double_four_bar::Model>().with(&format!("solver {{ method: {method} }};")).unwrap();
        let error = model.start(&[]).unwrap().advance(10.0).unwrap_err();
        assert!(
            error.kind() == ErrorKind::UnsuitableMethod && error.to_string().contains("augmented_lagrangian"),
            "{method}: {error}"
        );
        assert_close(error.time(), 0.714_355, 0.005);
    }
}

#[test]
fn redundant_constraints_are_dropped_or_refused_by_name() {
    let with =
        |fields| generic::Model::of::<bricard::Model>().with(&format!("solver {{ {fields} }};")).unwrap().start(&[]);
    for fields in ["method: double_step", "method: penalty, integrator: rk4", "method: iterated_penalty"] {
        let errors = Reference::load("bricard_computed").errors(&mut with(fields).unwrap(), 1e-3, |_| {});
        assert!(errors["x"].strict_max(errors["z"]) < 1e-5, "{fields}: {errors:?}");
    }
    let error = with("method: lagrange_multipliers").unwrap_err();
    assert_eq!((error.kind(), error.name()), (ErrorKind::UnsuitableMethod, "closure"));
}

flatmech::mechanism! {
    mod slider_crank {
        param speed = 50 [rad/s];
        gravity [0, -9.81] [m/s^2];
        body crank = beam { mass: 2 kg, length: 0.2 m };
        body rod = beam { mass: 1 kg, length: 0.6 m };
        body piston = rigid { mass: 3 kg };
        joint shaft = revolute(ground, crank);
        joint big_end = revolute(crank.tip, rod);
        joint bore = prismatic(ground, piston) { guess: 0.8 m };
        cut pin = revolute(rod.tip, piston);
        drive shaft = speed * time;
        output travel = bore.position;
    }
}

#[test]
fn a_fast_crank_keeps_its_loop_closed_for_a_minute() {
    let mut sim = Simulation::<slider_crank::Model>::new(Default::default()).unwrap();
    for _ in 0..60_000 {
        sim.step().unwrap();
        let (sin, cos) = (50.0 * sim.time()).sin_cos();
        assert_close(sim.outputs().travel, 0.2 * cos + (0.36 - 0.04 * sin * sin).sqrt(), 1e-9);
        assert!(sim.loop_gap() < 1e-9);
    }
}

fn parallelogram(load: &str, link: &str, method: &str) -> String {
    format!(
        "gravity [0, -9.81] [m/s^2];
         body left = beam {{ mass: {link}, length: 1 m }};
         body right = beam {{ mass: {link}, length: 1 m }};
         body load = rigid {{ mass: {load}, center: [1, 0] m }};
         joint a = revolute(ground, left) {{ start: -60 deg }};
         joint b = revolute(left.tip, load) {{ guess: 60 deg }};
         joint c = revolute(ground.at([2, 0] m), right) {{ guess: -60 deg }};
         cut d = revolute(right.tip, load.at([2, 0] m));
         solver {{ method: {method} }};"
    )
}

#[test]
fn a_light_link_carries_ten_tonnes_and_grams_need_no_tuning_either() {
    for (load, link) in [("10 t", "1 kg"), ("100 t", "1 kg"), ("2 g", "1 g")] {
        let mut sim = start(&parallelogram(load, link, "augmented_lagrangian"));
        let energy = sim.energy().potential.abs();
        for _ in 0..10_000 {
            sim.step().unwrap();
            assert!(sim.loop_gap() < 1e-9 && sim.energy().drift.abs() < 1e-5 * energy, "{load}: {:?}", sim.energy());
        }
    }
}

#[test]
fn double_step_repartitions_as_a_free_crank_turns() {
    // Each of the rod's angle and the piston's travel stops twice in a turn, so no one choice serves.
    let text = "body crank = rigid { mass: 1 kg, inertia: 0.5 [kg*m^2] };
        body rod = beam { mass: 1 kg, length: 0.3 m };
        body piston = rigid { mass: 3 kg };
        joint shaft = revolute(ground, crank) { start: 0 deg, speed: 20 [rad/s] };
        joint big_end = revolute(crank.at([0.25, 0] m), rod);
        joint bore = prismatic(ground, piston) { guess: 0.55 m };
        cut pin = revolute(rod.tip, piston);
        output angle = shaft.position;
        solver { step: 0.1 ms, method: METHOD };";
    let [mut partitioned, mut whole] =
        ["double_step", "augmented_lagrangian"].map(|method| start(&text.replace("METHOD", method)));
    let energy = partitioned.energy().kinetic;
    for _ in 0..10_000 {
        partitioned.step().and(whole.step()).unwrap();
        assert!(partitioned.loop_gap() < 1e-12 && partitioned.energy().drift.abs() < 1e-4 * energy);
    }
    assert!(partitioned.output("angle").unwrap() > 15.0);
    assert_close(partitioned.output("angle").unwrap(), whole.output("angle").unwrap(), 1e-3);
}
