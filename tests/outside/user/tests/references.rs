//! Both examples against their references, on both solvers, within twice a plain trapezoidal solver's errors.

use flatmech::{Model, Simulation, Solver, generic};

fn meet<S: Solver>(mut sim: Simulation<S>, reference: &str, step: f64, [angle, pressure, work]: [f64; 3]) {
    let mut settings = sim.settings();
    settings.step = step;
    sim.set_settings(settings).unwrap();
    let mut lines = reference.lines();
    let names: Vec<&str> = lines.next().unwrap().split(',').collect();
    for line in lines {
        let row: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        while sim.time() < row[0] - step / 2.0 {
            sim.step_cycle().unwrap();
        }
        for (name, expected) in names.iter().zip(&row) {
            let limit = match *name {
                "angle" => angle,
                "p1" | "p2" | "p3" => pressure,
                "work" => work,
                _ => continue,
            };
            assert!((sim.output(name).unwrap() - expected).abs() <= limit, "{name} in {sim:?}");
        }
    }
}

fn on_both_solvers<M: Model>(reference: &str, at_1_ms: [f64; 3]) {
    for (step, limits) in [(1e-3, at_1_ms), (1e-4, [1e-6, 1500.0, 0.006])] {
        meet(Simulation::<M>::new(M::Params::default()).unwrap(), reference, step, limits);
        meet(generic::Model::of::<M>().start(&[]).unwrap(), reference, step, limits);
    }
}

#[test]
fn four_bar() {
    on_both_solvers::<user::four_bar::Model>(
        include_str!("../../../data/four_bar_brown_mcphee.csv"),
        [8e-5, 1.5e5, 0.42],
    );
}

#[test]
fn crane() {
    on_both_solvers::<user::crane::Model>(include_str!("../../../data/crane.csv"), [2e-6, 100.0, 0.04]);
}

#[test]
fn the_generated_code_can_be_read_and_compared() {
    assert!(flatmech::generated_code::<user::crane::Model>().contains("pub payload_mass: f64"));
    assert!(
        flatmech::compare::<user::four_bar::Model>(user::four_bar::Params::default()).unwrap().largest_difference
            < 1e-5
    );
}

#[test]
fn the_command_line_runs_the_cycle() {
    let output =
        std::process::Command::new(env!("CARGO_BIN_EXE_user")).args(["--every", "1s", "--out", "-"]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 11);
}
