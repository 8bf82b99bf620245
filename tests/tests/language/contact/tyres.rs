//! A cart of 2 t on four tyres.

use flatmech::ground::HeightField;
use flatmech::{Simulation, generic};
use flatmech_tests::assert_close;

use super::{G, read, start};

flatmech::mechanism! { mod cart = "tests/language/contact/cart.mech"; }

type Cart = Simulation<cart::Model>;

const MASS: f64 = 2000.0;
/// The wheels' spin inertia, as a mass.
const SPINNING: f64 = 4.0 * 2.0 / (0.4 * 0.4);

fn settled(params: cart::Params, pedal: f64) -> Cart {
    let mut sim = Cart::new(params).unwrap();
    sim.inputs_mut().pedal = pedal;
    sim.advance(6.0).unwrap();
    sim
}

#[test]
fn parked_wheels_carry_the_weight_by_the_lever_rule() {
    let parked = settled(Default::default(), 0.0).outputs();
    assert_close(parked.load_0 + parked.load_1 + parked.load_2 + parked.load_3, MASS * G, 1e-3);
    // The cart pitches by 2 milliradians, which moves its centre of mass a little.
    assert_close(parked.load_2 + parked.load_3, (1840.0 * 1.0 / 2.5 + 80.0) * G, 5.0);
    assert_close(parked.sag_0, parked.load_0 / 400e3, 1e-8);
}

#[test]
fn braked_on_a_slope_it_holds_without_creeping_and_released_it_rolls() {
    let slope = 25_f64.to_radians();
    let mut sim = settled(cart::Params { slope, ..Default::default() }, 1.0);
    sim.advance(4.0).unwrap();
    let held = sim.outputs().position[0];
    sim.advance(60.0).unwrap();
    assert_close(sim.outputs().position[0], held, 1e-7);

    sim.inputs_mut().pedal = 0.0;
    sim.advance(2.0).unwrap();
    let before = sim.outputs().velocity[0];
    sim.advance(1.0).unwrap();
    assert_close(before - sim.outputs().velocity[0], G * slope.sin() * MASS / (MASS + SPINNING), 0.005);
}

#[test]
fn on_a_slope_past_the_friction_angle_it_slides_though_braked() {
    let (slope, friction) = (25_f64.to_radians(), 0.4);
    let mut sim = settled(cart::Params { slope, friction, ..Default::default() }, 1.0);
    let before = sim.outputs().velocity[0];
    sim.advance(1.0).unwrap();
    assert_close(before - sim.outputs().velocity[0], G * (slope.sin() - friction * slope.cos()), 1e-3);
}

#[test]
fn locked_wheels_stop_it_in_the_closed_forms_distance() {
    for (speed, friction) in [(10.0, 0.7), (20.0, 0.7), (15.0, 0.3)] {
        let mut sim = settled(cart::Params { speed, friction, ..Default::default() }, 0.0);
        let (from, speed) = (sim.outputs().position[0], sim.outputs().velocity[0]);
        sim.inputs_mut().pedal = 1.0;
        while sim.outputs().velocity[0] > 0.0 {
            sim.step().unwrap();
        }
        let expected = speed * speed / (2.0 * friction * G);
        assert_close(sim.outputs().position[0] - from, expected, 0.01 * expected);
    }
}

#[test]
fn at_a_walk_it_turns_on_ackermanns_radius() {
    for radius in [4.0, 10.0, -25.0] {
        let turning = settled(cart::Params { radius, speed: 1.0, ..Default::default() }, 0.0).outputs();
        assert_close(turning.velocity[0].hypot(turning.velocity[2]) / turning.turning, radius, 0.005 * radius.abs());
    }
}

#[test]
fn rolling_resistance_and_drive_torque_change_its_speed_by_newtons_law() {
    let mut sim = Cart::new(cart::Params { speed: 5.0, rolling_resistance: 0.03, ..Default::default() }).unwrap();
    for torque in [0.0, 400.0] {
        sim.inputs_mut().drive_torque = torque;
        sim.advance(3.0).unwrap();
        let before = sim.outputs().velocity[0];
        sim.advance(1.0).unwrap();
        let expected = (2.0 * torque / 0.4 - 0.03 * MASS * G) / (MASS + SPINNING);
        assert_close(sim.outputs().velocity[0] - before, expected, 0.002 * expected.abs());
    }
}

#[test]
fn both_solvers_agree_over_a_bumpy_field() {
    let bumps: Vec<f64> =
        (0..1600).map(|k| 0.04 * (f64::from(k % 40) * 0.9).sin() * (f64::from(k / 40) * 0.7).cos()).collect();
    let field = HeightField::new(bumps, 40, 0.5).unwrap().at([-5.0, -10.0]);
    let mut generated = Cart::new(cart::Params { speed: 3.0, radius: 8.0, ..Default::default() }).unwrap();
    let mut generic = generic::Model::of::<cart::Model>().start(&[("speed", 3.0), ("radius", 8.0)]).unwrap();
    for _ in 0..1000 {
        generated.follow_ground(&field).and_then(|()| generated.step()).unwrap();
        generic.follow_ground(&field).and_then(|()| generic.step()).unwrap();
    }
    assert_close(read(&generated, "position.z"), read(&generic, "position.z"), 1e-5);
    assert_close(read(&generated, "load_0"), read(&generic, "load_0"), 1.0);
}

#[test]
fn a_side_force_makes_a_rolling_tyre_drift_by_its_cornering_stiffness() {
    let mut sim = start(
        "body sled = rigid { mass: 0 kg }; body lift = rigid { mass: 0 kg }; body hub = rigid { mass: 480 kg };
         body wheel = rigid { mass: 20 kg, inertia: [0.5, 0.5, 1] [kg*m^2] };
         joint along = prismatic(ground, sled); drive along = 5 [m/s] * time;
         joint across = prismatic(sled, lift) { axis: [0, 0, 1] }; force across = 50 N;
         joint up = prismatic(lift, hub) { axis: [0, 1, 0], start: 0.38 m };
         joint axle = revolute(hub, wheel) { speed: -12.5 [rad/s] };
         part tyre = tyre(wheel) { radius: 0.4 m, width: 0.2 m, stiffness: 250 [kN/m] };
         output drift = across.speed;",
    );
    sim.advance(3.0).unwrap();
    // The steady LuGre force is slip / (slip / friction + speed / stiffness), per unit of load.
    let share = 50.0 / (500.0 * G);
    assert_close(read(&sim, "drift"), share * 5.0 / (40.0 * 0.3) / (1.0 - share / 0.7), 1e-6);
}

#[test]
fn a_cambered_tyre_stands_on_its_lower_disc() {
    let sim = start(
        "body wheel = rigid { mass: 1 kg };
         joint held = fixed(ground.at([0, 0.5] m).turned([1, 0, 0], 10 deg), wheel);
         part tyre = tyre(wheel) { radius: 0.5 m, width: 0.6 m, discs: 3, stiffness: 300 [kN/m] };
         output load = tyre.load;",
    );
    let (sin, cos) = 10_f64.to_radians().sin_cos();
    assert_close(read(&sim, "load"), 100e3 * (0.5 * cos + 0.2 * sin - 0.5), 1e-6);
}
