//! The concrete sprayer against its published counts and statics, and through its cycle.

use flatmech_tests::{assert_close, assert_near};

use crate::cycles::{differences, run_until};
use crate::levers::Operator;
use crate::shipped::{CONCRETE_SPRAYER, outputs};

#[test]
fn it_has_the_dissertations_bodies_coordinates_and_freedoms() {
    let sim = CONCRETE_SPRAYER.start(&[]).unwrap();
    let (structure, bodies) = (sim.structure(), CONCRETE_SPRAYER.checked().scene.bodies.len());
    assert_eq!([bodies, structure.description.layout.coordinates, structure.independent_constraints], [11, 12, 2]);
}

#[test]
fn with_a_level_boom_its_cylinder_holds_the_moment_of_all_that_it_carries() {
    let seen = outputs(&CONCRETE_SPRAYER.start(&[("boom_start", 0.0), ("jib_start", 0.0)]).unwrap());
    // The knee is where the circles of the rocker and the link meet, below the line between their pins.
    let (apart, slant) = (0.7_f64.hypot(0.25), 0.25_f64.atan2(0.7));
    let knee = 2.65 + 0.55 * (slant + ((0.55 * 0.55 + apart * apart - 0.36) / (1.1 * apart)).acos()).cos();
    let linkage = [(25.0, (2.65 + knee) / 2.0), (25.0, (knee + 3.35) / 2.0)];
    let links = [(520.0, 1.5), (260.0, 4.2), (150.0, 4.8), (80.0, 5.4), (35.0, 6.8), (25.0 + 12.0, 6.95)];
    let moment = 9.81 * links.iter().chain(&linkage).map(|(mass, x)| mass * x).sum::<f64>();
    let lever = (1.5 * 0.45 + 0.2 * 1.2) / 1.2_f64.hypot(0.45);
    assert_near(seen["boom_force"], moment / lever, 1e-6);
}

#[test]
fn its_cycle_sprays_the_pumps_output_at_a_steady_distance_from_both_sides_of_the_arch() {
    let mut sim = CONCRETE_SPRAYER.start(&[]).unwrap();
    for (time, side) in [(11.0, -1.0), (21.0, 0.0), (31.0, 1.0), (43.0, 0.0), (52.0, -1.0)] {
        run_until(&mut sim, time);
        let seen = outputs(&sim);
        assert_close(seen["stand_off"], 1.0, 0.25);
        assert_close(seen["nozzle_direction.z"], side * 50_f64.to_radians().sin(), 0.2);
    }
    run_until(&mut sim, 60.0);
    // The last stroke is not a whole one.
    assert_near(outputs(&sim)["concrete_sprayed"], 20.0 / 3600.0 * 42.0, 0.02);
    assert_eq!(sim.warnings().count(), 0);
}

#[test]
fn it_starts_its_cycle_alike_on_the_generic_solver() {
    let [generated, generic] = [CONCRETE_SPRAYER.start(&[]), CONCRETE_SPRAYER.interpreted().start(&[])];
    let [position, pressure] = differences(generated.unwrap(), generic.unwrap(), 0.7);
    assert!(position < 1e-5 && pressure < 1e3, "{position}, {pressure} Pa");
}

#[test]
fn it_survives_a_rough_operator() {
    let (mut sim, mut operator) = (CONCRETE_SPRAYER.start(&[]).unwrap(), Operator::new(0, 9));
    for _ in 0..40_000 {
        sim.set_input_values(operator.inputs());
        sim.step().unwrap();
    }
    assert!(sim.loop_gap() < 1e-6 && outputs(&sim)["roll"].abs() < 0.1);
}
