//! The filter on each whole machine, which it follows by a few noisy sensors.

use flatmech::{Filter, Model, Simulation, Tuning, generic};
use flatmech_machines::{excavator, log_crane, telehandler};
use flatmech_tests::Strict;
use flatmech_tests::kalman_paper::normal;
use rayon::prelude::*;

const PERIOD: f64 = 0.01;
const STEPS: usize = 10;
/// How far a pressure may be estimated above the highest that the machine itself reaches anywhere in its circuit.
const LEEWAY: f64 = 1.1;

/// `sensors` are outputs, each with its noise. The filter starts with four fifths of the `payload`, and must end
/// with the truth inside its band. Gives the payload's largest relative error.
fn follow<M: Model>(sensors: &[(&str, &str)], payload: Option<&str>, seconds: f64, seeds: u64) -> f64 {
    let statements = sensors.iter().map(|(name, noise)| format!("sensor {name} = {name} {{ noise: {noise} }};"));
    let statements: String = statements.chain(payload.map(|name| format!("estimate {name};"))).collect();
    let mut machine = Simulation::<M>::new(Default::default()).unwrap();
    let volumes = machine.state_names().into_iter().filter(|name| name.ends_with("pressure"));
    let (volumes, names): (Vec<String>, _) = (volumes.collect(), machine.state_names());
    let model = generic::Model::of::<M>().with(&statements).unwrap().compiled().unwrap();
    let (mut rows, mut highest) = (Vec::new(), 0.0_f64);
    for _ in 0..(seconds / PERIOD) as usize {
        // A vehicle's cycle has an operator who watches the machine, so the filter must be told what the levers did.
        let inputs: [Vec<f64>; STEPS] = std::array::from_fn(|_| {
            machine.step_cycle().unwrap();
            machine.input_list().map(|input| machine.input(input.name).unwrap()).collect()
        });
        rows.push((inputs, sensors.iter().map(|sensor| machine.output(sensor.0).unwrap()).collect::<Vec<f64>>()));
        highest = volumes.iter().fold(highest, |highest, name| highest.strict_max(machine.state(name).unwrap()));
    }
    let noise = |text: &str| flatmech_dsl::parse_quantity(text).unwrap().value;
    let payload = payload.map(|name| (name, machine.param(name).unwrap()));
    let guess: Vec<(&str, f64)> = payload.iter().map(|&(name, truth)| (name, 0.8 * truth)).collect();
    let errors = (0..seeds).into_par_iter().map(|seed| {
        let (mut filter, mut random) =
            (Filter::new(model.start(&guess).unwrap(), Tuning::default()).unwrap(), fastrand::Rng::with_seed(seed));
        let mut estimated = 0.0_f64;
        for (inputs, row) in &rows {
            for values in inputs {
                filter.set_input_values(values);
                filter.step().unwrap();
            }
            let readings = row.iter().zip(sensors).map(|(value, sensor)| value + noise(sensor.1) * normal(&mut random));
            filter.correct_values(&readings.collect::<Vec<_>>()).unwrap();
            let mut state = vec![0.0; filter.simulation().state_count()];
            filter.simulation().state_values(&mut state);
            let pressures = names.iter().zip(state).filter(|it| volumes.contains(it.0));
            estimated = pressures.fold(estimated, |highest, it| highest.strict_max(it.1));
        }
        let (error, band) = payload.map_or((0.0, 0.0), |(name, truth)| {
            let (_, value, band) = filter.param_estimates().find(|estimate| estimate.0 == name).unwrap();
            (value / truth - 1.0, band / truth)
        });
        let (name, [estimated, highest]) = (model.name(), [estimated / 1e5, highest / 1e5]);
        println!("{name} {seed}: {estimated:.0} bar for {highest:.0}, payload off by {error:.3} ± {band:.3}");
        assert!(estimated < LEEWAY * highest && error.abs() <= band);
        error.abs()
    });
    errors.reduce(|| 0.0, f64::strict_max)
}

const ANGLE: &str = "0.1 deg";
const LENGTH: &str = "5 mm";
const PRESSURE: &str = "1 bar";
const SPEED: &str = "0.05 [m/s]";
const BOOM: [(&str, &str); 3] = [("boom_angle", ANGLE), ("boom_piston", PRESSURE), ("boom_rod", PRESSURE)];

fn weigh<M: Model>(sensors: &[(&str, &str)], payload: &str, seconds: f64, seeds: u64) {
    assert!(follow::<M>(sensors, Some(payload), seconds, seeds) < 0.03);
}

fn weigh_with_the_telehandler(seeds: u64) {
    let sensors = [("angle", ANGLE), ("reach", LENGTH), ("lift_pressure", PRESSURE)];
    weigh::<telehandler::Model>(&sensors, "payload", 12.0, seeds);
}

#[test]
fn a_telehandler_weighs_its_load_and_keeps_its_pressures_physical() {
    weigh_with_the_telehandler(1);
}

#[test]
#[ignore = "a minute; run it with --release -- --ignored"]
fn the_cranes_weigh_their_loads_over_ten_seeds() {
    weigh_with_the_telehandler(10);
    let with_boom = |more: &[(&'static str, &'static str)]| [&BOOM, more].concat();
    weigh::<excavator::Model>(&with_boom(&[("arm_angle", ANGLE), ("bucket_angle", ANGLE)]), "soil_density", 12.0, 10);
    // The log is picked up only at 5 s, so follow the whole carry.
    let sensors = with_boom(&[("jib_angle", ANGLE), ("telescope_travel", LENGTH), ("jib_piston", PRESSURE)]);
    weigh::<log_crane::Model>(&sensors, "log_mass", 20.0, 10);
    let sensors = with_boom(&[("boom_length", LENGTH), ("hoist_pressure", PRESSURE)]);
    weigh::<flatmech_mobile_crane::mobile_crane::Model>(&sensors, "load_mass", 12.0, 10);
}

#[test]
#[ignore = "six minutes; run it with --release -- --ignored"]
fn the_loaders_are_followed_over_ten_seeds() {
    let sensors = [("road_speed", SPEED), ("lift_angle", ANGLE), ("pump_pressure", PRESSURE)];
    follow::<flatmech_tractor::tractor::Model>(&sensors, None, 16.0, 10);
    follow::<flatmech_mine_loader::mine_loader::Model>(&sensors, None, 8.0, 10);
}

/// With the default tuning, the stem is within its band, but not within 3%. docs/validation.md tells why.
#[test]
#[ignore = "ten minutes; run it with --release -- --ignored"]
fn the_harvester_is_followed_over_ten_seeds() {
    let angles =
        ["boom_angle", "jib_angle", "slew_angle", "lean_angle", "bend_angle", "roll"].map(|name| (name, ANGLE));
    let others = [("road_speed", SPEED), ("telescope_travel", LENGTH), ("boom_piston", PRESSURE)];
    follow::<flatmech_harvester::harvester::Model>(&[&angles[..], &others].concat(), Some("stem_mass"), 42.0, 10);
}
