use flatmech_tests::{assert_close, assert_near, start};

use super::{Sim, assert_refused, range, read};

/// A motor that gives 1.2 N·m for each ampere, held at a speed in rad/s.
fn motor(fields: &str, speed: f64) -> Sim {
    start(&format!(
        "input demand = 0 [N*m]; part rotor = shaft {{ inertia: 1 [kg*m^2] }}; drive rotor.axis = time * {speed} [rad/s];
         part it = pm_motor(rotor.axis) {{
             demand, rated_power: 50 kW, rated_speed: 200 [rad/s], rated_voltage: 600 V, flux: 0.2 Wb, inductance_d: 1 mH,
             max_current: 300 A, rated_spin_loss: 0, {fields}
         }};
         output torque = it.torque; output d = it.current_d; output q = it.current_q; output drawn = it.electric_power;
         output voltage = sqrt(it.voltage_d^2 + it.voltage_q^2); output loss = it.loss;"
    ))
}

fn settled(fields: &str, speed: f64, demand: f64) -> Sim {
    let mut sim = motor(fields, speed);
    sim.set_input("demand", demand).unwrap();
    sim.advance(0.3).unwrap();
    sim
}

#[test]
fn a_motors_torque_follows_its_demand_with_the_lag_of_its_control() {
    let mut sim = motor("lag: 20 ms", 100.0);
    sim.set_input("demand", 120.0).unwrap();
    sim.advance(0.02).unwrap();
    assert_near(read(&sim, "torque"), 120.0 * (1.0 - (-1.0_f64).exp()), 1e-3);
    assert_close(read(&sim, "d"), 0.0, 1e-6);
}

#[test]
fn a_motor_drives_and_regenerates_either_way_round() {
    for (speed, demand) in [(100.0, 120.0), (-100.0, -120.0), (100.0, -120.0), (-100.0, 120.0)] {
        let sim = settled("resistance: 0.05 ohm, inverter_efficiency: 0.96", speed, demand);
        let drawn = if speed * demand > 0.0 { (12e3 + 750.0) / 0.96 } else { (-12e3 + 750.0) * 0.96 };
        assert_near(read(&sim, "q"), demand / 1.2, 1e-6);
        assert_near(read(&sim, "drawn"), drawn, 1e-6);
        assert_near(read(&sim, "loss"), drawn - speed * demand, 1e-6);
        let voltage = (4.0 * speed * 1e-3 * 100.0_f64).hypot(4.0 * speed * 0.2 + 0.05 * demand / 1.2);
        assert_near(read(&sim, "voltage"), voltage, 1e-6);
    }
}

#[test]
fn a_motor_is_limited_by_its_current_and_then_by_its_voltage() {
    let voltage = 0.95 * 600.0 / 3.0_f64.sqrt();
    assert_near(read(&settled("resistance: 0", 50.0, 1e3), "torque"), 360.0, 1e-6);
    // Far above the base speed, the d current cancels the magnets, and all the voltage drives the q current.
    let fast = settled("resistance: 0", 800.0, 1e3);
    assert_near(read(&fast, "d"), -200.0, 1e-4);
    assert_near(read(&fast, "torque"), 1.2 * voltage / (3200.0 * 1e-3), 1e-4);
    let between = settled("resistance: 0", 300.0, 1e3);
    assert_near(read(&between, "d").hypot(read(&between, "q")), 300.0, 1e-5);
    assert_near(read(&between, "voltage"), voltage, 1e-5);
}

#[test]
fn a_salient_motor_meets_its_demand_in_a_weakened_field() {
    let sim = settled("resistance: 0, inductance_q: 2 mH", 500.0, 80.0);
    let (d, q) = (read(&sim, "d"), read(&sim, "q"));
    assert!(d < -50.0);
    assert_near(6.0 * (0.2 * q - 1e-3 * d * q), 80.0, 1e-5);
    assert_near(read(&sim, "drawn"), 4e4 / 0.98, 1e-5);
}

#[test]
fn a_motor_never_gets_more_voltage_than_its_supply_has() {
    let mut sim = motor("voltage: 200 V, lag: 1 ms", 100.0);
    sim.set_input("demand", 300.0).unwrap();
    assert_near(range(&mut sim, "voltage", 0.1).1, 200.0 / 3.0_f64.sqrt(), 1e-9);
}

#[test]
fn a_generator_gives_its_demand_within_its_ratings() {
    for (speed, demand, given) in
        [(200.0, 30.0, 30e3), (-200.0, 80.0, 50e3), (50.0, 80.0, 25e3), (200.0, -5.0, 0.0), (0.0, 30.0, 0.0)]
    {
        let sim = start(&format!(
            "part rotor = shaft {{ inertia: 1 [kg*m^2] }}; drive rotor.axis = time * {speed} [rad/s];
             part it = generator(rotor.axis) {{ demand: {demand} kW, rated_power: 50 kW, rated_speed: 100 [rad/s], efficiency: 0.8 }};
             output given = it.electric_power; output taken = rotor.axis.drive_force * rotor.speed; output loss = it.loss;"
        ));
        assert_close(read(&sim, "given"), given, 1e-3);
        assert_close(read(&sim, "taken"), given / 0.8, 1e-3);
        assert_close(read(&sim, "loss"), given / 4.0, 1e-3);
    }
}

