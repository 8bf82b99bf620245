//! The tractor, the harvester and the mine loader.

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech::ground::Surface;
use flatmech_tests::{Strict, assert_close, read};
use flatmech_tractor::tractor;

use crate::cycles::{differences, run_until};
use crate::levers::Operator;
use crate::shipped::{HARVESTER, MINE_LOADER, Machine, Outputs, TRACTOR, outputs};

const G: f64 = 9.81;

fn tractor() -> Simulation<tractor::Model> {
    Simulation::new(Default::default()).unwrap()
}

fn start(model: &Model) -> Machine {
    let sim = model.start(&[]).unwrap();
    assert_eq!((sim.settings().step, sim.cycle_duration()), (1e-3, Some(60.0)));
    sim
}

fn wheel_loads(sim: &Machine) -> f64 {
    ["front_load_0", "front_load_1", "rear_load_0", "rear_load_1"].map(|name| sim.output(name).unwrap()).iter().sum()
}

#[test]
fn parked_each_ones_wheel_loads_sum_to_its_weight() {
    fn check(model: &Model, masses: &[u32]) {
        let (mut sim, weight) = (start(model), f64::from(masses.iter().sum::<u32>()) * G);
        assert_close(wheel_loads(&sim), weight, 1e-9 * weight);
        sim.advance(3.0).unwrap();
        assert_close(wheel_loads(&sim), weight, 1e-4 * weight);
    }
    check(&TRACTOR, &[3900, 450, 250, 2 * (40 + 110 + 220), 12, 330, 30, 25, 300, 20, 16]);
    check(&MINE_LOADER, &[9500, 4000, 900, 4 * 450, 1500, 220, 70, 1800]);
    let (carrier, crane) = (5200 + 400 + 6200 + 4 * 400 + 8 * 280, 550 + 500 + 520 + 300 + 2 * 35 + 140);
    check(&HARVESTER, &[carrier, crane, 25, 70, 140, 620, 25, 2 * 30]);
}

#[test]
fn the_tractor_has_the_papers_nine_freedoms_beside_its_wheels_and_engine() {
    let sim = tractor();
    let structure = sim.structure();
    assert_eq!(structure.description.layout.coordinates - structure.independent_constraints, 9 + 4 + 1);
}

#[test]
fn the_braked_tractor_stands_on_a_slope_and_rolls_when_released() {
    let (mut sim, slope) = (tractor(), 15_f64.to_radians());
    sim.inputs_mut().brake = 1.0;
    for step in 1..=5000 {
        let (sin, cos) = (slope * f64::from(step) / 5000.0).sin_cos();
        sim.follow_ground(&Surface::new([0.0; 3], [-sin, cos, 0.0])).and_then(|()| sim.step()).unwrap();
    }
    sim.advance(25.0).unwrap();
    let held = sim.outputs().position[0];
    sim.advance(30.0).unwrap();
    assert_close(sim.outputs().position[0], held, 1e-6);
    sim.inputs_mut().brake = 0.0;
    sim.advance(2.0).unwrap();
    assert!(sim.outputs().road_speed < -2.0);
}

#[test]
fn the_tractor_turns_on_its_wheelbase_over_the_tangent_of_its_steering() {
    let mut sim = tractor();
    *sim.inputs_mut() = tractor::Inputs { gear: 1.0, throttle: 0.4, steer: 0.6, ..Default::default() };
    sim.advance(6.0).unwrap();
    let before = sim.outputs();
    sim.advance(2.0).unwrap();
    let after = sim.outputs();
    let chord = (after.position[0] - before.position[0]).hypot(after.position[2] - before.position[2]);
    let expected = 2.6 / after.steering_angle.tan();
    assert_close(chord / (2.0 * ((after.heading - before.heading) / 2.0).sin()), expected, 0.03 * expected);
}

#[test]
fn the_tractor_carries_a_load_away_and_dumps_it_twice() {
    let mut sim = tractor();
    for lap in [0.0, 30.0] {
        run_until(&mut sim, lap + 6.0);
        let loaded = sim.outputs();
        run_until(&mut sim, lap + 20.0);
        let dumping = sim.outputs();
        assert!(loaded.bucket_tilt > 0.4 && dumping.bucket_tilt < -0.7 && dumping.bucket_height > 3.0, "{dumping:?}");
        let moved = [0, 2].map(|k| dumping.bucket_position[k] - loaded.bucket_position[k]);
        assert!(moved[0].hypot(moved[1]) > 10.0);
    }
    run_until(&mut sim, 60.0);
    assert!(sim.outputs().bucket_height < 0.4 && sim.outputs().fuel < 0.12 && sim.loop_gap() < 1e-9);
}

#[test]
fn the_tractors_engine_stops_when_the_tank_is_empty() {
    let mut sim =
        Simulation::<tractor::Model>::new(tractor::Params { start_fuel: 2e-6, ..Default::default() }).unwrap();
    sim.advance(20.0).unwrap();
    assert!(sim.outputs().engine_speed.abs() < 1.0 && sim.outputs().fuel.abs() < 1e-7, "{:?}", sim.outputs());
}

