//! The crawler excavator's open-centre circuit.

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use flatmech::generic::Model;
use flatmech_tests::assert_near;

use crate::levers::Operator;
use crate::shipped::{Outputs, outputs};

static CRAWLER: LazyLock<Model> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/crawler_excavator/mech/crawler_excavator.mech");
    Model::load(path).unwrap().compiled().unwrap()
});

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
    assert_near(seen["pump_flow_1"], FULL_FLOW, 0.01);
    assert_near(seen["left_speed"], FULL_FLOW / 4e-3 * TAU * 0.33, 0.02);
    assert!(seen["right_speed"].abs() < 1e-6);
    assert_near(after(&[], &["right_lever", "fast"], 2.5)["right_speed"], FULL_FLOW / 2.45e-3 * TAU * 0.33, 0.03);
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
fn it_runs_its_cycle_without_a_warning_and_survives_a_rough_operator() {
    let mut sim = CRAWLER.start(&[]).unwrap();
    sim.advance_cycle(28.0).unwrap();
    assert_eq!(sim.warnings().count(), 0);
    let (mut operator, mut inputs) = (Operator::new(0, 7), vec![0.0; sim.input_list().len()]);
    for _ in 0..40_000 {
        inputs[..7].copy_from_slice(operator.inputs());
        sim.set_input_values(&inputs);
        sim.step().unwrap();
    }
    assert!(sim.loop_gap() < 1e-6);
}