fn battery(fields: &str) -> Sim {
    start(&format!(
        "part it = battery {{ rated_voltage: 400 V, {fields} }}; state out = 0 J; der out = it.electric_power;
         output voltage = it.voltage; output charge = it.charge; output loss = it.loss; output given = out;"
    ))
}

#[test]
fn a_battery_sags_under_load_and_counts_its_charge() {
    for (kilowatts, current) in [(35.0, 100.0), (-45.0, -100.0)] {
        let mut sim = battery(&format!(
            "load: {kilowatts} kW, capacity: 1 Ah, start_charge: 0.5, resistance: 0.5 ohm, voltage_map: |charge| 400 V"
        ));
        sim.advance(0.2).unwrap();
        let before = read(&sim, "charge");
        sim.advance(1.8).unwrap();
        assert_near(read(&sim, "voltage"), 400.0 - 0.5 * current, 1e-6);
        assert_near(read(&sim, "loss"), 5e3, 1e-6);
        assert_near(before - read(&sim, "charge"), current / 2e3, 1e-6);
    }
}

#[test]
fn a_battery_gives_the_area_under_its_voltage_and_no_more() {
    let mut sim = battery(
        "load: 36 kW, capacity: 0.1 Ah, resistance: 0.01 ohm, capacitance: 10 mF,
         voltage_map: table { 0 => 300 V, 1 => 500 V }",
    );
    sim.advance(8.0).unwrap();
    assert_near(read(&sim, "given"), 360.0 * 400.0, 0.015);
    assert_close(read(&sim, "voltage"), 0.0, 1e-3);
}

#[test]
fn a_series_hybrid_balances_from_fuel_to_work() {
    let mut sim = start(
        "input demand = 0 [N*m]; input charging = 0 kW; input pedal = 0;
         part crank = shaft { inertia: 1.2 [kg*m^2], start_speed: 1600 rpm };
         part engine = diesel_engine(crank.axis) { rated_power: 90 kW, rated_speed: 2200 rpm, set_speed: 1600 rpm };
         part dynamo = generator(crank.axis) { demand: charging, rated_power: 70 kW, rated_speed: 1500 rpm };
         part pack = battery {
             load: traction.electric_power - dynamo.electric_power, capacity: 40 Ah, rated_voltage: 650 V, start_charge: 0.6,
         };
         part rotor = shaft { inertia: 0.5 [kg*m^2] };
         part traction = pm_motor(rotor.axis) { demand, voltage: pack.voltage, rated_power: 100 kW, rated_speed: 2000 rpm, rated_voltage: 650 V };
         part wheels = shaft { inertia: 80 [kg*m^2] };
         part box = gearbox(rotor.axis, wheels.axis) { gear: 1, ratios: table { 1 => 20 }, efficiency: 0.95, capacity: 1 [kN*m] };
         part brakes = brake(wheels.axis) { capacity: 15 [kN*m], engagement: pedal };
         body truck = rigid { mass: 6 t }; joint road = prismatic(ground, truck); gravity [-0.5, 0] [m/s^2];
         part rolling = gear(wheels.axis, road) { ratio: 1 rad / 0.5 m };

         state heat = 0 J; der heat = engine.loss + dynamo.loss + pack.loss + traction.loss + box.loss + brakes.loss;
         state drained = 0 J; der drained = pack.chemical_power;
         output fuel = engine.fuel_energy; output supplied = engine.fuel_energy + drained - heat;
         output held = energy.kinetic + energy.potential + pack.energy + traction.energy + box.energy + brakes.energy;
         output battery_power = pack.chemical_power; output climbed = energy.potential;",
    );
    let held = read(&sim, "held");
    for (demand, charging, pedal, seconds, drains) in
        [(600.0, 40e3, 0.0, 5.0, true), (-400.0, 60e3, 0.0, 1.5, false), (0.0, 20e3, 1.0, 2.5, false)]
    {
        sim.set_input_values(&[demand, charging, pedal]);
        sim.advance(seconds).unwrap();
        assert_eq!(read(&sim, "battery_power") > 0.0, drains);
        // Measured against the work, which is far less than the fuel.
        assert_near(read(&sim, "supplied"), read(&sim, "held") - held, 1e-3);
    }
    assert!(read(&sim, "climbed") > 5e4 && read(&sim, "fuel") > 5e5);
}

#[test]
fn an_impossible_battery_is_refused() {
    assert_refused(
        "part it = battery { load: 0, capacity: 1 Ah, rated_voltage: 12 V, start_charge: 80 };",
        "the charge must be from 0 to 1",
    );
}
