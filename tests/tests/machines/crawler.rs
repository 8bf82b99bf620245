//! The crawler excavator's open-centre circuit, and its tracks.

use std::f64::consts::{PI, TAU};

use flatmech_tests::assert_near;

use crate::levers::Operator;
use crate::shipped::{CRAWLER, Outputs, outputs};

/// One pump's, at full swash and with no leak.
const FULL_FLOW: f64 = 58e-6 * 2000.0 / 60.0;

/// The outputs some seconds after some inputs have been eased to one.
fn after(start: &[(&str, f64)], inputs: &[&str], seconds: f64) -> Outputs {
    let mut sim = CRAWLER.start(start).unwrap();
    for step in 1..=(seconds * 1000.0) as u32 {
        inputs.iter().for_each(|name| sim.set_input(name, (f64::from(step) / 500.0).min(1.0)).unwrap());
        sim.step().unwrap();
    }
    outputs(&sim)
}

#[test]
fn in_neutral_the_pumps_stand_by_and_each_track_takes_its_own() {
    let seen = after(&[], &["left_lever"], 2.0);
    assert_near(seen["pump_flow_0"], 0.18 * FULL_FLOW, 0.05);
    let leak = 0.05 * (seen["pump_pressure_1"] - 3e5) / 343e5;
    assert_near(seen["pump_flow_1"], (1.0 - leak) * FULL_FLOW, 0.01);
    assert!(seen["left_speed"] > 0.9 && seen["right_speed"].abs() < 1e-4, "{seen:?}");
    let speed = |inputs: &[&str]| after(&[], inputs, 4.0)["right_speed"];
    assert_near(speed(&["left_lever", "right_lever"]), FULL_FLOW / 4e-3 * TAU * 0.33, 0.03);
    assert_near(speed(&["left_lever", "right_lever", "fast"]), FULL_FLOW / 2.45e-3 * TAU * 0.33, 0.05);
}

#[test]
fn both_pumps_raise_the_boom_and_share_their_power_at_its_stop() {
    let start = [("boom_start", -0.6)];
    let seen = after(&start, &["boom_lever"], 2.8);
    assert_near(seen["boom_speed"] * 2.0 * PI / 4.0 * 0.105 * 0.105, 2.0 * FULL_FLOW, 0.05);
    let stalled = after(&start, &["boom_lever"], 7.0);
    assert_near(stalled["boom_angle"], 70_f64.to_radians(), 2e-3);
    let power =
        |pump: usize| stalled[&format!("swash_{pump}")] * FULL_FLOW * (stalled[&format!("pump_pressure_{pump}")] - 3e5);
    assert_near(power(0) + power(1), 0.92 * 58e3, 1e-3);
}

#[test]
fn regeneration_draws_the_arm_in_faster_than_the_pumps_alone() {
    let seen = after(&[("boom_start", 1.0), ("arm_start", -0.6)], &["arm_lever"], 1.3);
    let swallowed = seen["arm_speed"] * PI / 4.0 * 0.115 * 0.115;
    assert!(swallowed > 2.0 * FULL_FLOW && seen["regenerated_flow"] > swallowed - 2.0 * FULL_FLOW, "{seen:?}");
}

#[test]
fn it_tips_at_the_load_that_statics_gives() {
    // The load hangs on the house, so that no shock valve gives way first.
    let hooked = CRAWLER.with(
        "input load = 0 N; let eye = house.at([6, 0] m); force eye = [0 N, -load]; output hook = eye.position;
         output moment = 9.81 [m/s^2] * (3329 kg * hull.at([0.06, 0.1] m).position
             + 150 kg * (left.wheel.position + right.wheel.position) + 6041 kg * house.at([-0.961, 0.55] m).position
             + 1330 kg * boom.at([2.305, 0.11] m).position + 600 kg * arm.at([0.947, 0.174] m).position
             + 400 kg * bucket.at([0.485, 0.149] m).position
             + 30 kg * (rocker.position + rocker.tip.position) / 2 + 35 kg * (link.position + link.tip.position) / 2);",
    );
    let (hooked, weight) = (hooked.unwrap().compiled().unwrap(), 9.81 * 12_065.0);
    // It leans on the tracks' springs before the last support but one lifts, by the load over a stiffness and a lever.
    // Forward, the idlers have a twelfth of each track's spring, and the next roller is 0.48 m behind their hubs.
    // Sideways, one track's rollers bear on flanges that are 0.07 m from their middle.
    let track = 2.88 * 0.5 * 60e6;
    for (slew, part, [edge, pivot], spring) in
        [(0.0, "x", [1.44, 0.33], track / 6.0 * 0.48), (-PI / 2.0, "z", [1.065, 0.0], track * 0.07)]
    {
        let start = || hooked.start(&[("slew_start", slew)]).unwrap();
        let standing = outputs(&start());
        let out = |name: &str, lean: f64| standing[&format!("{name}.{part}")] + lean * standing[&format!("{name}.y")];
        let limit = (0..5).fold(0.0, |load, _| {
            let lean = (weight + load) / spring;
            let edge = edge + lean * pivot;
            (weight * edge - out("moment", lean)) / (out("hook", lean) - edge)
        });
        let tilt_under = |share: f64| {
            let mut sim = start();
            for step in 1..=2000 {
                sim.set_input("load", share * limit * (1.0 - (1.0 - f64::from(step) / 1500.0).max(0.0).powi(3)))
                    .unwrap();
                sim.advance(0.01).unwrap();
                let seen = outputs(&sim);
                if seen["pitch"].hypot(seen["roll"]) > 0.1 {
                    return true;
                }
            }
            false
        };
        assert_eq!([0.98, 1.02].map(tilt_under), [false, true], "{limit} N over {part}");
    }
}

fn bears_a_rough_operator(seconds: u32) {
    let mut sim = CRAWLER.start(&[]).unwrap();
    let mut operator = Operator::new(0, sim.input_list().len());
    for _ in 0..1000 * seconds {
        sim.set_input_values(operator.inputs());
        sim.step().unwrap();
    }
    println!("{:?}", sim.statistics());
    sim.warnings().for_each(|warning| println!("{warning}"));
    assert!(sim.loop_gap() < 1e-6);
}

#[test]
fn it_runs_its_cycle_without_a_warning_and_survives_a_rough_operator() {
    let mut sim = CRAWLER.start(&[]).unwrap();
    sim.advance_cycle(34.0).unwrap();
    assert_eq!(sim.warnings().count(), 0);
    bears_a_rough_operator(40);
}

#[test]
#[ignore = "an hour of machine time"]
fn it_survives_an_hour_of_random_levers() {
    bears_a_rough_operator(3600);
}
