use std::f64::consts::PI;

use flatmech_tests::{assert_close, assert_near, start};

use super::{Sim, assert_refused, read};

const RPM: f64 = PI / 30.0;
const RATED: &str = "rated_power: 100 kW, rated_speed: 2000 rpm";

fn engine(fields: &str, rest: &str) -> Sim {
    start(&format!(
        "part it = diesel_engine(crank.axis) {{ {RATED}, {fields} }}; {rest}
         output speed = crank.speed; output torque = it.torque; output power = it.power;
         output rate = it.fuel_rate; output used = it.fuel_used; output loss = it.loss;"
    ))
}

fn on_a_dynamometer(fields: &str, rpm: f64) -> Sim {
    engine(fields, &format!("part crank = shaft {{ inertia: 1 [kg*m^2] }}; drive crank.axis = time * {rpm} rpm;"))
}

fn free(fields: &str) -> Sim {
    engine(
        fields,
        "input load = 0 [N*m]; input throttle = 0;
         part crank = shaft { inertia: 1.5 [kg*m^2], start_speed: 800 rpm }; force crank.axis = -load * tanh(crank.speed / 10 rpm);",
    )
}

#[test]
fn a_diesel_gives_its_rated_power_for_its_rated_fuel() {
    let mut sim = on_a_dynamometer("throttle: 1, rated_consumption: 216 [g/kWh]", 2000.0);
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "power"), 1e5, 1e-6);
    assert_near(read(&sim, "used"), 21.6 / 3600.0, 1e-6);
    assert_near(read(&sim, "loss"), 0.006 * 42.7e6 - 1e5, 1e-6);
    for rpm in [800.0, 1300.0, 1900.0, 2050.0] {
        assert!(read(&on_a_dynamometer("throttle: 1", rpm), "power") < 1e5);
    }
}

#[test]
fn a_diesel_follows_its_own_maps() {
    let maps = "torque_map: table { 1000 rpm => 500 [N*m], 2000 rpm => 700 [N*m] }, drag_map: |speed| 100 [N*m],
        fuel_map: table {
            1000 rpm => table { 0 [N*m] => 1 [g/s], 800 [N*m] => 5 [g/s] },
            2000 rpm => table { 0 [N*m] => 3 [g/s], 800 [N*m] => 11 [g/s] },
        }";
    for (throttle, torque, grams) in [(1.0, 600.0, 6.5), (0.5, 250.0, 3.875), (0.1, -30.0, 1.4), (0.0, -100.0, 0.0)] {
        let sim = on_a_dynamometer(&format!("throttle: {throttle}, {maps}"), 1500.0);
        assert_close(read(&sim, "torque"), torque, 1e-6);
        assert_close(read(&sim, "rate"), grams / 1e3, 1e-9);
    }
}

#[test]
fn a_governor_holds_the_idle_under_load_and_limits_the_top_speed() {
    let mut sim = free("throttle, lag: 50 ms, torque_map: |speed| 400 [N*m], drag_map: |speed| 100 [N*m]");
    sim.set_input("load", 200.0).unwrap();
    sim.advance(6.0).unwrap();
    assert_near(read(&sim, "speed"), 800.0 * RPM, 1e-4);
    sim.set_input("throttle", 1.0).unwrap();
    sim.advance(4.0).unwrap();
    // The load and the drag take 0.6 of the fuel, which is what is left 0.4 of the way from 2000 to 2160 rpm.
    assert_near(read(&sim, "speed"), 2064.0 * RPM, 1e-4);
}

#[test]
fn a_governor_holds_a_set_speed() {
    let mut sim = free("set_speed: 1500 rpm");
    sim.set_input("load", 400.0).unwrap();
    sim.advance(6.0).unwrap();
    assert_near(read(&sim, "speed"), 1500.0 * RPM, 1e-4);
}

#[test]
fn a_diesel_that_is_overloaded_or_switched_off_stops_and_burns_nothing() {
    for (fields, load) in [("throttle: 1", 900.0), ("running: false", 0.0)] {
        let mut sim = free(fields);
        sim.set_input("load", load).unwrap();
        sim.advance(4.0).unwrap();
        assert_close(read(&sim, "speed"), 0.0, 1e-3);
        assert_eq!(read(&sim, "rate"), 0.0);
    }
}

#[test]
fn an_impossible_diesel_is_refused() {
    for (fields, complaint) in [
        ("rated_consumption: 50 [g/kWh]", "the fuel holds less energy than the engine gives"),
        ("idle_speed: 2500 rpm", "below the rated speed"),
    ] {
        let crank = "part crank = shaft { inertia: 1 [kg*m^2] };";
        assert_refused(&format!("{crank} part it = diesel_engine(crank.axis) {{ {RATED}, {fields} }};"), complaint);
    }
}
