//! Two oriented boxes.

use flatmech::generic::Model;
use flatmech_tests::{Strict, assert_close};

use super::{G, Sim, read, start, vector};

type Point = [f64; 3];

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// A box of 10 kg that is let go on a fixed one, whose top is at y = 0.
fn resting(size: &str, place: &str, base: &str) -> Sim {
    let mut sim = start(&format!(
        "body it = cuboid {{ mass: 10 kg, size: [{size}] m }}; solid skin = box(it) {{ size: [{size}] m }};
         solid base = box(ground.at([0, -0.1] m)) {{ size: [{base}] m }};
         joint flight = free(ground, it) {{ start: {{ y: 0.101 m, {place} }} }};
         part touch = contact(skin, base);
         output position = it.position; output up = it.y_axis.y; output load = touch.load; output point = touch.point;"
    ));
    sim.advance(2.0).unwrap();
    sim
}

#[test]
fn a_box_rests_on_any_overlap_that_holds_its_centre() {
    for (size, place, base) in [
        ("1, 0.2, 1", "x: 0 m", "1, 0.2, 1"),
        ("1, 0.2, 1", "x: 0.4 m", "1, 0.2, 1"),
        ("1, 0.2, 1", "turn: [0, 45, 0] deg", "1, 0.2, 1"),
        ("2, 0.2, 2", "x: 0.1 m, turn: [0, 20, 0] deg", "0.5, 0.2, 0.5"),
        ("2, 0.2, 0.3", "x: 0.5 m, turn: [0, 40, 0] deg", "4, 0.2, 0.3"),
    ] {
        let sim = resting(size, place, base);
        let (position, point) = (vector(&sim, "position"), vector(&sim, "point"));
        assert!(read(&sim, "up") > 0.9999 && (position[1] - 0.1).abs() < 1e-3, "{place}: {position:?}");
        assert_close(read(&sim, "load"), 10.0 * G, 1.0);
        assert!((point[0] - position[0]).hypot(point[2] - position[2]) < 5e-3, "{place}: {point:?}, {position:?}");
    }
}

#[test]
fn a_box_whose_centre_overhangs_tips_off() {
    let sim = resting("1, 0.2, 1", "x: 0.55 m", "1, 0.2, 1");
    assert!(vector(&sim, "position")[1] < -0.5 && read(&sim, "load") == 0.0);
}

#[test]
fn crossed_edges_touch_at_one_point() {
    let sim = flatmech_tests::start(
        "body it = rigid { mass: 1 kg };
         joint held = fixed(ground.at([0.3 m, sqrt(2) * 0.2 m - 3 mm, 0.2 m]).turned([0, 0, 1], 45 deg), it);
         solid skin = box(it) { size: [0.2, 0.2, 2] m };
         solid rail = box(ground.turned([1, 0, 0], 45 deg)) { size: [2, 0.2, 0.2] m };
         part touch = contact(skin, rail) { stiffness: 1 [kN/m] };
         output push = touch.force; output point = touch.point;",
    );
    let (push, point) = (vector(&sim, "push"), vector(&sim, "point"));
    [push[0], push[1] - 3.0, push[2], point[0] - 0.3, point[2]]
        .into_iter()
        .for_each(|miss| assert_close(miss, 0.0, 1e-9));
}

/// Whether one of the edges of a placed box passes through a box at the origin.
fn pierces(center: Point, axes: [Point; 3], own: Point, other: Point) -> bool {
    (0..12).any(|edge| {
        let (along, signs) = (edge / 4, [edge & 1, edge >> 1 & 1].map(|bit| 2.0 * bit as f64 - 1.0));
        let (mut low, mut high) = (-own[along], own[along]);
        for k in 0..3 {
            let side = |n: usize| signs[n] * own[(along + 1 + n) % 3] * axes[(along + 1 + n) % 3][k];
            let [a, b] = [-other[k], other[k]].map(|wall| (wall - center[k] - side(0) - side(1)) / axes[along][k]);
            (low, high) = (low.max(a.min(b)), high.min(a.max(b)));
        }
        low < high
    })
}

fn overlap(center: Point, axes: [Point; 3], [fixed, placed]: [Point; 2]) -> bool {
    let inverse = std::array::from_fn(|k| axes.map(|axis| axis[k]));
    pierces(center, axes, placed, fixed) || pierces(axes.map(|axis| -dot(axis, center)), inverse, fixed, placed)
}

