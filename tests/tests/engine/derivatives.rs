//! Linearisation against closed forms, and sensitivities against central differences.

use std::f64::consts::{PI, TAU};

use flatmech::{Simulation, generic};
use flatmech_models::{crane, estimator_four_bar};
use flatmech_tests::{Strict, assert_close, start};

#[test]
fn a_damped_spring_has_its_textbook_matrices() {
    let linear = start(
        "input push = 0 N; body cart = rigid { mass: 2 kg }; joint rail = prismatic(ground, cart);
         force rail = push - 50 [N/m] * rail.position - 4 [N*s/m] * rail.speed;
         output x = rail.position; output shaken = rail.acceleration;",
    );
    let linear = linear.linearize().unwrap();
    assert_eq!(linear.states, ["rail.position", "rail.speed"]);
    assert_eq!((linear.a, linear.b), (vec![vec![0.0, 1.0], vec![-25.0, -2.0]], vec![vec![0.0], vec![0.5]]));
    assert_eq!((linear.c, linear.d), (vec![vec![1.0, 0.0], vec![-25.0, -2.0]], vec![vec![0.0], vec![0.5]]));
    assert_eq!(linear.modes.len(), 1);
    assert_close(linear.modes[0].frequency, 5.0 / TAU, 1e-12);
    assert_close(linear.modes[0].damping, 0.2, 1e-12);
}

#[test]
fn a_blocked_cylinder_rings_at_its_hydraulic_frequency() {
    let linear = start(
        "body load = rigid { mass: 500 kg }; joint rail = prismatic(ground, load);
         fluid { density: 850 [kg/m^3], bulk_modulus: 1400 MPa };
         volume a { start: 75 bar }; volume b { start: 100 bar };
         part ram = cylinder(rail, a, b) { bore: 80 mm, rod: 40 mm, stroke: 1 m, start: 0.3 m };",
    );
    let modes = linear.linearize().unwrap().modes;
    let stiffness = 1400e6 * PI / 4.0 * (0.0064 / 0.3 + 0.0048 / 0.7);
    // Each volume also holds a film of 1 µL.
    assert_eq!(modes.iter().map(|mode| mode.frequency == 0.0).collect::<Vec<_>>(), [true, true, false]);
    assert_close(modes[2].frequency, (stiffness / 500.0).sqrt() / TAU, 1e-4);
    assert_eq!(modes[2].damping, 0.0);
}

#[test]
fn a_hanging_parallelogram_swings_as_one_pendulum_even_with_a_redundant_cut() {
    let text = "gravity [0, -9.81] [m/s^2];
        body left = beam { mass: 3 kg, length: 2 m }; body bar = beam { mass: 5 kg, length: 1 m };
        body right = beam { mass: 3 kg, length: 2 m };
        joint a = revolute(ground, left) { start: -90 deg };
        joint b = revolute(left.tip, bar) { guess: 85 deg };
        joint c = revolute(bar.tip, right) { guess: 85 deg };
        cut d = revolute(right.tip, ground.at([1, 0] m));";
    for more in ["", "cut e = revolute(right.tip, ground.at([1, 0] m));"] {
        let linear = start(&format!("{text} {more}")).linearize().unwrap();
        assert_eq!(linear.states, ["a.position", "a.speed"]);
        assert_close(linear.a[1][0], -9.81 * (2.0 * 3.0 * 1.0 + 5.0 * 2.0) / (2.0 * 3.0 * 4.0 / 3.0 + 5.0 * 4.0), 1e-7);
    }
}

#[test]
fn a_body_spun_about_its_middle_axis_is_unstable_at_eulers_rate() {
    let linear = start(
        "body top = rigid { mass: 1 kg, inertia: [2, 3, 4] [kg*m^2] };
         joint ball = spherical(ground, top) { speed: [0, 5, 0] [rad/s] };",
    );
    let linear = linear.linearize().unwrap();
    assert_eq!(linear.states[..3], ["ball.position.x", "ball.position.y", "ball.position.z"]);
    assert_close(
        linear.modes.iter().map(|mode| mode.real).fold(0.0, f64::strict_max),
        5.0 * (1.0_f64 / 8.0).sqrt(),
        1e-9,
    );
    assert_close(linear.modes.last().unwrap().imaginary, 5.0, 1e-9);
}

