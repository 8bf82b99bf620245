//! A hull on two tracks, against Coulomb's, Bekker's and Janosi's closed forms and against statics.

use flatmech::generic::Model;
use flatmech::ground::{Ground, Surface};
use flatmech_tests::{assert_close, assert_near};

use super::{G, Sim, read, vector};

const MASS: f64 = 12_000.0;
const LENGTH: f64 = 2.88;
const GAUGE: f64 = 1.99;
const WIDTH: f64 = 0.5;
const LEVEL: &str = "gravity [0, -9.81] [m/s^2];";
/// Wong's dry sand, with a little cohesion.
const SAND: &str = "friction: tan(28 deg), cohesion: 1.04 kPa, shear_modulus: 25 mm,
    cohesive_modulus: 0.99 [kN/m], frictional_modulus: 1528.43 kPa, sinkage_exponent: 1.1";

/// Each belt's speed follows its input. The centre of mass is at the height of the sprockets.
fn crawler(fields: &str, more: &str) -> Sim {
    let model = Model::parse(&format!(
        "body hull = rigid {{ mass: {MASS} kg - 200 kg, inertia: [9000, 14000, 12000] [kg*m^2] }};
         joint travel = free(ground, hull) {{ guess: {{ y: 0.329 m }} }};
         for i in 0..2 {{
             input asked[i] = 0 [m/s];
             let middle = hull.at([0 m, 0 m, (i - 0.5) * {GAUGE} m]);
             body wheel = rigid {{ mass: 100 kg, inertia: 10 [kg*m^2] }};
             joint sprocket[i] = revolute(middle, wheel) {{ axis: [0, 0, -1] }};
             state speed = 0 [m/s]; der speed = (asked[i] - speed) / 0.3 s;
             state run = 0 m; der run = speed;
             drive sprocket[i] = run / 0.33 m;
             part side[i] = track(middle, sprocket[i]) {{ length: {LENGTH} m, width: {WIDTH} m, radius: 0.33 m, {fields} }};
         }}
         start at_rest;
         output position = hull.position; output velocity = hull.velocity; output spin = hull.angular_velocity;
         output up = hull.y_axis; output load = sum(side.load); output thrust = sum(side.thrust);
         output sinkage = side[0].sinkage; output resistance = sum(side.resistance); output torque = sprocket[1].drive_force;
         {more}"
    ));
    model.unwrap().compiled().unwrap().start(&[]).unwrap()
}

fn drive(sim: &mut Sim, speeds: [f64; 2], seconds: f64) {
    sim.set_input("asked_0", speeds[0]).and(sim.set_input("asked_1", speeds[1])).unwrap();
    sim.advance(seconds).unwrap();
}

#[test]
fn a_turn_on_the_spot_is_coulombs() {
    // Each track slips along itself by `a` times the yaw rate, where its thrust's moment is its skidding's.
    let (a, share) = (0.4917, 0.613);
    for speed in [0.05, 0.8] {
        let mut sim = crawler("", LEVEL);
        drive(&mut sim, [-speed, speed], 4.0);
        assert_near(vector(&sim, "spin")[1], speed / (GAUGE / 2.0 + a), 0.02);
        assert_near(read(&sim, "torque"), 0.33 * share * 0.7 * MASS * G / 2.0, 0.02);
        assert_eq!(sim.warnings().count(), 0);
    }
}

#[test]
fn on_soil_it_sinks_by_bekkers_law_and_pulls_by_janosis() {
    let (pressure, tangent) = (MASS * G / (2.0 * WIDTH * LENGTH), 28_f64.to_radians().tan());
    let sinkage = (pressure / (990.0 / WIDTH + 1_528_430.0)).powf(1.0 / 1.1);
    for slip in [0.002, 0.01, 0.03, 0.1, 0.5] {
        // A drawbar at the ground holds it to its speed.
        let held = "state towed = 0 m; der towed = (1 - slip) * belt; input slip = 0;
                    state belt = 0 [m/s]; der belt = (asked[0] - belt) / 0.3 s;
                    let eye = hull.at([0, -0.33] m);
                    force eye = [1, 0, 0] * (2e7 [N/m] * (towed - eye.position.x) + 5e5 [N*s/m] * ((1 - slip) * belt - eye.velocity.x));";
        let mut sim = crawler(SAND, &format!("{LEVEL} {held}"));
        assert_near(read(&sim, "sinkage"), sinkage, 1e-5);
        sim.set_input("slip", slip).unwrap();
        drive(&mut sim, [1.0; 2], 12.0);
        let sheared = slip * LENGTH / 0.025;
        let most = 2.0 * WIDTH * LENGTH * 1040.0 + MASS * G * tangent;
        assert_near(read(&sim, "thrust"), most * (1.0 - (1.0 - (-sheared).exp()) / sheared), 0.005);
        assert_near(read(&sim, "resistance"), 2.0 * WIDTH * pressure * sinkage / 2.1, 0.005);
    }
}

fn on_a_slope(degrees: f64, toward: [f64; 2], more: &str) -> Sim {
    let [x, z] = toward;
    let tilt = format!(
        "state tilt = 0 deg; der tilt = ({degrees} deg - tilt) / 0.3 s; {LEVEL}
         force hull = {MASS} kg * 9.81 [m/s^2] * [{x} * sin(tilt), 1 - cos(tilt), {z} * sin(tilt)]; {more}"
    );
    crawler("friction: 0.5", &tilt)
}