#[test]
fn boxes_in_any_pose_press_on_each_other_just_where_they_overlap() {
    let model = Model::parse(
        "param place = [0, 0, 0] m; param turn = [0, 0, 0] rad;
         body it = rigid { mass: 1 kg, inertia: 1 [kg*m^2] };
         joint flight = free(ground, it) { start: { x: place.x, y: place.y, z: place.z, turn } };
         solid skin = box(it) { size: [1.2, 0.4, 0.6] m }; solid base = box(ground) { size: [0.5, 1, 0.8] m };
         part touch = contact(skin, base);
         output load = touch.load; output depth = touch.depth; output normal = touch.normal; output point = touch.point;
         output x = it.x_axis; output y = it.y_axis; output z = it.z_axis;",
    )
    .unwrap();
    let (mut random, halves) = (fastrand::Rng::with_seed(3), [[0.25, 0.5, 0.4], [0.6, 0.2, 0.3]]);
    for case in 0..200 {
        let [heading, turn]: [Point; 2] = [0, 1].map(|_| [0, 1, 2].map(|_| 4.0 * random.f64() - 2.0));
        let placed = |distance: f64| {
            let place = heading.map(|part| part * distance / dot(heading, heading).sqrt());
            let names = ["place.x", "place.y", "place.z", "turn.x", "turn.y", "turn.z"];
            (place, model.start(&names.into_iter().zip(place.into_iter().chain(turn)).collect::<Vec<_>>()).unwrap())
        };
        let axes = ["x", "y", "z"].map(|axis| vector(&placed(2.0).1, axis));
        let (mut near, mut far) = (0.0, 2.0);
        for _ in 0..20 {
            let middle = (near + far) / 2.0;
            let place = heading.map(|part| part * middle / dot(heading, heading).sqrt());
            *(if overlap(place, axes, halves) { &mut near } else { &mut far }) = middle;
        }
        assert_eq!(read(&placed(far + 1e-5).1, "load"), 0.0, "case {case}");
        let (place, sim) = placed(near - 0.003);
        let (depth, point) = (read(&sim, "depth"), vector(&sim, "point"));
        assert!(depth > 0.0 && depth < 0.006 && dot(vector(&sim, "normal"), heading) > 0.0, "case {case}: {depth}");
        let arm = std::array::from_fn(|k| point[k] - place[k]);
        let inside =
            (0..3).all(|k| point[k].abs() < halves[0][k] + 0.015 && dot(arm, axes[k]).abs() < halves[1][k] + 0.015);
        assert!(inside, "case {case}: {point:?}");
    }
}

flatmech::mechanism! {
    mod tumble {
        param place = [0, 1, 0] m;
        param turn = [0, 0, 0] rad;
        param spin = [0, 0, 0] [rad/s];
        gravity [0, -9.81] [m/s^2];
        body it = cuboid { mass: 10 kg, size: [0.9, 0.3, 0.5] m };
        joint flight = free(ground, it) { start: { x: place.x, y: place.y, z: place.z, turn }, speed: { turn: spin } };
        solid skin = box(it) { size: [0.9, 0.3, 0.5] m };
        solid plinth = box(ground) { size: [0.6, 0.8, 1] m };
        part on_plinth = contact(skin, plinth);
        part on_ground = contact(skin, ground);
        output depth = max(on_plinth.depth, on_ground.depth);
    }
}

#[test]
fn a_box_that_tumbles_over_anothers_edges_fails_no_step_and_gains_no_energy() {
    let mut random = fastrand::Rng::with_seed(5);
    for case in 0..60 {
        let mut within = |range: f64| [0, 1, 2].map(|_| range * (2.0 * random.f64() - 1.0));
        let ([x, y, z], turn, spin) = (within(0.5), within(2.0), within(4.0));
        let params = tumble::Params { place: [x, 1.5 + y, z], turn, spin };
        let mut sim = flatmech::Simulation::<tumble::Model>::new(params).unwrap();
        let (mut least, mut gain, mut deepest) = (f64::MAX, 0.0_f64, 0.0_f64);
        for _ in 0..3000 {
            sim.step().unwrap_or_else(|error| panic!("case {case}: {error}"));
            let (energy, depth) = (sim.energy().kinetic + sim.energy().potential, sim.outputs().depth);
            if depth == 0.0 {
                (gain, least) = (gain.strict_max(energy - least), least.strict_min(energy));
            }
            deepest = deepest.strict_max(depth);
        }
        assert!(gain < 1e-4 && deepest < 0.02, "case {case}: {gain} J, {deepest} m");
    }
}
