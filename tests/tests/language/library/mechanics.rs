use std::f64::consts::PI;

use flatmech_tests::{assert_close, assert_near, start};

use super::{range, read};

#[test]
fn a_spring_and_a_damper_give_the_damped_oscillator() {
    let mut sim = start(
        "body cart = rigid { mass: 2 kg }; joint rail = prismatic(ground, cart) { start: 0.3 m };
         part coil = spring(rail) { stiffness: 50 [N/m], rest: 0.2 m };
         part dashpot = damper(rail) { damping: 12 [N*s/m] };
         output x = rail.position;",
    );
    sim.advance(0.5).unwrap();
    assert_close(read(&sim, "x"), 0.2 + 0.1 * (-1.5_f64).exp() * (2.0_f64.cos() + 0.75 * 2.0_f64.sin()), 1e-6);
}

#[test]
fn a_joint_limit_bears_the_load_at_either_end_and_leaves_a_missing_end_free() {
    let hinge = |torque: f64, ends: &str| {
        let mut sim = start(&format!(
            "body door = rigid {{ mass: 1 kg, inertia: 1 [kg*m^2] }}; joint hinge = revolute(ground, door);
             part stops = joint_limit(hinge) {{ {ends}, stiffness: 1e4 [N*m/rad] }};
             force hinge = {torque} [N*m]; output angle = hinge.position;"
        ));
        sim.advance(2.0).unwrap();
        read(&sim, "angle")
    };
    let both = "lower: -10 deg, upper: 30 deg";
    assert_close(hinge(20.0, both), PI / 6.0 + 2e-3, 1e-7);
    assert_close(hinge(-20.0, both), -PI / 18.0 - 2e-3, 1e-7);
    assert_close(hinge(0.0, both), 0.0, 0.0);
    assert_close(hinge(-20.0, "upper: 30 deg"), -40.0, 1e-6);
}

#[test]
fn a_joint_limit_rebounds_as_hunt_and_crossley_say() {
    let mut sim = start(
        "body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart) { speed: 0.1 [m/s] };
         part stop = joint_limit(rail) { upper: 1 mm, stiffness: 100 [N/m], damping_speed: 0.1 [m/s] };
         output speed = rail.speed;",
    );
    sim.advance(1.0).unwrap();
    // With u the speed over the damping speed, u - ln(1 + u) is the same on the way out as on the way in.
    let u = read(&sim, "speed") / 0.1;
    assert!(u < 0.0);
    assert_close(u - u.ln_1p(), 1.0 - 2.0_f64.ln(), 1e-4);
}

#[test]
fn gears_reflect_inertia_by_the_square_of_their_ratio() {
    for ratio in [5.0, -140.0] {
        let mut sim = start(&format!(
            "body rotor = rigid {{ mass: 1 kg, inertia: 0.1 [kg*m^2] }}; joint fast = revolute(ground, rotor);
             body wheel = rigid {{ mass: 1 kg, inertia: 30 [kg*m^2] }}; joint slow = revolute(ground, wheel);
             part reduction = gear(fast, slow) {{ ratio: {ratio} }};
             force fast = 4 [N*m];
             output slow_angle = slow.position; output fast_angle = fast.position; output torque = reduction.force;"
        ));
        sim.advance(1.0).unwrap();
        let acceleration = 4.0 * ratio / (30.0 + 0.1 * ratio * ratio);
        assert_near(read(&sim, "slow_angle"), acceleration / 2.0, 1e-6);
        assert_near(read(&sim, "fast_angle"), ratio * acceleration / 2.0, 1e-6);
        assert_near(read(&sim, "torque"), 30.0 * acceleration, 1e-4);
    }
}

#[test]
fn a_pinion_holds_a_rack_at_rest() {
    let sim = start(
        "gravity [-10, 0] [m/s^2]; param hold = guess(0 [N*m]);
         body pinion = rigid { mass: 1 kg, inertia: 0.1 [kg*m^2] }; joint shaft = revolute(ground, pinion) { start: 2 rad };
         body rack = rigid { mass: 30 kg }; joint rail = prismatic(ground, rack);
         part mesh = gear(shaft, rail) { ratio: 1 rad / 50 mm, offset: 1 m };
         force shaft = hold; start at_rest; output x = rail.position;",
    );
    assert_close(read(&sim, "x"), 1.1, 1e-9);
    assert_close(sim.param("hold").unwrap(), 15.0, 1e-6);
}

