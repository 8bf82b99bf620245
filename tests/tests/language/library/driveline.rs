use flatmech_tests::{assert_close, assert_near, start};

use super::{Sim, assert_refused, range, read};

/// Two shafts of 2 and 6 kg·m², the first at 100 rad/s.
const PAIR: &str = "
    part a = shaft { inertia: 2 [kg*m^2], start_speed: 100 [rad/s] }; part b = shaft { inertia: 6 [kg*m^2] };
    output a_speed = a.speed; output b_speed = b.speed;
    state heat = 0 J; der heat = it.loss; output lost = heat; output stored = a.energy + b.energy + it.energy;";

#[track_caller]
fn set(sim: &mut Sim, input: &str, value: f64, duration: f64) {
    sim.set_input(input, value).unwrap();
    sim.advance(duration).unwrap();
}

#[test]
fn an_elastic_shaft_rings_at_the_frequency_of_its_two_inertias() {
    let mut sim =
        start(&format!("{PAIR} part it = elastic_shaft(a.axis, b.axis) {{ stiffness: 60 [N*m/rad], ratio: 2 }};"));
    sim.advance(0.4).unwrap();
    // Seen from the output, the input is 8 kg·m² at 50 rad/s.
    let frequency = (60.0_f64 * (1.0 / 8.0 + 1.0 / 6.0)).sqrt();
    assert_close(read(&sim, "b_speed"), 50.0 * 8.0 / 14.0 * (1.0 - (0.4 * frequency).cos()), 1e-3);
    assert_near(read(&sim, "stored"), 1e4, 1e-7);
}

#[test]
fn an_elastic_shaft_names_what_its_damping_takes() {
    let mut sim = start(&format!(
        "{PAIR} part it = elastic_shaft(a.axis, b.axis) {{ stiffness: 150 [N*m/rad], damping: 20 [N*m*s/rad] }};"
    ));
    sim.advance(3.0).unwrap();
    assert_near(read(&sim, "lost"), 7500.0, 1e-4);
}

#[test]
fn a_clutch_slips_at_its_capacity_and_then_locks() {
    let mut sim = start(&format!(
        "{PAIR} input pedal = 0; part it = clutch(a.axis, b.axis) {{ capacity: 300 [N*m], engagement: pedal }};"
    ));
    sim.advance(0.2).unwrap();
    assert_eq!(read(&sim, "b_speed"), 0.0);
    set(&mut sim, "pedal", 0.5, 0.5);
    assert_near(read(&sim, "a_speed"), 100.0 - 150.0 / 2.0 * 0.5, 1e-6);
    assert_near(read(&sim, "b_speed"), 150.0 / 6.0 * 0.5, 1e-6);
    sim.advance(2.0).unwrap();
    assert_near(read(&sim, "a_speed"), 25.0, 1e-5);
    assert_near(read(&sim, "b_speed"), 25.0, 1e-5);
    assert_near(read(&sim, "lost"), 7500.0, 1e-3);
}

/// A 2 t cart on wheels of 0.5 m, which its slope pulls with 4 kN, or 2 kN·m.
const CART: &str = "
    gravity [-2, 0] [m/s^2]; input pedal = 1; input shaking = 0 N;
    body cart = rigid { mass: 2 t }; joint road = prismatic(ground, cart);
    part wheels = shaft { inertia: 20 [kg*m^2] }; part rolling = gear(wheels.axis, road) { ratio: 1 rad / 0.5 m };
    part it = brake(wheels.axis) { capacity: 5 [kN*m], engagement: pedal };
    force road = shaking * sin(time * 7 Hz); output x = road.position; output v = road.speed; start at_rest;";

#[test]
fn a_brake_holds_on_a_slope_without_creep_even_when_shaken() {
    let mut sim = start(CART);
    let parked = read(&sim, "x");
    set(&mut sim, "shaking", 3e3, 10.0);
    set(&mut sim, "shaking", 0.0, 5.0);
    assert_close(read(&sim, "x"), parked, 1e-7);
}

#[test]
fn a_brake_slides_only_past_its_capacity() {
    let mut sim = start(CART);
    set(&mut sim, "pedal", 0.41, 2.0);
    assert_close(read(&sim, "v"), 0.0, 1e-7);
    set(&mut sim, "pedal", 0.3, 2.0);
    assert_near(read(&sim, "v"), -2.0 * (4e3 - 3e3) / 2080.0, 1e-5);
}

