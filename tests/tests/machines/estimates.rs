//! The filter on each whole machine, which it follows by a few noisy sensors.

use flatmech::{Filter, Model, Simulation, Tuning, generic};
use flatmech_machines::{excavator, log_crane, telehandler};
use flatmech_tests::Strict;
use flatmech_tests::kalman_paper::normal;

const PERIOD: f64 = 0.01;
/// How far a pressure may be estimated above the highest that the machine itself reaches anywhere in its circuit.
const LEEWAY: f64 = 1.1;

/// `sensors` are outputs, each with its noise. The filter starts with four fifths of the `payload`.
fn follow<M: Model>(sensors: &[(&str, &str)], payload: Option<&str>, seconds: f64, seeds: u64) {
    let statements = sensors.iter().map(|(name, noise)| format!("sensor {name} = {name} {{ noise: {noise} }};"));
    let statements: String = statements.chain(payload.map(|name| format!("estimate {name};"))).collect();
    let mut machine = Simulation::<M>::new(Default::default()).unwrap();
    let volumes = machine.state_names().into_iter().filter(|name| name.ends_with("pressure"));
    let (volumes, names): (Vec<String>, _) = (volumes.collect(), machine.state_names());
    let model = generic::Model::of::<M>().with(&statements).unwrap().compiled().unwrap();
    let (mut rows, mut highest) = (Vec::new(), 0.0_f64);
    for _ in 0..(seconds / PERIOD) as usize {
        machine.advance_cycle(PERIOD).unwrap();
        rows.push(sensors.iter().map(|sensor| machine.output(sensor.0).unwrap()).collect::<Vec<f64>>());
        highest = volumes.iter().fold(highest, |highest, name| highest.strict_max(machine.state(name).unwrap()));
    }
    let noise = |text: &str| flatmech_dsl::parse_quantity(text).unwrap().value;
    let guess: Vec<(&str, f64)> = payload.iter().map(|&name| (name, 0.8 * machine.param(name).unwrap())).collect();
    for seed in 0..seeds {
        let (mut filter, mut random) =
            (Filter::new(model.start(&guess).unwrap(), Tuning::default()).unwrap(), fastrand::Rng::with_seed(seed));
        let mut estimated = 0.0_f64;
        for row in &rows {
            (0..10).try_for_each(|_| filter.step_cycle()).unwrap();
            let readings = row.iter().zip(sensors).map(|(value, sensor)| value + noise(sensor.1) * normal(&mut random));
            filter.correct_values(&readings.collect::<Vec<_>>()).unwrap();
            let mut state = vec![0.0; filter.simulation().state_count()];
            filter.simulation().state_values(&mut state);
            let pressures = names.iter().zip(state).filter(|it| volumes.contains(it.0));
            estimated = pressures.fold(estimated, |highest, it| highest.strict_max(it.1));
        }
        let error = payload.map(|name| filter.simulation().param(name).unwrap() / machine.param(name).unwrap() - 1.0);
        println!(
            "{} {seed}: {:.0} bar for {:.0}, payload off by {error:.3?}",
            model.name(),
            estimated / 1e5,
            highest / 1e5
        );
        assert!(estimated < LEEWAY * highest && error.is_none_or(|error| error.abs() < 0.03));
    }
}

const ANGLE: &str = "0.1 deg";
const LENGTH: &str = "5 mm";
const PRESSURE: &str = "1 bar";
const SPEED: &str = "0.05 [m/s]";

fn follow_the_telehandler(seeds: u64) {
    let sensors = [("angle", ANGLE), ("reach", LENGTH), ("lift_pressure", PRESSURE)];
    follow::<telehandler::Model>(&sensors, Some("payload"), 12.0, seeds);
}

#[test]
fn a_telehandler_weighs_its_load_and_keeps_its_pressures_physical() {
    follow_the_telehandler(1);
}

#[test]
#[ignore = "ten seeds on every machine; run it with --release -- --ignored"]
fn every_machine_is_followed_over_ten_seeds() {
    follow_the_telehandler(10);
    let boom = [("boom_angle", ANGLE), ("boom_piston", PRESSURE), ("boom_rod", PRESSURE)];
    let with_boom = |more: [(&'static str, &'static str); 2]| [&boom[..], &more].concat();
    follow::<excavator::Model>(
        &with_boom([("arm_angle", ANGLE), ("bucket_angle", ANGLE)]),
        Some("soil_density"),
        12.0,
        10,
    );
    follow::<log_crane::Model>(
        &with_boom([("jib_angle", ANGLE), ("telescope_travel", LENGTH)]),
        Some("log_mass"),
        12.0,
        10,
    );
    let sensors = with_boom([("boom_length", LENGTH), ("hoist_pressure", PRESSURE)]);
    follow::<flatmech_mobile_crane::mobile_crane::Model>(&sensors, Some("load_mass"), 12.0, 10);
    let sensors = [("road_speed", SPEED), ("lift_angle", ANGLE), ("pump_pressure", PRESSURE)];
    follow::<flatmech_tractor::tractor::Model>(&sensors, None, 2.0, 10);
    follow::<flatmech_mine_loader::mine_loader::Model>(&sensors, None, 2.0, 10);
    let sensors = [("road_speed", SPEED), ("boom_angle", ANGLE), ("jib_angle", ANGLE), ("boom_piston", PRESSURE)];
    follow::<flatmech_harvester::harvester::Model>(&sensors, None, 1.0, 10);
}
