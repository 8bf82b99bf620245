//! The crane against statics, and through its cycle.

use flatmech::{Simulation, generic};
use flatmech_mobile_crane::mobile_crane::{Model, Params};
use flatmech_tests::{Strict, assert_near};

const G: f64 = 9.81;
const SECTION: f64 = 9.0;
/// The foot's pivot, and the cylinder's anchor, on the ground's axes.
const PIVOT: [f64; 2] = [-1.6, 3.1];
const ANCHOR: [f64; 2] = [0.1, 1.95];
/// The cylinder's eye, in the boom's axes.
const EYE: [f64; 2] = [5.2, -0.45];

/// A section's mass and its bending stiffness.
fn section(index: usize) -> (f64, f64) {
    let depth = 0.68 - 0.07 * index as f64;
    (1.2 * 7850.0 * 0.012 * 1.8 * depth * SECTION, 210e9 * 0.006 * depth.powi(3) * (1.0 / 6.0 + 0.4))
}

/// The cylinder's force on a rigid boom, and the sag of a stepped beam by the unit-load method.
fn statics(params: &Params) -> (f64, f64) {
    let ((sin, cos), pitch) = (params.boom_start.sin_cos(), 0.25 + params.telescope_start);
    let tip = SECTION + 3.0 * pitch;
    // About a point of the boom, of the load and of all that the section there carries.
    let weights = |x: f64, first: usize| {
        let own = (first..4).map(|index| {
            let (start, end) = (x.strict_max(index as f64 * pitch), index as f64 * pitch + SECTION);
            section(index).0 * (end - start) / SECTION * ((start + end) / 2.0 - x) * cos
        });
        G * (own.sum::<f64>() + params.load_mass * ((tip + 0.1 - x) * cos + 0.45 * sin))
    };
    let line = [PIVOT[0] - ANCHOR[0], PIVOT[1] - ANCHOR[1]];
    let line = [line[0] * cos + line[1] * sin + EYE[0], line[1] * cos - line[0] * sin + EYE[1]];
    let lever = |x: f64| ((EYE[0] - x) * line[1] - EYE[1] * line[0]) / line[0].hypot(line[1]);
    let force = weights(0.0, 0) / lever(0.0);
    let slices =
        (0..4).flat_map(|index| (0..900).map(move |k| (index, index as f64 * pitch + 0.01 * (k as f64 + 0.5))));
    let sag = slices.map(|(index, x)| {
        // A section takes what is inside it at the inner one's root.
        let next = (index + 1) as f64 * pitch;
        let carries = index == 3 || x < next;
        let ram = if index == 0 && x < EYE[0] { force * lever(x) } else { 0.0 };
        if carries { (weights(x, index) - ram) * (tip - x) / section(index).1 * 0.01 } else { 0.0 }
    });
    (force, sag.sum())
}

/// Low and at full length, where the boom's weight counts most.
fn reaching() -> Params {
    let boom_start = 15f64.to_radians();
    Params { boom_start, load_mass: 500.0, telescope_start: 6.9, load_start: 2.0, ..Params::default() }
}

#[test]
fn at_rest_the_cylinder_and_the_sag_match_statics() {
    let (force, sag) = statics(&reaching());
    // Too stiff for the sag to move the loads, and then of steel.
    for (modulus, share) in [(210e12, 1e-4), (210e9, 0.02)] {
        let outputs = Simulation::<Model>::new(Params { modulus, ..reaching() }).unwrap().outputs();
        assert_near(4.0 * outputs.rope_tension, 500.0 * G, 1e-6);
        assert_near(outputs.boom_force, force, share);
        // Two modes cannot bend a section sharply where the next one stands, so it is a little stiff.
        assert_near(outputs.sag * modulus / 210e9, sag, 0.06);
    }
}

#[test]
fn with_more_modes_the_sag_approaches_statics_from_below() {
    let (text, params) = (include_str!("../../../models/mobile_crane/mech/mobile_crane.mech"), reaching());
    let Params { boom_start, load_mass, telescope_start, load_start, .. } = params;
    let names = ["boom_start", "load_mass", "telescope_start", "load_start", "modulus"];
    let values = Vec::from_iter(names.into_iter().zip([boom_start, load_mass, telescope_start, load_start, 210e12]));
    let shares = [2, 4, 6].map(|modes| {
        let model = generic::Model::parse(&text.replace(" modes: 2,", &format!(" modes: {modes},"))).unwrap();
        1000.0 * model.start(&values).unwrap().output("sag").unwrap() / statics(&params).1
    });
    println!("{shares:?}");
    assert!(shares.is_sorted() && (0.98..1.0).contains(&shares[2]));
}

#[test]
fn the_cycle_moves_the_load_and_sets_it_down_without_a_failed_step() {
    let mut sim = Simulation::<Model>::new(Params::default()).unwrap();
    let first = sim.outputs();
    let (mut highest, mut sag, mut sway) = (0.0_f64, 0.0_f64, 0.0_f64);
    for _ in 0..60_000 {
        sim.step_cycle().unwrap();
        let outputs = sim.outputs();
        (highest, sag, sway) = (
            highest.strict_max(outputs.hook_position[1]),
            sag.strict_max(outputs.sag),
            sway.strict_max(outputs.sway.abs()),
        );
    }
    let (last, energy) = (sim.outputs(), sim.energy());
    println!("highest {highest}, sag {sag}, sway {sway}, {energy:?}, {:?}\n{last:?}", sim.statistics());
    assert_eq!(sim.cycle_duration(), Some(60.0));
    assert!(highest > first.hook_position[1] + 2.0 && last.boom_length > 25.0 && last.slew_angle > 1.0);
    assert!(sag > 3.0 * first.sag && sway > 0.01);
    assert_near(last.ground_load, 2000.0 * G, 0.01);
    assert!(energy.drift.abs() < 1e-3 * energy.work.abs());
}

#[test]
fn generated_code_agrees_with_the_generic_solver() {
    let mut generated = Simulation::<Model>::new(Params::default()).unwrap();
    let mut generic = generic::Model::of::<Model>().start(&[]).unwrap();
    for name in ["slew_lever", "boom_lever", "telescope_lever", "hoist_lever"] {
        generated.set_input(name, 0.7).and(generic.set_input(name, 0.7)).unwrap();
    }
    generated.advance(0.3).and(generic.advance(0.3)).unwrap();
    for name in ["sag", "sway", "rope_tension", "boom_force", "slew_angle", "telescope_piston"] {
        assert_near(generated.output(name).unwrap(), generic.output(name).unwrap(), 1e-4);
    }
}
