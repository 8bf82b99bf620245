//! Blocks and balls on the ground and on one another.

use flatmech::generic::Model;
use flatmech_tests::assert_close;

use super::{G, Sim, read, start, vector};

const BLOCK: &str =
    "body it = cuboid { mass: 10 kg, size: [0.4, 0.2, 0.3] m }; solid skin = box(it) { size: [0.4, 0.2, 0.3] m };";
const BALL: &str =
    "body it = rigid { mass: 10 kg, inertia: 0.04 [kg*m^2] }; solid skin = sphere(it) { diameter: 0.2 m };";
const SLAB: &str = "solid slab = box(ground.at([0, -1] m)) { size: [100, 2, 100] m };";
const REPORT: &str = "output position = it.position; output velocity = it.velocity; output spin = it.angular_velocity;
    output load = touch.load; output depth = touch.depth;";

fn on_a_slope(thing: &str, floor: &str, degrees: f64) -> Sim {
    flatmech_tests::start(&format!(
        "gravity 9.81 [m/s^2] * [0.6 * sin({degrees} deg), -cos({degrees} deg), 0.8 * sin({degrees} deg)];
         terrain {{ normal: [0, 1, 0] }}; {thing} {SLAB} {REPORT}
         joint flight = free(ground, it) {{ start: {{ y: 0.09995 m }} }};
         part touch = contact(skin, {floor}) {{ friction: 0.5 }};"
    ))
}

fn level(vector: [f64; 3]) -> f64 {
    vector[0].hypot(vector[2])
}

fn acceleration(sim: &mut Sim) -> f64 {
    sim.advance(1.0).unwrap();
    let before = level(vector(sim, "velocity"));
    sim.advance(1.0).unwrap();
    level(vector(sim, "velocity")) - before
}

#[test]
fn a_block_slides_only_past_its_friction_angle() {
    let limit = 0.5_f64.atan().to_degrees();
    for floor in ["ground", "slab"] {
        let mut sim = on_a_slope(BLOCK, floor, limit - 0.5);
        sim.advance(2.0).unwrap();
        let held = level(vector(&sim, "position"));
        sim.advance(3.0).unwrap();
        assert!(held < 0.01, "it gave {held} m");
        assert_close(level(vector(&sim, "position")), held, 1e-7);

        for degrees in [limit + 0.5, 35.0] {
            let (sin, cos) = degrees.to_radians().sin_cos();
            assert_close(acceleration(&mut on_a_slope(BLOCK, floor, degrees)), G * (sin - 0.5 * cos), 1e-4);
        }
    }
}

#[test]
fn a_ball_rolls_down_at_five_sevenths_and_skids_on_a_steep_slope() {
    for floor in ["ground", "slab"] {
        assert_close(acceleration(&mut on_a_slope(BALL, floor, 20.0)), 5.0 / 7.0 * G * 20_f64.to_radians().sin(), 1e-4);
        let (sin, cos) = 70_f64.to_radians().sin_cos();
        assert_close(acceleration(&mut on_a_slope(BALL, floor, 70.0)), G * (sin - 0.5 * cos), 1e-3);
    }
}

#[test]
fn a_block_at_rest_sinks_by_its_weight_over_four_springs() {
    for pair in ["skin, ground", "ground, skin", "skin, slab", "slab, skin"] {
        let sim = start(&format!(
            "{BLOCK} {SLAB} {REPORT} joint flight = free(ground, it) {{ guess: {{ y: 0.0999 m }} }};
             part touch = contact({pair}) {{ stiffness: 100 [kN/m] }}; start at_rest;"
        ));
        assert_close(read(&sim, "load"), 10.0 * G, 1e-6);
        assert_close(vector(&sim, "position")[1], 0.1 - 10.0 * G / 400e3, 1e-9);
    }
}

