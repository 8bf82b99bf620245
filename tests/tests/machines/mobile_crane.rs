//! The crane against statics, and through its cycle.

use flatmech::generic;
use flatmech_tests::{Strict, assert_near};

use crate::shipped::{MOBILE_CRANE, Machine, Outputs, REEVED_CRANE, outputs};

const G: f64 = 9.81;
const SECTION: f64 = 9.0;
/// The foot's pivot, and the cylinder's anchor, on the ground's axes.
const PIVOT: [f64; 2] = [-1.6, 3.1];
const ANCHOR: [f64; 2] = [0.1, 1.95];
/// The cylinder's eye, in the boom's axes.
const EYE: [f64; 2] = [5.2, -0.45];
/// The drum, on the ground's axes.
const DRUM: [f64; 2] = [-2.3, 3.05];

/// A section's mass and its bending stiffness.
fn section(index: usize) -> (f64, f64) {
    let depth = 0.68 - 0.07 * index as f64;
    (1.2 * 7850.0 * 0.012 * 1.8 * depth * SECTION, 210e9 * 0.006 * depth.powi(3) * (1.0 / 6.0 + 0.4))
}

/// The cylinder's force on a rigid boom, and the sag of a stepped beam by the unit-load method. The lead line
/// pulls with some tension from the drum to the sheave on top of the head.
fn statics(lead_line: f64) -> (f64, f64) {
    let ((sin, cos), pitch) = (BOOM_START.sin_cos(), 0.25 + TELESCOPE_START);
    let tip = SECTION + 3.0 * pitch;
    // From a point of the ground to a point of the boom, in the boom's axes.
    let line_to = |from: [f64; 2], to: [f64; 2]| {
        let line = [PIVOT[0] - from[0], PIVOT[1] - from[1]];
        [line[0] * cos + line[1] * sin + to[0], line[1] * cos - line[0] * sin + to[1]]
    };
    let lever_of = |from: [f64; 2], to: [f64; 2], x: f64| {
        let line = line_to(from, to);
        ((to[0] - x) * line[1] - to[1] * line[0]) / line[0].hypot(line[1])
    };
    // About a point of the boom, of the load, the lead line and all that the section there carries.
    let weights = |x: f64, first: usize| {
        let own = (first..4).map(|index| {
            let (start, end) = (x.strict_max(index as f64 * pitch), index as f64 * pitch + SECTION);
            section(index).0 * (end - start) / SECTION * ((start + end) / 2.0 - x) * cos
        });
        G * (own.sum::<f64>() + LOAD_MASS * ((tip + 0.1 - x) * cos + 0.45 * sin))
            + lead_line * lever_of(DRUM, [tip, 0.45], x)
    };
    let lever = |x: f64| lever_of(ANCHOR, EYE, x);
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
const BOOM_START: f64 = 15_f64.to_radians();
const TELESCOPE_START: f64 = 6.9;
const LOAD_MASS: f64 = 500.0;

fn reaching(modulus: f64) -> [(&'static str, f64); 5] {
    [
        ("boom_start", BOOM_START),
        ("load_mass", LOAD_MASS),
        ("telescope_start", TELESCOPE_START),
        ("load_start", 2.0),
        ("modulus", modulus),
    ]
}

#[test]
fn at_rest_the_cylinder_and_the_sag_match_statics() {
    check_statics(&MOBILE_CRANE, 0.0);
    check_statics(&REEVED_CRANE, LOAD_MASS * G / 4.0);
}

fn check_statics(crane: &generic::Model, lead_line: f64) {
    let (force, sag) = statics(lead_line);
    // Too stiff for the sag to move the loads, and then of steel.
    for (modulus, share) in [(210e12, 1e-4), (210e9, 0.02)] {
        let seen = outputs(&crane.start(&reaching(modulus)).unwrap());
        println!("force {}, sag {}", seen["boom_force"] / force, seen["sag"] * modulus / 210e9 / sag);
        assert_near(4.0 * seen["rope_tension"], LOAD_MASS * G, 1e-6);
        assert_near(seen["boom_force"], force, share);
        // Two modes cannot bend a section sharply where the next one stands, so it is a little stiff.
        assert_near(seen["sag"] * modulus / 210e9, sag, 0.06);
    }
}

#[test]
fn with_more_modes_the_sag_approaches_statics_from_below() {
    let shares = [2, 4, 6].map(|modes| {
        let texts =
            flatmech_model_texts::FILES.iter().map(|file| file.1.replace(" modes: 2,", &format!(" modes: {modes},")));
        let texts = Vec::from_iter(texts);
        let files = flatmech_model_texts::FILES.iter().zip(&texts).map(|(file, text)| (file.0, text.as_str()));
        let model = generic::Model::among("mobile_crane", &Vec::from_iter(files)).unwrap();
        1000.0 * model.start(&reaching(210e12)).unwrap().output("sag").unwrap() / statics(0.0).1
    });
    println!("{shares:?}");
    assert!(shares.is_sorted() && (0.98..1.0).contains(&shares[2]));
}

#[test]
fn the_cycle_moves_the_load_and_sets_it_down_without_a_failed_step() {
    check_cycle(MOBILE_CRANE.start(&[]).unwrap(), |_, _| {});
}

#[test]
fn the_reeved_cranes_falls_differ_by_their_sheaves_friction_through_the_same_cycle() {
    let mut checked = 0;
    check_cycle(REEVED_CRANE.start(&[]).unwrap(), |step, seen| {
        // It hoists at 4 s, and lowers at 50 s.
        let Some((_, share)) = [(4_000, 0.98_f64), (50_000, 1.0 / 0.98)].into_iter().find(|it| it.0 == step) else {
            return;
        };
        for fall in 0..4 {
            let tension = seen[&format!("fall_tension_{fall}")];
            assert_near(tension / seen["rope_tension"], share.powi(fall + 2), 1e-6);
        }
        checked += 1;
    });
    assert_eq!(checked, 2);
}

fn check_cycle(mut sim: Machine, mut look: impl FnMut(u32, &Outputs)) {
    let first = outputs(&sim);
    let (mut highest, mut sag, mut sway) = (0.0_f64, 0.0_f64, 0.0_f64);
    for step in 0..60_000 {
        sim.step_cycle().unwrap();
        let seen = outputs(&sim);
        look(step, &seen);
        (highest, sag, sway) = (
            highest.strict_max(seen["hook_position.y"]),
            sag.strict_max(seen["sag"]),
            sway.strict_max(seen["sway"].abs()),
        );
    }
    let (last, energy) = (outputs(&sim), sim.energy());
    println!("highest {highest}, sag {sag}, sway {sway}, {energy:?}, {:?}\n{last:?}", sim.statistics());
    assert_eq!(sim.cycle_duration(), Some(60.0));
    assert!(highest > first["hook_position.y"] + 2.0 && last["boom_length"] > 25.0 && last["slew_angle"] > 1.0);
    assert!(sag > 3.0 * first["sag"] && sway > 0.01);
    assert_near(last["ground_load"], 2000.0 * G, 0.01);
    assert!(energy.drift.abs() < 1e-3 * energy.work.abs());
    assert_eq!(sim.warnings().count(), 0);
}

#[test]
fn generated_code_agrees_with_the_generic_solver() {
    let mut generated = MOBILE_CRANE.start(&[]).unwrap();
    let mut generic = MOBILE_CRANE.interpreted().start(&[]).unwrap();
    for name in ["slew_lever", "boom_lever", "telescope_lever", "hoist_lever"] {
        generated.set_input(name, 0.7).and(generic.set_input(name, 0.7)).unwrap();
    }
    generated.advance(0.3).and(generic.advance(0.3)).unwrap();
    for name in ["sag", "sway", "rope_tension", "boom_force", "slew_angle", "telescope_piston"] {
        assert_near(generated.output(name).unwrap(), generic.output(name).unwrap(), 1e-4);
    }
}

#[test]
fn a_sequence_sets_the_load_down_and_the_limiter_latches_on_a_heavy_one() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/mech/lifting_job.mech");
    let model = generic::Model::load(path).unwrap().compiled().unwrap();
    for (mass, trips) in [(2000.0, false), (3000.0, true)] {
        let mut sim = model.start(&[("load_mass", mass)]).unwrap();
        let mut length_at_trip = None;
        while !sim.has_stopped() && sim.time() < 150.0 {
            sim.advance_cycle(0.1).unwrap();
            length_at_trip = length_at_trip.or((outputs(&sim)["tripped"] == 1.0).then(|| outputs(&sim)["boom_length"]));
        }
        let last = outputs(&sim);
        assert!(sim.has_stopped() && sim.warnings().count() == 0 && last["slew_angle"] > 50_f64.to_radians());
        assert!(last["ground_load"] > 0.5 * mass * G);
        assert_eq!(last["tripped"] == 1.0, trips, "it stays tripped when the load is down");
        assert!(length_at_trip.map_or(last["boom_length"] > 24.0, |length| last["boom_length"] < length + 0.1));
    }
}
