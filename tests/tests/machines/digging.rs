//! The soil under and in a whole machine.

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech_soil::{Bucket, Coupling, Machine, Soil, Wheel};
use flatmech_tests::Strict;
use flatmech_tractor::tractor::Outputs;
use glam::{DVec2, DVec3};

use crate::script::{self, Cycle, Phase, STEP};

/// The loader as a flat linkage in the chassis's axes, from its dimensions alone. The boom's pivot is the origin.
struct Linkage {
    /// Of each link.
    masses_and_centers: [(f64, DVec2); 6],
    pivot: DVec2,
    /// The bucket's x axis.
    heading: DVec2,
    lift_length: f64,
}

/// Where two circles meet, to the left of the way from the first centre to the second.
fn meet(first: DVec2, first_radius: f64, second: DVec2, second_radius: f64) -> DVec2 {
    let (direction, apart) = (second - first).normalize_and_length();
    let along = (apart * apart + first_radius * first_radius - second_radius * second_radius) / (2.0 * apart);
    first + along * direction + (first_radius * first_radius - along * along).sqrt() * direction.perp()
}

impl Linkage {
    fn new(lift: f64, tilt_length: f64) -> Self {
        let on_boom = |x, y| DVec2::from_angle(lift).rotate(DVec2::new(x, y));
        let (knee, pivot, rocker_pin) = (on_boom(1.45, -0.15), on_boom(2.4, -1.63), on_boom(2.23, -1.365));
        let rocker_tip = meet(knee + DVec2::new(0.11, 0.3), tilt_length, rocker_pin, 0.43);
        let ear_on_bucket = DVec2::new(0.25, 0.19);
        let ear = meet(rocker_tip, 0.42, pivot, ear_on_bucket.length());
        let heading = DVec2::from_angle(ear_on_bucket.angle_to(ear - pivot));
        let masses_and_centers = [
            (330.0, on_boom(1.3, -0.5)),
            (30.0, knee + DVec2::new(0.0, 0.18)),
            (25.0, DVec2::new(-0.17, 0.25) + knee / 2.0),
            (20.0, rocker_pin.midpoint(rocker_tip)),
            (16.0, rocker_tip.midpoint(ear)),
            (300.0, pivot + heading.rotate(DVec2::new(0.5, 0.1))),
        ];
        Self { masses_and_centers, pivot, heading, lift_length: on_boom(1.25, -0.3).distance(DVec2::new(0.1, -0.6)) }
    }
}

/// The lift cylinders' force by virtual work, with the tilt cylinders held, and the load that it lifts.
fn static_lift_force(seen: &Outputs, soil: &Soil) -> (f64, f64) {
    let [origin, x, y] = [seen.bucket_position, seen.bucket_x_axis, seen.bucket_y_axis].map(DVec3::from);
    let in_bucket = soil
        .particles()
        .map(|center| DVec3::from(center) - origin)
        .filter(|offset| offset.y > -0.3 && offset.length() < 1.8);
    let places: Vec<DVec2> = in_bucket.map(|offset| DVec2::new(offset.dot(x), offset.dot(y))).collect();
    let (load, center) =
        (places.len() as f64 * soil.particle_mass(), places.iter().sum::<DVec2>() / places.len() as f64);
    let [(lower, shorter), (higher, longer)] = [-1e-5, 1e-5].map(|nudge| {
        let linkage = Linkage::new(seen.lift_angle + nudge, 1.3 + seen.tilt_travel);
        assert!(
            (linkage.heading.to_angle() + seen.pitch - seen.bucket_tilt).abs() < 0.01,
            "the linkage is not the model's"
        );
        let weights =
            linkage.masses_and_centers.into_iter().chain([(load, linkage.pivot + linkage.heading.rotate(center))]);
        let energy: f64 =
            weights.map(|(mass, center)| mass * 9.81 * DVec2::from_angle(seen.pitch).rotate(center).y).sum();
        (energy, linkage.lift_length)
    });
    ((higher - lower) / (longer - shorter), load)
}

