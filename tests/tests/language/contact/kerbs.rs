//! A tyre's rim on steps, ramps and holes.

use flatmech::Simulation;
use flatmech::generic::Model;
use flatmech::ground::{HeightField, Surface};
use flatmech_tests::{Strict, assert_close, assert_near};

use super::{G, Sim, read, start, vector};

const STIFFNESS: f64 = 500e3;
const TYRE: &str = "part tyre = tyre(wheel) { radius: 0.5 m, width: 0.2 m, stiffness: 500 [kN/m] };";

/// The force on a tyre of 0.5 m radius that is held with its hub at a place, heading along x.
fn push(height: &str, [x, y]: [f64; 2]) -> [f64; 3] {
    let sim = start(&format!(
        "terrain {{ height: |at| {height} }}; {TYRE} output force = tyre.force;
         body wheel = rigid {{ mass: 1 kg }}; joint held = fixed(ground.at([{x}, {y}] m), wheel);"
    ));
    vector(&sim, "force")
}

/// What a spring between the rim and one point of the ground exerts.
fn from_point([x, y]: [f64; 2], point: [f64; 2]) -> [f64; 3] {
    let (apart, distance) = ([x - point[0], y - point[1], 0.0], (x - point[0]).hypot(y - point[1]));
    apart.map(|part| STIFFNESS * (0.5 - distance).max(0.0) * part / distance)
}

#[test]
fn each_edge_pushes_along_its_spoke() {
    let (kerb, hole) = ("if at.x > 1 m { 0.1 m } else { 0 m }", "if abs(at.x) < 0.3 m { -1 m } else { 0 m }");
    let ramp = "(table { 1 m => 0 m, 1.1 m => 0.1 m })(at.x)";
    for (height, hub, points) in [
        (kerb, [0.6, 0.49], &[[0.6, 0.0]][..]),
        (kerb, [0.7, 0.49], &[[0.7, 0.0], [1.0, 0.1]]),
        (kerb, [0.8, 0.54], &[[1.0, 0.1]]),
        (kerb, [0.99, 0.59], &[[1.0, 0.1]]),
        (kerb, [1.01, 0.59], &[[1.01, 0.1]]),
        (ramp, [1.05, 0.58], &[[1.1, 0.1]]),
        (hole, [0.005, 0.38], &[[-0.3, 0.0], [0.3, 0.0]]),
        ("if at.x < -2 m { 3 m } else { 0 m }", [-1.52, 0.49], &[[-1.52, 0.0], [-2.0, 0.49]]),
        ("max(at.x, 0 m) * 0.75", [-0.15, 0.49], &[[-0.15, 0.0], [0.1392, 0.1044]]),
    ] {
        println!("{height} at {hub:?}");
        for (k, found) in push(height, hub).into_iter().enumerate() {
            // An edge is placed to 0.12 mm.
            assert_close(found, points.iter().map(|&point| from_point(hub, point)[k]).sum(), 70.0);
        }
    }
}

#[test]
fn a_height_that_is_a_plane_acts_as_that_plane() {
    let length = 1.13_f64.sqrt();
    let normal = [-0.3 / length, 1.0 / length, 0.2 / length];
    let load = STIFFNESS * (0.5 * (1.0 - normal[2] * normal[2]).sqrt() - (0.8 - 0.3) * normal[1]);
    let found = push("0.3 * at.x - 0.2 * at.z", [1.0, 0.8]);
    found.into_iter().zip(normal).for_each(|(found, normal)| assert_close(found, load * normal, 1e-5));
}

#[test]
fn the_force_does_not_jump_as_a_wheel_passes_a_low_step_or_a_bump() {
    for height in
        ["if at.x > 0 m { 1 cm } else { 0 m }", "3 cm * smoothstep(0 m, 5 cm, at.x)", "3 cm * exp(-(at.x / 0.1 m)^2)"]
    {
        let mut sim = start(&format!(
            "terrain {{ height: |at| {height} }}; {TYRE} output load = tyre.load; output normal = tyre.normal;
             body wheel = rigid {{ mass: 1 kg }}; joint along = prismatic(ground.at([0, 0.485] m), wheel);
             drive along = 0.2 [m/s] * time - 0.3 m;"
        ));
        let force = |sim: &Sim| vector(sim, "normal").map(|part| part * read(sim, "load"));
        for _ in 0..2000 {
            let before = force(&sim);
            sim.step().unwrap();
            let jump = (force(&sim)[0] - before[0]).hypot(force(&sim)[1] - before[1]);
            assert!(jump < 0.1 * read(&sim, "load"), "{height}: {jump} N at {} s", sim.time());
        }
    }
}

flatmech::mechanism! {
    mod pushed_wheel {
        param kerb = 0.1 m;
        param bearing = 0 deg;
        gravity [0, -9.81] [m/s^2];
        terrain { height: |at| if at.x * cos(bearing) - at.z * sin(bearing) > 0.4 m { kerb } else { 0 m } };
        body sled = rigid { mass: 0 kg };
        body hub = rigid { mass: 480 kg };
        body wheel = rigid { mass: 20 kg, inertia: [1, 1, 2] [kg*m^2] };
        joint along = prismatic(ground.turned([0, 1, 0], bearing), sled);
        joint up = prismatic(sled, hub) { axis: [0, 1], guess: 0.49 m };
        joint axle = revolute(hub, wheel);
        part tyre = tyre(wheel) { radius: 0.5 m, width: 0.2 m, stiffness: 500 [kN/m] };
        state travel = 0 m;
        der travel = 0.05 [m/s] * smoothstep(0 s, 1 s, time);
        drive along = travel;
        start at_rest;
        output height = up.position;
        output push = along.drive_force;
    }
}