const HOIST: &str = "
    gravity [0, -10] [m/s^2]; input wind = 0 [rad/s]; state turned = 0 rad; der turned = speed.output;
    part speed = low_pass { signal: wind, lag: 0.1 s };
    body barrel = rigid { mass: 50 kg, inertia: 1 [kg*m^2] }; joint drum = revolute(ground, barrel);
    drive drum = turned;
    body load = rigid { mass: 2 t }; joint fall = prismatic(ground, load) { axis: [0, -1], guess: 10 m };
    output depth = fall.position; output tension = hoist.tension; output torque = drum.drive_force;";

#[test]
fn a_winch_holds_hoists_and_lowers_on_a_stretched_rope() {
    let mut sim = start(&format!(
        "{HOIST} start at_rest;
         part hoist = winch(drum, distance(ground, load)) {{ radius: 0.2 m, rope_stiffness: 5 MN, falls: 2, damping_time: 20 ms }};"
    ));
    for (wind, rope) in [(0.0, 20.0), (10.0, 16.0), (-5.0, 18.0)] {
        sim.set_input("wind", wind).unwrap();
        sim.advance(2.0).unwrap();
        sim.set_input("wind", 0.0).unwrap();
        sim.advance(3.0).unwrap();
        assert_near(read(&sim, "tension"), 1e4, 1e-4);
        // The drum also stretches the rope that it takes in.
        assert_near(read(&sim, "torque"), 2e3 * (1.0 + 1e4 / 5e6 / 2.0), 1e-4);
        assert_close(read(&sim, "depth"), rope / 2.0 * (1.0 + 1e4 / 5e6), 1e-5);
    }
}

#[test]
fn a_slack_rope_lets_the_load_fall_and_then_catches_it() {
    let mut sim = start(&format!(
        "{HOIST} part hoist = winch(drum, fall) {{ radius: 0.2 m, rope_stiffness: 2.1 MN, length: 10.5 m, damping_time: 0 }};"
    ));
    assert_eq!(range(&mut sim, "tension", 0.3), (0.0, 0.0));
    let (least, most) = range(&mut sim, "tension", 1.0);
    // A weight dropped by h on a spring k peaks at w + sqrt(w^2 + 2 k w h).
    assert_near(most, 2e4 + (4e8 + 2.0 * 2e5 * 2e4 * 0.5_f64).sqrt(), 1e-4);
    assert_eq!(least, 0.0);
}

#[test]
fn forces_and_torques_act_at_a_frame() {
    let mut sim = start(
        "body block = rigid { mass: 4 kg, inertia: [2, 3, 4] [kg*m^2] }; joint float = free(ground, block);
         force block.at([0.5, 0] m) = [0, 8, 0] N; torque block = [6, 0, 0] [N*m];
         output linear = block.acceleration; output angular = block.angular_acceleration;",
    );
    for (output, expected) in
        [("linear.x", 0.0), ("linear.y", 2.0), ("angular.x", 3.0), ("angular.y", 0.0), ("angular.z", 1.0)]
    {
        assert_close(read(&sim, output), expected, 1e-9);
    }
    sim.advance(1.0).unwrap();
    assert_close(sim.energy().drift, 0.0, 1e-5 * sim.energy().kinetic);
}

#[test]
fn a_force_that_reads_its_frames_acceleration_adds_mass() {
    let pendulum = |bob: &str| {
        let mut sim = start(&format!(
            "let g = [0, -10] [m/s^2]; gravity g; body rod = beam {{ mass: 1 kg, length: 1 m }};
             joint pin = revolute(ground, rod); {bob} output angle = pin.position;"
        ));
        sim.advance(1.0).unwrap();
        read(&sim, "angle")
    };
    let real = pendulum("body bob = rigid { mass: 5 kg }; joint weld = fixed(rod.tip, bob);");
    assert_close(pendulum("force rod.tip = 5 kg * (g - rod.tip.acceleration);"), real, 1e-7);
}