#[test]
fn a_tractor_digs_carries_and_dumps() {
    let site = script::site();
    let mut cycle = Cycle::new(&site);
    // The mass that has been added to the ground, from its heights and densities alone, far from the pile and in all.
    let before = cycle.soil.heights().to_vec();
    let gained = |soil: &Soil| {
        (0..before.len()).fold([0.0; 2], |[far, all], index| {
            let column = (soil.heights()[index] + site.depth) * soil.density(index)
                - (before[index] + site.depth) * site.material.density;
            let mass = column * site.spacing * site.spacing;
            [if soil.grid().place(index)[1] < -4.0 { far + mass } else { far }, all + mass]
        })
    };

    while cycle.phase != Phase::Carry {
        cycle.step();
    }
    let (mut misses, mut load) = (Vec::new(), 0.0);
    while cycle.phase == Phase::Carry {
        cycle.step();
        let seen = cycle.sim.outputs();
        let expected;
        (expected, load) = static_lift_force(&seen, &cycle.soil);
        misses.push(seen.lift_force / expected - 1.0);
    }
    // Statics knows nothing of the jolts as the tractor sets off and crosses its own ruts, in the first half of the way.
    let mean = |misses: &[f64]| misses.iter().sum::<f64>() / misses.len() as f64;
    let worst = |misses: &[f64]| misses.iter().fold(0.0, |worst, miss| miss.abs().strict_max(worst));
    let seconds: Vec<f64> = misses.chunks_exact((1.0 / STEP) as usize).map(mean).collect();
    // Later on, a wheel may yet meet a clod that fell from the bucket.
    let mut later: Vec<f64> = misses[misses.len() / 2..].iter().map(|miss| miss.abs()).collect();
    later.sort_by(f64::total_cmp);
    let [whole, by_second, steady, jolted] =
        [mean(&misses), worst(&seconds), later[later.len() * 9 / 10], worst(&misses)].map(|miss| 100.0 * miss);
    println!(
        "carrying {load:.0} kg, the lift force is off statics by {whole:.2}% in the mean, {by_second:.2}% in the worst second,"
    );
    println!("{steady:.2}% in nine steps of ten on fresh ground, and {jolted:.1}% in the worst jolt");
    assert!(whole.abs() < 1.0 && by_second < 5.0 && steady < 3.0);
    assert!((cycle.soil.bucket_mass() / load - 1.0).abs() < 0.02);

    while cycle.phase != Phase::Done {
        cycle.step();
    }
    let [dumped, created] = gained(&cycle.soil);
    let rut = (0..before.len()).map(|index| cycle.soil.sinkage(index)).fold(0.0, f64::strict_max);
    println!("dumped {dumped:.0} kg, with {created:.1e} kg created, and ruts up to {:.0} mm deep", 1e3 * rut);
    assert_eq!(cycle.sim.statistics().misses, 0);
    assert_eq!(cycle.soil.particles().len(), 0);
    assert!(dumped > 400.0 && (dumped / load - 1.0).abs() < 0.02);
    assert!(created.abs() < 1e-6 * dumped);
    assert!(rut > 0.02);
}

#[test]
fn a_model_that_does_not_suit_is_told_why() {
    let complaint = |text: &str, machine: &Machine| {
        let sim: Simulation<Model> = Model::parse(text).unwrap().start(&[]).unwrap();
        Coupling::new(machine, &sim, &mut Soil::new(&script::site()).unwrap()).unwrap_err().to_string()
    };
    let digger = Machine::new(Some(Bucket::new(vec![[1.0, 0.0], [0.0, 0.0], [0.0, 1.0]], 1.0)), Vec::new());
    let roller = Machine::new(None, vec![Wheel::new("weight", "spot", 0.5)]);
    assert_eq!(
        complaint("output weight = 1 N;", &digger),
        "the soil needs the vector output `bucket_position`, which the model lacks"
    );
    assert_eq!(complaint("output weight = 1 kg;", &roller), "the soil needs the output `weight` with N, but it has kg");
    assert!(complaint("output weight = 1 N; solver { step: 2 ms };", &roller).contains("at most 1.25 ms"));
}
