//! The angle of a cut counts whole turns.

use std::f64::consts::{PI, TAU};

use flatmech::batch::{Batch, Case};
use flatmech::generic::Model;
use flatmech::{Filter, Simulation, Tuning};
use flatmech_tests::{assert_close, start};

const WHEEL: &str = "body wheel = rigid { mass: 1 kg, inertia: 1 [kg*m^2] }; output angle = pin.position;";
/// Two ways to hang it, so that hinges tell the turns in one, and nothing does in the other.
const HANGINGS: [&str; 2] =
    ["joint loose = planar(ground, wheel) { axis: [0, 0, -1] };", "joint loose = free(ground, wheel);"];

fn angle_after(text: &str, duration: f64) -> f64 {
    let mut sim = start(text);
    sim.advance(duration).unwrap();
    sim.output("angle").unwrap()
}

#[test]
fn a_spring_winds_through_many_turns_both_ways_on_every_method() {
    for hanging in HANGINGS {
        for solver in [
            "method: augmented_lagrangian",
            "method: double_step",
            "method: penalty",
            "method: iterated_penalty",
            "method: lagrange_multipliers, integrator: rk4",
        ] {
            let mut sim = start(&format!(
                "{WHEEL} {hanging} cut pin = revolute(ground, wheel); solver {{ {solver} }};
                 part coil = spring(pin) {{ stiffness: 9 [N*m/rad] }}; input torque = 90 Nm; force pin = torque;"
            ));
            // It swings to 20 rad, and is let go there.
            sim.advance(PI / 3.0).unwrap();
            assert_close(sim.output("angle").unwrap(), 20.0, 1e-3);
            sim.set_input("torque", 0.0).unwrap();
            sim.advance(PI / 3.0).unwrap();
            assert_close(sim.output("angle").unwrap(), -20.0, 1e-3);
        }
    }
}

#[test]
fn a_limit_and_a_balance_lie_past_half_a_turn() {
    for hanging in HANGINGS {
        for sign in [1.0, -1.0] {
            let door = format!("{WHEEL} {hanging} cut pin = revolute(ground, wheel); force pin = {sign} * 20 Nm;");
            let stop = "part stop = joint_limit(pin) { lower: -270 deg, upper: 270 deg, stiffness: 1e4 [N*m/rad] };";
            assert_close(angle_after(&format!("{door} {stop}"), 2.0), sign * (1.5 * PI + 2e-3), 1e-4);
            let coil = "part coil = spring(pin) { stiffness: 2 [N*m/rad] }; start at_rest;";
            assert_close(angle_after(&format!("{door} {coil}"), 0.1), sign * 10.0, 1e-6);
        }
    }
}

#[test]
fn a_guess_or_a_drive_picks_the_first_turn() {
    for hanging in HANGINGS {
        let guessed = format!("{WHEEL} {hanging} cut pin = revolute(ground, wheel) {{ guess: 700 deg }};");
        assert_close(angle_after(&guessed, 0.1), 2.0 * TAU, 1e-9);
        let driven = "cut pin = revolute(ground, wheel); drive pin = -7 rad + 300 [rad/s] * time;";
        assert_close(angle_after(&format!("{WHEEL} {hanging} {driven}"), 1.0), 293.0, 1e-6);
    }
    let sliding =
        format!("{WHEEL} {} cut pin = cylindrical(ground, wheel) {{ guess: {{ slide: 1 m }} }};", HANGINGS[1]);
    assert!(Model::parse(&sliding).unwrap_err().to_string().contains("only for its `turn`"));
}

#[test]
fn a_motor_turns_a_four_bar_through_a_gear_on_its_cut() {
    let mut sim = start(
        "body rocker = beam { mass: 1 kg, length: 0.3 m }; body rod = beam { mass: 1 kg, length: 0.4 m };
         body crank = beam { mass: 1 kg, length: 0.1 m };
         joint r = revolute(ground.at([0.4, 0] m), rocker) { guess: 96 deg };
         joint p = revolute(rocker.tip, rod) { guess: 132 deg };
         joint q = revolute(rod.tip, crank.tip) { guess: 132 deg };
         cut main = revolute(ground, crank);
         part motor = shaft { inertia: 0.1 [kg*m^2] };
         part mesh = gear(main, motor.axis) { ratio: 0.2 };
         force motor.axis = 10 Nm;
         output angle = main.position; output pointing = crank.x_axis.x;",
    );
    assert!(sim.output("angle").unwrap().abs() < PI, "the first turn is the one about zero");
    let first = sim.output("angle").unwrap();
    sim.advance(2.0).unwrap();
    let angle = sim.output("angle").unwrap();
    assert!(angle > 4.0 * TAU, "{angle}");
    assert_close(sim.output("pointing").unwrap(), angle.cos(), 1e-9);
    assert_close(sim.energy().kinetic, 10.0 * (angle - first) / 0.2, 2.0);
}

#[test]
fn only_a_spatial_cut_whose_angle_is_read_adds_a_state() {
    let states = |hanging: &str, output: &str| {
        let text = format!(
            "body wheel = rigid {{ mass: 1 kg, inertia: 1 [kg*m^2] }}; {hanging} cut pin = revolute(ground, wheel);"
        );
        let names = start(&format!("{text} output it = pin.{output};")).state_names();
        names.into_iter().filter(|name| !name.starts_with("loose")).collect::<Vec<_>>()
    };
    assert!(states(HANGINGS[0], "position").is_empty() && states(HANGINGS[1], "speed").is_empty());
    assert_eq!(states(HANGINGS[1], "position"), ["pin.position"]);
}

flatmech::mechanism! {
    #[batch]
    mod wheels {
        param torque = 0 Nm;
        estimate torque { spread: 50 Nm };
        for i in 0..2 {
            body wheel[i] = rigid { mass: 1 kg, inertia: 1 [kg*m^2] };
            cut pin = revolute(ground, wheel[i]);
            force pin = torque;
            output angle[i] = pin.position;
            sensor encoder[i] = pin.position { noise: 1 mrad };
        }
        joint flat = prismatic(ground, carrier);
        body carrier = rigid { mass: 1 kg };
        joint hinge = revolute(carrier, wheel[0]);
        joint ball = spherical(ground, wheel[1]);
    }
}

struct Torque(f64);

impl Case<wheels::Model> for Torque {
    fn params(&self) -> wheels::Params {
        wheels::Params { torque: self.0 }
    }
}

#[test]
fn lanes_and_the_filter_count_turns_in_generated_code() {
    let mut cases = [-60.0, -9.0, 0.0, 25.0, 80.0].map(Torque);
    for (outputs, Torque(torque)) in Batch::new(1.0).run(&mut cases).into_iter().zip(cases) {
        let outputs = outputs.unwrap();
        assert_close(outputs.angle_0, torque / 2.0, 1e-6);
        assert_close(outputs.angle_1, torque / 2.0, 1e-6);
    }
    let simulation = Simulation::<wheels::Model>::new(Default::default()).unwrap();
    let mut filter = Filter::new(simulation, Tuning::default()).unwrap();
    for _ in 0..1000 {
        let angle = filter.step().map(|()| -20.0 * filter.time().powi(2)).unwrap();
        filter.correct(&wheels::Readings { encoder_0: angle, encoder_1: angle }).unwrap();
    }
    assert_close(filter.outputs().angle_0, -20.0, 2e-3);
    assert_close(filter.outputs().angle_1, -20.0, 2e-3);
    assert_close(filter.params().torque, -40.0, 0.5);
}