#[test]
fn a_spinning_block_is_stopped_by_the_friction_at_its_corners() {
    let mut sim = start(&format!(
        "{BLOCK} {REPORT} part touch = contact(skin, ground);
         joint flight = free(ground, it) {{ start: {{ y: 0.09994 m }}, speed: {{ turn: [0, 30, 0] [rad/s] }} }};"
    ));
    sim.advance(0.2).unwrap();
    let before = vector(&sim, "spin")[1];
    sim.advance(0.2).unwrap();
    let (torque, inertia) = (0.5 * 10.0 * G * 0.25, 10.0 * 0.25 / 12.0);
    assert_close((before - vector(&sim, "spin")[1]) / 0.2, torque / inertia, 0.01);
    sim.advance(1.0).unwrap();
    assert_close(vector(&sim, "spin")[1], 0.0, 1e-6);
}

#[test]
fn a_bounce_never_pulls_and_never_gains_energy() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut bounces = 0;
    for case in 0..36 {
        let mut within = |range: f64| range * (2.0 * random.f64() - 1.0);
        let (thing, floor) = ([BALL, BLOCK][case % 2], ["ground", "slab"][case / 2 % 2]);
        // The last stiffness is the most that passes without a warning.
        let (stiffness, damping_speed) = ([50, 400, 2500][case / 4 % 3], [0.1, 0.5, 3.0][case / 12]);
        let mut sim = start(&format!(
            "{thing} {SLAB} {REPORT}
             part touch = contact(skin, {floor}) {{ stiffness: {stiffness} [kN/m], damping_speed: {damping_speed} [m/s] }};
             joint flight = free(ground, it) {{
                 start: {{ y: 0.4 m, turn: [{}, {}, {}] rad }},
                 speed: {{ x: {} [m/s], y: {} [m/s], turn: [{}, {}, {}] [rad/s] }},
             }};",
            within(1.0), within(1.0), within(1.0), within(2.0), within(2.0) - 2.0, within(5.0), within(5.0), within(5.0),
        ));
        assert!(sim.unmet_expectations().is_empty());
        let energy = |sim: &Sim| sim.energy().kinetic + sim.energy().potential;
        let (mut before, mut touched) = (energy(&sim), false);
        for _ in 0..1200 {
            sim.step().unwrap();
            assert!(read(&sim, "load") >= 0.0);
            if read(&sim, "depth") > 0.0 {
                touched = true;
            } else {
                let gain = energy(&sim) - before;
                assert!(gain < if touched { 0.0 } else { 1e-5 }, "case {case} gained {gain} J at {} s", sim.time());
                bounces += u32::from(touched);
                (before, touched) = (energy(&sim), false);
            }
        }
    }
    assert!(bounces > 50, "{bounces}");
}

#[test]
fn two_balls_keep_their_momentum_and_part_as_hunt_and_crossley_say() {
    let mut sim = flatmech_tests::start(
        "for i in 0..2 {
             body ball[i] = rigid { mass: (i + 1) * 5 kg, inertia: 0.1 [kg*m^2] };
             solid skin[i] = sphere(ball[i]) { diameter: (i + 1) * 0.2 m };
             joint flight = free(ground, ball[i]) { start: { x: i * 0.4 m }, speed: { x: (1 - i) * 1 [m/s] } };
             output speed[i] = ball[i].velocity.x;
         }
         part touch = contact(skin[0], skin[1]) { stiffness: 10 [kN/m], damping_speed: 2 [m/s] };",
    );
    sim.advance(0.5).unwrap();
    let (first, second) = (read(&sim, "speed_0"), read(&sim, "speed_1"));
    assert_close(5.0 * first + 10.0 * second, 5.0, 1e-9);
    // The law has a first integral: u - ln(1 + u) is the same before and after, with u in damping speeds.
    let integral = |approach: f64| approach / 2.0 - (1.0 + approach / 2.0).ln();
    assert_close(integral(first - second), integral(1.0), 2e-4);
}

#[test]
fn a_ball_is_pushed_from_a_boxs_face_edge_corner_and_inside() {
    let push = |at: &str| {
        let sim = flatmech_tests::start(&format!(
            "{BALL} joint held = fixed(ground.at([{at}] m), it); solid block = box(ground) {{ size: [2, 1, 4] m }};
             part touch = contact(block, skin) {{ stiffness: 1 [N/m] }}; output push = -touch.force;"
        ));
        vector(&sim, "push")
    };
    for (at, expected) in [
        ("0.3, 0.56, 1", [0.0, 0.04, 0.0]),
        ("-1.03, 0.54, 1", [-0.03, 0.04, 0.0]),
        ("1.02, -0.54, 2.04", [0.04 / 3.0, -0.08 / 3.0, 0.08 / 3.0]),
        ("0.2, 0.1, -1.9", [0.0, 0.0, -0.2]),
        ("1.08, 0.58, 0", [0.0; 3]),
    ] {
        push(at).into_iter().zip(expected).for_each(|(found, expected)| assert_close(found, expected, 1e-12));
    }
}