#[test]
fn the_harvester_crosses_bumps_fells_a_tree_and_lays_it_on_the_other_side() {
    let (mut sim, mut rocking) = (start(&HARVESTER), 0.0_f64);
    assert_eq!(sim.structure().description.layout.coordinates, 35);
    while sim.time() < 15.0 {
        sim.step_cycle().unwrap();
        rocking = rocking.strict_max(outputs(&sim)["front_bogie_0"].abs());
    }
    assert!(rocking > 0.05 && outputs(&sim)["position.x"] > 10.0);
    run_until(&mut sim, 28.0);
    assert!(outputs(&sim)["slew_angle"] > 0.7 && outputs(&sim)["telescope_travel"] > 1.1, "{:?}", outputs(&sim));
    run_until(&mut sim, 42.0);
    assert!(outputs(&sim)["slew_angle"] < -0.6 && outputs(&sim)["head_angle"] > 1.5, "{:?}", outputs(&sim));
    assert_close(outputs(&sim)["payload"], 600.0, 1e-6);
    run_until(&mut sim, 60.0);
    assert!(outputs(&sim)["payload"] < 1e-3 && outputs(&sim)["slew_angle"].abs() < 0.05);
}

/// What the battery holds above half charge, from its voltage map: 650 V there, and 7% more at 0.9.
fn battery_energy(charge: f64) -> f64 {
    60.0 * 3600.0 * 650.0 * ((charge - 0.5) + 0.07 / 0.4 * (charge - 0.5).powi(2) / 2.0)
}

#[test]
fn the_hybrids_energy_balances_from_fuel_to_work_all_through_its_cycle() {
    let mut sim = start(&MINE_LOADER);
    let leaving = |o: &Outputs| {
        let losses = o["electric_loss"] + o["driveline_loss"] + o["hydraulic_loss"] + o["brake_loss"] + o["tyre_loss"];
        [o["engine_loss"], losses + o["digging_power"], o["engine_power"], o["traction_power"].strict_min(0.0)]
    };
    let held = |sim: &Machine| sim.energy().kinetic + sim.energy().potential + battery_energy(read(sim, "charge"));
    let (at_first, mut before, mut totals) = (held(&sim), leaving(&outputs(&sim)), [0.0; 4]);
    let (mut worst, mut highest) = (0.0_f64, 0.0_f64);
    for _ in 0..60_000 {
        sim.step_cycle().unwrap();
        let seen = outputs(&sim);
        let now = leaving(&seen);
        (0..4).for_each(|k| totals[k] += 0.5e-3 * (before[k] + now[k]));
        worst = worst.strict_max((seen["fuel_used"] * 42.7e6 - totals[0] - totals[1] - (held(&sim) - at_first)).abs());
        (before, highest) = (now, highest.strict_max(seen["position.y"]));
    }
    let [_, _, engine_work, regenerated] = totals;
    println!("off by {worst:.0} J of {:.0} J of fuel, {engine_work:.0} J of work", outputs(&sim)["fuel_used"] * 42.7e6);
    // Against the engine's work, which is a much harder test than against its fuel.
    assert!(worst < 0.01 * engine_work, "{worst} J of {engine_work} J");
    assert!(highest > 2.5 && regenerated < -1e5 && outputs(&sim)["position.y"] < 0.8);
}

#[test]
fn each_starts_its_cycle_alike_on_the_generic_solver() {
    fn check(model: &Model) {
        let [position, pressure] = differences(start(model), model.interpreted().start(&[]).unwrap(), 0.7);
        assert!(position < 1e-5 && pressure < 1e3, "{position}, {pressure} Pa");
    }
    check(&TRACTOR);
    check(&MINE_LOADER);
    check(&HARVESTER);
}

/// Throws the first inputs about until the time is up or the machine has stalled or fallen over, and gives the time.
fn thrash(model: &Model, seed: u64, levers: usize, duration: f64, stands: fn(&Machine) -> bool) -> f64 {
    let (mut sim, mut operator) = (start(model), Operator::new(seed, levers));
    let mut inputs = vec![0.0; sim.input_list().len()];
    while sim.time() < duration && stands(&sim) {
        inputs[..levers].copy_from_slice(operator.inputs());
        sim.set_input_values(&inputs);
        sim.step().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    println!("{sim:?}: a roll of {:.1} rad, {:?}", sim.output("roll").unwrap(), sim.statistics());
    sim.time()
}

fn is_upright(sim: &Machine) -> bool {
    read(sim, "roll").abs() < 1.0
}

fn thrash_all(seed: u64, duration: f64) -> f64 {
    thrash(&TRACTOR, seed, 6, duration, |sim| is_upright(sim) && read(sim, "engine_speed") > 50.0)
        + thrash(&MINE_LOADER, seed, 6, duration, is_upright)
        + thrash(&HARVESTER, seed, 8, duration, |sim| is_upright(sim) && read(sim, "crank_speed") > 50.0)
}

#[test]
fn each_survives_a_rough_driver() {
    assert!(thrash_all(0, 40.0) > 100.0);
}

#[test]
#[ignore = "up to five hours of machine time"]
fn each_survives_many_rough_drivers() {
    assert!((1..=20).map(|seed| thrash_all(seed, 300.0)).sum::<f64>() > 9000.0);
}
