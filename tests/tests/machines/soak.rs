//! Ten minutes of random lever moves.

use flatmech_tests::Strict;

use crate::levers::Operator;
use crate::shipped::{EXCAVATOR, LOG_CRANE, Machine};

const STEPS: u32 = 600_000;
const EXCAVATOR_STROKES: [(&str, f64); 3] = [("boom_travel", 1.04), ("arm_travel", 1.46), ("bucket_travel", 0.98)];
const CRANE_STROKES: [(&str, f64); 3] = [("boom_travel", 0.9), ("jib_travel", 0.9), ("telescope_travel", 1.6)];

/// Gives how many of the end stops were reached.
fn soak(mut sim: Machine, seed: u64, strokes: [(&str, f64); 3]) -> usize {
    let mut operator = Operator::new(seed, 5);
    assert_eq!(sim.settings().step, 1e-3);
    let mut values = vec![0.0; sim.output_list().len()];
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); values.len()];
    for _ in 0..STEPS {
        sim.set_input_values(operator.inputs());
        sim.step().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        sim.output_values(&mut values);
        for ((least, most), value) in ranges.iter_mut().zip(&values) {
            (*least, *most) = (least.strict_min(*value), most.strict_max(*value));
        }
    }
    let (mut stops, mut pressures, mut deepest) = (0, (f64::INFINITY, 0.0_f64), 0.0_f64);
    for (output, (least, most)) in sim.output_list().zip(ranges) {
        if output.unit == "Pa" {
            pressures = (pressures.0.strict_min(least), pressures.1.strict_max(most));
        }
        if let Some((_, stroke)) = strokes.iter().find(|stroke| stroke.0 == output.name) {
            stops += usize::from(least < 0.0) + usize::from(most > *stroke);
            deepest = deepest.strict_max(-least).strict_max(most - stroke);
        }
    }
    println!("seed {seed}: {stops} stops, {deepest:.4} m deep, {pressures:.0?} Pa, {:?}", sim.statistics());
    assert!(0.0 < pressures.0 && pressures.0 < pressures.1 && pressures.1 < 600e5, "seed {seed}: {pressures:?} Pa");
    assert!(deepest < 0.01, "seed {seed}: a piston went {deepest} m past its stop");
    assert!(sim.loop_gap() < 1e-6);
    stops
}

#[test]
fn the_excavator_survives_ten_minutes_and_every_end_stop() {
    assert_eq!(soak(EXCAVATOR.start(&[]).unwrap(), 0, EXCAVATOR_STROKES), 6);
}

#[test]
fn the_log_crane_survives_ten_minutes_and_every_end_stop() {
    assert_eq!(soak(LOG_CRANE.start(&[]).unwrap(), 0, CRANE_STROKES), 6);
}

#[test]
#[ignore = "six hours of machine time"]
fn both_survive_many_seeds_sizes_and_oils() {
    for seed in 1..=18_u32 {
        let (bucket_size, cylinder_size) = (f64::from(1 + seed % 3), f64::from(1 + seed / 3 % 3));
        let viscosity = if seed <= 9 { 12e-6 } else { 200e-6 };
        let params = [("bucket_size", bucket_size), ("cylinder_size", cylinder_size), ("viscosity", viscosity)];
        soak(EXCAVATOR.start(&params).unwrap(), seed.into(), EXCAVATOR_STROKES);
        let params = [("log_mass", 50.0 * f64::from(seed)), ("viscosity", viscosity)];
        soak(LOG_CRANE.start(&params).unwrap(), seed.into(), CRANE_STROKES);
    }
}