#[test]
fn it_holds_on_a_slope_without_creep_and_slides_past_its_friction_angle() {
    let limit = 0.5_f64.atan().to_degrees();
    for toward in [[1.0, 0.0], [0.0, 1.0], [0.6, -0.8]] {
        let along = |sim: &Sim, name: &str| vector(sim, name)[0] * toward[0] + vector(sim, name)[2] * toward[1];
        let shaken = "force hull = [3, 10, 2] kN * sin(2 * pi * 5 Hz * time);";
        let mut sim = on_a_slope(0.7 * limit, toward, shaken);
        sim.advance(8.0).unwrap();
        let held = along(&sim, "position");
        sim.advance(10.0).unwrap();
        assert_close(along(&sim, "position"), held, 1e-5);

        let mut sim = on_a_slope(limit + 2.0, toward, "");
        sim.advance(4.0).unwrap();
        let before = along(&sim, "velocity");
        sim.advance(1.0).unwrap();
        let (sin, cos) = (limit + 2.0).to_radians().sin_cos();
        assert_near(along(&sim, "velocity") - before, G * (sin - 0.5 * cos), 0.01);
    }
}

#[test]
fn it_tips_over_its_ends_and_over_the_edge_that_bears() {
    for (fields, about, arm) in [
        ("", "[0, 0, 1]", LENGTH / 2.0),
        ("", "[1, 0, 0]", (GAUGE + WIDTH) / 2.0),
        ("bearing_width: 0.14 m", "[1, 0, 0]", GAUGE / 2.0 + 0.07),
    ] {
        for (share, tips) in [(0.98, false), (1.01, true)] {
            let moment = format!("torque hull = {about} * {} Nm * smoothstep(0 s, 4 s, time);", share * MASS * G * arm);
            let mut sim = crawler(fields, &format!("{LEVEL} {moment} stop when hull.y_axis.y < 0.99;"));
            sim.advance(9.0).unwrap();
            assert_eq!(sim.has_stopped(), tips, "{share} of the moment about {about}");
        }
    }
}

#[test]
fn a_pit_under_the_belt_lifts_nothing_on_gentle_ground() {
    /// Level, but for a pit whose wall is under the middle of each track.
    struct Pitted;
    impl Ground for Pitted {
        fn surface(&self, [x, _, z]: [f64; 3]) -> Surface {
            let slope = if (x + 0.1).abs() < 0.15 { 0.3 * (x + 0.1).signum() } else { 0.0 };
            Surface::new([x, (0.3 * ((x + 0.1).abs() - 0.15)).min(0.0), z], [-slope, 1.0, 0.0])
        }

        fn is_gentle(&self) -> bool {
            true
        }
    }
    let pit = "terrain { height: |at| min(0.3 * (abs(at.x + 0.1 m) - 0.15 m), 0), gentle: true };";
    let level = vector(&crawler("", LEVEL), "position")[1];
    for terrain in [pit, ""] {
        let mut sim = crawler("", &format!("{LEVEL} {terrain}"));
        for _ in 0..1000 {
            if terrain.is_empty() { sim.follow_ground(&Pitted).and(sim.step()) } else { sim.step() }.unwrap();
        }
        // Five of the belt's six shares still bear, so it sinks a fifth further than on level ground.
        assert_near(0.33 - vector(&sim, "position")[1], 1.2 * (0.33 - level), 0.03);
        assert_eq!(sim.warnings().count(), 0);
    }
}

#[test]
fn it_climbs_a_step_and_comes_down_again_on_its_own_ground_and_on_a_programs() {
    let ledge = "terrain { height: |at| if at.x > 2.5 m && at.x < 7 m { 0.25 m } else { 0 m } };";
    let laid = |near: [f64; 3]| {
        let height = if (2.5..7.0).contains(&near[0]) { 0.25 } else { 0.0 };
        Surface::new([near[0], height, near[2]], [0.0, 1.0, 0.0])
    };
    for terrain in [ledge, ""] {
        let mut sim = crawler("", &format!("{LEVEL} {terrain}"));
        let level = vector(&sim, "position")[1];
        drive(&mut sim, [0.5; 2], 0.0);
        let mut go_to = |x: f64| {
            while vector(&sim, "position")[0] < x {
                assert!(sim.time() < 2.3 * x + 1.0, "it is stuck at {:?}", vector(&sim, "position"));
                (0..10)
                    .try_for_each(|_| {
                        if terrain.is_empty() { sim.follow_ground(&laid).and(sim.step()) } else { sim.step() }
                    })
                    .unwrap();
            }
            (vector(&sim, "position"), vector(&sim, "up"))
        };
        // The edge bears on the belt between any two rollers, and the sprocket stands on the ground.
        for x in [1.5, 1.7, 1.9, 2.1] {
            let ([x, ..], [lean, ..]) = go_to(x);
            let (sine, cosine) = (-lean, (1.0 - lean * lean).sqrt());
            let to_edge = 2.5 - (x - LENGTH / 2.0 * cosine);
            assert_close(0.33 + (to_edge * sine - 0.33) / cosine, 0.25, 0.025);
        }
        assert_close(go_to(5.0).0[1], level + 0.25, 1e-3);
        assert_close(go_to(10.0).0[1], level, 1e-3);
        assert_eq!(sim.warnings().next().map(|warning| warning.to_string()), None);
    }
}