#[test]
fn the_cranes_linear_model_predicts_its_answer_to_a_small_command() {
    let mut sim = Simulation::<crane::Model>::new(crane::Params::default()).unwrap();
    let (linear, before, step) = (sim.linearize().unwrap(), sim.outputs(), 1e-6);
    let times = |row: &[f64], x: &[f64]| row.iter().zip(x).map(|(a, x)| a * x).sum::<f64>();
    let mut x = vec![0.0; linear.states.len()];
    for _ in 0..300_000 {
        x = (0..x.len()).map(|i| x[i] + step * (times(&linear.a[i], &x) + linear.b[i][0] * 1e-5)).collect();
    }
    let mut settings = sim.settings();
    (settings.step, sim.inputs_mut().offset) = (1e-4, 1e-5);
    sim.set_settings(settings).and_then(|()| sim.advance(0.3)).unwrap();
    assert_close((sim.outputs().angle - before.angle) / times(&linear.c[0], &x), 1.0, 1e-3);
    assert_close((sim.outputs().p2 - before.p2) / times(&linear.c[4], &x), 1.0, 2e-3);
}

/// The largest difference from central differences, as a share of each slope's largest size in the run.
fn disagreement(model: &generic::Model, chosen: &[&str], steps: usize) -> f64 {
    let mut run = model.sensitivities(&[], chosen).unwrap();
    let names: Vec<String> = run.simulation().output_list().map(|output| output.name.to_owned()).collect();
    let nudged = |param: &&str| {
        let value = run.simulation().param(param).unwrap();
        let sides = [-1e-4, 1e-4].map(|share| model.start(&[(param, value * (1.0 + share))]).unwrap());
        (2e-4 * value, sides, vec![(0.0_f64, 0.0_f64); names.len()])
    };
    let mut differences: Vec<_> = chosen.iter().map(nudged).collect();
    for _ in 0..steps {
        run.step_cycle().unwrap();
        for (param, (width, sides, extremes)) in chosen.iter().zip(&mut differences) {
            sides.iter_mut().for_each(|side| side.step_cycle().unwrap());
            for (name, (error, size)) in names.iter().zip(extremes) {
                let difference = (sides[1].output(name).unwrap() - sides[0].output(name).unwrap()) / *width;
                let slope = run.slope(name, param).unwrap();
                assert!(slope.is_finite());
                (*error, *size) = (error.strict_max((slope - difference).abs()), size.strict_max(difference.abs()));
            }
        }
    }
    // An output that a parameter does not touch has no size, and must have no slope either.
    let touched = differences.iter().flat_map(|it| &it.2).filter(|&&extremes| extremes != (0.0, 0.0));
    let worst = touched.map(|(error, size)| error / size).reduce(f64::strict_max).expect("some output moves");
    println!("{chosen:?}: {worst:e}");
    worst
}

#[test]
fn the_four_bars_sensitivities_agree_with_central_differences() {
    // With error control, two nudged runs would split their steps differently, and that would swamp their difference.
    let model = generic::Model::of::<estimator_four_bar::Model>().with("solver { tolerance: off };").unwrap();
    assert!(disagreement(&model, &["pump_pressure", "coulomb", "g", "start_angle"], 2800) < 2e-3);
}

#[test]
fn the_cranes_sensitivities_take_in_the_balance_at_the_start() {
    // At its own step of 10 ms, the solver splits the steps in which the spool jumps.
    let model = generic::Model::of::<crane::Model>().with("solver { step: 1 ms };").unwrap();
    assert!(disagreement(&model, &["payload_mass"], 3000) < 1e-3);
}

#[test]
fn sensitivities_pass_through_samples_the_cycle_and_a_ball_joint() {
    let model = generic::Model::parse(
        "param gain = 3 [N*m]; param level = 2 [N*m]; param tilt = 0.4; input twist = 0 [N*m];
         gravity [0, 0, -9.81] [m/s^2];
         body top = rigid { mass: 1 kg, center: [0.2, 0.1, -0.3] m, inertia: [0.2, 0.3, 0.4] [kg*m^2] };
         joint ball = spherical(ground, top) { start: [tilt, 0.2, 0] * 1 rad, speed: [1, 2, 3] [rad/s] };
         sample brake = -gain * top.x_axis.y { period: 50 ms };
         torque top = [brake, twist, 0];
         cycle { duration: 1 s, twist: steps { 0.3 s => level } };
         output tip = top.at([1, 1, 1] m).position;",
    );
    assert!(disagreement(&model.unwrap(), &["gain", "level", "tilt"], 1000) < 1e-4);
}