/// Pushes the wheel slowly on to a kerb of 0.1 m, and checks it against statics.
fn assert_climbs(params: pushed_wheel::Params, lay: impl Fn(&mut Simulation<pushed_wheel::Model>)) {
    let mut sim = Simulation::<pushed_wheel::Model>::new(params).unwrap();
    let (weight, first, mut most, mut highest, mut work) = (500.0 * G, sim.outputs().height, 0.0, 0.0, 0.0);
    while sim.time() < 11.0 {
        lay(&mut sim);
        sim.step().unwrap();
        let pushed_wheel::Outputs { height, push } = sim.outputs();
        (most, highest, work) = (push.strict_max(most), height.strict_max(highest), work + push * 0.05e-3);
    }
    // As it leaves the road, the edge is 0.4 m below the hub, and the spoke is shorter by its load.
    let spoke = (0..20).fold(0.5, |spoke, _| 0.5 - weight * spoke / 0.4 / STIFFNESS);
    assert_near(most, weight * (spoke * spoke - 0.16_f64).sqrt() / 0.4, 0.05);
    assert_near(work, weight * 0.1, 0.03);
    assert_close(highest - first, 0.1, 1e-3);
}

#[test]
fn a_wheel_climbs_a_kerb_with_the_force_of_statics() {
    for bearing in [0.0, 2.0] {
        assert_climbs(pushed_wheel::Params { kerb: 0.1, bearing }, |_| {});
    }
}

#[test]
fn it_also_climbs_a_kerb_that_a_program_lays() {
    let level = pushed_wheel::Params { kerb: 0.0, bearing: 0.0 };
    let kerb = |[x, _, z]: [f64; 3]| Surface::new([x, if x > 0.4 { 0.1 } else { 0.0 }, z], [0.0, 1.0, 0.0]);
    assert_climbs(level, |sim| sim.follow_ground(&kerb).unwrap());
    let heights: Vec<f64> = (0..60).map(|k| if k % 30 > 20 { 0.1 } else { 0.0 }).collect();
    let field = HeightField::new(heights, 30, 0.02).unwrap();
    assert_climbs(level, |sim| sim.follow_ground(&field).unwrap());
}

#[test]
fn a_wheel_rests_against_a_kerb() {
    let sim = start(&format!(
        "terrain {{ height: |at| if at.x > 1 m {{ 0.1 m }} else {{ 0 m }} }}; {TYRE} start at_rest;
         body wheel = rigid {{ mass: 500 kg, inertia: 2 [kg*m^2] }}; force wheel = [1, 0] kN;
         joint loose = planar(ground, wheel) {{ guess: {{ x: 0.7 m, y: 0.49 m }} }}; output hub = wheel.position;"
    ));
    let [x, y, _] = vector(&sim, "hub");
    let (edge, road) = (from_point([x, y], [1.0, 0.1]), from_point([x, y], [x, 0.0]));
    assert_close(edge[0], -1e3, 50.0);
    assert_close(edge[1] + road[1], 500.0 * G, 50.0);
}

#[test]
fn even_ground_and_narrow_bumps_both_push_from_their_nearest_point() {
    let wave = |x: f64| 0.05 * (x / 0.6).sin();
    let bump = |x: f64| 0.05 * (-((x - 1.0) / 0.08_f64).powi(2)).exp();
    let kerb =
        |x: f64| ((x - 1.0) / 0.02).clamp(0.0, 1.0).powi(2) * (3.0 - 2.0 * ((x - 1.0) / 0.02).clamp(0.0, 1.0)) * 0.1;
    for (height, rise, hub) in [
        ("0.05 m * sin(at.x / 0.6 m)", &wave as &dyn Fn(f64) -> f64, [0.2, 0.5]),
        ("0.05 m * sin(at.x / 0.6 m)", &wave, [2.4, 0.44]),
        ("0.05 m * exp(-((at.x - 1 m) / 0.08 m)^2)", &bump, [0.85, 0.51]),
        ("0.1 m * smoothstep(-1 m, -1.02 m, -at.x)", &kerb, [0.8, 0.54]),
    ] {
        let points = (-50_000..=50_000).map(|k| hub[0] + 1e-5 * f64::from(k)).map(|x| [x, rise(x)]);
        let apart = |point: &[f64; 2]| (point[0] - hub[0]).hypot(point[1] - hub[1]);
        let right = from_point(hub, points.min_by(|a, b| apart(a).total_cmp(&apart(b))).unwrap());
        assert!(right[1] > 1000.0, "{height}");
        push(height, hub).into_iter().zip(right).for_each(|(found, own)| assert_close(found, own, 5e-3 * right[1]));
    }
}

#[test]
fn a_height_that_is_too_large_to_search_is_named() {
    let points: Vec<String> = (0..400).map(|k| format!("{k} m => {} * bump", k * k % 17)).collect();
    let text = |more: &str| {
        format!(
            "param bump = 1 mm; let road = table {{ {} }}; terrain {{ height: |at| road(at.x), {more} }}; {TYRE}
             body wheel = rigid {{ mass: 1 kg }}; joint up = prismatic(ground, wheel);",
            points.join(", ")
        )
    };
    assert!(start(&text("")).unmet_expectations()[0].message.contains("too large to search"));
    assert!(start(&text("gentle: true")).unmet_expectations().is_empty());
    assert!(
        Model::parse(&text("normal: [0, 1], gentle: time > 1 s")).unwrap_err().to_string().contains("at build time")
    );
}
