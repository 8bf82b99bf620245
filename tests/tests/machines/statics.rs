//! The pressures at rest, against virtual work on geometry that is worked out afresh here.

use std::f64::consts::PI;

use flatmech_tests::assert_close;

use crate::shipped::{EXCAVATOR, HARVESTER, LOG_CRANE, Outputs, outputs};

type Point = [f64; 2];

/// A place and a direction in the machine's upright plane.
#[derive(Clone, Copy)]
struct Frame(Point, f64);

impl Frame {
    fn at(self, x: f64, y: f64) -> Point {
        let (sin, cos) = self.1.sin_cos();
        [self.0[0] + x * cos - y * sin, self.0[1] + x * sin + y * cos]
    }
}

fn apart(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The force in each cylinder, from a function that gives the sum of mass times height, and their lengths.
fn forces(pose: [f64; 3], geometry: impl Fn([f64; 3]) -> (f64, [f64; 3])) -> [f64; 3] {
    [0, 1, 2].map(|joint| {
        let [(low, short), (high, long)] = [-1e-5, 1e-5].map(|shift| {
            let mut pose = pose;
            pose[joint] += shift;
            geometry(pose)
        });
        9.81 * (high - low) / (long[joint] - short[joint])
    })
}

fn push(bore: f64, rod: f64, piston_side: f64, rod_side: f64) -> f64 {
    PI / 4.0 * (bore * bore * (piston_side - rod_side) + rod * rod * (rod_side - 101_325.0))
}

fn excavator_geometry([boom, arm, bucket]: [f64; 3], bucket_mass: f64) -> (f64, [f64; 3]) {
    let boom = Frame([0.15, 0.75], boom);
    let arm = Frame(boom.at(5.7, 0.0), boom.1 + arm);
    let bucket = Frame(arm.at(2.9, 0.0), arm.1 + bucket);
    let (pivot, ear) = (arm.at(2.45, 0.0), bucket.at(-0.078, 0.443));
    let span = apart(pivot, ear);
    let corner = ((0.62 * 0.62 + span * span - 0.6 * 0.6) / (2.0 * 0.62 * span)).acos();
    let knee = Frame(pivot, (ear[1] - pivot[1]).atan2(ear[0] - pivot[0]) + corner).at(0.62, 0.0);
    let moment = 1600.0 * boom.at(2.8, 0.55)[1]
        + 900.0 * arm.at(0.9, 0.2)[1]
        + bucket_mass * bucket.at(0.65, 0.25)[1]
        + 30.0 * (pivot[1] + knee[1])
        + 35.0 * (knee[1] + ear[1]);
    let ends = [([0.65, 0.25], boom.at(2.3, 0.85)), (boom.at(2.7, 1.2), arm.at(-0.8, 0.3)), (arm.at(0.35, 0.6), knee)];
    (moment, ends.map(|(a, b)| apart(a, b)))
}

fn crane_geometry([boom, jib, telescope]: [f64; 3], hanging: f64) -> (f64, [f64; 3]) {
    let boom = Frame([0.0, 2.0], boom);
    let jib = Frame(boom.at(4.2, 0.0), boom.1 + jib);
    let moment = 350.0 * boom.at(2.0, 0.0)[1]
        + 200.0 * jib.at(1.1, 0.0)[1]
        + 110.0 * jib.at(1.4 + telescope, 0.0)[1]
        + hanging * jib.at(2.4 + telescope, 0.0)[1];
    (moment, [apart([0.25, 0.5], boom.at(0.65, -0.15)), apart(boom.at(2.3, -0.3), jib.at(0.55, -0.12)), telescope])
}

fn check_excavator(out: &Outputs, scale: f64, bucket_mass: f64, tolerance: f64) {
    let expected = forces([out["boom_angle"], out["arm_angle"], out["bucket_angle"]], |pose| {
        excavator_geometry(pose, bucket_mass)
    });
    let found = [
        2.0 * push(scale * 0.12, scale * 0.085, out["boom_piston"], out["boom_rod"]),
        push(scale * 0.135, scale * 0.095, out["arm_piston"], out["arm_rod"]),
        push(scale * 0.115, scale * 0.08, out["bucket_piston"], out["bucket_rod"]),
    ];
    found.into_iter().zip(expected).for_each(|(found, expected)| assert_close(found / expected, 1.0, tolerance));
}

fn check_crane(out: &Outputs, hanging: f64, tolerance: f64) {
    let expected =
        forces([out["boom_angle"], out["jib_angle"], out["telescope_travel"]], |pose| crane_geometry(pose, hanging));
    let found = [
        push(0.115, 0.07, out["boom_piston"], out["boom_rod"]),
        push(0.1, 0.06, out["jib_piston"], out["jib_rod"]),
        push(0.05, 0.032, out["telescope_piston"], out["telescope_rod"]),
    ];
    found.into_iter().zip(expected).for_each(|(found, expected)| assert_close(found / expected, 1.0, tolerance));
}

/// Poses from one end of the ranges, given in degrees, to the other.
fn poses(ranges: [(f64, f64); 3]) -> impl Iterator<Item = [f64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(move || ranges.map(|(least, most)| (least + random.f64() * (most - least)).to_radians()))
}

#[test]
fn the_excavator_starts_at_rest_in_every_size_and_any_pose() {
    let sizes = [1, 2, 3].into_iter().flat_map(|bucket| [1, 2, 3].map(|cylinder| (bucket, cylinder))).cycle();
    for ((bucket, cylinder), pose) in sizes.zip(poses([(-30.0, 58.0), (-145.0, -33.0), (-130.0, 25.0)])).take(45) {
        let params = [
            ("bucket_size", bucket as f64),
            ("cylinder_size", cylinder as f64),
            ("boom_start", pose[0]),
            ("arm_start", pose[1]),
            ("bucket_start", pose[2]),
        ];
        let mut sim = EXCAVATOR.start(&params).unwrap_or_else(|error| panic!("{params:?}: {error}"));
        sim.advance(1.0).unwrap();
        let out = outputs(&sim);
        [out["boom_angle"], out["arm_angle"], out["bucket_angle"]]
            .into_iter()
            .zip(pose)
            .for_each(|(a, b)| assert_close(a, b, 1e-8));
        check_excavator(&out, [0.9, 1.0, 1.1][cylinder - 1], [550.0, 720.0, 880.0][bucket - 1], 1e-6);
    }
}

#[test]
fn the_log_crane_starts_at_rest_in_any_pose_with_its_grapple_plumb() {
    for [boom_start, jib_start, telescope_start] in poses([(-15.0, 70.0), (-120.0, -20.0), (1.0, 90.0)]).take(45) {
        let params = [("boom_start", boom_start), ("jib_start", jib_start), ("telescope_start", telescope_start)];
        let mut sim = LOG_CRANE.start(&params).unwrap_or_else(|error| panic!("{params:?}: {error}"));
        sim.advance(1.0).unwrap();
        let out = outputs(&sim);
        assert_close(out["boom_angle"], boom_start, 1e-8);
        assert_close(out["jib_angle"], jib_start, 1e-8);
        assert_close(out["tip_position.y"] - out["log_position.y"], 1.2, 1e-9);
        check_crane(&out, 180.0, 1e-6);
    }
}

#[test]
fn the_excavator_holds_a_full_bucket() {
    let mut sim = EXCAVATOR.start(&[]).unwrap();
    sim.set_input("fill", 1.0).unwrap();
    sim.advance(40.0).unwrap();
    check_excavator(&outputs(&sim), 1.0, 720.0 + 0.9 * 1600.0, 1e-4);
}

#[test]
fn the_log_crane_holds_a_log_that_it_picks_up_and_a_heavier_one() {
    let mut sim = LOG_CRANE.start(&[]).unwrap();
    sim.set_input("grip", 1.0).unwrap();
    for log_mass in [500.0, 800.0] {
        sim.set_param("log_mass", log_mass).unwrap();
        sim.advance(60.0).unwrap();
        check_crane(&outputs(&sim), 180.0 + log_mass, 1e-3);
        assert_close(outputs(&sim)["boom_angle"], 30_f64.to_radians(), 0.02);
    }
}

#[test]
fn check_warns_of_nothing_in_the_excavator_or_the_log_crane() {
    for model in [&*EXCAVATOR, &LOG_CRANE] {
        let unmet = model.start(&[]).unwrap().unmet_expectations();
        assert_eq!(
            Vec::from_iter(model.checked().warnings.iter().chain(&unmet).map(|warning| &*warning.message)),
            [""; 0]
        );
    }
}

#[test]
fn a_vehicle_comes_to_rest_on_its_tyres_in_absolute_coordinates_too() {
    let absolute = HARVESTER.with("solver { coordinates: absolute };").unwrap().compiled().unwrap();
    let [joint, absolute] = [&*HARVESTER, &absolute].map(|model| outputs(&model.start(&[]).unwrap()));
    assert_close(absolute["position.y"], joint["position.y"], 1e-6);
    assert_close(absolute["front_load_0"] / joint["front_load_0"], 1.0, 1e-4);
}