#[test]
fn a_light_ball_is_held_in_a_pinch_of_any_force() {
    for squeeze in [3.0, 30.0, 3000.0] {
        let mut sim = start(&format!(
            "body it = rigid {{ mass: 50 g, inertia: 2e-6 [kg*m^2] }}; joint flight = free(ground, it);
             solid skin = sphere(it) {{ diameter: 20 mm }}; output position = it.position;
             for i in 0..2 {{
                 body pad = cuboid {{ mass: 1 kg, size: [10, 50, 50] mm }};
                 joint slide = prismatic(ground.at([(-1)^i * 15 mm, 0]), pad) {{ axis: [-(-1)^i, 0] }};
                 solid face = box(pad) {{ size: [10, 50, 50] mm }};
                 part touch = contact(skin, face) {{ friction: 0.7 }};
                 force slide = {squeeze} N - 100 [N*s/m] * slide.speed;
                 output load[i] = touch.load; output depth[i] = touch.depth;
             }}"
        ));
        sim.advance(1.0).unwrap();
        assert_close(read(&sim, "load_0"), squeeze, 1e-3 * squeeze);
        assert_close(vector(&sim, "position")[1], 0.0, 2e-3);
        assert!(read(&sim, "depth_0") < 2.5e-3, "{squeeze} N");
    }
}

#[test]
fn a_light_block_bears_a_heavy_one() {
    let mut sim = start(&format!(
        "{BLOCK} {REPORT} joint flight = free(ground, it) {{ start: {{ y: 0.1 m }} }}; part touch = contact(skin, ground);
         body weight = rigid {{ mass: 20 t }}; joint guide = prismatic(ground, weight) {{ axis: [0, 1], start: 0.7 m }};
         solid ball = sphere(weight) {{ diameter: 1 m }}; part on_top = contact(ball, skin); output top = guide.position;"
    ));
    sim.advance(3.0).unwrap();
    assert_close(read(&sim, "load"), 20_010.0 * G, 200.0);
    // On its own linear spring, the block would have given 0.6 m.
    assert_close(read(&sim, "top"), 0.7, 0.04);
}

#[test]
fn mistakes_are_named() {
    let base = format!("{BALL} joint flight = free(ground, it);");
    for (text, complaint) in [
        ("part c = contact(skin, ground);", "nothing says which way is up"),
        ("part c = contact(it, ground);", "expected a `solid` or `ground`, found a frame"),
        ("part c = contact(skin, ground.at([0, 1] m));", "expected a `solid` or `ground`"),
        ("solid s = box(it) { size: [1, 1, 1] m }; part c = contact(skin, s);", "both frames are on `it`"),
        ("solid s = box(it) { size: [1, 1] m };", "size must be positive"),
        ("solid s = cylinder(it);", "unknown kind of solid `cylinder`"),
        ("solid s = sphere { diameter: 1 m };", "the port `frame` of `sphere(frame)` is not connected"),
        ("terrain { normal: [0, 0, 0] };", "the normal cannot be zero"),
        ("terrain { normal: [0, 1], height: |p| 2 };", "`height` needs a length"),
        ("let x = pressing(skin, ground, 1);", "unknown function `pressing`"),
    ] {
        let errors = Model::parse(&format!("{base} {text}")).expect_err(text).to_string();
        assert!(errors.contains(complaint) && errors.matches("-->").count() <= 1, "{text}: {errors}");
    }
    let text = format!("{base} part c = contact(skin, ground) {{ stiffness: 1e8 [N/m] }};");
    assert_eq!(start(&text).unmet_expectations(), [], "error control follows the bounce");
    let stiff = start(&format!("{text} solver {{ tolerance: off }};"));
    assert!(stiff.unmet_expectations()[0].message.contains("too stiff for the step"));
}