#[test]
fn a_gearbox_matches_speeds_in_every_gear_and_frees_them_in_neutral() {
    let mut sim = start(
        "input gear = 0; part a = shaft { inertia: 1 [kg*m^2] }; drive a.axis = time * 100 [rad/s];
         part b = shaft { inertia: 4 [kg*m^2] }; output speed = b.speed; output torque = it.input_torque;
         part it = gearbox(a.axis, b.axis) { gear, ratios: table { -1 => -5, 0 => 0, 1 => 4, 2 => 2 }, capacity: 200 [N*m] };",
    );
    for (gear, speed) in [(0.0, 0.0), (1.0, 25.0), (1.7, 50.0), (0.0, 50.0), (-1.0, -20.0), (9.0, -20.0)] {
        set(&mut sim, "gear", gear, 5.0);
        assert_close(read(&sim, "speed"), speed, 1e-3);
    }
    set(&mut sim, "gear", 0.0, 0.0);
    assert_eq!(range(&mut sim, "torque", 0.1), (0.0, 0.0));
}

#[test]
fn a_gearbox_loses_its_share_whichever_way_power_flows() {
    for (ratio, load, input_torque) in
        [(4.0, -360.0, 100.0), (-4.0, 360.0, 100.0), (4.0, 400.0, -90.0), (-4.0, -400.0, -90.0)]
    {
        let mut sim = start(&format!(
            "part a = shaft {{ inertia: 1 [kg*m^2] }}; drive a.axis = time * 100 [rad/s];
             part b = shaft {{ inertia: 1 [kg*m^2] }}; force b.axis = {load} [N*m];
             part it = gearbox(a.axis, b.axis) {{ gear: 1, ratios: table {{ 1 => {ratio} }}, efficiency: 0.9, capacity: 300 [N*m] }};
             output torque = a.axis.drive_force; output loss = it.loss; output balance = it.input_power - it.power;"
        ));
        sim.advance(1.0).unwrap();
        assert_near(read(&sim, "torque"), input_torque, 1e-4);
        assert_near(read(&sim, "loss"), 1e3, 1e-4);
        assert_near(read(&sim, "balance"), 1e3, 1e-4);
    }
}

#[test]
fn a_differential_shares_torque_until_it_is_locked() {
    let mut sim = start(
        "input lock = 0; part input = shaft { inertia: 0.5 [kg*m^2] }; force input.axis = 10 [N*m];
         part left = shaft { inertia: 2 [kg*m^2] }; part right = shaft { inertia: 6 [kg*m^2] };
         part it = differential(input.axis, left.axis, right.axis) { ratio: 3, lock, lock_capacity: 500 [N*m] };
         output l = left.speed; output r = right.speed; output torque = it.torque;",
    );
    sim.advance(1.0).unwrap();
    // Each side's torque T turns the input at 3 (T/2 + T/6) / 2 = T, so 10 = 0.5 T + 2 T / 3.
    let torque = 60.0 / 7.0;
    assert_near(read(&sim, "torque"), torque, 1e-5);
    assert_near(read(&sim, "l"), torque / 2.0, 1e-6);
    assert_near(read(&sim, "r"), torque / 6.0, 1e-6);
    set(&mut sim, "lock", 1.0, 2.0);
    for side in ["l", "r"] {
        assert_near(read(&sim, side), 3.0 * 30.0 / (8.0 + 0.5 * 9.0), 1e-5);
    }
}

#[test]
fn a_driveline_with_wrong_sizes_is_refused() {
    let refused = |part: &str, complaint| assert_refused(&format!("{PAIR} part it = {part};"), complaint);
    refused("clutch(a.axis, b.axis) { capacity: 0 }", "the capacity must be positive");
    refused("brake(a.axis) { capacity: 1 [N*m], give: 0 }", "the give must be positive");
    refused(
        "gearbox(a.axis, b.axis) { gear: 1, ratios: table { 1 => 2 }, capacity: 1 [N*m], efficiency: 95 }",
        "the efficiency must be above 0 and at most 1",
    );
}
